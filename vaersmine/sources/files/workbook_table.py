"""The sheets of a workbook as tables."""

import io
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from itertools import islice
from typing import TypeVar

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.archives import most_unpacked, packed_too_well
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.input_table import InputTable, IsHeader, RowsTable, split_at_headers

T = TypeVar("T")

_TITLE_ROWS = 50


def open_sheets(file: InputFile, is_header: IsHeader) -> Iterator[InputTable]:
    with file.open() as stream:
        content = io.BytesIO(stream.read())
    try:
        if zipfile.is_zipfile(content) and _unpacked_size(content) > most_unpacked(file):
            raise packed_too_well(file)
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            top = islice(_rows(sheet), _TITLE_ROWS)
            if header := next((row for row in top if is_header(row[1])), None):
                yield _SheetTable(f'{file}, sheet "{name}"', sheet, *header, is_header)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise VaersmineError(f"{file} cannot be read as a workbook ({error}). Save it again, as CSV.") from None


class _SheetTable(InputTable):
    def __init__(self, name: str, sheet: CalamineSheet, number: int, header: list[str], is_header: IsHeader) -> None:
        super().__init__(name, header)
        self._sheet, self._header_row, self._is_header = sheet, number, is_header

    def sections(self, read: Callable[[InputTable], T]) -> list[T]:
        split = split_at_headers(self.header, islice(_rows(self._sheet), self._header_row, None), self._is_header)
        return [read(RowsTable(self.name, "row", header, rows, as_bytes=False)) for header, rows in split]

    def batches(self, coded: Sequence[int], plain: Sequence[int]) -> Iterator[Mapping[int, pa.Array]]:
        raise TypeError("a sheet is read through its sections")

    def places(self, rows: Sequence[int]) -> list[str]:
        raise TypeError("a sheet is read through its sections")


def _unpacked_size(content: io.BytesIO) -> int:
    return sum(member.file_size for member in zipfile.ZipFile(content).infolist())


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    # Calamine's iterator panics on an empty sheet.
    if sheet.height:
        rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
        for number, row in enumerate(rows, start=1):
            yield number, list(map(_as_text, row))


def _as_text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat()[:10] if isinstance(cell, date) else str(cell).strip()
