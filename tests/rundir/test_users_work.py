"""What a user typed into the results, or chose as settings, is never lost in silence."""

import os
import re
import shlex
import shutil
from datetime import datetime

import pytest

import vaersmine
from tests.support.commands import snapshot
from tests.support.dumps import random_reports, write_dump
from tests.support.results import refusal

REPORTS = random_reports(80)
SETTINGS = ['report.formats=["csv"]', "score.methods=mgps"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_dump(tmp_path_factory.mktemp("data"), REPORTS)


@pytest.fixture(scope="module")
def first(data, tmp_path_factory):
    formats = 'report.formats=["csv", "xlsx", "html"]'
    return vaersmine.run(data, tmp_path_factory.mktemp("first"), overrides=[*SETTINGS, formats]).path


@pytest.fixture
def folder(first, tmp_path):
    return shutil.copytree(first, tmp_path / "my run")


def annotate(file, note=b"\n# checked by me\n"):
    file.write_bytes(file.read_bytes() + note)
    return file.read_bytes()


def set_aside(folder):
    return {name: content for name, content in snapshot(folder).items() if ".edited-" in name}


def advised(message):
    return [shlex.split(command) for command in re.findall("`vaersmine ([^`]*)`", message)]


def test_edited_files_are_set_aside_and_named(data, folder):
    edited = [annotate(folder / name) for name in ("config.toml", "report.html", "signals.csv", "signals.xlsx")]
    done = vaersmine.run(data, folder, overrides=SETTINGS)
    assert list(set_aside(folder).values()) == edited
    assert all(any(name in warning for warning in done.warnings) for name in set_aside(folder))
    assert b"checked by me" not in (folder / "signals.csv").read_bytes()


def test_an_edited_file_is_named_by_the_day_of_the_edit(folder):
    edited = annotate(folder / "signals.csv")
    noon = datetime(2020, 3, 2, 12).timestamp()
    os.utime(folder / "signals.csv", (noon, noon))
    vaersmine.report(folder, overrides=SETTINGS)
    assert set_aside(folder) == {"signals.edited-2020-03-02.csv": edited}


def test_a_second_edit_does_not_replace_the_first(data, folder):
    edits = set()
    for note in (b"one", b"two"):
        edits.add(annotate(folder / "signals.csv", note))
        vaersmine.report(folder, overrides=SETTINGS)
    assert set(set_aside(folder).values()) == edits


def test_a_stage_that_removes_later_results_keeps_the_edited_ones(folder):
    edited = annotate(folder / "signals.csv")
    vaersmine.count(folder, overrides=["count.strata=[]"])
    assert list(set_aside(folder).values()) == [edited]
    assert not (folder / "signals.xlsx").exists()


def test_files_that_nobody_changed_are_simply_replaced(folder):
    vaersmine.count(folder, overrides=["count.strata=[]"])
    assert set_aside(folder) == {}


def test_an_edited_config_stays_while_it_states_the_settings(folder):
    config = folder / "config.toml"
    config.write_text("# For the committee\n" + config.read_text().replace("squash = true", "squash = false"))
    edited = config.read_bytes()
    assert vaersmine.fit(folder).manifest.settings["fit"]["squash"] is False
    assert (config.read_bytes(), set_aside(folder)) == (edited, {})


def test_keep_spares_notes_and_the_job_stays_quiet_about_them(data, tmp_path):
    old, _ = vaersmine.run_history(data, tmp_path, overrides=SETTINGS)
    edited = annotate(old.path / "signals.csv")
    assert vaersmine.run_history(data, tmp_path, overrides=SETTINGS) is None
    with pytest.warns(vaersmine.VaersmineWarning, match=r"signals\.edited-"):
        vaersmine.run_history(data, tmp_path, overrides=[*SETTINGS, "report.rule=N > 3"], keep=1)
    assert list(snapshot(old.path).values()) == [edited]


def test_each_run_of_a_history_stands_alone(data, tmp_path):
    old, _ = vaersmine.run_history(data, tmp_path, overrides=SETTINGS)
    new, _ = vaersmine.run_history(data, tmp_path, overrides=[*SETTINGS, "report.rule=N > 3"])
    before = snapshot(old.path)
    for name in snapshot(new.path):
        annotate(new.path / name)
    assert snapshot(old.path) == before


def test_run_without_input_goes_on_from_the_stored_settings(folder):
    vaersmine.count(folder, overrides=["count.strata=[]", "report.formats=[]"])
    done = vaersmine.run(run_dir=folder)
    assert (done.stages_run, done.warnings) == (["fit", "score", "report"], [])
    assert done.manifest.settings["count"]["strata"] == []


def test_a_run_names_the_settings_that_it_replaces(data, folder):
    vaersmine.count(folder, overrides=["count.strata=[]", *SETTINGS])
    (warning,) = vaersmine.run(data, folder, overrides=SETTINGS).warnings
    assert 'count.strata was [] and is now ["age", "sex"]' in warning


def test_an_error_advises_whole_commands(folder):
    said = refusal(vaersmine.score, folder, overrides=["count.strata=[]"])
    assert advised(said) == [["count", "-d", str(folder), "--set", "count.strata=[]"]]
    vaersmine.count(folder, overrides=["count.strata=[]"])
    assert advised(refusal(vaersmine.query, folder)) == [[stage, "-d", str(folder)] for stage in ("fit", "score")]
