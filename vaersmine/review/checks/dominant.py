"""dominant: the product makes up so much of its years that there is little in them to compare it with."""

import polars as pl

from vaersmine.phrases import about
from vaersmine.review.checks import year
from vaersmine.review.checks.interface import CAUTION, Check, Evidence, Outcome, Verdict

MARK = "This {} is dominant in its years"


def class_note(name: str, year_is_stratum: bool) -> str:
    """What holds for all of a class's findings that have the MARK."""
    if year_is_stratum:
        return f"{name}: dominant, with much of the comparable reports, so little is left to compare with."
    return (
        f"{name}: dominant, with much of the comparable reports of those years. The excess is over other years, "
        "when patients and reporting may have differed."
    )


def _judge(evidence: Evidence) -> Outcome:
    view = evidence.views["year"]
    # The event's share of the reports in the product's strata and years.
    share = view["E"] / evidence.pairs["REPORTS"]
    unjudged = ~year.can_judge(view) & (~view["HOLDS"] | evidence.year_is_stratum)

    def verdict(pair: int, share: float, expected: float) -> Verdict:
        if share * year.LOWEST_CEILING > 1:
            return Verdict(pair, CAUTION, "The event is so common in its years that no ratio within them can be high.")
        within = "" if evidence.year_is_stratum else f"; within them, {about(expected)} would be expected"
        return Verdict(pair, CAUTION, f"{MARK.format(evidence.words.product)}{within}.")

    rows = pl.DataFrame([evidence.pairs["pair"], share.alias("share"), view["E"]]).filter(unjudged)
    return Outcome(verdict(*row) for row in rows.iter_rows())


CHECK = Check("dominant", "Does the product make up too much of its years to be judged within them?", ("year",), _judge)
