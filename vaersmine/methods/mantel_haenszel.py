"""PRR, ROR and chi-square over strata (Mantel and Haenszel 1959), in the cells of `two_by_two`."""

import numpy as np

from vaersmine.arrays import Floats, Ints, Sparse, count_matrix, cross_count, row_of_entries
from vaersmine.methods.margins import Margins, pair_strata
from vaersmine.methods.two_by_two import Cells, ChiSquare, Comparison, Ratio

SUMS = 10  # The rows that `sum_over_strata` gives.


def count_by_stratum(stratum: Ints, strata: int, products: Sparse, events: Sparse) -> Sparse:
    """The cell a of every stratum: row product·strata + stratum, by event."""
    report = row_of_entries(products)
    shape = (products.shape[0], products.shape[1] * strata)
    return cross_count(count_matrix(report, products.indices * strata + stratum[report], products.data, shape), events)


def compare(margins: Margins, a_by_stratum: Sparse, product: Ints, event: Ints, n: Ints) -> Comparison:
    """Where `n` is below the sum of a pair's a, the reports that it lacks leave every stratum in proportion."""
    totals = np.zeros((SUMS, len(product)))
    for part in pair_strata(margins, product, event):
        a = a_by_stratum[part.product * len(margins.n) + part.strata][:, event[part.pairs]].toarray()
        cells = Cells(a * (n[part.pairs] / a.sum(axis=0)), part.n_e - a, part.n_p - a, part.n - part.n_p - part.n_e + a)
        totals[:, part.pairs] = sum_over_strata(cells)
    return from_sums(totals)


def sum_over_strata(cells: Cells) -> Floats:
    """All that the estimates need of cells that are strata × tables. An empty stratum adds nothing."""
    return np.array([*_ratio_sums(_with_halves(cells)), *_test_sums(cells)])


def from_sums(totals: Floats) -> Comparison:
    with np.errstate(divide="ignore", invalid="ignore"):
        risk_r, risk_s, risk_p, r, s, pr, ps_qr, qs, distance, variance = totals
        prr = Ratio(risk_r / risk_s, risk_p / (risk_r * risk_s))  # Greenland and Robins 1985
        ror = Ratio(r / s, pr / (2 * r * r) + ps_qr / (2 * r * s) + qs / (2 * s * s))  # Robins, Breslow, Greenland
    test = ChiSquare(np.abs(distance), np.where(variance > 0, variance, np.nan))
    return Comparison(_where_it_exists(prr), _where_it_exists(ror), test)


def odds_ratio_and_z(cells: Cells) -> tuple[Floats, Floats]:
    """The pooled odds ratio of strata × tables, and the z of its test, without a continuity correction."""
    a, b, c, d = _with_halves(cells)
    n = np.maximum(a + b + c + d, np.finfo(float).tiny)
    r, s, (distance, variance) = (a * d / n).sum(axis=0), (b * c / n).sum(axis=0), _test_sums(cells)
    return r / np.where(r * s > 0, s, np.nan), distance / np.sqrt(np.where(variance > 0, variance, np.nan))


def _with_halves(cells: Cells) -> Cells:
    """Where the pooled odds ratio would be 0 or infinite, add 0.5 to each cell, spread over the strata.

    Each stratum that has the event and a comparison gets a share by its size, so that with one
    stratum this is the crude rule.
    """
    a, b, c, d = cells
    size = (a + b + c + d) * ((b + d > 0) & (a + b > 0))
    degenerate = ((b * c).sum(axis=0) == 0) | ((a * d).sum(axis=0) == 0)
    # No stratum compares one of the product's reports of the event with anything: there is no estimate.
    degenerate &= (a * (b + d)).sum(axis=0) > 0
    half = 0.5 * degenerate * size / np.maximum(size.sum(axis=0), 1)
    return Cells(*(cell + half for cell in cells))


def _ratio_sums(cells: Cells) -> list[Floats]:
    a, b, c, d = cells
    n = a + b + c + d
    n[n == 0] = 1
    exposed, others = a + c, b + d
    r, s, p, q = a * d / n, b * c / n, (a + d) / n, (b + c) / n
    risk_terms = [a * others / n, b * exposed / n, (exposed * others * (a + b) - a * b * n) / n**2]
    return [term.sum(axis=0) for term in (*risk_terms, r, s, p * r, p * s + q * r, q * s)]


def _test_sums(cells: Cells) -> list[Floats]:
    a, b, c, d = cells
    n, n_p, n_e = np.maximum(a + b + c + d, 1), a + c, a + b
    variance = n_p * (n - n_p) * n_e * (n - n_e) / (n * n * np.maximum(n - 1, 1))
    return [(a - n_p * n_e / n).sum(axis=0), variance.sum(axis=0)]


def _where_it_exists(ratio: Ratio) -> Ratio:
    exists = np.isfinite(ratio.estimate) & (ratio.estimate > 0)
    return Ratio(np.where(exists, ratio.estimate, np.nan), np.where(exists, np.maximum(ratio.log_variance, 0), np.nan))
