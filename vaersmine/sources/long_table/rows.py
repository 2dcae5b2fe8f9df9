"""The rows of a long table's files, as one frame. A known field is typed by its kind, and any other by its content."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import polars as pl

from vaersmine.errors import VaersmineError
from vaersmine.fields import REPORT_FIELDS, VACCINE_FIELDS
from vaersmine.names import fold
from vaersmine.settings import IngestSettings
from vaersmine.sources.files import cells
from vaersmine.sources.files.cells import SAVE_DATES, read_dates
from vaersmine.sources.files.csv_table import InputTable
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.tables import sections_in
from vaersmine.sources.files.typed_columns import (
    CODE,
    NUMBER,
    TEXT,
    WHOLE_NUMBER,
    Cell,
    TypedColumns,
    read_columns,
    refuse_a_cut_name,
)
from vaersmine.sources.long_table.files import COUNT_NAMES, EVENT, ID, KEYS, NARRATIVE, PRODUCT, Header, holds_counts
from vaersmine.sources.timing import AGE_UNITS, age_in_years

_UNKNOWN = ("U", "UNK", "UNKNOWN", "NS", "NOT AVAILABLE", "NOT REPORTED", "NOT SPECIFIED")
# More digits than a float holds, or a leading zero, make a code and not a number.
_PLAIN_NUMBER = r"^[-+]?((0|[1-9][0-9]{0,14})([.,][0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?$"
_MAY_BE_A_DATE = r"^.{0,20}[0-9]{4}.{0,30}$"
_MAY_BE_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def _or_unknown(parse: Callable[[str], object]) -> Callable[[str], object]:
    return lambda text: None if text.upper() in _UNKNOWN or cells.is_blank(text, any_case=True) else parse(text)


# Even the spaces inside a name count: the FDA's CAERS table has products that differ only in those.
_NAME = Cell(partial(unicodedata.normalize, "NFC"), pl.Categorical())
_DOSE = Cell(_or_unknown(lambda text: cells.parse_whole_number(text.removesuffix("+"))), pl.Int32())
_OF_KIND = {
    "text": CODE,
    "number": NUMBER,
    "whole number": WHOLE_NUMBER,
    "date": Cell(_or_unknown(str), pl.Categorical()),  # Read later, when all of them have been seen.
    "flag": Cell(_or_unknown(cells.parse_flag), pl.Boolean()),
}
OWN_CELL = replace(TEXT, blanks=tuple(blank for blank in cells.BLANKS if blank != "NA"))  # See `typed_by_content`.
KNOWN_CELLS = {name: _OF_KIND.get(field.kind, TEXT) for name, field in (REPORT_FIELDS | VACCINE_FIELDS).items()} | {
    PRODUCT: _NAME,
    EVENT: _NAME,
    "sex": Cell(_or_unknown(cells.parse_sex), pl.Categorical()),
    "dose": _DOSE,
    "vax_dose": _DOSE,
    "vax_lot": TEXT,
}


def typed_ids(ids: pl.Series) -> pl.Series:
    """Whole numbers if all of them are, and otherwise text."""
    distinct = ids.unique().sort()
    if rounded := distinct.filter(distinct.str.contains(r"^[0-9][.,][0-9]+[eE]\+[0-9]+$")).head(1).to_list():
        raise VaersmineError(f'The ID "{rounded[0]}" was rounded by a spreadsheet. Save the IDs as text.')
    if not distinct.str.contains(r"^[0-9]{1,15}([.,]0)?$").all():
        return ids
    numbers = as_whole_numbers(distinct)
    if numbers.is_duplicated().any():
        first, second, *_ = distinct.filter(numbers == numbers.filter(numbers.is_duplicated())[0])
        raise VaersmineError(f'The IDs "{first}" and "{second}" may be one report or two. Write each ID in one way.')
    return as_whole_numbers(ids)


def as_whole_numbers(ids: pl.Series) -> pl.Series:
    return ids.str.replace("[.,]0$", "").cast(pl.Int64, strict=False)


def typed_by_content(column: pl.Series, continental: bool) -> pl.Series:
    """Flags, numbers or dates if all its values surely are, and otherwise text.

    A `continental` file is from where decimals follow a comma, and a point may mark thousands.
    """
    texts = column.drop_nulls().unique()
    others = texts.filter(texts != "NA")
    if others.is_empty() or not others.str.contains("^[A-Z]{2}$").all():  # Among such codes, NA is Namibia.
        column, texts = column.replace("NA", None), others
    if texts.is_empty():
        return column
    if texts.str.to_uppercase().is_in(["TRUE", "FALSE"]).all():
        return column.str.to_uppercase() == "TRUE"
    if texts.str.contains(_PLAIN_NUMBER).all() and not _may_have_thousands(texts, continental):
        numbers = column.str.replace(",", ".").cast(pl.Float64)
        is_whole = ((numbers % 1 == 0) & (numbers.abs() < 2**31)).all()
        return numbers.cast(pl.Int32) if is_whole else numbers
    if texts.str.contains(_MAY_BE_A_DATE).all() and not (dates := cells.read_dates(texts)[0]).has_nulls():
        return column.replace_strict(texts, dates, return_dtype=pl.Date)
    return column.str.normalize("NFC")


def _may_have_thousands(texts: pl.Series, continental: bool) -> bool:
    """1,234 is a decimal only beside one that shows it, such as 1,5, and where no value has the other mark."""
    with_comma, with_point = (texts.filter(texts.str.contains(mark, literal=True)) for mark in ",.")
    if len(with_comma) and len(with_point):
        return True
    marked = with_point if continental and len(with_point) else with_comma
    return bool(len(marked)) and marked.str.contains(_MAY_BE_THOUSANDS).all()


_UNIT_COLUMNS = ("age_cod", "age_unit", "age_units", "age unit", "age units")
_UNIT_WORDS = {"DECADE": "DEC", "YEAR": "YR", "MONTH": "MON", "WEEK": "WK", "DAY": "DY", "HOUR": "HR"}


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame  # The three keys, and the fields.
    faults: pl.DataFrame  # row, column, message: each cell that could not be read.
    ids_in_several_parts: int


def read_rows(files: Sequence[InputFile], settings: IngestSettings) -> Rows:
    header = Header(settings)
    spelling: dict[str, str] = {}  # One name for a column that the files write in different cases.

    def read(table: InputTable) -> TypedColumns:
        columns = {
            name if name in KEYS else spelling.setdefault(fold(name), name): (
                place,
                KNOWN_CELLS.get(name, TEXT if name == NARRATIVE else OWN_CELL),
            )
            for name, place in header.columns(table, table.header).items()
            if settings.narratives or name != NARRATIVE
        }
        typed = read_columns(table, columns, keys=[ID])
        _refuse_a_total(table, typed.frame)
        _refuse_counts(table, typed.frame)
        for key in (PRODUCT, EVENT):
            refuse_a_cut_name(table, typed.frame[key])
        return _with_ages_in_years(table, _with_dates(table, typed))

    read_tables = [(table, read(table)) for file in files for table in sections_in(file, header.layout())]
    parts = [part for _, part in read_tables]
    frame = pl.concat([part.frame for part in parts], how="diagonal")
    if frame.is_empty():
        raise VaersmineError(f"{files[0]} has no rows below its header.")
    own = [name for name in frame.columns if name not in (*KNOWN_CELLS, NARRATIVE)]
    starts = accumulate((part.frame.height for part in parts[:-1]), initial=0)
    faults = pl.concat(
        part.faults.with_columns(pl.col("row") + start) for part, start in zip(parts, starts, strict=True)
    )
    ids = typed_ids(frame[ID])
    continental = any(table.separator == ";" for table, _ in read_tables)
    typed = frame.with_columns(ids, *(typed_by_content(frame[name], continental) for name in own))
    if "duplicate_of" in frame.columns and ids.dtype.is_integer():
        typed = typed.with_columns(as_whole_numbers(frame["duplicate_of"]))
    return Rows(typed, faults, _in_several([part.frame[ID] for part in parts]))


def _in_several(ids: list[pl.Series]) -> int:
    listed = pl.concat(part.unique() for part in ids)
    return listed.filter(listed.is_duplicated()).n_unique()


def _refuse_counts(table: InputTable, frame: pl.DataFrame) -> None:
    """Read as reports, a table of counts would give every pair an N of 1."""
    for name in frame.columns:
        if fold(name) in COUNT_NAMES and frame[name].dtype == pl.String:
            counts = frame[name].drop_nulls().str.replace_all(r"[.,]0$|[,. ']", "").cast(pl.Int64, strict=False)
            if not counts.has_nulls() and (counts > 1).any() and frame.select(PRODUCT, EVENT).is_unique().all():
                raise VaersmineError(holds_counts(table, name))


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
    dates, doubt = read_dates(texts)
    if doubt:
        raise VaersmineError(f"{table}: {doubt}. {SAVE_DATES}.")
    columns, faults = [], [typed.faults]
    for column in written:
        columns.append(column.replace_strict(texts, dates, default=None, return_dtype=pl.Date))
        unread = columns[-1].is_null() & column.is_not_null()
        faults.append(_faults(table, column, unread, column.name, f"is not a date. {SAVE_DATES}."))
    return TypedColumns(typed.frame.with_columns(columns), pl.concat(faults))


def _with_ages_in_years(table: InputTable, typed: TypedColumns) -> TypedColumns:
    frame = typed.frame
    written = next((frame[name] for name in frame.columns if fold(name) in _UNIT_COLUMNS), None)
    if written is None or "age" not in frame.columns:
        return typed
    unit = written.replace("NA", None).str.to_uppercase().str.replace(r"S$|\(S\)$", "").replace(_UNIT_WORDS)
    unread = ~unit.is_in(list(AGE_UNITS)) & frame["age"].is_not_null()
    faults = _faults(table, written, unread, "age", f"is no unit of age. Write one of {', '.join(AGE_UNITS)}.")
    ages = frame.with_columns(age=age_in_years(pl.col("age"), pl.lit(unit)))
    return TypedColumns(ages, pl.concat([typed.faults, faults]))


def _faults(table: InputTable, written: pl.Series, unread: pl.Series, field: str, cause: str) -> pl.DataFrame:
    rows = unread.arg_true()
    places = pl.Series(table.places(rows.to_list()), dtype=pl.String)
    message = places + f': {written.name} "' + written.gather(rows) + f'" {cause}'
    return pl.DataFrame({"row": rows, "message": message}).select("row", column=pl.lit(field), message="message")
