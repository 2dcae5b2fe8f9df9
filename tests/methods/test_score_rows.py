"""Whether a pair passes, goes with year or rests on few reports is decided once, and stored."""

from datetime import date

import polars as pl
import pytest

from tests.pipeline.test_subsets import REPORTS
from vaersmine.columns import KEYS
from vaersmine.outputs.signal_lists import SignalLists
from vaersmine.rundir.current_result import read_current


def test_every_listed_pair_of_a_real_release_is_judged(run_2014):
    lists = read_current(run_2014.path, "report", SignalLists.read)
    for rows in (lists.signals, lists.rgps_only):
        assert rows["PASSES"].equals(rows["EB05"] > 2)
        assert rows["GOES_WITH_YEAR"].equals((rows["EB05"] > 2) & (rows["EB05_YEAR"] <= 2))
        assert rows["FEW_COMPARISONS"].equals(rows["PRR_B"] < 5)
    assert run_2014.signals.columns == run_2014.scores.columns


@pytest.mark.parametrize("only", ["SUBSET = 'all'", "SUBSET <> 'women'"])
def test_periods_pass_a_rule_that_asks_for_the_whole(analyse, only):
    run = analyse(
        REPORTS,
        count__over_time="quarter",
        count__subsets={"women": "sex = 'F'"},
        score__methods="mgps",
        report__rule=f"EB05 > 2 AND {only}",
    )
    passing = read_current(run.path, "report", SignalLists.read).judgements.filter("PASSES")
    expected = run.scores.filter(pl.col("EB05") > 2, pl.col("SUBSET") != "women")
    assert set(passing.select(KEYS).rows()) == set(expected.select(KEYS).rows())
    first = min(name for name in passing["SUBSET"] if name != "all")
    assert set(run.signals["FIRST_SIGNAL"]) == {date.fromisoformat(first.removeprefix("to "))}
