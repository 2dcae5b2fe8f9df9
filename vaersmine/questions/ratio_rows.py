"""The rows that `compare` and `scan` give: an event, its counts on two sides, and their ratio."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl

from vaersmine.arrays import Columns, Floats, Ints, Sparse
from vaersmine.parallel import parallel_map
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

FEWEST_REPORTS = 3  # With fewer, a row gets no Q_VALUE.
NOT_RISKS = "This compares shares of reports, and not risks: nobody knows how many events went unreported on each side."
MAIN_CLASS_COLUMNS = {
    "MAIN_CLASS": pl.String,
    "N_MAIN_CLASS": pl.Int64,
    "N_OTHERS": pl.Int64,
    "PRR_WITHOUT": pl.Float64,
}
_COUNTS = ("N", "REPORTS", "N_VERSUS", "REPORTS_VERSUS", "N_SERIOUS")


class ScoredEvents:
    """The events that the run scores. Here an event is a row of `cases`, which is events × counted cases."""

    def __init__(self, run: StoredRun) -> None:
        self.run = run
        table = run.codes.events.with_row_index("event").filter("scored")
        self._table = table.select("event", "EVENT", "EVENT_KIND")
        self._knows_serious = "serious" in run.scan(Table.CASES).collect_schema()
        flag = pl.col("serious").fill_null(False) if self._knows_serious else pl.repeat(False, pl.len())
        self.serious = run.scan(Table.CASES).select(flag).collect().to_series().to_numpy()
        self.cases = run.incidence(Table.EVENT_CASES)
        if table.height < self.cases.shape[0]:
            self.cases = self.cases[table["event"].to_numpy()]

    @cached_property
    def cases_of_class(self) -> Sparse:
        """The run's classes × counted cases."""
        return self.run.incidence(Table.PRODUCT_CASES)[self.run.codes.classes]

    @cached_property
    def classes(self) -> Sparse:
        """Counted cases × the run's classes."""
        return self.cases_of_class.T.tocsr()

    def positions(self, events: pl.DataFrame) -> Ints:
        return self._table["event"].is_in(events["event"].implode()).arg_true().to_numpy()

    def rows(self, event: Ints, columns: Columns) -> pl.DataFrame:
        figures = pl.DataFrame(pl.Series(name, values, nan_to_null=True) for name, values in columns.items())
        rows = self._table[event].hstack(figures.cast(dict.fromkeys(_COUNTS, pl.Int64)))
        return rows if self._knows_serious else rows.drop("N_SERIOUS")


def only_events(rows: pl.DataFrame, events: pl.DataFrame | None) -> pl.DataFrame:
    """The rows of these events, or all, without the column of event codes."""
    return (rows if events is None else rows.filter(pl.col("event").is_in(events["event"].implode()))).drop("event")


def with_main_class(
    rows: pl.DataFrame, events: ScoredEvents, shared: Sparse, total: Ints, ratio_without: Callable[[Ints, Ints], Floats]
) -> pl.DataFrame:
    """Add the class that gives over half of the other side's reports of each row's event, and the ratio without it.

    `shared` is rows × classes, and counts those reports, of `total` in each row. `ratio_without` gets some rows, and
    the cases to leave out.
    """
    if rows.is_empty():
        return rows.hstack(pl.DataFrame(schema=MAIN_CLASS_COLUMNS))
    codes = events.run.codes
    main, n = shared.argmax(axis=1), shared.max(axis=1).toarray()
    gives_most, ratio = (2 * n > total) & (n >= FEWEST_REPORTS), np.full(rows.height, np.nan)

    def fill_in(one: int) -> None:
        some = np.flatnonzero(gives_most & (main == one))
        ratio[some] = ratio_without(some, events.cases_of_class[[one]].indices)

    list(parallel_map(fill_in, np.unique(main[gives_most])))
    # There is no ratio where the class is the whole of the other side, which needs no saying.
    is_told = pl.Series(~np.isnan(ratio))
    columns = (codes.products["PRODUCT"].gather(codes.classes[main]), n, total, ratio)
    figures = pl.DataFrame(dict(zip(MAIN_CLASS_COLUMNS, columns, strict=True)), MAIN_CLASS_COLUMNS)
    return rows.hstack(figures.select(pl.when(is_told).then(pl.all()).name.keep()))


def usual_columns(rows: pl.DataFrame) -> list[str]:
    """N_SERIOUS and N_OTHERS are in the terminal's table, and otherwise only where they are asked for."""
    return [name for name in rows.columns if name not in ("N_SERIOUS", "N_OTHERS")]


def best_first(rows: pl.DataFrame) -> pl.DataFrame:
    order = ["PRR025", "N", "N_VERSUS"]
    return rows.sort(order, descending=True, nulls_last=True, maintain_order=True)
