"""Named subsets and periods: each is a whole analysis."""

from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import vaersmine
from tests.support.analysis import run_on
from tests.support.commands import PROJECT
from tests.support.dumps import Report, random_reports
from vaersmine import VaersmineError
from vaersmine.columns import KEYS, PAIR_KEYS

EVERYTHING = {
    "score__stratified_prr": True,
    "score__interactions": True,
    "count__dimensions": 3,
    "groups__products": {"Two": ["VAX0 M0", "VAX1 M3"]},
    "groups__events": {"Either": ["Term 07", "Late"]},
}


def reports_with_a_late_signal():
    def planted(report):
        often = "VAX0 M0" in report.products and report.received >= date(2020, 4, 1)
        return ["Late"] * (report.id % (1 if often else 100) == 0)

    return [replace(report, terms=report.terms + planted(report)) for report in random_reports(2500, terms=40)]


REPORTS = reports_with_a_late_signal()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    subsets = {"women": "sex = 'F'", "adults": "age >= 18"}
    periods = {"count__over_time": "quarter", "count__over_time_from": date(2019, 8, 15)}
    return run_on(tmp_path_factory.mktemp("whole"), REPORTS, count__subsets=subsets, **periods, **EVERYTHING)


@pytest.mark.parametrize(
    ("subset", "same_reports"),
    [
        ("women", {"reports__where": "sex = 'F'"}),
        ("adults", {"reports__where": "age >= 18"}),
        ("to 2019-09-30", {"reports__received_to": date(2019, 9, 30)}),
        ("to 2020-06-30", {"reports__received_to": date(2020, 6, 30)}),
        ("all", {}),
    ],
)
def test_a_subset_equals_a_run_on_its_reports_alone(analyse, whole, subset, same_reports):
    alone = analyse(REPORTS, **same_reports, **EVERYTHING)
    assert alone.prior["SOURCE"][0] == "fitted"
    assert whole.scores.equals(whole.scores.sort(KEYS))
    for name in ("scores", "prior", "interactions", "triples"):
        ours, theirs = whole.table(f"{name}.parquet").filter(SUBSET=subset), alone.table(f"{name}.parquet")
        assert theirs.height
        assert_frame_equal(ours.drop("SUBSET"), theirs.drop("SUBSET"), check_exact=True)


def test_first_signal_is_the_first_period_that_passes(analyse):
    run = analyse(REPORTS, count__over_time="quarter", count__subsets={"women": "sex = 'F'"})
    late = {"PRODUCT": "VAX0 M0", "EVENT": "Late"}
    passing = run.scores.filter(pl.col("EB05") > 2, pl.col("SUBSET").str.starts_with("to"), **late)["SUBSET"]
    assert passing.min() == "to 2020-06-30"
    first = dict(run.signals.filter(**late).select("SUBSET", "FIRST_SIGNAL").rows())
    assert (first["all"], first["women"]) == (date(2020, 6, 30), None)
    assert "FIRST_SIGNAL" not in run.scores.columns


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ("year", {"to 2019-12-31": 2, "to 2020-12-31": 3}),
        ("month", {"to 2019-12-31": 2, "to 2020-01-31": 3}),
        ("week", {"to 2019-12-29": 1, "to 2020-01-05": 2, "to 2020-01-12": 2, "to 2020-01-19": 3}),
    ],
)
def test_periods_end_with_the_calendar(analyse, period, expected):
    days = [date(2019, 12, 29), date(2019, 12, 31), date(2020, 1, 13)]
    run = analyse([Report(i, ["A X"], ["p"], received=day) for i, day in enumerate(days, 1)], count__over_time=period)
    assert dict(run.scores.select("SUBSET", "N").rows()) == {"all": 3, **expected}


def test_a_start_after_the_last_report_is_refused(analyse):
    with pytest.raises(VaersmineError, match="over_time_from is after the last report"):
        analyse(REPORTS[:20], count__over_time="year", count__over_time_from=date(2030, 1, 1))


def test_empty_and_tiny_subsets_are_reported(analyse):
    run = analyse(REPORTS, count__subsets={"nobody": "age > 200", "few": "died AND age < 1"}, **EVERYTHING)
    assert set(run.scores["SUBSET"]) == {"all", "few"}
    notes = "\n".join(run.manifest.notes())
    assert 'empty, so they have no rows: "nobody"' in notes
    assert "default prior" in notes and '"few"' in notes
    assert run.manifest.counted.subsets[-1].condition_unknown == sum(report.age is None for report in REPORTS)


def test_the_fda_sheet_has_every_subsets_eb05_for_pairs_that_pass_in_any(tmp_path):
    run = vaersmine.run(
        PROJECT / "sample_data", tmp_path, PROJECT / "configs/fda-weekly.toml", {"report.formats": "csv"}
    )
    sheet, scores = pl.read_csv(tmp_path / "signals_by_subset.csv"), run.scores
    passing = scores.filter(pl.col("EB05") > 2).select(PAIR_KEYS).unique()
    expected = scores.join(passing, on=PAIR_KEYS).pivot("SUBSET", index=PAIR_KEYS, values="EB05")
    assert sheet.width == 4 + 11
    assert passing.height >= 5
    sheet = sheet.rename(lambda name: name.removeprefix("EB05_")).select(expected.columns)
    assert_frame_equal(sheet, expected, check_row_order=False)


def test_a_rule_that_asks_for_the_whole_still_gets_its_first_signal(analyse):
    settings = {"count__over_time": "year", "score__methods": "mgps", "report__rule": "EB05 > 2 AND SUBSET = 'all'"}
    assert analyse(REPORTS, **settings).signals.select("SUBSET", "EVENT", "FIRST_SIGNAL").rows() == [
        ("all", "Late", date(2020, 12, 31))
    ]


def test_a_subset_may_have_any_name(tmp_path):
    overrides = ['count.subsets."age >=  65"=age >= 65', "report.formats=[]"]
    vaersmine.run(PROJECT / "sample_data", tmp_path, overrides=overrides)
    assert set(vaersmine.query(tmp_path, where="SUBSET = 'Age >=  65'")["SUBSET"]) == {"age >= 65"}
