import polars as pl
import pytest
from pydantic import ValidationError

from tests.support.dumps import Report, random_reports
from vaersmine.review.term_kinds import classify_terms
from vaersmine.settings import ReportSettings
from vaersmine.sources.vaers.vaccines import targets_of

TARGETS = {
    "Shingrix": targets_of("VARZOS", "ZOSTER (SHINGRIX)"),
    "Zostavax": targets_of("VARZOS", "ZOSTER LIVE (ZOSTAVAX)"),
    "Moderna": targets_of("COVID19", "COVID19 (COVID19 (MODERNA))"),
    "Fluzone": targets_of("FLU3", "INFLUENZA (SEASONAL) (FLUZONE)"),
    "Ipol": targets_of("IPV", "POLIO VIRUS, INACT. (IPOL)"),
}


def judged(product, event, event_kind="PT", overrides=None):
    pair = pl.DataFrame({"PRODUCT": [product], "EVENT": [event], "EVENT_KIND": [event_kind]})
    return classify_terms(pair, TARGETS, overrides or {}).select("TERM_KIND", "TARGET").row(0)


@pytest.mark.parametrize(
    ("product", "event", "expected"),
    [
        ("Shingrix", "Herpes zoster", ("failure", None)),
        ("Zostavax", "Herpes zoster", ("clinical", "live")),
        ("Moderna", "Herpes zoster", ("clinical", None)),
        ("Moderna", "COVID-19 pneumonia", ("failure", None)),
        ("Moderna", "SARS-CoV-2 test positive", ("failure", None)),
        ("Moderna", "SARS-CoV-2 antibody test positive", ("test", None)),
        ("Moderna", "Exposure to SARS-CoV-2", ("exposure", None)),
        ("Fluzone", "Influenza", ("failure", None)),
        ("Fluzone", "Influenza like illness", ("clinical", None)),
        ("Ipol", "Poliomyelitis post vaccine", ("clinical", None)),
        ("Aspirin", "Influenza", ("clinical", None)),
    ],
)
def test_a_disease_is_a_failure_only_of_a_vaccine_that_prevents_and_cannot_cause_it(product, event, expected):
    assert judged(product, event) == expected


def test_a_set_of_terms_is_clinical_whatever_its_name():
    assert judged("Moderna", "COVID-19", "SMQ narrow") == judged("Moderna", "Medication error", "group")
    assert judged("Moderna", "COVID-19", "SMQ narrow") == ("clinical", None)


def test_the_users_kinds_have_the_last_word():
    overrides = ReportSettings(term_kinds={"Clinical": "covid-19", "empty": ["PAIN"]}).term_kinds
    assert [judged("Moderna", event, overrides=overrides)[0] for event in ("COVID-19", "Pain")] == ["clinical", "empty"]


@pytest.mark.parametrize(
    ("kinds", "message"),
    [({"clinic": ["Pain"]}, "no kind of term"), ({"test": ["Pain"], "empty": ["pain"]}, "under both test and empty")],
)
def test_an_unknown_kind_or_a_term_of_two_kinds_is_refused(kinds, message):
    with pytest.raises(ValidationError, match=message):
        ReportSettings(term_kinds=kinds)


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("name", {"VARZOS (SHINGRIX)": "failure", "VARZOS (ZOSTAVAX)": "target", "Both": "target", "New": "failure"}),
        ("type", {"VARZOS": "target"}),
        ("type+manufacturer", {"VARZOS / (SHINGRIX)": "failure", "VARZOS / (ZOSTAVAX)": "target"}),
    ],
)
def test_the_findings_know_what_a_brand_a_type_or_a_group_prevents(analyse, by, expected):
    brands = ["VARZOS (SHINGRIX)", "VARZOS (ZOSTAVAX)"]
    planted = [Report(9000 + number, [brands[number % 2]], ["Herpes zoster"]) for number in range(40)]
    groups = {"Both": brands, "New": brands[:1]} if by == "name" else {}
    run = analyse(
        random_reports(400) + planted,
        count={"product": by},
        groups={"products": groups},
        report={"term_kinds": {"test": ["Herpes zooster"]}},
    )
    zoster = pl.read_parquet(run.path / "findings.parquet").filter(EVENT="Herpes zoster")
    target = pl.col("CAUTIONS").str.contains("target")
    assert (
        dict(zoster.select("PRODUCT", pl.when(target).then(pl.lit("target")).otherwise("TERM_KIND")).rows()) == expected
    )
    assert any('report.term_kinds.test: "Herpes zooster" matches nothing' in warning for warning in run.warnings)
