"""The bins in which the page counts reports: by onset, by dose, by age and sex, and by time of receipt."""

from itertools import pairwise
from typing import NamedTuple

import polars as pl

from vaersmine.outputs.page.packed_tables import Json
from vaersmine.rundir.product_fields import FIRST_DOSE
from vaersmine.sources.source import Words

FIELDS = ("onset_days", "age", "sex", "received")
_FIRST_DAYS = (0, 1, 2, 3, 5, 8, 11, 15, 31, 61)
_FIRST_AGES = (0, 2, 6, 12, 18, 30, 50, 65)
_SEXES = {"F": "Female", "M": "Male"}
_MOST_TIMES = 40


class Bins(NamedTuple):
    of_report: pl.Expr  # From 0; null where the report does not say.
    size: int
    shown: Json


def report_bins(fields: pl.DataFrame, words: Words, has_doses: bool) -> dict[str, Bins]:
    """Those for which some report has a value. A field that the source lacks is all null."""
    known = {column.name for column in fields if column.null_count() < len(column)}
    bins = {}
    if "onset_days" in known:
        bins["onset"] = _onset(words)
    if has_doses:
        place = pl.col("dose") - FIRST_DOSE
        bins["dose"] = Bins(place, 2, {"labels": ["First", "Later"], "axis": "Dose"})
    if {"age", "sex"} & known:
        bins["people"] = _people()
    if "received" in known:
        bins["time"] = _time(fields["received"])
    return bins


def _ranges(field: str, firsts: tuple[int, ...]) -> tuple[pl.Expr, list[str]]:
    labels = [f"{first}–{after - 1}" if after > first + 1 else str(first) for first, after in pairwise(firsts)]
    place = pl.sum_horizontal(pl.col(field) >= first for first in firsts[1:])
    return pl.when(pl.col(field) >= 0).then(place), [*labels, f"{firsts[-1]}+"]


def _onset(words: Words) -> Bins:
    place, labels = _ranges("onset_days", _FIRST_DAYS)
    return Bins(place, len(labels), {"labels": labels, "axis": f"Days from {words.exposure} to onset"})


def _people() -> Bins:
    age, labels = _ranges("age", _FIRST_AGES)
    ages, groups = [*labels, "?"], [*_SEXES.values(), "Sex unknown"]
    sex = pl.col("sex").cast(pl.String).cast(pl.Enum(list(_SEXES)), strict=False).to_physical().fill_null(len(_SEXES))
    shown = {"labels": ages, "groups": groups, "axis": "Age in years (? is unknown)"}
    return Bins(sex * len(ages) + age.fill_null(len(labels)), len(groups) * len(ages), shown)


def _time(received: pl.Series) -> Bins:
    """Months, quarters or years: the finest that are few enough. The first year may stand for earlier ones too."""
    month = pl.col("received").dt.year() * 12 + pl.col("received").dt.month() - 1
    first_month, last_month = received.to_frame().select(first=month.min(), last=month.max()).row(0)
    months = next((size for size in (1, 3) if last_month // size - first_month // size < _MOST_TIMES), 12)
    last = last_month // months
    first = max(first_month // months, last - _MOST_TIMES + 1)
    unit, pattern = {1: ("Month", "{}-{:02}"), 3: ("Quarter", "{} Q{}"), 12: ("Year", "{}")}[months]
    labels = [pattern.format(at * months // 12, at % (12 // months) + 1) for at in range(first, last + 1)]
    if first > first_month // months:
        labels[0] = f"≤{labels[0]}"
    return Bins((month // months - first).clip(0), len(labels), {"labels": labels, "axis": f"{unit} of receipt"})
