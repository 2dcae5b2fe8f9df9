"""Fitting the MGPS prior: the (α1, β1, α2, β2, P) that maximise the marginal likelihood of the counts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from threading import Lock
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import digamma, expit, gammaln, logit

from vaersmine.arrays import Floats, Ints, sums
from vaersmine.methods.mgps import posterior
from vaersmine.methods.mgps.posterior import Prior

# Bins span 5% in E. A point sits at its bin's mean, so the likelihood errs only in the second order.
_BINS_PER_LOG_UNIT = 20


class Points(NamedTuple):
    n: Ints
    e: Floats
    weight: Floats


def unsquashed(n: Ints, e: Floats) -> Points:
    return Points(n, e, np.ones(len(n)))


def squash(n: Ints, e: Floats, weight: Floats | None = None) -> Points:
    """One point for the cells of each N and bin of E. With `weight`, the cells are points already."""
    if not len(n):
        return unsquashed(n, e)
    bin_ = np.floor(np.log(e) * _BINS_PER_LOG_UNIT).astype(np.int64)
    bin_ -= bin_.min()
    bins = int(bin_.max()) + 1
    # Nearly all cells have N = 0, and those need no sorting: their bin is their point.
    observed = np.flatnonzero(n)
    keys, point_of_observed = np.unique(n[observed] * bins + bin_[observed], return_inverse=True)
    point = bin_
    point[observed] = bins + point_of_observed
    point_n = np.concatenate([np.zeros(bins, np.int64), keys // bins])
    total_e = sums(point, e if weight is None else e * weight, len(point_n))
    weight = np.bincount(point, weight, len(point_n)).astype(np.float64)
    used = weight > 0
    return Points(point_n[used], total_e[used] / weight[used], weight[used])


def gather(blocks: Iterable[tuple[Ints, Floats]], min_n: int, squashed: bool) -> Points:
    """The cells with E > 0 and N ≥ `min_n`, from blocks of N and E that need not fit in memory together."""
    parts = []
    for n, e in blocks:
        cells = (e > 0) & (n >= min_n)
        n, e = (n, e) if cells.all() else (n[cells], e[cells])
        parts.append(squash(n, e) if squashed else unsquashed(n, e))
    points = Points(*map(np.concatenate, zip(*parts, strict=True)))
    return squash(*points) if squashed and len(parts) > 1 else points


def thin(points: Points, keep: int) -> Points:
    """A rough stand-in for `points`, good enough to tell one hill of the likelihood from another."""
    light = np.flatnonzero(points.weight < np.sort(points.weight)[-min(keep, len(points.n))] + 1)
    every = max(len(light) // keep, 1)
    weight = points.weight.copy()
    weight[light] = 0
    weight[light[every // 2 :: every]] = every * points.weight[light[every // 2 :: every]]
    kept = weight > 0
    return Points(points.n[kept], points.e[kept], weight[kept])


Source = Literal["fitted", "given", "default"]
DEFAULT_PRIOR = Prior(0.2, 0.1, 2.0, 4.0, 1 / 3)
FEWEST_PAIRS_TO_FIT = 200

_STARTS = (
    DEFAULT_PRIOR,
    Prior(0.5, 0.1, 3.0, 3.0, 0.1),
    Prior(2.0, 0.5, 100.0, 100.0, 0.01),
    Prior(1.0, 1.0, 20.0, 20.0, 0.5),
)
# The optimiser works on θ = (ln α1, ln α1/β1, ln α2, ln α2/β2, logit P): a shape and a mean hardly interfere.
_BOUNDS = np.array([np.log([1e-5, 1e4]), np.log([1e-7, 1e4])] * 2 + [logit([1e-6, 1 - 1e-6])])
_ROUGH_POINTS = 1500
_ON_ONE_SUMMIT = 0.1  # A climb that comes this near to the θ of another's end would end there too.
# A climb is many small steps, over which two threads would only fight for the interpreter.
_CLIMBING = Lock()


@dataclass(frozen=True)
class PriorFit:
    prior: Prior
    source: Source
    neg_log_likelihood: float
    cells: int
    points: int
    starts_converged: int = 0
    at_bound: bool = False


def fit_prior(
    cells: Iterable[tuple[Ints, Floats]], min_n: int, squashed: bool = True, given: Prior | None = None
) -> PriorFit:
    """Fit to the cells with E > 0 and N ≥ `min_n`. They come in blocks, each of N and E."""
    points = gather(cells, min_n, squashed)
    likelihood = _Likelihood(points, min_n)
    prior = (given or DEFAULT_PRIOR)._replace(min_n=min_n)
    source: Source = "given" if given else "default"
    unfitted = PriorFit(prior, source, likelihood.total(prior), int(points.weight.sum()), len(points.n))
    if given or points.weight[points.n > 0].sum() < FEWEST_PAIRS_TO_FIT:
        return unfitted

    summits = _climb_from_starts(points if squashed else squash(points.n, points.e), min_n)
    ends = [end for start in _distinct(summits) if _converged(end := _climb(likelihood, start))]
    if not ends:
        return unfitted
    theta = min(ends, key=lambda end: end.fun).x
    prior = _wider_component_first(_to_prior(theta, min_n))
    return replace(
        unfitted,
        prior=prior,
        source="fitted",
        neg_log_likelihood=likelihood.total(prior),
        starts_converged=len(summits),
        at_bound=bool(np.isclose(theta[:, None], _BOUNDS).any()),
    )


class _Likelihood:
    """−Σ weight·ln(P·f1 + (1 − P)·f2), with f as in `posterior.log_f`, and its gradient in θ."""

    def __init__(self, points: Points, min_n: int) -> None:
        self._n, self._e, self._weight = points.n.astype(np.float64), points.e, points.weight
        self._min_n = min_n
        # The gamma functions take most of the time, and depend on N alone.
        self._distinct_n, self._which_n = np.unique(self._n, return_inverse=True)
        self._shared = self._n * np.log(self._e) - gammaln(self._n + 1)
        self._scale = max(float(self._weight[self._n > 0].sum()), 1.0)

    def total(self, prior: Prior) -> float:
        return self(_to_theta(prior))[0] * self._scale

    def __call__(self, theta: Floats) -> tuple[float, Floats]:
        """Per observed pair, so that one tolerance serves data of any size."""
        alpha1, beta1, alpha2, beta2, p, _ = _to_prior(theta, self._min_n)
        log_f1, slopes1 = self._component(alpha1, beta1)
        log_f2, slopes2 = self._component(alpha2, beta2)
        first, second = np.log(p) + log_f1, np.log1p(-p) + log_f2
        log_mixture = np.maximum(first, second) + np.log1p(np.exp(-np.abs(first - second)))
        weight1, weight2 = (self._weight * np.exp(one - log_mixture) for one in (first, second))
        gradient = [
            *self._gradient(alpha1, weight1, slopes1),
            *self._gradient(alpha2, weight2, slopes2),
            (1 - p) * weight1.sum() - p * weight2.sum(),
        ]
        return -float(self._weight @ (log_mixture + self._shared)) / self._scale, -np.array(gradient) / self._scale

    def _component(self, alpha: float, beta: float) -> tuple[Floats, tuple[Floats, Floats]]:
        """ln f without the terms that both components share, and its slopes in ln α (less ψ) and ln β."""
        n, e = self._n, self._e
        log_ratio = np.log1p(e / beta)
        coefficient = gammaln(alpha + self._distinct_n) - gammaln(alpha) - self._distinct_n * np.log(beta)
        log_f = coefficient[self._which_n] - (alpha + n) * log_ratio
        by_alpha, by_beta = -alpha * log_ratio, (alpha * e - n * beta) / (beta + e)
        if self._min_n:
            m = self._min_n
            tail, below, above = (posterior.log_tail(m, e, alpha * np.exp(step), beta) for step in (0, -1e-5, 1e-5))
            log_f -= tail
            by_alpha -= (above - below) / 2e-5  # The tail has no closed derivative in α.
            by_beta += m * np.exp(posterior.log_f(np.array(m), e, alpha, beta) - tail)
        return log_f, (by_alpha, by_beta)

    def _gradient(self, alpha: float, weight: Floats, slopes: tuple[Floats, Floats]) -> tuple[float, float]:
        weight_of_n = sums(self._which_n, weight, len(self._distinct_n))
        psi = alpha * weight_of_n @ (digamma(alpha + self._distinct_n) - digamma(alpha))
        by_alpha, by_beta = float(psi + weight @ slopes[0]), float(weight @ slopes[1])
        return by_alpha + by_beta, -by_beta


def _climb_from_starts(points: Points, min_n: int) -> list[OptimizeResult]:
    """The summit that each start reaches, if it converges."""
    rough, summits = _Likelihood(thin(points, _ROUGH_POINTS), min_n), list[OptimizeResult]()

    def known_summit(theta: Floats) -> OptimizeResult | None:
        return next((summit for summit in summits if np.abs(theta - summit.x).max() < _ON_ONE_SUMMIT), None)

    def stop_on_a_known_summit(theta: Floats) -> None:
        if known_summit(theta):
            raise StopIteration

    with _CLIMBING:
        for start in _STARTS:
            end = _climb(rough, _to_theta(start), stop_on_a_known_summit)
            if _converged(end := known_summit(end.x) or end):
                summits.append(end)
    return summits


def _distinct(summits: list[OptimizeResult]) -> list[Floats]:
    """One θ for each hill that the starts found."""
    by_height = {round(summit.fun, 6): summit.x for summit in reversed(summits)}
    return list(by_height.values())


def _climb(likelihood: _Likelihood, start: Floats, callback: Callable[[Floats], None] | None = None) -> OptimizeResult:
    options = {"ftol": 1e-13, "gtol": 1e-8, "maxiter": 500, "maxcor": 20}
    return minimize(likelihood, start, jac=True, method="L-BFGS-B", bounds=_BOUNDS, options=options, callback=callback)


def _converged(end: OptimizeResult) -> bool:
    """By the slope itself: L-BFGS-B also reports a failure where rounding stops it at the very top."""
    free_slope = end.x - np.clip(end.x - end.jac, *_BOUNDS.T)
    return bool(np.isfinite(end.fun) and np.abs(free_slope).max() < 1e-4)


def _to_theta(prior: Prior) -> Floats:
    alpha1, beta1, alpha2, beta2, p, _ = prior
    return np.array([*np.log([alpha1, alpha1 / beta1, alpha2, alpha2 / beta2]), logit(p)])


def _to_prior(theta: Floats, min_n: int) -> Prior:
    alpha1, mean1, alpha2, mean2 = map(float, np.exp(theta[:4]))
    return Prior(alpha1, alpha1 / mean1, alpha2, alpha2 / mean2, float(expit(theta[4])), min_n)


def _wider_component_first(prior: Prior) -> Prior:
    alpha1, beta1, alpha2, beta2, p, min_n = prior
    return prior if alpha1 / beta1**2 >= alpha2 / beta2**2 else Prior(alpha2, beta2, alpha1, beta1, 1 - p, min_n)
