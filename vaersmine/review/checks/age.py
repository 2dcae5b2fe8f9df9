"""age: the product is given at just the age at which the event occurs anyway."""

import polars as pl

from vaersmine.review.checks.interface import Check, Evidence, Outcome, judge_in_view

# In years. Narrow in infancy, where both schedules and illnesses change from month to month.
FINE_AGE_BANDS = (0.15, 0.3, 0.45, 0.75, 1, 1.5, 2, 4, 7, 12, 18, 30, 50, 65, 80)


def _judge(evidence: Evidence) -> Outcome:
    pairs = evidence.pairs
    if evidence.rule_is_crude:
        # E allows for age already, but the rule did not.
        a, b, c, d = (pl.col(f"PRR_{cell}").cast(pl.Float64) for cell in "ABCD")
        pairs = pairs.with_columns(E=pl.min_horizontal("E", (a + b) * (a + c) / (a + b + c + d)))
    return judge_in_view(pairs, evidence.views["age"], "people of closely matched age")


CHECK = Check("age", "Does the signal go when ages are matched closely?", ("age",), _judge)
