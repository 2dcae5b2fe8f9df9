"""Joined files and surplus separators are read whole, and without going row by row."""

import pytest

from vaersmine.errors import VaersmineError
from vaersmine.sources.files import joined_csv
from vaersmine.sources.files.csv_table import open_csv
from vaersmine.sources.files.input_files import loose_file
from vaersmine.sources.files.input_table import RowsTable
from vaersmine.sources.files.typed_columns import ID, NAME, TEXT, read_columns

HEADER, BOM = b"id,name,kind,note\r\n", b"\xef\xbb\xbf"
COLUMNS = {"id": (0, ID), "name": (1, NAME), "kind": (2, NAME), "note": (3, TEXT)}


@pytest.fixture
def sections(tmp_path):
    """Of each section: whether it went row by row, and each ID with its line."""

    def read(table):
        ids = read_columns(table, COLUMNS, keys=["id"]).frame["id"]
        lines = [int(place.rpartition(" ")[2]) for place in table.places(range(len(ids)))]
        return isinstance(table, RowsTable), dict(zip(ids, lines, strict=True))

    def of(content):
        (tmp_path / "table.csv").write_bytes(content)
        return open_csv(loose_file(tmp_path / "table.csv"), lambda cells: "id" in cells).sections(read)

    return of


@pytest.mark.parametrize("block", [23, 40, 1 << 20])
def test_each_joined_file_is_a_section_with_the_lines_of_the_whole(sections, monkeypatch, block):
    monkeypatch.setattr(joined_csv, "_BLOCK_BYTES", block)
    first, second = b'1,a,b,"x\ry\nz"\r\n2,a,b,\r\n', b"3,a,b,\r\n"
    found = sections(b"Title\r\n" + HEADER + first + BOM + HEADER + HEADER + second + HEADER + b"4,a,b,")
    assert found == [(False, {1: 3, 2: 6}), (False, {3: 9}), (False, {4: 11})]


def test_a_header_within_quotes_starts_no_section(sections):
    found = sections(HEADER + b'1,a,b,"pasted:\r\n' + HEADER + b'"\r\n' + HEADER + b"2,a,b,\r\n")
    assert found == [(False, {1: 2}), (False, {2: 6})]


def test_a_stray_quote_costs_only_time(sections):
    assert sections(HEADER + b'1,a,b,1" needle\r\n' + HEADER + b"2,a,b,\r\n") == [(True, {1: 2}), (True, {2: 4})]


def test_only_the_untidy_part_goes_row_by_row(sections):
    found = sections(HEADER + b"1,a,b,\r\n" + HEADER + b",,,\r\n2,a,b,\r\n" + HEADER + b"3,a,b,\r\n")
    assert found == [(False, {1: 2}), (True, {2: 5}), (False, {3: 7})]


def test_a_cut_row_in_a_later_part_is_refused_with_its_line(sections):
    with pytest.raises(VaersmineError, match="line 5: the row has 2 fields"):
        sections(HEADER + b"1,a,b,\r\n" + HEADER + b"2,a,b,\r\n3,a\r\n" + HEADER + b"4,a,b,\r\n")


def test_surplus_separators_must_be_empty(sections):
    assert sections(HEADER + b"1,a,b,,,\r\n2,a,b,,,\r\n") == [(False, {1: 2, 2: 3})]
    with pytest.raises(VaersmineError, match="line 3: the row has 6 fields"):
        sections(HEADER + b"1,a,b,,,\r\n2,a,b,,,c\r\n")
