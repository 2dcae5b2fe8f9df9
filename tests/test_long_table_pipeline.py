"""A long table gets the whole pipeline, whichever fields it has."""

import json
import random
import re
from datetime import timedelta

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import vaersmine
from tests.support.commands import QUICK, in_process
from tests.support.dumps import Report, random_reports
from tests.support.results import without_built_in
from vaersmine.commands import COMMANDS

TABLE = {"ingest.table": {}}
# The names of the program and of fields are no talk of vaccines.
VACCINE_TALK = re.compile(r'(?i).{0,60}(?:vaers(?!mine|_id)|vaccin(?!ated\b|es":)).{0,60}')
PAIR = ["--product", "Zed", "--event", "Fainting"]
LOOKUPS = {
    "query": [],
    "findings": ["--standing", "all"],
    "explain": PAIR,
    "cases": PAIR,
    "compare": ["--product", "Zed"],
    "scan": [*PAIR, "--by", "site"],
    "profile": PAIR,
    "calibrate": ["--shuffles", "2"],
}


def reports_with_a_signal():
    planted = [Report(9000 + i, ["Zed"], ["Fainting", f"Term 0{i % 3}"], serious=i % 2 == 0) for i in range(25)]
    return [*random_reports(300, products=4, terms=12), *planted]


def long_table(reports):
    return pl.DataFrame(
        {
            "id": report.id,
            "product": product,
            "event": term,
            "age": None if report.age is None else float(report.age),
            "sex": report.sex,
            "received": report.received,
            "serious": report.serious or report.died,
            "died": report.died,
        }
        for report in reports
        for product in report.products
        for term in report.terms
    )


def bare_table():
    rows = long_table(reports_with_a_signal())
    product, site = pl.col("product").str.replace("VAX", "Drug "), pl.format("Clinic {}", pl.col("id") % 2)
    return rows.select(pl.format("US-{}", "id").alias("id"), product, "event", Site=site)


def patchy_table():
    """Many fields, each unknown for some reports, and columns named like those of a run's own tables."""
    rows, number = long_table(reports_with_a_signal()), pl.col("id")
    rows = rows.with_columns(
        state=pl.when(number % 2 == 0).then(pl.lit("OH")).otherwise(pl.lit("TX")),
        vaccinated=pl.col("received") - timedelta(days=20),
        onset=pl.col("received") - pl.duration(days=number % 9),
        domestic=number % 50 > 0,
        vax_dose=number % 3 + 1,
        vax_lot=pl.format("L{}", number % 4),
        narrative=pl.format("Felt unwell, day {}", number),
        **dict.fromkeys(
            ("report", "ORDER", "stratum", "period", "case", "row", "N", "code", "history", "terms"), number % 2
        ),
    )
    gaps = {name: random.Random(name).sample(range(9100), 900) for name in rows.columns[3:]}
    rows = rows.with_columns(pl.when(~number.is_in(ids)).then(name).alias(name) for name, ids in gaps.items())
    return rows.with_columns(bare_table())


PATCHY_SETTINGS = [
    *("--set", 'count.strata=["age","SITE","stratum"]', "--set", "count.over_time=year"),
    *("--set", "count.subsets.odd=report = 1 AND period = 1", "--set", "reports.duplicates=drop"),
    *("--set", "reports.follow_ups=merge", "--set", "count.dimensions=3"),
]


@pytest.fixture(scope="module", params=[(bare_table, []), (patchy_table, PATCHY_SETTINGS)], ids=["bare", "patchy"])
def history(request, tmp_path_factory):
    """A history of two runs, the second with the signal, and what the second printed."""
    (make, settings), folder = request.param, tmp_path_factory.mktemp("long-table")
    for rows, status in ((make().filter(pl.col("product") != "Zed"), 0), (make(), 3)):
        rows.write_csv(folder / "cases.csv")
        options = ["--history", folder / "history", "--alert", "--set", "ingest.table={}", *settings]
        done = in_process("run", folder / "cases.csv", *options, status=status)
    return folder / "history", done.stdout + done.stderr


def test_the_mail_tells_of_the_new_signal(history):
    _, mail = history
    assert "Zed: fainting" in mail
    assert VACCINE_TALK.findall(mail) == []


@pytest.mark.parametrize("command", [name for name in COMMANDS if name in LOOKUPS])
def test_each_look_up_answers(history, command):
    folder, _ = history
    for form in ("table", "json"):
        done = in_process(command, "-d", folder, *LOOKUPS[command], "--format", form)
        assert VACCINE_TALK.findall(done.stdout + done.stderr) == []
        assert not re.search(r"\b(None|nan)\b", done.stdout)
    assert json.loads(done.stdout)


def test_no_file_for_readers_speaks_of_vaccines(history):
    run = history[0] / "latest"
    workbook = openpyxl.load_workbook(run / "signals.xlsx")
    texts = [str(cell.value) for sheet in workbook for row in sheet for cell in row] + [workbook.properties.title]
    texts += [path.read_text(encoding="utf-8") for path in (*run.glob("*.csv"), run / "report.html")]
    assert VACCINE_TALK.findall("\n".join(texts)) == []
    assert pl.read_parquet(run / "findings.parquet").filter(PRODUCT="Zed", EVENT="Fainting", SUBSET="all").height == 1


def test_a_table_made_from_vaers_gives_its_very_scores(analyse, tmp_path):
    reports = reports_with_a_signal()
    long_table(reports).sample(fraction=1, shuffle=True, seed=1).write_parquet(tmp_path / "cases.parquet")
    run = vaersmine.run(tmp_path / "cases.parquet", tmp_path / "run", overrides=QUICK | TABLE)
    assert_frame_equal(run.scores, analyse(reports).scores, check_exact=True)


def test_what_needs_a_missing_field_is_left_out_or_refused(tmp_path):
    bare_table().write_csv(tmp_path / "cases.csv")
    run = ["-d", tmp_path / "run", "--set", "ingest.table={}", "--set", "report.formats=[]"]
    done = in_process("run", tmp_path / "cases.csv", *run)
    said = " ".join((done.stdout + done.stderr).split())
    assert said.count("strata by age, strata by sex, scores within each year") == 1
    assert VACCINE_TALK.findall(said) == [] and "None" not in said
    for setting, cause in {
        'count.strata=["sex"]': 'no field "sex". Use any of VAERS_ID, alone, Site',
        "reports.where=age > 1": "no column age. The columns are VAERS_ID, alone, Site",
        "reports.received_from=2020-01-01": "need the field `received`",
        "count.over_time=year": "needs the field `received`",
        "count.product=type": 'only by "name"',
        "report.rule=EB05_YEAR > 2": 'the field "year"',
    }.items():
        assert cause in " ".join(in_process("run", *run, "--set", setting, status=2).stderr.split())


def test_names_that_differ_only_in_spacing_can_each_be_named_and_cases_are_joined(tmp_path):
    (tmp_path / "cases.csv").write_text("id,product,event\n1,A b,Rash\n2,A  b,Rash\n3,A  b,Rash\n4,A b,RASH\n")
    vaersmine.run(tmp_path / "cases.csv", tmp_path / "run", overrides=QUICK | TABLE)
    assert vaersmine.explain(tmp_path / "run", product="A  b", event="Rash")["N"] == 2
    assert vaersmine.query(tmp_path / "run", product="a b", event="rash")["N"].to_list() == [2, 2]


def test_caers_against_openebgm(shared, tmp_path):
    run = vaersmine.run(shared / "reference/caers.csv", tmp_path, overrides=QUICK | TABLE)
    assert (run.manifest.counted.whole.reports, without_built_in(run.scores).height) == (3_356, 17_189)
    reference = pl.read_csv(shared / "reference/caers-openebgm.csv")
    both = reference.join(run.scores, left_on=["var1", "var2"], right_on=["PRODUCT", "EVENT"], suffix="_OURS")
    assert both.height == 11
    assert both["N_OURS"].to_list() == both["N"].to_list()
    assert both["E_OURS"].to_list() == pytest.approx(both["E"].to_list(), abs=5e-9)


def test_columns_named_product_and_event_are_fields_where_the_keys_are_others(tmp_path):
    (tmp_path / "t.csv").write_text("id,drug,pt,product,Event\n1,Alpha,Rash,tablet,first\n2,Beta,Cough,syrup,second\n")
    settings = {"ingest.table": {"product": "drug", "event": "pt"}, "report.formats": []}
    run = vaersmine.run(tmp_path / "t.csv", tmp_path / "run", overrides=settings)
    assert vaersmine.cases(run.path, columns="vaccines,terms,product,Event").rows() == [
        (["Alpha"], ["Rash"], "tablet", "first"),
        (["Beta"], ["Cough"], "syrup", "second"),
    ]
