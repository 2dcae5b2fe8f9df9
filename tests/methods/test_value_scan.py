"""Against sets of reports, statsmodels, and the exact distribution."""

from functools import reduce

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import false_discovery_control, hypergeom
from statsmodels.stats.contingency_tables import StratifiedTable

from vaersmine.methods.two_sides import TwoSides, q_values
from vaersmine.methods.value_scan import ValueScan

RNG = np.random.default_rng(3)
REPORTS, VALUES = 300, 4
HAS_EVENT = RNG.random((5, REPORTS)) < np.array([0.5, 0.2, 0.1, 0.05, 0.05])[:, None]
STRATUM = RNG.integers(0, 3, REPORTS)
HAS_VALUE = RNG.random((VALUES, REPORTS)) < np.array([0.5, 0.3, 0.1, 0.1])[:, None]
HAS_EVENT[1] |= HAS_VALUE[2] & (RNG.random(REPORTS) < 0.7)
EVENTS = sparse.csr_array(HAS_EVENT.astype(np.int32))
EVENT, VALUE = (grid.ravel() for grid in np.mgrid[:5, :VALUES])


def sides(value):
    other = np.delete(HAS_VALUE, value, axis=0).any(axis=0)
    return HAS_VALUE[value] & ~other, other & ~HAS_VALUE[value]


def tables(event, value):
    has = HAS_EVENT[event]
    return [
        [[(side & has & (s == STRATUM)).sum(), (side & ~has & (s == STRATUM)).sum()] for side in sides(value)]
        for s in range(3)
    ]


@pytest.fixture(scope="module")
def scan():
    value, reports = np.nonzero(HAS_VALUE)
    return ValueScan(EVENTS, STRATUM, reports, value, VALUES)


def test_ratios_equal_statsmodels(scan):
    found = scan.ratios(EVENT, VALUE)
    for row, (event, value) in enumerate(zip(EVENT, VALUE, strict=True)):
        (a, c), (b, d) = np.sum(tables(event, value), axis=0)
        reported, alone = TwoSides(STRATUM, *map(np.flatnonzero, sides(value))).compare(EVENTS)
        expected = {"N": a, "REPORTS": a + c, "N_VERSUS": b, "REPORTS_VERSUS": b + d}
        expected["PRR"] = StratifiedTable(tables(event, value)).riskratio_pooled
        expected["PRR_CRUDE"] = a / (a + c) / (b / (b + d))
        assert {name: found[name][row] for name in expected} == pytest.approx(expected)
        assert {name: alone[name][list(reported).index(event)] for name in expected} == pytest.approx(expected)


def test_the_reports_behind_each_row(scan):
    expected = [HAS_EVENT[event] & sides(value)[0] for event, value in zip(EVENT, VALUE, strict=True)]
    assert (scan.reports_behind(EVENT, VALUE).toarray() == expected).all()
    assert (scan.count_among(STRATUM == 1, EVENT, VALUE) == (expected & (STRATUM == 1)).sum(axis=1)).all()


def test_p_is_never_below_the_exact_one_where_it_matters(scan):
    exact = []
    for event, value in zip(EVENT, VALUE, strict=True):
        strata = tables(event, value)
        laws = [hypergeom(a + b + c + d, a + b, a + c).pmf(range(a + c + 1)) for (a, c), (b, d) in strata]
        exact.append(reduce(np.convolve, laws)[sum(table[0][0] for table in strata) :].sum())
    exact, found = np.array(exact), scan.p_values(EVENT, VALUE)
    assert exact.min() < 1e-3
    assert (found >= exact)[exact < 0.2].all()
    assert np.log(found.min()) < 0.8 * np.log(exact.min())


def test_q_values_equal_scipys():
    p = RNG.random(40) ** 4
    assert q_values(p, tests=40) == pytest.approx(false_discovery_control(p))
    assert q_values(p, tests=100) == pytest.approx(false_discovery_control([*p, *[1] * 60])[:40])
