"""Times of a report: its age in years, and the fields that follow from its dates."""

import polars as pl

# An onset later than this most likely has a mistyped date of vaccination, such as the date of birth.
MAX_ONSET_DAYS = 3650
MADE_FROM = {"year": {"received"}, "onset_days": {"vaccinated", "onset"}, "delay_days": {"vaccinated", "received"}}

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
    to_birth = -365 * field("age", pl.lit(None, pl.Float64))
    impossible = pl.any_horizontal(days < 0, to_onset < 0, days < to_birth, onset > received, days > delay)
    possible, mistyped = ~impossible.fill_null(False), (days > MAX_ONSET_DAYS).fill_null(False)
    timing = {
        "year": field("year", received.dt.year()),
        "onset": pl.when(possible).then(onset),
        "onset_days": pl.when(possible & ~mistyped).then(days),
        "delay_days": pl.when((delay >= 0) & ~mistyped).then(delay),
    }
    known = [name for name in timing if name in present or MADE_FROM.get(name, {name}) <= present]
    return reports.with_columns(timing[name].alias(name) for name in known)


def _days(start: pl.Expr, end: pl.Expr) -> pl.Expr:
    return end.cast(pl.Int32) - start.cast(pl.Int32)
