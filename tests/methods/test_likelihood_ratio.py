import itertools
from math import log

import numpy as np
import polars as pl
from pytest import approx
from scipy import sparse, stats

from tests.support.dumps import random_reports
from vaersmine.methods import likelihood_ratio


def plain_llr(n, a, b, total):
    if n * total <= a * b:
        return 0
    return n * log(n / a) + ((b - n) * log((b - n) / (total - a)) if b > n else 0) - b * log(b / total)


def scores_of(table):
    event, product = np.nonzero(table)
    return event, product, likelihood_ratio.score(sparse.csr_array(table), event, product, table[event, product])


def test_p_values_agree_with_every_outcome_enumerated():
    table = np.array([[4, 1, 2, 0, 9], [0, 3, 3, 1, 9], [1, 2, 0, 0, 13], [1, 0, 6, 0, 2]])
    a, total = table.sum(axis=1), table.sum()
    event, product, scores = scores_of(table)
    for e, p, llr, p_value in zip(event, product, scores["LLR"], scores["LRT_P"], strict=True):
        b = table[:, p].sum()
        assert llr == approx(plain_llr(table[e, p], a[e], b, total))
        outcomes = [(*n, b - sum(n)) for n in itertools.product(range(b + 1), repeat=3) if sum(n) <= b]
        largest = np.array([max(plain_llr(*cell, b, total) for cell in zip(n, a, strict=True)) for n in outcomes])
        exact = min(stats.multinomial.pmf(outcomes, b, a / total)[largest >= llr - 1e-9].sum(), 1)
        assert p_value == approx(exact, abs=0.001 + 4 * np.sqrt(exact * (1 - exact) / 999))


def test_with_terms_shuffled_at_most_one_product_in_twenty_has_any_small_p(run_2014):
    products, events = (run_2014.table(f"tables/{item}_cases.parquet") for item in ("product", "event"))
    of_products, of_events = (
        sparse.csr_array((np.ones(links.height, int), tuple(links.to_numpy().T))) for links in (products, events)
    )
    order = np.random.default_rng(1).permutation(of_events.shape[1])
    _, product, scores = scores_of((of_events[:, order] @ of_products.T).toarray())
    assert len(set(product[scores["LRT_P"] < 0.05])) <= 0.05 * len(set(product))


def test_it_is_no_default_and_groups_get_null_and_change_nothing(analyse):
    reports, only = random_reports(400), {"score__methods": ["lrt"], "report__rule": "LRT_P < 0.05"}
    assert "LLR" not in analyse(reports).scores.columns
    plain = analyse(reports, **only).scores
    grouped = analyse(reports, groups__products={"Two": ["VAX0 M0", "VAX1 M3"]}, **only).scores
    assert grouped.filter(PRODUCT_KIND="product").equals(plain)
    assert grouped.filter(PRODUCT="Two").select(pl.col("LLR", "LRT_P").count()).row(0) == (0, 0)
    a, b = (pl.col("N").sum().over(item) for item in ("EVENT", "PRODUCT"))
    expected = [plain_llr(*row) for row in plain.select("N", a=a, b=b, total=pl.col("N").sum()).rows()]
    assert plain["LLR"].to_list() == approx(expected)
