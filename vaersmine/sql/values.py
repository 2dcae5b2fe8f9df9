"""The types of SQL, and the values that a part of a condition has over some rows."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import polars as pl

from vaersmine.names import fold


class RefusedError(Exception):
    """SQL that we do not run. The message names the cause and the cure."""


class Kind(StrEnum):
    FLAG = "true or false"
    NUMBER = "a number"
    TEXT = "text"
    DATE = "a date"
    INTERVAL = "an INTERVAL"
    NULL = "NULL"
    # These four only say what an operation takes.
    WRITTEN_TEXT = "text in single quotes"
    WRITTEN_WHOLE = "a whole number in figures"
    COMPARED = "a value to compare"  # Any type, the same for all that are compared.
    CHOSEN = "a value to choose"  # Likewise, for the results of CASE and COALESCE.


# Every number is a float, so that nothing overflows and / never rounds. An interval is Polars' text for one.
DTYPES: dict[Kind, type[pl.DataType]] = {
    Kind.FLAG: pl.Boolean,
    Kind.NUMBER: pl.Float64,
    Kind.TEXT: pl.String,
    Kind.DATE: pl.Date,
    Kind.INTERVAL: pl.String,
    Kind.NULL: pl.Null,
}


def kind_of(dtype: pl.DataType) -> Kind | None:
    if dtype.is_numeric():
        return Kind.NUMBER
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return Kind.TEXT
    return next((kind for kind in (Kind.FLAG, Kind.DATE, Kind.NULL) if dtype == DTYPES[kind]), None)


@dataclass(frozen=True, eq=False)
class Values:
    """A value for each row, or one for them all."""

    series: pl.Series

    @classmethod
    def of(cls, expression: pl.Expr) -> "Values":
        """Computed now, so that what is used twice is not computed twice."""
        return cls(pl.select(expression).to_series())

    @classmethod
    def of_column(cls, column: pl.Series, kind: Kind) -> "Values":
        typed = column.cast(DTYPES[kind])
        return cls(typed.fill_nan(None) if column.dtype.is_float() else typed)

    @property
    def exact(self) -> pl.Expr:
        return pl.lit(self.series).first() if len(self.series) == 1 else pl.lit(self.series)

    @cached_property
    def folded(self) -> "Values":
        """The form in which values are compared: in text, case and extra spaces do not matter."""
        if self.series.dtype != pl.String:
            return self
        folded = {text: fold(text) for text in self.series.drop_nulls().unique()}
        return Values(self.series.replace_strict(folded, return_dtype=pl.String)) if folded else self

    @property
    def compared(self) -> pl.Expr:
        return self.folded.exact
