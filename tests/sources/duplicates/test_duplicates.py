import json
import random
from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import pytest

import vaersmine
from tests.sources.duplicates.fit_weights import fit_weights
from tests.sources.duplicates.known_links import ingest_unlinked, precision_and_recall
from tests.support.dumps import Report, write_dump
from vaersmine.rundir.current_result import read_current
from vaersmine.sources.duplicates import linking

DAY = date(2020, 3, 2)
COMPLAINTS = ["Syncope", "Dizziness", "Nausea", "Pallor", "Headache"]


def report(id, terms, age=44, sex="F", state="OH", given=DAY, delay=5, product="FLU A", **more):
    cells = {"STATE": state, "VAX_DATE": f"{given:%m/%d/%Y}", "ONSET_DATE": f"{given:%m/%d/%Y}", "NUMDAYS": 0}
    return Report(id, [product], terms, age, sex, given + timedelta(delay), cells=cells, **more)


def others(rng):
    """A year of people who have nothing to do with each other."""
    terms = COMPLAINTS + [f"Term {number}" for number in range(100)]
    return [
        report(
            id,
            rng.sample(terms, rng.randint(1, 4)),
            rng.randrange(90),
            rng.choice("FM"),
            rng.choice(["CA", "TX", "NY", "FL", "PA", "IL", "GA", "NC", "MI", "WA"]),
            date(2020, 1, 1) + timedelta(rng.randrange(300)),
            rng.randrange(60),
            rng.choice(["FLU A", "HEP B", "TD C"]),
        )
        for id in range(1000, 2000)
    ]


def links_in(run_dir):
    reports = pl.read_parquet(run_dir / "tables/reports.parquet").drop_nulls("duplicate_of")
    return dict(reports.select("VAERS_ID", "duplicate_of").rows())


@pytest.fixture
def links(tmp_path):
    def links(planted):
        vaersmine.ingest(write_dump(tmp_path / "dump", planted + others(random.Random(0))), tmp_path / "run")
        return {id: earliest for id, earliest in links_in(tmp_path / "run").items() if id < 1000}

    return links


def test_each_report_of_a_case_names_the_one_received_first(links):
    terms = ["Myelitis", "Paralysis"]
    case = [report(1, terms, delay=90), report(2, terms), report(3, [*terms, "Pain"], age=None, delay=40)]
    sent_twice = [report(id, ["Urticaria", "Wheezing"], state="VT") for id in (11, 12)]
    often = [report(id, terms, state="ME", delay=99 - id) for id in range(21, 29)]
    assert links(case + sent_twice + often) == {1: 2, 3: 2, 12: 11} | dict.fromkeys(range(21, 28), 28)


def test_a_brother_and_a_sister_and_a_second_dose_are_no_duplicates(links):
    terms = ["Myelitis", "Paralysis"]
    later = report(3, terms, given=DAY + timedelta(30))
    assert links([report(1, terms), report(2, terms, sex="M", delay=30), later]) == {}


@pytest.mark.parametrize("days_to_report", [1, 30])
@pytest.mark.parametrize(
    ("people", "ages", "sexes", "complaints"),
    [(30, range(18, 24), "M", 5), (25, [11, 12], "F", 3), (20, [11], "F", 2), (15, range(75, 95), "FM", 2)],
    ids=["recruits", "class", "class of one age", "home"],
)
def test_people_vaccinated_together_are_no_duplicates(links, people, ages, sexes, complaints, days_to_report):
    rng = random.Random(1)
    crowd = [
        report(id, rng.sample(COMPLAINTS[:complaints], 2), rng.choice(ages), rng.choice(sexes), delay=delay)
        for id, delay in enumerate(rng.choices(range(days_to_report), k=people), start=1)
    ]
    assert links(crowd) == {}


def test_an_error_in_handling_does_not_make_two_children_one(links):
    assert links([report(id, ["Product storage error", "No adverse event"], age=3) for id in (1, 2)]) == {}


def test_a_huge_block_gives_a_few_pairs_for_each_report(links, monkeypatch):
    looked_at = []
    matches = linking.Chance.matches
    monkeypatch.setattr(linking.Chance, "matches", lambda *args: looked_at.append(len(args[1])) or matches(*args))
    assert links([report(id, ["Syncope"]) for id in range(1, 900)]) == {}
    assert 900 < sum(looked_at) < 20 * 900


def test_a_follow_up_is_no_duplicate_of_its_own_case(links):
    first = report(1, ["Myelitis", "Paralysis"])
    assert links([first, replace(first, order=2, received=DAY + timedelta(50))]) == {}


@pytest.mark.parametrize(
    ("settings", "counted"),
    [
        ({}, [2]),
        ({"reports.follow_ups": "merge"}, [2]),
        ({"reports.received_from": "2020-03-20"}, [3]),
        ({"reports.where": "duplicate_of IS NOT NULL OR VAERS_ID >= 1000"}, [3]),
    ],
)
def test_drop_counts_the_earliest_report_of_a_case_among_those_that_the_run_keeps(tmp_path, settings, counted):
    case = [report(id, ["Myelitis", "Paralysis"], delay=delay) for id, delay in ((1, 90), (2, 5), (3, 40))]
    follow_up = replace(case[2], order=2, received=DAY + timedelta(200))
    dump = write_dump(tmp_path / "dump", [*case, follow_up, *others(random.Random(0))])
    vaersmine.ingest(dump, tmp_path / "run")
    accounts = {}
    for choice in ("keep", "drop"):
        vaersmine.count(tmp_path / "run", overrides=settings | {"reports.duplicates": choice})
        accounts[choice] = read_current(tmp_path / "run", "count", lambda run: run.manifest.counted.rows).model_dump()
    cases = pl.read_parquet(tmp_path / "run/tables/cases.parquet")["VAERS_ID"]
    assert cases.filter(cases < 1000).to_list() == counted
    keep, drop = accounts.values()
    assert (keep["duplicate"], drop["duplicate"]) == (0, keep["counted"] - drop["counted"])
    assert sum(drop.values()) == 2 * drop["read"]


@pytest.fixture(scope="module")
def unlinked(shared, tmp_path_factory):
    return ingest_unlinked(shared / "vaers/release-2025", tmp_path_factory.mktemp("unlinked"))


def test_the_links_that_cdc_made_are_found(unlinked):
    precision, recall = precision_and_recall(unlinked)
    assert precision >= 0.82
    assert recall >= 0.70


def test_the_shipped_weights_are_those_that_the_fit_gives(unlinked):
    shipped = json.loads(linking.WEIGHTS.read_text(encoding="utf-8"))
    assert read_current(unlinked, "ingest", fit_weights) == pytest.approx(shipped, abs=0.011)


def test_known_duplicates_of_2021_are_found(run_january):
    assert links_in(run_january.path).items() >= {962307: 920545, 955329: 953470}.items()
