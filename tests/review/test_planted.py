"""Each planted artefact gets its own doubt, and the true reaction beside them gets none."""

from dataclasses import replace
from datetime import datetime

import polars as pl
import pytest

import vaersmine
from tests.support.commands import QUICK
from tests.support.findings import assert_well_formed, findings_of, row_of
from tests.support.planted import DOUBTED, TRUE
from vaersmine.review.checks.comparison import FINE_AGE_BANDS

REASONS = {
    "batch": "from one state (VT) within 14 days in May 2018, and counting them as one",
    "duplicates": "14 of the 16 reports probably repeat",
    "legal": "mention a lawyer",
    "late": "came over a year after vaccination",
    "bystander": "also have VAX0 M0",
    "age": "closely matched age",
    "year": "of the same years",
}


@pytest.mark.parametrize("check", DOUBTED)
def test_an_artefact_gets_its_doubt_and_no_other(planted_run, check):
    row = row_of(findings_of(planted_run), DOUBTED[check])
    assert (row["STANDING"], row["DOUBTS"]) == ("doubted", check)
    assert REASONS[check] in row["WHY"]


def test_the_true_reaction_comes_first_and_leads_its_symptom(planted_run):
    assert_well_formed(planted_run)
    rows = findings_of(planted_run)
    row = row_of(rows, TRUE)
    assert (row["FINDING"], row["LEAD"], row["STANDING"], row["DOUBTS"]) == (1, True, "review", None)
    assert (row["ONSET_FROM"], row["ONSET_TO"]) == (7, 12)
    assert row_of(rows, (TRUE[0], "Chest ache"))["FINDING"] == 1
    assert rows.filter("LEAD", STANDING="review").height == 1


@pytest.mark.parametrize(
    ("view", "settings"),
    [
        ("age", {"count__age_bands": list(FINE_AGE_BANDS)}),
        ("year", {"count__strata": ["age", "sex", "year"]}),
        ("serious", {"count__strata": ["age", "sex", "serious"]}),
    ],
)
def test_a_view_has_the_scores_of_a_run_with_its_strata(planted, planted_run, analyse, view, settings):
    columns = ["N", "E", "EB05", "EB95", "E_RGPS", "ER05"]
    views = pl.read_parquet(planted_run.path / "tables/finding_views.parquet").filter(VIEW=view)
    expected = views.select("PRODUCT", "EVENT").join(
        analyse(planted, **settings).scores, ["PRODUCT", "EVENT"], maintain_order="left"
    )
    assert views.select(columns).to_numpy() == pytest.approx(expected.select(columns).to_numpy(), rel=1e-6)
    stored = expected.join(findings_of(planted_run), ["PRODUCT", "EVENT"])
    assert stored[f"ER05_{view.upper()}"].to_numpy() == pytest.approx(stored["ER05"].to_numpy(), rel=1e-6)


@pytest.mark.parametrize(
    ("settings", "not_run"),
    [
        ({"report__rule": "PRR >= 2 AND PRR_CHISQ >= 4 AND N >= 3"}, []),
        ({"report__rule": "PRR025 > 2 AND N >= 3", "score__methods": "prr"}, ["bystander"]),
        ({"report__rule": "LRT_P < 0.01", "score__methods": "lrt"}, ["bystander"]),
        ({"report__rule": "FDR < 0.05", "score__methods": "mgps"}, ["bystander"]),
        ({"report__rule": "EB05_YEAR > 2 OR EB05 > 2", "score__methods": "mgps"}, ["bystander"]),
        ({"report__rule": "IC025 > 1", "score__methods": "ic"}, ["bystander"]),
        ({"report__rule": "EB05 > 2 AND SUBSET = 'all' AND N_DIED >= 0", "ingest__narratives": False}, ["legal"]),
        ({"report__rule": "ROR025 > 2 AND N >= 3", "score__stratified_prr": True, "reports__follow_ups": "merge"}, []),
    ],
)
def test_other_rules_and_methods_get_the_same_doubts(planted, analyse, settings, not_run):
    run = analyse(planted, **settings)
    assert_well_formed(run)
    rows = findings_of(run)
    for check in DOUBTED:
        assert (check in (row_of(rows, DOUBTED[check])["DOUBTS"] or "")) == (check not in not_run), check
    # Without RGPS, nothing tells the vaccine from its escort.
    ahead = rows.filter("LEAD", pl.col("FINDING") < row_of(rows, TRUE)["FINDING"])["PRODUCT"]
    assert set(ahead) <= ({DOUBTED["bystander"][0]} if "bystander" in not_run else set())
    assert row_of(rows, TRUE)["DOUBTS"] is None
    checks = pl.read_parquet(run.path / "tables/checks.parquet")
    assert checks.drop_nulls("NOT_RUN")["CHECK"].to_list() == not_run


def test_a_subset_has_the_findings_of_a_run_on_its_reports(planted, analyse):
    run = analyse(planted, count__subsets={"women": "sex = 'F'", "nobody": "age > 200"}, count__over_time="year")
    assert_well_formed(run)
    alone = findings_of(analyse(planted, reports__where="sex = 'F'"))
    columns = ["FINDING", "PRODUCT", "EVENT", "STANDING", "DOUBTS", "CAUTIONS", "N_DISTINCT", "WHY"]
    assert alone.height >= 5
    assert findings_of(run).filter(SUBSET="women").select(columns).rows() == alone.select(columns).rows()


def test_groups_are_judged_and_hidden_events_are_left_out(planted, analyse):
    run = analyse(
        planted,
        groups__products={"Both": ["VAX3 M3", "VAX4 M4"]},
        groups__events={"Heart": ["Carditis", "Chest ache"]},
        report__hide_events=["Clustering"],
    )
    assert_well_formed(run)
    rows = findings_of(run)
    assert row_of(rows, ("Both", "Hindsight"))["DOUBTS"] == "late"
    assert row_of(rows, (TRUE[0], "Heart"))["FINDING"] == row_of(rows, TRUE)["FINDING"]
    assert "Clustering" not in rows["EVENT"]


def test_a_follow_up_counts_as_legal_only_where_it_is_merged(planted, analyse):
    legal = [report for report in planted if "ATTORNEY" in report.text]
    reports = [replace(r, text="") for r in planted] + [replace(report, order=2) for report in legal]
    for follow_ups, doubts in (("first", None), ("merge", "legal")):
        run = analyse(reports, reports__follow_ups=follow_ups, score__methods="mgps")
        assert row_of(findings_of(run), DOUBTED["legal"])["DOUBTS"] == doubts


def test_a_run_without_candidates_has_the_same_columns(planted, planted_run, analyse):
    run = analyse(planted, report__rule="N > 1000000", report__hide_events=findings_of(planted_run)["EVENT"].to_list())
    assert findings_of(run).is_empty()
    assert findings_of(run).schema == findings_of(planted_run).schema
    assert vaersmine.findings(run.path).is_empty()


@pytest.mark.parametrize(
    ("fields", "runs"),
    [
        ([], ["bystander"]),
        (["age", "sex", "state", "received", "vaccinated"], ["batch", "late", "bystander", "age", "year"]),
    ],
)
def test_a_long_table_with_text_ids_gets_the_checks_that_its_fields_allow(planted, tmp_path, fields, runs):
    def values(report):
        given = datetime.strptime(report.cells["VAX_DATE"], "%m/%d/%Y").date()
        known = vars(report) | {"state": report.cells["STATE"], "vaccinated": given}
        return {name: known[name] for name in fields}

    rows = [
        {"id": f"case-{r.id}", "var1": p, "var2": t, **values(r)} for r in planted for p in r.products for t in r.terms
    ]
    pl.DataFrame(rows, infer_schema_length=None).write_parquet(tmp_path / "table.parquet")
    run = vaersmine.run(tmp_path / "table.parquet", tmp_path / "run", overrides={"ingest.table": {}, **QUICK})
    assert_well_formed(run)
    found, checks = findings_of(run), pl.read_parquet(run.path / "tables/checks.parquet")
    for check in runs:
        assert check in row_of(found, DOUBTED[check])["DOUBTS"]
    not_run = set(checks.drop_nulls("NOT_RUN")["CHECK"])
    assert not_run >= set(DOUBTED) - {*runs, "duplicates"} | {"target"}
    assert not not_run & set(runs)
    assert row_of(found, TRUE)["STANDING"] == "review"
    assert not found["WHY"].str.contains("(?i)vaccin|vaers").any()
