"""Windows, shared drives and synced folders: no links, and no way to replace an open file."""

import os
import shutil

import pytest

import vaersmine
from tests.support.commands import snapshot
from tests.support.results import (
    NEW_REPORTS,
    NEW_SETTINGS,
    OLD_REPORTS,
    OLD_SETTINGS,
    leftovers,
    recount,
    refusal,
    visible,
)
from vaersmine.rundir.history import History
from vaersmine.rundir.writer import drafting

pytestmark = pytest.mark.usefixtures("no_links")


def states_during(update, folder):
    """Copies of `folder` as a kill would leave it, before each rename or removal that `update` makes."""
    states = []

    def copying_first(real):
        def call(*paths, **options):
            states.append(shutil.copytree(folder, folder.with_name(f"state-{len(states)}")))
            return real(*paths, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        update()
    return states


def total_of(folder):
    """N of all pairs, by a look-up that must write nothing."""
    before = snapshot(folder)
    total = vaersmine.query(folder)["N"].sum()
    assert snapshot(folder) == before
    return total


def assert_old_then_new(states):
    totals, old, new = list(map(total_of, states)), recount(OLD_REPORTS).total(), recount(NEW_REPORTS).total()
    turn = totals.index(new)
    assert turn > 0 and totals == [old] * turn + [new] * (len(totals) - turn)
    return turn


def test_after_a_kill_at_any_step_one_result_is_whole_and_none_is_mixed(old_data, new_data, tmp_path):
    folder = vaersmine.run(old_data, tmp_path / "run", overrides=OLD_SETTINGS).path
    (folder / "signals.csv").write_text("my notes")
    old = visible(folder)
    states = states_during(lambda: vaersmine.run(new_data, folder, overrides=NEW_SETTINGS), folder)
    new, turn = visible(folder), assert_old_then_new(states)
    assert b"my notes" in new.values()
    for step, state in enumerate(states):
        whole = old if step < turn else new
        assert visible(state).items() <= whole.items(), step
        assert "manifest.json" not in visible(state) or visible(state) == whole, step
        with drafting(state):
            assert visible(state) == whole, step


def test_after_a_kill_at_any_step_a_history_has_a_whole_newest_run(old_data, new_data, tmp_path):
    folder = tmp_path / "history"
    vaersmine.run_history(old_data, folder, overrides=OLD_SETTINGS)
    states = states_during(lambda: vaersmine.run_history(new_data, folder, overrides=NEW_SETTINGS, keep=1), folder)
    assert_old_then_new(states)
    for state in states:
        History(state).clean_up()
        History(state).keep_newest(1)
        (state / ".vaersmine.lock").unlink(missing_ok=True)
        filled = {name.partition("/")[0] for name in snapshot(state)}
        assert filled == {(state / "latest").read_text().strip(), "latest"}


def test_stages_and_latest_need_no_links(old_data, tmp_path):
    first, _ = vaersmine.run_history(old_data, tmp_path / "history", overrides=OLD_SETTINGS)
    second, _ = vaersmine.run_history((), tmp_path / "history", overrides=["report.rule=N > 0"])
    assert second.stages_run == ["report"]
    assert vaersmine.diff(first.path, tmp_path / "history/latest").height == len(recount(OLD_REPORTS))
    assert "part of a history" in refusal(vaersmine.report, second.path)
    copy = shutil.copytree(second.path, tmp_path / "copy")
    assert vaersmine.count(copy, overrides=["count.strata=[]"]).stages_run == ["count"]
    assert leftovers(tmp_path) == []


def test_a_file_that_is_open_is_named_and_the_old_result_stays(old_data, new_data, open_elsewhere, tmp_path):
    vaersmine.run(old_data, tmp_path, overrides=OLD_SETTINGS)
    before = snapshot(tmp_path)
    open_elsewhere.add("signals.csv")
    said = refusal(vaersmine.run, new_data, tmp_path, overrides=NEW_SETTINGS)
    assert str(tmp_path / "signals.csv") in said and "close it" in said
    assert snapshot(tmp_path) == before


def test_an_open_file_of_an_old_run_does_not_stop_the_job(old_data, new_data, open_elsewhere, tmp_path):
    old, _ = vaersmine.run_history(old_data, tmp_path, overrides=OLD_SETTINGS)
    open_elsewhere.update(["watch.csv", ".vaersmine.lock"])
    with pytest.warns(vaersmine.VaersmineWarning, match="Cannot remove .*watch.csv"):
        assert vaersmine.run_history(new_data, tmp_path, overrides=NEW_SETTINGS, keep=1)
    open_elsewhere.clear()
    assert vaersmine.run_history(new_data, tmp_path, overrides=NEW_SETTINGS, keep=1) is None
    assert not old.path.exists()


def test_a_copied_history_goes_on_where_latest_no_longer_matches_its_damaged_run(old_data, new_data, tmp_path):
    vaersmine.run_history(old_data, tmp_path, overrides=OLD_SETTINGS)
    damaged, _ = vaersmine.run_history(new_data, tmp_path, overrides=OLD_SETTINGS)
    (tmp_path / "latest").unlink()
    copy = snapshot(shutil.copytree(damaged.path, tmp_path / "latest"))
    (damaged.path / "manifest.json").write_text("")
    assert "manifest.json is damaged" in refusal(vaersmine.query, tmp_path)
    with pytest.warns(vaersmine.VaersmineWarning, match="so it is kept as"):
        added, _ = vaersmine.run_history(new_data, tmp_path, overrides=OLD_SETTINGS)
    assert (tmp_path / "latest").read_text().strip() == added.path.name
    assert snapshot(next(tmp_path.glob("latest.edited-*"))) == copy
