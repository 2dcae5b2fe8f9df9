"""The three kinds of VAERS table: their headers, their columns and the fields that those make. No type is guessed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from vaersmine.fields import ABROAD
from vaersmine.sources.files import cells
from vaersmine.sources.files.csv_table import InputTable
from vaersmine.sources.files.typed_columns import (
    CODE,
    DATE,
    FAULTS,
    FLAG,
    NUMBER,
    SEX,
    TEXT,
    WHOLE_NUMBER,
    Cell,
    TypedColumns,
)

MARKERS = {"DATA": "RECVDATE", "VAX": "VAX_NAME", "SYMPTOMS": "SYMPTOM1"}
OUTCOMES = ("DIED", "L_THREAT", "HOSPITAL", "X_STAY", "DISABLE", "BIRTH_DEFECT")
TEXT_COLUMNS = {
    "SYMPTOM_TEXT": "narrative",
    "LAB_DATA": "lab_data",
    "OTHER_MEDS": "other_meds",
    "CUR_ILL": "cur_ill",
    "HISTORY": "history",
    "PRIOR_VAX": "prior_vax",
    "ALLERGIES": "allergies",
}
_REQUIRED = {
    "DATA": (
        *("RECVDATE", "STATE", "AGE_YRS", "CAGE_YR", "CAGE_MO", "SEX"),
        *(*OUTCOMES[:-1], "VAX_DATE", "NUMDAYS", "V_ADMINBY"),
    ),
    "VAX": ("VAX_NAME", "VAX_TYPE", "VAX_MANU"),
    "SYMPTOMS": tuple(f"SYMPTOM{slot}" for slot in range(1, 6)),
}
# A join on VAERS_ID alone leaves each table's ORDER under a name of its own.
_JOINED_ORDER = re.compile(r"ORDER(X|Y|\d|LEFT|RIGHT|DATA|VAX|SYMPTOMS?)*")
_JOINED_ID = re.compile(_JOINED_ORDER.pattern.replace("ORDER", "VAERSID"))


def bare(name: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", name).upper()


def is_header(cells: Sequence[str]) -> bool:
    names = set(map(bare, cells))
    return "VAERSID" in names and any(bare(name) in names for columns in _REQUIRED.values() for name in columns)


def kinds_in(cells: Sequence[str]) -> list[str]:
    """A merged table has several."""
    names = set(map(bare, cells))
    return [kind for kind, marker in MARKERS.items() if bare(marker) in names]


def is_term(name: str) -> bool:
    return bool(re.fullmatch(r"SYMPTOM\d+", name))


def is_id(name: str) -> bool:
    return bool(_JOINED_ID.fullmatch(bare(name)))


def is_order(name: str) -> bool:
    return bool(_JOINED_ORDER.fullmatch(name))


def lacking_columns(kind: str, cells: Collection[str]) -> list[str]:
    names, required = set(map(bare, cells)), list(_REQUIRED[kind])
    if kind == "DATA" and "FORMVERS" in names:
        required.append("BIRTH_DEFECT")  # They came together; without it fewer reports would be serious.
    if kind == "VAX" and "VAXDOSE" not in names:
        required.append("VAX_DOSE_SERIES")
    return [name for name in required if bare(name) not in names]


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
        "RECVDATE": replace(DATE, may_be_blank=False),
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


_AGES = ("AGE_YRS", "CAGE_YR", "CAGE_MO")
_DATA_NUMBERS = (*_AGES, "NUMDAYS", "HOSPDAYS")
# Published files have 7% to 24% of empty ages, and under 1% of ages that are 0.
_ENOUGH_REPORTS, _TOO_MANY_ZEROS = 200, 0.03
_DOSES = ("VAX_DOSE", "VAX_DOSE_SERIES")
_VAX_CODES = ("VAX_ROUTE", "VAX_SITE")
_CODES = ("STATE", "V_ADMINBY", "VAX_LOT", *_VAX_CODES)
_CAUSE = (
    '"0" may stand for an empty cell, since the file\'s empty cells were filled with 0. '
    "Leave them empty, or use the file as it was published."
)


def without_filled_zeros(table: InputTable, typed: TypedColumns) -> TypedColumns:
    """In such a table a code of 0 is empty, and a number that is 0 is a bad value."""
    frame = typed.frame
    doubted = [*(_DATA_NUMBERS if _data_is_filled(frame) else _filled_ages(frame))]
    doubted += _DOSES if _vax_is_filled(frame) else ()
    if not doubted:
        return typed
    zeros = {name: _is_zero(frame[name]).arg_true() for name in (*doubted, *_CODES) if name in frame.columns}
    faults = [
        rows.to_frame("row").with_columns(
            column=pl.lit(name), message=pl.lit(f"{table.places([rows[0]])[0]}: {name} {_CAUSE}")
        )
        for name, rows in zeros.items()
        if name in doubted and len(rows)
    ]
    emptied = frame.with_columns(pl.when(~_is_zero(frame[name])).then(name).alias(name) for name in zeros)
    return TypedColumns(emptied, pl.concat([typed.faults, *(some.cast(pl.Schema(FAULTS)) for some in faults)]))


def _data_is_filled(frame: pl.DataFrame) -> bool:
    """As published, most reports have no CAGE_MO, no HOSPDAYS and no DIED."""
    if not {*_DATA_NUMBERS[:-1], "DIED"} <= set(frame.columns):
        return False
    if any(frame[name].has_nulls() for name in _DATA_NUMBERS if name in frame.columns):
        return False
    return not frame["DIED"].has_nulls() or ("HOSPDAYS" in frame.columns and _is_zero(frame["HOSPDAYS"]).any())


def _filled_ages(frame: pl.DataFrame) -> list[str]:
    if not set(_AGES) <= set(frame.columns) or frame["VAERS_ID"].n_unique() < _ENOUGH_REPORTS:
        return []
    ages = frame.select(REPORT_FIELDS["age"]).to_series()
    is_filled = not ages.has_nulls() and (ages == 0).sum() > _TOO_MANY_ZEROS * len(ages)
    return [name for name in _AGES if is_filled and not frame[name].has_nulls()]


def _vax_is_filled(frame: pl.DataFrame) -> bool:
    codes = [frame[name] for name in _VAX_CODES if name in frame.columns]
    return not any(column.has_nulls() for column in codes) and any(_is_zero(column).any() for column in codes)


def _is_zero(column: pl.Series) -> pl.Series:
    if column.name in _CODES:
        return column.is_in(["0", "0.0", "0,0"])
    return column == (1 if column.name == "VAX_DOSE" else 0)  # It was read as one more than the doses before.
