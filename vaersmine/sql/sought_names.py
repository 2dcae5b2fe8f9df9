"""The names and patterns that a condition looks for, so that a misspelt one is reported."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from vaersmine.columns import EVENT_KINDS, GROUP, PLAIN_PRODUCT
from vaersmine.names import fold, quoted, suggest
from vaersmine.sql.operations import BY_NAME
from vaersmine.sql.parts import Call, Column, Constant, Part, columns_of, compute, read_columns, walk
from vaersmine.sql.values import Kind, RefusedError, Values

_EQUALITIES = {"=", "<>", "IS DISTINCT FROM", "IS NOT DISTINCT FROM", "IN", "NULLIF", "CASE x"}
_PATTERNS = {"LIKE", "ILIKE", "~", "~*"}
_IGNORING_CASE = {"LIKE": "ILIKE", "~": "~*"}
_ONLY_VALUES = {"sex": ("F", "M", "U"), "EVENT_KIND": EVENT_KINDS, "PRODUCT_KIND": (PLAIN_PRODUCT, GROUP)}
_MOST_WITH_HINTS = 5
_CANDIDATE = Column(Kind.TEXT, "candidate")


@dataclass(frozen=True)
class Sought:
    among: Part  # A column, or text made from one.
    typed: str
    pattern: Call | None = None  # The test of a pattern, on _CANDIDATE.


def find_sought(condition: Part) -> list[Sought]:
    found = (one for part in walk(condition) if isinstance(part, Call) for one in _sought_by(part))
    return list(dict.fromkeys(one for one in found if len(columns_of(one.among)) == 1))


def _sought_by(call: Call) -> Iterator[Sought]:
    if call.operation.name in _PATTERNS:
        among, pattern, *escape = call.operands
        assert isinstance(pattern, Constant)
        yield Sought(among, pattern.value, replace(call, operands=(_CANDIDATE, pattern, *escape)))
    elif call.operation.name in _EQUALITIES:
        kinds = call.operation.kinds_for(len(call.operands)) or ()
        subject, *others = (one for one, kind in zip(call.operands, kinds, strict=True) if kind == Kind.COMPARED)
        if len(others) == 1 and isinstance(subject, Constant):
            subject, others = others[0], [subject]
        yield from (Sought(subject, one.value) for one in others if isinstance(one, Constant) and _is_text(one))


def _is_text(constant: Constant) -> bool:
    return constant.kind == Kind.TEXT and constant.value is not None


def refuse_impossible(sought: list[Sought]) -> None:
    for one in sought:
        if isinstance(one.among, Column) and not one.pattern:
            allowed = _ONLY_VALUES.get(one.among.name)
            if allowed and fold(one.typed) not in map(fold, allowed):
                raise RefusedError(f"{one.among.name} is never '{one.typed}'. Use {quoted(allowed)}")


def describe_misses(sought: list[Sought], rows: pl.LazyFrame) -> list[str]:
    """A sentence for each name or pattern that no row has."""
    candidates = {among: _distinct_values(among, rows) for among in dict.fromkeys(one.among for one in sought)}
    misses = [one for one in sought if not _is_found(one, candidates[one.among])]
    said = [f'"{one.typed}" matches nothing.{_hint(one, candidates[one.among])}' for one in misses[:_MOST_WITH_HINTS]]
    if others := [one.typed for one in misses[_MOST_WITH_HINTS:]]:
        said.append(f"these match nothing either: {quoted(others, most=50)}.")
    return said


def _distinct_values(among: Part, rows: pl.LazyFrame) -> Values:
    columns = columns_of(among)
    distinct = rows.select(columns[0].name).unique().collect()
    return Values(compute(among, read_columns(columns, distinct)).series.drop_nulls().sort())


def _is_found(sought: Sought, candidates: Values) -> bool:
    if sought.pattern:
        return bool(compute(sought.pattern, {_CANDIDATE.name: candidates}).series.any())
    return fold(sought.typed) in candidates.folded.series


def _hint(sought: Sought, candidates: Values) -> str:
    if not sought.pattern:
        return suggest(sought.typed, candidates.series)
    words = " ".join(re.findall(r"[^\W_]+", sought.typed))
    name, operands = sought.pattern.operation.name, sought.pattern.operands
    for in_any_case in BY_NAME[_IGNORING_CASE.get(name, name)]:
        retried = replace(sought, pattern=replace(sought.pattern, operation=in_any_case))
        if in_any_case.kinds_for(len(operands)) and _is_found(retried, candidates):
            return f"{suggest(words, candidates.series)} {name} heeds case: use {in_any_case.name}."
    return suggest(words, candidates.series)
