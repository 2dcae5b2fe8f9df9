"""indication: the event is what the product was given for."""

from vaersmine.review.checks.interface import DOUBT, Check, Evidence, Outcome, Verdict, of_the_reports


def _judge(evidence: Evidence) -> Outcome:
    rows = evidence.pairs.select("pair", "N").with_columns(given_for=evidence.count_indicated())
    sentence = f"{{}} name the event as what the {evidence.words.product} was given for."
    most = rows.filter(2 * rows["given_for"] > rows["N"]).iter_rows()
    return Outcome(Verdict(pair, DOUBT, sentence.format(of_the_reports(given_for, n))) for pair, n, given_for in most)


CHECK = Check("indication", "Is the event what the product was given for?", ("indication",), _judge, is_usual=False)
