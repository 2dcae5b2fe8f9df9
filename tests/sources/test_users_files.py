"""Files as users have them give the tables of the published ones."""

import csv
import re
import zipfile
from dataclasses import replace

import pytest

import vaersmine
from tests.support.commands import QUICK
from tests.support.dumps import random_reports, write_dump
from tests.support.results import ingested, pair_counts, recount
from tests.support.saving import contents, read_rows, write_files, write_rows, zipped, zipped_with_deflate64

REPORTS = [replace(report, text='Fièvre; "high", then\r\nrash') for report in random_reports(80)]
US_DATE = r"(\d\d)/(\d\d)/(\d{4})"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = write_dump(tmp_path_factory.mktemp("published"), REPORTS[:70])
    return write_dump(folder, REPORTS[70:], part="NonDomestic")


@pytest.fixture(scope="module")
def clean(published, tmp_path_factory):
    return ingested(vaersmine.ingest(published, tmp_path_factory.mktemp("clean")).path)


def test_the_published_files_give_a_plain_recount(published, tmp_path):
    assert pair_counts(vaersmine.run(published, tmp_path, overrides=QUICK)) == recount(REPORTS[:70])


def of(files, part):
    return {name: content for name, content in files.items() if name.startswith(part)}


def renamed(files, rename):
    return {rename(name): content for name, content in files.items()}


PACKINGS = {
    "yearly zips": lambda f: {f"{part}VAERSData.zip": zipped(of(f, part)) for part in ("2019", "2020", "Non")},
    "all years beside some": lambda f: {
        "AllVAERSDataCSVS.zip": zipped(f),
        "2020VAERSData.zip": zipped(of(f, "2020")),
        "NonDomesticVAERSData.zip": zipped(of(f, "Non")),
    },
    "a zip beside its unpacked copy": lambda f: {"all.zip": zipped(f), **renamed(f, "all/{}".format)},
    "Deflate64": lambda f: {"all.zip": zipped_with_deflate64(f)},
    "LZMA": lambda f: {"all.zip": zipped(f, zipfile.ZIP_LZMA)},
    "folders in a zip": lambda f: {"all.zip": zipped({"a/": b"", **renamed(f, "a/b/{}".format)})},
    "Windows folders in a zip": lambda f: {"all.zip": zipped(renamed(f, "a\\{}".format))},
    "__MACOSX": lambda f: {"all.zip": zipped(f | {f"__MACOSX/._{name}": b"\0\5" for name in f})},
    "a zip of zips": lambda f: {"a.zip": zipped({"b.zip": zipped(of(f, "20")), "c.zip": zipped(of(f, "Non"))})},
    "a zip in Deflate64": lambda f: {"a.zip": zipped_with_deflate64({"b.zip": zipped_with_deflate64(f)})},
    "lower case": lambda f: renamed(f, str.lower),
    "upper case": lambda f: {"ALL.ZIP": zipped(renamed(f, str.upper))},
    "second downloads": lambda f: renamed(f, lambda name: name.replace(".csv", " (1).csv")) | of(f, "2019"),
    "unrelated files": lambda f: {
        **f,
        "notes.csv": b"a,b\n1\n",
        "VAERSDataUseGuide.pdf": b"%PDF",
        "photos.zip": zipped({"a.jpg": b"\xff"}),
        "~$2020VAERSDATA.csv": b"lock",
        "._2020VAERSDATA.csv": b"\0\5",
    },
}


@pytest.mark.parametrize("form", PACKINGS)
def test_packing_and_naming_change_nothing(form, published, clean, tmp_path):
    done = vaersmine.ingest(write_files(tmp_path / "data", PACKINGS[form](contents(published))), tmp_path / "run")
    assert ingested(done.path) == clean
    assert (done.warnings, done.manifest.ingested.repeated_rows) == ([], 0)


def cells(pattern, replacement):
    return lambda rows: [[re.sub(f"^{pattern}$", replacement, cell) for cell in row] for row in rows]


def header(change):
    return lambda rows: [list(map(change, rows[0])), *rows[1:]]


# How the rows change, and how they are written.
SAVINGS = {
    "UTF-8": (list, {"encoding": "utf-8"}),
    "UTF-8 with BOM, all quoted": (list, {"encoding": "utf-8-sig", "quoting": csv.QUOTE_ALL}),
    "LF": (list, {"lineterminator": "\n"}),
    "CR": (list, {"lineterminator": "\r"}),
    "tabs": (list, {"delimiter": "\t"}),
    "semicolons and decimal commas": (cells(r"(\d+)\.(\d+)", r"\1,\2"), {"delimiter": ";"}),
    "short dates": (cells(US_DATE, lambda day: f"{int(day[1])}/{int(day[2])}/{day[3]}"), {}),
    "ISO dates": (cells(US_DATE, r"\3-\1-\2"), {}),
    "dates with times": (cells(US_DATE, r"\3-\1-\2 00:00:00"), {}),
    "whole numbers with a point": (cells(r"(\d+)", r"\1.0"), {}),
    "NA for blank": (cells("", "NA"), {}),
    "a code typed otherwise": (cells("PVT", " ｐｖｔ. "), {"encoding": "utf-8"}),
    "header in lower case": (header(str.lower), {}),
    "header with spaces": (header(" {} ".format), {}),
    "other column order": (lambda rows: [row[::-1] for row in rows], {}),
    "other row order": (lambda rows: [rows[0], *rows[:0:-1]], {}),
    "every row twice": (lambda rows: rows + rows[1:], {}),
    "an index and a column of notes": (lambda rows: [[i or "", *row, "note"] for i, row in enumerate(rows)], {}),
    "all the columns of a sheet": (lambda rows: [row + [""] * 3000 for row in rows], {}),
    "empty lines": (lambda rows: [*rows[:3], [], *rows[3:], [], []], {}),
    "a line of spaces, and Ctrl-Z": (lambda rows: [*rows[:3], ["  "], *rows[3:], ["\x1a"]], {}),
    "rows of separators": (lambda rows: [*rows[:3], [""] * len(rows[0]), *rows[3:], ["NA"] * len(rows[0])], {}),
    "a title": (lambda rows: [["Export by VAERS_ID", "1 May"], [], *rows], {"encoding": "utf-8-sig"}),
    "a separator line": (lambda rows: [["sep=", ""], *rows], {"delimiter": ";"}),
}


@pytest.mark.parametrize("form", SAVINGS)
def test_saving_again_changes_nothing(form, published, clean, tmp_path):
    change, options = SAVINGS[form]
    for path in published.iterdir():
        write_rows(tmp_path / path.name, change(read_rows(path)), **options)
    assert ingested(vaersmine.ingest(tmp_path, tmp_path / "run").path) == clean


def test_the_last_line_needs_no_line_break(published, clean, tmp_path):
    write_files(tmp_path, {name: content.rstrip() for name, content in contents(published).items()})
    assert ingested(vaersmine.ingest(tmp_path, tmp_path / "run").path) == clean


def test_links_are_known_by_their_own_names(published, clean, tmp_path):
    for number, (name, content) in enumerate(contents(published).items()):
        write_files(tmp_path, {f"objects/{number}": content})
        (tmp_path / name).symlink_to(f"objects/{number}")
    assert ingested(vaersmine.ingest(list(tmp_path.glob("*.csv")), tmp_path / "run").path) == clean


def test_a_broken_zip_that_may_be_unrelated_is_named_even_on_a_second_run(published, clean, tmp_path):
    data = write_files(tmp_path / "data", contents(published))
    vaersmine.ingest(data, tmp_path / "run")
    write_files(data, {"download.zip": b"<html>"})
    done = vaersmine.ingest(data, tmp_path / "run")
    (warning,) = done.warnings
    assert warning.startswith("A file was passed over: download.zip cannot be unpacked")
    assert ingested(done.path) == clean


def test_a_real_deflate64_zip_equals_its_source(shared, tmp_path):
    source, packed = (
        vaersmine.ingest(shared / "vaers" / name / "1990VAERSData.zip", tmp_path / name).path
        for name in ("release-2014", "deflate64")
    )
    assert ingested(packed) == ingested(source)
    assert len(ingested(packed)["reports.parquet"]) > 2000
