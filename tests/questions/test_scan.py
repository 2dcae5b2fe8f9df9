"""`scan` finds what is planted, and little else."""

import random
from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import pytest
from pytest import approx

import vaersmine
from tests.support.analysis import run_on
from tests.support.commands import in_process
from tests.support.dumps import Report
from vaersmine import VaersmineError

STATES = ["OH", "TX", "CA", "NY", "FL", "WA", "MN", "GA", "PA", "AZ"]
TERMS = [f"Term {i:02}" for i in range(40)]


def ordinary_report(rng, number, product):
    """Lots go with the month, and so does "Seasonal". "Elderly" goes with age, whatever the product."""
    received, age = date(2020, 2, 1) + timedelta(days=rng.randrange(200)), rng.randrange(12, 90)
    given = received - timedelta(days=20)
    terms = {*rng.choices(TERMS, [1 / (k + 2) ** 1.5 for k in range(40)], k=3)}
    terms |= {"Seasonal"} if given.month == 3 and rng.random() < 0.5 else set()
    lot = f"{given.month}{rng.choice('ABCDEFGH')}01"
    cells = {product: {"VAX_LOT": lot, "VAX_DOSE_SERIES": rng.choice([1, 1, 2, 3])}}
    return Report(
        number,
        [product],
        sorted(terms),
        age,
        rng.choice("FFMMU"),
        received,
        cells={"STATE": rng.choice(STATES)},
        vax_cells=cells,
    )


def planted(rng, report):
    lot, more = report.vax_cells[report.products[0]]["VAX_LOT"], []
    if report.age >= 65 and rng.random() < 0.2:
        more.append("Elderly")
    if report.products == ["A X"]:
        more += ["Heart"] * (rng.random() < (0.2 if 18 <= report.age < 30 and report.sex == "M" else 0.004))
        more += ["Abscess"] * (rng.random() < (0.5 if lot == "4B01" else 0.01))
        if lot == "5C01" and rng.random() < 0.5:
            report = replace(report, cells={"STATE": "VT"})
            more.append("Storage")
        spelling = rng.choice([lot] * 12 + [lot.lower(), f"Lot {lot}", lot.replace("0", "O")])
        report.vax_cells["A X"]["VAX_LOT"] = spelling
    return replace(report, terms=[*report.terms, *more])


@pytest.fixture(scope="module")
def reports():
    rng = random.Random(1)
    return [planted(rng, ordinary_report(rng, i, "A X" if i % 3 else "B X")) for i in range(6000)]


@pytest.fixture(scope="module")
def run(reports, tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("scan"), reports, score__methods=["mgps"]).path


def test_what_is_planted_is_found_and_nothing_else(run):
    rows = vaersmine.scan(run, product="A X")
    assert set(rows["BY", "VALUE", "EVENT", "CAUTIONS"].rows()) == {
        ("age,sex", "[18,30),M", "Heart", None),
        ("age,sex", "[65,...),F", "Elderly", None),
        ("age,sex", "[65,...),M", "Elderly", None),
        ("vax_lot", "4B01", "Abscess", None),
        ("vax_lot", "5C01", "Storage", "batch"),
    }
    assert rows.columns[-6:] == ["Q_VALUE", "PRR_OTHERS", "CAUTIONS", "MAIN_CLASS", "N_MAIN_CLASS", "PRR_WITHOUT"]


def test_a_row_equals_a_recount(run, reports):
    def counts(product):
        known = [r for r in reports if r.products == [product] and r.sex != "U"]
        group = [r for r in known if r.age >= 65 and r.sex == "F"]
        n = sum("Elderly" in r.terms for r in group)
        n_versus, versus = sum("Elderly" in r.terms for r in known) - n, len(known) - len(group)
        return n, len(group), n_versus, versus, n / len(group) / (n_versus / versus)

    rows = vaersmine.scan(run, product="A X", by="age,sex", event="Elderly")
    assert rows.height == 10
    row = rows.filter(VALUE="[65,...),F").select("N", "REPORTS", "N_VERSUS", "REPORTS_VERSUS", "PRR", "PRR_OTHERS")
    assert row.row(0) == approx((*counts("A X"), counts("B X")[-1]))


def test_naming_an_event_changes_no_figure(run):
    found = vaersmine.scan(run, product="A X", by="vax_lot").filter(EVENT="Abscess")
    assert vaersmine.scan(run, product="A X", by="vax_lot", event="Abscess").filter(VALUE="4B01").equals(found)
    assert vaersmine.cases(run, product="A X", event="Abscess", where="vax_lot = '4B01'").height == found["N"].item()


def test_chance_alone_seldom_lists_anything(tmp_path):
    """Each product is a seeded trial. Age, sex, dose and, within a month, lot have nothing to do with the terms."""
    rng, trials = random.Random(2), [f"P{i:02} X" for i in range(20)]
    reports = [ordinary_report(rng, i, trials[i % 20]) for i in range(12_000)]
    run = run_on(tmp_path, reports, score__methods=["mgps"]).path
    listing = pl.concat(vaersmine.scan(run, product=product)["BY"].unique() for product in trials)
    assert all(count <= 2 for _, count in listing.value_counts().rows())


def test_the_table(run):
    shown = in_process("scan", "-d", run, "--product", "A X").stdout
    text = " ".join(shown.split())
    assert max(map(len, shown.splitlines())) <= 80
    assert "Storage (batch)" in text
    assert "N_SERIOUS" not in text, "with no outcome in thousands of reports, seriousness is unknown"
    assert text.count("not risks") == text.count("how many doses a lot had") == 1


def test_nothing_to_scan(run):
    with pytest.raises(VaersmineError, match="nothing to scan"):
        vaersmine.scan(run, product="A X", where="age > 200")
    with pytest.warns(vaersmine.VaersmineNotice, match="vax_site gives no comparison"):
        assert vaersmine.scan(run, product="A X", by="vax_site").is_empty()


def test_myocarditis_in_young_men_and_a_lot_from_one_state(run_covid):
    rows = vaersmine.scan(run_covid.path, product=["moderna", "pfizer"], by="age,sex").filter(VALUE="[18,30),M")
    first = rows.select("EVENT", "N", "REPORTS", "N_VERSUS", "REPORTS_VERSUS", "PRR").row(0)
    assert first == ("Myocarditis", 16, 860, 30, 38486, approx(23.87, abs=0.005))
    lots = vaersmine.scan(run_covid.path, product="moderna", by="vax_lot")
    n, cautions = lots.filter(VALUE="011J20A", EVENT="Product storage error")["N", "CAUTIONS"].row(0)
    assert n >= 59 and cautions == "batch"
