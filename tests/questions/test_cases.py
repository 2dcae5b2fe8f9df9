"""`cases`, against the reports as they were written."""

import io
import json
from dataclasses import replace

import polars as pl
import pytest

import vaersmine
from tests.support.analysis import run_on
from tests.support.commands import in_process
from tests.support.dumps import Report, random_reports
from vaersmine import VaersmineError, VaersmineWarning

REPORTS = [
    replace(report, text=f"Story {report.id}: " + ("a RASH came" if report.id % 7 == 0 else "nothing"))
    for report in random_reports(200)
]
ODD_ONES = [
    Report(301, ["A X", "B X"], ["Fever"], vax_cells={"A X": {"VAX_DOSE_SERIES": 2, "VAX_LOT": "ab-10"}}),
    Report(302, ["A X", "B X"], ["Fever"], vax_cells={"B X": {"VAX_DOSE_SERIES": 2, "VAX_LOT": "AB10"}}),
    Report(302, ["A X"], ["Fever"], order=2, text="later a rash"),
    Report(303, ["A X"], ["Fever"], cells={"STATE": "FR"}),
    Report(304, ["A X"], []),
    Report(305, ["A X"], ["Fever"], order=2),
    Report(306, ["A X"], ["Fever"], sex="M", vax_cells={"A X": {"VAX_LOT": "Lot AB 10"}}),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("cases"), REPORTS + ODD_ONES, count__subsets={"women": "sex = 'F'"}).path


@pytest.mark.parametrize(
    ("question", "meets"),
    [
        ({"product": ["VAX0 M0", "VAX1 M2"]}, lambda r: {"VAX0 M0", "VAX1 M2"} & set(r.products)),
        ({"event": ["Term 01", "Term 02"]}, lambda r: {"Term 01", "Term 02"} & set(r.terms)),
        (
            {"product": "VAX0 M0", "event": "Term 00", "where": "age >= 18"},
            lambda r: "VAX0 M0" in r.products and "Term 00" in r.terms and (r.age or 0) >= 18,
        ),
        ({"text": "rash|hives"}, lambda r: r.id % 7 == 0),
        ({"text": "rash", "subset": "women"}, lambda r: r.id % 7 == 0 and r.sex == "F"),
        ({"text": "rash", "event": "Term 00", "not_coded": True}, lambda r: r.id % 7 == 0 and "Term 00" not in r.terms),
        ({"id": [9, "0003"]}, lambda r: r.id in (3, 9)),
    ],
)
def test_any_mix_of_options(run, question, meets):
    expected = [report.id for report in REPORTS if meets(report)]
    assert expected
    assert vaersmine.cases(run, **question)["VAERS_ID"].to_list() == expected


@pytest.mark.parametrize(
    ("product", "where", "ids"),
    [
        ("A X", "vax_dose = 2", [301]),
        ("B X", "vax_dose = 2", [302]),
        ("A X", "dose = 2", [301, 302]),
        (None, "vax_dose = 2", [301, 302]),
        ("A X", "vax_lot = 'A-B10'", [301, 306]),
        ("A X", "vax_lot LIKE 'ab-%'", [301]),
    ],
)
def test_vaccine_fields_are_those_of_the_named_product(run, product, where, ids):
    assert vaersmine.cases(run, product=product, where=where)["VAERS_ID"].to_list() == ids


def test_a_row_shows_its_products_own_fields(run):
    rows = vaersmine.cases(run, product="A X", columns="VAERS_ID,dose,vax_dose,vax_lot").rows()
    assert rows == [(301, 2, 2, "ab-10"), (302, 2, 1, None), (306, 1, 1, "Lot AB 10")]


def test_merged_follow_ups_are_searched(analyse):
    merged = analyse(ODD_ONES, reports__follow_ups="merge").path
    assert vaersmine.cases(merged, text="rash")["VAERS_ID"].to_list() == [302]


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ({"id": 303}, r"303 was left out \(foreign\): reports.foreign = true"),
        ({"id": 304}, r"304 was left out \(without a term"),
        ({"id": 305}, r"305 was left out \(follow-up"),
        ({"id": 999}, "999 is not in the input"),
        ({"id": 306, "subset": "women"}, '306 is not in the subset "women"'),
        ({"id": 306, "product": "B X"}, "306 is counted, but does not meet"),
    ],
)
def test_a_missing_id_gets_the_reason(run, question, reason):
    with pytest.warns(VaersmineWarning, match=reason):
        assert vaersmine.cases(run, **question).is_empty()


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"text": "a(b"}, "unclosed group"),
        ({"text": r"(a)\1"}, "backreferences are not supported"),
        ({"text": "(a{999}){999}"}, "exceeds size limit"),
        ({"text": " "}, "--text is empty"),
        ({"text": "rash", "not_coded": True}, "Name it with --event"),
        ({"id": "12a"}, "not a whole number"),
        ({"where": "vax_dos = 1"}, "vax_dose"),
    ],
)
def test_bad_questions(run, question, cause):
    with pytest.raises(VaersmineError, match=cause):
        vaersmine.cases(run, **question)


def test_a_pattern_that_would_backtrack_for_ever_ends(analyse):
    run = analyse([Report(1, ["A X"], ["p"], text="a" * 5000 + "!")]).path
    assert vaersmine.cases(run, text="(a+)+$").is_empty()


def test_no_match_in_a_run_without_narratives_has_the_usual_columns(analyse):
    run = analyse(ODD_ONES, ingest__narratives=False).path
    assert vaersmine.cases(run, where="age > 500").equals(vaersmine.cases(run).clear())


@pytest.mark.parametrize(("not_coded", "ids"), [(False, [1]), (True, [3])])
def test_an_excluded_event_is_still_on_its_counted_reports(analyse, not_coded, ids):
    reports = [Report(1, ["A X"], ["Pain", "Rash"]), Report(2, ["A X"], ["Pain"]), Report(3, ["A X"], ["Rash"])]
    run = analyse(reports, count__exclude_events=["Pain"]).path
    assert vaersmine.cases(run, event="Pain", not_coded=not_coded)["VAERS_ID"].to_list() == ids


def test_a_run_without_narratives_says_so(analyse):
    with pytest.raises(VaersmineError, match="no narratives"):
        vaersmine.cases(analyse(ODD_ONES, ingest__narratives=False).path, text="rash")


def test_the_table_shows_the_words_around_each_match(analyse):
    text = "Start. " + "filler " * 40 + "then a RASH came. " + "padding " * 40 + "the rash went"
    shown = " ".join(
        in_process("cases", "-d", analyse([Report(1, ["A X"], ["p"], text=text)]).path, "--text", "rash").stdout.split()
    )
    assert "filler then a RASH came. padding" in shown
    assert "padding the rash went" in shown
    assert "Start." not in shown


def test_batches_make_one_csv_and_one_json(run, monkeypatch):
    monkeypatch.setattr("vaersmine.commands.cases._CASES_AT_ONCE", 17)
    expected = [(report.id, report.text) for report in REPORTS]
    ask = ("cases", "-d", run, "--text", "story", "--format")
    assert pl.read_csv(io.StringIO(in_process(*ask, "csv").stdout))["VAERS_ID", "narrative"].rows() == expected
    assert [(row["VAERS_ID"], row["narrative"]) for row in json.loads(in_process(*ask, "json").stdout)] == expected


def test_narratives_of_anaphylaxis_without_the_code(run_january):
    run = run_january.path
    assert vaersmine.cases(run, text="anaphyla").height == 124
    assert vaersmine.cases(run, text="anaphyla", event="anaphyla", not_coded=True).height == 30
