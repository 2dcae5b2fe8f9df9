"""A table's columns with declared types. Only a column's distinct values are parsed, so care costs no time."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import polars as pl
import pyarrow as pa

from vaersmine.errors import VaersmineError
from vaersmine.sources.files import cells
from vaersmine.sources.files.cells import decode_column
from vaersmine.sources.files.csv_table import SEPARATORS, InputTable

Parse = Callable[[str], object]
FAULTS = {"row": pl.UInt32(), "column": pl.String(), "message": pl.String()}
_EMPTY = "is empty. Fill it in, or remove the row"


@dataclass(frozen=True)
class Cell:
    """What a column holds. Without `parse` it is text as written, which suits many distinct values."""

    parse: Parse | None
    dtype: pl.DataType
    may_be_blank: bool = True
    blanks: tuple[str, ...] = cells.BLANKS  # Of text as written.


TEXT = Cell(None, pl.String())
NAME = Cell(cells.parse_name, pl.Categorical())
CODE = Cell(cells.parse_code, pl.Categorical())
SEX = Cell(cells.parse_sex, pl.Categorical())
NUMBER = Cell(cells.parse_number, pl.Float64())
WHOLE_NUMBER = Cell(cells.parse_whole_number, pl.Int32())
DATE = Cell(str, pl.Date())  # Month first. They are read together, since each is evidence of the order.
FLAG = Cell(cells.parse_flag, pl.Boolean())
ID = Cell(cells.parse_whole_number, pl.Int64(), may_be_blank=False)


@dataclass(frozen=True)
class TypedColumns:
    frame: pl.DataFrame
    faults: pl.DataFrame  # FAULTS: each cell that could not be read, and is null. The message names file and line.


def read_columns(
    table: InputTable,
    columns: Mapping[str, tuple[int, Cell]],
    keys: Sequence[str] = (),
    long_text: Mapping[str, int] | None = None,
    keep_text: Callable[[dict[str, pa.Array]], None] | None = None,
    row_words: Sequence[str] = (),
) -> TypedColumns:
    """Read the column at each position as its `Cell`, under the given name. The first is one that no row lacks.

    A fault in one of `keys` is refused. The `long_text` columns are never held: each batch of them goes to
    `keep_text`, with its whole-number `keys`. `row_words` are words that show a line to be a row of this table.
    """
    plain = {name: place for name, (place, cell) in columns.items() if cell.parse is None or cell == ID}
    coded = {name: place for name, (place, _) in columns.items() if name not in plain}
    texts, (first, _) = long_text or {}, next(iter(columns.values()))
    chunks: dict[str, list[pa.Array]] = {name: [] for name in columns}
    for batch in table.batches(first, list(coded.values()), [*plain.values(), *texts.values()]):
        for name, (place, _) in columns.items():
            chunks[name].append(batch[place])
        if keep_text:
            own_keys = {name: _whole_numbers(batch[columns[name][0]]) for name in keys}
            keep_text(own_keys | {name: decode_column(batch[place]) for name, place in texts.items()})

    read = {name: _read_column(chunks.pop(name), cell) for name, (_, cell) in columns.items()}
    frame = pl.DataFrame(column.values.alias(name) for name, column in read.items())
    _refuse_an_unclosed_quote(table, frame, read, row_words)
    faults = []
    for name, (_, cell) in columns.items():
        found = read[name].faults
        if (name in keys or not cell.may_be_blank) and frame[name].has_nulls():
            found = _with_empty_cells(found, frame[name])
        if found is not None:
            faults.append(found.with_columns(column=pl.lit(name)))
            fatal = faults[-1].filter(pl.col("breaks") | (name in keys)).sort("row").head(1)
            if not fatal.is_empty():
                raise VaersmineError(_located(table, [fatal])["message"][0])
    return TypedColumns(frame, _located(table, faults))


def refuse_a_cut_name(table: InputTable, names: pl.Series) -> None:
    """A text file that was cut in its last field still parses, and the stump would count as a name of its own."""
    last = names[-1] if len(names) else None
    if last is None or (names == last).sum() > 1:
        return
    begins_another = names.unique().cast(pl.String).str.starts_with(last).sum() > 1
    is_stump = begins_another or last.count("(") > last.count(")")
    if is_stump and re.search(f'[{SEPARATORS}] *"?{re.escape(last)} *$'.encode(), table.file.unended_line()):
        raise VaersmineError(
            f'{table.places([len(names) - 1])[0]}: the file looks cut off, in the name "{last}". '
            "Download or save it again. If it is whole, end it with a line break."
        )


class _Column(NamedTuple):
    values: pl.Series
    faults: pl.DataFrame | None = None  # `row`, `cause`, and whether it `breaks` the row.
    multiline: Sequence[tuple[int, str]] = ()  # The row and text of each cell that has a line break.


def _refuse_an_unclosed_quote(
    table: InputTable, frame: pl.DataFrame, columns: Mapping[str, _Column], row_words: Sequence[str]
) -> None:
    """It makes one cell of the rows below, and the file may still parse."""
    if not any(column.multiline for column in columns.values()):
        return
    names = {
        name.casefold() for column in frame.select(pl.col(pl.Categorical)) for name in column.drop_nulls().unique()
    }
    names.update(row_words)

    def is_a_row(line: str, in_free_text: bool) -> bool:
        fields = re.split(f"[{SEPARATORS}](?! )", line)  # Prose has a space after a comma.
        if not in_free_text:
            return len(fields) > 1
        is_wide = len(fields) >= len(table.header) or (len(fields) > 2 and bool(row_words))
        return is_wide and any(field.strip('" ').casefold() in names for field in fields)

    for name, column in columns.items():
        for row, text in column.multiline:
            if any(is_a_row(line, frame[name].dtype == pl.String) for line in text.splitlines()[1:]):
                raise VaersmineError(f"{table.places([row])[0]}: a cell runs on into the rows below. Close its quote.")


def _read_column(chunks: list[pa.Array], cell: Cell) -> _Column:
    if not chunks:
        return _Column(pl.Series([], dtype=cell.dtype))
    column = pa.chunked_array(chunks).combine_chunks()
    if cell.parse is None:
        text = pl.Series(decode_column(column)).str.strip_chars()
        rows = text.str.contains_any(["\r", "\n"]).arg_true()
        return _Column(text.set(text.is_in(cell.blanks), None), None, list(zip(rows, text[rows], strict=True)))
    if cell == ID and not (numbers := _whole_numbers(column)).null_count:
        return _Column(pl.Series(numbers))
    return _parse(column.dictionary_encode(), cell)


def _parse(column: pa.DictionaryArray, cell: Cell) -> _Column:
    distinct, rows = pl.Series(decode_column(column.dictionary)), pl.Series(column.indices.view(pa.uint32()))
    texts = distinct.to_list()
    values = list(map(_parser(cell), texts))
    errors: dict[int, object] = {}
    if cell.dtype == pl.Date:
        written = pl.Series(values, dtype=pl.String)
        parsed, doubt = cells.read_dates(written, month_first=True)
        cause = f"is in doubt: {doubt}" if doubt else "is not a date with month, day and year in a known order"
        errors = dict.fromkeys((parsed.is_null() & written.is_not_null()).arg_true(), f"{cause}. {cells.SAVE_DATES}")
    else:
        if any(issubclass(kind, ValueError) for kind in set(map(type, values))):
            errors = {place: error for place, error in enumerate(values) if isinstance(error, ValueError)}
            values = [None if place in errors else value for place, value in enumerate(values)]
        parsed = pl.Series(values, dtype=cell.dtype)
    multiline = [(rows.index_of(code) or 0, texts[code]) for code in distinct.str.contains("[\r\n]").arg_true()]
    if not errors:
        return _Column(parsed[rows], None, multiline)
    causes = pl.DataFrame(
        {
            "code": pl.Series(list(errors), dtype=rows.dtype),
            "cause": [f'"{texts[place][:60]}" {error}' for place, error in errors.items()],
            "breaks": [isinstance(error, cells.BrokenRowError) for error in errors.values()],
        }
    )
    faults = rows.to_frame("code").with_row_index("row").join(causes, on="code").drop("code")
    return _Column(parsed[rows], faults, multiline)


@cache
def _parser(cell: Cell) -> Parse:
    """It returns the error in place of raising it, and remembers, since files share most of their values."""
    assert cell.parse is not None
    parse, holds_names = cell.parse, cell.dtype == pl.Categorical and cell not in (CODE, SEX)

    @lru_cache(maxsize=1 << 16)
    def remembering(text: str) -> object:
        text = text.replace("\0", " ")
        try:
            return None if cells.is_blank(text, any_case=not holds_names) else parse(text.strip())
        except ValueError as error:
            return error.with_traceback(None)

    return remembering


def _with_empty_cells(faults: pl.DataFrame | None, values: pl.Series) -> pl.DataFrame:
    empty = values.is_null().arg_true().to_frame("row").with_columns(cause=pl.lit(_EMPTY), breaks=False)
    return empty if faults is None else pl.concat([faults, empty]).unique("row", keep="first")


def _whole_numbers(column: pa.Array) -> pa.Array:
    """IDs are nearly all distinct, so the usual plain digits take a quick way. Any other cell is null."""
    try:
        return column.cast(pa.string()).cast(pa.int32()).cast(pa.int64())
    except pa.ArrowInvalid:
        return _parse(column.dictionary_encode(), ID).values.to_arrow()


def _located(table: InputTable, faults: list[pl.DataFrame]) -> pl.DataFrame:
    if not faults:
        return pl.DataFrame(schema=FAULTS)
    found = pl.concat(faults).sort("row", maintain_order=True)
    found = found.with_columns(place=pl.Series(table.places(found["row"].to_list()), dtype=pl.String))
    return found.select("row", "column", message=pl.format("{}: {} {}.", "place", "column", "cause"))
