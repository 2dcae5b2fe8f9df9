import math
import random
from collections import Counter
from dataclasses import replace
from datetime import date

import openpyxl
import polars as pl
import pytest
from statsmodels.stats.contingency_tables import Table

import vaersmine
from tests.support.analysis import run_on
from tests.support.commands import in_process
from tests.support.dumps import Report, random_reports
from tests.support.results import refusal

REPORTS = [
    replace(
        r,
        terms=[term.replace("Term 03", "Syncope") for term in r.terms],
        vax_cells={p: {"VAX_DOSE_SERIES": 1 + len(p + r.sex) * r.id % 3} for p in r.products[1:]},
    )
    for r in random_reports(500)
]
CONDITIONS = {
    "sex": "sex = '{}'",
    "year": "year = {}",
    "quarter": "quarter = '{}'",
    "vax_dose": "vax_dose = {}",
    "alone": "alone = {}",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("tabulate"), REPORTS).path


@pytest.mark.parametrize("seed", range(12))
def test_every_count_agrees_with_cases(run, seed):
    rng = random.Random(seed)
    by = rng.sample([*CONDITIONS, "product", "event"], rng.randint(1, 3))
    named = {"product": rng.choice([None, "VAX1"]), "event": rng.choice([None, "Term 01"])}
    where = rng.choice(["TRUE", "age >= 18", "vax_dose < 3"])
    rows = vaersmine.tabulate(run, by=by, where=where, **named).to_dicts()
    for row in rng.sample(rows, min(3, len(rows))):
        own = " AND ".join([where, *(CONDITIONS[name].format(row[name]) for name in by if name in CONDITIONS)])
        product, event = (row.get(name, named[name]) for name in named)
        cases = vaersmine.cases(run, product=product, event=event, where=own, columns="serious,died")
        assert (row["N"], row["N_SERIOUS"], row["N_DIED"]) == (cases.height, *cases.sum().row(0))
        whole = {"product": product, "where": own} if event else {"product": named["product"], "where": where}
        assert row["REPORTS"] == vaersmine.cases(run, **whole, columns="sex").height


def test_topics_with_0_and_bands_of_age(run):
    topics = vaersmine.tabulate(run, by="topic")
    assert topics.height > 35
    assert topics.filter(pl.col("N") > 0)["topic", "N"].rows() == [
        ("Syncope (topic)", sum("Syncope" in r.terms for r in REPORTS))
    ]
    bands = Counter(None if r.age is None else "[0,10)" if r.age < 10 else "[10,...)" for r in REPORTS)
    assert vaersmine.tabulate(run, by="AGE", age_bands="10")["AGE", "N"].rows() == [
        (name, bands[name]) for name in ("[0,10)", "[10,...)", None)
    ]


def test_empty_and_unfilled_periods(analyse):
    run = analyse(
        [Report(i, ["A X"], ["p"], received=day) for i, day in enumerate([date(2020, 12, 30), date(2021, 1, 12)])]
    )
    assert vaersmine.tabulate(run.path, by="week")["week", "N"].rows() == [
        ("2020-W53", 1),
        ("2021-W01", 0),
        ("2021-W02", 1),
    ]
    assert "2021-01 (part)" in in_process("tabulate", "-d", run.path, "--by", "month").stdout


def test_the_trend_is_that_of_statsmodels(run):
    n, reports = vaersmine.tabulate(run, by="quarter", event="Term 00")["N", "REPORTS"]
    z = Table([(reports - n).to_list(), n.to_list()]).test_ordinal_association().zscore * math.sqrt(500 / 499)
    assert f"z {z:.2f}," in " ".join(
        in_process("tabulate", "-d", run, "--by", "quarter", "--event", "Term 00").stdout.split()
    )


def test_the_suffix_chooses_the_file_and_only_force_overwrites(run, tmp_path):
    rows = vaersmine.tabulate(run, by="sex")
    for suffix, read in ((".csv", pl.read_csv), (".json", pl.read_json), (".parquet", pl.read_parquet)):
        assert in_process("tabulate", "-d", run, "--by", "sex", "-o", tmp_path / f"t{suffix}").stdout == ""
        assert read(tmp_path / f"t{suffix}").equals(rows)
    vaersmine.cases(run, output=tmp_path / "t.xlsx")
    assert openpyxl.load_workbook(tmp_path / "t.xlsx").active.max_row == 501
    assert "--force" in refusal(vaersmine.query, run, output=tmp_path / "t.csv")
    assert vaersmine.query(run, output=tmp_path / "t.csv", force=True).height == pl.read_csv(tmp_path / "t.csv").height
    assert "which format" in refusal(vaersmine.query, run, output=tmp_path / "t.doc")
