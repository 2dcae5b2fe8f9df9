"""Times to onset: the test and the window, for many pairs at once from counts by day; and the Weibull distribution."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import kolmogorov, xlogy

from vaersmine.arrays import Floats, Ints
from vaersmine.methods.two_by_two import Z_95

LAST_DAY = 60
LONGEST_WINDOW, LEAST_LOG_RATIO, FEWEST_OTHERS = 14, 8, 20
_ADDED = 0.25  # To each expected number, so that a day without other reports is no proof.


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
    Van Holle, Zeinoun, Bauchau and Verstraeten (2012), doi:10.1002/pds.3226. The 60 days and the level of
    0.01 are those of Van Holle and Bauchau (2014), doi:10.1002/pds.3502.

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


class Window(NamedTuple):
    """For each pair, the days in which its onsets gather. `first` is -1 where they do not."""

    first: Ints
    last: Ints
    inside: Ints  # Its onsets in the window,
    onsets: Ints  # among these,
    expected: Floats  # where the product's other reports lead one to expect this many.

    @classmethod
    def none(cls, pairs: int) -> "Window":
        return cls._make([*np.full((4, pairs), -1), np.zeros(pairs)])


def find_window(pair: Ints, others: Ints) -> Window:
    """Find the run of days in which each pair's onsets most exceed those of its product's other reports.

    A window is day 0 among all days, or up to LONGEST_WINDOW days among those from day 1. It must hold a third of
    the onsets and twice the expected number + ¼, with a binomial log likelihood ratio of at least LEAST_LOG_RATIO.

    Parameters
    ----------
    pair, others
        Pairs × levels of seriousness × days: the reports with an onset on each day, of the pair and of its product
        without its event. A level with fewer than FEWEST_OTHERS other reports takes the shares of all levels.

    References
    ----------
    Kulldorff (1997), doi:10.1080/03610929708831995

    Examples
    --------
    >>> find_window(np.array([[[0, 20, 20, 1]]]), np.array([[[70, 5, 5, 90]]]))[:3]
    (array([1]), array([2]), array([40]))
    """
    best = np.full(len(pair), float(LEAST_LOG_RATIO))
    window = Window.none(len(pair))
    for start, longest in ((0, 1), (1, LONGEST_WINDOW)):
        observed, expected = pair[:, :, start:].sum(axis=1), _expected_by_day(pair[:, :, start:], others[:, :, start:])
        n = observed.sum(axis=1, keepdims=True)
        sums = [np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0))) for counts in (observed, expected)]
        for length in range(1, min(longest, observed.shape[1]) + 1):
            x, e = ((by_day[:, length:] - by_day[:, :-length])[:, : None if start else 1] for by_day in sums)
            tried = (3 * x >= n) & (x >= 2 * (e + _ADDED))
            ratio = np.zeros(x.shape)
            ratio[tried] = _log_ratio(x[tried], e[tried] + _ADDED, n[tried.nonzero()[0], 0])
            rows = np.flatnonzero(ratio.max(axis=1) > best)
            day = ratio[rows].argmax(axis=1)
            best[rows] = ratio[rows, day]
            found = (start + day, start + day + length - 1, x[rows, day], n[rows, 0], e[rows, day])
            for column, values in zip(window, found, strict=True):
                column[rows] = values
    return window


def _expected_by_day(pair: Ints, others: Ints) -> Floats:
    """Pairs × days. NaN where the product has too few other reports."""
    enough = others.sum(axis=2, keepdims=True) >= FEWEST_OTHERS
    usual = np.where(enough, others, others.sum(axis=1, keepdims=True))
    total = usual.sum(axis=2, keepdims=True)
    shares = usual / np.where(total >= FEWEST_OTHERS, total, np.nan)
    expected: Floats = (pair.sum(axis=2, keepdims=True) * shares).sum(axis=1)
    return expected


def _log_ratio(x: Ints, e: Floats, n: Ints) -> Floats:
    """Of x in n, against a share of e / n."""
    ratio: Floats = x * np.log(x / e) + xlogy(n - x, (n - x) / (n - e))
    return ratio


_SHAPES = (1e-3, 1e6)


class Estimate(NamedTuple):
    value: float
    lower: float
    upper: float


class Weibull(NamedTuple):
    shape: Estimate
    scale: Estimate

    def share_by(self, times: Floats) -> Floats:
        share: Floats = -np.expm1(-((times / self.scale.value) ** self.shape.value))
        return share


def fit_weibull(times: Floats) -> Weibull | None:
    """By maximum likelihood, with 95% Wald limits on the logarithms. None unless the times differ.

    >>> round(fit_weibull(np.array([0.5, 1.5, 1.5, 3.5, 7.5])).shape.value, 2)
    1.2
    """
    distinct, weight = np.unique(times, return_counts=True)
    if len(distinct) < 2:
        return None
    n, log_t = len(times), np.log(distinct / distinct[-1])  # At most 0, so that no power overflows.

    def slope(shape: float) -> float:
        """Of the log likelihood in the shape, with the scale at its best."""
        return float(1 / shape + weight @ log_t / n - np.average(log_t, weights=weight * np.exp(shape * log_t)))

    shape = brentq(slope, *_SHAPES, xtol=1e-12)
    log_scale = np.log(weight @ np.exp(shape * log_t) / n) / shape
    z = shape * (log_t - log_scale)
    power = weight * np.exp(z)
    cross = -shape * (power @ z)
    information = np.array([[n + power @ z**2, cross], [cross, n * shape**2]])  # In ln shape and ln scale.
    margins = np.exp(Z_95 * np.sqrt(np.diag(np.linalg.inv(information))))
    values = (shape, distinct[-1] * np.exp(log_scale))
    return Weibull(*(Estimate(float(v), float(v / m), float(v * m)) for v, m in zip(values, margins, strict=True)))
