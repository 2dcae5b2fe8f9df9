"""The counted cases: which reports make each, which subsets have it, and its band of age."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property
from itertools import pairwise

import polars as pl

from vaersmine.columns import ALL
from vaersmine.fields import REPORT_FIELDS
from vaersmine.names import fold
from vaersmine.rundir.manifest import Subset
from vaersmine.sources.source import Source

FINER_AGE_BANDS = (2, 6, 12, 18, 30, 50, 65)  # For describing reports, where the strata would be too coarse.
FIRST_DOSE, LATER_DOSE = 1, 2
STARTS_A_CASE = pl.col("VAERS_ID").ne_missing(pl.col("VAERS_ID").shift())


def is_received_by(day: date | None) -> pl.Expr:
    """False for a follow-up that came after `day`. A case's first report goes by the run's filters."""
    return STARTS_A_CASE | (pl.col("received") <= day).fill_null(True) if day else pl.col("VAERS_ID").is_not_null()


def merge_follow_ups(reports: pl.LazyFrame) -> pl.LazyFrame:
    """The earliest report of each case, with what its follow-ups add to the fields that merge."""
    present = reports.collect_schema()
    merges: dict[str, Callable[[pl.Expr], pl.Expr]] = {
        "highest": pl.Expr.max,
        "latest": lambda field: field.drop_nulls().last(),
    }
    merged = (
        merges[field.merge](pl.col(name)).over("VAERS_ID")
        for name, field in REPORT_FIELDS.items()
        if name in present and field.merge in merges
    )
    return reports.with_columns(merged).filter(STARTS_A_CASE)


def with_alone(reports: pl.LazyFrame, flags: Callable[[], pl.Series]) -> pl.LazyFrame:
    """A table's own column of that name keeps its meaning."""
    return reports if "alone" in map(fold, reports.collect_schema()) else reports.with_columns(alone=flags())


def is_alone(reports: pl.DataFrame, products: pl.DataFrame, vaccines: pl.DataFrame, source: Source) -> pl.Series:
    """Whether each report's products are of one class. A follow-up takes in those of its case's earlier reports."""
    import numpy as np

    classes = [source.class_of(product) or product["name"] or "" for product in products.iter_rows(named=True)]
    code = np.unique(classes, return_inverse=True)[1][vaccines["vaccine"].to_numpy()]
    lowest, highest = np.full(reports.height, len(classes)), np.full(reports.height, -1)
    np.minimum.at(lowest, vaccines["report"].to_numpy(), code)
    np.maximum.at(highest, vaccines["report"].to_numpy(), code)
    for row in reports.select(~STARTS_A_CASE).to_series().arg_true():
        lowest[row], highest[row] = min(lowest[row - 1], lowest[row]), max(highest[row - 1], highest[row])
    return pl.Series(lowest == highest)


_MANY_REPORTS = 50_000


class CaseReports:
    """Which reports make each counted case. A case is a row of `Table.CASES`, and a report of `Table.REPORTS`.

    Both tables are in order of VAERS_ID. The follow-ups in `too_late` are no part of their case.
    """

    def __init__(self, case_ids: pl.Series, report_ids: pl.Series, merged: bool, too_late: pl.Series) -> None:
        self._too_late = too_late
        report_ids = report_ids.rechunk()  # A search across chunks takes five times as long.
        self._first = report_ids.search_sorted(case_ids, "left").cast(pl.Int32)
        self._end = report_ids.search_sorted(case_ids, "right").cast(pl.Int32) if merged else None
        self._reports = len(report_ids)

    def reports_of(self, cases: pl.Series | None = None) -> pl.DataFrame:
        """`case` and `report`, for each counted report of these cases, or of all."""
        cases = pl.int_range(len(self._first), dtype=pl.UInt32, eager=True) if cases is None else cases
        rows = pl.DataFrame({"case": cases.cast(pl.UInt32), "report": self._first.gather(cases)})
        if self._end is None or rows.is_empty():
            return rows
        rows = rows.with_columns(pl.int_ranges("report", self._end.gather(cases), dtype=pl.Int32)).explode("report")
        return rows.remove(pl.col("report").is_in(self._too_late.implode()))

    def cases_of(self, reports: pl.Series) -> pl.Series:
        """Null for a report that is not counted."""
        return self._case_of_report.gather(reports).alias("case")

    @cached_property
    def _case_of_report(self) -> pl.Series:
        case, report = self.reports_of()
        return pl.repeat(None, self._reports, dtype=pl.UInt32, eager=True).scatter(report, case)


def distinct_in_order(numbers: pl.Series) -> pl.Series:
    """The series itself if it is so already, as it nearly always is."""
    return numbers if (numbers[1:] > numbers[:-1]).all() else numbers.sort().unique(maintain_order=True)


def reports_at(table: pl.LazyFrame, reports: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
    """These rows of `Table.REPORTS`, which are in order. For many, reading whole columns is quicker than a search."""
    if len(reports) < _MANY_REPORTS:
        return rows_of_reports(table, reports, columns)
    wanted = pl.repeat(False, table.select(pl.len()).collect().item(), eager=True).scatter(reports, True)
    # One at a time, since each is in memory three times over.
    return pl.DataFrame([table.select(name).collect()[name].filter(wanted).rechunk() for name in ("report", *columns)])


def rows_of_reports(table: pl.LazyFrame, reports: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
    """From a table in order of `report`. The range lets the reader skip row groups."""
    report = pl.col("report")
    wanted = report.is_between(reports.min() or 0, reports.max() or 0) & report.is_in(reports.implode())
    return table.filter(wanted).select("report", *columns).collect(engine="streaming")


def member_column(name: str) -> str:
    """The column of the cases table that flags a named subset."""
    return f"in {name}"


def is_member(subset: Subset) -> pl.Expr:
    if subset.period_end:
        return pl.col("period") <= subset.period_end
    return pl.col("VAERS_ID").is_not_null() if subset.name == ALL else pl.col(member_column(subset.name))


def is_added_by(subset: Subset) -> pl.Expr:
    """For a period, the cases that the period before lacks. For any other subset, all its cases."""
    return pl.col("period") == subset.period_end if subset.period_end else is_member(subset)


def age_band(bands: Sequence[float]) -> pl.Expr:
    """The band's number: how many bands lie below the age, so a negative age is in the lowest."""
    age = pl.col("age")
    return (
        pl.when(age.is_not_null()).then(sum(((age >= edge).cast(pl.Int16) for edge in bands), pl.lit(0))).alias("age")
    )


def band_names(bands: Sequence[float]) -> list[str]:
    edges = ["0", *(f"{edge:g}" for edge in bands), "..."]
    return [f"[{low},{high})" for low, high in pairwise(edges)]


def band_in_words(name: str) -> str:
    """A band's name for a reader. Any other text is left as it is.

    >>> [band_in_words(name) for name in band_names([2, 18, 65])]
    ['under 2', '2 to 17', '18 to 64', '65 and over']
    """

    def words(band: re.Match[str]) -> str:
        low, high = band.groups()
        if high == "...":
            return f"{low} and over"
        if low == "0":
            return f"under {high}"
        return (
            f"{low} to {int(high) - 1}"
            if f"{low}{high}".isdigit() and int(high) > int(low) + 1
            else f"{low} to under {high}"
        )

    return re.sub(r"\[([\d.]+),([\d.]+)\)", words, name)
