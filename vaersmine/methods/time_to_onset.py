"""The time-to-onset test, for many pairs at once, from counts of reports by day."""

from typing import NamedTuple

import numpy as np
from scipy.special import kolmogorov, xlogy

from vaersmine.arrays import Floats, Ints

LAST_DAY = 60
LONGEST_CLUSTER = 21


class OnsetTest(NamedTuple):
    """A value for each pair. D and p are NaN where one of the samples is empty."""

    d_product: Floats
    d_event: Floats
    p: Floats


def onset_test(pair: Ints, product_others: Ints, event_others: Ints) -> OnsetTest:
    """Test whether each pair's onsets differ from both its product's and its event's other reports.

    Parameters
    ----------
    pair, product_others, event_others
        Pairs × days: the reports with an onset on each day, of the pair, of its product without
        its event, and of its event without its product.

    Returns
    -------
    OnsetTest
        The two Kolmogorov-Smirnov distances, and the larger of their p-values.

    References
    ----------
    Van Holle, Zeinoun, Bauchau and Verstraeten (2012), doi:10.1002/pds.3226

    Examples
    --------
    >>> test = onset_test(np.array([[0, 20, 20, 0]]), np.array([[70, 10, 10, 10]]), np.array([[25, 25, 0, 50]]))
    >>> test.d_product.round(2), test.p < 0.01
    (array([0.7]), array([ True]))
    """
    d_product, d_event = (
        np.abs(_cumulative_share(pair) - _cumulative_share(others)).max(axis=1)
        for others in (product_others, event_others)
    )
    p = np.maximum(_p_value(d_product, pair, product_others), _p_value(d_event, pair, event_others))
    return OnsetTest(d_product, d_event, p)


def _cumulative_share(counts: Ints) -> Floats:
    total = counts.sum(axis=1, keepdims=True)
    shares: Floats = counts.cumsum(axis=1) / np.where(total > 0, total, np.nan)
    return shares


def _p_value(d: Floats, one: Ints, other: Ints) -> Floats:
    """By Kolmogorov's limit, which errs toward a larger p for small samples and for ties, as whole days are."""
    m, n = one.sum(axis=1, dtype=np.float64), other.sum(axis=1, dtype=np.float64)
    p: Floats = kolmogorov(d * np.sqrt(m * n / np.maximum(m + n, 1)))
    return p


def cluster(pair: Ints, others: Ints) -> tuple[Ints, Ints]:
    """Find the run of days in which each pair most exceeds its product's other reports.

    Parameters
    ----------
    pair, others
        Pairs × days, as for `onset_test`. Neither has an empty row.

    Returns
    -------
    first_day, last_day
        Of all runs of up to `LONGEST_CLUSTER` days, that with the highest binomial likelihood ratio.

    References
    ----------
    Kulldorff (1997), doi:10.1080/03610929708831995

    Examples
    --------
    >>> cluster(np.array([[0, 20, 20, 1]]), np.array([[70, 10, 10, 10]]))
    (array([1]), array([2]))
    """
    m, n = pair.sum(axis=1, keepdims=True), others.sum(axis=1, keepdims=True)
    pair_by, others_by = (np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0))) for counts in (pair, others))
    best, first, last = np.full(len(pair), -np.inf), np.zeros(len(pair), np.int64), np.zeros(len(pair), np.int64)
    for length in range(1, min(LONGEST_CLUSTER, pair.shape[1]) + 1):
        x, y = (counts[:, length:] - counts[:, :-length] for counts in (pair_by, others_by))
        # A run is never better for a first or last day on which the pair has no onset.
        tried = (pair[:, : x.shape[1]] > 0) & (pair[:, length - 1 :] > 0) & (x / m > y / n)
        row = tried.nonzero()[0]
        ratio = np.full(x.shape, -np.inf)
        ratio[tried] = _log_ratio(x[tried], m[row, 0], y[tried], n[row, 0])
        better = ratio.max(axis=1) > best
        best[better], first[better] = ratio[better].max(axis=1), ratio[better].argmax(axis=1)
        last[better] = first[better] + length - 1
    return first, last


def _log_ratio(x: Ints, m: Ints, y: Ints, n: Ints) -> Floats:
    """Of x in m and y in n having two shares, against their having one."""
    return _log_likelihood(x, m) + _log_likelihood(y, n) - _log_likelihood(x + y, m + n)


def _log_likelihood(inside: Ints, total: Ints) -> Floats:
    share = inside / total
    value: Floats = xlogy(inside, share) + xlogy(total - inside, 1 - share)
    return value
