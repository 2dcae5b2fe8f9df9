"""What the findings of the real releases must show."""

import polars as pl
import pytest

import vaersmine
from tests.support.commands import QUICK
from tests.support.findings import assert_well_formed, findings_of, row_of

MMR, DRYVAX = "MEASLES + MUMPS + RUBELLA (MMR II)", "SMALLPOX (DRYVAX)"
MODERNA, PFIZER = "COVID19 (COVID19 (MODERNA))", "COVID19 (COVID19 (PFIZER-BIONTECH))"
ORIMUNE = "POLIO VIRUS, ORAL (ORIMUNE)"


@pytest.fixture(scope="module")
def old(run_2014):
    return findings_of(run_2014)


@pytest.fixture(scope="module")
def covid(run_covid):
    return findings_of(run_covid)


ESTABLISHED = [
    "Rotavirus vaccines: intussusception",
    "Non-live influenza vaccines: Guillain-Barre syndrome",
    "Smallpox vaccines: myocarditis and pericarditis",
    "MMR vaccines: thrombocytopenia",
]
MRNA = "COVID-19 mRNA vaccines: myocarditis and pericarditis"


def first_titles(rows, count):
    return set(rows.filter("LEAD", STANDING="review")["TITLE"][:count])


def test_established_reactions_are_among_the_first_ten_stories(old, covid):
    assert first_titles(old, 10) >= {*ESTABLISHED, "Oral polio vaccines: poliomyelitis"}
    assert first_titles(covid, 10) >= {*ESTABLISHED, MRNA}
    assert old.filter("LEAD", STANDING="review").height <= 260
    assert covid.filter("LEAD", STANDING="review").height <= 200


def test_the_first_year_of_the_covid_19_vaccines(shared, tmp_path):
    rows = findings_of(vaersmine.run(shared / "vaers/covid-through-2021", tmp_path, overrides=QUICK))
    assert first_titles(rows, 10) >= {*ESTABLISHED, MRNA, "Janssen COVID-19: cerebral venous thrombosis"}
    assert rows.filter("LEAD", STANDING="review").height <= 240
    assert vaersmine.tabulate(tmp_path, where="died", by="year")["N"].to_list() == [183, 171, 5779]
    # The figures of an independent trial of the rules.
    for day, ratio, window in (("2021-02-14", 3.0, (3, 4)), ("2021-04-11", 2.2, (3, 5))):
        rows = findings_of(vaersmine.run(run_dir=tmp_path, overrides={"reports.received_to": day}))
        row = row_of(rows, ("COVID-19 mRNA vaccines", "Myocarditis and pericarditis (topic)"))
        assert MRNA in first_titles(rows, 15)
        assert (row["FOUND_BY"], round(row["DOSE_RATIO"], 1), row["ONSET_FROM"], row["ONSET_TO"]) == (
            "pattern",
            ratio,
            *window,
        )


@pytest.mark.parametrize(("event", "fewest"), [("Autism", 7), ("Sudden infant death syndrome", 8)])
def test_refuted_associations_are_doubted_with_the_reason(old, event, fewest):
    rows = old.filter(EVENT=event)
    assert rows.height >= fewest
    assert set(rows["STANDING"]) == {"doubted"}
    assert rows["WHY"].str.contains(r"But .*(over a year after|closely matched age|lawyer|same years|also have)").all()


def test_particular_pairs_of_1990_to_2006(old):
    febrile = row_of(old, (MMR, "Febrile convulsion"))
    assert (febrile["STANDING"], febrile["CAUTIONS"]) == ("review", "age")
    assert "late" in row_of(old, (MMR, "Autism"))["DOUBTS"]
    bystander = row_of(old, ("DTAP (ACEL-IMUNE)", "Intussusception"))
    assert "bystander" in bystander["DOUBTS"]
    assert "RotaShield" in bystander["WHY"]
    assert row_of(old, (ORIMUNE, "Poliomyelitis"))["CAUTIONS"] == "target"


def test_particular_pairs_of_2019_to_2021(covid):
    assert row_of(covid, ("ROTAVIRUS (ROTATEQ)", "Intussusception"))["FINDING"] <= 10
    myocarditis = row_of(covid, (MODERNA, "Myocarditis"))
    for row in (myocarditis, row_of(covid, (PFIZER, "Anaphylactic reaction"))):
        assert row["STANDING"] == "review"
        assert "dominant" in row["CAUTIONS"]
    assert myocarditis["TITLE"] == MRNA
    assert "batch" in row_of(covid, ("HIB (NO BRAND NAME)", "Splenomegaly"))["DOUBTS"]


def test_no_test_error_or_failure_is_in_review(covid):
    review = covid.filter(STANDING="review")
    assert set(review["TERM_KIND"]) == {"clinical", "result"}
    named = r"^(Vaccination failure|Drug ineffective)$|X-ray$|Product storage|dose administered| normal$"
    assert covid["EVENT"].str.contains(named).sum() > 20
    assert not review["EVENT"].str.contains(named).any()
    assert not {(MODERNA, "COVID-19"), (PFIZER, "COVID-19")} & set(review.select("PRODUCT", "EVENT").rows())
    assert row_of(covid, (PFIZER, "COVID-19"))["TERM_KIND"] == "failure"


@pytest.mark.parametrize("name", ["run_2014", "run_covid"])
def test_at_most_half_as_many_findings_to_review_as_candidates(shared, request, name):
    run = request.getfixturevalue(name)
    assert_well_formed(run)
    rows = findings_of(run)
    assert 2 * rows.filter("LEAD", STANDING="review").height <= rows.height


def test_review_keeps_the_positive_controls_and_sheds_negative_ones(shared, old, covid):
    kept = {"positive": [], "negative": []}
    controls = pl.read_csv(shared / "reference/vaccine-controls.csv").filter("SPECIFIC")
    for truth, products, events in controls.select("TRUTH", "PRODUCTS", "EVENTS").rows():
        for rows in (old, covid):
            pairs = rows.filter(pl.col("PRODUCT").is_in(products.split("|")), pl.col("EVENT").is_in(events.split("|")))
            if not pairs.is_empty():
                kept[truth].append("review" in pairs["STANDING"])
    assert len(kept["positive"]) >= 15
    assert len(kept["negative"]) >= 8
    assert sum(kept["positive"]) >= 0.9 * len(kept["positive"])
    assert sum(kept["negative"]) <= 0.6 * len(kept["negative"])


def test_onsets_are_those_of_an_independent_trial(old, covid):
    myocarditis = row_of(old, (DRYVAX, "Myocarditis"))
    assert myocarditis["ONSET_P"] == pytest.approx(0.005, abs=0.001)
    febrile = row_of(old, (MMR, "Febrile convulsion"))
    assert febrile["SUPPORTS"] == "onset"
    assert 5 <= febrile["ONSET_FROM"] < febrile["ONSET_TO"] <= 12, "the second week, as in Barlow and others (2001)"
    for pair in ((MMR, "Autism"), (ORIMUNE, "Sudden infant death syndrome")):
        assert row_of(old, pair)["ONSET_P"] > 0.01
