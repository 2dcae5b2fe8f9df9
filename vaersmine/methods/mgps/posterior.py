"""MGPS, the multi-item gamma Poisson shrinker (DuMouchel 1999; DuMouchel and Pregibon 2001).

    N ~ Poisson(λE)        λ ~ P·Gamma(α1, β1) + (1 − P)·Gamma(α2, β2)

The β are rates. `min_n` is the smallest N that the likelihood covers: 0 is the full one.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, digamma, expit, gammainc, gammaln, ndtri

from vaersmine.arrays import Floats, Ints, in_chunks

# Each step triples the digits, so one that starts this near the root ends within about 1e-8 of it.
_NEAR_IN_PROBABILITY, _NEAR_IN_LOG = 2e-4, 2e-3
_LOG_RANGE = (-700.0, 60.0)
_MOST_STEPS, _SMALL_N = 200, 256


class Prior(NamedTuple):
    alpha1: float
    beta1: float
    alpha2: float
    beta2: float
    p: float
    min_n: int = 0


class GammaMixture(NamedTuple):
    """q·Gamma(shape1, rate1) + (1 − q)·Gamma(shape2, rate2)."""

    q: Floats
    shape1: Floats
    rate1: Floats
    shape2: Floats
    rate2: Floats
    log_gamma1: Floats  # ln Γ of each shape.
    log_gamma2: Floats

    def quantile(self, level: float) -> Floats:
        """Halley's method on ln x, inside a bracket that is halved whenever a step would leave it."""
        root = np.empty(len(self.q))
        unsolved, mixture = np.arange(len(root)), self
        log_x = np.log(self._rough_quantile(level))
        low, high = (np.full(len(root), end) for end in _LOG_RANGE)
        for _ in range(_MOST_STEPS):
            probability, slope, bend = mixture._cdf_and_derivatives(log_x)
            miss = probability - level
            low, high = np.where(miss < 0, log_x, low), np.where(miss < 0, high, log_x)
            slope = np.maximum(slope, 1e-100)
            step = -miss / slope
            step /= np.clip(1 + step * bend / (2 * slope), 0.5, 2)
            near = (np.abs(miss) < _NEAR_IN_PROBABILITY) & (np.abs(step) < _NEAR_IN_LOG)
            # Far from the root the slope misleads, so a step may at most double the distance from 1.
            reach = np.maximum(np.abs(log_x), 1)
            stepped = log_x + np.clip(step, -reach, reach)
            log_x = np.where(near | ((stepped > low) & (stepped < high)), stepped, (low + high) / 2)
            root[unsolved] = log_x
            going = ~near & (high - low > 1e-9)
            if not going.any():
                return np.exp(root)
            unsolved, log_x, low, high = unsolved[going], log_x[going], low[going], high[going]
            mixture = GammaMixture(*(part[going] for part in mixture))
        raise ArithmeticError("a posterior quantile did not converge")

    def _cdf_and_derivatives(self, log_x: Floats) -> tuple[Floats, Floats, Floats]:
        x, (probability, slope, bend) = np.exp(log_x), np.zeros((3, len(log_x)))
        for weight, shape, rate, log_gamma in (
            (self.q, self.shape1, self.rate1, self.log_gamma1),
            (1 - self.q, self.shape2, self.rate2, self.log_gamma2),
        ):
            probability += weight * gammainc(shape, rate * x)
            density = weight * np.exp(shape * (np.log(rate) + log_x) - rate * x - log_gamma)
            slope += density
            bend += density * (shape - rate * x)
        return probability, slope, bend

    def _rough_quantile(self, level: float) -> Floats:
        """Wilson and Hilferty's approximation for each component, blended by weight."""

        def of_gamma(shape: Floats, rate: Floats) -> Floats:
            cube_root = np.maximum(1 - 1 / (9 * shape) + ndtri(level) / np.sqrt(9 * shape), 0.1)
            quantile: Floats = shape / rate * cube_root * cube_root * cube_root
            return quantile

        return self.q * of_gamma(self.shape1, self.rate1) + (1 - self.q) * of_gamma(self.shape2, self.rate2)


def score(n: Ints, e: Floats, prior: Prior, upper: bool = True) -> dict[str, Floats]:
    """Shrink each N / E toward the prior.

    Parameters
    ----------
    n, e
        The observed and the expected count of each pair.
    prior
        As `prior_fit.fit_prior` gives it.
    upper
        False leaves out EB95, which is nearly half the work.

    Returns
    -------
    dict
        Q, the posterior's geometric mean EBGM, its quantiles EB05 and EB95, and EXCESS.

    References
    ----------
    DuMouchel (1999), The American Statistician 53, 177. doi:10.1080/00031305.1999.10474456

    Examples
    --------
    >>> prior = Prior(1e-5, 0.116799, 2.103766, 2.031764, 0.099475)
    >>> scores = score(np.array([57]), np.array([0.2753666]), prior)
    >>> [round(scores[name].item(), 1) for name in ("EB05", "EBGM", "EB95")]
    [115.2, 144.1, 178.4]
    """

    def of_rows(rows: slice) -> dict[str, Floats]:
        post = posterior(n[rows], e[rows], prior)
        eb05 = post.quantile(0.05)
        scores = {"Q": post.q, "EBGM": ebgm(post), "EB05": eb05, "EXCESS": (eb05 - 1) * e[rows]}
        return scores | {"EB95": post.quantile(0.95)} if upper else scores

    return in_chunks(len(n), of_rows)


def posterior(n: Ints, e: Floats, prior: Prior) -> GammaMixture:
    """λ | N ~ Q·Gamma(α1 + N, β1 + E) + (1 − Q)·Gamma(α2 + N, β2 + E), with Q = P·f1 / (P·f1 + (1 − P)·f2)."""
    alpha1, beta1, alpha2, beta2, p, min_n = prior
    log_f1 = log_f(n, e, alpha1, beta1) - log_tail(min_n, e, alpha1, beta1)
    log_f2 = log_f(n, e, alpha2, beta2) - log_tail(min_n, e, alpha2, beta2)
    q = expit(np.log(p) + log_f1 - np.log1p(-p) - log_f2)
    return GammaMixture(q, alpha1 + n, beta1 + e, alpha2 + n, beta2 + e, _log_gamma(alpha1, n), _log_gamma(alpha2, n))


def ebgm(post: GammaMixture) -> Floats:
    """exp E[ln λ | N], where a Gamma(a, b) has E[ln λ] = ψ(a) − ln b."""
    first = digamma(post.shape1) - np.log(post.rate1)
    second = digamma(post.shape2) - np.log(post.rate2)
    geometric_mean: Floats = np.exp(post.q * first + (1 - post.q) * second)
    return geometric_mean


def log_f(n: Ints, e: Floats, alpha: float, beta: float) -> Floats:
    """ln f(N): under one component, N is negative binomial with size α and probability β / (β + E)."""
    coefficient = _log_gamma(alpha, n) - gammaln(alpha) - _log_gamma(1, n)
    log_density: Floats = coefficient - alpha * np.log1p(e / beta) - n * np.log1p(beta / e)
    return log_density


def _log_gamma(alpha: float, n: Ints) -> Floats:
    """ln Γ(α + N), worked out once for each small N."""
    values: Floats = np.array(gammaln(alpha + np.arange(_SMALL_N)).take(n, mode="clip"))
    values[n >= _SMALL_N] = gammaln(alpha + n[n >= _SMALL_N])
    return values


def log_tail(min_n: int, e: Floats, alpha: float, beta: float) -> Floats | float:
    """ln Pr(N ≥ min_n) under one component: what a truncated f is divided by."""
    if min_n == 0:
        return 0.0
    log_f0, x = -alpha * np.log1p(e / beta), e / (beta + e)
    f, above_zero = np.exp(log_f0), -np.expm1(log_f0)
    tail = above_zero.copy()
    for n in range(1, min_n):
        f *= x * (alpha + n - 1) / n
        tail -= f
    # Subtracting is quick, but loses the digits of a small tail.
    small = tail < 1e-3 * above_zero
    tail[small] = betainc(min_n, alpha, x[small])
    log_probability: Floats = np.log(tail)
    return log_probability


def chance_of_at_most(level: float, n: Ints, e: Floats, prior: Prior) -> Floats:
    """The posterior P(λ ≤ level) of each pair."""

    def of_rows(rows: slice) -> dict[str, Floats]:
        q, shape1, rate1, shape2, rate2, *_ = posterior(n[rows], e[rows], prior)
        return {"chance": q * gammainc(shape1, rate1 * level) + (1 - q) * gammainc(shape2, rate2 * level)}

    return in_chunks(len(n), of_rows)["chance"]


def false_discovery_rate(chance: Floats, among: Floats) -> Floats:
    """The share of false ones expected in the list that ends at each pair.

    Parameters
    ----------
    chance
        Each pair's posterior chance of being false.
    among
        That of every pair from which lists are made.

    Returns
    -------
    numpy.ndarray
        The mean of `among` over those that are at most the pair's chance.

    Examples
    --------
    >>> chance = np.array([0.3, 0.0, 0.3, 0.8])
    >>> false_discovery_rate(chance, among=chance).round(2)
    array([0.2 , 0.  , 0.2 , 0.35])
    """
    surest_first, order, listed = np.sort(among), np.argsort(chance), np.empty(len(chance), np.int64)
    listed[order] = np.searchsorted(surest_first, chance[order], side="right")  # Much quicker in order.
    false_ones = np.concatenate([[0], np.cumsum(surest_first)])
    return np.where(listed > 0, false_ones[listed] / np.maximum(listed, 1), chance)
