from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import vaersmine
from tests.support import scenarios
from tests.support.commands import QUICK
from tests.support.dumps import Report, random_reports
from tests.support.plain_rgps import PlainRgps
from tests.support.real_data import write_shuffled
from tests.support.recount import age_and_sex, by_pair
from vaersmine.arrays import one_hot
from vaersmine.methods.rgps import fitting, patterns, regression
from vaersmine.methods.rgps.fitting import shrink

GROUP = ["VAX0 M0", "VAX1 M3"]


def entangled_reports():
    """Strata, shared reports, and events that are rare, common, or tied to one or several products."""

    def planted(report):
        has = set(report.products)
        ties = {
            "Tied to one": report.id % (3 if "VAX0 M0" in has else 40) == 0,
            "Tied to three": report.id % (4 if has & {"VAX0 M1", "VAX1 M2", "VAX1 M3"} else 30) == 1,
            "Rare": "VAX2 M4" in has and report.id % 40 == 2,
            "Masked": report.id % (2 if "VAX2 M5" in has else 8 if "VAX0 M0" in has else 50) == 1,
            "Nearly always with one": "VAX3 M6" in has and report.id % 50 != 0,
            "Whole strata": report.age is None or report.id % (3 if "VAX0 M1" in has else 30) == 0,
        }
        return [event for event, holds in ties.items() if holds]

    return [replace(report, terms=report.terms + planted(report)) for report in random_reports(1500, terms=8)]


@pytest.mark.parametrize("bands", [(2, 6, 18, 65), range(3, 90, 3)], ids=["few strata", "many strata"])
def test_every_step_equals_a_plain_fit_on_uncollapsed_reports(analyse, bands, monkeypatch):
    monkeypatch.setattr(regression, "_MANY_PATTERNS", 6)  # Some products' patterns are then summed, and others' not.
    reports = entangled_reports()
    groups = {"groups__products": {"Two": GROUP}, "groups__events": {"Either": ["Rare", "Tied to one"]}}
    run = analyse(
        reports, score__interactions=True, score__interaction_min_count=10, count__age_bands=[*bands], **groups
    )
    rows, interactions = by_pair(run.scores), run.table("interactions.parquet")
    members = {event: {event} for _, event in rows} | {"Either": {"Rare", "Tied to one"}}
    selected = 0
    for event, terms in members.items():
        plain = PlainRgps(
            reports,
            lambda report, terms=terms: bool(terms & set(report.terms)),
            stratum_of=lambda report: age_and_sex(report, bands),
        )
        for product in (product for product, other in rows if other == event):
            row = rows[product, event]
            expected = plain.scores(row["N"], plain.expected(GROUP if product == "Two" else [product]))
            assert {name: row[name] for name in expected} == approx(expected, rel=1e-5), (product, event)

        coefficients = {name: b for name, b in zip(plain.products, plain.b, strict=True) if b and name != "VAX3 M7"}
        if ("VAX3 M7", event) in rows:
            adjusted = vaersmine.explain(run.path, product="VAX3 M7", event=event)["adjusted_for"]
            assert {row["PRODUCT"]: np.log(row["ODDS_RATIO"]) for row in adjusted} == approx(coefficients, abs=1e-6)
            selected += len(coefficients)

        for row in interactions.filter(EVENT=event).to_dicts():
            two = [row["ITEM1"], row["ITEM2"]]
            both = [report for report in reports if set(two) <= set(report.products)]
            assert (row["NREPORTS12"], row["N12"]) == (len(both), sum(event in report.terms for report in both))
            assert row["E12"] == approx(plain.expected(two, need_all=True), rel=1e-5)
            assert [row["ERAM1"], row["ERAM2"]] == [rows[product, event]["ERAM"] for product in two]
            assert row["INTRR"] == approx(row["N12"] / (row["E12"] * max(row["ERAM1"], row["ERAM2"])))
        if event != "Either":
            eligible = int((plain.n > 10).sum())
            assert interactions.filter(EVENT=event).height == eligible * (eligible - 1) // 2
    assert selected >= 6


def test_no_score_depends_on_how_events_are_batched(analyse, monkeypatch):
    together = analyse(entangled_reports()).scores
    monkeypatch.setattr(fitting, "_BATCH_WORK", 1)
    assert_frame_equal(analyse(entangled_reports()).scores, together, check_exact=True)


def test_where_nothing_is_selected_e_rgps_is_e(analyse):
    run = analyse(entangled_reports())
    adjusted = run.table("tables/events.parquet")["EVENT"].gather(run.table("tables/rgps_effects.parquet")["event"])
    rows = run.scores.filter(~pl.col("EVENT").is_in(adjusted.implode()))
    assert rows.height
    assert rows["E_RGPS"].equals(rows["E"])


def test_sets_whose_fingerprints_differ_in_the_last_bit_stay_apart(monkeypatch):
    near = {0: np.array([2**63, 2**63 + 1], np.uint64), 1: np.array([7], np.uint64)}
    monkeypatch.setattr(patterns, "fingerprints", lambda size, seed: near[seed])
    index = patterns.PatternIndex(np.zeros(3, int), one_hot(np.array([0, 1, 1]), 2), plain_products=2)
    assert index.patterns(slice(None)).reports.tolist() == [1, 2]


def test_published_shrinkage_example():
    # Inputs and results were published to three or four digits.
    scores = shrink(np.array([1]), np.array([0.0608]), np.array([1.014]))
    assert [scores[name][0] for name in ("ER05", "ERAM", "ER95")] == approx([0.336, 1.874, 4.437], rel=0.002)


def test_a_masked_risk_is_found_and_its_masker_named(analyse):
    run = analyse(scenarios.masked_risk())
    facts = vaersmine.explain(run.path, product="quiet", event="target")
    assert facts["EB05"] < 1
    assert facts["ERAM"] == approx(4, rel=0.3)
    assert facts["MASKED"] and facts["RGPS_ONLY"]
    assert facts["maskers"][0]["PRODUCT"] == "LOUD X"
    assert run.table("rgps_only.parquet").select("PRODUCT", "EVENT").rows() == [("QUIET X", "Target")]


def test_a_bystander_is_cleared_and_the_harmful_vaccine_is_not(analyse):
    rows = by_pair(analyse(scenarios.innocent_bystander()).scores)
    bystander, harmful = rows["BYSTANDER X", "Target"], rows["HARMFUL X", "Target"]
    assert bystander["EB05"] > 2 > bystander["ER05"]
    assert min(harmful["EB05"], harmful["ER05"]) > 2


def test_an_event_that_only_goes_with_age_is_no_signal(analyse):
    scores = analyse(scenarios.age_only()).scores
    assert by_pair(scores)["SENIOR X", "Target"]["PRR025"] > 4
    assert scores["EB05"].max() < 2
    assert scores["ER05"].max() < 2


def test_a_planted_interaction_leads(analyse):
    table = analyse(scenarios.interaction(), score__interactions=True).table("interactions.parquet")
    first, second = table.sort("INT05", descending=True).head(2).to_dicts()
    assert (first["ITEM1"], first["ITEM2"], first["EVENT"]) == ("LEFT X", "RIGHT X", "Target")
    assert first["INT05"] > 2 > second["INT05"]
    assert (table["N12"] == 0).any()
    assert all(table.select(pl.col(pl.Float64).is_finite().all(ignore_nulls=False)).row(0))


@pytest.mark.parametrize(
    "reports",
    [
        random_reports(300, products=1),
        [replace(report, terms=["Always"]) for report in random_reports(300)],
        [Report(1, ["A X"], ["p"])],
    ],
    ids=["one product", "every report has the event", "one report"],
)
def test_degenerate_data_converges_near_one(analyse, reports):
    assert analyse(reports).scores["ERAM"].is_between(0.5, 1.5).all(ignore_nulls=False)


def test_a_fit_that_fails_is_reported_and_has_no_score(analyse, monkeypatch):
    monkeypatch.setattr(regression, "_MOST_STEPS", 1)
    run = analyse(entangled_reports(), score__interactions=True)
    failed = run.scores.filter(EVENT="Tied to one")
    assert failed.select(pl.col("E_RGPS", "ERAM", "ER05", "ER95").count()).row(0) == (0, 0, 0, 0)
    assert not failed["RGPS_ONLY"].any()
    assert any("RGPS did not converge" in note for note in run.manifest.notes())
    assert "RGPS has no score" in vaersmine.explain(run.path, product="VAX0 M0", event="Tied to one")["summary"][1]


def figures(scores, product, event):
    return scores.filter(PRODUCT=product, EVENT=event).select("N", "E", "E_RGPS", "ERAM", "ER05").row(0)


def test_figures_of_an_independent_trial_on_2014(run_2014):
    expected = {
        ("ROTAVIRUS (ROTASHIELD)", "Intussusception"): (124, 1.75, 0.61, 169.86, 145.59),
        ("DTAP (ACEL-IMUNE)", "Intussusception"): (37, 6.01, 31.83, 1.16, 0.87),
        ("SMALLPOX (DRYVAX)", "Myocarditis"): (64, 7.53, 2.71, 18.11, 14.58),
    }
    for pair, row in expected.items():
        assert figures(run_2014.scores, *pair) == approx(row, abs=0.0051)


def test_figures_of_an_independent_trial_on_covid(shared, tmp_path):
    expected = {
        ("name", "age sex"): {("HEP B (ENGERIX-B)", "Sudden infant death syndrome"): (4, 0.30, 0.27, 4.96, 1.88)},
        ("type", "age sex"): {
            ("COVID19", "Acute myocardial infarction"): (81, 32.35, 6.09, 12.78, 10.54),
            ("COVID19", "Cardiac arrest"): (198, 79.76, 13.36, 14.24, 12.62),
            ("COVID19", "Herpes zoster"): (181, 1045.30, 52.93, 3.41, 3.00),
        },
        ("type", "age sex year"): {
            ("COVID19", "Acute myocardial infarction"): (81, 79.78, 79.78, 1.01, 0.84),
            ("COVID19", "Cardiac arrest"): (198, 198.75, 198.48, 1.00, 0.88),
        },
    }
    vaersmine.ingest(shared / "vaers/covid-2019-2021", tmp_path)
    for (product, strata), rows in expected.items():
        scores = rgps_scores(tmp_path, {"count.product": product, "count.strata": strata.split()})
        assert scores["ERAM"].null_count() == 0
        for pair, row in rows.items():
            assert figures(scores, *pair) == approx(row, abs=0.0051)


def test_shuffled_terms_raise_almost_no_alert_however_many_the_strata(shared, tmp_path):
    vaersmine.ingest(write_shuffled(shared / "vaers/covid-2019-2021", tmp_path / "dump"), tmp_path / "run")
    for more in ([], ["state"], ["state", "dose"], ["received"], ["state", "dose", "received"]):
        scores = rgps_scores(tmp_path / "run", {"count.strata": ["age", "sex", *more]})
        assert scores["ER05"].count() == scores.height > 45_000
        assert (scores["ER05"] > 2).mean() <= 0.0001, more


def rgps_scores(folder, overrides):
    vaersmine.count(folder, overrides=QUICK | overrides | {"score.methods": ["rgps"]})
    vaersmine.fit(folder)
    return vaersmine.score(folder).scores
