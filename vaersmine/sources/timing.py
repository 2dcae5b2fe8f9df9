"""Times of a report: its age in years, and the fields that follow from its dates."""

import polars as pl

from vaersmine.fields import PERIOD_FIELDS
from vaersmine.names import fold

# An onset later than this most likely has a mistyped date of vaccination, such as the date of birth.
MAX_ONSET_DAYS = 3650
MADE_FROM = {
    **{name: {"received"} for name in ("year", *PERIOD_FIELDS)},
    "onset_days": {"vaccinated", "onset"},
    "delay_days": {"vaccinated", "received"},
}

# FAERS's codes for the unit of an age, each with its length in hours.
AGE_UNITS = {"DEC": 87_660.0, "YR": 8_766.0, "MON": 730.5, "WK": 168.0, "DY": 24.0, "HR": 1.0}


def age_in_years(age: pl.Expr, unit: pl.Expr) -> pl.Expr:
    """Convert ages whose `unit` is a code of AGE_UNITS. With any other unit, or none, the age is unknown."""
    hours = unit.cast(pl.String).replace_strict(AGE_UNITS, default=None, return_dtype=pl.Float64)
    return (age * hours / AGE_UNITS["YR"]).round(9)  # So that 24 months is not a hair below a band's edge at 2.


def with_timing(reports: pl.LazyFrame) -> pl.LazyFrame:
    """Add `year`, `onset_days` and `delay_days` where the dates for them are there.

    An onset before birth or vaccination, or after receipt, is unknown.
    """
    present = set(reports.collect_schema())

    def field(name: str, otherwise: pl.Expr) -> pl.Expr:
        return pl.col(name) if name in present else otherwise

    received, vaccinated, onset = (field(name, pl.lit(None, pl.Date)) for name in ("received", "vaccinated", "onset"))
    to_onset = _days(vaccinated, onset)
    days = field("onset_days", to_onset)
    delay = field("delay_days", _days(vaccinated, received))
    to_receipt = pl.coalesce(_days(vaccinated, received), delay)
    to_birth = -365 * field("age", pl.lit(None, pl.Float64))
    impossible = pl.any_horizontal(days < 0, to_onset < 0, days < to_birth, onset > received, days > to_receipt)
    possible, mistyped = ~impossible.fill_null(False), (days > MAX_ONSET_DAYS).fill_null(False)
    timing = {
        "year": field("year", received.dt.year()),
        "onset": pl.when(possible).then(onset),
        "onset_days": pl.when(possible & ~mistyped).then(days),
        "delay_days": pl.when((delay >= 0) & ~mistyped).then(delay),
    }
    known = [name for name in timing if name in present or MADE_FROM.get(name, {name}) <= present]
    return reports.with_columns(timing[name].alias(name) for name in known)


def period_name(name: str, day: pl.Expr) -> pl.Expr:
    """The `year`, `quarter`, `month` or `week` that has the day."""
    if name == "year":
        return day.dt.year().alias(name)
    return day.dt.strftime({"quarter": "%Y-Q%q", "month": "%Y-%m", "week": "%G-W%V"}[name]).alias(name)


def with_periods(reports: pl.LazyFrame) -> pl.LazyFrame:
    """Add the PERIOD_FIELDS, where the reports have a date of receipt and no column of that name."""
    present = reports.collect_schema()
    lacking = [name for name in PERIOD_FIELDS if name not in map(fold, present) and "received" in present]
    return reports.with_columns(period_name(name, pl.col("received")) for name in lacking)


def _days(start: pl.Expr, end: pl.Expr) -> pl.Expr:
    return end.cast(pl.Int32) - start.cast(pl.Int32)
