"""The information component (Norén, Hopstadius and Bate 2013)."""

import numpy as np
from scipy.special import gammaincinv

from vaersmine.arrays import Floats, Ints


def score(n: Ints, e: Floats) -> dict[str, Floats]:
    """IC = log2((N + 0.5) / (E + 0.5)).

    Parameters
    ----------
    n, e
        The observed and the expected count of each pair.

    Returns
    -------
    dict
        IC, and its limits IC025 and IC975: log2 of the quantiles of Gamma(N + 0.5, E + 0.5).

    References
    ----------
    Norén, Hopstadius and Bate (2013), Statistical Methods in Medical Research 22, 57. doi:10.1177/0962280211403604

    Examples
    --------
    >>> score(np.array([7]), np.array([1.375]))["IC"].item()
    2.0
    """
    distinct_n, which = np.unique(n, return_inverse=True)
    return {
        "IC": np.log2((n + 0.5) / (e + 0.5)),
        "IC025": np.log2(gammaincinv(distinct_n + 0.5, 0.025)[which] / (e + 0.5)),
        "IC975": np.log2(gammaincinv(distinct_n + 0.5, 0.975)[which] / (e + 0.5)),
    }
