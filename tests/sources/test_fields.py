"""The report and vaccine fields, and the text, as they are stored."""

from dataclasses import replace
from datetime import date

import polars as pl
import pyarrow.parquet as pq
import pytest

import vaersmine
from tests.support.dumps import Report, write_dump
from tests.support.saving import read_rows, write_rows
from vaersmine.fields import REPORT_FIELDS, VACCINE_FIELDS, kinds_of
from vaersmine.rundir.cases import merge_follow_ups
from vaersmine.sources.timing import with_timing

REPORT = Report(1, ["FLU A"], ["Rash"])


def ingest(tmp_path, reports):
    return vaersmine.ingest(write_dump(tmp_path / "data", reports), tmp_path / "run")


def test_the_manifest_has_the_source_and_every_field(tmp_path):
    record = ingest(tmp_path, [REPORT]).manifest.ingested
    assert record.source == "vaers"
    assert kinds_of(REPORT_FIELDS).items() - record.fields.items() == {
        (name, "text") for name in ("quarter", "month", "week", "country", "reporter")
    }
    assert record.vaccine_fields == {
        name: kind for name, kind in kinds_of(VACCINE_FIELDS).items() if name.startswith("vax_")
    }


def test_fields_of_both_forms_and_how_follow_ups_add_to_them(tmp_path):
    cells = [
        {"ER_VISIT": "Y", "RECOVD": "N", "HOSPDAYS": "5"},
        {"OFC_VISIT": "Y", "RECOVD": "Y", "HOSPDAYS": "2", "DATEDIED": "06/01/2020"},
        {"ER_ED_VISIT": "Y", "RECOVD": "U"},
    ]
    run = ingest(tmp_path, [replace(REPORT, order=order, cells=some) for order, some in enumerate(cells, start=1)])
    reports = run.table("tables/reports.parquet")
    fields = ["er_visit", "office_visit", "recovered", "hospital_days", "died_on", "delay_days"]
    assert reports.select(fields).rows() == [
        (True, False, False, 5, None, 20),
        (False, True, True, 2, date(2020, 6, 1), 20),
        (True, False, None, None, None, 20),
    ]
    assert merge_follow_ups(reports.lazy()).select(fields).collect().rows() == [
        (True, True, True, 5, date(2020, 6, 1), 20)
    ]


def test_new_fields_select_stratify_and_make_subsets(tmp_path):
    run = ingest(tmp_path, [replace(REPORT, id=i, cells={"RECOVD": "YN"[i % 2], "X_STAY": "Y"}) for i in range(10)])
    settings = {"reports.where": "vaers_id >= 3 AND x_stay", "count.subsets.well": "recovered"}
    done = vaersmine.count(run.path, overrides=settings | {"count.strata": ["recovered", "delay_days"]})
    assert {subset.name: subset.reports for subset in done.manifest.counted.subsets} == {"all": 7, "well": 3}
    assert done.table("tables/strata.parquet").select("recovered", "delay_days").rows() == [(False, 20), (True, 20)]


def test_each_vaccine_keeps_its_own_dose_lot_route_and_site(tmp_path):
    data = write_dump(tmp_path / "data", [REPORT])
    rows = [
        "1,MMR,B,1E999,2,SC,RA,MMR B,1",
        "1,FLU,A,00123,1,im,LA,FLU A,1",
        "1,FLU,A,,UNK,,,FLU A,1",
        "1,FLU,A,00123,1,IM,LA,FLU A,1",
    ]
    write_rows(data / "2020VAERSVAX.csv", [read_rows(data / "2020VAERSVAX.csv")[0], *(row.split(",") for row in rows)])
    run = vaersmine.ingest(data, tmp_path / "run")
    assert run.table("tables/vaccines.parquet").rows() == [("FLU A", "FLU", "FLU / A"), ("MMR B", "MMR", "MMR / B")]
    assert run.table("tables/report_vaccines.parquet").rows() == [
        (0, 0, None, None, None, None),
        (0, 0, 1, "00123", "IM", "LA"),
        (0, 1, 2, "1E999", "SC", "RA"),
    ]
    assert run.table("tables/reports.parquet")["dose"].to_list() == [2]
    assert vaersmine.count(run.path).table("tables/counts.parquet")["N"].to_list() == [1, 1]


def test_any_parquet_reader_shows_the_text(tmp_path):
    run = ingest(tmp_path, [replace(REPORT, text="Fièvre, “mild”", cells={"ALLERGIES": "None"})])
    (row,) = pq.read_table(run.path / "narratives").to_pylist()
    assert (row["VAERS_ID"], row["ORDER"], row["narrative"]) == (1, 1, "Fièvre, “mild”")
    assert (row["allergies"], row["history"]) == ("None", None)


RECEIVED = date(2020, 6, 15)


@pytest.mark.parametrize(
    ("vaccinated", "onset", "age", "kept", "onset_days", "delay_days"),
    [
        (date(2020, 6, 1), date(2020, 6, 1), 30, True, 0, 14),
        (date(2020, 6, 1), RECEIVED, None, True, 14, 14),
        (date(2020, 6, 1), date(2020, 5, 31), 30, False, None, 14),
        (date(2020, 6, 1), date(2020, 6, 16), 30, False, None, 14),
        (date(2020, 6, 16), None, 30, False, None, None),
        (None, date(2020, 6, 1), 30, True, None, None),
        (date(2020, 1, 1), date(2020, 1, 11), -0.3, False, None, 166),
        (date(2010, 6, 4), date(2020, 6, 1), 30, True, 3650, 3664),
        (date(2010, 6, 3), date(2020, 6, 1), 30, True, None, None),
    ],
)
def test_impossible_onsets_and_delays_are_unknown(vaccinated, onset, age, kept, onset_days, delay_days):
    schema = {"vaccinated": pl.Date, "onset": pl.Date, "received": pl.Date, "age": pl.Float64}
    timed = with_timing(pl.LazyFrame([(vaccinated, onset, RECEIVED, age)], schema, orient="row")).collect()
    assert timed.select("onset", "onset_days", "delay_days").row(0) == (onset if kept else None, onset_days, delay_days)


def test_no_field_is_made_without_its_dates():
    assert with_timing(pl.LazyFrame({"received": [RECEIVED]})).collect().to_dicts() == [
        {"received": RECEIVED, "year": 2020}
    ]
