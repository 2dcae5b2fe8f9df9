"""IC, the information component."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaersmine.methods.method import Column, Method, Scoring

if TYPE_CHECKING:
    from vaersmine.arrays import Floats, Ints


class InformationComponent(Method):
    name, label, title = "ic", "IC", "Information component"
    reading = "The reporting ratio in doublings, slightly shrunk: 0 is as expected, and 1 is twice as often."
    reference = "Norén, Hopstadius and Bate (2013), doi:10.1177/0962280211403604"
    estimate, lower, upper, coverage, is_ratio = "IC", "IC025", "IC975", 95, False
    columns = {
        "IC": Column("Information component, log2((N + 0.5) / (E + 0.5))"),
        "IC025": Column("Lower end of the 95% interval of IC"),
        "IC975": Column("Upper end of the 95% interval of IC"),
    }

    def score(self, scoring: Scoring) -> dict[str, Floats]:
        return information_component(scoring["N"], scoring["E"])


def information_component(n: Ints, e: Floats) -> dict[str, Floats]:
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
    >>> import numpy as np
    >>> information_component(np.array([7]), np.array([1.375]))["IC"].item()
    2.0
    """
    import numpy as np
    from scipy.special import gammaincinv

    distinct_n, which = np.unique(n, return_inverse=True)
    return {
        "IC": np.log2((n + 0.5) / (e + 0.5)),
        "IC025": np.log2(gammaincinv(distinct_n + 0.5, 0.025)[which] / (e + 0.5)),
        "IC975": np.log2(gammaincinv(distinct_n + 0.5, 0.975)[which] / (e + 0.5)),
    }
