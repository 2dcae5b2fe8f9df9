"""The one place that decides whether a row of scores passes, goes with year, or rests on few reports."""

import polars as pl

from vaersmine.columns import ALL, PERIOD_NAME
from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.methods.score_rows import HAS_FEW_COMPARISONS
from vaersmine.rundir.setting_conditions import score_conditions
from vaersmine.settings import Settings
from vaersmine.sql import Condition

_WITH_YEAR = {"E": "E_YEAR", "EBGM": "EBGM_YEAR", "EB05": "EB05_YEAR"}
_IS_PERIOD = pl.col("SUBSET").str.contains(PERIOD_NAME)


def with_judgements(scores: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Rows of scores, with the columns of `JUDGEMENT_COLUMNS`."""
    rule, _ = score_conditions(settings)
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
