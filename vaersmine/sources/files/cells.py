"""A file's cells: their bytes as text, and what each kind may hold. A parser raises ValueError with the cure."""

import re
from functools import lru_cache

import ftfy
import numpy as np
import polars as pl
import pyarrow as pa

from vaersmine.names import fold

# These repairs guess at lost bytes, and would rewrite text that is already right.
_NO_GUESSES = ftfy.TextFixerConfig(restore_byte_a0=False, replace_lossy_sequences=False, decode_inconsistent_utf8=False)
_BEYOND_ASCII = re.compile(rb"([\x80-\xff][^ ]*)")


@lru_cache(maxsize=1 << 14)
def decode(raw: bytes) -> str:
    """Right for Windows-1252, as published, and for UTF-8, as saved again. No byte makes it fail."""
    return ftfy.fix_encoding(raw.decode("sloppy-windows-1252"), _NO_GUESSES)


def decode_column(cells: pa.Array) -> pa.Array:
    """A column of bytes as text. ASCII is text already, and `decode` would take minutes over all narratives."""
    if pa.types.is_string(cells.type):
        return cells
    _, offsets, buffer = cells.buffers()
    if not buffer or not len(cells):
        return cells.view(pa.string())
    starts = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    data = np.frombuffer(buffer, np.uint8, starts[-1])
    if data[starts[0] :].max(initial=0) <= 0x7F:
        return cells.view(pa.string())
    beyond_ascii = np.unique(starts.searchsorted(np.flatnonzero(data[starts[0] :] > 0x7F) + starts[0], "right") - 1)
    pieces: list[bytes | memoryview] = []
    growth, done = np.zeros(len(starts), np.int32), 0
    for row in beyond_ascii.tolist():
        start, end = starts[row : row + 2].tolist()
        pieces += [data[done:start].data, _decode_words(data[start:end].tobytes()).encode()]
        growth[row + 1], done = len(pieces[-1]) - (end - start), end
    buffers = starts + np.cumsum(growth, dtype=np.int32), b"".join([*pieces, data[done:].data])
    return pa.StringArray.from_buffers(len(cells), *map(pa.py_buffer, buffers), cells.is_valid().buffers()[1])


def _decode_words(raw: bytes) -> str:
    """Only the words beyond ASCII are decoded, and together, since each is evidence for the others."""
    pieces = _BEYOND_ASCII.split(raw)
    for place in range(0, len(pieces) - 1, 2):
        before, space, start = pieces[place].rpartition(b" ")
        pieces[place : place + 2] = before + space, start + pieces[place + 1]
    words = decode(b" %s " % b" ".join(pieces[1::2])).split(" ")[1:]
    return "".join(plain.decode("ascii") + word for plain, word in zip(pieces[::2], words, strict=True))


# What R, Python and databases write for an empty cell. In another case each may be a name, as NAN is a product's.
BLANKS = ("", "NA", "N/A", "#N/A", "<NA>", "nan", "NaN", "NaT", "NULL", "null", "None", "\\N")
_BLANKS_IN_CAPITALS = {blank.upper() for blank in BLANKS}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?")
_YES, _NO = ("Y", "YES", "T", "TRUE", "1", "1.0", "1,0"), ("N", "NO", "F", "FALSE", "0", "0.0", "0,0")
_FLAGS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_SEXES = {"F": "F", "FEMALE": "F", "M": "M", "MALE": "M", "U": "U", "UNKNOWN": "U"}


class BrokenRowError(ValueError):
    """More than this cell is wrong, so it cannot just be taken as unknown."""


def is_blank(text: str, any_case: bool = False) -> bool:
    # Old DOS tools end a file with Ctrl-Z. A NUL is not blank: a download that broke off may end in them.
    text = text.strip(" \t\r\n\xa0\x1a")
    return text.upper() in _BLANKS_IN_CAPITALS if any_case else text in BLANKS


def column_name(cell: str) -> str:
    """A header that a user typed, as our own tables spell it."""
    return fold(cell).upper().replace(" ", "_")


def parse_name(text: str) -> str:
    return " ".join(text.split())


def parse_code(text: str) -> str:
    return fold(parse_name(text)).upper().removesuffix(".")


def parse_number(text: str) -> float:
    if not _NUMBER.fullmatch(text):
        raise ValueError("is not a plain number. Correct it, or leave it empty")
    return float(text.replace(",", "."))


def parse_whole_number(text: str) -> int:
    number = parse_number(text)
    if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text):
        raise ValueError("may have a thousands separator or decimals. Save whole numbers without either")
    if not number.is_integer() or abs(number) >= 2**31:
        raise ValueError("is not a whole number of at most nine digits. Correct it")
    return int(number)


def parse_amount(text: str) -> float:
    """A number from 0, with or without the separators of thousands that a spreadsheet shows.

    >>> [parse_amount(text) for text in ("1,472,162", "1.472.162,5", "751 904", "2,5")]
    [1472162.0, 1472162.5, 751904.0, 2.5]
    """
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise ValueError("may have a thousands separator or decimals. Save it without the separator, or add a decimal")
    grouped = re.fullmatch(r"[1-9]\d{0,2}([,.'’\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?", text)
    if (number := parse_number(text.replace(grouped[1], "") if grouped else text)) < 0:
        raise ValueError("is below 0. Correct it")
    return number


def parse_count(text: str) -> int:
    """A count has no decimals, so a mark before three digits can only separate thousands."""
    number = parse_amount(re.sub(r"^([1-9]\d{0,2})[.,](\d{3})$", r"\1\2", text))
    if not number.is_integer() or number >= 2**53:
        raise ValueError("is not a whole number. Correct it")
    return int(number)


def parse_flag(text: str) -> bool:
    if text.upper() not in _FLAGS:
        raise ValueError("is not Y, N or empty. Correct it")
    return _FLAGS[text.upper()]


def parse_sex(text: str) -> str:
    if text.upper() not in _SEXES:
        raise ValueError("is not F, M, U or empty. Correct it")
    return _SEXES[text.upper()]


SAVE_DATES = "Save dates as YYYY-MM-DD: day-first dates and two-digit years are ambiguous"
_TIME = r"[ T][0-9]{1,2}:[0-9]{2}\S*( [AP]M)?$"
_YEAR_LAST = r"^(?<first>[0-9]{1,2})(?<mark>[/.-])(?<second>[0-9]{1,2})[/.-](?<year>[0-9]{4})$"
_AS_PUBLISHED = r"^[0-9]{2}/[0-9]{2}/[0-9]{4}$"
_WITHOUT_MARKS = r"^([0-9]{4})([0-9]{2})([0-9]{2})$"
_SURE_FORMS = ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d-%B-%Y", "%d%B%Y", "%B %d, %Y")
_MONTHS, _MAY_BE_DAY_FIRST = 12, "may be day-first"


def read_dates(texts: pl.Series, month_first: bool = False) -> tuple[pl.Series, str | None]:
    """Read dates as any country writes them, judging from all of them whether the day or the month comes first.

    `month_first` says that the source publishes 03/19/2021, so that no other order is accepted. Returns the dates,
    with null for each text that is none or is in doubt, and the reason for any doubt.

    >>> read_dates(pl.Series(["19.03.2021", "02.04.2021", "19.03.21"]))[0].to_list()
    [datetime.date(2021, 3, 19), datetime.date(2021, 4, 2), None]
    """
    if month_first and texts.str.contains(_AS_PUBLISHED).all():  # The usual case leaves no doubt to weigh.
        dates = texts.str.to_date("%m/%d/%Y", strict=False)
        if dates.null_count() == texts.null_count():
            return dates, None
    bare = texts.str.strip_chars().str.replace(_TIME, "").str.replace(_WITHOUT_MARKS, "$1-$2-$3")
    parts = bare.str.extract_groups(_YEAR_LAST).struct.unnest().with_columns(text=bare)
    is_year_last = parts["year"].is_not_null()
    year_last = parts.filter(is_year_last).cast({"first": pl.Int32, "second": pl.Int32}).sort("text")
    order, doubt = _order_of_day_and_month(year_last, month_first)
    dates = parts.select(pl.format("{}-{}-{}", "year", *order).str.to_date("%Y-%m-%d", strict=False)).to_series()
    for form in _SURE_FORMS if not is_year_last.all() else ():
        read = bare.set(is_year_last, None).str.to_date(form, strict=False)
        dates = dates.fill_null(read.set(read.dt.year() < 100, None))  # Two digits would mean the first century.
    if doubt:
        is_as_published = month_first and doubt.endswith(_MAY_BE_DAY_FIRST)
        return dates.set(is_year_last & ~(parts["mark"].eq_missing("/") & is_as_published), None), doubt
    # A spreadsheet rewrites just the dates that it can misread, and leaves the rest as they were.
    rewritten = ~is_year_last & dates.is_not_null()
    if rewritten.any() and year_last.height and (dates.filter(rewritten).dt.day() <= _MONTHS).all():
        changed, kept = bare.filter(rewritten).min(), year_last["text"][0]
        return dates.set(
            rewritten, None
        ), f'a spreadsheet may have swapped day and month in "{changed!s}", beside "{kept}"'
    return dates, None


def _order_of_day_and_month(year_last: pl.DataFrame, month_first: bool) -> tuple[tuple[str, str], str | None]:
    """Which part is the month and which the day, and why that is in doubt, if it is."""
    first, second = pl.col("first"), pl.col("second")
    tests = ((first > _MONTHS) & (second <= _MONTHS), (second > _MONTHS) & (first <= _MONTHS), first != second)
    by_day, by_month, either = (next(iter(year_last.filter(test)["text"]), None) for test in tests)
    if month_first and by_day and not by_month:
        return ("first", "second"), f'the dates are day-first, such as "{by_day}"'
    if month_first:
        other = next(iter(year_last.filter(pl.col("mark") != "/")["text"]), None)
        return ("first", "second"), other and f'dates such as "{other}" {_MAY_BE_DAY_FIRST}'
    doubt = None
    if by_day and by_month:
        doubt = f'"{by_day}" has its day first, and "{by_month}" its month'
    elif either and not (by_day or by_month):
        doubt = f'no date shows whether "{either}" has its day or its month first'
    return ("second", "first") if by_day else ("first", "second"), doubt
