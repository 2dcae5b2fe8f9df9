"""target: the event is the disease that a live product prevents, which it can either cause or fail to prevent."""

from vaersmine.review.checks.interface import CAUTION, DOUBT, Check, Evidence, Outcome, Verdict


def _judge(evidence: Evidence) -> Outcome:
    own = f"This is the {evidence.words.product}'s own disease"
    verdicts = {
        "live": (CAUTION, f"{own}, which a live one can cause or fail to prevent."),
        "unsure": (DOUBT, f"{own}, and it may as well be live as not, so this may be a lack of effect."),
    }
    rows = evidence.pairs.select("pair", "TARGET").drop_nulls().iter_rows()
    return Outcome(Verdict(pair, *verdicts[target]) for pair, target in rows)


CHECK = Check("target", "Is the event the disease that a live product prevents?", ("targets",), _judge)
