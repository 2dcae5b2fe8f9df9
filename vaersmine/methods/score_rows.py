"""Rows of scores: their order, and the one judgement of whether each passes, goes with year or rests on little."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import polars as pl

from vaersmine.columns import ALL, PERIOD_NAME, strength_column
from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.methods.rgps import FEW_COMPARISONS

if TYPE_CHECKING:  # A plain query should not wait for the SQL parser.
    from vaersmine.sql import Condition


HAS_FEW_COMPARISONS = pl.col("PRR_B") < FEW_COMPARISONS


def with_subset(frame: pl.DataFrame, subset: str) -> pl.DataFrame:
    return frame.with_columns(SUBSET=pl.lit(subset)).select("SUBSET", *frame.columns)


def strongest_first(rows: pl.DataFrame) -> pl.DataFrame:
    """Ties keep their order, which in scores.parquet is that of the keys."""
    return rows.sort(strength_column(rows.columns), descending=True, nulls_last=True, maintain_order=True)


def figures_in_rule(rule: str, schema: pl.Schema) -> list[str]:
    """The scores that a rule names, to be shown beside its result. The rule is not parsed, so none is refused.

    >>> figures_in_rule("prr >= 2 AND EVENT <> 'n'", pl.Schema({"EVENT": str, "N": int, "PRR": float}))
    ['PRR']
    """
    words = re.findall(r"\w+", re.sub(r"'[^']*'", "", rule).upper())
    return [name for name in dict.fromkeys(words) if name in schema and schema[name].is_numeric()]


_WITH_YEAR = {"E": "E_YEAR", "EBGM": "EBGM_YEAR", "EB05": "EB05_YEAR"}
_IS_PERIOD = pl.col("SUBSET").str.contains(PERIOD_NAME)


def with_judgements(scores: pl.DataFrame, rule: Condition) -> pl.DataFrame:
    """Rows of scores, with the columns of `JUDGEMENT_COLUMNS`."""
    passing = passes(scores, rule)
    return scores.with_columns(
        PASSES=passing,
        GOES_WITH_YEAR=passing & _fails_with_year(scores, rule) if "EB05_YEAR" in scores.columns else False,
        FEW_COMPARISONS=HAS_FEW_COMPARISONS,
    )


def passes(scores: pl.DataFrame, rule: Condition) -> pl.Series:
    """A period is the whole at an earlier date, so it also passes a rule that asks for the whole."""
    passing = rule.evaluate(scores).fill_null(False)
    if "SUBSET" not in rule.columns:
        return passing
    as_whole = scores.with_columns(SUBSET=pl.when(_IS_PERIOD).then(pl.lit(ALL)).otherwise("SUBSET"))
    return passing | rule.evaluate(as_whole).fill_null(False)


def _fails_with_year(scores: pl.DataFrame, rule: Condition) -> pl.Series:
    """The rule, reading the _YEAR columns. For a rule without MGPS, the usual rule stands in."""
    if _WITH_YEAR.keys() & set(rule.columns):
        return ~passes(scores.with_columns(**_WITH_YEAR), rule)
    return (scores["EB05"] > SIGNAL_LEVEL) & (scores["EB05_YEAR"] <= SIGNAL_LEVEL)
