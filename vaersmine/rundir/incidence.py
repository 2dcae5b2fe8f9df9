"""Sparse 0/1 matrices as two-column tables, sorted by their first column."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from vaersmine.arrays import Sparse, from_rows
from vaersmine.parallel import slices
from vaersmine.rundir.table_names import Table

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


def read_links(path: Path, shape: tuple[int, int]) -> Sparse:
    """A row group at a time, since fresh memory for whole columns costs more than decoding them."""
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
