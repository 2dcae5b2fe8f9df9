"""What `count` leaves for the later stages: the cases, and their items as codes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from vaersmine.arrays import Ints, Sparse, from_rows
from vaersmine.columns import CLASS, PLAIN_EVENT, PLAIN_PRODUCT
from vaersmine.errors import VaersmineError
from vaersmine.parallel import slices
from vaersmine.rundir.table_names import Table

MOST_PRODUCTS_TO_PAIR = 10_000


@dataclass(frozen=True)
class Codes:
    """What the codes stand for: a code is a row number. Plain products and PTs come first, by name."""

    products: pl.DataFrame
    events: pl.DataFrame
    # The strata with year added. BASE_STRATUM is the stratum of the settings that each lies in.
    strata: pl.DataFrame

    @cached_property
    def plain_products(self) -> int:
        return int((self.products["PRODUCT_KIND"] == PLAIN_PRODUCT).sum())

    @cached_property
    def plain_events(self) -> int:
        return int((self.events["EVENT_KIND"] == PLAIN_EVENT).sum())

    @cached_property
    def base_stratum(self) -> Ints:
        return self.strata["BASE_STRATUM"].to_numpy()

    @property
    def base_strata(self) -> int:
        return int(self.base_stratum.max()) + 1

    @property
    def year_adds_strata(self) -> bool:
        return self.base_strata < self.strata.height

    @cached_property
    def classes(self) -> Ints:
        """The codes that stand for each class: its own where it has rows, and else that of its one product."""
        kind = pl.col("PRODUCT_KIND")
        is_only = (kind == PLAIN_PRODUCT) & ~(kind == CLASS).any().over("CLASS")
        return self.products.select((kind == CLASS) | is_only).to_series().arg_true().to_numpy()

    def of_pairs(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Add the codes `product` and `event` to named pairs."""
        products = self.products.select("PRODUCT", "PRODUCT_KIND").with_row_index("product")
        events = self.events.select("EVENT", "EVENT_KIND").with_row_index("event")
        coded = pairs.drop("product", "event", strict=False).join(
            products, ["PRODUCT", "PRODUCT_KIND"], maintain_order="left"
        )
        return coded.join(events, ["EVENT", "EVENT_KIND"], maintain_order="left").cast(
            {"product": pl.Int32, "event": pl.Int32}
        )

    def named(self, product: Ints, event: Ints) -> pl.DataFrame:
        """The pairs of these codes, with their names."""
        names = self.products.select("PRODUCT", "PRODUCT_KIND")[product].hstack(
            self.events.select("EVENT", "EVENT_KIND")[event]
        )
        return names.with_columns(product=product.astype(np.int32), event=event.astype(np.int32))

    def require_few_products(self, setting: str) -> None:
        """For what counts every two products, whose number grows with the square."""
        if self.plain_products > MOST_PRODUCTS_TO_PAIR:
            raise VaersmineError(
                f"{setting} takes at most {MOST_PRODUCTS_TO_PAIR:,} products, and the input has "
                f"{self.plain_products:,}. Remove the setting, or give fewer products in the input."
            )


@dataclass(frozen=True)
class Cases:
    """The counted reports in order of VAERS_ID, with their products and events."""

    fields: pl.DataFrame
    products: Sparse
    events: Sparse

    @property
    def stratum(self) -> Ints:
        return self.fields["stratum"].to_numpy()

    def rows(self, condition: pl.Expr) -> Ints:
        return self.fields.select(condition).to_series().arg_true().to_numpy()

    def where(self, condition: pl.Expr) -> "Cases":
        rows = self.rows(condition)
        return (
            self
            if len(rows) == self.fields.height
            else Cases(self.fields[rows], self.products[rows], self.events[rows])
        )


_ROWS_TO_READ, _ROWS_TO_WRITE = 1 << 17, 1 << 21


class Link(NamedTuple):
    columns: tuple[str, str]
    tables: tuple[Table, Table]  # Each column holds row numbers of its table.


LINKS = {
    Table.REPORT_VACCINES: Link(("report", "vaccine"), (Table.REPORTS, Table.VACCINES)),
    Table.REPORT_TERMS: Link(("report", "term"), (Table.REPORTS, Table.TERMS)),
    Table.PRODUCT_CASES: Link(("product", "case"), (Table.PRODUCTS, Table.CASES)),
    Table.EVENT_CASES: Link(("event", "case"), (Table.EVENTS, Table.CASES)),
}


def links_as_rows(matrix: Sparse, row: str, column: str) -> Iterator[pl.DataFrame]:
    """Some at a time, since all would take as much memory again as the matrix."""
    for some in slices(matrix.nnz, _ROWS_TO_WRITE):
        first, end = matrix.indptr.searchsorted([some.start, some.stop], "right")
        lengths = np.diff(matrix.indptr[first - 1 : end + 1].clip(some.start, some.stop))
        rows = np.repeat(np.arange(first - 1, first - 1 + len(lengths), dtype=np.int32), lengths)
        yield pl.DataFrame({row: rows, column: matrix.indices[some].astype(np.int32, copy=False)})


def item_lists(matrix: Sparse) -> pl.Series:
    """Each row's columns, as a list."""
    import pyarrow as pa

    return pl.Series(pa.LargeListArray.from_arrays(matrix.indptr, matrix.indices.astype(np.int32)))


def read_links(path: Path, shape: tuple[int, int]) -> Sparse:
    """A row group at a time, since fresh memory for whole columns costs more than decoding them."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        names = file.schema_arrow.names
        columns, lengths, done = np.empty(file.metadata.num_rows, np.int32), np.zeros(shape[0] + 1, np.int32), 0
        for batch in file.iter_batches(_ROWS_TO_READ, columns=names[:2], use_threads=False):
            row, column = (np.from_dlpack(array) for array in batch.columns)
            lengths[row[0] + 1 : row[-1] + 2] += np.bincount(row - row[0])
            columns[done : done + len(column)] = column
            done += len(column)
    links = from_rows(np.cumsum(lengths, dtype=np.int32), columns, shape[1])
    if names[2:]:  # With fields of their own, two rows may make one link.
        links.sum_duplicates()
        links.data[:] = 1
    return links
