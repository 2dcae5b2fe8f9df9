"""A CSV in any dialect. Arrow parses it a block at a time, and a block that is untidy is first made tidy."""

import codecs
import csv
import io
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.cells import decode, is_blank
from vaersmine.sources.files.input_files import InputFile

SEPARATORS = ",;\t|$"
TITLE_LINES = 50
MAX_FIELD_BYTES = 1_000_000
_LONGEST_LINE = 32 * MAX_FIELD_BYTES
_BYTES_AS_TEXT = "latin-1"  # It carries any byte through Python's csv module unchanged.

Batch = Mapping[int, pa.Array]


@dataclass(frozen=True)
class Layout:
    """How a kind of table is recognised and read."""

    is_header: Callable[[Sequence[str]], bool]
    encoding: str | None = None  # By default Windows-1252 or UTF-8.
    has_quotes: bool = True
    pads_short_rows: bool = False  # People who type a file leave off a row's last empty cells.
    skips_broken_rows: bool = False  # They go to `InputTable.broken_rows`, and are not refused.


class InputTable(ABC):
    """Rows under one header. They are counted from 0, in the order of the batches."""

    separator = ""
    next_section: "InputTable | None" = None  # Known once the batches have been read.

    def __init__(self, file: InputFile, sheet: str, header: list[str]) -> None:
        self.file, self.sheet, self.header = file, sheet, header
        self.broken_rows: list[list[str]] = []

    def __str__(self) -> str:
        return f"{self.file}{self.sheet}"

    @abstractmethod
    def batches(self, key: int, coded: Sequence[int], plain: Sequence[int]) -> Iterator[Batch]:
        """Yield the columns at these positions, as bytes or text. Empty cells are null, and `coded` are dictionaries.

        `key` is the one among them that no row leaves empty.
        """

    @abstractmethod
    def lines(self, rows: Sequence[int]) -> list[str]:
        """Say where each row is, as in "line 5"."""

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"{self}, {line}" for line in self.lines(rows)]


@dataclass(frozen=True)
class CsvText:
    """What lies below a file's first header."""

    chunks: Callable[[], Iterator[bytes]]
    separator: str
    first_line: int
    unit: str = "line"  # Or "row", of which a cell with line breaks fills only one.
    is_utf8: bool = True
    is_spaced: bool = False  # A space follows each separator.


def open_csv(file: InputFile, layout: Layout) -> "CsvTable | None":
    """Find the first line that is a header, with any of the usual separators."""
    encoding = layout.encoding
    head = file.head.decode(encoding, "replace").encode() if encoding else file.head
    lines = head.splitlines(keepends=True)[:TITLE_LINES]

    def chunks_below(number: int) -> Iterator[bytes]:
        chunks = (text.encode() for text in codecs.iterdecode(file.chunks(), encoding)) if encoding else file.chunks()
        try:
            yield next(chunks)[sum(map(len, lines[:number])) :]
            yield from chunks
        except UnicodeError:
            raise file.error(f"is not in the encoding {encoding}. Correct ingest.table.encoding.") from None

    for number, line in enumerate(lines, start=1):
        if b"\0" in line:
            break
        text = line.removeprefix(codecs.BOM_UTF8).decode(_BYTES_AS_TEXT)
        for separator in filter(text.__contains__, SEPARATORS):
            header = _header_names(next(csv.reader([text], delimiter=separator, skipinitialspace=True), []))
            if layout.is_header(header):
                body = CsvText(
                    lambda: chunks_below(number),  # noqa: B023
                    separator,
                    first_line=number + 1,
                    is_utf8=bool(encoding),
                    is_spaced=f"{separator} " in text,
                )
                return CsvTable(file, "", header, body, layout)
    return None


def _header_names(cells: Iterable[str]) -> list[str]:
    # Joined files have byte order marks in their midst.
    return [decode(cell.encode(_BYTES_AS_TEXT).removeprefix(codecs.BOM_UTF8)).strip().strip('"') for cell in cells]


class _Blocks:
    """A text in blocks that end where a line does. What a reader has not used can be put back."""

    def __init__(self, text: CsvText) -> None:
        self._chunks, self._rest = text.chunks(), b""

    def take(self) -> bytes:
        """Give the next block, or nothing at the end."""
        for chunk in self._chunks:
            end = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r") + 1)
            if end or len(self._rest) > _LONGEST_LINE:
                block, self._rest = b"".join([self._rest, memoryview(chunk)[:end]]), chunk[end:]
                return block
            self._rest += chunk
        block, self._rest = self._rest, b""
        return block

    def put_back(self, lines: Iterable[bytes]) -> None:
        self._rest = b"".join([*lines, self._rest])


class CsvTable(InputTable):
    def __init__(
        self,
        file: InputFile,
        sheet: str,
        header: list[str],
        text: CsvText,
        layout: Layout,
        after: "CsvTable | None" = None,
    ) -> None:
        super().__init__(file, sheet, header)
        self.separator, self._text, self._layout = text.separator if text.unit == "line" else "", text, layout
        self._blocks: _Blocks = after._blocks if after else _Blocks(text)
        self._section: int = after._section + 1 if after else 0
        self._named = max((place + 1 for place, name in enumerate(header) if name), default=0)
        self._width = len(header)  # Some programs end every row with more separators than the header has.
        self._rows_read, self._has_ended = 0, False

    def batches(self, key: int, coded: Sequence[int], plain: Sequence[int]) -> Iterator[Batch]:
        cell = pa.string() if self._text.is_utf8 else pa.binary()
        types = dict.fromkeys(coded, pa.dictionary(pa.int32(), cell)) | dict.fromkeys(plain, cell)
        while not self._has_ended and (block := self._blocks.take()):
            batch = None if self._text.is_spaced else self._parse(block, types, self._width, self._layout.has_quotes)
            if batch is None or not self._is_tidy(batch, key):
                batch = self._parse(self._tidied(block), types, len(self.header), has_quotes=True)
                assert batch is not None
            self._rows_read += len(batch[key])
            yield batch

    def lines(self, rows: Sequence[int]) -> list[str]:
        lines = list(islice(self._line_numbers(), max(rows, default=-1) + 1))
        return [f"{self._text.unit} {lines[row]}" for row in rows]

    def _parse(self, block: bytes, types: Mapping[int, pa.DataType], width: int, has_quotes: bool) -> Batch | None:
        """Give None unless every row has `width` fields."""
        surplus = dict.fromkeys(range(len(self.header), width), pa.null())  # These must be empty.
        wanted = {str(place): kind for place, kind in {**types, **surplus}.items()}
        # An empty row is added. It is missing from the result if the block ends within quotes.
        block += f"\n{self._text.separator * (width - 1)}\n".encode()
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(
                    column_names=list(map(str, range(width))), block_size=len(block), use_threads=False
                ),
                arrow_csv.ParseOptions(delimiter=self._text.separator, quote_char='"' if has_quotes else False),
                arrow_csv.ConvertOptions(
                    include_columns=list(wanted), column_types=wanted, null_values=[""], strings_can_be_null=True
                ),
            )
        except (pa.ArrowInvalid, pa.ArrowKeyError):
            return None
        columns = {place: column.chunk(0) for place, column in zip(types, table.combine_chunks().columns, strict=False)}
        if any(column[-1].is_valid for column in columns.values()):
            return None
        return {place: column[:-1] for place, column in columns.items()}

    def _is_tidy(self, batch: Batch, key: int) -> bool:
        """An empty row has no key, and a repeated header has a name in its place."""
        keys = getattr(batch[key], "dictionary", batch[key])
        if batch[key].null_count or any(map(_has_long_field, batch.values())):
            return False
        if pc.all(pc.ascii_is_decimal(keys.view(pa.string()))).as_py():
            return True
        names = pa.array(self.header).cast(keys.type)
        return bool(pc.all(pc.and_not(pc.match_substring_regex(keys, r"\d"), pc.is_in(keys, names))).as_py())

    def _tidied(self, block: bytes) -> bytes:
        """Rewrite a block's rows as wide as the header, without the empty ones, up to any further header."""
        lines = deque(block.splitlines(keepends=True))
        own_lines, width, tidy = len(lines), len(self.header), []

        def more_lines() -> Iterator[bytes]:  # The block's last row may run on into the next block.
            while lines or (lines.extend(self._blocks.take().splitlines(keepends=True)) or lines):  # type: ignore[func-returns-value]
                yield lines.popleft()

        reader = self._reader(more_lines())
        try:
            for cells in reader:
                kind = self._kind_of_row(cells)
                if kind == "row":
                    tidy.append((cells + [""] * width)[:width])
                    self._width = max(len(cells), self._named)
                elif kind == "broken" and self._layout.skips_broken_rows:
                    self.broken_rows.append(cells)
                elif kind == "broken":
                    raise VaersmineError(
                        f"{self.places([self._rows_read + len(tidy)])[0]}: the row has {len(cells)} fields where the "
                        f"header has {width}. The file is cut off or was edited. Download it again, or mend that row."
                    )
                elif kind == "header":
                    header = _header_names(cells)
                    self.next_section = CsvTable(self.file, self.sheet, header, self._text, self._layout, self)
                self._has_ended = kind in ("header", "notes")
                if self._has_ended or reader.line_num >= own_lines:
                    break
        except csv.Error:
            raise VaersmineError(
                f"{self.places([self._rows_read + len(tidy)])[0]}: past the limit of {MAX_FIELD_BYTES:,} bytes for a "
                "field. Look for a quote that is not closed."
            ) from None
        self._blocks.put_back(lines)
        csv.writer(text := io.StringIO(), delimiter=self._text.separator).writerows(tidy)
        return text.getvalue().encode(_BYTES_AS_TEXT)

    def _reader(self, lines: Iterable[bytes]) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_BYTES))
        return csv.reader(
            (line.decode(_BYTES_AS_TEXT) for line in lines),
            delimiter=self._text.separator,
            skipinitialspace=self._text.is_spaced,
            quoting=csv.QUOTE_MINIMAL if self._layout.has_quotes else csv.QUOTE_NONE,
        )

    def _kind_of_row(self, cells: list[str]) -> str:
        if max(map(len, cells), default=0) > MAX_FIELD_BYTES:
            raise csv.Error
        if all(map(is_blank, cells)):
            return "empty"
        if not any(map(str.isdigit, cells)) and self._layout.is_header(_header_names(cells)):
            return "header"
        # CDC WONDER's exports have rows of totals, and notes below a line of dashes.
        if self.header[0] == "Notes" and cells[0] in ("Total", "---"):
            return "empty" if cells[0] == "Total" else "notes"
        is_short = len(cells) < self._named and not self._layout.pads_short_rows
        return "broken" if is_short or not all(map(is_blank, cells[len(self.header) :])) else "row"

    def _line_numbers(self) -> Iterator[int]:
        """Read the file again for the line on which each row starts, which only a message needs."""
        blocks = iter(_Blocks(self._text).take, b"")
        reader = self._reader(chain.from_iterable(block.splitlines(keepends=True) for block in blocks))
        line, section = self._text.first_line, 0
        try:
            for cells in reader:
                kind = self._kind_of_row(cells)
                section += kind == "header"
                if section == self._section and (kind == "row" or (kind == "broken" and not self.broken_rows)):
                    yield line
                line = self._text.first_line + reader.line_num if self._text.unit == "line" else line + 1
        except csv.Error:
            yield line


def _has_long_field(column: pa.Array) -> bool:
    cells = getattr(column, "dictionary", column)
    may_have = cells.get_total_buffer_size() > MAX_FIELD_BYTES
    return bool(may_have and pc.max(pc.binary_length(cells)).as_py() > MAX_FIELD_BYTES)
