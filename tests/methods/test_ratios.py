"""PRR, ROR, chi-square and IC against statsmodels and SciPy."""

import math
from collections import Counter

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal
from pytest import approx
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable, Table2x2

from tests.support.dumps import Report, random_reports
from tests.support.recount import age_and_sex, by_pair

RATIOS = ["PRR", "PRR025", "PRR975", "ROR", "ROR025", "ROR975", "ROR05", "ROR95"]
# The usual 1.96 and 1.645, as significance levels.
ALPHA_95, ALPHA_90 = 2 * stats.norm.sf([1.96, 1.645])


def table_of(reports, product, event):
    cells = Counter((product in report.products, event in report.terms) for report in reports)
    return np.array([[cells[True, True], cells[True, False]], [cells[False, True], cells[False, False]]], float)


def test_crude_scores(analyse):
    reports = [*random_reports(400, terms=12), Report(999, ["VAX0 M0"], ["Only here"])]
    for (product, event), row in by_pair(analyse(reports).scores).items():
        cells = table_of(reports, product, event)
        table = Table2x2(cells + 0.5 * (cells == 0).any())
        expected = [table.riskratio, *table.riskratio_confint(ALPHA_95), table.oddsratio]
        expected += [*table.oddsratio_confint(ALPHA_95), *table.oddsratio_confint(ALPHA_90)]
        assert [row[name] for name in RATIOS] == approx(expected)
        assert row["P_VALUE"] == approx(stats.chi2_contingency(cells).pvalue)
        (a, c), (b, d) = cells
        yates = cells.sum() * (abs(a * d - b * c) - cells.sum() / 2) ** 2 / ((a + b) * (c + d) * (a + c) * (b + d))
        assert row["PRR_CHISQ"] == approx(yates)
        limits = stats.gamma.ppf([0.025, 0.975], a + 0.5, scale=1 / (row["E"] + 0.5))
        assert [row["IC"], row["IC025"], row["IC975"]] == approx(np.log2([(a + 0.5) / (row["E"] + 0.5), *limits]))


def test_mantel_haenszel(analyse):
    reports = random_reports(1500, terms=10)
    strata = [[r for r in reports if age_and_sex(r) == key] for key in set(map(age_and_sex, reports))]
    for (product, event), row in by_pair(analyse(reports, score__stratified_prr=True).scores).items():
        tables = [table_of(stratum, product, event) for stratum in strata]
        pooled = StratifiedTable(tables)
        expected = [pooled.oddsratio_pooled, *pooled.oddsratio_pooled_confint(ALPHA_95), pooled.riskratio_pooled]
        assert [row[name] for name in ("ROR", "ROR025", "ROR975", "PRR")] == approx(expected)
        assert row["PRR_CHISQ"] == approx(pooled.test_null_odds(correction=True).statistic)
        # statsmodels has no interval for the pooled risk ratio, so this is Greenland and Robins's formula.
        (a, c), (b, d) = np.dstack(tables)
        n = a + b + c + d
        spread = (((a + c) * (b + d) * (a + b) - a * b * n) / n**2).sum()
        variance = spread / ((a * (b + d) / n).sum() * (b * (a + c) / n).sum())
        assert row["PRR975"] == approx(row["PRR"] * math.exp(1.96 * math.sqrt(variance)))


def test_one_stratum_gives_the_crude_ratios_even_with_empty_cells(analyse):
    reports = [*random_reports(200), Report(998, ["VAX0 M0"], ["Only here"]), Report(999, ["LONE X"], ["Term 00"])]
    crude, pooled = (analyse(reports, count__strata=[], score__stratified_prr=s).scores for s in (False, True))
    assert (crude["PRR_B"] == 0).any()
    assert (crude["PRR_C"] == 0).any()
    assert_frame_equal(pooled.select(RATIOS), crude.select(RATIOS), rel_tol=1e-9)


def test_a_product_in_every_report_has_no_comparison(analyse):
    for stratified in (False, True):
        scores = analyse(random_reports(60, products=1), score__stratified_prr=stratified).scores
        assert scores.select(pl.col(*RATIOS, "PRR_CHISQ", "P_VALUE").count()).row(0) == (0,) * 10
        assert scores["RR"].to_list() == approx([1] * scores.height)


def test_a_product_that_fills_its_stratum_has_no_stratified_comparison(analyse):
    infants = [Report(i, ["INFANT X"], ["Crying"], age=0.5) for i in range(1, 6)]
    adults = [Report(i, [f"ADULT {i % 2}"], ["Crying" if i % 3 else "Pain"]) for i in range(6, 30)]
    row = by_pair(analyse(infants + adults, score__stratified_prr=True).scores)["INFANT X", "Crying"]
    assert [row[name] for name in ("PRR", "ROR", "PRR_CHISQ")] == [None] * 3
