"""A CSV in any dialect: through Arrow for speed, or row by row where it needs tidying."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from typing import IO, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.input_table import (
    BYTES_AS_TEXT,
    InputTable,
    IsHeader,
    RowsTable,
    header_name,
    split_at_headers,
)
from vaersmine.sources.files.joined_csv import Span, spans_under

T = TypeVar("T")

MAX_FIELD_BYTES = 1_000_000
_BLOCK_BYTES = 2 << 20
_TITLE_LINES = 50
_CODED = pa.dictionary(pa.int32(), pa.binary())


class _UntidyError(Exception):
    pass


def open_csv(file: InputFile, is_header: IsHeader) -> InputTable | None:
    """The table below the first line that is a header, with any of the usual separators."""
    lines = file.head.splitlines(keepends=True)[:_TITLE_LINES]
    for number, line in enumerate(lines, start=1):
        if b"\0" in line:
            break
        text = line.removeprefix(b"\xef\xbb\xbf").decode(BYTES_AS_TEXT)
        for separator in filter(text.__contains__, ",;\t|"):
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
            if is_header(list(map(header_name, cells))):
                span = Span(number, sum(map(len, lines[:number])))
                return _CsvTable(file, span, line, separator, cells, is_header)
    return None


class _CsvTable(InputTable):
    def __init__(
        self, file: InputFile, span: Span, line: bytes, separator: str, cells: list[str], is_header: IsHeader
    ) -> None:
        super().__init__(str(file), list(map(header_name, cells)))
        self._file, self._span, self.separator, self._is_header = file, span, separator, is_header
        self._line, self._cells = line, cells  # Of the header.
        self._spaced = f"{separator} ".encode() in line

    def sections(self, read: Callable[[InputTable], T]) -> list[T]:
        if not self._spaced:
            try:
                return [read(self)]
            except _UntidyError:
                pass
        if len(parts := self._joined_parts()) > 1:
            return [result for part in parts for result in part.sections(read)]
        split = split_at_headers(self._cells, self._rows(), lambda row: self._is_header(list(map(header_name, row))))
        return [read(RowsTable(self.name, "line", header, rows, as_bytes=True)) for header, rows in split]

    def tidy_first(self) -> None:
        raise _UntidyError

    def batches(self, coded: Sequence[int], plain: Sequence[int]) -> Iterator[Mapping[int, pa.Array]]:
        if len(self._file.head) <= self._span.start and self._span.end is None:
            return
        width = max(len(self.header), self._width_of_first_row())
        surplus = list(map(str, range(len(self.header), width)))
        types = {str(place): _CODED for place in coded} | {str(place): pa.binary() for place in plain}
        names = list(map(str, range(width)))
        try:
            with self._body_for_arrow() as stream:
                for batch in arrow_csv.open_csv(
                    stream,
                    arrow_csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=False),
                    arrow_csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
                    arrow_csv.ConvertOptions(
                        include_columns=[*types, *surplus],
                        column_types=types
                        | dict.fromkeys(surplus, pa.null()),  # Anything but an empty cell is invalid.
                        null_values=[""],
                        strings_can_be_null=True,
                    ),
                ):
                    columns = dict(zip(map(int, types), batch.columns, strict=False))
                    if any(map(_has_long_field, columns.values())) or self._may_repeat_header(columns, coded):
                        raise _UntidyError
                    yield columns
        except pa.ArrowInvalid:
            raise _UntidyError from None  # Arrow names no line, and takes no row of another length.

    def places(self, rows: Sequence[int]) -> list[str]:
        lines = [line for line, _ in islice(self._rows(), max(rows, default=-1) + 1)]
        return [f"{self}, line {lines[row]}" for row in rows]

    def _width_of_first_row(self) -> int:
        """Some programs end every row with more separators than the header has."""
        top = self._file.head[self._span.start :] if self._span.end is None else b""
        rows = csv.reader(io.StringIO(top.decode(BYTES_AS_TEXT), newline=""), delimiter=self.separator)
        return len(next(rows, []))

    def _may_repeat_header(self, columns: Mapping[int, pa.Array], coded: Sequence[int]) -> bool:
        """A reader would meet it too, but only after the whole file."""
        fewest_first = sorted(coded, key=lambda place: len(columns[place].dictionary))
        return len(coded) > 1 and all(
            self._cells[place].encode(BYTES_AS_TEXT) in columns[place].dictionary.to_pylist() for place in fewest_first
        )

    def _joined_parts(self) -> list["_CsvTable"]:
        if self._file.members or self._span.end is not None:
            return [self]  # A packed file would have to be unpacked again for each part.
        with self._body() as stream:
            spans = spans_under(self._line, stream, self._span)
        return [_CsvTable(self._file, span, self._line, self.separator, self._cells, self._is_header) for span in spans]

    @contextmanager
    def _body(self) -> Iterator[IO[bytes]]:
        if self._span.end is not None:
            yield io.BufferedReader(self._loose_body())
            return
        with self._file.open() as stream:
            stream.read(self._span.start)
            yield stream

    def _body_for_arrow(self) -> AbstractContextManager[IO[bytes]]:
        return self._body() if self._file.members else nullcontext(self._loose_body())

    def _loose_body(self) -> pa.NativeFile:
        """Arrow's own file spares it the GIL and a copy. It closes when Arrow's read-ahead lets go of it."""
        file = pa.OSFile(bytes(self._file.path))
        return file.get_stream(self._span.start, (self._span.end or file.size()) - self._span.start)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that Arrow would give, each with the line on which it starts."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_BYTES))
        with self._body() as stream:
            text = io.TextIOWrapper(stream, BYTES_AS_TEXT, newline="")
            lines = iter(lambda: text.readline(_BLOCK_BYTES), "")
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self._spaced)
            line = self._span.header_line + 1
            try:
                for cells in reader:
                    if max(map(len, cells), default=0) > MAX_FIELD_BYTES:
                        raise csv.Error
                    if cells:
                        yield line, cells
                    line = self._span.header_line + reader.line_num + 1
            except csv.Error:
                raise VaersmineError(
                    f"{self}, line {line}: past the limit of {MAX_FIELD_BYTES:,} bytes for a field. "
                    "Look for a quote that is not closed."
                ) from None


def _has_long_field(column: pa.Array) -> bool:
    cells = getattr(column, "dictionary", column)
    may_have = cells.get_total_buffer_size() > MAX_FIELD_BYTES
    return bool(may_have and pc.max(pc.binary_length(cells)).as_py() > MAX_FIELD_BYTES)
