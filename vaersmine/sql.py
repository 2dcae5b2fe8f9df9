"""Users' SQL conditions, typed or in the settings, which mean what they seem to or are refused."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from vaersmine.columns import EVENT_KINDS, GROUP, PLAIN_PRODUCT, SCORE_TYPES, score_columns
from vaersmine.errors import VaersmineError
from vaersmine.fields import REPORT_FIELDS, kinds_of, schema_of
from vaersmine.names import fold, quoted, suggest
from vaersmine.settings import Settings
from vaersmine.sql_operations import (
    BY_NAME,
    Call,
    ColumnName,
    Constant,
    Part,
    RefusedError,
    SqlType,
    Values,
    columns_of,
    compute,
    read_columns,
    walk,
)
from vaersmine.sql_parser import Schema, bind, read_tree

_EQUALITIES = {"=", "<>", "IS DISTINCT FROM", "IS NOT DISTINCT FROM", "IN", "NULLIF", "CASE x"}
_PATTERNS = {"LIKE", "ILIKE", "~", "~*"}
_IGNORING_CASE = {"LIKE": "ILIKE", "~": "~*"}
_ONLY_VALUES = {"sex": ("F", "M", "U"), "EVENT_KIND": EVENT_KINDS, "PRODUCT_KIND": (PLAIN_PRODUCT, GROUP)}
_MOST_WITH_HINTS = 5
_CANDIDATE = ColumnName(SqlType.TEXT, "candidate")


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
        subject, *others = (one for one, kind in zip(call.operands, kinds, strict=True) if kind == SqlType.COMPARED)
        if len(others) == 1 and isinstance(subject, Constant):
            subject, others = others[0], [subject]
        yield from (Sought(subject, one.value) for one in others if isinstance(one, Constant) and _is_text(one))


def _is_text(constant: Constant) -> bool:
    return constant.kind == SqlType.TEXT and constant.value is not None


def refuse_impossible(sought: list[Sought]) -> None:
    for one in sought:
        if isinstance(one.among, ColumnName) and not one.pattern:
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


_LONGEST_QUOTE = 200
_ROWS_AT_ONCE = 250_000  # Each part of a long condition holds a value for each of these.


@dataclass(frozen=True)
class Condition:
    source: str  # The setting and its SQL, with which a message about it begins.
    tree: Part

    @cached_property
    def _typed_columns(self) -> list[ColumnName]:
        return columns_of(self.tree)

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self._typed_columns]

    def texts_compared_with(self, column: str) -> list[str]:
        sought = find_sought(self.tree)
        return [one.typed for one in sought if not one.pattern and columns_of(one.among)[0].name == column]

    @property
    def expression(self) -> pl.Expr:
        """`evaluate`, for use in a lazy query."""
        if not self.columns:
            return compute(self.tree, {}).exact
        return pl.struct(self.columns).map_batches(
            lambda rows: self.evaluate(rows.struct.unnest()), pl.Boolean, is_elementwise=True
        )

    def evaluate(self, rows: pl.DataFrame) -> pl.Series:
        """True, false, or null where a value that the condition needs is unknown."""
        if not self.columns:
            return rows.with_columns(holds=self.expression)["holds"]
        batches = list(rows.iter_slices(_ROWS_AT_ONCE)) or [rows]
        holds = (compute(self.tree, read_columns(self._typed_columns, batch)).series for batch in batches)
        return pl.concat(holds).alias("holds")

    def keep(self, rows: pl.LazyFrame) -> pl.DataFrame:
        return rows.filter(self.expression).collect()

    def unmatched(self, rows: pl.DataFrame | pl.LazyFrame) -> list[str]:
        """A warning for each name or pattern in it that none of the rows has."""
        return [f"{self.source}: {miss}" for miss in describe_misses(find_sought(self.tree), rows.lazy())]

    def unjudged(self, rows: pl.DataFrame | pl.LazyFrame, what: str = "rows") -> list[str]:
        """A warning if it is neither true nor false of some rows, which `keep` then leaves out."""
        unknown = rows.lazy().filter(self.expression.is_null())
        count, *nulls = unknown.select(pl.len().alias(""), pl.col(self.columns).null_count()).collect().row(0)
        if not count:
            return []
        lacking = [name for name, missing in zip(self.columns, nulls, strict=True) if missing]
        cause = f"{' or '.join(lacking)} is unknown" if lacking else "it has no value, as after a division by zero"
        return [
            f"{self.source} could not judge {count:,} of the {what}, where {cause}. They are left out. "
            "To decide them, use IS NULL or COALESCE."
        ]


def parse_condition(sql: str, schema: Schema, setting: str) -> Condition:
    """Check one SQL expression against the columns that it may name.

    Parameters
    ----------
    sql
        The condition as the user wrote it.
    schema
        The columns' names and types.
    setting
        Where it was written, for messages.

    Returns
    -------
    Condition

    Examples
    --------
    >>> rows = pl.DataFrame({"state": ["OH", "TX", None]})
    >>> parse_condition("STATE = 'oh'", rows.schema, "--where").evaluate(rows).to_list()
    [True, False, None]
    """
    source = f'{setting} "{sql if len(sql) <= _LONGEST_QUOTE else sql[:_LONGEST_QUOTE] + "..."}"'
    try:
        condition = Condition(source, bind(read_tree(sql), schema))
        if condition.tree.kind != SqlType.FLAG:
            raise VaersmineError(f"{source} is not true or false. Compare it with a value, as in N >= 3.")
        refuse_impossible(find_sought(condition.tree))
        # A bad pattern shows only when it is used.
        condition.evaluate(pl.DataFrame(schema={name: schema[name] for name in condition.columns}).clear(2))
    except RefusedError as error:
        raise VaersmineError(f"{source}: {str(error).rstrip('. ')}.") from None
    except RecursionError:
        raise VaersmineError(f"{source} is nested too deeply. Remove brackets, or use IN (...).") from None
    return condition


SCORE_SCHEMA = pl.Schema(SCORE_TYPES)


def field_conditions(settings: Settings, stored: Schema | None = None) -> tuple[Condition | None, dict[str, Condition]]:
    """reports.where, and the named subsets. Where only the input says which fields there are, they need `stored`."""
    if stored is None and settings.ingest.table is not None:
        return None, {}
    fields = stored or schema_of(kinds_of(REPORT_FIELDS))
    where, subsets = settings.reports.where, settings.count.subsets
    return (
        parse_condition(where, fields, "reports.where") if where else None,
        {name: parse_condition(sql, fields, f"count.subsets.{name}") for name, sql in subsets.items()},
    )


def score_conditions(settings: Settings, columns: Schema | None = None) -> tuple[Condition, dict[str, Condition]]:
    """report.rule, and the watch lists, on these columns, or else on those that the settings lead one to expect."""
    schema, watch = columns or _score_schema(settings), settings.report.watch
    return (
        parse_condition(settings.report.rule, schema, "report.rule"),
        {name: parse_condition(sql, schema, f"report.watch.{name}") for name, sql in watch.items()},
    )


def _score_schema(settings: Settings) -> Schema:
    available = [*settings.score.methods, *(["meddra"] if settings.ingest.meddra else [])]
    return {name: SCORE_SCHEMA[name] for name in score_columns(available)}
