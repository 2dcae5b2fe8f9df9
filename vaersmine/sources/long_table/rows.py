"""The rows of all the files of a long table, as one typed frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import polars as pl

from vaersmine.errors import VaersmineError
from vaersmine.fields import REPORT_FIELDS
from vaersmine.names import fold
from vaersmine.settings import IngestSettings
from vaersmine.sources.files.cut_off import refuse_a_cut_name
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.input_table import InputTable
from vaersmine.sources.files.open_tables import tables_in
from vaersmine.sources.files.typed_columns import TEXT, TypedColumns, read_columns
from vaersmine.sources.long_table.cell_types import (
    KNOWN_CELLS,
    as_whole_numbers,
    typed_by_content,
    typed_ids,
)
from vaersmine.sources.long_table.dates import read_dates
from vaersmine.sources.long_table.header import EVENT, ID, KEYS, NARRATIVE, PRODUCT, Header


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame  # The three keys, and the fields.
    faults: pl.DataFrame  # row, column, message: each cell that could not be read.
    ids_in_several_parts: int


def read_rows(files: Sequence[InputFile], settings: IngestSettings) -> Rows:
    header = Header(settings)
    spelling: dict[str, str] = {}  # One name for a column that the files write in different cases.

    def read(file: InputFile, table: InputTable) -> TypedColumns:
        places = header.columns(table, table.header)
        columns = {
            name if name in KEYS else spelling.setdefault(fold(name), name): (place, KNOWN_CELLS.get(name, TEXT))
            for name, place in places.items()
            if settings.narratives or name != NARRATIVE
        }
        typed = read_columns(table, columns, keys=[ID])
        _refuse_swallowed_rows(table, typed.frame)
        _refuse_a_total(table, typed.frame)
        for key in (PRODUCT, EVENT):
            refuse_a_cut_name(file, table, typed.frame[key])
        return _with_dates(table, typed)

    tables = [(file, table) for file in files for table in tables_in(file, header.is_whole)]
    parts = [part for file, table in tables for part in table.sections(partial(read, file))]
    frame = pl.concat([part.frame for part in parts], how="diagonal")
    if frame.is_empty():
        raise VaersmineError(f"{files[0]} has no rows below its header.")
    own = [name for name in frame.columns if name not in (*KNOWN_CELLS, NARRATIVE)]
    starts = accumulate((part.frame.height for part in parts[:-1]), initial=0)
    faults = pl.concat(
        part.faults.with_columns(pl.col("row") + start) for part, start in zip(parts, starts, strict=True)
    )
    ids = typed_ids(frame[ID])
    continental = any(table.separator == ";" for _, table in tables)
    typed = frame.with_columns(ids, *(typed_by_content(frame[name], continental) for name in own))
    if "duplicate_of" in frame.columns and ids.dtype.is_integer():
        typed = typed.with_columns(as_whole_numbers(frame["duplicate_of"]))
    return Rows(typed, faults, _in_several([part.frame[ID] for part in parts]))


def _in_several(ids: list[pl.Series]) -> int:
    listed = pl.concat(part.unique() for part in ids)
    return listed.filter(listed.is_duplicated()).n_unique()


def _refuse_swallowed_rows(table: InputTable, frame: pl.DataFrame) -> None:
    """A quote that is not closed makes one cell of the rows below, and the file still parses."""
    names = pl.concat(frame[key].unique().cast(pl.String) for key in (PRODUCT, EVENT)).implode()
    # Prose has a space after a comma.
    separators = pl.col("line").str.count_matches("[,;\t|]") - pl.col("line").str.count_matches("[,;] ")
    has_a_name = pl.col("line").str.extract_all('[^,;\t|"\r\n]+').list.eval(pl.element().is_in(names)).list.any()
    for column in frame.select(pl.col(pl.String, pl.Categorical)):
        texts = column.unique().cast(pl.String).to_frame("text").filter(pl.col("text").str.contains("[\r\n]"))
        lines = texts.with_columns(line=pl.col("text").str.extract_all("[\r\n][^\r\n]+")).explode("line")
        rows = lines.filter(separators >= len(table.header) - 1).filter(has_a_name)
        if rows.height:
            (place,) = table.places([(column.cast(pl.String) == rows["text"][0]).arg_true()[0]])
            raise VaersmineError(f"{place}: a cell runs on into the rows below. Close its quote.")


def _refuse_a_total(table: InputTable, frame: pl.DataFrame) -> None:
    is_total = frame[PRODUCT].is_null() & frame[EVENT].is_null() & frame[ID].str.contains(r"(?i)\b(total|sum)")
    if is_total.any():
        (place,) = table.places([is_total.arg_true()[0]])
        raise VaersmineError(f"{place}: this is a row of totals, and no report. Remove it.")


def _with_dates(table: InputTable, typed: TypedColumns) -> TypedColumns:
    names = [name for name, field in REPORT_FIELDS.items() if field.kind == "date" and name in typed.frame.columns]
    written = [typed.frame[name].cast(pl.String) for name in names]
    if not written:
        return typed
    texts = pl.concat(column.drop_nulls().unique() for column in written).unique()
    try:
        dates = read_dates(texts)
    except ValueError as error:
        raise VaersmineError(f"{table}: {error}. Save dates as YYYY-MM-DD.") from None
    columns, faults = [], [typed.faults]
    for column in written:
        columns.append(column.replace_strict(texts, dates, default=None, return_dtype=pl.Date))
        if len(rows := (columns[-1].is_null() & column.is_not_null()).arg_true()):
            places = pl.Series(table.places(rows.to_list()))
            message = places + f': {column.name} "' + column.gather(rows) + '" is not a date. Save dates as YYYY-MM-DD.'
            faults.append(pl.DataFrame({"row": rows, "column": column.name, "message": message}))
    return TypedColumns(typed.frame.with_columns(columns), pl.concat(faults))
