"""The columns that are read, and the fields that they make. Types are declared here, never guessed."""

import re

import polars as pl

from vaersmine.fields import ABROAD
from vaersmine.sources.files import cells
from vaersmine.sources.files.typed_columns import CODE, DATE, FLAG, NUMBER, SEX, TEXT, WHOLE_NUMBER, Cell
from vaersmine.sources.vaers.header import OUTCOMES

_HIGHEST_DOSE = 7
_ZERO = re.compile(r"0([.,]0+)?")


def _parse_order(text: str) -> int:
    order = cells.parse_whole_number(text)
    if order < 1:
        raise ValueError("is below 1. A first report has 1, and its follow-ups 2 or more")
    return order


def _parse_name(text: str) -> str | None:
    """A script may have written 0 in the empty cells."""
    return None if _ZERO.fullmatch(text) else cells.parse_name(text)


def _parse_term(text: str) -> str | None:
    term = _parse_name(text)
    if term and re.fullmatch(r"\d\d?[.,]\d\d?", term):
        raise cells.BrokenRowError("is a version and no term, so the row's fields have shifted. Mend that row")
    return term


def _parse_recovery(text: str) -> bool | None:
    if _ZERO.fullmatch(text):
        raise ValueError("may mean no or unknown. Write N, U or nothing")
    return None if text.upper() in ("U", "UNKNOWN") else cells.parse_flag(text)


def _parse_dose(text: str) -> int | None:
    if text.upper() in ("UNK", "UNKNOWN"):
        return None
    return min(cells.parse_whole_number(text.removesuffix("+")), _HIGHEST_DOSE)


def _parse_earlier_doses(text: str) -> int | None:
    """The old layout's VAX_DOSE counts the doses before this one: later releases have 1 where it has 0."""
    earlier = _parse_dose(text)
    return None if earlier is None else min(earlier + 1, _HIGHEST_DOSE)


ORDER = Cell(_parse_order, pl.Int32())
NAME = Cell(_parse_name, pl.Categorical())
TERM = Cell(_parse_term, pl.Categorical())
COLUMNS = {
    "DATA": {
        "RECVDATE": Cell(cells.parse_date, pl.Date(), may_be_blank=False),
        **dict.fromkeys(("VAX_DATE", "ONSET_DATE", "DATEDIED"), DATE),
        **dict.fromkeys(("STATE", "V_ADMINBY"), CODE),
        **dict.fromkeys(("AGE_YRS", "CAGE_YR", "CAGE_MO"), NUMBER),
        **dict.fromkeys(("NUMDAYS", "HOSPDAYS"), WHOLE_NUMBER),
        **dict.fromkeys((*OUTCOMES, "ER_VISIT", "ER_ED_VISIT", "OFC_VISIT"), FLAG),
        "SEX": SEX,
        "RECOVD": Cell(_parse_recovery, pl.Boolean()),
    },
    "VAX": {
        **dict.fromkeys(("VAX_NAME", "VAX_TYPE", "VAX_MANU"), NAME),
        "VAX_DOSE": Cell(_parse_earlier_doses, pl.Int32()),
        "VAX_DOSE_SERIES": Cell(_parse_dose, pl.Int32()),
        "VAX_LOT": TEXT,
        **dict.fromkeys(("VAX_ROUTE", "VAX_SITE"), CODE),
    },
    "SYMPTOMS": {},  # SYMPTOM1 and however many follow are each a TERM.
}


def _any_of(*flags: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(flag).fill_null(False) for flag in flags)


# `dose` comes from the vaccines, and `year` and `delay_days` from the dates.
REPORT_FIELDS = {
    "age": pl.coalesce("AGE_YRS", pl.col("CAGE_YR") + pl.col("CAGE_MO"), "CAGE_YR", "CAGE_MO"),
    "sex": pl.col("SEX").fill_null("U"),
    "received": pl.col("RECVDATE"),
    "vaccinated": pl.col("VAX_DATE"),
    "onset": pl.col("ONSET_DATE"),
    "state": pl.col("STATE"),
    "domestic": pl.col("STATE").ne_missing(ABROAD),
    "serious": _any_of(*OUTCOMES),
    **{outcome.lower(): _any_of(outcome) for outcome in OUTCOMES},
    "onset_days": pl.col("NUMDAYS"),
    "administered_by": pl.col("V_ADMINBY"),
    "er_visit": _any_of("ER_VISIT", "ER_ED_VISIT"),
    "office_visit": _any_of("OFC_VISIT"),
    "recovered": pl.col("RECOVD"),
    "hospital_days": pl.col("HOSPDAYS"),
    "died_on": pl.col("DATEDIED"),
}
VACCINE_FIELDS = {
    "vax_dose": pl.coalesce("VAX_DOSE_SERIES", "VAX_DOSE"),
    "vax_lot": pl.col("VAX_LOT"),
    "vax_route": pl.col("VAX_ROUTE"),
    "vax_site": pl.col("VAX_SITE"),
}
# The choices of count.product.
PRODUCT_NAMES = {
    "name": pl.col("VAX_NAME"),
    "type": pl.col("VAX_TYPE"),
    "type+manufacturer": pl.col("VAX_TYPE") + " / " + pl.col("VAX_MANU").fill_null("UNKNOWN MANUFACTURER"),
}
