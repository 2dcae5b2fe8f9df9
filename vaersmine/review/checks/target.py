"""target: the event is the disease that a live product prevents, which it can either cause or fail to prevent."""

from vaersmine.review.checks.interface import CAUTION, Check, Evidence, Outcome, Verdict


def _judge(evidence: Evidence) -> Outcome:
    sentence = f"This is the {evidence.words.product}'s own disease, which a live one can cause or fail to prevent."
    return Outcome(Verdict(pair, CAUTION, sentence) for pair in evidence.pairs.filter("TARGET")["pair"])


CHECK = Check("target", "Is the event the disease that a live product prevents?", ("targets",), _judge)
