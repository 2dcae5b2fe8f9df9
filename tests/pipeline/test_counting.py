import random
from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from pytest import approx

import vaersmine
from tests.support.commands import QUICK
from tests.support.dumps import Report, random_reports, vax_type, write_dump
from tests.support.recount import age_and_sex, by_pair, recount
from vaersmine import VaersmineError
from vaersmine.columns import KEYS
from vaersmine.methods import margins

REPORTS = random_reports(300)

small_dumps = st.lists(
    st.builds(
        Report,
        id=st.just(0),
        products=st.lists(st.sampled_from(["A X", "B X", "C Y"]), min_size=1, max_size=3),
        terms=st.lists(st.sampled_from("pqrstuv"), min_size=1, max_size=7),
        age=st.sampled_from([None, 0, 1.99, 2, 17.9, 18, 65, 104]),
        sex=st.sampled_from("FMU"),
        received=st.dates(date(2019, 12, 1), date(2020, 1, 31)),
        serious=st.booleans(),
        died=st.booleans(),
    ),
    min_size=1,
    max_size=30,
).map(lambda reports: [replace(report, id=number) for number, report in enumerate(reports, start=1)])


def assert_counts(scores, expected):
    rows = by_pair(scores)
    assert rows.keys() == expected.keys()
    for pair, counts in expected.items():
        counts = {name: value for name, value in counts.items() if name != "ids"}
        assert {name: rows[pair][name] for name in counts} == approx(counts, rel=1e-12), pair


@given(reports=small_dumps, stratified=st.booleans())
def test_any_small_dump_is_counted_and_scored_soundly(analyse, reports, stratified):
    scores = analyse(reports, score__stratified_prr=stratified, score__interactions=True, count__dimensions=3).scores
    assert_counts(scores, recount(reports))
    with_year = recount(reports, lambda r: (age_and_sex(r), r.received.year))
    assert {pair: row["E_YEAR"] for pair, row in by_pair(scores).items()} == approx(
        {p: c["E"] for p, c in with_year.items()}
    )
    assert all(scores.select(pl.col(pl.Float64).is_finite().all()).row(0))
    assert (
        scores.filter((pl.col("EB05") <= pl.col("EB95")) & (pl.col("ER05") <= pl.col("ER95"))).height == scores.height
    )
    assert scores.equals(scores.sort(KEYS))


@pytest.mark.parametrize("seed", range(4))
def test_the_order_and_repetition_of_rows_and_files_change_nothing(tmp_path, seed):
    rng = random.Random(seed)
    reports = random_reports(250, seed)
    jumbled = [
        replace(r, products=r.products[::-1] * 2, terms=rng.sample(r.terms * 2, 2 * len(r.terms))) for r in reports
    ]
    jumbled = rng.sample(jumbled + jumbled[:40], len(jumbled) + 40)
    files = list(write_dump(tmp_path / "jumbled", jumbled).iterdir())
    clean = vaersmine.run(write_dump(tmp_path / "clean", reports), tmp_path / "a", overrides=QUICK)
    other = vaersmine.run(rng.sample(files, len(files)), tmp_path / "b", overrides=QUICK)
    assert_frame_equal(other.scores, clean.scores, check_exact=True)
    assert (other.manifest.counted.rows.read, other.manifest.counted.rows.repeated) == (290, 40)


@pytest.mark.parametrize(
    ("settings", "definitions"),
    [
        ({"count__strata": []}, {"stratum_of": lambda r: 0}),
        ({"count__age_bands": [40]}, {"stratum_of": lambda r: age_and_sex(r, [40])}),
        ({"count__strata": ["age"], "count__age_bands": []}, {"stratum_of": lambda r: r.age is None}),
        ({"count__strata": ["year", "died"]}, {"stratum_of": lambda r: (r.received.year, r.died)}),
        ({"count__strata": ["received"]}, {"stratum_of": lambda r: r.received}),
        ({"count__strata": ["onset_days", "state", "dose", "domestic"]}, {"stratum_of": lambda r: r.id % 9}),
        ({"count__product": "type"}, {"products_of": lambda r: map(vax_type, r.products)}),
        (
            {"count__product": "type+manufacturer"},
            {"products_of": lambda r: [p.replace(" ", " / ") for p in r.products]},
        ),
    ],
)
def test_strata_and_product_names(analyse, monkeypatch, settings, definitions):
    monkeypatch.setattr(margins, "BLOCK_CELLS", 100)  # So that events come in several blocks, as with many strata.
    assert_counts(analyse(REPORTS, **settings).scores, recount(REPORTS, **definitions))


@pytest.mark.parametrize(
    ("settings", "keeps"),
    [
        (
            {"reports__received_from": REPORTS[0].received, "reports__received_to": date(2020, 12, 1)},
            lambda r: REPORTS[0].received <= r.received <= date(2020, 12, 1),
        ),
        ({"reports__only_products": ["vax0 m0", "VAX1 M2"]}, lambda r: {"VAX0 M0", "VAX1 M2"} & set(r.products)),
        ({"reports__without_products": ["VAX0 M0"]}, lambda r: "VAX0 M0" not in r.products),
        ({"reports__where": "serious OR sex = 'M'"}, lambda r: r.serious or r.died or r.sex == "M"),
    ],
)
def test_filters(analyse, settings, keeps):
    run, kept = analyse(REPORTS, **settings), list(filter(keeps, REPORTS))
    assert_counts(run.scores, recount(kept))
    assert (run.manifest.counted.rows.counted, run.manifest.counted.rows.filtered) == (len(kept), 300 - len(kept))


def test_every_row_is_accounted_for(analyse):
    reports = [
        Report(1, ["A X"], ["p"]),
        Report(1, ["A X"], ["q"], order=2),
        Report(2, ["A X"], ["p"], cells={"STATE": "FR"}),
        Report(3, ["A X"], ["p"], age=5),
        Report(4, ["A X"], ["p"], age=None),
        Report(5, [], ["p"]),
        Report(6, ["A X"], []),
        Report(7, ["A X"], ["Normal test"]),
        Report(8, ["A X"], ["Normal test", "q"]),
    ]
    run = analyse(reports, reports__where="age >= 18", count__exclude_events=["normal TEST"])
    assert run.manifest.counted.rows.model_dump() == {
        "read": 9, "repeated": 0, "follow_up": 1, "foreign": 1, "filtered": 1,
        "filter_unknown": 1, "no_vaccine": 1, "no_term": 2, "duplicate": 0, "counted": 2,
        "broken": 0, "earlier_version": 0, "deleted": 0,
    }  # fmt: skip
    assert run.scores.select("EVENT", "N").rows() == [("p", 1), ("q", 1)]


def test_a_merged_case_has_the_items_and_outcomes_of_all_its_reports(analyse):
    reports = [
        Report(1, ["A X"], ["p"], age=1),
        Report(1, ["A X", "B X"], ["p", "q"], age=40, order=2, died=True),
        Report(2, ["B X"], ["q"], order=3),
        Report(3, ["A X"], ["q"], age=1),
    ]
    merged = [Report(1, ["A X", "B X"], ["p", "q"], age=1, died=True), *reports[2:]]
    assert_counts(analyse(reports, reports__follow_ups="merge").scores, recount(merged))
    assert_counts(analyse(reports).scores, recount([reports[0], reports[3]]))


def test_a_filter_that_leaves_nothing_names_itself(analyse):
    with pytest.raises(VaersmineError, match=r"No report is left.*reports\.where"):
        analyse(REPORTS, reports__where="age > 200")
    with pytest.raises(VaersmineError, match='Nearest: "VAX0 M0"'):
        analyse(REPORTS, reports__only_products=["VAX0 MO"])


def test_a_name_that_matches_nothing_is_reported_with_the_nearest(analyse):
    run = analyse(
        REPORTS, count__exclude_events=["Trem 01"], report__hide_events=["Term 2"], reports__where="state <> 'HO'"
    )
    said = "\n".join(run.warnings)
    assert 'count.exclude_events: "Trem 01" matches nothing. Nearest: "Term 01"' in said
    assert 'report.hide_events: "Term 2" matches nothing' in said
    assert '"HO" matches nothing' in said


def test_spellings_of_one_name_are_counted_together(analyse):
    spellings = [("A X", "Fever"), ("A X", "Fever"), ("a  x", "FEVER"), ("A X.", "Fever.")]
    reports = [Report(i, [product], [term]) for i, (product, term) in enumerate(spellings, start=1)]
    assert analyse(reports).scores.select("PRODUCT", "EVENT", "N").rows() == [("A X", "Fever", 4)]
