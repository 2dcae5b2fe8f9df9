"""The tables in a file, whatever its kind: CSV, workbook or Parquet."""

import csv
import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.csv_table import TITLE_LINES, Batch, CsvTable, CsvText, InputTable, Layout, open_csv
from vaersmine.sources.files.finder import WORKBOOKS, most_unpacked, packed_too_well
from vaersmine.sources.files.input_files import InputFile

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".psv", ".dat", ".parquet", ".pq", *WORKBOOKS)
_BATCH_ROWS = 1 << 14


def tables_in(file: InputFile, layout: Layout) -> list[InputTable]:
    """Find the tables that have a header of this layout, without reading their rows."""
    if file.is_lfs_pointer:
        raise file.error("is a Git LFS pointer, and not the file itself. Run `git lfs pull`, or download it again.")
    if file.head.startswith((b"\xff\xfe", b"\xfe\xff")) and not layout.encoding:
        raise file.error("is UTF-16. Save it as CSV, in UTF-8.")
    if file.head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return list(_sheets(file, layout))
    table = _ParquetTable(file) if file.head.startswith(b"PAR1") else open_csv(file, layout)
    return [table] if table and layout.is_header(table.header) else []


def sections_in(file: InputFile, layout: Layout) -> Iterator[InputTable]:
    """Yield each table, and the further ones of files that were joined end to end. Read each before the next."""
    section: InputTable | None
    for section in tables_in(file, layout):
        while section:
            yield section
            section = section.next_section


def _sheets(file: InputFile, layout: Layout) -> Iterator[InputTable]:
    """Give each sheet as a CSV, so that its cells take the same path."""
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(b"".join(file.chunks()))
    try:
        members = zipfile.ZipFile(content).infolist() if zipfile.is_zipfile(content) else []
        if sum(member.file_size for member in members) > most_unpacked(file):
            raise packed_too_well(file)
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            top = enumerate(islice(_sheet_rows(sheet), TITLE_LINES), start=1)
            if found := next((row for row in top if layout.is_header(row[1])), None):
                number, header = found
                text = CsvText(partial(_sheet_as_csv, sheet, number), ",", first_line=number + 1, unit="row")
                yield CsvTable(file, f', sheet "{name}"', header, text, layout)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise file.error(f"cannot be read as a workbook ({error}). Save it again, as CSV.") from None


def _sheet_as_csv(sheet: Any, rows_above: int) -> Iterator[bytes]:
    rows = islice(_sheet_rows(sheet), rows_above, None)
    while batch := list(islice(rows, _BATCH_ROWS)):
        csv.writer(text := io.StringIO()).writerows(batch)
        yield text.getvalue().encode()


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    from python_calamine import CellError

    def as_text(cell: object) -> str:
        if isinstance(cell, CellError):
            return cell.value
        if isinstance(cell, float) and cell.is_integer():
            return str(int(cell))
        return cell.isoformat()[:10] if isinstance(cell, date) else str(cell).strip()

    if sheet.height:  # Calamine's iterator panics on an empty sheet.
        yield from (list(map(as_text, row)) for row in sheet.iter_rows(preserve_errors=True))


class _ParquetTable(InputTable):
    """Its cells are given as text, so that they meet the same parsers as a CSV's."""

    def __init__(self, file: InputFile) -> None:
        with _open_parquet(file) as parquet:
            super().__init__(file, "", parquet.schema_arrow.names)

    def batches(self, key: int, coded: Sequence[int], plain: Sequence[int]) -> Iterator[Batch]:
        names = {place: self.header[place] for place in (*coded, *plain)}
        with _open_parquet(self.file) as parquet:
            if nested := [names[place] for place in coded if pa.types.is_nested(parquet.schema_arrow[place].type)]:
                raise VaersmineError(f"{self} has several values in a cell of {nested[0]}. Give each a row of its own.")
            for batch in parquet.iter_batches(_BATCH_ROWS, columns=list(names.values()), use_threads=False):
                columns = {place: _column_as_text(batch[name]) for place, name in names.items()}
                yield columns | {place: columns[place].dictionary_encode() for place in coded}

    def lines(self, rows: Sequence[int]) -> list[str]:
        return [f"row {row + 1}" for row in rows]


def _column_as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        return pa.array([str(cell) if cell else None for cell in column.to_pylist()], pa.string())
    if pa.types.is_duration(column.type):  # One date less another.
        column = pc.divide(column, pa.scalar(timedelta(days=1), column.type))
    text = column.cast(pa.string())
    return pc.if_else(pc.equal(text, ""), None, text)


@contextmanager
def _open_parquet(file: InputFile) -> Iterator[pq.ParquetFile]:
    with file.open() as stream:
        try:
            # Parquet needs seeking, which a packed stream can do only by starting again.
            yield pq.ParquetFile(pa.BufferReader(stream.read()) if file.members else stream)
        except (pa.ArrowException, OSError) as error:
            raise file.error(f"cannot be read as a Parquet table ({error}). Write it again.") from None
