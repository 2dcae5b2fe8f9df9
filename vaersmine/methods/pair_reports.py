"""The reports behind some pairs, and how they fall into cells such as days of onset or bands of age.

A *link* is one product of one case. Cells are given by link, since a dose or an onset may differ between the products
of a report. They are numbered from 0 and within a byte, and a link with any other number is in none.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from vaersmine.arrays import Columns, Flags, Ints, Sparse, entries_at, from_rows, in_chunks, row_of_entries
from vaersmine.compiled import Lists, compiled, unsigned

_CELLS_AT_ONCE = 200_000  # Of all pairs together. Few enough to stay in the processor's cache.


class Links:
    """In order of product, and then of case."""

    def __init__(self, cases_of_product: Sparse, events_of_case: Sparse) -> None:
        self.cases_of_product, self._events = cases_of_product, events_of_case
        self._numbers = np.arange(cases_of_product.nnz, dtype=np.uint32)

    def where(self, keep: Flags) -> "Links":
        """These of the links. The cases keep their numbers."""
        cases, kept = self.cases_of_product, np.flatnonzero(keep)
        return Links(from_rows(kept.searchsorted(cases.indptr), cases.indices[kept], cases.shape[1]), self._events)

    def of_cases(self, cell: Ints | Flags) -> Ints:
        """For each link, its case's cell."""
        return _gather(_as_bytes(cell), unsigned(self.cases_of_product.indices))

    def of_entries(self, values: Sparse) -> Ints:
        """For each link, its entry in cases × products."""
        by_link = self.cases_of_product
        return entries_at(values, by_link.indices, row_of_entries(by_link))

    def count(self, cell: Ints, cells: int) -> Ints:
        """Products × cells."""
        assert cells <= np.iinfo(np.uint8).max
        starts = unsigned(self.cases_of_product.indptr)
        return _count_in_cells(starts[:-1], starts[1:], self._numbers, _as_bytes(cell), cells)

    def behind(self, product: Ints, event: Ints) -> "PairReports":
        """For distinct pairs of codes."""
        width = self._events.shape[1]
        assert len(np.unique(product.astype(np.int64) * width + event)) == len(product), "a pair is listed twice"
        by_product = np.argsort(product, kind="stable")
        pairs = Lists.of(np.searchsorted(product[by_product], np.arange(len(self.cases_of_product.indptr))), by_product)
        cases, events = (Lists.of(matrix.indptr, matrix.indices) for matrix in (self.cases_of_product, self._events))
        starts, links = _find_links(pairs, unsigned(event), cases, events, width)
        return PairReports(self, product, starts[:-1], starts[1:], links)


@dataclass(frozen=True)
class PairReports:
    """Pair i has the links from `starts[i]` up to `ends[i]` of `listed`."""

    links: Links
    product: Ints
    starts: Ints
    ends: Ints
    listed: Ints

    @property
    def n(self) -> Ints:
        return self.ends - self.starts

    def only(self, pairs: Ints | slice) -> "PairReports":
        return replace(self, product=self.product[pairs], starts=self.starts[pairs], ends=self.ends[pairs])

    def matrix(self) -> Sparse:
        """Pairs × cases."""
        cases = self.links.cases_of_product
        bounds = np.r_[0, self.ends]
        assert (bounds[:-1] == self.starts).all(), "`only` leaves gaps between the pairs"
        return from_rows(bounds, cases.indices[self.listed[: bounds[-1]]], cases.shape[1])

    def count(self, cell: Ints, cells: int) -> Ints:
        """Pairs × cells."""
        return _count_in_cells(self.starts, self.ends, self.listed, _as_bytes(cell), cells)

    def figures(self, cell: Ints, cells: int, work_out: Callable[[slice, Ints, Ints], Columns]) -> Columns:
        """`work_out` gets some of the pairs and, as pairs × cells, their reports and their products' other reports."""
        cell = _as_bytes(cell)  # Once, for all the chunks.
        of_products = self.links.count(cell, cells)

        def of_chunk(some: slice) -> Columns:
            own = self.only(some).count(cell, cells)
            return work_out(some, own, of_products[self.product[some]] - own)

        return in_chunks(len(self.product), of_chunk, _CELLS_AT_ONCE // cells)


def _as_bytes(cell: Ints | Flags) -> Ints:
    return np.require(cell, np.uint8, ["C", "W"])


@compiled
def _gather(values: Ints, places: Ints) -> Ints:
    """Quicker than NumPy, which first widens the places."""
    gathered = np.empty(len(places), values.dtype)
    for at, place in enumerate(places):
        gathered[at] = values[place]
    return gathered


@compiled
def _find_links(pairs: Lists, event_of_pair: Ints, cases: Lists, events: Lists, width: int) -> tuple[Ints, Ints]:
    """Each pair's links, as `Lists`. `pairs` and `cases` are those of each product, and `events` of each case."""
    starts, seen = np.zeros(len(event_of_pair) + 1, np.uint32), np.zeros(width, np.uint32)
    for product in range(len(pairs.starts) - 1):
        own = pairs.items[pairs.starts[product] : pairs.starts[product + 1]]
        if len(own):
            for pair in own:
                seen[event_of_pair[pair]] = 0
            for case in cases.items[cases.starts[product] : cases.starts[product + 1]]:
                for at in range(events.starts[case], events.starts[case + 1]):
                    seen[events.items[at]] += 1
            for pair in own:
                starts[pair + 1] = seen[event_of_pair[pair]]
    for pair in range(len(event_of_pair)):
        starts[pair + 1] += starts[pair]

    # Events that are not asked for all write to one spare place, which is quicker than to test each.
    spare = starts[-1]
    links, place = np.empty(spare + 1, np.uint32), np.full(width, spare, np.uint32)
    for product in range(len(pairs.starts) - 1):
        own = pairs.items[pairs.starts[product] : pairs.starts[product + 1]]
        if len(own):
            for pair in own:
                place[event_of_pair[pair]] = starts[pair]
            for link in range(cases.starts[product], cases.starts[product + 1]):
                case = cases.items[link]
                for at in range(events.starts[case], events.starts[case + 1]):
                    event = events.items[at]
                    links[place[event]] = link
                    place[event] += place[event] != spare
            for pair in own:
                place[event_of_pair[pair]] = spare
    return starts, links[:spare]


@compiled
def _count_in_cells(starts: Ints, ends: Ints, links: Ints, cell_of_link: Ints, cells: int) -> Ints:
    counts = np.zeros((len(starts), cells + 1), np.int64)
    for row in range(len(starts)):
        for at in range(starts[row], ends[row]):
            counts[row, min(cell_of_link[links[at]], cells)] += 1
    return counts[:, :cells]
