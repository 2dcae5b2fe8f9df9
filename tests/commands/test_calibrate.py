import io
from collections import Counter
from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from pytest import approx

import vaersmine
from tests.support import scenarios
from tests.support.commands import in_process
from tests.support.dumps import Report
from tests.support.results import refusal, visible
from vaersmine.methods.reports import Reports
from vaersmine.rundir.current_result import read_current


def by_list(table):
    return {name: figures for name, *figures in table.rows()}


def test_observed_is_the_runs_lists_and_a_planted_risk_is_beyond_chance(analyse):
    reports = [replace(r, received=date(2019 + r.id % 2, 3, 1)) for r in scenarios.masked_risk()]
    watch = {"rule": "EVENT = 'Term 00'", "with year": "EB05_YEAR > 2"}
    run = analyse(reports, report__watch=watch, report__hide_events=["Term 00"], count__over_time="year")
    before = visible(run.path)
    table = vaersmine.calibrate(run.path, shuffles=2)
    watched = run.table("watch.parquet").filter(SUBSET="all")["WATCH"].to_list()
    assert table.columns == ["LIST", "OBSERVED", "EXPECTED", "LOWEST", "HIGHEST"]
    assert table.rows() == [
        ("rule", run.signals.filter(SUBSET="all").height, 0, 0, 0),
        ("rule at any look", run.signals.n_unique(["PRODUCT", "EVENT"]), 0, 0, 0),
        ("rgps_only", run.table("rgps_only.parquet").height, 0, 0, 0),
        ("pattern", 0, 0, 0, 0),
        ("rule", watched.count("rule"), 10, 10, 10),
        ("with year", watched.count("with year"), 0, 0, 0),
    ]
    assert table.remove(LIST="pattern")["OBSERVED"].min() > 0
    assert visible(run.path) == before


def test_a_crude_score_keeps_what_the_strata_explain(analyse):
    settings = {
        "report__rule": "PRR025 > 3",
        "report__watch": {"adjusted": "IC025 > 1"},
        "score__methods": ["prr", "ic"],
    }
    table = by_list(vaersmine.calibrate(analyse(scenarios.age_only(), **settings).path, shuffles=3))
    assert table == {"rule": [1, 1, 1, 1], "pattern": [0, 0, 0, 0], "adjusted": [0, 0, 0, 0]}


def test_expected_counts_equal_those_of_all_permutations(analyse):
    # Of four reports, two have A and two have x. Two of six arrangements put both x with one product.
    reports = [
        Report(i, [product], [term], received=date(year, 1, 1))
        for i, (product, term, year) in enumerate(
            [("A X", "x", 2019), ("A X", "x", 2020), ("B X", "y", 2020), ("B X", "y", 2020)], 1
        )
    ]
    rule = {
        "report__rule": "EVENT = 'x' AND (N = 2 OR PRR_D = 0)",
        "score__methods": ["ic"],
        "count__over_time": "year",
    }
    table = by_list(vaersmine.calibrate(analyse(reports, **rule).path, shuffles=100))
    assert table["rule"] == [1, approx(1 / 3, abs=0.15), 0, 1]
    # The first look also passes wherever the first report has x: in three of six, of which one is counted already.
    assert table["rule at any look"] == [1, approx(4 / 6, abs=0.15), 0, 1]


def test_a_shuffle_moves_whole_sets_of_events_within_the_strata_and_the_subset(analyse):
    result = analyse(scenarios.age_only()[:500], count__subsets={"women": "sex = 'F'"}, count__strata=["age"])
    run = read_current(result.path, "score", lambda run: run)
    reports, (old, sex) = Reports.of_run(run), run.case_fields(["age", "sex"]).get_columns()
    before, after = (
        [tuple(row) for row in one.cases(True).events.toarray()]
        for one in (reports, reports.shuffled(run.manifest.counted.subsets[1], seed=0))
    )
    assert Counter(zip(old, sex, before, strict=True)) == Counter(zip(old, sex, after, strict=True))
    moved = Counter(one for one, a, b in zip(sex, before, after, strict=True) if a != b)
    assert moved["M"] == 0
    assert moved["F"] > 200


@pytest.mark.parametrize("format", ["table", "csv"])
def test_the_command_repeats_itself_and_says_what_it_measures(demo_run, format):
    printed = in_process("calibrate", "-d", demo_run.path, "--shuffles", "2", "--format", format)
    said = " ".join((printed.stdout if format == "table" else printed.stderr).split())
    assert "no bias of reporting" in said
    assert "crude PRR" in said
    if format == "csv":
        assert pl.read_csv(io.StringIO(printed.stdout)).equals(vaersmine.calibrate(demo_run.path, shuffles=2))


def test_no_shuffle_is_refused(demo_run):
    assert "shuffles cannot be 0" in refusal(vaersmine.calibrate, demo_run.path, shuffles=0)
    assert "--shuffles" in in_process("calibrate", "-d", demo_run.path, "--shuffles", "0", status=2).stderr
