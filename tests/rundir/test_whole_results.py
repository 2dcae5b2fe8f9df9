"""Whatever befalls a run, its directory holds one whole result, and only its own files are ever removed.

A few steps are tried with real signals. VAERSMINE_MORE_STEPS=1000 tries them all, which takes many minutes.
"""

import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

import vaersmine
from tests.support.commands import snapshot
from tests.support.dumps import write_dump
from tests.support.forks import forking
from tests.support.results import (
    NEW_REPORTS,
    NEW_SETTINGS,
    OLD_REPORTS,
    OLD_SETTINGS,
    leftovers,
    recount,
    refusal,
    visible,
    whole_result,
)
from tests.support.saving import write_files

PAIR = {"product": "VAX0 M0", "event": "Term 00"}


@pytest.fixture(scope="module")
def forks(tmp_path_factory):
    with forking(tmp_path_factory.mktemp("forks")) as server:
        yield server


@dataclass
class Update:
    """The change from the old result to the new, in a run directory or in a history that keeps one run."""

    is_history: bool
    data: Path
    start: Path
    folder: Path
    seen: tuple[str, ...] = ()  # What a reader sees before each step of an undisturbed update.

    @property
    def result(self):
        return self.folder / "latest" if self.is_history else self.folder

    @property
    def command(self):
        where = ["--keep", 1, "--history"] if self.is_history else ["-d"]
        return ["run", self.data, *(f"--set={setting}" for setting in NEW_SETTINGS), *where, self.folder]

    @property
    def turn(self):
        return self.seen.index(self.seen[-1])

    def reset(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.start, self.folder, symlinks=True)

    def steps(self, count):
        """Spread evenly, with the first step at which the new result shows."""
        count += int(os.environ.get("VAERSMINE_MORE_STEPS", 0))
        return sorted({*(len(self.seen) * (i + 1) // (count + 1) for i in range(count)), self.turn})

    def assert_recovers(self):
        if self.is_history:
            vaersmine.run_history(self.data, self.folder, overrides=NEW_SETTINGS, keep=1)
            assert sorted(self.folder.iterdir()) == [self.result.resolve(), self.result]
        else:
            vaersmine.run(self.data, self.folder, overrides=NEW_SETTINGS)
        assert whole_result(self.result) == self.seen[-1]
        assert leftovers(self.result.resolve()) == []


@pytest.fixture(scope="module", params=["directory", "history"])
def update(request, forks, old_data, new_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    update = Update(request.param == "history", new_data, folder / "start", folder / "out")
    (vaersmine.run_history if update.is_history else vaersmine.run)(old_data, update.start, overrides=OLD_SETTINGS)
    update.reset()
    outcome = forks.run(*update.command, watch=update.folder)
    assert outcome.status == 0, outcome.stderr
    update.seen = outcome.seen
    return update


def test_before_every_step_a_reader_sees_all_old_or_all_new(update, new_data, tmp_path):
    update.reset()
    old, new = whole_result(update.folder), whole_result(vaersmine.run(new_data, tmp_path, overrides=NEW_SETTINGS).path)
    turn = update.seen.index(new)
    assert update.seen == [old] * turn + [new] * (len(update.seen) - turn)
    assert turn > 15


@pytest.mark.parametrize(
    ("do", "count", "status"), [("SIGKILL", 5, -signal.SIGKILL), ("SIGINT", 0, 130), ("fail", 0, 2)]
)
def test_a_run_that_is_stopped_leaves_a_whole_result(do, count, status, update, forks):
    for step in update.steps(count):
        update.reset()
        outcome = forks.run(*update.command, at=step, do=do)
        # Some steps, such as removing a folder that may not be empty, are free to fail.
        assert outcome.status == status or (do, outcome.status) == ("fail", 0), (step, outcome.stderr)
        assert whole_result(update.folder) == update.seen[step if outcome.status else -1], step
        is_new = whole_result(update.folder) == update.seen[-1]
        assert vaersmine.query(update.folder)["N"].sum() == recount(NEW_REPORTS if is_new else OLD_REPORTS).total()
        if update.is_history and is_new:
            assert "All of it:" in outcome.stdout, f"the news was lost at step {step}"
        update.assert_recovers()


def test_a_first_run_that_is_killed_shows_nothing(update, forks):
    shutil.rmtree(update.folder, ignore_errors=True)
    assert forks.run(*update.command, at=0).status == -signal.SIGKILL
    assert visible(update.result) == {}
    update.assert_recovers()


@pytest.mark.parametrize("file_bytes", [600, 12_000])
def test_a_write_that_fails_leaves_the_old_result(file_bytes, update, forks):
    update.reset()
    before = snapshot(update.folder)
    outcome = forks.run(*update.command, file_bytes=file_bytes)
    assert outcome.status == 2
    assert outcome.stderr.startswith(f"Error: Cannot write to {update.folder}") and outcome.stderr.count("\n") == 1
    assert snapshot(update.folder) == before


@pytest.mark.parametrize(("then", "status"), [("SIGCONT", 0), ("SIGKILL", -signal.SIGKILL)])
def test_a_second_writer_is_turned_away_only_while_the_first_lives(then, status, update, forks):
    update.reset()
    assert forks.run(*update.command, at=update.turn - 1, do="SIGSTOP").status is None
    second = forks.run(*update.command)
    assert second.status == 75 and "Another run is writing" in second.stderr
    assert vaersmine.cases(update.result, **PAIR).height == recount(OLD_REPORTS)["VAX0 M0", "Term 00"]
    assert forks.signal_paused(then).status == status
    update.assert_recovers()


def test_look_ups_during_a_run_see_one_result(update, forks):
    whole = [
        [r.id for r in reports if "VAX0 M0" in r.products and "Term 00" in r.terms]
        for reports in (OLD_REPORTS, NEW_REPORTS)
    ]
    update.reset()
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(forks.run, *update.command)
        while not writer.done():
            assert vaersmine.cases(update.result, **PAIR)["VAERS_ID"].to_list() in whole
    assert vaersmine.cases(update.result, **PAIR)["VAERS_ID"].to_list() == whole[1]


def test_a_users_files_outlive_every_update(update, forks):
    update.reset()
    own = {"notes.txt": b"1", "tables/mine.parquet": b"2", "narratives/mine.txt": b"3", "drafts/signals.csv": b"4"}
    place = write_files(update.result.resolve(), own)
    assert forks.run(*update.command).status == 0
    assert own.items() <= snapshot(place).items()
    assert not update.is_history or snapshot(place) == own


@pytest.mark.parametrize("name", ["config.toml", "manifest.json", "signals.csv", "tables", "tables/reports.parquet"])
def test_a_users_file_with_the_name_of_a_result_is_refused(name, old_data, tmp_path):
    write_files(tmp_path, {name: b'{"mine": 1}'})
    assert f"{tmp_path / name} was not written by vaersmine" in refusal(
        vaersmine.run, old_data, tmp_path, overrides=OLD_SETTINGS
    )
    assert snapshot(tmp_path) == {name: b'{"mine": 1}'}


def test_a_users_file_is_not_taken_over_by_a_later_run(old_data, tmp_path):
    vaersmine.run(old_data, tmp_path, overrides=NEW_SETTINGS)
    before = snapshot(write_files(tmp_path, {"watch.csv": b"mine"}))
    assert "watch.csv was not written" in refusal(vaersmine.run, old_data, tmp_path, overrides=OLD_SETTINGS)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("name", ["latest", "latest/notes.txt"])
def test_a_users_latest_is_refused(name, old_data, tmp_path):
    write_files(tmp_path, {name: b"mine"})
    assert "is not the link that vaersmine keeps" in refusal(vaersmine.run_history, old_data, tmp_path)
    assert snapshot(tmp_path) == {name: b"mine"}


@pytest.mark.parametrize("run", [vaersmine.run, lambda *given, **more: vaersmine.run_history(*given, keep=1, **more)])
def test_the_input_folder_may_hold_the_results(run, tmp_path):
    write_files(tmp_path, {"latest.txt": b"1", "tables/mine.csv": b"2", "2001-01-01T000000Z/config.toml": b"3"})
    before = snapshot(write_dump(tmp_path, OLD_REPORTS))
    for settings in (OLD_SETTINGS, NEW_SETTINGS):
        run(tmp_path, tmp_path, overrides=settings)
    assert before.items() < snapshot(tmp_path).items()


def test_a_run_of_a_history_is_not_changed_in_place(old_data, new_data, tmp_path):
    run, _ = vaersmine.run_history(old_data, tmp_path, overrides=OLD_SETTINGS)
    before = snapshot(tmp_path)
    assert "part of a history" in refusal(vaersmine.run, new_data, tmp_path / "latest")
    assert "part of a history" in refusal(vaersmine.count, run.path, overrides=["count.product=type"])
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("copy", [shutil.copytree, lambda old, new: subprocess.run(["cp", "-r", old, new], check=True)])
def test_a_copy_of_a_run_is_a_run_of_its_own(copy, update, tmp_path):
    update.reset()
    before = snapshot(update.folder)
    copy(update.result.resolve(), tmp_path / "copy")
    done = vaersmine.report(tmp_path / "copy", overrides=["report.rule=N > 0"])
    assert (done.stages_run, done.signals.height) == (["report"], len(recount(OLD_REPORTS)))
    assert snapshot(update.folder) == before
