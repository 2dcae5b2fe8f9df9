"""Files that would give wrong numbers if they were read as they stand."""

from dataclasses import replace

import polars as pl
import pytest

import vaersmine
from tests.support.commands import QUICK
from tests.support.dumps import Report, random_reports, write_dump
from tests.support.results import pair_counts, refusal

LONG = [Report(i, ["A X"], [f"Term {k}" for k in range(i % 12 + 1)]) for i in range(1, 1500)]


@pytest.fixture
def table(tmp_path):
    def run(files, **settings):
        (tmp_path / "in").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / "in" / name).write_bytes(text.encode(settings.get("encoding", "utf-8")))
        return vaersmine.run(tmp_path / "in", tmp_path / "run", overrides=QUICK | {"ingest.table": settings})

    return run


def test_symptoms_after_remove_duplicates(tmp_path):
    file = write_dump(tmp_path / "in", LONG) / "2020VAERSSYMPTOMS.csv"
    pl.read_csv(file).unique("VAERS_ID", keep="first", maintain_order=True).write_csv(file)
    assert "duplicates" in refusal(vaersmine.run, tmp_path / "in", tmp_path / "run")


def test_empty_ages_filled_with_0_are_refused_where_a_count_rests_on_age(tmp_path):
    zeros = dict.fromkeys(("CAGE_YR", "CAGE_MO"), 0)
    dump = write_dump(
        tmp_path / "in", [replace(r, age=r.age or 0, cells=zeros) for r in random_reports(900, years=[2020])]
    )
    assert "filled with 0" in refusal(vaersmine.run, dump, tmp_path / "run")
    assert vaersmine.run(dump, tmp_path / "run", overrides=QUICK | {"count.strata": ["sex"]}).scores.height


def test_no_outcome_in_thousands_of_reports_is_unknown_seriousness(analyse):
    run = analyse([replace(report, serious=False, died=False) for report in random_reports(2500)])
    assert run.scores["N_SERIOUS"].is_null().all()
    assert "Seriousness is unknown" in run.warnings[0]


def test_parts_under_any_suffix_spellings_and_names_like_blanks(table):
    run = table(
        {"a.csv": "id,product,event\n1,NAN,Rash\n2,NAN,RASH\n3,B,Rash\n", "b.part2": "id,product,event\n4,NAN,Rash\n"}
    )
    assert pair_counts(run) == {("NAN", "Rash"): 3, ("B", "Rash"): 1}


def test_lists_in_cells(table):
    files = {
        "a.csv": "id,product,event\n"
        + "".join(f"{i},A,{['Nausea;Hepatitis', 'Nausea', 'Hepatitis'][i % 3]}\n" for i in range(30))
    }
    assert "ingest.table.split" in refusal(table, files)
    assert pair_counts(table(files, split=";")) == {("A", "Nausea"): 20, ("A", "Hepatitis"): 20}
    assert len(pair_counts(table(files, split=""))) == 3


def test_a_table_of_counts(table):
    assert "holds counts" in refusal(table, {"a.csv": "id,product,event,n\n1,A,Rash,12\n2,A,Cough,3\n3,B,Rash,7\n"})


def test_a_products_own_field_units_of_age_and_an_encoding(table):
    text = "id,product,event,role,age,age_cod\n1,薬,Rash,PS,20,MON\n1,B,Rash,C,20,MON\n2,薬,Rash,C,3,DEC\n"
    run = table({"a.csv": text}, encoding="cp932")
    assert vaersmine.cases(run.path, product="薬", where="role = 'PS'")["age"].to_list() == pytest.approx([20 / 12])
    assert vaersmine.cases(run.path, product="薬", where="role = 'C'")["age"].to_list() == [30]


def test_reports_with_hundreds_of_products_and_terms(table):
    rest = "".join(f"{i},Drug {i % 60},Event {i % 97}\n" for i in range(6, 600))
    heavy = "".join(f"{i},Drug {k % 100},Event {k}\n" for i in range(6) for k in range(200))
    run = table({"a.csv": f"id,product,event\n{rest}{heavy}"})
    assert run.scores["ERAM"].is_not_null().all()
    assert run.table("findings.parquet")["LEAD"].sum() <= 100
