"""Counts for three items: two of one kind (the couple) and one of the other kind (the single)."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from vaersmine.arrays import Floats, Ints, Sparse, cross_count, entries_at, incidence, one_hot, row_of_entries
from vaersmine.parallel import parallel_map, slices

_HALVINGS = 60


def two_way_expectation(
    start: Floats, total: int, ones: tuple[Ints, Ints, Ints], twos: tuple[Ints, Ints, Ints]
) -> Floats:
    """The cell 111 at which iterative proportional fitting ends, begun from the 2×2×2 tables `start`.

    `ones` are the margins (n1, n2, n3) and `twos` are (n12, n13, n23). The fitted table has
    those margins and the start's ratio of odds ratios. The margins leave one cell free, and that
    ratio rises with it, so bisection finds what fitting would only creep toward near an empty cell.
    """
    (n1, n2, n3), (n12, n13, n23) = ones, twos
    # With x in cell 111, the cells 100, 010 and 001 are x − floor, and 110, 101, 011 and 000 are ceiling − x.
    floors = np.array([0 * n12, n12 + n13 - n1, n12 + n23 - n2, n13 + n23 - n3], np.float64)
    ceilings = np.array([n12, n13, n23, total - n1 - n2 - n3 + n12 + n13 + n23], np.float64)
    rising = np.array([start[1, 1, 1], start[1, 0, 0], start[0, 1, 0], start[0, 0, 1]])
    falling = np.array([start[1, 1, 0], start[1, 0, 1], start[0, 1, 1], start[0, 0, 0]])
    start_rising, start_falling = rising.prod(axis=0), falling.prod(axis=0)

    low, high = floors.max(axis=0), ceilings.min(axis=0)
    # Fitting never fills a cell that starts empty, and that alone fixes x.
    low, high = np.where(start_falling == 0, high, low), np.where(start_rising == 0, low, high)
    for _ in range(_HALVINGS):
        x = (low + high) / 2
        too_high = (x - floors).prod(axis=0) * start_falling > (ceilings - x).prod(axis=0) * start_rising
        low, high = np.where(too_high, low, x), np.where(too_high, x, high)
    middle: Floats = (low + high) / 2
    return middle


def pairs_in_reports(products: Sparse) -> Sparse:
    """Reports × pairs, the pair (i, j) with i < j in column i·products + j."""
    width = products.shape[1]
    products = products.sorted_indices()
    report = row_of_entries(products)
    reports, pairs = [report[:0]], [report[:0]]
    earlier = np.arange(products.nnz)
    for gap in range(1, int(np.diff(products.indptr).max(initial=0))):
        earlier = earlier[earlier + gap < products.indptr[report[earlier] + 1]]
        reports.append(report[earlier])
        pairs.append(products.indices[earlier] * width + products.indices[earlier + gap])
    return incidence(np.concatenate(reports), np.concatenate(pairs), (products.shape[0], width * width))


FEWEST_REPORTS = 5
_BLOCK_CELLS = 250_000


class Triples(NamedTuple):
    single: Ints
    first: Ints
    second: Ints  # Its code is above that of `first`.
    n: Ints
    n_single_first: Ints
    n_single_second: Ints


def find_triples(singles: Sparse, couples: Sparse) -> Triples:
    """All triples with enough reports. The loop is over the singles: pass products where there is a choice."""
    reports_of = singles.T.tocsr()

    def of_single(single: int) -> Triples:
        items = couples[reports_of.indices[reports_of.indptr[single] : reports_of.indptr[single + 1]]]
        n_with_single = np.bincount(items.indices, minlength=items.shape[1])
        # A triple is no commoner than its pairs, so items that are rare with this single are dropped unpaired.
        frequent = np.flatnonzero(n_with_single >= FEWEST_REPORTS)
        items = items[:, frequent]
        together = cross_count(items, items).tocoo()
        kept = (together.row < together.col) & (together.data >= FEWEST_REPORTS)
        first, second = frequent[together.row[kept]], frequent[together.col[kept]]
        n = together.data[kept]
        return Triples(np.full(len(n), single), first, second, n, n_with_single[first], n_with_single[second])

    return Triples(*map(np.concatenate, zip(*parallel_map(of_single, range(singles.shape[1])), strict=True)))


def find_product_couples(products: Sparse, events: Sparse, n_couples: Sparse) -> Triples:
    """The same for two products and an event, from the counts of `pairs_in_reports` × events."""
    together = n_couples.tocoo()
    kept = together.data >= FEWEST_REPORTS
    (first, second), event = np.divmod(together.row[kept], products.shape[1]), together.col[kept]
    n = cross_count(products, events).sorted_indices()
    return Triples(event, first, second, together.data[kept], entries_at(n, first, event), entries_at(n, second, event))


def expect(triples: Triples, stratum: Ints, singles: Sparse, couples: Sparse) -> dict[str, Floats]:
    """E = Σ_s n_couple·n_single / n; E_IND under full independence; E2D_IND with all two-way associations."""
    if not len(triples.n):
        return dict.fromkeys(("E", "E_IND", "E2D_IND"), np.zeros(0))
    _, stratum, n = np.unique(stratum, return_inverse=True, return_counts=True)
    by_stratum = one_hot(stratum, len(n))
    codes, couple = np.unique(triples.first * np.int64(couples.shape[1]) + triples.second, return_inverse=True)
    n_couple = _couples_by_stratum(by_stratum, couples, codes)
    n_single, n_item = (cross_count(items, by_stratum) for items in (singles, couples))

    def of_block(block: slice) -> Floats:
        n_1, n_2, n_3, n_23 = (
            counts[rows[block]].toarray()
            for counts, rows in (
                (n_single, triples.single),
                (n_item, triples.first),
                (n_item, triples.second),
                (n_couple, couple),
            )
        )
        x, y, z = ([1 - counts / n, counts / n] for counts in (n_1, n_2, n_3))
        independent = np.array([[[(n * i * j * k).sum(axis=1) for k in z] for j in y] for i in x])
        e2d = two_way_expectation(
            independent,
            total=n.sum(),
            ones=(n_1.sum(axis=1), n_2.sum(axis=1), n_3.sum(axis=1)),
            twos=(triples.n_single_first[block], triples.n_single_second[block], n_23.sum(axis=1)),
        )
        return np.array([(n_23 * x[1]).sum(axis=1), independent[1, 1, 1], e2d])

    e, e_ind, e2d_ind = np.hstack(list(parallel_map(of_block, slices(len(couple), _BLOCK_CELLS // len(n)))))
    return {"E": e, "E_IND": e_ind, "E2D_IND": e2d_ind}


def _couples_by_stratum(by_stratum: Sparse, items: Sparse, codes: Ints) -> Sparse:
    """Couples × strata, for the couples whose sorted codes are first·items + second."""
    width = items.shape[1]
    used = np.unique(np.divmod(codes, width))
    items, reports_of = items[:, used], by_stratum.T.tocsr()
    rows = []
    for start, stop in zip(reports_of.indptr, reports_of.indptr[1:], strict=False):
        own = items[reports_of.indices[start:stop]]
        together = cross_count(own, own)
        code = used[row_of_entries(together)] * width + used[together.indices]
        place = np.searchsorted(codes, code).clip(max=len(codes) - 1)
        wanted = codes[place] == code
        rows.append(sparse.csr_array((together.data[wanted], place[wanted], [0, wanted.sum()]), (1, len(codes))))
    return sparse.vstack(rows).T.tocsr()
