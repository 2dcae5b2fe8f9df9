"""Checks on what a pair is compared with: other ages, years and products, and how many reports those give."""

import polars as pl

from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.phrases import about
from vaersmine.review.checks.interface import (
    CAUTION,
    DOUBT,
    EXPECTED_GROWS_BY,
    Check,
    Evidence,
    Outcome,
    Verdict,
    judge_in_view,
    of_the_reports,
)

# In years. Narrow in infancy, where both schedules and illnesses change from month to month.
FINE_AGE_BANDS = (0.15, 0.3, 0.45, 0.75, 1, 1.5, 2, 4, 7, 12, 18, 30, 50, 65, 80)


def _judge_age(evidence: Evidence) -> Outcome:
    """The product is given at just the age at which the event occurs anyway."""
    pairs = evidence.pairs
    if evidence.rule_is_crude:
        # E allows for age already, but the rule did not.
        a, b, c, d = (pl.col(f"PRR_{cell}").cast(pl.Float64) for cell in "ABCD")
        pairs = pairs.with_columns(E=pl.min_horizontal("E", (a + b) * (a + c) / (a + b + c + d)))
    return judge_in_view(pairs, evidence.views["age"], "people of closely matched age")


AGE = Check("age", "Does the signal go when ages are matched closely?", ("age",), _judge_age)


# Where the margins allow no higher ratio than this, even a strong excess could not show within years.
LOWEST_CEILING = 4


def _can_judge_within_years(year_view: pl.DataFrame) -> pl.Series:
    return year_view["RR_MAX"] >= LOWEST_CEILING


def _judge_year(evidence: Evidence) -> Outcome:
    """The product and the term were in use in the same years, as when coding or reporting rules change."""
    view = evidence.views["year"]
    return judge_in_view(evidence.pairs.filter(_can_judge_within_years(view)), view, "reports of the same years")


YEAR = Check("year", "Does the signal go when only reports of the same year are compared?", ("year",), _judge_year)


DOMINANT_MARK = "This {} is dominant in its years"


def dominant_class_note(name: str, year_is_stratum: bool) -> str:
    """What holds for all of a class's findings that have the DOMINANT_MARK."""
    if year_is_stratum:
        return f"{name}: dominant, with much of the comparable reports, so little is left to compare with."
    return (
        f"{name}: dominant, with much of the comparable reports of those years. The excess is over other years, "
        "when patients and reporting may have differed."
    )


def _judge_dominant(evidence: Evidence) -> Outcome:
    """The product makes up so much of its years that there is little in them to compare it with."""
    view = evidence.views["year"]
    # The event's share of the reports in the product's strata and years.
    share = view["E"] / evidence.pairs["REPORTS"]
    unjudged = ~_can_judge_within_years(view) & (~view["HOLDS"] | evidence.year_is_stratum)

    def verdict(pair: int, share: float, expected: float) -> Verdict:
        if share * LOWEST_CEILING > 1:
            return Verdict(pair, CAUTION, "The event is so common in its years that no ratio within them can be high.")
        within = "" if evidence.year_is_stratum else f"; within them, {about(expected)} would be expected"
        return Verdict(pair, CAUTION, f"{DOMINANT_MARK.format(evidence.words.product)}{within}.")

    rows = pl.DataFrame([evidence.pairs["pair"], share.alias("share"), view["E"]]).filter(unjudged)
    return Outcome(verdict(*row) for row in rows.iter_rows())


DOMINANT = Check(
    "dominant", "Does the product make up too much of its years to be judged within them?", ("year",), _judge_dominant
)


def _judge_few(evidence: Evidence) -> Outcome:
    """Hardly any other report has the event."""

    def verdict(pair: int, others: int) -> Verdict:
        count = {0: "No report", 1: "Only 1 report"}.get(others, f"Only {others} reports")
        sentence = f"{count} without this {evidence.words.product} {'has' if others < 2 else 'have'} the event"
        return Verdict(pair, CAUTION, f"{sentence}, so the expected number is unsure.")

    return Outcome(
        verdict(*row) for row in evidence.pairs.filter("FEW_COMPARISONS").select("pair", "PRR_B").iter_rows()
    )


FEW = Check("few", "Do too few other reports have the event to compare with?", (), _judge_few)


def _judge_bystander(evidence: Evidence) -> Outcome:
    """A product that is often given with the one that has the excess."""
    explained = (pl.col("ERAM") < SIGNAL_LEVEL) & (pl.col("E_RGPS") >= EXPECTED_GROWS_BY * pl.col("E"))
    pairs = evidence.pairs.filter("PASSES", explained)
    rows = pairs.select("pair", "N", "E_RGPS").join(evidence.companions(pairs["pair"]), on="pair")

    def verdict(pair: int, n: int, expected: float, companion: str, shared: int) -> Verdict:
        fact = f"{of_the_reports(shared, n)} also {'has' if shared == 1 else 'have'} {evidence.label(companion)}"
        adjusted = f"{about(expected)} would be expected from the other {evidence.words.product}s given"
        return Verdict(pair, DOUBT, f"{fact}, and {adjusted}.")

    return Outcome(verdict(*row) for row in rows.select("pair", "N", "E_RGPS", "PRODUCT", "SHARED").iter_rows())


BYSTANDER = Check(
    "bystander", "Does another product, given with this one, account for the excess?", ("ERAM",), _judge_bystander
)
