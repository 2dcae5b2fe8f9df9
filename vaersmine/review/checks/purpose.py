"""Checks on whether the event is what the product was meant to treat or prevent."""

from vaersmine.review.checks.interface import CAUTION, DOUBT, Check, Evidence, Outcome, Verdict, of_the_reports


def _judge_indication(evidence: Evidence) -> Outcome:
    """The event is what the product was given for."""
    rows = evidence.pairs.select("pair", "N").with_columns(given_for=evidence.count_indicated())
    sentence = f"{{}} name the event as what the {evidence.words.product} was given for."
    most = rows.filter(2 * rows["given_for"] > rows["N"]).iter_rows()
    return Outcome(Verdict(pair, DOUBT, sentence.format(of_the_reports(given_for, n))) for pair, n, given_for in most)


INDICATION = Check(
    "indication", "Is the event what the product was given for?", ("indication",), _judge_indication, is_usual=False
)


def _judge_target(evidence: Evidence) -> Outcome:
    """The event is the disease that a live product prevents, which it can either cause or fail to prevent."""
    own = f"This is the {evidence.words.product}'s own disease"
    verdicts = {
        "live": (CAUTION, f"{own}, which a live one can cause or fail to prevent."),
        "unsure": (DOUBT, f"{own}, and it may as well be live as not, so this may be a lack of effect."),
    }
    rows = evidence.pairs.select("pair", "TARGET").drop_nulls().iter_rows()
    return Outcome(Verdict(pair, *verdicts[target]) for pair, target in rows)


TARGET = Check("target", "Is the event the disease that a live product prevents?", ("targets",), _judge_target)
