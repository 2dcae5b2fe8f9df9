"""A table's columns with declared types. Only a column's distinct values are parsed, so care costs no time."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import polars as pl
import pyarrow as pa

from vaersmine.errors import VaersmineError
from vaersmine.sources.files import cells
from vaersmine.sources.files.decoding import decode_column
from vaersmine.sources.files.input_table import InputTable

Parse = Callable[[str], object]
FAULTS = {"row": pl.UInt32(), "column": pl.String(), "message": pl.String()}
_BLANK = f"(?i)^({'|'.join(map(re.escape, cells.BLANKS))})$"
_EMPTY = "is empty. Fill it in, or remove the row"


@dataclass(frozen=True)
class Cell:
    """What a column holds. Without `parse` it is text as written, which suits many distinct values."""

    parse: Parse | None
    dtype: pl.DataType
    may_be_blank: bool = True


TEXT = Cell(None, pl.String())
NAME = Cell(cells.parse_name, pl.Categorical())
CODE = Cell(cells.parse_code, pl.Categorical())
SEX = Cell(cells.parse_sex, pl.Categorical())
NUMBER = Cell(cells.parse_number, pl.Float64())
WHOLE_NUMBER = Cell(cells.parse_whole_number, pl.Int32())
DATE = Cell(cells.parse_date, pl.Date())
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
) -> TypedColumns:
    """Read the column at each position as its `Cell`, under the given name. A fault in one of `keys` is refused.

    The `long_text` columns are never held: each batch of them goes to `keep_text`, with its whole-number `keys`.
    """
    plain = {name: place for name, (place, cell) in columns.items() if cell in (TEXT, ID)}
    coded = {name: place for name, (place, _) in columns.items() if name not in plain}
    texts = long_text or {}
    chunks: dict[str, list[pa.Array]] = {name: [] for name in columns}
    for batch in table.batches(list(coded.values()), [*plain.values(), *texts.values()]):
        for name, (place, _) in columns.items():
            chunks[name].append(batch[place])
        if keep_text:
            own_keys = {name: _whole_numbers(batch[columns[name][0]]) for name in keys}
            keep_text(own_keys | {name: decode_column(batch[place]) for name, place in texts.items()})

    parsed, faults = [], []
    for name, (place, cell) in columns.items():
        values, found = _read_column(chunks.pop(name), cell)
        if name in keys and not cell.dtype.is_numeric() and (values.cast(pl.String) == table.header[place]).any():
            table.tidy_first()
        if (name in keys or not cell.may_be_blank) and values.has_nulls():
            found = _with_empty_cells(found, values)
        parsed.append(values.alias(name))
        if found is not None:
            faults.append(found.with_columns(column=pl.lit(name)))
            fatal = faults[-1].filter(pl.col("breaks") | (name in keys)).sort("row").head(1)
            if not fatal.is_empty():
                table.tidy_first()
                raise VaersmineError(_located(table, [fatal])["message"][0])
    return TypedColumns(pl.DataFrame(parsed), _located(table, faults))


def read_as_text(table: InputTable) -> tuple[pl.DataFrame, list[str]]:
    """Every named column of a small table, under the first of its names, and the file and line of each row."""
    columns = {name: (table.header.index(name), TEXT) for name in table.header if name}
    frame = read_columns(table, columns).frame
    if frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
        table.tidy_first()
    return frame, table.places(range(frame.height))


def _read_column(chunks: list[pa.Array], cell: Cell) -> tuple[pl.Series, pl.DataFrame | None]:
    """The values, and where some cannot be read their `row`, `cause`, and whether it `breaks` the row."""
    if not chunks:
        return pl.Series([], dtype=cell.dtype), None
    column = pa.chunked_array(chunks).combine_chunks()
    if cell == TEXT:
        text = pl.Series(decode_column(column)).str.strip_chars()
        return text.set(text.str.contains(_BLANK), None), None
    if cell == ID and not (numbers := _whole_numbers(column)).null_count:
        return pl.Series(numbers), None
    return _parse(column.dictionary_encode(), cell)


def _parse(column: pa.DictionaryArray, cell: Cell) -> tuple[pl.Series, pl.DataFrame | None]:
    texts, rows = pl.Series(decode_column(column.dictionary)).to_list(), pl.Series(column.indices.view(pa.uint32()))
    values = list(map(_parser(cell.parse), texts))
    errors: dict[int, object] = {}
    if any(issubclass(kind, ValueError) for kind in set(map(type, values))):
        errors = {place: error for place, error in enumerate(values) if isinstance(error, ValueError)}
    if cell.dtype == pl.Date:
        errors |= cells.doubtful_dates(texts, values)
    for place in errors:
        values[place] = None
    parsed = pl.Series(values, dtype=cell.dtype)[rows]
    if not errors:
        return parsed, None
    causes = pl.DataFrame(
        {
            "code": pl.Series(list(errors), dtype=rows.dtype),
            "cause": [f'"{texts[place][:60]}" {error}' for place, error in errors.items()],
            "breaks": [isinstance(error, cells.BrokenRowError) for error in errors.values()],
        }
    )
    return parsed, rows.to_frame("code").with_row_index("row").join(causes, on="code").drop("code")


@cache
def _parser(parse: Parse) -> Parse:
    """It returns the error in place of raising it, and remembers, since files share most of their values."""

    @lru_cache(maxsize=1 << 16)
    def remembering(text: str) -> object:
        text = text.replace("\0", " ")
        try:
            return None if cells.is_blank(text) else parse(text.strip())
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
        return _parse(column.dictionary_encode(), ID)[0].to_arrow()


def _located(table: InputTable, faults: list[pl.DataFrame]) -> pl.DataFrame:
    if not faults:
        return pl.DataFrame(schema=FAULTS)
    found = pl.concat(faults).sort("row", maintain_order=True)
    found = found.with_columns(place=pl.Series(table.places(found["row"].to_list()), dtype=pl.String))
    return found.select("row", "column", message=pl.format("{}: {} {}.", "place", "column", "cause"))
