"""Exact limits for a Poisson count, and the maximised sequential probability ratio test (MaxSPRT).

Kulldorff and others (2011), doi:10.1080/07474946.2011.539924
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaincinv, gammaln, lambertw, xlogy

from vaersmine.arrays import Floats

ALPHA = 0.05
_MOST_IN_A_STEP = 30  # Between two bounds about one event is expected, so more than this never come.


def exact_limits(n: Floats) -> tuple[Floats, Floats]:
    """The 95% limits of the mean (Garwood 1936).

    >>> [limit.round(2).tolist() for limit in exact_limits(np.array([0, 10]))]
    [[0.0, 4.8], [3.69, 18.39]]
    """
    return np.where(n > 0, gammaincinv(np.maximum(n, 1), ALPHA / 2), 0), gammaincinv(n + 1, 1 - ALPHA / 2)


def log_likelihood_ratio(observed: int, expected: float) -> float:
    """u − c + c·ln(c/u) for c observed and u expected, or 0 unless c > u."""
    return float(expected - observed + observed * np.log(observed / expected)) if observed > expected else 0.0


def critical_value(until_expected: float) -> float:
    """The LLR that chance alone reaches with probability ALPHA, at any look until this many events are expected."""
    return float(brentq(lambda critical: _chance_of_a_signal(critical, until_expected) - ALPHA, 1e-6, 10, xtol=1e-9))


def _chance_of_a_signal(critical: float, until_expected: float) -> float:
    """The n-th event signals if it comes before the bound u_n = −n·W₀(−exp(−1 − critical / n))."""
    n = np.arange(1, until_expected + 10 * np.sqrt(until_expected) + 50)
    bounds = -n * lambertw(-np.exp(-1 - critical / n)).real
    steps = np.diff(np.r_[0, bounds[bounds < until_expected], until_expected])
    # The chance of each count so far, with no signal yet.
    counts, k = np.ones(1), np.arange(_MOST_IN_A_STEP)
    for most, step in enumerate(steps, start=1):
        counts = np.convolve(counts, np.exp(xlogy(k, step) - step - gammaln(k + 1)))[:most]
    return float(1 - counts.sum())
