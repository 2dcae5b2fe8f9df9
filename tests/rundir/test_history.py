"""The cron job: quiet when nothing changed, and exact about what did."""

import json
import shutil
from dataclasses import replace
from datetime import date

import pytest

import vaersmine
from tests.support.commands import in_process, snapshot, vaersmine_cli
from tests.support.dumps import Report, random_reports, write_dump
from tests.support.forks import forking
from tests.support.results import refusal
from tests.support.saving import contents, write_files, zipped

REPORTS = random_reports(200)
SETTINGS = ["report.formats=[]", "score.methods=prr", "report.rule=PRR > 10 AND N >= 3"]


def cluster(count, term="Myocarditis", first_id=1000):
    return [Report(first_id + i, ["NEW X"], [term], received=date(2021, 1 + 2 * i % 12, 1)) for i in range(count)]


@pytest.fixture(scope="module")
def forks(tmp_path_factory):
    with forking(tmp_path_factory.mktemp("forks")) as server:
        yield server


@pytest.fixture
def history(tmp_path):
    return tmp_path / "history"


@pytest.fixture
def release(tmp_path):
    def write(reports):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        return write_dump(tmp_path / "data", reports)

    return write


@pytest.fixture
def add(release, history):
    return lambda reports, *more, **options: vaersmine.run_history(
        release(reports), history, overrides=[*SETTINGS, *more], **options
    )


@pytest.fixture
def command(forks, release, history):
    settings = [f"--set={setting}" for setting in SETTINGS]
    return lambda reports, *more: forks.run("run", release(reports), "--history", history, *settings, *more)


def runs(history):
    return sorted({path.name for path in history.iterdir()} - {"latest", ".vaersmine-alert"})


def test_rotashield_is_news_once_1999_arrives(shared, history, tmp_path):
    def download(*years):
        for year in years:
            shutil.copy(shared / f"vaers/release-2014/{year}VAERSData.zip", tmp_path)

    job = ["run", tmp_path, "--history", history, "--alert", "--set", "report.formats=[]"]
    download(1997, 1998)
    vaersmine.run_history(tmp_path, history, overrides=["report.formats=[]"])
    again = vaersmine_cli(*job)
    assert (again.stdout, again.stderr, len(runs(history))) == ("", "", 1)
    download(1999)
    first_new = vaersmine_cli(*job, status=3).stdout.partition("New to review")[2].splitlines()[1]
    assert "RotaShield" in first_new and "intussusception" in first_new


def test_the_same_content_adds_nothing_however_it_is_packed(add, history, tmp_path):
    add(REPORTS)
    before = snapshot(history)
    path = write_files(tmp_path, {"all.zip": zipped(contents(tmp_path / "data"))}) / "all.zip"
    assert vaersmine.run_history(path, history, overrides=SETTINGS) is None
    assert snapshot(history) == before


def test_alert_is_for_news_alone(command):
    first = command(REPORTS + cluster(5), "--alert")
    assert first.status == 0 and "no earlier run" in first.stdout
    swapped = command(REPORTS + cluster(5, "Syncope", 1100), "--alert")
    assert swapped.status == 3 and "NEW X: syncope" in swapped.stdout and "1 signal gone" in swapped.stdout
    quiet = command(REPORTS + cluster(5, "Syncope", 1100), "--alert")
    assert (quiet.status, quiet.stdout, quiet.stderr) == (0, "", "")
    assert command(REPORTS + cluster(1), "--alert").status == 0
    unasked = command(REPORTS + cluster(5))
    assert unasked.status == 0 and "New to review (1)" in unasked.stdout


def test_an_alert_outlives_a_job_that_dies_after_its_run_joined(command, history, monkeypatch, release):
    command(REPORTS, "--alert")
    job = ["run", release(REPORTS + cluster(5)), "--history", history, "--alert", *(f"--set={one}" for one in SETTINGS)]
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr("vaersmine.rundir.history.History.keep_newest", lambda *_: 1 / 0)
        in_process(*job, "--keep", 5)
    assert len(runs(history)) == 2
    assert "ended before it could give its alert" in in_process(*job, status=3).stdout
    assert in_process(*job).stdout == ""


def test_keep_removes_all_but_the_newest(add, history):
    names = [add(REPORTS + cluster(count))[0].path.name for count in (1, 2, 3)]
    assert runs(history) == names
    assert add(REPORTS + cluster(3), keep=2) is None
    assert runs(history) == names[1:]
    newest, _ = add(REPORTS, keep=1)
    assert runs(history) == [newest.path.name] == [str((history / "latest").readlink())]
    assert "at least 1" in refusal(add, REPORTS, keep=0)


def test_a_change_of_settings_is_named(add):
    add(REPORTS)
    _, news = add(REPORTS, "count.product=type", 'score.methods=["mgps"]', "report.rule=EB05 > 2")
    (note,) = news.warnings
    assert note.startswith("The settings changed") and "score.methods" in note
    assert "count.product from" in note and "name" in note and "type" in note


def test_a_lost_year_is_called_out_first(add, command):
    add(REPORTS)
    kept = [report for report in REPORTS if report.received.year == 2020]
    said = " ".join(command(kept + cluster(5), "--set=count.strata=[]").stdout.split())
    first, _, second = said.partition(" added.")[0].partition("The settings changed")
    assert f"lacks {len(REPORTS) - len(kept)} reports" in first and "all of 2019" in first
    assert "count.strata" in second


def test_many_lost_reports_are_called_out_and_a_few_are_not(add):
    reports = random_reports(200, years=[2020])
    add(reports)
    assert add(reports[2:])[1].warnings == []
    (note,) = add(reports[52:])[1].warnings
    assert "50 of 198 from 2020" in note


def test_reports_that_moved_to_another_file_are_not_lost(add, history, tmp_path):
    add(REPORTS)
    _, news = vaersmine.run_history(write_dump(tmp_path / "one", REPORTS, part=2020), history, overrides=SETTINGS)
    assert news.warnings == []


def test_changes_in_a_watch_list(add, command):
    watch = "report.watch.ours=PRODUCT = 'NEW X'"
    steady, growing = cluster(1, "Syncope", 1100), cluster(2, "Palsy", 1200)
    add(REPORTS + steady + growing[:1] + cluster(1, "Rash"), watch)
    _, news = add(REPORTS + steady + growing + cluster(1), watch)
    assert {item.EVENT: item.NEWS for item in news.watch if "(topic)" not in item.EVENT} == {
        "Myocarditis": "0 to 1 report, new on the list",
        "Palsy": "1 to 2 reports",
        "Rash": "1 to 0 reports, left the list",
    }
    told = command(REPORTS + growing + cluster(1), f"--set={watch}", "--alert")
    assert told.status == 0 and "syncope (1 to 0 reports, left the list)" in told.stdout.partition("Watch lists")[2]


def test_bad_input_leaves_the_history_as_it_was(add, history, tmp_path):
    add(REPORTS)
    before = snapshot(history)
    (tmp_path / "data/2020VAERSVAX.csv").unlink()
    assert "2020VAERSVAX.csv is missing" in refusal(vaersmine.run_history, tmp_path / "data", history, keep=1)
    assert snapshot(history) == before


def test_news_that_could_not_be_told_is_told_next_time(add):
    def mail(run, news):
        raise BrokenPipeError(32, "Broken pipe")

    add(REPORTS)
    refusal(add, REPORTS + cluster(5), tell=mail)
    assert add(REPORTS + cluster(5))[1].has_new_signals


def test_a_lost_link_is_made_again(add, history):
    first, _ = add(REPORTS)
    shutil.rmtree(add(REPORTS + cluster(5))[0].path)
    assert add(REPORTS) is None
    assert (history / "latest").resolve() == first.path


def test_a_damaged_run_is_passed_over_for_the_one_before(add):
    first, _ = add(REPORTS)
    (first.path / "config.toml").write_text("edited")
    second, _ = add(REPORTS + cluster(1))
    (second.path / "scores.parquet").unlink()
    third, news = add(REPORTS + cluster(5))
    assert news.reports_added == 5 and news.has_new_signals
    assert str(second.path) in third.warnings[-1]


def test_a_damaged_manifest_does_not_stop_the_job_or_lose_its_alert(add):
    add(REPORTS)
    second, _ = add(REPORTS + cluster(1))
    (second.path / "manifest.json").write_text((second.path / "manifest.json").read_text()[:200])
    _, news = add(REPORTS + cluster(5))
    assert news.reports_added == 5 and news.has_new_signals


def test_with_no_whole_run_every_signal_is_new(add, command):
    first, _ = add(REPORTS)
    (first.path / "scores.parquet").write_bytes(b"bad block")
    told = command(REPORTS + cluster(5), "--alert")
    assert told.status == 3 and "No earlier run is whole" in told.stdout and "myocarditis" in told.stdout


def test_a_history_named_as_a_run_means_its_newest(add, history):
    add(REPORTS + cluster(2))
    add(REPORTS + cluster(5))
    assert vaersmine.query(history, product="NEW X", kind="PT")["N"].to_list() == [5]


def following_links(history, copy):
    shutil.copytree(history, copy)


def by_zip(history, copy):
    shutil.unpack_archive(shutil.make_archive(copy, "zip", history), copy)


@pytest.mark.parametrize("copy", [following_links, by_zip])
def test_a_history_copied_without_its_link_goes_on(copy, add, release, history, tmp_path):
    first, _ = add(REPORTS)
    copy(history, tmp_path / "copy")
    assert vaersmine.query(tmp_path / "copy/latest").equals(vaersmine.query(history))
    assert vaersmine.run_history(release(REPORTS), tmp_path / "copy", overrides=SETTINGS) is None
    run, news = vaersmine.run_history(release(REPORTS + cluster(5)), tmp_path / "copy", overrides=SETTINGS)
    assert news.reports_added == 5 and news.has_new_signals
    assert runs(tmp_path / "copy") == [first.path.name, run.path.name]
    assert (tmp_path / "copy/latest").resolve() == run.path


def test_notes_in_a_copied_latest_are_kept(add, release, history, tmp_path):
    add(REPORTS)
    following_links(history, tmp_path / "copy")
    (tmp_path / "copy/latest/notes.txt").write_text("mine")
    with pytest.warns(vaersmine.VaersmineWarning, match="files of yours"):
        vaersmine.run_history(release(REPORTS), tmp_path / "copy", overrides=SETTINGS)
    assert [path.read_text() for path in (tmp_path / "copy").glob("latest.edited-*/*")] == ["mine"]


def test_a_fall_in_counted_reports_is_called_out_though_others_arrive(add):
    reports = random_reports(200, years=[2020])
    add(reports, "count.exclude_events=Filler")
    emptied = [replace(report, terms=["Filler"]) for report in reports[:10]]
    more = random_reports(50, years=[2020], first_id=500)
    (note,) = add(emptied + reports[10:] + more, "count.exclude_events=Filler")[1].warnings
    assert "10 of 200 from 2020" in note and "from 200 to 240" in note


@pytest.fixture
def by_another_method(add, history):
    """A history whose one run lists Rash and not Palsy, though today's methods make the opposite of its reports."""
    reports = REPORTS + cluster(5, "Palsy", 1100) + cluster(2, "Rash", 1200)
    add(reports, "report.rule=EVENT = 'Rash'", "report.watch.ours=EVENT = 'Rash'")
    manifest = json.loads((history / "latest/manifest.json").read_text())
    manifest["settings"]["report"] |= {"rule": "PRR > 10 AND N >= 3", "watch": {"ours": "PRR > 10 AND N >= 3"}}
    for stage in ("ingest", "count", "fit", "score", "report"):
        manifest[stage]["program_version"] = "0.1.9"
    (history / "latest/manifest.json").write_text(json.dumps(manifest))
    return reports


@pytest.mark.parametrize("arrivals", [[], cluster(5)])
def test_a_change_of_method_is_no_news(arrivals, by_another_method, add):
    _, news = add(by_another_method + arrivals, "report.watch.ours=PRR > 10 AND N >= 3")
    told = ["Myocarditis"] if arrivals else []
    assert "from version 0.1.9" in news.warnings[0]
    assert [item.TITLE for item in news.new] == ["NEW X: myocarditis and pericarditis"] * len(told)
    assert [item.EVENT for item in news.watch if "(topic)" not in item.EVENT] == told
    assert news.has_new_signals == bool(arrivals)
