"""A long table, as people save it, becomes the case table."""

import gzip
import unicodedata
from datetime import date, timedelta

import polars as pl
import pytest

import vaersmine
from vaersmine import VaersmineError
from vaersmine.rundir.current_result import read_current
from vaersmine.rundir.table_names import Table

CLEAN = """\
id,product,event,age,sex,received,serious,Weight kg,zip,seen,site
1,Alpha,Rash,30.5,F,2021-01-20,1,60.5,01234,2021-03-01,North
1,Beta,Rash,30.5,F,2021-01-20,1,60.5,01234,2021-03-01,North
1,Beta,Fièvre,,F,2021-01-20,1,,01234,2021-03-01,North
2,alpha,Rash,,Male,2021-02-03,0,80,99999,,South
10,Be  ta,Rash,70,,,,,,2021-12-31,
"""
REPORTS = {
    "VAERS_ID": [1, 2, 10],
    "age": [30.5, None, 70],
    "sex": ["F", "M", "U"],
    "received": [date(2021, 1, 20), date(2021, 2, 3), None],
    "year": [2021, 2021, None],
    "serious": [True, False, None],
    "Weight kg": [60.5, 80, None],
    "zip": ["01234", "99999", None],
    "seen": [date(2021, 3, 1), None, date(2021, 12, 31)],
    "site": ["North", "South", None],
}
HEADER, *LINES = CLEAN.splitlines(keepends=True)


@pytest.fixture
def ingest(tmp_path):
    def ingest(files, **table):
        (tmp_path / "input").mkdir()
        for name, content in (files if isinstance(files, dict) else {"cases.csv": files}).items():
            if isinstance(content, pl.DataFrame):
                content.write_parquet(tmp_path / "input" / name)
            else:
                (tmp_path / "input" / name).write_bytes(content.encode() if isinstance(content, str) else content)
        vaersmine.ingest(tmp_path / "input", tmp_path / "run", overrides={"ingest.table": table})
        return read_current(tmp_path / "run", "ingest", lambda run: run)

    return ingest


def fields_of(run):
    return (
        run.read(Table.REPORTS)
        .drop("report", "ORDER", "alone", "quarter", "month", "week", strict=False)
        .to_dict(as_series=False)
    )


def as_frame():
    types = {"zip": pl.String, "serious": pl.Int8, "age": pl.Float32}
    frame = pl.read_csv(CLEAN.encode(), schema_overrides=types, try_parse_dates=True)
    return frame.cast({"serious": pl.Boolean, "received": pl.Datetime, "product": pl.Categorical})


@pytest.mark.parametrize(
    "files",
    [
        CLEAN,
        CLEAN.encode("cp1252"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".5", ",5"),
        CLEAN.replace(",", "\t"),
        "Our cases,,,,,,,,,,\n\n" + CLEAN + ",,,,,,,,,,\n\n",
        CLEAN.replace("id,product,event,age", " ID ,Product,EVENT,Age"),
        CLEAN.replace("2021-01-20", "1/20/2021").replace("2021-02-03", "2/3/2021"),
        CLEAN.replace("2021-01-20", "20210120").replace("2021-02-03", "20210203"),
        CLEAN.replace("2021-01-20", "20.01.2021").replace("2021-02-03", "03.02.2021 14:05"),
        CLEAN.replace("2021-01-20", "20JAN2021").replace("2021-02-03", "3 February 2021"),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace(",,", ",NA,").replace(",,", ",NULL,"),
        CLEAN.replace("Alpha", " Alpha "),
        HEADER + "".join(LINES[:3]) + HEADER + "".join(LINES[3:]),
        "".join(f"{number or ''},{line}" for number, line in enumerate([HEADER, *LINES[::-1], LINES[0]])),
        {"cases.csv.gz": gzip.compress(CLEAN.encode()), "README.txt": "Our cases."},
        {"a.csv": HEADER + "".join(LINES[:3]), "b.csv": HEADER + "".join(LINES[3:])},
        {"cases.csv": CLEAN, "cases (1).csv": CLEAN},
        {"cases.parquet": as_frame()},
    ],
    ids=lambda _: "",
)
def test_every_form_gives_the_same_cases(ingest, files):
    run = ingest(files)
    assert fields_of(run) == REPORTS
    assert run.read(Table.VACCINES)["name"].to_list() == ["Alpha", "Be  ta", "Beta"]
    assert run.read(Table.REPORT_VACCINES).rows() == [(0, 0), (0, 2), (1, 0), (2, 1)]
    assert run.read(Table.TERMS)["EVENT"].to_list() == ["Fièvre", "Rash"]
    assert run.incidence(Table.REPORT_TERMS).toarray().tolist() == [[1, 1], [0, 1], [0, 1]]
    passed_over = ["Passed over, for lack of the table's columns: README.txt."]
    assert run.manifest.ingested.warnings == (passed_over if isinstance(files, dict) and "README.txt" in files else [])


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["US-7", "us-7"], ["US-7", "us-7"]),
        (["007", "12345678901.0"], [7, 12345678901]),
        (["1", "12345678901234567891"], ["1", "12345678901234567891"]),
    ],
)
def test_ids(ingest, written, read):
    text = "case,drug,pt\n" + "".join(f"{one},A,Rash\n" for one in written)
    assert fields_of(ingest(text, id="case", product="drug", event="pt")) == {"VAERS_ID": read}


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["1", "2.0"], [1, 2]),
        (['"1,5"', '"1,234"'], [1.5, 1.234]),
        (['"1,234"', "5"], ["1,234", "5"]),
        (["TRUE", "false"], [True, False]),
        (["Y", "N"], ["Y", "N"]),
        (["3", "many"], ["3", "many"]),
        (["01/02/2021", "01/13/2021"], [date(2021, 1, 2), date(2021, 1, 13)]),
        (["5 Mar 2021", '"March 19, 2021"'], [date(2021, 3, 5), date(2021, 3, 19)]),
        (["01/02/2021", "03/04/2021"], ["01/02/2021", "03/04/2021"]),
    ],
)
def test_a_column_of_its_own_has_the_type_that_all_its_values_surely_have(ingest, written, read):
    values = fields_of(ingest("id,var1,var2,own\n1,A,Rash,{}\n2,A,Rash,{}\n".format(*written)))["own"]
    assert [(type(value), value) for value in values] == [(type(value), value) for value in read]


@pytest.mark.parametrize(
    ("separator", "written", "read"),
    [(";", "7.710", ["7.710", "950"]), (";", "7.71", [7.71, 950]), (",", "7.710", [7.71, 950])],
)
def test_a_point_may_mark_thousands_where_semicolons_separate_the_fields(ingest, separator, written, read):
    table = f"id;var1;var2;cost\n1;A;Rash;{written}\n2;A;Rash;950\n".replace(";", separator)
    assert fields_of(ingest(table))["cost"] == read


@pytest.mark.parametrize("end", ["Rash", "Ras\n", "Fever"])
def test_a_last_line_may_lack_its_break_or_have_a_short_name(ingest, end):
    assert fields_of(ingest(f"id,var1,var2\n1,A,Rash\n2,A,Rash pruritic\n3,A,{end}"))["VAERS_ID"] == [1, 2, 3]


def test_fields_of_a_product_and_the_narrative(ingest):
    run = ingest(
        "id,product,event,vax_dose,vax_lot,died,narrative\n"
        "x,A,Rash,1,007,Y,First\nx,B,Rash,7+,,,Second\ny,A,Rash,UNK,a1,,\n"
    )
    assert run.read(Table.REPORT_VACCINES).rows() == [(0, 0, 1, "007"), (0, 1, 7, None), (1, 0, None, "a1")]
    assert fields_of(run) == {"VAERS_ID": ["x", "y"], "died": [True, False], "dose": [7, None]}
    assert run.narratives().select("VAERS_ID", "narrative").collect().rows() == [("x", "First\n\nSecond"), ("y", None)]


def test_rows_that_disagree_leave_the_field_unknown_and_no_count_rests_on_it(ingest, tmp_path):
    with pytest.warns(vaersmine.VaersmineWarning, match='disagree on it: "site" for 1'):
        run = ingest(CLEAN.replace("North\n1,Beta,Fi", "East\n1,Beta,Fi"))
    assert fields_of(run)["site"] == [None, "South", None]
    vaersmine.count(tmp_path / "run")
    for setting in ({"count.strata": ["site"]}, {"reports.where": "site = 'East'"}):
        with pytest.raises(VaersmineError, match=r'report 1 disagree on site: "(East|North)" and "(East|North)"'):
            vaersmine.count(tmp_path / "run", overrides=setting)


def test_a_date_that_cannot_be_read_is_unknown_unless_a_count_rests_on_it(ingest, tmp_path):
    run = ingest(CLEAN.replace("2021-02-03", "2021-02-30").replace("received", "onset"))
    assert fields_of(run)["onset"] == [date(2021, 1, 20), None, None]
    with pytest.raises(VaersmineError, match='line 5: onset "2021-02-30" is not a date'):
        vaersmine.count(tmp_path / "run", overrides={"reports.where": "onset IS NOT NULL"})


def test_a_name_that_polars_would_take_for_a_pattern(ingest):
    assert fields_of(ingest("id,var1,var2,*,^a$\n1,A,Rash,x,2\n")) == {"VAERS_ID": [1], "(*)": ["x"], "(^a$)": [2]}


def test_a_stratum_named_like_a_count_does_not_take_its_place(ingest, tmp_path):
    ingest("id,var1,var2,N\n1,A,Rash,7\n2,A,Rash,7\n3,B,Pain,7\n")
    vaersmine.run((), tmp_path / "run", overrides=["count.strata=N", "report.formats=[]", "score.methods=mgps"])
    (stratum,) = vaersmine.explain(tmp_path / "run", product="A", event="Rash")["strata"]
    assert (stratum["n"], stratum["N"]) == (7, 2)


def test_lists_and_durations_in_parquet(ingest):
    columns = {"id": 1, "var1": "A", "var2": "Rash", "onset_days": timedelta(days=3), "codes": [4, 5]}
    fields = fields_of(ingest({"cases.parquet": pl.DataFrame([columns])}))
    assert fields == {"VAERS_ID": [1], "onset_days": [3], "codes": ["[4, 5]"]}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (CLEAN.replace("event", "reaction"), 'no column "event". Set ingest.table.event .*"reaction", "age"'),
        ("case,drug,pt\n1,A,Rash\n", '"id", "product", "event".* "case", "drug", "pt"'),
        ({"a.csv": CLEAN, "b.csv": CLEAN.replace("event", "reaction")}, 'b.csv has no column "event"'),
        (CLEAN.replace("zip", "SITE"), 'columns of one name: "SITE", "site"'),
        (CLEAN.replace("zip", "VAERS_ID"), "make it ingest.table.id"),
        (CLEAN.replace("\n2,", "\n,"), "line 5: .* is empty"),
        (CLEAN.replace("\n2,", "\n01,"), '"01" and "1" may be one report or two'),
        (CLEAN.replace("\n2,", "\n1.23E+11,"), "rounded by a spreadsheet"),
        (CLEAN.replace("South", '"South'), "line 5: .*quote"),
        (CLEAN.replace("2021-01-20", "01/02/2021").replace("2021-02-03", ""), "day or its month first"),
        (CLEAN.replace("2021-01-20", "20/01/2021").replace("2021-02-03", "02/13/2021"), "day first, and"),
        (CLEAN.replace("2021-01-20", "20/01/2021"), "swapped day and month"),
        (CLEAN + "Total,,,131,,,,,,,\n", "line 7: this is a row of totals"),
        (CLEAN[:-20], "line 6: the row has"),
        (CLEAN.replace("2021-02-03", "2021-02-30"), 'line 5: received "2021-02-30" is not a date'),
        ({"a.parquet": pl.DataFrame([{"id": 1, "var1": "A", "var2": ["Rash"]}])}, "several values in a cell of var2"),
        ("id,var1,var2\n1,A,Anaphylaxis\n2,A,Anaph", 'line 3: the file looks cut off, in the name "Anaph"'),
        (HEADER, "no rows"),
        ("", "is empty"),
    ],
    ids=lambda _: "",
)
def test_what_is_broken_or_ambiguous_is_refused(ingest, files, cause):
    with pytest.raises(VaersmineError, match=cause):
        ingest(files)
