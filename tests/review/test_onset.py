"""The onset test against SciPy, and against a search of every run of days."""

import itertools

import numpy as np
import pytest
from scipy import special, stats

from vaersmine.methods.time_to_onset import find_window, onset_test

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


def test_the_window_is_the_best_of_those_that_qualify():
    rng = np.random.default_rng(0)
    others = rng.poisson([[[8.0]], [[0.3]]] * 20, (40, 2, 43))
    pairs = rng.poisson(0.1, (40, 2, 43))
    for pair in pairs[5:]:
        pair[rng.integers(2), max(rng.integers(-5, 40), 0) :][: rng.integers(1, 9)] += rng.integers(8)
    found = find_window(pairs, others)
    for pair, other, first, last in zip(pairs, others, found.first, found.last, strict=True):
        ratios = {(-1, -1): 8}
        for a, b in [
            (0, 0),
            *((a, b) for a, b in itertools.combinations_with_replacement(range(1, 43), 2) if b - a < 14),
        ]:
            start = min(a, 1)
            usual = [level if level[start:].sum() >= 20 else other.sum(axis=0) for level in other]
            n, x = pair[:, start:].sum(), pair[:, a : b + 1].sum()
            e = 0.25 + sum(
                own[start:].sum() * u[a : b + 1].sum() / u[start:].sum() for own, u in zip(pair, usual, strict=True)
            )
            if other[:, start:].sum() >= 20 and x >= max(n / 3, 2 * e):
                ratios[a, b] = special.rel_entr([x, n - x], [e, n - e]).sum()
        assert ratios[first, last] == pytest.approx(max(ratios.values()))
    assert 5 < (found.first >= 0).sum() < 35


@pytest.mark.parametrize("empty", range(3))
def test_an_empty_sample_gives_no_p(samples, empty):
    test = onset_test(*(counts * (i != empty) for i, counts in enumerate(samples)))
    assert np.isnan(test.p).all()
