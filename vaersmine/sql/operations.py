"""Every operator and function that a condition may use. A test holds each entry to DuckDB."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import reduce
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vaersmine.sql.values import Kind, RefusedError, Values

FLAG, NUMBER, TEXT, DATE = Kind.FLAG, Kind.NUMBER, Kind.TEXT, Kind.DATE
COMPARED, CHOSEN, PATTERN, WHOLE = Kind.COMPARED, Kind.CHOSEN, Kind.WRITTEN_TEXT, Kind.WRITTEN_WHOLE
Apply = Callable[..., pl.Expr]
_MOST_DIGITS = 15


@dataclass(frozen=True)
class Operation:
    name: str
    takes: tuple[Kind, ...]
    gives: Kind
    apply: Apply
    then: tuple[Kind, ...] = ()  # What may follow `takes`, any number of times.

    def kinds_for(self, count: int) -> tuple[Kind, ...] | None:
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


def _like(flags: str) -> Apply:
    def apply(text: Values, pattern: Values, escape: Values | None = None) -> pl.Expr:
        typed, mark = pattern.series.item(), escape.series.item() if escape else None
        if mark is not None and len(mark) != 1:
            raise RefusedError("ESCAPE takes one character")
        pieces = re.findall(f"{re.escape(mark)}?." if mark else ".", typed, re.DOTALL)
        if mark in pieces:
            raise RefusedError(f"the pattern '{typed}' ends with its ESCAPE character")
        regex = "".join({"%": ".*", "_": "."}.get(piece) or pl.escape_regex(piece[-1]) for piece in pieces)
        return text.exact.str.contains(f"(?s{flags})^{regex}$")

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
    Operation("ILIKE", (TEXT, PATTERN), FLAG, _like("i")),
    Operation("ILIKE", (TEXT, PATTERN, PATTERN), FLAG, _like("i")),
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
    Operation("+", (DATE, Kind.INTERVAL), DATE, _exact(lambda day, span: day.dt.offset_by(span))),
    Operation("-", (DATE, Kind.INTERVAL), DATE, _exact(lambda day, span: day.dt.offset_by("-" + span))),
    Operation("CAST AS INT", (FLAG,), NUMBER, lambda flag: flag.exact),
    Operation("CAST AS DATE", (DATE,), DATE, lambda day: day.exact),
    Operation("CAST AS TEXT", (TEXT,), TEXT, lambda text: text.exact),
    Operation("CAST AS TEXT", (DATE,), TEXT, lambda day: day.exact),
    Operation("CAST AS TEXT", (NUMBER,), TEXT, lambda x: x.exact.cast(pl.String).str.strip_suffix(".0")),
]
BY_NAME = {operation.name: [one for one in OPERATIONS if one.name == operation.name] for operation in OPERATIONS}
