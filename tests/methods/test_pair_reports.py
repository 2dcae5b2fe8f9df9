"""The reports behind pairs, against a count made one report at a time."""

from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from vaersmine.methods import pair_reports
from vaersmine.methods.pair_reports import Links

CASES, PRODUCTS, EVENTS, CELLS = 60, 5, 7, 3


@pytest.fixture(params=range(4))
def world(request):
    """Cases × products, cases × events, and some pairs in no order. One product and one event have no report."""
    rng = np.random.default_rng(request.param)
    products, events = (rng.random((CASES, items)) < 0.3 for items in (PRODUCTS, EVENTS))
    products[:, 2] = events[:, -1] = False
    product, event = np.divmod(rng.permutation(PRODUCTS * EVENTS)[:20], EVENTS)
    links = Links(*(sparse.csr_array(items, dtype=np.int32) for items in (products.T, events)))
    return rng, products, events, product, event, links


def tally(cells):
    counts = Counter(cells.tolist())
    return [counts[cell] for cell in range(CELLS)]


def test_each_pair_has_the_cases_with_its_product_and_event(world):
    _, products, events, product, event, links = world
    reports, expected = links.behind(product, event), (products[:, product] & events[:, event]).T
    assert reports.matrix().toarray().tolist() == expected.astype(int).tolist()
    assert reports.n.tolist() == expected.sum(axis=1).tolist()


def test_a_case_outside_the_cells_is_in_none(world):
    rng, products, events, product, event, links = world
    cell = rng.integers(-1, CELLS + 2, CASES)
    counted = links.behind(product, event).only(np.array([7, 3])).count(links.of_cases(cell), CELLS)
    assert counted.tolist() == [tally(cell[products[:, product[i]] & events[:, event[i]]]) for i in (7, 3)]


def test_cells_may_differ_between_the_products_of_a_case(world, monkeypatch):
    monkeypatch.setattr(pair_reports, "_CELLS_AT_ONCE", 3 * CELLS)
    rng, products, events, product, event, links = world
    cell = rng.integers(0, CELLS + 1, products.shape)
    found = links.behind(product, event).figures(
        links.of_entries(sparse.csr_array(cell)), CELLS, lambda _, own, others: {"own": own, "others": others}
    )
    for name, has in (("own", events), ("others", ~events)):
        expected = [tally(cell[products[:, p] & has[:, e], p]) for p, e in zip(product, event, strict=True)]
        assert found[name].tolist() == expected


def test_some_of_the_links(world):
    rng, products, events, product, event, links = world
    kept = rng.random(CASES) < 0.5
    reports = links.where(links.of_cases(kept) == 1).behind(product, event).matrix()
    assert reports.toarray().tolist() == (products[:, product] & events[:, event] & kept[:, None]).T.tolist()


def test_no_pairs(world):
    reports = world[-1].behind(np.zeros(0, int), np.zeros(0, int))
    assert reports.matrix().shape == (0, CASES)
