import numpy as np
import polars as pl
from pytest import approx
from scipy import stats

from tests.methods.test_rgps import entangled_reports


def test_fdr_is_the_running_mean_over_plain_pairs(analyse):
    groups = {"groups__products": {"Two": ["VAX0 M0", "VAX1 M3"]}, "groups__events": {"Either": ["Rare", "Masked"]}}
    scores = analyse(entangled_reports(), fit__prior=[0.3, 0.15, 3, 3, 0.1], count__strata=[], **groups).scores
    is_plain = (pl.col("PRODUCT_KIND") == "product") & (pl.col("EVENT_KIND") == "PT")
    n, e, q, fdr = scores.filter(is_plain).select("N", "E", "Q", "FDR").to_numpy().T
    false = q * stats.gamma.cdf(2, 0.3 + n, scale=1 / (0.15 + e)) + (1 - q) * stats.gamma.cdf(
        2, 3 + n, scale=1 / (3 + e)
    )
    distinct = false < 1 - 1e-9  # Beyond that, rounding decides the order.
    assert distinct.sum() > 10
    assert fdr[distinct] == approx([false[false <= one].mean() for one in false[distinct]])
    assert fdr.max() == approx(np.mean(false))
    assert scores.filter(~is_plain)["FDR"].is_null().all()


def test_figures_of_an_independent_trial(run_2014):
    fdr = run_2014.scores["FDR"].drop_nulls().sort()
    assert (fdr <= 0.05).sum() == approx(1015, abs=2)
    assert fdr[640] == approx(0.0082, abs=5e-5)
