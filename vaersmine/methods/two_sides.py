"""Two groups of reports side by side: for each event, a 2×2 table in each stratum, pooled.

`events` is always events × reports, and a side is the positions of its reports.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import bdtrc

from vaersmine.arrays import Columns, Floats, Ints, Sparse, has_any
from vaersmine.methods import mantel_haenszel, two_by_two
from vaersmine.methods.two_by_two import Cells
from vaersmine.parallel import parallel_map, slices

_BLOCK_CELLS = 50_000  # Strata × events held at once.
_ENOUGH_EXPECTED = 5
FALSE_DISCOVERY_RATE = 0.05


def count_events(events: Sparse, reports: Ints, group: Ints, groups: int) -> Sparse:
    """Events × groups: how many of `reports` in each group have each event. No report is listed twice."""
    group_of = np.full(events.shape[1], groups, np.int32)  # The other reports make one more group.
    group_of[reports] = group
    return _count_in_groups(events, group_of, groups)


def _count_in_groups(events: Sparse, group_of: Ints, groups: int) -> Sparse:
    relabelled = Sparse(
        (events.data, group_of.take(events.indices), events.indptr), shape=(events.shape[0], groups + 1)
    )
    if events.shape[0] * groups > events.nnz:
        return relabelled @ sparse.eye_array(groups + 1, groups, dtype=np.int32, format="csr")
    return Sparse(relabelled.toarray()[:, :groups])


def renumbered(codes: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with `return_inverse`, which would sort them."""
    if codes.max(initial=0) > 10 * len(codes):
        return np.unique(codes, return_inverse=True)
    is_used = np.bincount(codes) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[codes]


class TwoSides:
    """`stratum` is that of each report."""

    def __init__(self, stratum: Ints, side: Ints, versus: Ints) -> None:
        both = np.concatenate([side, versus])
        used, own = renumbered(stratum[both])
        # The sides of a stratum are an even group and an odd one. The other reports make one more.
        self._groups = 2 * len(used)
        self._group = np.full(len(stratum), self._groups, np.int32)
        self._group[both] = 2 * own + np.repeat([0, 1], [len(side), len(versus)])
        self._reports = np.bincount(self._group, minlength=self._groups + 1)[:-1]

    def compare(self, events: Sparse) -> tuple[Ints, Columns]:
        """The events that either side has, and the columns of `ratios` for them."""
        with_event = _count_in_groups(events, self._group, self._groups)
        reported = np.flatnonzero(has_any(with_event))

        def score(cells: Cells) -> Columns:
            columns = _pooled_ratios(cells)
            return columns | {"P_VALUE": np.maximum(columns["P_VALUE"], _p_of_small_counts(cells))}

        return reported, self._in_blocks(score, with_event[reported], self._reports)

    def prr_without(self, events: Sparse, left_out: Ints) -> Floats:
        """Each event's PRR if the second side lacked these reports."""
        left_out, group = left_out[self._group[left_out] % 2 == 1], self._group.copy()
        reports = self._reports - np.bincount(group[left_out], minlength=self._groups)
        group[left_out] = self._groups
        return self._in_blocks(_pooled_ratios, _count_in_groups(events, group, self._groups), reports)["PRR"]

    def _in_blocks(self, score: Callable[[Cells], Columns], with_event: Sparse, reports: Ints) -> Columns:
        def of_block(block: slice) -> Columns:
            having = with_event[block].toarray().T.astype(np.float64)
            lacking = reports[:, None] - having
            return score(Cells(having[::2], having[1::2], lacking[::2], lacking[1::2]))

        return stack(list(parallel_map(of_block, slices(with_event.shape[0], 2 * _BLOCK_CELLS // self._groups))))


def _pooled_ratios(cells: Cells) -> Columns:
    return ratios(cells, Cells(*(cell.sum(axis=0) for cell in cells)))


def chance_of_at_least(n: Floats, expected: Floats, most: Floats) -> Floats:
    """The chance of `n` or more, given each stratum's margins. It errs upward, however small the counts.

    N is then a sum of hypergeometric counts, and so of independent trials, of which there are at `most` as many as N
    could be. A binomial with the same mean has the heavier tail (Hoeffding 1956, doi:10.1214/aoms/1177728178).
    """
    p: Floats = bdtrc(n - 1, most.round().astype(np.int64), np.clip(expected / np.maximum(most, 1), 0, 1))
    return p


def chance_of_excess(cells: Cells) -> Floats:
    """`chance_of_at_least` for the first side of strata × tables."""
    return chance_of_at_least(*_compared_counts(cells))


def _compared_counts(cells: Cells) -> tuple[Floats, Floats, Floats]:
    """The first side's N in the strata that have both sides, the number expected, and the most that it could be."""
    a, b, c, d = cells
    compared = (a + c > 0) & (b + d > 0)
    with_event, reports = compared * (a + b), compared * (a + c)
    expected = (with_event * reports / np.maximum(a + b + c + d, 1)).sum(axis=0)
    return (compared * a).sum(axis=0), expected, np.minimum(with_event.sum(axis=0), reports.sum(axis=0))


def _p_of_small_counts(cells: Cells) -> Floats:
    """Twice the smaller tail where either side expects too few reports for the chi-square, and elsewhere 0."""
    a, b, c, d = cells
    sides = [_compared_counts(side) for side in (cells, Cells(b, a, d, c))]
    few = np.minimum(sides[0][1], sides[1][1]) < _ENOUGH_EXPECTED
    p: Floats = few * np.minimum(2 * np.minimum(*(chance_of_at_least(*side) for side in sides)), 1)
    return p


def ratios(by_stratum: Cells, crude: Cells) -> Columns:
    """The counts, the Mantel-Haenszel PRR and ROR with their limits, the test, and the crude PRR. NaN for none."""
    comparison = mantel_haenszel.from_sums(mantel_haenszel.sum_over_strata(by_stratum))
    pooled = two_by_two.prr_columns(comparison) | two_by_two.ror_columns(comparison)
    with np.errstate(divide="ignore", invalid="ignore"):
        crude_prr = two_by_two.compare(crude).prr.estimate
    # An event that only the other side has gets a ratio of 0. Adding halves could lift it far above 1.
    a, b, c, _ = by_stratum
    only_versus = (crude.a == 0) & ((b * (a + c)).sum(axis=0) > 0)
    return {
        "N": crude.a,
        "REPORTS": crude.a + crude.c,
        "N_VERSUS": crude.b,
        "REPORTS_VERSUS": crude.b + crude.d,
        "PRR": np.where(only_versus, 0, pooled["PRR"]),
        "PRR025": np.where(only_versus, 0, pooled["PRR025"]),
        "PRR975": pooled["PRR975"],
        "PRR_CRUDE": np.where(crude.a > 0, crude_prr, np.where(crude.b > 0, 0, np.nan)),
        "PRR_CHISQ": pooled["PRR_CHISQ"],
        "P_VALUE": pooled["P_VALUE"],
        **{name: np.where(only_versus, 0, pooled[name]) for name in ("ROR", "ROR025")},
        "ROR975": pooled["ROR975"],
    }


def q_values(p: Floats, tests: int) -> Floats:
    """Benjamini and Hochberg (1995), doi:10.1111/j.2517-6161.1995.tb02031.x. Of the `tests`, any not in `p` count as 1.

    >>> q_values(np.array([0.01, 0.04, np.nan]), tests=4).tolist()
    [0.04, 0.08, nan]
    """
    # SciPy has this in `stats`, which takes a quarter of a second to load.
    q, rank = np.full(len(p), np.nan), np.arange(np.count_nonzero(~np.isnan(p)), 0, -1)
    largest_first = np.argsort(p)[rank - 1]
    q[largest_first] = np.minimum.accumulate(p[largest_first] * max(tests, len(rank)) / rank).clip(max=1)
    return q


def stack(blocks: list[Columns]) -> Columns:
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
