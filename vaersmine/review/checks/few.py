"""few: hardly any other report has the event."""

from vaersmine.review.checks.interface import CAUTION, Check, Evidence, Outcome, Verdict


def _judge(evidence: Evidence) -> Outcome:
    def verdict(pair: int, others: int) -> Verdict:
        count = {0: "No report", 1: "Only 1 report"}.get(others, f"Only {others} reports")
        sentence = f"{count} without this {evidence.words.product} {'has' if others < 2 else 'have'} the event"
        return Verdict(pair, CAUTION, f"{sentence}, so the expected number is unsure.")

    return Outcome(
        verdict(*row) for row in evidence.pairs.filter("FEW_COMPARISONS").select("pair", "PRR_B").iter_rows()
    )


CHECK = Check("few", "Do too few other reports have the event to compare with?", (), _judge)
