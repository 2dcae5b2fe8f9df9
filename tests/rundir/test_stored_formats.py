"""What a released version stored still opens. Each folder of tests/stored has a run, a history and their input.

The input is invented: 60 reports of 2019, then 28 of 2020, of which the 8 from ID 100 have NEW X and Late.
"""

import shutil
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import vaersmine
from tests.support.commands import PROJECT, vaersmine_cli
from tests.support.dumps import Report, write_dump

PAIR = {"product": "NEW X", "event": "Late"}


@pytest.fixture(params=sorted(folder.name for folder in (PROJECT / "tests/stored").glob("format-*")))
def stored(request, tmp_path):
    return shutil.copytree(PROJECT / "tests/stored" / request.param, tmp_path / "stored", symlinks=True)


@pytest.mark.parametrize("folder", ["run", "history/latest"])
def test_look_ups_work(stored, folder):
    assert vaersmine.query(stored / folder, **PAIR).select("N", "PRR_B", "PRR_D").row(0) == (8, 0, 80)
    cases = vaersmine.cases(stored / folder, **PAIR, subset="women")
    assert cases.select("VAERS_ID", "narrative").rows() == [(100 + i, f"Story {i}: café") for i in range(8)]
    assert sum(row["N"] for row in vaersmine.explain(stored / folder, **PAIR)["strata"]) == 8


def test_the_new_look_ups_work(stored):
    assert vaersmine.tabulate(stored / "run", **PAIR, by="quarter,alone")["N"].sum() == 8
    assert vaersmine.groups(stored / "run").columns == ["GROUP", "KIND", "MEMBER", "REPORTS"]
    if (stored / "run/findings.parquet").exists():
        assert vaersmine.findings(stored / "run", standing="all")["TITLE"].is_not_null().all()
        assert vaersmine.brief(stored / "history")["reports_added"] > 0


def test_two_runs_compare(stored):
    first = min((stored / "history").glob("2*"))
    row = vaersmine.diff(first, stored / "run", all_pairs=True).filter(SUBSET="all", EVENT="Late")
    assert row.select("N_OLD", "N_ADDED", "N_NEW").rows() == [(0, 8, 8)]


def test_the_later_stages_run_again_from_the_stored_tables(stored):
    before = pl.read_parquet(stored / "run/scores.parquet")
    vaersmine.report(stored / "run", overrides={"report.formats": ["html", "xlsx"]})
    vaersmine.count(stored / "run", overrides={"count.dimensions": 2})
    vaersmine.fit(stored / "run")
    counts = ["SUBSET", "PRODUCT", "EVENT", "EVENT_KIND", "N", "E"]
    own = (pl.col("PRODUCT_KIND") != "class") & (pl.col("EVENT_KIND") != "topic")
    assert_frame_equal(
        vaersmine.score(stored / "run").scores.filter(own).select(counts), before.filter(own).select(counts)
    )


def test_the_history_goes_on(stored):
    write_dump(stored / "input", [Report(300 + i, ["NEW X"], ["Late"], received=date(2021, 1, 1)) for i in range(2)])
    _, news = vaersmine.run_history(stored / "input", stored / "history", stored / "settings.toml")
    assert [item.NEWS for item in news.watch if item.SUBSET == "all"] == ["8 to 10 reports"]
    assert news.new == []
    assert len(list((stored / "history").glob("2*"))) == 3
    job = ["run", stored / "input", "--history", stored / "history", "-c", stored / "settings.toml"]
    assert vaersmine_cli(*job).stdout == ""
