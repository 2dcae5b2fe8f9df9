"""The onset test against SciPy, and against a search of every run of days."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

from vaersmine.methods.time_to_onset import cluster, onset_test

DAYS = np.arange(61)


@pytest.fixture(scope="module")
def samples():
    rng = np.random.default_rng(0)
    return [
        np.array([rng.multinomial(rng.integers(1, most), rng.dirichlet(np.full(61, 0.4))) for _ in range(25)])
        for most in (60, 900, 300)
    ]


def test_distances_and_p_are_scipys(samples):
    test = onset_test(*samples)
    for i, (pair, *others) in enumerate(zip(*samples, strict=True)):
        d = [stats.ks_2samp(np.repeat(DAYS, pair), np.repeat(DAYS, x), method="asymp").statistic for x in others]
        sizes = [pair.sum() * x.sum() / (pair.sum() + x.sum()) for x in others]
        assert [test.d_product[i], test.d_event[i]] == pytest.approx(d)
        assert test.p[i] == pytest.approx(stats.kstwobign.sf(d * np.sqrt(sizes)).max())


def test_the_days_are_those_with_the_highest_g_statistic(samples):
    pairs, products, _ = (counts[:6] for counts in samples)

    def g(pair, others, first, last):
        table = np.array([[x[first : last + 1].sum(), x.sum() - x[first : last + 1].sum()] for x in (pair, others)])
        if table[0, 0] / table[0].sum() <= table[1, 0] / table[1].sum():
            return -1
        return special.rel_entr(table, stats.contingency.expected_freq(table)).sum()

    runs = [(a, b) for a, b in itertools.combinations_with_replacement(DAYS, 2) if b - a < 21]
    for pair, others, *found in zip(pairs, products, *cluster(pairs, products), strict=True):
        assert g(pair, others, *found) == pytest.approx(max(g(pair, others, *run) for run in runs))


@pytest.mark.parametrize("empty", range(3))
def test_an_empty_sample_gives_no_p(samples, empty):
    test = onset_test(*(counts * (i != empty) for i, counts in enumerate(samples)))
    assert np.isnan(test.p).all()
