"""The Weibull distribution of times to onset. A shape below 1 means a hazard that falls with time."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from vaersmine.arrays import Floats
from vaersmine.methods.two_by_two import Z_95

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
