"""From SQL text to a tree of typed operations. Each name is found, and each operand is made to fit or refused."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

import polars as pl
import sqlglot
from sqlglot import exp

from vaersmine.columns import COLUMN_NEEDS
from vaersmine.names import quoted, suggest
from vaersmine.sql_operations import (
    BY_NAME,
    DATE_PARTS,
    Call,
    ColumnName,
    Constant,
    Operation,
    Part,
    RefusedError,
    SqlType,
    compute,
    sql_type_of,
)

AS_TYPED = "as typed"  # The key in `meta` of a function's own name, where sqlglot knows it by another.
_DIALECT = "postgres"
_SIGNS: dict[type[exp.Expr], str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.NullSafeNEQ: "IS DISTINCT FROM",
    exp.NullSafeEQ: "IS NOT DISTINCT FROM",
    exp.Between: "BETWEEN",
    exp.In: "IN",
}
_TESTS = tuple(_SIGNS)
_SIGNS |= {exp.Add: "+", exp.Pos: "+", exp.Sub: "-", exp.Neg: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%"}
_SIGNS |= {exp.Not: "NOT", exp.Like: "LIKE", exp.ILike: "ILIKE", exp.RegexpLike: "~", exp.RegexpILike: "~*"}
_CAST_NAMES = {
    **dict.fromkeys(("DOUBLE PRECISION", "REAL", "DECIMAL"), "DOUBLE"),
    **dict.fromkeys(("BIGINT", "SMALLINT"), "INT"),
    "VARCHAR": "TEXT",
}
# Notes of sqlglot's on the dialect, and `negate`, which `is_negated` reads. Any other changes the meaning.
_HARMLESS_NOTES = {"typed", "safe", "ignore_nulls", "negate"}


def read_tree(sql: str) -> exp.Expr:
    unquoted = re.sub("'[^']*'|\"[^\"]*\"", "", sql)
    if re.search("[“”‘’]", unquoted):
        raise RefusedError("it has curly quotes. Put text between straight single quotes")
    if "^" in unquoted:
        raise RefusedError("^ is not supported, since engines differ on what it means. Use POWER(x, y)")
    try:
        tree = sqlglot.parse_one(sql.rstrip("; \n"), dialect=_DIALECT, into=exp.Condition)
    except sqlglot.errors.SqlglotError as error:
        if "recursion" in str(error):
            raise RecursionError from None
        near = next((f' at "{e["highlight"]}"' for e in getattr(error, "errors", []) if e.get("highlight")), "")
        raise RefusedError(
            f"the SQL cannot be read{near}. Write one condition, join its parts with AND or OR, "
            "and put text and dates in single quotes"
        ) from None
    for node in tree.walk():
        _refuse_trap(node)
        if isinstance(node, exp.Func) and "start" in node.meta and not isinstance(node, exp.Cast | exp.Extract):
            node.meta[AS_TYPED] = sql[node.meta["start"] : node.meta["end"] + 1].upper()
    return tree


def _refuse_trap(node: exp.Expr) -> None:
    if isinstance(node, exp.Block | exp.Alias):
        raise RefusedError("words follow the end of the condition. Join its parts with AND or OR")
    if isinstance(node, exp.Query | exp.AggFunc | exp.Window):
        raise RefusedError(f"a condition sees one row at a time. Remove the subquery or aggregate {shown(node)}")
    if _is_unquoted_date(node):
        raise RefusedError("an unquoted date is arithmetic. Put it in single quotes, as in '2021-01-01'")
    if isinstance(node, _TESTS) and isinstance(node.parent, _TESTS):
        raise RefusedError("comparisons cannot be chained. Join them with AND, as in age >= 18 AND age < 65")
    beside_null = node.parent if isinstance(node, exp.Null) else None
    if isinstance(beside_null, _TESTS) and not isinstance(beside_null, exp.NullSafeEQ | exp.NullSafeNEQ):
        raise RefusedError("a comparison with NULL is never true. Use IS NULL or IS NOT NULL")
    if isinstance(node, exp.Concat | exp.DPipe):
        raise RefusedError("joining texts, by || or CONCAT, is not supported. For alternatives use OR or IN (...)")


def _is_unquoted_date(node: exp.Expr) -> bool:
    if not (isinstance(node, exp.Sub | exp.Div) and type(node.this) is type(node)):
        return False
    pieces = (node.this.this, node.this.expression, node.expression)
    return all(isinstance(piece, exp.Literal) and piece.name.isdigit() for piece in pieces)


def as_call(node: exp.Expr) -> tuple[str, list[exp.Expr]]:
    """The name by which the table of operations would know the node, and its operands in the table's order."""
    match node:
        case exp.And() | exp.Or():  # As one call, so that a chain of thousands is no deeper than one of two.
            return node.key.upper(), list(node.flatten(unnest=False))
        case exp.Is():
            return f"IS {shown(node.expression)}", [node.this]
        case exp.Escape(this=exp.Like() | exp.ILike()):
            name, operands = as_call(node.this)
            return name, [*operands, node.expression]
        case exp.Case():
            branches = [side for branch in node.args["ifs"] for side in (branch.this, branch.args["true"])]
            otherwise = node.args.get("default") or exp.Null()
            return ("CASE x", [otherwise, node.this, *branches]) if node.this else ("CASE", [otherwise, *branches])
        case exp.If():
            return "CASE", [node.args.get("false") or exp.Null(), node.this, node.args["true"]]
        case exp.Log(this=exp.Literal(this="2" | "10"), expression=exp.Expr()):
            return f"LOG{node.this.name}", [node.expression]
        case exp.Extract():
            unit = node.this.name.upper()
            return unit if unit in DATE_PARTS else f"EXTRACT({unit})", [node.expression]
        case exp.Cast():
            to = shown(node.to)
            return f"CAST AS {_CAST_NAMES.get(to, to)}", [node.this]
        case exp.Date() if len(list(node.iter_expressions())) == 1:
            return "CAST AS DATE", [node.this]
    return _plain_name(node), _plain_operands(node)


def is_negated(node: exp.Expr) -> bool:
    return bool((node.this if isinstance(node, exp.Escape) else node).args.get("negate"))


def _plain_name(node: exp.Expr) -> str:
    if any(_changes_meaning(key, value) for key, value in node.args.items()) and not isinstance(node, exp.Anonymous):
        return shown(node)
    if type(node) in _SIGNS:
        return _SIGNS[type(node)]
    if isinstance(node, exp.Func):
        return node.name.upper() if isinstance(node, exp.Anonymous) else node.sql_name()
    return shown(node)


def _changes_meaning(key: str, value: object) -> bool:
    return bool(value) and not isinstance(value, exp.Expr | list) and key not in _HARMLESS_NOTES


def _plain_operands(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.In) and not node.expressions:
        raise RefusedError("IN takes a list in brackets, as in IN (1, 2)")
    if isinstance(node, exp.Substring) and not node.args.get("start"):
        raise RefusedError("SUBSTRING needs the place at which it starts")
    values = [node.args.get(key) for key in node.arg_types]
    listed = [one for value in values for one in (value if isinstance(value, list) else [value])]
    return [one for one in listed if isinstance(one, exp.Expr)]


def shown(node: exp.Expr) -> str:
    return node.sql(dialect=_DIALECT, comments=False, unsupported_level=sqlglot.ErrorLevel.IGNORE)


Schema = Mapping[str, pl.DataType]
_INTERVAL_UNITS = {"day": "d", "week": "w", "month": "mo", "year": "y"}
_LARGEST_WHOLE = 1_000_000
_TYPE_CURES = {
    SqlType.DATE: "Write a date in quotes, as in '2021-01-31'",
    SqlType.FLAG: "Write {name} or NOT {name}",
    SqlType.NUMBER: "Remove the quotes, or compare it with a number",
    SqlType.TEXT: "Put the value in single quotes",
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


def _column(node: exp.Column, schema: Schema) -> ColumnName:
    typed = ".".join(part.name for part in node.parts)
    found = [typed] if typed in schema else [name for name in schema if name.casefold() == typed.casefold()]
    if not found:
        raise RefusedError(_unknown_column(typed, schema))
    if len(found) > 1:
        raise RefusedError(f"{typed} could be any of the columns {quoted(found)}. Spell it as one of them")
    if not (kind := sql_type_of(schema[found[0]])):
        raise RefusedError(f"{typed} holds {schema[found[0]]}, which a condition cannot test")
    return ColumnName(kind, found[0])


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
        return Constant(SqlType.NULL, None) if isinstance(node, exp.Null) else Constant(SqlType.FLAG, node.this)
    if isinstance(node, exp.Interval):
        span = re.fullmatch(r"interval '(\d{1,4}) (day|week|month|year)s?'", shown(node).lower())
        if not span:
            raise RefusedError(f"{shown(node)} is not supported. Give up to 9999 days, weeks, months or years")
        return Constant(SqlType.INTERVAL, span[1] + _INTERVAL_UNITS[span[2]])
    if node.is_string:
        return Constant(SqlType.TEXT, node.name)
    with suppress(ValueError):
        if math.isfinite(number := float(node.name)):
            return Constant(SqlType.NUMBER, number)
    raise RefusedError(f"{node.name} is not a number")


def _call(name: str, nodes: list[exp.Expr], operands: list[Part]) -> Part:
    """The first entry of that name that the operands fit. A call on constants is a constant."""
    for operation in BY_NAME[name]:
        if not (wanted := operation.kinds_for(len(operands))):
            continue
        shared = {group: _shared_kind(group, wanted, nodes, operands) for group in (SqlType.COMPARED, SqlType.CHOSEN)}
        fitted = [
            _fit_beside(operand, shared[kind]) if kind in shared else _fit(operand, kind)
            for operand, kind in zip(operands, wanted, strict=True)
        ]
        if all(fitted):
            call = Call(shared.get(operation.gives, operation.gives), operation, tuple(filter(None, fitted)))
            is_constant = all(isinstance(operand, Constant) for operand in operands)
            return Constant(call.kind, compute(call, {}).series.item()) if is_constant else call
    raise RefusedError(_misfit(BY_NAME[name], nodes, operands))


def _shared_kind(group: SqlType, wanted: tuple[SqlType, ...], nodes: list[exp.Expr], operands: list[Part]) -> SqlType:
    """The one type of the values that are compared, or chosen from. Constants yield to the rest."""
    members = [(node, part) for node, part, kind in zip(nodes, operands, wanted, strict=True) if kind == group]
    members.sort(key=lambda member: (isinstance(member[1], Constant), member[1].kind in (SqlType.NULL, SqlType.TEXT)))
    if any(part.kind == SqlType.INTERVAL for _, part in members):
        raise RefusedError("an INTERVAL is only for adding to a date. One date minus another is a number of days")
    kind, leader = next(
        ((part.kind, node) for node, part in members if part.kind != SqlType.NULL), (SqlType.NULL, None)
    )
    for node, part in members:
        if leader and not _fit_beside(part, kind):
            name = shown(leader)
            raise RefusedError(f"{name} is {kind} and {shown(node)} is not. {_TYPE_CURES[kind].format(name=name)}")
    return kind


def _fit(part: Part, kind: SqlType) -> Part | None:
    """The part as a value of that type, if it can be read so."""
    if part.kind == kind:
        return part
    value = part.value if isinstance(part, Constant) else None
    if kind == SqlType.WRITTEN_TEXT:
        return part if part.kind == SqlType.TEXT and value is not None else None
    if kind == SqlType.WRITTEN_WHOLE:
        return part if isinstance(value, float) and value.is_integer() and abs(value) <= _LARGEST_WHOLE else None
    if part.kind == SqlType.NULL:
        return Constant(kind, None)
    if kind == SqlType.DATE and isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            return Constant(kind, date.fromisoformat(value))
    return None


def _fit_beside(part: Part, kind: SqlType) -> Part | None:
    """Beside a flag, as in serious = 1, the numbers 0 and 1 are flags too."""
    if kind == SqlType.FLAG and isinstance(part, Constant) and part.kind == SqlType.NUMBER and part.value in (0, 1):
        return Constant(kind, bool(part.value))
    return _fit(part, kind)


def _misfit(entries: list[Operation], nodes: list[exp.Expr], operands: list[Part]) -> str:
    name = entries[0].name
    if name in ("AND", "OR", "NOT"):
        loose = next(node for node, part in zip(nodes, operands, strict=True) if not _fit(part, SqlType.FLAG))
        return f"{shown(loose)} stands alone, and is not true or false. Compare it, or use IN (...)"
    takes = "; or ".join(" and ".join(entry.takes + entry.then) for entry in entries)
    given = " and ".join(f"{shown(node)} is {part.kind}" for node, part in zip(nodes, operands, strict=True))
    cure = _OTHER_CURES.get(name) or (_TYPE_CURES[SqlType.DATE] if name == "CAST AS DATE" else "")
    return f"{name} takes {takes}. Here {given}. {cure}"


def _not_supported(name: str, node: exp.Expr) -> str:
    functions = sorted(name for name in BY_NAME if name.isalnum())
    cure = _OTHER_CURES.get(name) or f"Besides comparisons, arithmetic and CAST there are {', '.join(functions)}"
    return f"{node.meta.get(AS_TYPED, name)} is not supported. {cure}"
