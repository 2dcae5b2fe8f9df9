"""The likelihood ratio test. In a table of events × products, n is a cell, a its row's sum, b its column's, T all."""

from functools import lru_cache

import numpy as np
from scipy.special import xlogy

from vaersmine.arrays import Floats, Ints, Sparse
from vaersmine.parallel import parallel_map

DRAWS = 999
_DRAWS_AT_ONCE = 37
_SEED = 0
# A draw that equals the pair's LLR counts, whatever the rounding.
_TIE = 1e-9


def score(table: Sparse, event: Ints, product: Ints, n: Ints) -> dict[str, Floats]:
    """Test cells of the table, each against the largest LLR that chance gives its product with any event.

    Parameters
    ----------
    table
        Reports, as events × products.
    event, product, n
        The cells to test, and their counts.

    Returns
    -------
    dict
        LLR, and LRT_P = (1 + the draws whose largest LLR is at least the cell's) / (1 + draws).

    References
    ----------
    Huang, Zalkikar and Tiwari (2011), Journal of the American Statistical Association 106, 1230.
    doi:10.1198/jasa.2011.ap10243

    Examples
    --------
    >>> table = Sparse([[135, 697], [1343, 65739]])
    >>> scores = score(table, event=np.array([0]), product=np.array([0]), n=np.array([135]))
    >>> scores["LLR"].round(5), scores["LRT_P"]
    (array([159.13092]), array([0.001]))
    """
    a, b = table.sum(axis=1), table.sum(axis=0)
    llr, p = log_likelihood_ratio(n, a[event], b[product], int(a.sum())), np.empty(len(n))
    sizes = np.unique(b[b > 0])
    by_size = np.argsort(b[product], kind="stable")
    cells_of_size = np.split(by_size, np.searchsorted(b[product][by_size], sizes[1:]))
    by_chance = _largest_by_chance(tuple(np.sort(a[a > 0]).tolist()), tuple(sizes.tolist())) if len(n) else ()
    for cells, largest in zip(cells_of_size, by_chance, strict=False):
        p[cells] = (1 + DRAWS - np.searchsorted(largest, llr[cells] - _TIE)) / (1 + DRAWS)
    return {"LLR": llr, "LRT_P": p}


def log_likelihood_ratio(n: Ints, a: Ints, b: Ints | int, total: int) -> Floats:
    """n·ln(n/a) + (b−n)·ln((b−n)/(T−a)) − b·ln(b/T), in a form that keeps its digits; 0 unless n > a·b / T."""
    n, e, b = np.broadcast_arrays(n, a * np.asarray(b, np.float64) / total, b)
    llr, above = np.zeros(n.shape), n > e
    n, e, b = n[above], e[above], b[above]
    llr[above] = n * np.log(n / e) + xlogy(b - n, (b - n) / (b - e))
    return llr


@lru_cache(maxsize=2)  # The test ignores strata, so views of the same reports ask for the same draws.
def _largest_by_chance(row_sums: tuple[int, ...], sizes: tuple[int, ...]) -> Floats:
    """For each b in `sizes`, the sorted largest LLR of each draw of b from the multinomial with probabilities a / T.

    Both arguments rise. A draw of the next b is the last one with more added, which is as multinomial as a new one.
    """
    a = np.array(row_sums)
    total, events = int(a.sum()), len(a)
    event_of_report = np.repeat(np.arange(events, dtype=np.int32), a)
    # Among events of equal a, the largest n has the largest LLR.
    distinct_a, first = np.unique(a, return_index=True)

    def draw(rng: np.random.Generator) -> Floats:
        n, largest = np.zeros((_DRAWS_AT_ONCE, events), np.int64), []
        for b, added in zip(sizes, np.diff(sizes, prepend=0), strict=True):
            if added > 2 * events:
                n += rng.multinomial(added, a / total, _DRAWS_AT_ONCE)
            else:  # Few are quicker to draw one by one.
                drawn = event_of_report[rng.integers(total, size=(_DRAWS_AT_ONCE, added))]
                np.add.at(n.reshape(-1), (drawn + np.arange(_DRAWS_AT_ONCE)[:, None] * events).ravel(), 1)
            most = np.maximum.reduceat(n, first, axis=1)
            largest.append(log_likelihood_ratio(most, distinct_a, b, total).max(axis=1))
        return np.array(largest)

    generators = np.random.default_rng(_SEED).spawn(DRAWS // _DRAWS_AT_ONCE)
    return np.sort(np.hstack(list(parallel_map(draw, generators))), axis=1)
