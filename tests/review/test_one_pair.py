"""A pair that is judged on its own gets what the findings give it."""

import pytest

import vaersmine
from tests.support.commands import snapshot
from tests.support.dumps import write_dump
from tests.support.planted import DOUBTED, TRUE
from vaersmine.review.one_pair import judge_pair
from vaersmine.rundir.current_result import read_current
from vaersmine.rundir.table_names import Table

ONLY_IN_A_LIST = dict.fromkeys(["FINDING", "LEAD", "STANDING", "TITLE", "STORY", "RISING"])


def judged(folder, pair):
    def judge(run):
        return judge_pair(run, run.read(Table.SCORES).filter(PRODUCT=pair[0], EVENT=pair[1]).row(0, named=True))

    return read_current(folder, "score", judge)


@pytest.fixture(scope="module")
def without_a_report(planted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    vaersmine.ingest(write_dump(folder / "dump", planted), folder / "run")
    for stage in (vaersmine.count, vaersmine.fit, vaersmine.score):
        stage(folder / "run")
    return folder / "run"


@pytest.mark.parametrize("pair", [TRUE, *DOUBTED.values()], ids=lambda pair: " ".join(pair))
def test_afresh_as_stored(planted_run, without_a_report, pair):
    before = snapshot(without_a_report)
    stored, afresh = judged(planted_run.path, pair), judged(without_a_report, pair)
    assert stored["FINDING"] is not None
    assert afresh.pop("checks") == stored.pop("checks")
    assert afresh.pop("views") == [pytest.approx(view) for view in stored.pop("views")]
    assert afresh == pytest.approx(stored | ONLY_IN_A_LIST)
    assert snapshot(without_a_report) == before


def test_a_pair_that_is_no_signal_has_views_and_no_doubts(planted_run):
    facts = judged(planted_run.path, ("VAX5 M5", "Ache 07"))
    assert (facts["STANDING"], facts["DOUBTS"], facts["TERM_KIND"]) == (None, None, "clinical")
    assert [view["VIEW"] for view in facts["views"]] == ["run", "age", "year", "serious"]
    assert facts["WHY"].endswith("That makes no signal.")
