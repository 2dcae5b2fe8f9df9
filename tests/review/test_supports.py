"""A reaction to a vaccine that fills the data is found by its doses and days of onset."""

import random

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.contingency_tables import StratifiedTable

import vaersmine
from tests.support.analysis import run_on
from tests.support.dumps import Report
from tests.support.findings import findings_of, row_of


def reports_of_one_vaccine():
    rng, reports = random.Random(0), []
    for number in range(1, 3001):
        planted, terms = number <= 60, [f"Ache {rng.randrange(20)}"]
        serious = planted or rng.random() < 0.2
        day = rng.randint(5, 9) if planted and number % 6 else min(int(rng.expovariate(0.1)), 19)
        terms += ["Glossitis"] * planted + ["Otitis"] * (serious and rng.random() < 0.1)
        dose = "2" if (planted and number % 5) or rng.random() < 0.3 else "1"
        sex = "M" if planted else rng.choice("FM")
        age = 20 if planted else rng.choice([20, 40, 55, 70])
        product = "BIG X" if number % 50 else "SMALL X"
        reports.append(
            Report(number, [product], terms, age, sex, serious=serious, dose=dose, cells={"NUMDAYS": day, "STATE": ""})
        )
    return reports


REPORTS = reports_of_one_vaccine()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("dominant"), REPORTS)


def test_a_pattern_makes_a_candidate_whatever_its_scores(run):
    row = row_of(findings_of(run), ("BIG X", "Glossitis"))
    assert row["EB05"] < 1.1
    assert (row["FINDING"], row["STANDING"], row["FOUND_BY"], row["SUPPORTS"]) == (1, "review", "pattern", "onset,dose")
    assert (row["ONSET_FROM"], row["ONSET_TO"]) == (5, 9)
    assert "100% are men aged 18 to 29" in row["WHY"]
    assert "Otitis" not in findings_of(run)["EVENT"]


@pytest.mark.parametrize("term", ["Glossitis", "Otitis"])
def test_the_dose_ratio_is_that_of_statsmodels(run, term):
    tables = {}
    for r in (r for r in REPORTS if r.products == ["BIG X"]):
        tables.setdefault((r.sex, r.serious, r.age), np.zeros((2, 2)))[
            int(r.dose == "1"), int(term not in r.terms)
        ] += 1
    expected = StratifiedTable(list(tables.values())).oddsratio_pooled
    assert vaersmine.explain(run.path, product="BIG X", event=term)["DOSE_RATIO"] == pytest.approx(expected)


def test_shuffled_terms_make_no_pattern(run):
    assert vaersmine.calibrate(run.path, shuffles=3).filter(pl.col("LIST") == "pattern").row(0) == (
        "pattern",
        1,
        0,
        0,
        0,
    )
