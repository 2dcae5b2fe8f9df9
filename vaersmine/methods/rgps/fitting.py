"""RGPS, reconstructed after DuMouchel and Harpaz (2012): the count of each product without its effect, shrunk."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import digamma, gammainc, gammaincinv

from vaersmine.arrays import Flags, Floats, Ints, Sparse, distinct_rows, row_of_entries, sums
from vaersmine.methods.rgps.regression import Exposure, fit_model
from vaersmine.parallel import parallel_map

# The prior alone makes the slope about +20 at one end and −20 at the other.
_LOG_G_RANGE = (-20.0, 20.0)
_MOST_STEPS, _SMALL_STEP = 100, 1e-4


def fit_g(n: Sparse, e: Floats) -> Floats:
    """The posterior mode of ln g under Normal(0, 1), from events × products. A product with E = 0 adds nothing.

    By Newton's method, inside a bracket that is halved whenever a step would leave it.
    """
    g, events = np.full(len(e), np.nan), np.flatnonzero(np.isfinite(e.sum(axis=1)))
    log_g, low, high = (np.full(len(events), start) for start in (0.0, *_LOG_G_RANGE))
    for _ in range(_MOST_STEPS):
        slope, bend = _derivatives(log_g, n[events], e[events])
        low, high = np.where(slope > 0, log_g, low), np.where(slope > 0, high, log_g)
        step = np.clip(slope / np.maximum(-bend, 1e-3), -2, 2)
        near = np.abs(step) < _SMALL_STEP
        log_g = np.where(near | ((log_g + step > low) & (log_g + step < high)), log_g + step, (low + high) / 2)
        g[events[near]] = np.exp(log_g[near])
        if near.all():
            break
        events, log_g, low, high = events[~near], log_g[~near], low[~near], high[~near]
    return g


def _derivatives(log_g: Floats, observed: Sparse, e: Floats) -> tuple[Floats, Floats]:
    """The first two of Σ ln NegativeBinomial(N; g, g / (g + E)) − (ln g)² / 2, in ln g."""
    g = np.exp(log_g)
    # In g itself: first as if every N were 0, as nearly all are, and then what the others add.
    ratio = e / g[:, None]
    share = np.divide(ratio, total := 1 + ratio, out=ratio)
    first = share.sum(axis=1) - np.log(total, out=total).sum(axis=1)
    second = np.square(share, out=share).sum(axis=1) / g
    event, n = row_of_entries(observed), observed.data
    rate = g[event] + e[event, observed.indices]
    (psi, psi_slope), (psi_of_g, psi_slope_of_g) = _digamma_and_slope(n + g[event]), _digamma_and_slope(g)
    first += sums(event, psi - psi_of_g[event] - n / rate, len(g))
    second += sums(event, psi_slope - psi_slope_of_g[event] + n / rate**2, len(g))
    return g * first - log_g, g * first + g * g * second - 1


def _digamma_and_slope(x: Floats) -> tuple[Floats, Floats]:
    """The slope only guides the steps, and a difference is ten times as quick as the trigamma function."""
    psi, step = digamma(x), 1e-6 * x
    return psi, (digamma(x + step) - psi) / step


def shrink(n: Ints, e: Floats, g: Floats) -> dict[str, Floats]:
    """The mean and quantiles of the posterior, Gamma(N + g, E + g)."""
    shape, rate = n + g, e + g
    # An event's many pairs with small N share their shapes.
    shapes, which = np.unique(shape, return_inverse=True)
    low, high = (quantile[which] / rate for quantile in parallel_map(lambda p: gammaincinv(shapes, p), (0.05, 0.95)))
    return {"ERAM": shape / rate, "ER05": low, "ER95": high}


FEWEST_REPORTS_TO_SELECT = 4
# Numbers held at once for a batch of events.
_BATCH_WORK = 250_000


class RgpsFit(NamedTuple):
    """A row for each event. One whose fit failed has NaN for `expected` and `g`, and no effects."""

    expected: Sparse  # E_RGPS of each product with N ≥ 1.
    g: Floats
    effects: Sparse  # b of each selected product.
    baseline: Sparse  # By stratum, p without any selected product.


def rgps(n: Sparse, n_e: Sparse, exposure: Exposure) -> RgpsFit:
    """Fit each event's regression on the products, and the prior that shrinks its ratios.

    Parameters
    ----------
    n, n_e
        The reports of each event, by product and by stratum.
    exposure
        The strata's sizes, and which products their reports have.

    Returns
    -------
    RgpsFit
        `shrink` turns its `expected` and `g` into ERAM, ER05 and ER95.

    References
    ----------
    DuMouchel and Harpaz (2012), Regression-adjusted GPS algorithm (RGPS), an Oracle white paper.
    Harpaz and others (2022), Drug Safety 45, 765. doi:10.1007/s40264-022-01186-z

    Examples
    --------
    Of 1,000 reports for each of three products, 10, 10 and 100 have the event. E is 40 for each.

    >>> from vaersmine.methods.rgps.patterns import Patterns
    >>> each = Patterns(np.zeros(3, int), sparse.eye_array(3, format="csr"), np.full(3, 1000.0))
    >>> exposure = Exposure(np.array([3000]), sparse.csr_array([[1000] * 3]), each, sparse.csr_array((0, 3)))
    >>> fit = rgps(sparse.csr_array([[10, 10, 100]]), sparse.csr_array([[120]]), exposure)
    >>> fit.expected.toarray().round()
    array([[13., 13., 13.]])
    """
    counts, plain, reported = n.toarray().astype(np.float64), exposure.plain_products, exposure.reported
    fits = _Fits(counts, n_e, exposure)

    selected = stand_out(counts, fits.expected, plain)  # 1. Select the products that stand out against E.
    fits.regress(selected, new=selected)  # 2 and 3. Fit their effects, and find E_RGPS.
    unmasked = stand_out(counts, fits.expected, plain) & ~selected  # 4. Select again, against E_RGPS...
    fits.regress(selected | unmasked, new=unmasked)  # ...and fit again where that adds a product.
    g = fit_g(n[:, reported], fits.expected.take(reported, axis=1))  # 5. Fit the prior that shrinks.

    expected = n.astype(np.float64)
    fits.expected[np.isnan(g)], fits.effects[np.isnan(g)] = np.nan, 0
    expected.data = fits.expected[row_of_entries(n), n.indices]
    return RgpsFit(expected, g, sparse.csr_array(fits.effects), fits.baseline)


def rgps_in_batches(n: Sparse, n_e: Sparse, exposure: Exposure) -> RgpsFit:
    """`rgps` for any number of events, within bounded memory. No event's result depends on its batch."""
    distinct, same_as = distinct_rows(sparse.hstack([n, n_e], format="csr"))  # Events with equal counts share a fit.
    n, n_e = n[distinct], n_e[distinct].sorted_indices()
    # Events are dealt out by size, so that the batches take about equally long.
    order, count = np.argsort(-n_e.sum(axis=1), kind="stable"), (n_e.nnz + n.shape[0] * n.shape[1]) // _BATCH_WORK + 1
    batches = [order[first::count] for first in range(min(count, max(len(order), 1)))]
    _ = exposure.design  # Before two threads ask for it.
    expected, g, effects, baseline = zip(*parallel_map(lambda e: rgps(n[e], n_e[e], exposure), batches), strict=True)
    back = np.argsort(np.concatenate(batches))[same_as]
    return RgpsFit(_stack(expected, back), np.concatenate(g)[back], _stack(effects, back), _stack(baseline, back))


def stand_out(n: Floats, e: Floats, plain: int) -> Flags:
    """The plain products with N ≥ 4 whose Gamma(N + 0.5, E + 0.5) has its 5% quantile above 1."""
    selected: Flags = n >= FEWEST_REPORTS_TO_SELECT
    selected[:, plain:] = False
    selected[selected] = gammainc(n[selected] + 0.5, e[selected] + 0.5) < 0.05
    return selected


class _Fits:
    """Each event's latest fit. Until a product is selected, p is the event's rate in each stratum, and E_RGPS is E."""

    def __init__(self, n: Floats, n_e: Sparse, exposure: Exposure) -> None:
        self._n, self._n_e, self._exposure = n, n_e, exposure
        self.baseline = n_e.astype(np.float64)
        self.baseline.data /= exposure.n[n_e.indices]
        self.expected, self.effects = exposure.over_products(n_e), np.zeros(n.shape)

    def regress(self, selected: Flags, new: Flags) -> None:
        """Fit the events that have a newly selected product."""
        events = np.asarray(new.any(axis=1))
        if not events.any():
            return
        model = fit_model(self._n[events], self.expected[events], self._n_e[events], selected[events], self._exposure)
        self.expected[events] = model.expected
        self.effects[selected & events[:, None]] = model.b
        self.baseline.data[events[row_of_entries(self.baseline)]] = model.baseline.data


def _stack(batches: tuple[Sparse, ...], rows: Ints) -> Sparse:
    return sparse.vstack(batches, format="csr")[rows]
