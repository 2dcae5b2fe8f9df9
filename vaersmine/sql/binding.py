"""From sqlglot's tree to typed parts: each name is found, and each operand is made to fit or refused."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

import polars as pl
from sqlglot import exp

from vaersmine.columns import COLUMN_NEEDS
from vaersmine.names import quoted, suggest
from vaersmine.sql.operations import BY_NAME, Operation
from vaersmine.sql.parts import Call, Column, Constant, Part, compute
from vaersmine.sql.syntax import AS_TYPED, as_call, is_negated, shown
from vaersmine.sql.values import Kind, RefusedError, kind_of

Schema = Mapping[str, pl.DataType]
_INTERVAL_UNITS = {"day": "d", "week": "w", "month": "mo", "year": "y"}
_LARGEST_WHOLE = 1_000_000
_TYPE_CURES = {
    Kind.DATE: "Write a date in quotes, as in '2021-01-31'",
    Kind.FLAG: "Write {name} or NOT {name}",
    Kind.NUMBER: "Remove the quotes, or compare it with a number",
    Kind.TEXT: "Put the value in single quotes",
}
_OTHER_CURES = {
    "LOG": "Use LN, LOG2 or LOG10",
    "CAST AS INT": "For a number use FLOOR, TRUNC or ROUND",
    "CURRENT_DATE": "Write the date, so that a rerun gives the same result",
    **dict.fromkeys(("STARTS_WITH", "ENDS_WITH", "STR_POSITION", "CONTAINS"), "Use ILIKE, as in ILIKE '%itis'"),
}


def bind(node: exp.Expr, schema: Schema) -> Part:
    match node:
        case exp.Paren():
            return bind(node.this, schema)
        case exp.Column():
            return _column(node, schema)
        case exp.Literal() | exp.Boolean() | exp.Null() | exp.Interval():
            return _constant(node)
    name, nodes = as_call(node)
    if name not in BY_NAME:
        raise RefusedError(_not_supported(name, node))
    call = _call(name, nodes, [bind(one, schema) for one in nodes])
    return _call("NOT", [node], [call]) if is_negated(node) else call


def _column(node: exp.Column, schema: Schema) -> Column:
    typed = ".".join(part.name for part in node.parts)
    found = [typed] if typed in schema else [name for name in schema if name.casefold() == typed.casefold()]
    if not found:
        raise RefusedError(_unknown_column(typed, schema))
    if len(found) > 1:
        raise RefusedError(f"{typed} could be any of the columns {quoted(found)}. Spell it as one of them")
    if not (kind := kind_of(schema[found[0]])):
        raise RefusedError(f"{typed} holds {schema[found[0]]}, which a condition cannot test")
    return Column(kind, found[0])


def _unknown_column(name: str, schema: Schema) -> str:
    if name.upper() in COLUMN_NEEDS and "N" in schema:
        return f"this run has no column {name.upper()}. Use another, or {_how_to_get(name.upper(), schema)}"
    hint = f"{suggest(name, schema)} The columns are {', '.join(schema)}."
    return f"there is no column {name}.{hint} Text goes in single quotes"


def _how_to_get(column: str, schema: Schema) -> str:
    needs = COLUMN_NEEDS[column]
    if needs == ("meddra",):
        return "set ingest.meddra"
    if not any(COLUMN_NEEDS.get(other) == needs for other in schema):
        return f"put {quoted(needs)} in score.methods"
    return 'give the reports the field "year"' if column.endswith("_YEAR") else "run `vaersmine score` again"


def _constant(node: exp.Expr) -> Constant:
    if isinstance(node, exp.Null | exp.Boolean):
        return Constant(Kind.NULL, None) if isinstance(node, exp.Null) else Constant(Kind.FLAG, node.this)
    if isinstance(node, exp.Interval):
        span = re.fullmatch(r"interval '(\d{1,4}) (day|week|month|year)s?'", shown(node).lower())
        if not span:
            raise RefusedError(f"{shown(node)} is not supported. Give up to 9999 days, weeks, months or years")
        return Constant(Kind.INTERVAL, span[1] + _INTERVAL_UNITS[span[2]])
    if node.is_string:
        return Constant(Kind.TEXT, node.name)
    with suppress(ValueError):
        if math.isfinite(number := float(node.name)):
            return Constant(Kind.NUMBER, number)
    raise RefusedError(f"{node.name} is not a number")


def _call(name: str, nodes: list[exp.Expr], operands: list[Part]) -> Part:
    """The first entry of that name that the operands fit. A call on constants is a constant."""
    for operation in BY_NAME[name]:
        if not (wanted := operation.kinds_for(len(operands))):
            continue
        shared = {group: _shared_kind(group, wanted, nodes, operands) for group in (Kind.COMPARED, Kind.CHOSEN)}
        fitted = [
            _fit_beside(operand, shared[kind]) if kind in shared else _fit(operand, kind)
            for operand, kind in zip(operands, wanted, strict=True)
        ]
        if all(fitted):
            call = Call(shared.get(operation.gives, operation.gives), operation, tuple(filter(None, fitted)))
            is_constant = all(isinstance(operand, Constant) for operand in operands)
            return Constant(call.kind, compute(call, {}).series.item()) if is_constant else call
    raise RefusedError(_misfit(BY_NAME[name], nodes, operands))


def _shared_kind(group: Kind, wanted: tuple[Kind, ...], nodes: list[exp.Expr], operands: list[Part]) -> Kind:
    """The one type of the values that are compared, or chosen from. Constants yield to the rest."""
    members = [(node, part) for node, part, kind in zip(nodes, operands, wanted, strict=True) if kind == group]
    members.sort(key=lambda member: (isinstance(member[1], Constant), member[1].kind in (Kind.NULL, Kind.TEXT)))
    if any(part.kind == Kind.INTERVAL for _, part in members):
        raise RefusedError("an INTERVAL is only for adding to a date. One date minus another is a number of days")
    kind, leader = next(((part.kind, node) for node, part in members if part.kind != Kind.NULL), (Kind.NULL, None))
    for node, part in members:
        if leader and not _fit_beside(part, kind):
            name = shown(leader)
            raise RefusedError(f"{name} is {kind} and {shown(node)} is not. {_TYPE_CURES[kind].format(name=name)}")
    return kind


def _fit(part: Part, kind: Kind) -> Part | None:
    """The part as a value of that type, if it can be read so."""
    if part.kind == kind:
        return part
    value = part.value if isinstance(part, Constant) else None
    if kind == Kind.WRITTEN_TEXT:
        return part if part.kind == Kind.TEXT and value is not None else None
    if kind == Kind.WRITTEN_WHOLE:
        return part if isinstance(value, float) and value.is_integer() and abs(value) <= _LARGEST_WHOLE else None
    if part.kind == Kind.NULL:
        return Constant(kind, None)
    if kind == Kind.DATE and isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            return Constant(kind, date.fromisoformat(value))
    return None


def _fit_beside(part: Part, kind: Kind) -> Part | None:
    """Beside a flag, as in serious = 1, the numbers 0 and 1 are flags too."""
    if kind == Kind.FLAG and isinstance(part, Constant) and part.kind == Kind.NUMBER and part.value in (0, 1):
        return Constant(kind, bool(part.value))
    return _fit(part, kind)


def _misfit(entries: list[Operation], nodes: list[exp.Expr], operands: list[Part]) -> str:
    name = entries[0].name
    if name in ("AND", "OR", "NOT"):
        loose = next(node for node, part in zip(nodes, operands, strict=True) if not _fit(part, Kind.FLAG))
        return f"{shown(loose)} stands alone, and is not true or false. Compare it, or use IN (...)"
    takes = "; or ".join(" and ".join(entry.takes + entry.then) for entry in entries)
    given = " and ".join(f"{shown(node)} is {part.kind}" for node, part in zip(nodes, operands, strict=True))
    cure = _OTHER_CURES.get(name) or (_TYPE_CURES[Kind.DATE] if name == "CAST AS DATE" else "")
    return f"{name} takes {takes}. Here {given}. {cure}"


def _not_supported(name: str, node: exp.Expr) -> str:
    functions = sorted(name for name in BY_NAME if name.isalnum())
    cure = _OTHER_CURES.get(name) or f"Besides comparisons, arithmetic and CAST there are {', '.join(functions)}"
    return f"{node.meta.get(AS_TYPED, name)} is not supported. {cure}"
