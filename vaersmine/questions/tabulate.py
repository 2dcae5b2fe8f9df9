"""Counts of any reports by any fields, and by product, class, event or topic."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from vaersmine.arrays import Sparse, any_of, count_matrix, entries_at, one_hot
from vaersmine.columns import CLASS, PLAIN_EVENT, TOPIC
from vaersmine.errors import VaersmineError
from vaersmine.fields import PERIOD_FIELDS
from vaersmine.methods.counts import OUTCOME_FIELDS
from vaersmine.questions.counted_cases import VACCINE, CaseSet, CountedCases
from vaersmine.questions.grouping import number_rows, with_age_bands
from vaersmine.rundir.cases import distinct_in_order
from vaersmine.rundir.table_names import Table
from vaersmine.sources.timing import period_name

PRODUCT, EVENT, ORGAN_CLASS = "product", "event", "soc"
ITEMS = (PRODUCT, CLASS, EVENT, TOPIC)
TIME_FIELDS = ("year", *PERIOD_FIELDS)
_COUNTS = ("N", *OUTCOME_FIELDS)


@dataclass(frozen=True)
class Tabulation:
    rows: pl.DataFrame  # The fields, then N, N_SERIOUS, N_DIED, REPORTS and SHARE.
    reports: int  # That were selected, whatever their events.
    counts_twice: bool  # A report may be in several rows.


def tabulate_cases(
    cases: CountedCases,
    chosen: CaseSet,
    events: pl.DataFrame | None,
    by: Sequence[str],
    bands: Sequence[float] = (),
    among: pl.Series | None = None,
) -> Tabulation:
    """N counts the reports that have any of the `events`. A table's own field wins over an item of its name."""
    run = cases.run
    items = [name for name in by if name not in run.nameable_fields]
    of_events = [name for name in items if name not in (PRODUCT, CLASS)]
    if of_events[1:]:
        raise VaersmineError("--by takes event or topic, but not both. `vaersmine groups` has each topic's terms.")
    fields = [name for name in by if name not in of_events]
    rows = with_age_bands(values_of_cases(cases, chosen, fields, among), bands)
    values, group = number_rows(rows.select(fields)) if fields else (pl.DataFrame(), np.zeros(rows.height, np.int32))
    groups, case, selected = (
        values.height if fields else 1,
        rows["case"].to_numpy(),
        len(distinct_in_order(rows["case"])),
    )

    stored = (
        run.scan(Table.CASES)
        .select(pl.selectors.by_name(OUTCOME_FIELDS.values(), require_all=False), "stratum")
        .collect()
    )
    counted = (
        np.ones(stored.height, bool)
        if events is None
        else np.isin(np.arange(stored.height), cases.with_events(events), kind="table")
    )
    flags = {"N": counted} | {
        name: counted & stored[field].fill_null(False).to_numpy()
        for name, field in OUTCOME_FIELDS.items()
        if field in stored
    }
    table = pl.DataFrame([*values, pl.Series("REPORTS", np.bincount(group, minlength=groups))])
    if of_events:
        names, links = _events_to_list(cases, of_events[0], events)
        counts = {
            name: links @ count_matrix(case, group, flag[case].astype(np.int32), (stored.height, groups))
            for name, flag in flags.items()
        }
        event, place = counts["N"].nonzero() if of_events == [EVENT] else np.indices(counts["N"].shape).reshape(2, -1)
        table = table[place].with_columns(
            names.gather(event).alias(of_events[0]), **{name: entries_at(n, event, place) for name, n in counts.items()}
        )
    else:
        table = table.with_columns(
            **{name: np.bincount(group[flag[case]], minlength=groups) for name, flag in flags.items()}
        )
    if events is None and not of_events:
        table = table.with_columns(REPORTS=selected)
    table = _with_empty_periods(table, by, 0 if events is not None or of_events else selected)
    figures = [(pl.col(name) if name in flags else pl.lit(None)).cast(pl.Int64).alias(name) for name in _COUNTS]
    table = table.select(
        *by, *figures, pl.col("REPORTS").cast(pl.Int64), SHARE=(pl.col("N") / pl.col("REPORTS")).fill_nan(None)
    )
    return Tabulation(_in_order(table, by), selected, bool(of_events) or rows.height > selected)


def values_of_cases(cases: CountedCases, chosen: CaseSet, fields: list[str], among: pl.Series | None) -> pl.DataFrame:
    """Each case with each of its distinct values."""
    run, own = cases.run, [name for name in fields if name in cases.run.nameable_fields]
    rows = cases.rows(chosen, own if own == fields else [*own, VACCINE], among)
    if own != fields:
        products = run.codes.products[: run.codes.plain_products]
        product = run.read(Table.VACCINES)[run.settings.count.product]
        names = {PRODUCT: product, CLASS: product.replace_strict(products["PRODUCT"], products["CLASS"], default=None)}
        named = (
            names[name].cast(pl.Categorical).gather(rows[VACCINE]).alias(name) for name in fields if name not in own
        )
        rows = rows.with_columns(named).drop(VACCINE)
    return rows if len(distinct_in_order(rows["case"])) == rows.height else rows.unique(maintain_order=True)


def _events_to_list(cases: CountedCases, item: str, named: pl.DataFrame | None) -> tuple[pl.Series, Sparse]:
    """The terms, topics or organ classes, and those × cases. Named ones narrow the list to them and their members."""
    table = cases.run.codes.events.with_row_index("event")
    listed = table.filter(EVENT_KIND=TOPIC if item == TOPIC else PLAIN_EVENT)
    if listed.is_empty():
        raise VaersmineError("This run has no topics. They need groups.built_in = true, and a run by this version.")
    if named is not None and item != ORGAN_CLASS:
        codes = pl.concat([named["event"], table["members"][named["event"]].explode().drop_nulls().cast(pl.UInt32)])
        narrowed = listed.filter(pl.col("event").is_in(codes.implode()))
        listed = narrowed if narrowed.height else listed
    links = cases.run.incidence(Table.EVENT_CASES)[listed["event"].to_numpy()]
    if item != ORGAN_CLASS:
        return listed["EVENT"], links
    names, place = number_rows(listed.select("SOC"))
    return names.to_series(), any_of(one_hot(place, names.height).T.tocsr(), links)


def _with_empty_periods(table: pl.DataFrame, by: Sequence[str], reports: int) -> pl.DataFrame:
    """With one field of time, each row of the other fields gets every period from the first to the last."""
    times = [name for name in by if name in TIME_FIELDS]
    if len(times) != 1 or EVENT in by or (periods := _periods_between(table[times[0]])) is None:
        return table
    others = [name for name in by if name not in times]
    every = table.select(others).unique().join(periods.to_frame(), how="cross") if others else periods.to_frame()
    empty = every.join(table, list(by), "anti", nulls_equal=True).with_columns(REPORTS=reports)
    return pl.concat([table, empty], how="diagonal_relaxed").with_columns(pl.col("^N(_SERIOUS|_DIED)?$").fill_null(0))


def _periods_between(periods: pl.Series) -> pl.Series | None:
    """None where there are none, or they are a table's own and not in our form."""
    known = periods.drop_nulls().unique().sort()
    years = known.cast(pl.String).str.extract(r"^([12]\d{3})(-|$)").cast(pl.Int32)
    if known.is_empty() or years.has_nulls():
        return None
    days = pl.date_range(date(years[0], 1, 1) - timedelta(weeks=1), date(years[-1] + 1, 1, 7), eager=True)
    every = pl.select(period_name(periods.name, pl.lit(days))).to_series().unique().cast(periods.dtype).sort()
    return every.filter(every.is_between(known[:1], known[-1:])) if known.is_in(every.implode()).all() else None


def _in_order(table: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """Time, age and numbers go in their own order, and other values by their reports."""
    keys = []
    for at, name in enumerate(by):
        kind = table.schema[name]
        if not (name in TIME_FIELDS or kind.is_numeric() or kind.is_temporal() or isinstance(kind, pl.Enum)):
            keys.append(-pl.sum("N").over(by[: at + 1]))
        keys.append(pl.col(name))
    ordered = table.sort(keys, nulls_last=True) if keys else table
    return ordered.with_columns((pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String))


def unfilled_period(field: str, last_day: date | None) -> object:
    """The period in which the data ends, unless it ends with that period."""
    if last_day is None:
        return None
    last, following = pl.select(
        period_name(field, pl.lit(pl.Series([last_day, last_day + timedelta(days=1)])))
    ).to_series()
    return last if last == following else None
