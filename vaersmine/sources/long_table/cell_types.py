"""How the cells of a long table are read: a known field by its kind, and any other column by what it holds."""

import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import polars as pl

from vaersmine.errors import VaersmineError
from vaersmine.fields import REPORT_FIELDS, VACCINE_FIELDS
from vaersmine.sources.files import cells
from vaersmine.sources.files.typed_columns import CODE, NUMBER, TEXT, WHOLE_NUMBER, Cell
from vaersmine.sources.long_table.dates import read_dates
from vaersmine.sources.long_table.header import EVENT, PRODUCT

_UNKNOWN = ("U", "UNK", "UNKNOWN", "NS", "NOT AVAILABLE", "NOT REPORTED", "NOT SPECIFIED")
# More digits than a float holds, or a leading zero, make a code and not a number.
_PLAIN_NUMBER = r"^[-+]?((0|[1-9][0-9]{0,14})([.,][0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?$"
_MAY_BE_A_DATE = r"^.{0,20}[0-9]{4}.{0,30}$"
_MAY_BE_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def _or_unknown(parse: Callable[[str], object]) -> Callable[[str], object]:
    return lambda text: None if text.upper() in _UNKNOWN else parse(text)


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
    if texts.is_empty():
        return column
    if texts.str.to_uppercase().is_in(["TRUE", "FALSE"]).all():
        return column.str.to_uppercase() == "TRUE"
    if texts.str.contains(_PLAIN_NUMBER).all() and not _may_have_thousands(texts, continental):
        numbers = column.str.replace(",", ".").cast(pl.Float64)
        is_whole = ((numbers % 1 == 0) & (numbers.abs() < 2**31)).all()
        return numbers.cast(pl.Int32) if is_whole else numbers
    with suppress(ValueError):
        if texts.str.contains(_MAY_BE_A_DATE).all() and not (dates := read_dates(texts)).has_nulls():
            return column.replace_strict(texts, dates, return_dtype=pl.Date)
    return column.str.normalize("NFC")


def _may_have_thousands(texts: pl.Series, continental: bool) -> bool:
    """1,234 is a decimal only beside one that shows it, such as 1,5, and where no value has the other mark."""
    with_comma, with_point = (texts.filter(texts.str.contains(mark, literal=True)) for mark in ",.")
    if len(with_comma) and len(with_point):
        return True
    marked = with_point if continental and len(with_point) else with_comma
    return bool(len(marked)) and marked.str.contains(_MAY_BE_THOUSANDS).all()
