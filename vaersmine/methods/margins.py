"""The margins of each stratum, the counts that they lead one to expect, and how one product masks another."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vaersmine.arrays import Flags, Floats, Ints, Sparse, count_by, from_rows, one_hot, sums
from vaersmine.parallel import slices

# Tables are made dense a block at a time, since strata, products and events can each number in the thousands.
BLOCK_CELLS = 2_000_000


@dataclass(frozen=True)
class Margins:
    n: Ints  # Reports in each stratum.
    n_p: Sparse  # Strata × products.
    n_e: Sparse  # Strata × events.

    @classmethod
    def count(cls, stratum: Ints, strata: int, products: Sparse, events: Sparse) -> "Margins":
        n = np.bincount(stratum, minlength=strata)
        return cls(n, count_by(stratum, strata, products), count_by(stratum, strata, events))

    def __add__(self, other: "Margins") -> "Margins":
        return Margins(self.n + other.n, self.n_p + other.n_p, self.n_e + other.n_e)

    def merge_strata(self, coarser: Ints) -> "Margins":
        """The margins of the strata into which `coarser` puts each of these."""
        merge = one_hot(coarser, int(coarser.max()) + 1).T.tocsr()
        return Margins(merge @ self.n, merge @ self.n_p, merge @ self.n_e)

    def first_items(self, products: int, events: int) -> "Margins":
        return Margins(self.n, self.n_p[:, :products], self.n_e[:, :events])


def expected_at(margins: Margins, product: Ints, event: Ints) -> Floats:
    """E of the given pairs."""
    expected = np.empty(len(product))
    for events, e in _expected_in_blocks(margins):
        pairs = np.flatnonzero((event >= events.start) & (event < events.stop))
        expected[pairs] = e[event[pairs] - events.start, product[pairs]]
    return expected


def all_cells(n: Sparse, margins: Margins) -> Iterator[tuple[Ints, Floats]]:
    """N and E of the cells of every product and event in the margins, a block at a time. `n` is events × products."""
    products, events = (np.flatnonzero(counts.sum(axis=0)) for counts in (margins.n_p, margins.n_e))
    n = n[events][:, products]
    for block, e in _expected_in_blocks(Margins(margins.n, margins.n_p[:, products], margins.n_e[:, events])):
        yield n[block].toarray().ravel(), e.ravel()


@dataclass(frozen=True)
class PairStrata:
    """Some pairs of one product, over the strata that have the product. Arrays are strata × pairs."""

    pairs: Ints
    product: int
    strata: Ints
    n: Floats
    n_p: Floats
    n_e: Floats


def pair_strata(margins: Margins, product: Ints, event: Ints) -> Iterator[PairStrata]:
    """The margins behind each given pair, for sums that are not a matrix product."""
    by_product = margins.n_p.T.tocsr()
    for block, n_e in _dense_blocks(margins.n_e):
        in_block = np.flatnonzero((event >= block.start) & (event < block.stop))
        in_block = in_block[np.argsort(product[in_block], kind="stable")]
        products, starts = np.unique(product[in_block], return_index=True)
        for code, pairs in zip(products, np.split(in_block, starts[1:]), strict=False):
            entries = slice(by_product.indptr[code], by_product.indptr[code + 1])
            strata = by_product.indices[entries]
            yield PairStrata(
                pairs,
                int(code),
                strata,
                n=margins.n[strata, None].astype(np.float64),
                n_p=by_product.data[entries, None].astype(np.float64),
                n_e=n_e.take(event[pairs] - block.start, axis=1)[strata],
            )


def highest_counts(margins: Margins, product: Ints, event: Ints) -> Floats:
    """Σ_s min(n_p, n_e): the largest N that the margins allow each pair."""
    # Many events have the same n_e in a stratum, so each distinct (stratum, n_e) is set against the products once.
    n_e, highest = margins.n_e.T.tocsr(), np.zeros(len(product))
    distinct, which = np.unique((n_e.indices.astype(np.int64) << 32) + n_e.data, return_inverse=True)
    (stratum, count), of_event = np.divmod(distinct, 1 << 32), from_rows(n_e.indptr, which, len(distinct))
    for block in slices(margins.n_p.shape[1], BLOCK_CELLS // max(of_event.shape)):
        smaller = np.minimum(margins.n_p[:, block][stratum].toarray(), count[:, None], dtype=np.float64)
        pairs = np.flatnonzero((product >= block.start) & (product < block.stop))
        highest[pairs] = (of_event @ smaller)[event[pairs], product[pairs] - block.start]
    return highest


def _expected_in_blocks(margins: Margins) -> Iterator[tuple[slice, Floats]]:
    """E = Σ_s n_p·n_e / n, as some events × all products."""
    n_e, n = margins.n_e.T.tocsr().astype(np.float64), np.maximum(margins.n, 1)[:, None]
    for events in slices(n_e.shape[0], BLOCK_CELLS // max(margins.n_p.shape[1], 1)):
        blocks = [n_e[events] @ (n_p / n) for _, n_p in _dense_blocks(margins.n_p)]
        yield events, blocks[0] if len(blocks) == 1 else np.hstack(blocks)


def _dense_blocks(counts: Sparse) -> Iterator[tuple[slice, Floats]]:
    for block in slices(counts.shape[1], BLOCK_CELLS // counts.shape[0]):
        yield block, counts[:, block].astype(np.float64).toarray()


def expected_without_each(
    stratum: Ints, has_product: Flags, has_event: Flags, report: Ints, other: Ints, products: int
) -> Floats:
    """The pair's E with each product's reports left out in turn. Reports that have both products stay.

    `report` and `other` list every product of every report. Since the pair's own reports all
    stay, N and n_p do not change.
    """
    strata = int(stratum.max()) + 1
    n, n_p, n_e = (np.bincount(stratum[flags], minlength=strata) for flags in (slice(None), has_product, has_event))
    leaves = ~has_product[report]
    report, cell = report[leaves], other[leaves].astype(np.int64) * strata + stratum[report[leaves]]
    left_out = np.bincount(cell, minlength=products * strata).reshape(products, strata)
    left_out_events = sums(cell, has_event[report].astype(np.int8), products * strata).reshape(products, strata)
    expected: Floats = (n_p * (n_e - left_out_events) / np.maximum(n - left_out, 1)).sum(axis=1)
    return expected
