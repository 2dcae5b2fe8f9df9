"""A table in any kind of file: a header, and batches of cells that are not yet parsed."""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import TypeVar

import pyarrow as pa

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.cells import is_blank
from vaersmine.sources.files.decoding import decode

T = TypeVar("T")
IsHeader = Callable[[Sequence[str]], bool]
NumberedRows = Iterable[tuple[int, list[str]]]

# Latin-1 carries any byte through Python's csv module unchanged.
BYTES_AS_TEXT = "latin-1"
_BATCH_ROWS = 4096


class InputTable(ABC):
    """Rows under one header. They are counted from 0, in the order of the batches."""

    separator = ""  # Of a CSV's fields.
    rows_may_end_early = False  # In a download that is a cut; in a file that is typed, empty cells left off.

    def __init__(self, name: str, header: list[str]) -> None:
        self.name, self.header = name, header

    def __str__(self) -> str:
        return self.name

    @abstractmethod
    def batches(self, coded: Sequence[int], plain: Sequence[int]) -> Iterator[Mapping[int, pa.Array]]:
        """The columns at these positions, as bytes or text. Empty cells are null, and `coded` are dictionaries."""

    @abstractmethod
    def places(self, rows: Sequence[int]) -> list[str]:
        """The file and line of each row, for a message. The batches must have been read."""

    def sections(self, read: Callable[["InputTable"], T]) -> list[T]:
        """Call `read` on the table, or on each section where files were joined with their headers.

        `read` may be cut short and called afresh, where the rows turn out to need tidying.
        """
        return [read(self)]

    def tidy_first(self) -> None:  # noqa: B027
        """For `read` to call on meeting what may be an empty row or a header. It returns if there can be none."""


class RowsTable(InputTable):
    """Rows that come one by one, and can be read once."""

    def __init__(self, name: str, unit: str, header: list[str], rows: NumberedRows, as_bytes: bool) -> None:
        super().__init__(name, [header_name(cell) if as_bytes else cell.strip() for cell in header])
        self._unit, self._rows, self._as_bytes = unit, iter(rows), as_bytes
        self._named = max((place + 1 for place, name in enumerate(self.header) if name), default=0)
        self._numbers = array("q")

    def batches(self, coded: Sequence[int], plain: Sequence[int]) -> Iterator[Mapping[int, pa.Array]]:
        while rows := [self._checked(*row) for row in islice(self._rows, _BATCH_ROWS)]:
            columns = {place: self._column([row[place] for row in rows]) for place in (*coded, *plain)}
            yield columns | {place: columns[place].dictionary_encode() for place in coded}

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"{self}, {self._unit} {self._numbers[row]}" for row in rows]

    def _column(self, cells: list[str]) -> pa.Array:
        if self._as_bytes:
            return pa.array([cell.encode(BYTES_AS_TEXT) or None for cell in cells], pa.binary())
        return pa.array([cell or None for cell in cells], pa.string())

    def _checked(self, number: int, cells: list[str]) -> list[str]:
        expected = len(self.header)
        if (len(cells) < self._named and not self.rows_may_end_early) or not all(map(is_blank, cells[expected:])):
            raise VaersmineError(
                f"{self}, {self._unit} {number}: the row has {len(cells)} fields where the header has {expected}. "
                "The file is cut off or was edited. Download it again, or mend that row."
            )
        self._numbers.append(number)
        return cells + [""] * (expected - len(cells))


def header_name(cell: str) -> str:
    """A header's cell that was read as BYTES_AS_TEXT. Joined files have byte order marks in their midst."""
    return decode(cell.encode(BYTES_AS_TEXT).removeprefix(b"\xef\xbb\xbf")).strip().strip('"')


def split_at_headers(
    header: list[str], rows: NumberedRows, is_header: IsHeader
) -> Iterator[tuple[list[str], NumberedRows]]:
    """Each header with the rows below it that are not empty."""
    current = (0, header)

    def under_header() -> Iterator[tuple[tuple[int, list[str]], tuple[int, list[str]]]]:
        nonlocal current
        for number, cells in rows:
            if not any(map(str.isdigit, cells)) and is_header(cells):
                current = (number, cells)
            elif not all(map(is_blank, cells)):
                yield current, (number, cells)

    for (_, cells), group in groupby(under_header(), lambda pair: pair[0]):
        yield cells, (row for _, row in group)
