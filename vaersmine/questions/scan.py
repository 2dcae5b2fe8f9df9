"""Where an event concentrates: each value of some fields against the products' other reports."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from vaersmine.arrays import Floats, Ints, Sparse, row_of_entries
from vaersmine.methods.two_sides import FALSE_DISCOVERY_RATE, Columns, q_values
from vaersmine.methods.value_scan import ValueScan
from vaersmine.parallel import in_parallel
from vaersmine.questions.counted_cases import LOT, CaseSet, CountedCases
from vaersmine.questions.grouping import group_codes, number_values, run_strata, with_age_bands
from vaersmine.questions.ratio_rows import FEWEST_REPORTS, ScoredEvents, best_first
from vaersmine.review.checks import batch
from vaersmine.review.checks.interface import ONE_IN
from vaersmine.rundir.cases import FINER_AGE_BANDS, distinct_in_order

# A lot is used for a few weeks, and by whoever's turn it was.
_LOT_STRATA = {"age": "age", "sex": "sex", "vaccinated": "month given"}


@dataclass(frozen=True)
class Scan:
    by: str  # As typed.
    fields: list[str]
    rows: pl.DataFrame
    reports: int  # With a known value.
    values: int
    strata: list[str]
    has_comparison: bool


def scan_values(
    cases: CountedCases, events: ScoredEvents, chosen: CaseSet, by: str, fields: list[str], named: pl.DataFrame | None
) -> Scan:
    """The rows that stand out, or every row of the `named` events."""
    rows = _known_values(cases, chosen, fields)
    names, value = number_values(rows.select(fields))
    strata, stratum = _strata(cases, fields, rows["case"])

    def own_rows() -> tuple[ValueScan, Ints, Ints, Columns]:
        scan = ValueScan(events.cases, stratum, rows["case"].to_numpy(), value, len(names))
        return scan, *_rows_to_show(scan, None if named is None else events.positions(named))

    others, own = in_parallel(lambda: _scan_of_others(cases, events, chosen, fields, stratum), own_rows)
    scan, event, place, columns = own
    table = events.rows(event, columns | {"N_SERIOUS": scan.count_among(events.serious, event, place)}).select(
        pl.lit(by).alias("BY"),
        names.gather(place).alias("VALUE"),
        pl.all(),
        PRR_OTHERS=_ratios_of(*others, event, names.gather(place)) if others else pl.lit(None, pl.Float64),
        CAUTIONS=_cautions(cases, scan.reports_behind(event, place)) if LOT in fields else pl.lit(None, pl.String),
    )
    reports = len(distinct_in_order(rows["case"]))
    return Scan(by, fields, best_first(table), reports, len(names), strata, scan.has_comparison)


def _known_values(cases: CountedCases, chosen: CaseSet, fields: list[str]) -> pl.DataFrame:
    rows = with_age_bands(cases.rows(chosen, fields), FINER_AGE_BANDS).drop_nulls()
    rows = rows.filter(pl.col("sex") != "U") if "sex" in fields else rows
    return rows if len(distinct_in_order(rows["case"])) == rows.height else rows.unique(maintain_order=True)


def _strata(cases: CountedCases, fields: list[str], scanned: pl.Series) -> tuple[list[str], Ints]:
    strata, stratum = run_strata(cases.run, without=fields)
    more = [name for name in _LOT_STRATA if name in cases.run.report_fields and name not in (*strata, *fields)]
    if LOT not in fields or not more:
        return strata, stratum
    columns = with_age_bands(cases.run.case_fields(more, scanned), cases.run.settings.count.age_bands)
    columns = columns.with_columns(pl.col(pl.Date).dt.truncate("1mo"), stratum=stratum[scanned.to_numpy()])
    finer = np.zeros(len(stratum), np.int32)
    finer[scanned.to_numpy()] = group_codes(columns, columns.height)
    return [*strata, *(_LOT_STRATA[name] for name in more)], finer


def _rows_to_show(scan: ValueScan, named: Ints | None) -> tuple[Ints, Ints, Columns]:
    event, value, p, q = _tests(scan, named)
    columns = scan.ratios(event, value) | {"P_VALUE": p, "Q_VALUE": q}
    shown = np.flatnonzero((columns["PRR025"] > 1) | (named is not None))
    return event[shown], value[shown], {name: column[shown] for name, column in columns.items()}


def _tests(scan: ValueScan, named: Ints | None) -> tuple[Ints, Ints, Floats, Floats]:
    """The event and value of each row to show, with its p and q. The q is of the whole scan, whatever is shown."""
    counts = scan.n.tocoo()
    event, value = counts.row[counts.data >= FEWEST_REPORTS], counts.col[counts.data >= FEWEST_REPORTS]
    p = scan.p_values(event, value)
    q = q_values(p, scan.possible_tests(FEWEST_REPORTS))
    if named is None:
        found = q < FALSE_DISCOVERY_RATE
        return event[found], value[found], p[found], q[found]
    shown = np.isin(event, named)
    q_of_named = np.full((len(named), len(scan.reports)), np.nan)
    q_of_named[np.searchsorted(named, event[shown]), value[shown]] = q[shown]
    row, value = np.nonzero(np.outer(scan.n[named].sum(axis=1) > 0, (scan.reports > 0) & (scan.reports_versus > 0)))
    return named[row], value, scan.p_values(named[row], value), q_of_named[row, value]


def _scan_of_others(
    cases: CountedCases, events: ScoredEvents, chosen: CaseSet, fields: list[str], stratum: Ints
) -> tuple[ValueScan, pl.Series] | None:
    """The same scan of other products' reports, and its values. A dose or a lot is one product's, and has none."""
    if set(fields) & set(cases.run.vaccine_fields):
        return None
    on_vaccines = chosen.where and set(chosen.where.columns) & set(cases.run.vaccine_fields)
    rows = _known_values(cases, replace(chosen, others=True, where=None if on_vaccines else chosen.where), fields)
    names, value = number_values(rows.select(fields))
    return ValueScan(events.cases, stratum, rows["case"].to_numpy(), value, len(names)), names


def _ratios_of(scan: ValueScan, names: pl.Series, event: Ints, values: pl.Series) -> pl.Series:
    place = values.replace_strict(names, range(len(names)), default=-1, return_dtype=pl.Int64).to_numpy()
    ratio = np.full(len(event), np.nan)
    ratio[place >= 0] = scan.ratios(event[place >= 0], place[place >= 0])["PRR"]
    return pl.Series(ratio, nan_to_null=True)


def _cautions(cases: CountedCases, reports: Sparse) -> pl.Series:
    """`reports` is rows × cases."""
    cautions = pl.repeat(None, reports.shape[0], dtype=pl.String, eager=True)
    if not set(batch.CHECK.needs) <= set(cases.run.report_fields):
        return cautions
    _, state, day = batch.places_and_days(cases.run.case_fields(batch.CHECK.needs, pl.Series(reports.indices)))
    size = batch.largest_batches(row_of_entries(reports), state, day, reports.shape[0]).size
    return cautions.set(pl.Series((size > 0) & (ONE_IN * (size - 1) >= np.diff(reports.indptr))), batch.CHECK.name)
