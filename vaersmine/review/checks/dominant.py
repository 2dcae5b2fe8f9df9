"""dominant: the product makes up so much of its years that there is little in them to compare it with."""

import polars as pl

from vaersmine.phrases import about
from vaersmine.review.checks import year
from vaersmine.review.checks.interface import CAUTION, Check, Evidence, Outcome, Verdict


def _judge(evidence: Evidence) -> Outcome:
    view = evidence.views["year"]
    # The product's share of the reports in the strata and years that have the event.
    share = view["E"] / (evidence.pairs["N"] + evidence.pairs["PRR_B"])
    unjudged = ~year.can_judge(view) & (~view["HOLDS"] | evidence.year_is_stratum)

    def verdict(pair: int, share: float, expected: float) -> Verdict:
        if share * year.LOWEST_CEILING <= 1:
            return Verdict(pair, CAUTION, "The event is so common in its years that no ratio within them can be high.")
        cause = f"This {evidence.words.product} makes up {min(share, 0.99):.0%} of comparable reports in its years"
        if evidence.year_is_stratum:
            return Verdict(pair, CAUTION, f"{cause}, so little is left to compare with, and the ratio cannot be high.")
        consequence = "the excess is over earlier or later years, when patients and reporting may have differed"
        within = f"within its own years, {about(expected)} would be expected"
        return Verdict(pair, CAUTION, f"{cause}, so {consequence}; {within}.")

    rows = pl.DataFrame([evidence.pairs["pair"], share.alias("share"), view["E"]]).filter(unjudged)
    return Outcome(verdict(*row) for row in rows.iter_rows())


CHECK = Check("dominant", "Does the product make up too much of its years to be judged within them?", ("year",), _judge)
