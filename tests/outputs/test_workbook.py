"""signals.xlsx, read back with openpyxl and compared with the Parquet tables."""

import zipfile

import openpyxl
import polars as pl
import pytest

import vaersmine
from tests.support.commands import PROJECT
from tests.support.dumps import Report, random_reports, write_dump
from vaersmine.outputs import workbook

FORMULAS = [
    "=1+1",
    "{=SUM(A1:A2)}",
    "+1",
    "-1",
    "@SUM(1)",
    "<r><t>rich</t></r>",
    "<r>&</r>",
    "https://example.invalid/",
    "mailto:a@example.invalid",
    "007",
]


def run_with(folder, inputs=PROJECT / "sample_data", **overrides):
    settings = {key.replace("__", "."): value for key, value in overrides.items()}
    return vaersmine.run(inputs, folder / "run", overrides={"report.formats": ["xlsx"], **settings})


def open_book(run):
    return openpyxl.load_workbook(run.path / "signals.xlsx")


def table_of(sheet):
    """The rows inside the filter."""
    header, *rows = ([cell.value for cell in row] for row in sheet[sheet.auto_filter.ref])
    return [dict(zip(header, row, strict=True)) for row in rows]


def text_of(sheet):
    return "\n".join(value for row in sheet.values for value in row if isinstance(value, str))


def assert_holds(sheet, expected):
    rows = table_of(sheet)
    assert len(rows) == expected.height
    for row, wanted in zip(rows, expected.cast({pl.Date: pl.Datetime}).to_dicts(), strict=True):
        assert row == {name: pytest.approx(v, rel=1e-14) if isinstance(v, float) else v for name, v in wanted.items()}


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    return run_with(
        tmp_path_factory.mktemp("everything"),
        count__subsets={"serious": "serious", "YEAR": "year = 2023", "nobody": "age > 500"},
        count__over_time="year",
        count__dimensions=3,
        score__interactions=True,
        score__interaction_min_count=5,
        report__watch={"rare": "EVENT = 'Fainting' AND IC < 0", "empty": "N > 100000"},
        report__hide_events=["Fainting", "Nonesuch"],
    )


@pytest.mark.parametrize(
    ("sheet", "file"),
    [
        ("Signals", "signals.parquet"),
        ("RGPS only", "rgps_only.parquet"),
        ("Watch lists", "watch.parquet"),
        ("By subset", "signals_by_subset.parquet"),
        ("Interactions", "tables/top_interactions.parquet"),
        ("Triples", "tables/top_triples.parquet"),
    ],
)
def test_each_sheet_is_its_table_with_a_frozen_header_and_meanings(everything, sheet, file):
    book, expected = open_book(everything), everything.table(file)
    assert_holds(book[sheet], expected.filter(SUBSET="all") if "top_" in file else expected)
    assert book[sheet].freeze_panes.endswith("2")
    assert set(expected.columns) <= {name for name, meaning, _ in book["Columns"].values if meaning}


def test_it_tells_of_empty_watch_lists_notes_and_warnings(everything):
    book = open_book(everything)
    assert 'No pair is on the watch list "empty".' in text_of(book["Watch lists"])
    about = text_of(book["About"])
    assert everything.manifest.notes() and everything.manifest.warnings()
    for text in [*everything.manifest.notes(), *everything.manifest.warnings(), "reconstruction", "no proof of cause"]:
        assert text in about


def test_caveats_are_marked_on_their_cells(tmp_path):
    reports = random_reports(600) + [Report(1000 + i, ["NEW X"], ["Only here"]) for i in range(20)]
    sheets = [open_book(run_with(tmp_path / "a", write_dump(tmp_path / "in", reports))), open_book(run_with(tmp_path))]
    marked = set()
    for sheet in (book["Signals"] for book in sheets):
        cells = {column[0].value: column[1:] for column in sheet.columns}
        assert list(cells).index("PRR_B") == list(cells).index("ERAM") + 1
        for name, mark, applies in (("PRR_B", "†", lambda b: b < 5), ("EB05_YEAR", "‡", lambda low: low <= 2)):
            assert [mark in cell.number_format for cell in cells[name]] == [applies(cell.value) for cell in cells[name]]
            marked |= {mark for cell in cells[name] if applies(cell.value)}
    assert marked == {"†", "‡"}


def test_text_never_becomes_a_formula_a_link_or_a_number(tmp_path):
    names = [*FORMULAS, "bell\x07 escape\x1b[31m"]
    reports = random_reports(200) + [Report(1000 + i, [name], [name]) for i, name in enumerate(names)]
    run = run_with(
        tmp_path,
        write_dump(tmp_path / "in", reports),
        report__rule="N >= 1",
        count__subsets=dict.fromkeys(names[:2] + names[-1:], "age > 1"),
        report__watch=dict.fromkeys(FORMULAS, "N = 1 AND PRR_B = 0"),
    )
    book = open_book(run)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert {row["EVENT"] for row in table_of(book["Signals"])} >= set(FORMULAS)
    assert {row["WATCH"] for row in table_of(book["Watch lists"])} == set(FORMULAS)
    assert {"EB05_=1+1", r"EB05_bell\x07 escape\x1b[31m"} <= set(table_of(book["By subset"])[0])
    assert min(row["IC025"] for row in table_of(book["Signals"])) < 0


def test_past_its_cap_a_sheet_keeps_the_whole_and_says_where_the_rest_is(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_SIGNALS", 10)
    run = run_with(tmp_path, count__over_time="year")
    book, whole = open_book(run), run.signals.filter(SUBSET="all")
    rows = table_of(book["Signals"])
    assert whole.height < len(rows) == 10 < run.signals.height
    assert [row["EVENT"] for row in rows if row["SUBSET"] == "all"] == whole["EVENT"].to_list()
    note = f"{run.signals.height - 10} rows left out of this sheet. All {run.signals.height} are in signals.parquet."
    assert note in text_of(book["Signals"]) and note in text_of(book["About"])


def test_no_signals_says_so(tmp_path):
    sheet = open_book(run_with(tmp_path, report__rule="EB05 > 1000"))["Signals"]
    assert table_of(sheet) == []
    assert "No signals" in text_of(sheet)


@pytest.mark.parametrize("method", ["mgps", "rgps", "prr", "ror", "ic"])
def test_one_method_and_one_product(tmp_path, method):
    dump = write_dump(tmp_path / "in", random_reports(60, products=1))
    run = run_with(tmp_path, dump, score__methods=[method], report__rule="N >= 3")
    assert_holds(open_book(run)["Signals"], run.signals)


def test_the_bytes_depend_on_no_clock_and_no_folder(tmp_path):
    books = []
    for name in ("first-place", "second-place"):
        dump = write_dump(tmp_path / name / "in", random_reports(100))
        (dump / "broken.zip").write_bytes(b"no zip")
        run = run_with(tmp_path / name, dump)
        books.append((run.path / "signals.xlsx").read_bytes())
    assert books[0] == books[1]
    assert "passed over: broken.zip cannot be unpacked" in text_of(open_book(run)["About"])
    assert open_book(run).properties.created.year == 1980
    with zipfile.ZipFile(run.path / "signals.xlsx") as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {1980}
