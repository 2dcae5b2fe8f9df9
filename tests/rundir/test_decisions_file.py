"""The user's decisions apply at once, survive where they are kept, and repeat exactly."""

import os
import shutil
from datetime import date

import polars as pl
import pytest

import vaersmine
from tests.support.commands import in_process
from tests.support.dumps import Report, random_reports, write_dump

BACKGROUND = random_reports(200)
SETTINGS = ['report.formats=["csv"]', "score.methods=mgps", "count.strata=[]", "report.rule=RR > 5 AND N >= 3"]


def cluster(count, term="Myocarditis", first_id=1000):
    """Spread over ages and months, so that no check doubts it."""
    return [
        Report(first_id + i, ["NEW X"], [term], age=BACKGROUND[i].age, received=date(2021, 1 + i, 1))
        for i in range(count)
    ]


@pytest.fixture
def release(tmp_path):
    def write(reports, of_product=0):
        others = [Report(2000 + i, ["NEW X"], ["Term 00"]) for i in range(of_product - len(reports))]
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        return write_dump(tmp_path / "data", BACKGROUND + reports + others)

    return write


@pytest.fixture
def decisions(tmp_path):
    (tmp_path / "decisions.csv").write_text("PRODUCT,EVENT,N,DECISION\nNEW X,Myocarditis,5,known\n")
    return tmp_path / "decisions.csv"


def naming(file):
    return [*SETTINGS, f"report.decisions={file}"]


def finding_in(folder):
    return pl.read_parquet(folder / "findings.parquet").row(by_predicate=pl.col("EVENT") == "Myocarditis", named=True)


def decide_in_place(file, decision):
    pl.read_csv(file).with_columns(DECISION=pl.lit(decision)).write_csv(file)
    return file.read_bytes()


def test_a_changed_file_reruns_report_alone(release, decisions, tmp_path):
    folder = vaersmine.run(release(cluster(5)), tmp_path / "run", overrides=naming(decisions)).path
    assert vaersmine.run(run_dir=folder).stages_run == []
    decisions.write_text(decisions.read_text().replace("known", "refuted"))
    assert "decisions have changed" in in_process("findings", "-d", folder).stderr
    assert vaersmine.run(run_dir=folder).stages_run == ["report"]
    assert finding_in(folder)["DECISION"] == "refuted"
    assert "decisions have changed" not in in_process("findings", "-d", folder).stderr


@pytest.mark.parametrize("spoil", [os.remove, lambda file: file.write_text("PRODUCT,EVENT,DECISION\n")])
def test_a_rerun_takes_the_decisions_that_the_run_read(spoil, release, decisions, tmp_path):
    folder = vaersmine.run(release(cluster(5)), tmp_path / "run", overrides=naming(decisions)).path
    spoil(decisions)
    again = vaersmine.run(run_dir=tmp_path / "again", config=folder / "config.toml")
    assert (again.path / "findings.csv").read_bytes() == (folder / "findings.csv").read_bytes()
    assert "takes the decisions that that run read" in again.warnings[0]


def test_a_file_that_is_gone_does_not_stop_applying(release, decisions, tmp_path):
    folder = vaersmine.run(release(cluster(5)), tmp_path / "run", overrides=naming(decisions)).path
    decisions.unlink()
    done = vaersmine.report(folder, overrides=["report.hide_events=Term 00"])
    assert finding_in(folder)["DECISION"] == "known" and any("is gone" in warning for warning in done.warnings)


def test_decisions_typed_into_the_runs_own_findings_go_on_applying(release, tmp_path):
    folder = vaersmine.run(release(cluster(5), 12), tmp_path / "run", overrides=SETTINGS).path
    edited = decide_in_place(folder / "findings.csv", "known")
    standings = []
    for count in (5, 7, 9):  # Were the file's N to follow each run, the pair would never be back.
        vaersmine.run(release(cluster(count), 12), folder, overrides=naming(folder / "findings.csv"))
        standings.append(finding_in(folder)["STANDING"] == "decided")
    assert standings == [True, True, False]
    assert [file.read_bytes() for file in folder.glob("findings.edited-*")] == [edited]


def test_decisions_typed_into_latest_outlive_their_run(release, tmp_path):
    history = tmp_path / "history"
    vaersmine.run_history(release(cluster(5), 12), history, overrides=SETTINGS)
    edited = decide_in_place(history / "latest/findings.csv", "known")
    alerts = []
    for count in (5, 7, 9):
        _, news = vaersmine.run_history(
            release(cluster(count), 12), history, overrides=naming(history / "latest/findings.csv"), keep=1
        )
        alerts.append(news.has_new_signals)
    assert alerts == [False, False, True]
    assert [file.read_bytes() for file in history.glob("*/findings.edited-*")] == [edited]


def test_a_decided_pair_raises_no_alert_until_it_is_back(release, decisions, tmp_path):
    def job(count, status):
        settings = [f"--set={setting}" for setting in (*naming(decisions), "groups.built_in=false")]
        done = in_process(
            "run", release(cluster(count)), "--history", tmp_path / "h", "--alert", *settings, status=status
        )
        return " ".join(done.stdout.split())

    job(1, status=0)
    assert "No new finding" in job(5, status=0)
    job(7, status=0)
    assert "Decided, and back (1) - NEW X: myocarditis" in job(8, status=3)
    job(9, status=0)


def test_monitor_acts_as_a_watch_list(release, decisions, tmp_path):
    decisions.write_text("PRODUCT,EVENT,DECISION\nNEW X,Myocarditis,monitor\n")
    vaersmine.run_history(release(cluster(1)), tmp_path / "history", overrides=naming(decisions))
    _, news = vaersmine.run_history(release(cluster(2)), tmp_path / "history", overrides=naming(decisions))
    assert [(item.TITLE, item.NEWS) for item in news.watch] == [("[monitor] NEW X: myocarditis", "1 to 2 reports")]


def test_the_mail_leads_with_new_findings_in_review_after_its_warnings(release, tmp_path):
    def job(reports, *more):
        settings = [f"--set={setting}" for setting in (*SETTINGS, *more)]
        return " ".join(in_process("run", release(reports), "--history", tmp_path / "h", *settings).stdout.split())

    old = cluster(5, "Syncope", 1100) + cluster(1)
    job(old)
    mail = job(old + cluster(6, first_id=1001) + cluster(5, "Product storage error", 1200), "fit.squash=false")
    why = finding_in(tmp_path / "h/latest")["WHY"]
    parts = ["The settings changed", "New to review (1)", "(6 reports added)", why]
    places = [mail.index(part) for part in [*parts, "1 new signal that is doubted or non-clinical"]]
    assert places == sorted(places)
    assert "syncope" not in mail
