"""bystander: a product that is often given with the one that has the excess."""

import polars as pl

from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.phrases import about
from vaersmine.review.checks.interface import (
    DOUBT,
    EXPECTED_GROWS_BY,
    Check,
    Evidence,
    Outcome,
    Verdict,
    of_the_reports,
)


def _judge(evidence: Evidence) -> Outcome:
    explained = (pl.col("ERAM") < SIGNAL_LEVEL) & (pl.col("E_RGPS") >= EXPECTED_GROWS_BY * pl.col("E"))
    pairs = evidence.pairs.filter("PASSES", explained)
    rows = pairs.select("pair", "N", "E_RGPS").join(evidence.companions(pairs["pair"]), on="pair")

    def verdict(pair: int, n: int, expected: float, companion: str, shared: int) -> Verdict:
        fact = f"{of_the_reports(shared, n)} also {'has' if shared == 1 else 'have'} {evidence.label(companion)}"
        adjusted = f"{about(expected)} would be expected from the other {evidence.words.product}s given"
        return Verdict(pair, DOUBT, f"{fact}, and {adjusted}.")

    return Outcome(verdict(*row) for row in rows.select("pair", "N", "E_RGPS", "PRODUCT", "SHARED").iter_rows())


CHECK = Check("bystander", "Does another product, given with this one, account for the excess?", ("ERAM",), _judge)
