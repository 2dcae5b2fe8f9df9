"""What each kind of cell may hold, as published or as saved again. A parser raises ValueError with the cure."""

import re
from collections.abc import Sequence
from datetime import date

from vaersmine.names import fold

# What R, Python and databases write for an empty cell.
BLANKS = ("", "NA", "N/A", "#N/A", "<NA>", "NAN", "NAT", "NULL", "NONE", "\\N")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?")
_TIME = r"([ T]\d\d?:\d\d\S*( [AP]M)?)?"
_US_DATE = re.compile(rf"(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{{4}}){_TIME}")
_ISO_DATE = re.compile(rf"(?P<year>\d{{4}})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?){_TIME}")
_YES, _NO = ("Y", "YES", "T", "TRUE", "1", "1.0", "1,0"), ("N", "NO", "F", "FALSE", "0", "0.0", "0,0")
_FLAGS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_SEXES = {"F": "F", "FEMALE": "F", "M": "M", "MALE": "M", "U": "U", "UNKNOWN": "U"}
_SAVE_DATES = "Save dates as MM/DD/YYYY or YYYY-MM-DD"


class BrokenRowError(ValueError):
    """More than this cell is wrong, so it cannot just be taken as unknown."""


def is_blank(text: str) -> bool:
    # Old DOS tools end a file with Ctrl-Z. A NUL is not blank: a download that broke off may end in them.
    return text.strip(" \t\r\n\xa0\x1a").upper() in BLANKS


def parse_name(text: str) -> str:
    if re.search(r'[\r\n]"?\d+"?[,;\t]', text):
        raise BrokenRowError("runs on into the rows below. Close its quote")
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


def parse_date(text: str) -> date:
    match = _US_DATE.fullmatch(text) or _ISO_DATE.fullmatch(text)
    try:
        if match:
            return date(int(match["year"]), int(match["month"]), int(match["day"]))
    except ValueError:
        pass
    raise ValueError(
        f"is not a date with month, day and year in a known order. {_SAVE_DATES}: "
        "day-first dates and two-digit years are ambiguous"
    )


def doubtful_dates(texts: Sequence[str], dates: Sequence[object]) -> dict[int, str]:
    """Among a column's values and what they were read as, those whose day and month may be swapped, and why."""
    texts = list(map(str.strip, texts))
    read = [place for place, day in enumerate(dates) if isinstance(day, date)]
    year_first = [place for place in read if texts[place][:4].isdigit()]
    if 0 < len(year_first) < len(read):
        # A day-first spreadsheet rewrites just the dates it can misread, and leaves the rest as they were.
        cause = "is among dates of another form, so a spreadsheet may have swapped day and month"
        return dict.fromkeys(year_first, f"{cause}. Use the file as it was published")
    unread = (_US_DATE.fullmatch(text) for text, day in zip(texts, dates, strict=True) if isinstance(day, ValueError))
    day_first = next((match[0] for match in unread if match and int(match["day"]) <= 12 < int(match["month"])), None)
    if day_first and not year_first and not any(isinstance(day, date) and day.day > 12 for day in dates):
        return dict.fromkeys(read, f'is among day-first dates, such as "{day_first}". {_SAVE_DATES}')
    return {}


def parse_flag(text: str) -> bool:
    if text.upper() not in _FLAGS:
        raise ValueError("is not Y, N or empty. Correct it")
    return _FLAGS[text.upper()]


def parse_sex(text: str) -> str:
    if text.upper() not in _SEXES:
        raise ValueError("is not F, M, U or empty. Correct it")
    return _SEXES[text.upper()]
