"""Where an event concentrates: each value of some fields against the products' other reports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from vaersmine.arrays import Columns, Flags, Floats, Ints, Sparse, incidence, row_of_entries
from vaersmine.fields import PERIOD_FIELDS
from vaersmine.methods.two_sides import FALSE_DISCOVERY_RATE, q_values
from vaersmine.methods.value_scan import ValueScan
from vaersmine.parallel import in_parallel
from vaersmine.questions.counted_cases import LOT, CaseSet, CountedCases
from vaersmine.questions.grouping import group_codes, number_values, run_strata, with_age_bands
from vaersmine.questions.ratio_rows import FEWEST_REPORTS, MAIN_CLASS_COLUMNS, ScoredEvents, best_first, with_main_class
from vaersmine.review.checks import batch
from vaersmine.review.checks.interface import ONE_IN
from vaersmine.rundir.cases import distinct_in_order

_NO_MAIN_CLASS = {name: pl.lit(None, kind) for name, kind in MAIN_CLASS_COLUMNS.items()}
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
    cases: CountedCases,
    events: ScoredEvents,
    chosen: CaseSet,
    by: str,
    fields: list[str],
    named: pl.DataFrame | None,
    bands: Sequence[float],
) -> Scan:
    """The rows that stand out, or every row of the `named` events."""
    rows = _known_values(cases, chosen, fields, bands)
    names, value = number_values(rows.select(fields))
    strata, stratum = _strata(cases, fields, rows["case"])

    def own_rows() -> tuple[ValueScan, Ints, Ints, Columns]:
        scan = ValueScan(events.cases, stratum, rows["case"].to_numpy(), value, len(names))
        return scan, *_rows_to_show(scan, None if named is None else events.positions(named))

    others, own = in_parallel(lambda: _Others.read(cases, chosen, fields, bands), own_rows)
    scan, event, place, columns = own
    table = events.rows(event, columns | {"N_SERIOUS": scan.count_among(events.serious, event, place)}).select(
        pl.lit(by).alias("BY"),
        names.gather(place).alias("VALUE"),
        pl.exclude("^ROR.*$"),
        PRR_OTHERS=pl.lit(None, pl.Float64),
        CAUTIONS=_cautions(cases, scan.reports_behind(event, place)) if LOT in fields else pl.lit(None, pl.String),
    )
    table = others.added_to(table, events, event, stratum) if others else table.with_columns(**_NO_MAIN_CLASS)
    table = best_first(table.with_columns(place=place))
    if set(fields) & {"year", *PERIOD_FIELDS}:
        table = table.sort("place", maintain_order=True)
    reports = len(distinct_in_order(rows["case"]))
    return Scan(by, fields, table.drop("place"), reports, len(names), strata, scan.has_comparison)


def _known_values(cases: CountedCases, chosen: CaseSet, fields: list[str], bands: Sequence[float]) -> pl.DataFrame:
    rows = with_age_bands(cases.rows(chosen, fields), bands).drop_nulls()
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


@dataclass(frozen=True)
class _Others:
    """The other products' reports, each with its value, for the same scan."""

    case: Ints
    value: Ints
    names: pl.Series

    @classmethod
    def read(cls, cases: CountedCases, chosen: CaseSet, fields: list[str], bands: Sequence[float]) -> "_Others | None":
        """None for a dose or a lot, which is one product's."""
        if set(fields) & set(cases.run.vaccine_fields):
            return None
        on_vaccines = chosen.where and set(chosen.where.columns) & set(cases.run.vaccine_fields)
        rows = _known_values(
            cases, replace(chosen, others=True, where=None if on_vaccines else chosen.where), fields, bands
        )
        names, value = number_values(rows.select(fields))
        return cls(rows["case"].to_numpy(), value, names)

    def added_to(self, table: pl.DataFrame, events: ScoredEvents, event: Ints, stratum: Ints) -> pl.DataFrame:
        """PRR_OTHERS, and the class that gives most of the other products' reports of a row's event and value."""
        place = (
            table["VALUE"]
            .replace_strict(self.names, range(len(self.names)), default=-1, return_dtype=pl.Int64)
            .to_numpy()
        )
        known = np.flatnonzero(place >= 0)
        if not len(known):
            return table.with_columns(**_NO_MAIN_CLASS)

        def scan_of(rows: Ints, kept: Flags) -> tuple[ValueScan, Ints]:
            needed, own = np.unique(event[rows], return_inverse=True)
            return ValueScan(events.cases[needed], stratum, self.case[kept], self.value[kept], len(self.names)), own

        def ratio_without(rows: Ints, left_out: Ints) -> Floats:
            scan, own = scan_of(rows, ~np.isin(self.case, left_out, kind="table"))
            return scan.ratios(own, place[rows])["PRR"]

        (scan, own), ratio = scan_of(known, np.ones(len(self.case), bool)), np.full(len(event), np.nan)
        ratio[known] = scan.ratios(own, place[known])["PRR"]
        behind = incidence(known, np.arange(len(known)), (len(event), len(known))) @ scan.reports_behind(
            own, place[known]
        )
        table = table.with_columns(PRR_OTHERS=pl.Series(ratio, nan_to_null=True))
        return with_main_class(table, events, behind @ events.classes, np.diff(behind.indptr), ratio_without)


def _cautions(cases: CountedCases, reports: Sparse) -> pl.Series:
    """`reports` is rows × cases."""
    cautions = pl.repeat(None, reports.shape[0], dtype=pl.String, eager=True)
    if not set(batch.BATCH.needs) <= set(cases.run.report_fields):
        return cautions
    _, state, day = batch.places_and_days(cases.run.case_fields(batch.BATCH.needs, pl.Series(reports.indices)))
    size = batch.largest_batches(row_of_entries(reports), state, day, reports.shape[0]).size
    return cautions.set(pl.Series((size > 0) & (ONE_IN * (size - 1) >= np.diff(reports.indptr))), batch.BATCH.name)
