"""Array types, and the sparse 0/1 matrices that say which report has which item."""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from vaersmine.parallel import parallel_map, slices

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Columns = dict[str, NDArray[Any]]
Sparse: TypeAlias = sparse.csr_array
# Small enough to stay in the processor's cache.
_CHUNK_ROWS = 16_384


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """A 1 at each (row, column), however often it is listed."""
    return as_incidence(count_matrix(rows, columns, np.ones(len(rows), np.int32), shape))


def count_matrix(rows: Ints, columns: Ints, counts: Ints | Floats, shape: tuple[int, int]) -> Sparse:
    positions = (rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False))
    return sparse.csr_array((counts, positions), shape=shape)


def one_hot(labels: Ints, width: int) -> Sparse:
    """Row i has a single 1, in column labels[i]."""
    size = len(labels)
    return from_rows(np.arange(size + 1), labels, width)


def from_rows(starts: Ints, columns: Ints, width: int) -> Sparse:
    """Row i has a 1 in columns[starts[i]:starts[i + 1]]."""
    parts = (np.ones(len(columns), np.int32), columns.astype(np.int32, copy=False), starts.astype(np.int32, copy=False))
    return sparse.csr_array(parts, shape=(len(starts) - 1, width))


def sets_matrix(sets: Sequence[Sequence[int]], items: int) -> Sparse:
    """Items × sets, from the members of each set."""
    members = np.fromiter(chain.from_iterable(sets), np.int32)
    return incidence(members, np.repeat(np.arange(len(sets)), [len(one) for one in sets]), (items, len(sets)))


def as_incidence(counts: Sparse) -> Sparse:
    """Turn counts into ones, in place."""
    counts.data[:] = 1
    return counts


def any_of(items: Sparse, membership: Sparse) -> Sparse:
    """Reports × sets, from reports × items and items × sets: a report has a set once, if it has any member."""
    return as_incidence(items @ membership)


def cross_count(left: Sparse, right: Sparse) -> Sparse:
    """How many reports have both each item of `left` and each item of `right`."""
    return (left.T.tocsr() @ right).astype(np.int64)


def count_by(labels: Ints, size: int, items: Sparse) -> Sparse:
    """Labels × items: how many reports with each label have each item. One sort, thrice as quick as `cross_count`."""
    width = items.shape[1]
    cells = at_entries(items, labels.astype(np.int32 if size * width < 2**31 else np.int64) * width)
    cells += items.indices
    cells.sort()
    firsts = np.flatnonzero(np.r_[len(cells) > 0, cells[1:] != cells[:-1]])
    return count_matrix(*np.divmod(cells[firsts], width), np.diff(firsts, append=len(cells)), (size, width))


def distinct_rows(counts: Sparse) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, and each row's place among those."""
    counts, place_of = counts.sorted_indices(), dict[bytes, int]()
    entries, ends = np.column_stack([counts.indices, counts.data]), counts.indptr.tolist()
    place = np.array(
        [place_of.setdefault(entries[start:end].tobytes(), len(place_of)) for start, end in pairwise(ends)], np.int64
    )
    return np.unique(place, return_index=True)[1], place


def row_of_entries(matrix: Sparse) -> Ints:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def with_entries(matrix: Sparse, values: Floats | Ints) -> Sparse:
    """Other values in the same places."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def at_entries(matrix: Sparse, of_rows: NDArray[Any]) -> NDArray[Any]:
    """For each entry, its row's value."""
    return np.repeat(of_rows, np.diff(matrix.indptr))


def has_any(matrix: Sparse) -> Flags:
    flags: Flags = np.diff(matrix.indptr) > 0
    return flags


def sums(groups: Ints, values: Floats | Ints, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def entries_at(matrix: Sparse, rows: Ints, columns: Ints) -> NDArray[Any]:
    # Given no positions, SciPy returns a matrix. It also refuses some of the read-only arrays that Polars makes.
    return np.asarray(matrix[rows.copy(), columns.copy()]) if len(rows) else np.zeros(0, matrix.dtype)


def in_chunks(rows: int, score: Callable[[slice], Columns], size: int = _CHUNK_ROWS) -> Columns:
    chunks = list(parallel_map(score, slices(rows, size)))
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
