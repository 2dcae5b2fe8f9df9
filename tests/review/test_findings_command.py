"""The findings command and function."""

import io
import json
from dataclasses import replace

import polars as pl
import pytest

import vaersmine
from tests.support.commands import in_process
from tests.support.dumps import Report
from tests.support.findings import findings_of


@pytest.fixture
def ask(planted_run):
    return lambda *arguments, **options: in_process("findings", "-d", planted_run.path, *arguments, **options)


def words(done):
    return " ".join(done.stdout.split())


def test_the_table_shows_each_lead_in_review_with_its_reason(ask, planted_run):
    done, lead = ask(), findings_of(planted_run).row(0, named=True)
    assert f"1. VAX0 M0: myocarditis and pericarditis {lead['WHY']}" in words(done)
    assert "Other terms in this finding: Chest ache." in words(done)
    assert "Other products in this finding: ESCORT E [doubted]." in words(done)
    assert "Hindsight" not in done.stdout
    doubted = findings_of(planted_run).filter("LEAD", STANDING="doubted").height
    assert f"--standing all adds {doubted} findings: {doubted} doubted." in words(done)
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_csv_json_and_python_give_all_of_a_findings_rows(ask, planted_run):
    rows = findings_of(planted_run)
    first = rows.filter(FINDING=1)
    assert first.height >= 3
    assert vaersmine.findings(planted_run.path, standing="all").equals(rows)
    assert vaersmine.findings(planted_run.path, standing="all", limit=1).equals(first)
    assert pl.read_csv(io.StringIO(ask("--format", "csv").stdout))["WHY"].equals(first["WHY"])
    assert json.loads(ask("--format", "json", "--columns", "event,n").stdout) == first.select("EVENT", "N").to_dicts()


def test_naming_an_event_looks_in_every_standing(ask, planted_run):
    assert "over a year after vaccination" in words(ask("--event", "hindsight"))
    assert "No finding has the standing review" in words(ask("--event", "hindsight", "--standing", "review"))
    assert "No finding has the standing review" in words(ask("--product", "vax4"))
    named = vaersmine.findings(planted_run.path, event=["hindsight", "teething"], standing="Doubted")
    assert sorted(named["EVENT"]) == ["Hindsight", "Teething"]


def test_a_folded_pair_that_was_asked_for_shows_under_its_lead(ask):
    shown = words(ask("--product", "escort"))
    assert "1. VAX0 M0: myocarditis" in shown
    assert "+ ESCORT E with Carditis [doubted]:" in shown
    assert "also have VAX0 M0" in shown


def test_a_pair_that_is_no_signal_is_said_to_be_none(ask):
    assert "no pair of those names is a signal" in words(ask("--event", "Ache 07"))
    assert ask("--event", "Ache 07", "--format", "json").stdout == "[]\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--standing", "dobted"], 'Nearest: "doubted"'),
        (["--event", "zzzz"], "No event matches"),
        (["--subset", "men"], "no subset"),
        (["--columns", "WHI"], "no column"),
    ],
)
def test_a_bad_question_is_refused(ask, arguments, cause):
    assert cause in ask(*arguments, status=2).stderr


def test_a_period_has_no_findings_and_a_check_without_its_means_is_named_once(analyse, planted):
    run = analyse(planted, count__over_time="year", ingest__narratives=False, score__methods="mgps")
    assert "is a period" in in_process("findings", "-d", run.path, "--subset", "to 2019-12-31", status=2).stderr
    shown = words(in_process("findings", "-d", run.path))
    assert shown.count("Checks not run: legal (there are no narratives); bystander (RGPS is not among") == 1


def test_columns_that_are_empty_throughout_clear_no_pair(analyse):
    reports = [Report(i, [f"P{i % 10} X"], ["Ache", "Carditis" if i % 10 == 0 else "Itch"]) for i in range(300)]
    unknown = {"STATE": "", "VAX_DATE": ""}
    run = analyse([replace(report, age=None, cells=unknown) for report in reports], score__methods=["mgps"])
    pair = vaersmine.explain(run.path, product="P0 X", event="Carditis")
    not_run = [row["CHECK"] for row in pair["checks"] if row["VERDICT"] == "not run"]
    assert not_run == ["batch", "legal", "late", "bystander", "age"]
    assert "age" not in pair["WHY"]
    with pytest.raises(vaersmine.VaersmineError, match="no narratives to search"):
        vaersmine.cases(run.path, text="rash")
