import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, stats

from vaersmine.methods.mgps import posterior, prior_fit
from vaersmine.methods.mgps.posterior import Prior
from vaersmine.methods.mgps.prior_fit import fit_prior

OPENEBGM = Prior(1e-5, 0.116799, 2.103766, 2.031764, 0.099475)


def score_one(n, e, prior):
    return {name: values[0] for name, values in posterior.score(np.array([n]), np.array([e]), prior).items()}


def log_uniform(low, high):
    return st.floats(np.log(low), np.log(high)).map(np.exp)


def test_published_examples():
    rare, strong = score_one(1, 0.119480157, OPENEBGM), score_one(57, 0.2753666, OPENEBGM)
    assert rare["Q"] == approx(5.391214e-06, rel=1e-4)
    assert [rare[name] for name in ("EB05", "EBGM", "EB95")] == approx([0.41, 1.22, 3.00], abs=0.006)
    assert [strong[name] for name in ("EB05", "EBGM", "EB95")] == approx([115.19, 144.07, 178.40], abs=0.006)
    assert strong["EXCESS"] == approx(114.19 * 0.2753666, rel=1e-4)


@settings(max_examples=300)
@given(
    n=log_uniform(1, 500_000).map(round),
    e=log_uniform(1e-7, 500_000),
    parameters=st.tuples(*[log_uniform(1e-5, 1e4)] * 4, st.floats(1e-6, 1 - 1e-6)),
)
def test_quantiles_solve_the_posterior(n, e, parameters):
    alpha1, beta1, alpha2, beta2, _ = parameters
    row = score_one(n, e, Prior(*parameters))
    first, second = stats.gamma(alpha1 + n, scale=1 / (beta1 + e)), stats.gamma(alpha2 + n, scale=1 / (beta2 + e))
    assert np.isfinite(list(row.values())).all()
    assert row["EB05"] <= row["EB95"]
    for name, level in (("EB05", 0.05), ("EB95", 0.95)):
        below, above = (
            row["Q"] * first.cdf(x) + (1 - row["Q"]) * second.cdf(x) for x in row[name] * np.array([1 - 1e-6, 1 + 1e-6])
        )
        assert below - 1e-12 <= level <= above + 1e-12


@pytest.mark.parametrize("min_n", [0, 1, 5])
def test_q_and_ebgm_by_integration(min_n):
    n, e, prior = 6, 0.9, Prior(0.3, 0.15, 2.5, 2.4, 0.1, min_n)
    components = [(0.1, 0.3, 0.15), (0.9, 2.5, 2.4)]
    weights = [
        p * stats.nbinom.pmf(n, a, b / (b + e)) / stats.nbinom.sf(min_n - 1, a, b / (b + e)) for p, a, b in components
    ]
    mean_logs = [stats.gamma(a + n, scale=1 / (b + e)).expect(np.log) for _, a, b in components]
    row = score_one(n, e, prior)
    assert row["Q"] == approx(weights[0] / sum(weights))
    assert row["EBGM"] == approx(np.exp(np.average(mean_logs, weights=weights)))


def simulate(prior, cells, seed=0):
    rng = np.random.default_rng(seed)
    e = np.exp(rng.normal(0, 2, cells))
    first = rng.random(cells) < prior.p
    rate = np.where(
        first, rng.gamma(prior.alpha1, 1 / prior.beta1, cells), rng.gamma(prior.alpha2, 1 / prior.beta2, cells)
    )
    return rng.poisson(rate * e), e


@pytest.mark.parametrize("truth", [Prior(0.5, 0.15, 4.0, 4.0, 0.15), Prior(3.0, 0.3, 12.0, 13.0, 0.03)])
def test_fit_recovers_a_known_prior(truth):
    fit = fit_prior([simulate(truth, 300_000)], min_n=0)
    assert fit.source == "fitted"
    assert fit.prior[:5] == approx(truth[:5], rel=0.08)


@pytest.mark.parametrize("min_n", [0, 1, 5])
def test_no_general_optimiser_improves_on_the_fit(min_n):
    n, e = simulate(Prior(0.8, 0.2, 4.0, 4.0, 0.15), 3_000)
    fit = fit_prior([(n, e)], min_n, squashed=False)
    n, e = n[n >= min_n], e[n >= min_n]

    def loss(x):
        f1, f2 = (
            stats.nbinom.pmf(n, a, b / (b + e)) / stats.nbinom.sf(min_n - 1, a, b / (b + e)) for a, b in (x[:2], x[2:4])
        )
        return -np.log(x[4] * f1 + (1 - x[4]) * f2).sum()

    assert fit.neg_log_likelihood == approx(loss(fit.prior[:5]))
    better = optimize.minimize(loss, fit.prior[:5], method="Nelder-Mead", bounds=[(1e-5, 1e4)] * 4 + [(1e-6, 1 - 1e-6)])
    assert fit.neg_log_likelihood <= better.fun + 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_data_without_signal_gives_a_prior_tight_around_one(seed):
    rng = np.random.default_rng(seed)
    e = np.exp(rng.normal(1, 2, 20_000))
    n = rng.poisson(e)
    squashed, exact = (fit_prior([(n, e)], 0, squashed=choice) for choice in (True, False))
    assert squashed.source == "fitted"
    ebgm, exact_ebgm = (posterior.score(n[n > 0], e[n > 0], fit.prior)["EBGM"] for fit in (squashed, exact))
    assert np.quantile(np.abs(ebgm - 1), 0.999) < 0.1
    np.testing.assert_allclose(ebgm, exact_ebgm, rtol=0.01)


@pytest.mark.parametrize(("observed", "source"), [(199, "default"), (200, "fitted")])
def test_tiny_data_gets_the_default_prior(observed, source):
    n, e = simulate(Prior(0.5, 0.15, 4.0, 4.0, 0.15), 2_000)
    last = np.flatnonzero(n)[observed - 1] + 1
    fit = fit_prior([(n[:last], e[:last])], 0)
    assert fit.source == source
    assert (fit.prior[:5] == (0.2, 0.1, 2, 4, 1 / 3)) == (source == "default")


def test_a_fit_that_does_not_converge_gets_the_default_prior(monkeypatch):
    monkeypatch.setattr(prior_fit, "minimize", lambda *a, **k: optimize.minimize(*a, **k | {"options": {"maxiter": 1}}))
    assert fit_prior([simulate(Prior(0.5, 0.15, 4.0, 4.0, 0.15), 2_000)], 0).source == "default"
