"""A user's condition, checked and ready to judge rows."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from vaersmine.errors import VaersmineError
from vaersmine.sql.binding import Schema, bind
from vaersmine.sql.parts import Column, Part, columns_of, compute, read_columns
from vaersmine.sql.sought_names import describe_misses, find_sought, refuse_impossible
from vaersmine.sql.syntax import read_tree
from vaersmine.sql.values import Kind, RefusedError

_LONGEST_QUOTE = 200
_ROWS_AT_ONCE = 250_000  # Each part of a long condition holds a value for each of these.


@dataclass(frozen=True)
class Condition:
    source: str  # The setting and its SQL, with which a message about it begins.
    tree: Part

    @cached_property
    def _typed_columns(self) -> list[Column]:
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
        if condition.tree.kind != Kind.FLAG:
            raise VaersmineError(f"{source} is not true or false. Compare it with a value, as in N >= 3.")
        refuse_impossible(find_sought(condition.tree))
        # A bad pattern shows only when it is used.
        condition.evaluate(pl.DataFrame(schema={name: schema[name] for name in condition.columns}).clear(2))
    except RefusedError as error:
        raise VaersmineError(f"{source}: {str(error).rstrip('. ')}.") from None
    except RecursionError:
        raise VaersmineError(f"{source} is nested too deeply. Remove brackets, or use IN (...).") from None
    return condition
