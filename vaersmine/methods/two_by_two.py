"""PRR, ROR and chi-square from a 2×2 table. NaN stands for a score that does not exist.

              event   no event
product         a        c
no product      b        d
"""

from typing import NamedTuple

import numpy as np
from scipy.special import erfc

from vaersmine.arrays import Floats

Z_95, Z_90 = 1.96, 1.645


class Cells(NamedTuple):
    a: Floats
    b: Floats
    c: Floats
    d: Floats


class Ratio(NamedTuple):
    estimate: Floats
    log_variance: Floats

    def limit(self, z: float) -> Floats:
        limit: Floats = self.estimate * np.exp(z * np.sqrt(self.log_variance))
        return limit


class ChiSquare(NamedTuple):
    distance: Floats  # |a − its expectation|
    variance: Floats


class Comparison(NamedTuple):
    prr: Ratio
    ror: Ratio
    chi_square: ChiSquare


def compare(cells: Cells) -> Comparison:
    a, b, c, d = with_halves(cells)
    return Comparison(
        prr=Ratio((a / (a + c)) / (b / (b + d)), 1 / a - 1 / (a + c) + 1 / b - 1 / (b + d)),
        ror=Ratio(a * d / (b * c), 1 / a + 1 / b + 1 / c + 1 / d),
        chi_square=_chi_square(cells),
    )


def with_halves(cells: Cells) -> Cells:
    """Add 0.5 to every cell of a table with an empty one. With no other product there is no comparison."""
    _, b, c, d = cells
    half = np.where(b + d == 0, np.nan, 0.5 * ((b == 0) | (c == 0) | (d == 0)))
    return Cells(*(cell + half for cell in cells))


def prr_columns(comparison: Comparison) -> dict[str, Floats]:
    """PRR = [a / (a + c)] / [b / (b + d)].

    Parameters
    ----------
    comparison
        From `compare`, or from `mantel_haenszel.compare` for strata.

    Returns
    -------
    dict
        PRR, its 95% limits, chi-square with Yates's correction, and P_VALUE with that correction floored at zero.

    References
    ----------
    Evans, Waller and Davis (2001), Pharmacoepidemiology and Drug Safety 10, 483. doi:10.1002/pds.677

    Examples
    --------
    >>> cells = Cells(*np.array([[20.0], [50.0], [80.0], [950.0]]))
    >>> prr_columns(compare(cells))["PRR"].item()
    4.0
    """
    prr, (distance, variance) = comparison.prr, comparison.chi_square
    floored = np.maximum(distance - 0.5, 0) ** 2 / variance
    return {
        "PRR": prr.estimate,
        "PRR025": prr.limit(-Z_95),
        "PRR975": prr.limit(Z_95),
        "PRR_CHISQ": (distance - 0.5) ** 2 / variance,
        "P_VALUE": erfc(np.sqrt(floored / 2)),  # The upper tail with one degree of freedom.
    }


def ror_columns(comparison: Comparison) -> dict[str, Floats]:
    """ROR = ad / bc.

    Parameters
    ----------
    comparison
        From `compare`, or from `mantel_haenszel.compare` for strata.

    Returns
    -------
    dict
        ROR, with its 95% and 90% limits.

    References
    ----------
    van Puijenbroek and others (2002), Pharmacoepidemiology and Drug Safety 11, 3. doi:10.1002/pds.668

    Examples
    --------
    >>> cells = Cells(*np.array([[20.0], [50.0], [80.0], [950.0]]))
    >>> ror_columns(compare(cells))["ROR"].item()
    4.75
    """
    limits = {"ROR025": -Z_95, "ROR975": Z_95, "ROR05": -Z_90, "ROR95": Z_90}
    return {"ROR": comparison.ror.estimate, **{name: comparison.ror.limit(z) for name, z in limits.items()}}


def _chi_square(cells: Cells) -> ChiSquare:
    """With Yates's correction this is n(|ad − bc| − n/2)² over the product of the four margins."""
    a, b, c, d = cells
    n = a + b + c + d
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    return ChiSquare(np.abs(a * d - b * c) / n, np.where(margins > 0, margins / n**3, np.nan))


def trend_test(n: Floats, reports: Floats) -> tuple[float, float] | None:
    """The z and two-sided p of a linear trend in the share n / reports, over equally spaced periods.

    Armitage (1955), doi:10.2307/3001775. None where the share cannot vary.
    """
    if not 0 < n.sum() < reports.sum() or np.count_nonzero(reports) < 2:
        return None
    share, period = n.sum() / reports.sum(), np.arange(len(n)) - np.average(np.arange(len(n)), weights=reports)
    z = n @ period / np.sqrt(share * (1 - share) * (reports @ period**2))
    return float(z), float(erfc(abs(z) / np.sqrt(2)))
