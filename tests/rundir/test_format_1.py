"""Runs of format 1 lack some fields and the findings, and their RGPS scores are by an earlier method."""

import json
import re
import shlex
import shutil

import pytest
from polars.testing import assert_frame_equal

import vaersmine
from tests.support.commands import PROJECT, in_process, snapshot
from tests.support.results import leftovers, refusal


@pytest.fixture
def stored(tmp_path):
    """As the user has it: with the input where the run's settings say."""
    folder = shutil.copytree(PROJECT / "tests/stored/format-1", tmp_path / "stored", symlinks=True)
    for file in [*folder.rglob("manifest.json"), *folder.rglob("config.toml")]:
        file.write_bytes(file.read_bytes().replace(b"/data/example", bytes(folder)))
    return folder


def follow_advice(message):
    (command,) = re.findall("`vaersmine ([^`]*)`", message)
    in_process(*shlex.split(command))


@pytest.mark.parametrize("folder", ["run", "history"])
def test_one_command_adds_the_findings(folder, stored):
    follow_advice(refusal(vaersmine.findings, stored / folder))
    candidates = vaersmine.query(stored / folder, where="EB05 > 2 OR RGPS_ONLY")
    assert vaersmine.findings(stored / folder, standing="all").height == candidates.height


def test_scan_takes_the_fields_that_were_kept_and_says_how_to_get_the_rest(stored):
    ask = ("scan", "-d", stored / "run", "--product", "NEW X")
    before = in_process(*ask)
    assert "By age,sex" in before.stdout and "By vax_dose" not in before.stdout
    follow_advice(before.stderr)
    assert "By vax_dose" in in_process(*ask).stdout


@pytest.mark.parametrize(
    "look_up",
    [
        lambda folder: vaersmine.cases(folder, product="NEW X", where="NOT er_visit"),
        lambda folder: vaersmine.cases(folder, product="NEW X", where="vax_lot IS NULL OR vax_lot <> 'none'"),
        lambda folder: vaersmine.compare(folder, product="NEW X", where="NOT er_visit"),
        lambda folder: vaersmine.scan(folder, product="NEW X", by="vax_dose"),
        lambda folder: vaersmine.count(folder, overrides={"reports.where": "recovered IS NULL"}),
        lambda folder: vaersmine.count(folder, overrides={"count.strata": ["er_visit"]}),
        lambda folder: vaersmine.count(folder, overrides={"reports.duplicates": "drop"}),
    ],
)
def test_a_field_that_was_not_kept_is_never_taken_for_unknown(look_up, stored):
    follow_advice(refusal(look_up, stored / "run"))
    look_up(stored / "run")


def test_report_scores_again_by_todays_method_without_the_input(stored, tmp_path):
    today = vaersmine.run(run_dir=tmp_path / "today", config=stored / "run/config.toml")
    shutil.rmtree(stored / "input")
    done = vaersmine.report(stored / "run")
    assert done.stages_run == ["score", "report"]
    assert_frame_equal(done.scores, today.scores)
    assert not list(stored.rglob("*.edited-*"))


def test_cases_read_as_they_do_today(stored, tmp_path):
    today = vaersmine.run(run_dir=tmp_path / "today", config=stored / "run/config.toml")
    old, new = (vaersmine.cases(folder, product=["Both", "NEW X"]) for folder in (stored / "run", today.path))
    kept = [name for name in old.columns if not old[name].is_null().all()]
    assert {"age", "narrative", "terms"} <= set(kept)
    assert_frame_equal(old.select(kept), new.select(kept))


def test_look_ups_write_nothing(stored):
    before = snapshot(stored)
    for command in ("query", "cases", "explain", "compare", "profile"):
        in_process(command, "-d", stored / "history", "--product", "NEW X", "--event", "Late")
    assert snapshot(stored) == before


def test_explain_sets_no_new_view_beside_old_scores(stored):
    pair = {"product": "NEW X", "event": "Late"}
    with pytest.warns(vaersmine.VaersmineWarning, match="earlier method") as told:
        assert vaersmine.explain(stored / "run", **pair)["views"] == []
    follow_advice(str(told[-1].message))
    assert vaersmine.explain(stored / "run", **pair)["views"]


def test_run_reuses_no_stage(stored):
    assert vaersmine.run(run_dir=stored / "run").stages_run == ["ingest", "count", "fit", "score", "report"]


def test_a_run_that_was_killed_among_its_links_opens_and_goes_on(stored):
    run, work = stored / "run", stored / "run/.vaersmine-work"
    (work / "old").mkdir(parents=True)
    (work / "current").symlink_to("old")
    (work / "names").write_text("scores.parquet\nreport.html")
    (run / "scores.parquet").rename(work / "old/scores.parquet")
    for name in ("scores.parquet", "report.html"):
        (run / name).symlink_to(f".vaersmine-work/current/{name}")
    assert vaersmine.query(run, product="NEW X", event="Late")["N"].item() == 8
    vaersmine.report(run, overrides={"report.formats": ["html"]})
    assert leftovers(run) == []


def record_setting(run, section, key, value):
    manifest = json.loads((run / "manifest.json").read_text())
    manifest["settings"][section][key] = value
    (run / "manifest.json").write_text(json.dumps(manifest))
    (run / "config.toml").unlink()


def test_sql_that_is_now_refused_stops_neither_look_ups_nor_the_job(stored):
    record_setting(stored / "history/latest", "report", "rule", "EB05 > 2 AND SIN(N) < 2")
    assert vaersmine.query(stored / "history", product="NEW X", event="Late")["N"].item() == 8
    assert vaersmine.explain(stored / "history", product="NEW X", event="Late")["N"] == 8
    _, news = vaersmine.run_history(stored / "input", stored / "history", stored / "settings.toml")
    assert not news.has_new_signals
