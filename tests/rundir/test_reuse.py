"""Stages are reused by content, and the same input and settings give the same bytes."""

import json
import os
import shutil

import pytest

import vaersmine
from tests.support.commands import snapshot, vaersmine_cli
from tests.support.dumps import random_reports, write_dump
from tests.support.results import pair_counts, recount, refusal, tables
from tests.support.saving import contents, write_files, zipped

REPORTS = random_reports(400)
STAGES = ["ingest", "count", "fit", "score", "report"]
SETTINGS = ['report.formats=["csv"]', "report.rule=RR > 1.2", "count.subsets.serious=serious"]


@pytest.fixture
def data(tmp_path):
    return write_dump(tmp_path / "data", REPORTS)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    return vaersmine.run(write_dump(folder / "data", REPORTS), folder / "run", overrides=SETTINGS).path


@pytest.fixture
def folder(first, tmp_path):
    return shutil.copytree(first, tmp_path / "run")


def stages_run(inputs, folder, *more):
    return vaersmine.run(inputs, folder, overrides=[*SETTINGS, *more]).stages_run


def test_stage_by_stage_and_from_the_config_equal_run(first, data, tmp_path):
    folder = vaersmine.ingest(data, tmp_path / "steps", overrides=SETTINGS).path
    shutil.rmtree(data)
    for stage in STAGES[1:]:
        assert getattr(vaersmine, stage)(folder).stages_run == [stage]
    again = vaersmine.run(run_dir=tmp_path / "again", config=first / "config.toml")
    assert tables(folder) == tables(first) == tables(again.path)
    assert again.warnings == []
    assert again.scores.filter(SUBSET="all")["N"].sum() == recount(REPORTS).total()


def test_an_unchanged_run_touches_no_file(data, folder):
    stages_run(data, folder)
    before = {path: path.stat().st_ino for path in folder.rglob("*")}
    assert stages_run(data, folder) == []
    assert {path: path.stat().st_ino for path in folder.rglob("*")} == before


@pytest.mark.parametrize(
    ("change", "stage"),
    [
        ("ingest.narratives=false", "ingest"),
        ("groups.events.Both=['Term 00', 'Term 01']", "count"),
        ("reports.where=age > 3", "count"),
        ("fit.squash=false", "fit"),
        ("score.stratified_prr=true", "score"),
        ("report.rule=N > 3", "report"),
    ],
)
def test_a_setting_reruns_its_stage_and_those_after(change, stage, data, folder):
    assert stages_run(data, folder, change) == STAGES[STAGES.index(stage) :]


def test_a_result_never_hands_out_the_tables_of_a_later_call(data, tmp_path):
    earlier = vaersmine.run(data, tmp_path / "run", overrides=SETTINGS)
    scores = earlier.scores
    vaersmine.report(tmp_path / "run", overrides=["report.rule=N > 0"])
    assert earlier.scores.equals(scores)
    with pytest.raises(vaersmine.VaersmineError, match=r"A later call replaced signals\.parquet"):
        _ = earlier.signals
    with pytest.raises(vaersmine.VaersmineError, match=r"left no triples\.parquet"):
        earlier.table("triples.parquet")

    later = vaersmine.run(data, tmp_path / "run", overrides=[*SETTINGS, "count.strata=[]"])
    assert not later.scores.equals(scores)
    with pytest.raises(vaersmine.VaersmineError, match=r"A later call replaced scores\.parquet"):
        _ = earlier.scores


def test_other_bytes_of_the_same_size_and_time_are_seen(data, folder):
    stages_run(data, folder)
    path = data / "2020VAERSSYMPTOMS.csv"
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"Term 00", b"Term 99", 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert vaersmine.run(data, folder, overrides=SETTINGS).scores.filter(EVENT="Term 99").height > 0


def test_moved_or_repacked_input_is_reused(first, data, folder, tmp_path):
    path = write_files(tmp_path, {"all.zip": zipped(contents(data))}) / "all.zip"
    assert stages_run(data, folder) == stages_run(path, folder) == []
    assert [file["path"] for file in json.loads((folder / "manifest.json").read_text())["inputs"]] == [str(path)]
    assert tables(folder) == tables(first)


@pytest.mark.parametrize(("name", "stage"), [("tables/counts.parquet", "count"), ("signals.csv", "report")])
def test_a_changed_result_is_made_again(name, stage, first, data, folder):
    (folder / name).write_bytes(b"edited")
    assert stages_run(data, folder)[0] == stage
    (aside,) = folder.rglob("*.edited-*")
    assert tables(folder) == tables(first) | {aside.relative_to(folder).as_posix(): b"edited"}


def test_the_run_directory_is_enough_once_the_input_has_gone(data, folder, tmp_path):
    stages_run(data, folder)
    shutil.rmtree(data)
    data.symlink_to(tmp_path / "on a disk that is not there")
    assert vaersmine.report(folder, overrides=["report.rule=N > 0"]).stages_run == ["report"]
    pair, n = {"product": "VAX0 M0", "event": "Term 00"}, recount(REPORTS)["VAX0 M0", "Term 00"]
    assert vaersmine.query(folder, **pair)["N"].item() == vaersmine.cases(folder, **pair).height == n


def test_a_rerun_says_how_the_input_has_changed(data, folder, tmp_path):
    stages_run(data, folder)
    write_dump(data, [report for report in REPORTS[9:] if report.received.year == 2020])
    write_dump(data, random_reports(5, years=[2021], first_id=1000))
    (warning,) = vaersmine.run(run_dir=tmp_path / "again", config=folder / "config.toml").warnings
    assert "no longer what the manifest" in warning and "2019" not in warning
    assert "2020VAERSDATA.csv changed" in warning and "2021VAERSVAX.csv is new" in warning


def test_file_order_and_workers_change_no_byte(first, data, tmp_path, monkeypatch):
    monkeypatch.setattr("vaersmine.parallel.WORKERS", 7)
    stages_run(sorted(data.iterdir(), reverse=True), tmp_path / "other")
    assert tables(tmp_path / "other") == tables(first)


@pytest.mark.parametrize(
    ("threads", "place"),
    [
        ("1", {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TZ": "Pacific/Kiritimati"}),
        ("5", {"LC_ALL": "de_DE.UTF-8", "TZ": "America/St_Johns"}),
    ],
)
def test_threads_locale_and_time_zone_change_no_byte(threads, place, first, tmp_path):
    names = ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "PYTHONHASHSEED")
    vaersmine_cli("run", "-c", first / "config.toml", "-d", tmp_path, env=dict.fromkeys(names, threads) | place)
    assert tables(tmp_path) == tables(first)


def test_a_newer_format_is_refused_and_left_alone(data, folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}, separators=(",", ":")))
    before = snapshot(folder)
    for said in (refusal(vaersmine.query, folder), refusal(vaersmine.fit, folder), refusal(stages_run, data, folder)):
        assert "format version 99" in said and "Upgrade" in said
    assert snapshot(folder) == before


@pytest.mark.parametrize("spoil", [lambda text: text[:200], lambda text: text.replace('"squash"', '"squish"')])
def test_a_damaged_manifest_is_named(spoil, folder):
    (folder / "manifest.json").write_text(spoil((folder / "manifest.json").read_text()))
    assert "manifest.json is damaged" in refusal(vaersmine.query, folder)


@pytest.mark.parametrize("name", ["my files (copy) [2]*", "year=2020", "données 数据 %20 #1"])
def test_any_folder_name_will_do(name, tmp_path):
    data = write_dump(tmp_path / name / name, REPORTS[:60])
    done = vaersmine.run(data, tmp_path / name, overrides={"report.formats": []})
    assert pair_counts(done) == recount(REPORTS[:60])
    found = vaersmine.cases(done.path, product="VAX0 M0", event="Term 00")
    assert found.height == recount(REPORTS[:60])["VAX0 M0", "Term 00"]
    assert vaersmine.run(run_dir=done.path, config=done.path / "config.toml").stages_run == []


def test_a_name_that_is_not_text_may_be_inside_the_input_but_not_in_a_path_given(data, tmp_path):
    latin = os.fsdecode(b"donn\xe9es")
    write_files(tmp_path / "outer" / latin, contents(data) | {"other.zip": b"no zip"})
    assert vaersmine.ingest(tmp_path / "outer", tmp_path / "run").manifest.ingested.reports == 400
    assert "UTF-8 locale" in refusal(vaersmine.ingest, data, tmp_path / latin)


def test_a_download_that_lost_reports_is_warned_of_without_a_history_too(tmp_path):
    reports = random_reports(100, years=[2019])

    def run_on(kept):
        data = write_dump(tmp_path / "data", reports[:kept])
        return vaersmine.run(data, tmp_path / "run", overrides=["report.formats=[]", "score.methods=mgps"]).warnings

    assert run_on(100) == run_on(91) == []
    (warning,) = run_on(81)
    assert "10 of 91 from 2019" in warning
