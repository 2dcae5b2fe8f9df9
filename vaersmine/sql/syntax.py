"""From SQL text to sqlglot's tree, and from each of its nodes to the name and operands of an operation."""

import re

import sqlglot
from sqlglot import exp

from vaersmine.sql.operations import DATE_PARTS
from vaersmine.sql.values import RefusedError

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
