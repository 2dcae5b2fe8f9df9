"""year: the product and the term were in use in the same years, as when coding or reporting rules change."""

import polars as pl

from vaersmine.review.checks.interface import Check, Evidence, Outcome, judge_in_view

# Where the margins allow no higher ratio than this, even a strong excess could not show within years.
LOWEST_CEILING = 4


def can_judge(year_view: pl.DataFrame) -> pl.Series:
    return year_view["RR_MAX"] >= LOWEST_CEILING


def _judge(evidence: Evidence) -> Outcome:
    view = evidence.views["year"]
    return judge_in_view(evidence.pairs.filter(can_judge(view)), view, "reports of the same years")


CHECK = Check("year", "Does the signal go when only reports of the same year are compared?", ("year",), _judge)
