"""How rows of scores are labelled and ordered."""

import re

import polars as pl

from vaersmine.columns import strength_column
from vaersmine.methods.rgps import FEW_COMPARISONS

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
