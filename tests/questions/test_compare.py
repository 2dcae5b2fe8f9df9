"""`compare`, against statsmodels on plain lists of reports."""

from dataclasses import replace

import polars as pl
import pytest
from pytest import approx
from scipy.stats import chi2, false_discovery_control, fisher_exact
from statsmodels.stats.contingency_tables import StratifiedTable

import vaersmine
from tests.support.analysis import run_on
from tests.support.commands import in_process
from tests.support.dumps import Report, random_reports
from vaersmine import VaersmineError, VaersmineNotice

REPORTS = [replace(report, dose=str(1 + report.id % 2)) for report in random_reports(1500, terms=12)]
A, B = "VAX0 M0", "VAX1 M2"
COLUMNS = "EVENT EVENT_KIND N REPORTS N_VERSUS REPORTS_VERSUS PRR PRR025 PRR975 PRR_CRUDE PRR_CHISQ P_VALUE Q_VALUE"
COLUMNS += " ROR ROR025 ROR975 MAIN_CLASS N_MAIN_CLASS PRR_WITHOUT"


def band(report):
    return None if report.age is None else sum(report.age >= edge for edge in (2, 6, 18, 65))


def by_age_and_sex(report):
    return band(report), report.sex


def expected_row(event, on_side, on_other, stratum):
    sides = [
        [r for r in REPORTS if on_side(r) and not on_other(r)],
        [r for r in REPORTS if on_other(r) and not on_side(r)],
    ]

    def table(key):
        return [
            [sum(stratum(r) == key and (event in r.terms) == has for r in side) for has in (True, False)]
            for side in sides
        ]

    tables = [table(key) for key in {stratum(r) for r in sides[0]} & {stratum(r) for r in sides[1]}]
    n, n_versus = (sum(event in r.terms for r in side) for side in sides)
    return {
        "N": n,
        "REPORTS": len(sides[0]),
        "N_VERSUS": n_versus,
        "REPORTS_VERSUS": len(sides[1]),
        "PRR": StratifiedTable(tables).riskratio_pooled,
        "PRR_CRUDE": n / len(sides[0]) / (n_versus / len(sides[1])),
        "PRR_CHISQ": StratifiedTable(tables).test_null_odds(correction=True).statistic,
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("compare"), REPORTS).path


@pytest.mark.parametrize(
    ("question", "on_side", "on_other", "stratum"),
    [
        ({}, lambda r: A in r.products, lambda r: A not in r.products, by_age_and_sex),
        ({"versus": B}, lambda r: A in r.products, lambda r: B in r.products, by_age_and_sex),
        (
            {"versus": B, "where": "year = 2020"},
            lambda r: A in r.products and r.received.year == 2020,
            lambda r: B in r.products and r.received.year == 2020,
            by_age_and_sex,
        ),
        (
            {"where": "vax_dose = 2", "versus_where": "vax_dose = 1"},
            lambda r: A in r.products and r.dose == "2",
            lambda r: A in r.products and r.dose == "1",
            by_age_and_sex,
        ),
        (
            {"where": "sex = 'M'", "versus_where": "sex = 'F'"},
            lambda r: A in r.products and r.sex == "M",
            lambda r: A in r.products and r.sex == "F",
            band,
        ),
    ],
)
def test_sides_and_ratios(run, question, on_side, on_other, stratum):
    rows = vaersmine.compare(run, product=A, **question)
    assert rows.columns == COLUMNS.split()
    assert rows["PRR025"].drop_nulls().is_sorted(descending=True)
    for event in ("Term 00", "Term 05"):
        expected = expected_row(event, on_side, on_other, stratum)
        assert rows.filter(EVENT=event).select(*expected).row(0, named=True) == approx(expected)


def test_within_each_value(run):
    rows = vaersmine.compare(run, product=A, by="SEX", event="Term 01")
    assert rows["BY", "VALUE"].rows() == [("sex", "F"), ("sex", "M"), ("sex", "U")]
    expected = expected_row(
        "Term 01", lambda r: A in r.products and r.sex == "M", lambda r: A not in r.products and r.sex == "M", band
    )
    assert rows.filter(VALUE="M").select(*expected).row(0, named=True) == approx(expected)
    ages = vaersmine.compare(run, product=A, by="age", event="Term 01")["VALUE"].to_list()
    assert ages == ["[0,2)", "[2,6)", "[6,18)", "[18,65)", "[65,...)", "unknown"]


def test_q_is_of_the_whole_comparison(run):
    question = {"product": A, "where": "age < 2"}
    rows = vaersmine.compare(run, **question)
    tested = rows.filter(pl.col("N") >= 3)
    assert 3 < tested.height < rows.height
    could_have_been = rows.filter(pl.col("N") < 3, pl.col("N") + pl.col("N_VERSUS") >= 3).height
    assert could_have_been
    expected = false_discovery_control([*tested["P_VALUE"], *[1] * could_have_been])[: tested.height]
    assert tested["Q_VALUE"].to_list() == approx(expected)
    assert rows["Q_VALUE"].count() == tested.height
    assert vaersmine.compare(run, **question, event="Term 00").equals(rows.filter(EVENT="Term 00"))


@pytest.mark.parametrize(("product", "versus"), [("A X", "B X"), ("B X", "A X")])
def test_p_is_exact_enough_for_small_counts_and_the_chi_squares_for_large(analyse, product, versus):
    counts = {"Rare": (3, 1), "Absent": (0, 30), "Common": (30, 300)}
    reports = [
        Report(1 + 100 * at + i, [name], ["Filler", *(event for event, n in counts.items() if i < n[at])])
        for at, (name, size) in enumerate([("A X", 50), ("B X", 1000)])
        for i in range(size)
    ]
    rows = vaersmine.compare(analyse(reports, count__strata=[]).path, product=product, versus=versus)
    p = dict(rows.select("EVENT", "P_VALUE").iter_rows())
    table = {event: [[a, 50 - a], [b, 1000 - b]] for event, (a, b) in counts.items()}
    for event, tail in (("Rare", "greater"), ("Absent", "less")):
        exact = 2 * fisher_exact(table[event], tail).pvalue
        assert exact <= p[event] < 1.1 * exact
    assert p["Common"] == approx(chi2.sf(StratifiedTable([table["Common"]]).test_null_odds(True).statistic, 1))


def test_reports_on_both_sides_are_counted(run):
    both = sum(A in r.products and B in r.products for r in REPORTS)
    with pytest.warns(VaersmineNotice, match=f"on both sides: {both} reports"):
        vaersmine.compare(run, product=A, versus=B)


def test_an_event_of_one_side_only(analyse):
    reports = [Report(i, ["A X"], ["own", "shared"]) for i in range(4)]
    reports += [Report(10 + i, ["B X"], ["shared" if i else "theirs"]) for i in range(300)]
    run = analyse(reports, score__stratified_prr=True)
    rows = {row["EVENT"]: row for row in vaersmine.compare(run.path, product="A X").to_dicts()}
    assert rows["own"]["PRR"] == approx(4.5 / 5 / (0.5 / 301))
    assert rows["own"]["PRR025"] == approx(run.scores.filter(EVENT="own")["PRR025"].item())
    assert (rows["theirs"]["N"], rows["theirs"]["PRR"], rows["theirs"]["PRR025"]) == (0, 0, 0)


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"where": "age > 200"}, f"no reports of {A} where age > 200"),
        ({"versus": A}, "on the other side too"),
        ({"versus": B, "where": "age < 2", "versus_where": "year = 1900"}, f"no reports of {B} where year = 1900"),
        ({"where": "year = 2019", "versus_where": "year = 2020", "by": "year"}, "within any value of year"),
        ({"by": "agee"}, 'no field "agee". Nearest: "age"'),
    ],
)
def test_nothing_to_compare(run, question, cause):
    with pytest.raises(VaersmineError, match=cause):
        vaersmine.compare(run, product=A, **question)


def test_the_sides_name_their_subset(analyse):
    run = analyse(REPORTS[:100], count__subsets={"women": "sex = 'F'"}).path
    said = in_process("compare", "-d", run, "--product", A, "--subset", "women", "--format", "csv").stderr
    own = sum(A in r.products and r.sex == "F" for r in REPORTS[:100])
    assert f'{own} reports of {A}, in the subset "women"' in said


def test_sides_that_share_no_stratum(analyse):
    run = analyse([Report(1, ["A X"], ["p"], age=1), Report(2, ["B X"], ["p"], age=70)]).path
    with pytest.raises(VaersmineError, match="share no stratum of age and sex"):
        vaersmine.compare(run, product="A X")


@pytest.mark.parametrize("more", [[], ["--by", "age"], ["--by", "age", "--event", "term 00"]])
def test_the_table_says_what_is_compared(run, more):
    shown = in_process("compare", "-d", run, "--product", A, *more).stdout
    own = [r for r in REPORTS if A in r.products]
    assert f"{len(own):,} reports of {A}" in shown
    assert f"{len(REPORTS) - len(own):,} reports without {A}" in shown
    assert " ".join(shown.split()).count("not risks") == 1
    assert "N_SERIOUS" in shown
    assert max(map(len, shown.splitlines())) <= 80
    serious = vaersmine.compare(run, product=A, event="Term 00", columns="N_SERIOUS").item()
    assert serious == sum("Term 00" in r.terms and (r.serious or r.died) for r in own)


@pytest.mark.parametrize(
    ("question", "counts", "ratios"),
    [
        (
            {
                "product": ["moderna", "pfizer"],
                "where": "vax_dose = 2",
                "versus_where": "vax_dose = 1",
                "event": "Myocarditis",
            },
            (24, 5964, 17, 29958),
            (6.848, 3.716),
        ),
        (
            {"product": "moderna", "versus": "pfizer", "event": "Injection site erythema"},
            (2199, 19395, 430, 23609),
            (6.010, 5.430),
        ),
        (
            {"product": "pfizer", "versus": "shingrix", "where": "age >= 65", "event": "Pulmonary embolism"},
            (46, 4136, 3, 11057),
            (30.74, 10.28),
        ),
    ],
)
def test_the_reference_figures(run_covid, question, counts, ratios):
    row = vaersmine.compare(run_covid.path, **question)
    assert row["N", "REPORTS", "N_VERSUS", "REPORTS_VERSUS"].row(0) == counts
    assert row["PRR", "PRR025"].row(0) == approx(ratios, rel=5e-4)


def test_a_class_that_gives_most_of_the_other_side_is_named_with_the_ratio_without_it(analyse):
    def some(product, reports, with_event, first):
        return [Report(first + i, [product], ["Carditis" if i < with_event else "Ache"]) for i in range(reports)]

    run = analyse(some("A X", 100, 10, 0) + some("POX X", 50, 14, 100) + some("C X", 500, 5, 200)).path
    row = vaersmine.compare(run, product="A X", event="Carditis").row(0, named=True)
    assert (row["MAIN_CLASS"], row["N_MAIN_CLASS"], row["PRR_WITHOUT"]) == ("POX X", 14, approx(10))
    assert row["ROR"] == approx((10 / 90) / (19 / 531))
