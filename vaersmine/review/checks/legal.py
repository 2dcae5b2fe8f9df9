"""legal: reports made for a lawsuit or a claim, which are sought out where others are volunteered."""

from vaersmine.review.checks.interface import Check, Evidence, Outcome, judge_without, of_the_reports

LEGAL_WORDS = (
    # A "power of attorney" speaks for a patient, and sues nobody.
    r"(?i-u)(?:^\s*|[(\"'/]|(?:[a-eg-z0-9.,;:)-]|[a-np-z]f)\s+)attorneys?\b"
    r"|\b(?:lawyers?|law ?suits?|law (?:firm|office)|litigation|plaintiffs?"
    r"|petitioners?|claimants?|class action|legal (?:action|case|claim|complaint|department|firm|proceeding|report)s?"
    r"|fil(?:ed|es|ing) an? claim|claim (?:was |has been |is being )?filed|claims? for (?:compensation|damages)"
    r"|(?:compensation|injury) claims?|court of (?:federal )?claims"
    r"|(?:injury|vaccine) compensation|n?vicp|cicp)\b"
)
# Every match holds one of these. A search for plain texts in a known case is seven times as fast.
_PARTS = (
    "ttorney|awyer|awsuit|aw suit|aw Suit|aw firm|aw Firm|aw office|aw Office|itigation|laintiff|etitioner|laim"
    "|lass action|lass Action|egal |ompensation|vicp|cicp"
)
LEGAL_HINTS = "|".join(dict.fromkeys(f"{_PARTS}|{_PARTS.upper()}".split("|")))


def _judge(evidence: Evidence) -> Outcome:
    legal = evidence.reports @ evidence.narrative_matches(LEGAL_HINTS, LEGAL_WORDS).to_numpy()

    def describe(pair: int, n: int) -> str:
        verb = "mentions" if legal[pair] == 1 else "mention"
        return f"{of_the_reports(legal[pair], n)} {verb} a lawyer, a lawsuit or a claim"

    return judge_without(evidence, legal, describe)


CHECK = Check("legal", "Do many of the reports tell of a lawyer, a lawsuit or a claim?", ("narrative",), _judge)
