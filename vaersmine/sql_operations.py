"""The types, operators and functions of users' SQL, and their values over some rows.

The tests hold each operation to DuckDB. DuckDB does not evaluate them here: it took 2 to 7 times as long, and users'
conditions would still need all our checks and types.
"""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from enum import StrEnum
from functools import cached_property, reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vaersmine.names import fold


class RefusedError(Exception):
    """SQL that we do not run. The message names the cause and the cure."""


class SqlType(StrEnum):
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
DTYPES: dict[SqlType, type[pl.DataType]] = {
    SqlType.FLAG: pl.Boolean,
    SqlType.NUMBER: pl.Float64,
    SqlType.TEXT: pl.String,
    SqlType.DATE: pl.Date,
    SqlType.INTERVAL: pl.String,
    SqlType.NULL: pl.Null,
}


def sql_type_of(dtype: pl.DataType) -> SqlType | None:
    if dtype.is_numeric():
        return SqlType.NUMBER
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return SqlType.TEXT
    return next((kind for kind in (SqlType.FLAG, SqlType.DATE, SqlType.NULL) if dtype == DTYPES[kind]), None)


@dataclass(frozen=True, eq=False)
class Values:
    """A value for each row, or one for them all."""

    series: pl.Series

    @classmethod
    def of(cls, expression: pl.Expr) -> "Values":
        """Computed now, so that what is used twice is not computed twice."""
        return cls(pl.select(expression).to_series())

    @classmethod
    def of_column(cls, column: pl.Series, kind: SqlType) -> "Values":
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


# Every operator and function that a condition may use. A test holds each entry to DuckDB.


FLAG, NUMBER, TEXT, DATE = SqlType.FLAG, SqlType.NUMBER, SqlType.TEXT, SqlType.DATE
COMPARED, CHOSEN, PATTERN, WHOLE = SqlType.COMPARED, SqlType.CHOSEN, SqlType.WRITTEN_TEXT, SqlType.WRITTEN_WHOLE
Apply = Callable[..., pl.Expr]
_MOST_DIGITS = 15


@dataclass(frozen=True)
class Operation:
    name: str
    takes: tuple[SqlType, ...]
    gives: SqlType
    apply: Apply
    then: tuple[SqlType, ...] = ()  # What may follow `takes`, any number of times.

    def kinds_for(self, count: int) -> tuple[SqlType, ...] | None:
        """The types of that many operands, if it takes that many."""
        kinds = self.takes + self.then * ((count - len(self.takes)) // max(len(self.then), 1))
        return kinds if len(kinds) == count else None


def _exact(function: Apply) -> Apply:
    return lambda *operands: function(*(operand.exact for operand in operands))


def _compared(function: Apply) -> Apply:
    return lambda *operands: function(*(operand.compared for operand in operands))


def _numeric(function: Callable[..., NDArray[Any]]) -> Apply:
    """By NumPy, since in Polars 49 / 49 and LOG10(1000) are not whole. What has no finite result is unknown."""

    def apply(*operands: Values) -> pl.Expr:
        arrays = [operand.series.to_numpy() for operand in operands]
        with np.errstate(all="ignore"):
            result = function(*arrays)
        known = reduce(operator.and_, map(np.isfinite, arrays), np.isfinite(result))
        return pl.lit(pl.Series(np.where(known, result, np.nan), nan_to_null=True))

    return apply


def _round(numbers: NDArray[Any], digits: NDArray[Any] | None = None) -> NDArray[Any]:
    """Ties go away from zero."""
    places = 0 if digits is None else int(digits[0])
    if abs(places) > _MOST_DIGITS:
        raise RefusedError(f"ROUND takes at most {_MOST_DIGITS} digits")
    rounded, scaled = np.round(numbers, places), np.abs(numbers) * 10.0**places
    # Scaling can make a tie of what is none, so these few are rounded exactly.
    near_tie = np.abs(scaled % 1 - 0.5) < 1e-6
    ties, which = np.unique(numbers[near_tie], return_inverse=True)
    step = Decimal(1).scaleb(-places)
    rounded[near_tie] = np.array([float(Decimal(tie).quantize(step, ROUND_HALF_UP)) for tie in ties])[which]
    return rounded


def _is_in(subject: Values, *listed: Values) -> pl.Expr:
    if all(len(one.series) == 1 and not one.series.has_nulls() for one in listed):
        return subject.compared.is_in(pl.concat(one.folded.series for one in listed).implode())
    return pl.any_horizontal(subject.compared == one.compared for one in listed)


def _case(
    otherwise: Values, *branches: Values, holds: Callable[[Values], pl.Expr] = lambda test: test.exact
) -> pl.Expr:
    chosen = otherwise
    for test, result in zip(branches[-2::-2], branches[::-2], strict=True):
        chosen = Values.of(pl.when(holds(test)).then(result.exact).otherwise(chosen.exact))
    return chosen.exact


def _case_of(otherwise: Values, subject: Values, *branches: Values) -> pl.Expr:
    return _case(otherwise, *branches, holds=lambda value: subject.compared == value.compared)


def _extreme(beats: Apply) -> Apply:
    """GREATEST or LEAST, which pass over unknown values."""

    def better(best: Values, other: Values) -> Values:
        wins = best.exact.is_null() | beats(other.compared, best.compared)
        return Values.of(pl.when(wins).then(other.exact).otherwise(best.exact))

    return lambda *operands: reduce(better, operands).exact


def like_regex(pattern: str, escape: str | None = None) -> str:
    """A LIKE pattern as a regular expression for Polars: % stands for any text, and _ for one character."""
    if escape is not None and len(escape) != 1:
        raise RefusedError("ESCAPE takes one character")
    pieces = re.findall(f"{re.escape(escape)}?." if escape else ".", pattern, re.DOTALL)
    if escape in pieces:
        raise RefusedError(f"the pattern '{pattern}' ends with its ESCAPE character")
    regex = "".join({"%": ".*", "_": "."}.get(piece) or pl.escape_regex(piece[-1]) for piece in pieces)
    return f"(?s)^{regex}$"


def _like(flags: str) -> Apply:
    def apply(text: Values, pattern: Values, escape: Values | None = None) -> pl.Expr:
        regex = like_regex(pattern.series.item(), escape.series.item() if escape else None)
        return text.exact.str.contains(flags + regex)

    return apply


def _regex(flags: str) -> Apply:
    def apply(text: Values, pattern: Values) -> pl.Expr:
        regex = flags + pattern.series.item()
        try:
            pl.Series([""]).str.contains(regex)
        except pl.exceptions.ComputeError as error:
            cause = str(error).partition("\nerror: ")[2].partition("\n")[0] or "it is too large"
            raise RefusedError(f"'{pattern.series.item()}' is no regular expression: {cause}") from None
        return text.exact.str.contains(regex)

    return apply


def _substring(text: Values, start: Values, length: Values | None = None) -> pl.Expr:
    first, count = int(start.series.item()), int(length.series.item()) if length else None
    if first < 1 or (count or 0) < 0:
        raise RefusedError("SUBSTRING counts from 1, and takes no negative length")
    return text.exact.str.slice(first - 1, count)


_COMPARISONS: dict[str, Apply] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "IS DISTINCT FROM": pl.Expr.ne_missing,
    "IS NOT DISTINCT FROM": pl.Expr.eq_missing,
}
_OF_TWO_NUMBERS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "%": np.fmod, "POWER": np.power}
_OF_ONE_NUMBER: dict[str, Callable[..., NDArray[Any]]] = {
    "+": np.positive,
    "-": np.negative,
    "ABS": np.abs,
    "SIGN": np.sign,
    "ROUND": _round,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "TRUNC": np.trunc,
    "SQRT": np.sqrt,
    "EXP": np.exp,
    "LN": np.log,
    "LOG2": np.log2,
    "LOG10": np.log10,
    "CAST AS DOUBLE": np.positive,
}
DATE_PARTS: dict[str, Apply] = {
    "YEAR": lambda day: day.dt.year(),
    "QUARTER": lambda day: day.dt.quarter(),
    "MONTH": lambda day: day.dt.month(),
    "WEEK": lambda day: day.dt.week(),
    "DAY": lambda day: day.dt.day(),
    "DOW": lambda day: day.dt.weekday() % 7,
    "DOY": lambda day: day.dt.ordinal_day(),
}

OPERATIONS = [
    Operation("AND", (FLAG,), FLAG, _exact(pl.all_horizontal), then=(FLAG,)),
    Operation("OR", (FLAG,), FLAG, _exact(pl.any_horizontal), then=(FLAG,)),
    Operation("NOT", (FLAG,), FLAG, _exact(operator.invert)),
    Operation("IS NULL", (COMPARED,), FLAG, _exact(pl.Expr.is_null)),
    Operation("IS TRUE", (FLAG,), FLAG, _exact(lambda flag: flag.fill_null(False))),
    Operation("IS FALSE", (FLAG,), FLAG, _exact(lambda flag: ~flag.fill_null(True))),
    *(Operation(name, (COMPARED, COMPARED), FLAG, _compared(test)) for name, test in _COMPARISONS.items()),
    Operation("BETWEEN", (COMPARED,) * 3, FLAG, _compared(lambda x, low, high: (x >= low) & (x <= high))),
    Operation("IN", (COMPARED, COMPARED), FLAG, _is_in, then=(COMPARED,)),
    Operation("LIKE", (TEXT, PATTERN), FLAG, _like("")),
    Operation("LIKE", (TEXT, PATTERN, PATTERN), FLAG, _like("")),
    Operation("ILIKE", (TEXT, PATTERN), FLAG, _like("(?i)")),
    Operation("ILIKE", (TEXT, PATTERN, PATTERN), FLAG, _like("(?i)")),
    Operation("~", (TEXT, PATTERN), FLAG, _regex("")),
    Operation("~*", (TEXT, PATTERN), FLAG, _regex("(?i)")),
    Operation("CASE", (CHOSEN,), CHOSEN, _case, then=(FLAG, CHOSEN)),
    Operation("CASE x", (CHOSEN, COMPARED), CHOSEN, _case_of, then=(COMPARED, CHOSEN)),
    Operation("COALESCE", (CHOSEN,), CHOSEN, _exact(pl.coalesce), then=(CHOSEN,)),
    Operation(
        "NULLIF", (COMPARED,) * 2, COMPARED, lambda x, y: pl.when(x.compared.ne_missing(y.compared)).then(x.exact)
    ),
    Operation("GREATEST", (COMPARED,), COMPARED, _extreme(operator.gt), then=(COMPARED,)),
    Operation("LEAST", (COMPARED,), COMPARED, _extreme(operator.lt), then=(COMPARED,)),
    *(Operation(name, (NUMBER, NUMBER), NUMBER, _numeric(function)) for name, function in _OF_TWO_NUMBERS.items()),
    *(Operation(name, (NUMBER,), NUMBER, _numeric(function)) for name, function in _OF_ONE_NUMBER.items()),
    Operation("ROUND", (NUMBER, WHOLE), NUMBER, _numeric(_round)),
    Operation("LOWER", (TEXT,), TEXT, lambda text: text.exact.str.to_lowercase()),
    Operation("UPPER", (TEXT,), TEXT, lambda text: text.exact.str.to_uppercase()),
    Operation("TRIM", (TEXT,), TEXT, lambda text: text.exact.str.strip_chars(" ")),
    Operation("LENGTH", (TEXT,), NUMBER, lambda text: text.exact.str.len_chars()),
    Operation("LEFT", (TEXT, WHOLE), TEXT, lambda text, count: text.exact.str.head(int(count.series.item()))),
    Operation("RIGHT", (TEXT, WHOLE), TEXT, lambda text, count: text.exact.str.tail(int(count.series.item()))),
    Operation("SUBSTRING", (TEXT, WHOLE), TEXT, _substring),
    Operation("SUBSTRING", (TEXT, WHOLE, WHOLE), TEXT, _substring),
    *(Operation(name, (DATE,), NUMBER, _exact(part)) for name, part in DATE_PARTS.items()),
    Operation("-", (DATE, DATE), NUMBER, _exact(lambda last, first: (last - first).dt.total_days())),
    Operation("+", (DATE, SqlType.INTERVAL), DATE, _exact(lambda day, span: day.dt.offset_by(span))),
    Operation("-", (DATE, SqlType.INTERVAL), DATE, _exact(lambda day, span: day.dt.offset_by("-" + span))),
    Operation("CAST AS INT", (FLAG,), NUMBER, lambda flag: flag.exact),
    Operation("CAST AS DATE", (DATE,), DATE, lambda day: day.exact),
    Operation("CAST AS TEXT", (TEXT,), TEXT, lambda text: text.exact),
    Operation("CAST AS TEXT", (DATE,), TEXT, lambda day: day.exact),
    Operation("CAST AS TEXT", (NUMBER,), TEXT, lambda x: x.exact.cast(pl.String).str.strip_suffix(".0")),
]
BY_NAME = {operation.name: [one for one in OPERATIONS if one.name == operation.name] for operation in OPERATIONS}


@dataclass(frozen=True)
class ColumnName:
    kind: SqlType
    name: str


@dataclass(frozen=True)
class Constant:
    kind: SqlType
    value: Any


@dataclass(frozen=True)
class Call:
    kind: SqlType
    operation: Operation
    operands: tuple["Part", ...]


Part = ColumnName | Constant | Call


def walk(part: Part) -> Iterator[Part]:
    yield part
    for operand in part.operands if isinstance(part, Call) else ():
        yield from walk(operand)


def columns_of(part: Part) -> list[ColumnName]:
    return list(dict.fromkeys(one for one in walk(part) if isinstance(one, ColumnName)))


def read_columns(columns: list[ColumnName], rows: pl.DataFrame) -> dict[str, Values]:
    return {column.name: Values.of_column(rows[column.name], column.kind) for column in columns}


def compute(part: Part, columns: Mapping[str, Values]) -> Values:
    match part:
        case ColumnName(name=name):
            return columns[name]
        case Constant(kind, value):
            return Values(pl.Series([value], dtype=DTYPES[kind]))
        case Call(kind, operation, operands):
            return Values.of(operation.apply(*(compute(one, columns) for one in operands)).cast(DTYPES[kind]))
