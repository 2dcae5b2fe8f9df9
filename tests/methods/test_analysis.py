"""A view, some of the pairs, and a smaller N, each against a whole run or the formulas."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx
from scipy import stats

from tests.methods.test_rgps import entangled_reports
from tests.support.analysis import run_on
from tests.support.results import refusal
from vaersmine.methods import METHODS, analysis, margins
from vaersmine.methods.counts import Counts
from vaersmine.methods.reports import Reports
from vaersmine.rundir import coded_cases
from vaersmine.rundir.current_result import read_current
from vaersmine.rundir.table_names import Table

EVERYTHING = {
    "score__methods": list(METHODS),
    "score__stratified_prr": True,
    "count__subsets": {"women": "sex = 'F'"},
    "count__over_time": "year",
    "groups__products": {"Two": ["VAX0 M0", "VAX1 M3"]},
}
CODES = ("product", "event")


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("analysis"), entangled_reports(), **EVERYTHING)


@pytest.fixture
def run(result):
    return read_current(result.path, "score", lambda run: run)


def test_the_function_gives_what_the_three_stages_stored(run):
    reports = Reports.of_run(run)
    assert len(run.manifest.counted.subsets) > 3
    for subset in run.manifest.counted.subsets:
        scores = analysis.analyse(reports, run.settings, subset).scores.drop(CODES)
        assert_frame_equal(scores, run.read_subset(Table.SCORES, subset.name), check_exact=True)


@pytest.mark.parametrize("strata", [["age"], ["year", "sex"], []])
def test_a_view_equals_a_run_with_its_strata(run, analyse, strata):
    view = Reports.of_run(run).stratified(run.case_fields(["age", "sex", "year"]), strata, [1, 10, 50])
    scores = analysis.analyse(view, run.settings).scores.drop(CODES)
    other = analyse(entangled_reports(), count__strata=strata, count__age_bands=[1, 10, 50], **EVERYTHING).scores
    assert ("EB05_YEAR" in scores.columns) == ("year" in strata)
    assert_frame_equal(scores, other.filter(SUBSET="all").select(scores.columns), check_exact=True)


def test_some_pairs_get_the_scores_that_they_have_among_all(run):
    reports = Reports.of_run(run)
    whole = analysis.analyse(reports, run.settings)
    for rows in (whole.scores.gather_every(7), whole.scores.clear()):
        some = analysis.analyse(reports, run.settings, priors=whole.priors, only=rows)
        assert_frame_equal(some.scores, rows.drop("FDR"), check_exact=True)


def test_a_view_that_is_given_n_has_the_same_scores(run):
    view = Reports.of_run(run).stratified(run.case_fields(["age"]), ["age"], [1, 10, 50])
    counted = analysis.analyse(view, run.settings)
    rows, n = counted.scores.gather_every(7), Counts(Reports.of_run(run)).n
    given = analysis.analyse(view, run.settings, only=rows, n=n)
    assert given.priors == counted.priors
    outcomes = ["N_SERIOUS", "N_DIED"]
    assert_frame_equal(given.scores.drop(outcomes), rows.drop("FDR", *outcomes), check_exact=True)


def test_no_score_depends_on_the_size_of_the_blocks(run, monkeypatch):
    monkeypatch.setattr(margins, "BLOCK_CELLS", 30)
    scores = analysis.analyse(Reports.of_run(run), run.settings).scores.drop(CODES)
    assert_frame_equal(scores, run.read_subset(Table.SCORES, "all"), rel_tol=1e-9)


def test_scoring_again_with_the_same_n_changes_nothing(run):
    for subset in run.manifest.counted.subsets:
        rows = run.read_subset(Table.SCORES, subset.name).reverse()
        rows = pl.concat([rows, rows.head(3)])
        assert_frame_equal(analysis.rescore(run, subset.name, rows, rows["N"]), rows, check_exact=True)


def test_scoring_again_with_a_smaller_n_follows_the_formulas(analyse):
    result = analyse(entangled_reports(), fit__prior=[2, 1, 2, 1, 0.5], score__methods=list(METHODS))
    rows = result.scores.filter(pl.col("PRR_B") > 0)
    n = rows["N"].to_numpy() // 2
    again = read_current(result.path, "score", lambda run: analysis.rescore(run, "all", rows, n))
    e, e_rgps, eram, b, c, d = (rows[name].to_numpy() for name in ("E", "E_RGPS", "ERAM", "PRR_B", "PRR_C", "PRR_D"))
    g = (rows["N"].to_numpy() - eram * e_rgps) / (eram - 1)
    assert again["EB05"].to_numpy() == approx(stats.gamma.ppf(0.05, 2 + n, scale=1 / (1 + e)))
    assert again["ER05"].to_numpy() == approx(stats.gamma.ppf(0.05, n + g, scale=1 / (e_rgps + g)))
    assert again["PRR"].to_numpy() == approx(n / (n + c) / (b / (b + d)))
    assert again["IC"].to_numpy() == approx(np.log2((n + 0.5) / (e + 0.5)))


def test_reports_without_any_field_have_one_stratum_and_no_outcomes(run):
    cases = run.cases()
    bare = Reports.of_cases(run.codes, replace(cases, fields=cases.fields.select("VAERS_ID")))
    scores = analysis.analyse(bare.stratified(cases.fields.select("VAERS_ID"), [], []), run.settings).scores
    a, b, c, d = (scores[f"PRR_{cell}"].to_numpy() for cell in "ABCD")
    assert scores["E"].to_numpy() == approx((a + b) * (a + c) / (a + b + c + d))
    assert scores["N_SERIOUS"].count() == 0
    assert not [name for name in scores.columns if name.endswith("_YEAR")]


@pytest.mark.parametrize("setting", [{"score__interactions": True}, {"count__dimensions": 3}], ids=str)
def test_too_many_products_to_pair_are_refused(analyse, monkeypatch, setting):
    monkeypatch.setattr(coded_cases, "MOST_PRODUCTS_TO_PAIR", 2)
    assert "at most 2 products" in refusal(analyse, entangled_reports()[:50], **setting)
