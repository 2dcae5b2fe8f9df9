"""Of a new release, only the files that changed are parsed, and the result is that of a first run."""

import shutil
import zipfile
from dataclasses import replace

import pytest

import vaersmine
from tests.support.commands import QUICK
from tests.support.dumps import random_reports, write_dump
from tests.support.results import refusal, visible
from tests.support.saving import set_cell
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.vaers import pieces

OLD, NEW = random_reports(30, years=[2019]), random_reports(40, years=[2020], first_id=100)
FILES_OF_2019, FILES_OF_2020 = (
    {f"{year}VAERS{kind}.csv" for kind in ("DATA", "VAX", "SYMPTOMS")} for year in (2019, 2020)
)


@pytest.fixture
def data(tmp_path):
    write_dump(tmp_path / "data", [replace(report, text=f"Case {report.id}") for report in OLD], "old")
    vaersmine.ingest(write_dump(tmp_path / "data", NEW[:30]), tmp_path / "run")
    return write_dump(tmp_path / "data", NEW)


@pytest.fixture
def parsed_again(data, monkeypatch):
    """Ingests the new release, holds it to a first run, and gives the files that were parsed."""

    def ingest():
        labels, read = set(), pieces.read_pieces
        with monkeypatch.context() as patch:
            patch.setattr(pieces, "read_pieces", lambda label, *rest: labels.add(label) or read(label, *rest))
            run = vaersmine.ingest(data, data.parent / "run").path
        assert visible(vaersmine.ingest(data, data.parent / "first").path).items() <= visible(run).items()
        return labels

    return ingest


def test_only_the_changed_year_is_parsed(parsed_again, tmp_path):
    text = (tmp_path / "run/narratives/2019.parquet").stat()
    assert parsed_again() == FILES_OF_2020
    assert (tmp_path / "run/narratives/2019.parquet").stat().st_mtime_ns == text.st_mtime_ns


@pytest.mark.parametrize("name", ["narratives/2019.parquet", "parsed/2019VAERSDATA.arrow"])
def test_what_is_damaged_is_not_reused(name, parsed_again, tmp_path):
    (tmp_path / "run" / name).unlink()
    assert parsed_again() == {*FILES_OF_2020, "2019VAERSDATA.csv"}


def test_text_that_gave_way_to_another_file_comes_back(data, parsed_again, tmp_path):
    write_dump(data, [*NEW, replace(OLD[0], dose="2", text="Its copy")], part=2020)
    vaersmine.ingest(data, tmp_path / "run")
    write_dump(data, NEW)
    assert parsed_again() == {*FILES_OF_2020, "2019VAERSDATA.csv"}


def test_a_fault_in_a_reused_file_is_named_by_its_line(data, tmp_path):
    set_cell(data / "2020VAERSDATA.csv", 1, "VAERS_ID", "3")
    assert "2019VAERSDATA.csv, line 4" in refusal(vaersmine.ingest, data, tmp_path / "run")


def test_a_run_of_a_history_has_its_own_copy_of_what_it_reused(data, tmp_path):
    vaersmine.run_history(data, tmp_path / "history", overrides=QUICK)
    (first,) = {path.resolve() for path in (tmp_path / "history").glob("*/manifest.json")}
    vaersmine.run_history(write_dump(data, NEW[:35]), tmp_path / "history", overrides=QUICK)
    shutil.rmtree(first.parent)
    assert vaersmine.cases(tmp_path / "history", id=[3])["narrative"].to_list() == ["Case 3"]


@pytest.mark.parametrize(("level", "unpacked"), [(6, FILES_OF_2020), (1, FILES_OF_2019 | FILES_OF_2020)])
def test_of_a_new_zip_only_the_members_with_other_bytes_are_unpacked(level, unpacked, tmp_path, monkeypatch):
    def release(reports, level):
        with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
            for file in write_dump(tmp_path / "data", reports).glob("*.csv"):
                archive.write(file, file.name)
        return tmp_path / "all.zip"

    old = random_reports(300, years=[2019], first_id=1000)
    vaersmine.ingest(release([*old, *NEW[:30]], 6), tmp_path / "run")
    read, chunks = set(), InputFile.chunks

    def noting(file, *size):
        read.update([file.name] if file.deflated else [])
        return chunks(file, *size)

    with monkeypatch.context() as patch:
        patch.setattr(InputFile, "chunks", noting)
        run = vaersmine.ingest(release([*old, *NEW], level), tmp_path / "run").path
    assert read == unpacked
    assert visible(vaersmine.ingest(tmp_path / "all.zip", tmp_path / "first").path).items() <= visible(run).items()
