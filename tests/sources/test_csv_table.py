"""Joined files, surplus separators and quoted line breaks are read whole, wherever a block ends."""

import pytest

from vaersmine.errors import VaersmineError
from vaersmine.sources.files import input_files
from vaersmine.sources.files.csv_table import Layout
from vaersmine.sources.files.input_files import loose_file
from vaersmine.sources.files.tables import sections_in
from vaersmine.sources.files.typed_columns import ID, NAME, TEXT, read_columns

HEADER, BOM = b"id,name,kind,note\r\n", b"\xef\xbb\xbf"
COLUMNS = {"id": (0, ID), "name": (1, NAME), "kind": (2, NAME), "note": (3, TEXT)}


@pytest.fixture(params=[29, 31, 40, 1 << 20])
def sections(request, tmp_path, monkeypatch):
    """Of each section that has rows: each ID with its line and its note."""
    monkeypatch.setattr(input_files, "CHUNK_BYTES", request.param)

    def read(table):
        rows = read_columns(table, COLUMNS, keys=["id"]).frame
        lines = [int(line.removeprefix("line ")) for line in table.lines(range(rows.height))]
        return dict(zip(rows["id"], zip(lines, rows["note"], strict=True), strict=True))

    def of(content):
        (tmp_path / "table.csv").write_bytes(content)
        tables = sections_in(loose_file(tmp_path / "table.csv"), Layout(lambda cells: "id" in cells))
        return [rows for table in tables if (rows := read(table))]

    return of


def test_each_joined_file_is_a_section_with_the_lines_of_the_whole(sections):
    first, second = b'1,a,b,"x\ry\nz"\r\n2,a,b,\r\n', b"3,a,b,\r\n"
    found = sections(b"Title\r\n" + HEADER + first + BOM + HEADER + HEADER + second + HEADER + b"4,a,b,")
    assert found == [{1: (3, "x\ry\nz"), 2: (6, None)}, {3: (9, None)}, {4: (11, None)}]


def test_a_last_cell_with_line_breaks_is_whole(sections):
    note = "\n".join(["a line"] * 30)
    assert sections(HEADER + f'1,a,b,"{note}"\n2,a,b,c\n'.encode()) == [{1: (2, note), 2: (32, "c")}]


def test_lines_may_end_in_a_carriage_return_alone(sections):
    rows = b"".join(b"%d,a,b,note\r" % number for number in range(20))
    assert sections(HEADER[:-1] + rows) == [{number: (number + 2, "note") for number in range(20)}]


def test_a_header_within_quotes_starts_no_section(sections):
    found = sections(HEADER + b'1,a,b,"pasted:\r\n' + HEADER + b'"\r\n' + HEADER + b"2,a,b,\r\n")
    assert [list(rows) for rows in found] == [[1], [2]]


def test_a_stray_quote_and_an_empty_row_change_nothing(sections):
    found = sections(HEADER + b'1,a,b,1" needle\r\n' + HEADER + b",,,\r\n2,a,b,\r\n")
    assert found == [{1: (2, '1" needle')}, {2: (5, None)}]


def test_a_cut_row_in_a_later_part_is_refused_with_its_line(sections):
    with pytest.raises(VaersmineError, match="line 5: the row has 2 fields"):
        sections(HEADER + b"1,a,b,\r\n" + HEADER + b"2,a,b,\r\n3,a\r\n" + HEADER + b"4,a,b,\r\n")


def test_surplus_separators_must_be_empty(sections):
    assert sections(HEADER + b"1,a,b,,,\r\n2,a,b,,,\r\n") == [{1: (2, None), 2: (3, None)}]
    with pytest.raises(VaersmineError, match="line 3: the row has 6 fields"):
        sections(HEADER + b"1,a,b,,,\r\n2,a,b,,,c\r\n")
