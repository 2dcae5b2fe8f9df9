"""Checks on how the reports came about: one case told twice, publicity, a lawsuit, or the illness that was treated."""

import numpy as np
import polars as pl

from vaersmine.arrays import Ints, incidence
from vaersmine.review.checks.interface import (
    CAUTION,
    DOUBT,
    Check,
    Evidence,
    Outcome,
    Verdict,
    judge_without,
    of_the_reports,
)


def count_repeats(evidence: Evidence) -> Ints:
    """Of each pair's reports, those that tell of the same case as an earlier one of them."""
    earliest = pl.coalesce("duplicate_of", "VAERS_ID")
    linked = (
        evidence.fields.select("duplicate_of", "VAERS_ID")
        .with_row_index("row")
        .filter(earliest.is_in(pl.col("duplicate_of").drop_nulls().implode()))
        .select("row", case=earliest.rank("dense") - 1)
    )
    same_case = incidence(linked["row"].to_numpy(), linked["case"].to_numpy(), (evidence.fields.height, linked.height))
    reports_by_case = evidence.reports @ same_case
    repeats: Ints = reports_by_case.sum(axis=1) - np.diff(reports_by_case.indptr)
    return repeats


def _judge_duplicates(evidence: Evidence) -> Outcome:
    """One case reported several times."""
    repeats = count_repeats(evidence)

    def describe(pair: int, n: int) -> str:
        verb = "repeats" if repeats[pair] == 1 else "repeat"
        return f"{of_the_reports(repeats[pair], n)} probably {verb} the case of another"

    return judge_without(evidence, repeats, describe)


DUPLICATES = Check(
    "duplicates", "Do many of the reports probably tell of the same case?", ("duplicate_of",), _judge_duplicates
)


LATE_AFTER_DAYS = 365


def _judge_late(evidence: Evidence) -> Outcome:
    """Reports that came over a year afterwards, as they do when publicity prompts them."""
    late = evidence.reports @ (evidence.fields["delay_days"] > LATE_AFTER_DAYS).fill_null(False).to_numpy()

    def describe(pair: int, n: int) -> str:
        return (
            f"{of_the_reports(late[pair], n)} came over a year after "
            f"{evidence.words.delay_from or evidence.words.exposure}"
        )

    return judge_without(evidence, late, describe)


LATE = Check("late", "Did many of the reports come over a year afterwards?", ("delay_days",), _judge_late)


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


def _judge_legal(evidence: Evidence) -> Outcome:
    """Reports made for a lawsuit or a claim, which are sought out where others are volunteered."""
    legal = evidence.reports @ evidence.narrative_matches(LEGAL_HINTS, LEGAL_WORDS).to_numpy()

    def describe(pair: int, n: int) -> str:
        verb = "mentions" if legal[pair] == 1 else "mention"
        return f"{of_the_reports(legal[pair], n)} {verb} a lawyer, a lawsuit or a claim"

    return judge_without(evidence, legal, describe)


LEGAL = Check("legal", "Do many of the reports tell of a lawyer, a lawsuit or a claim?", ("narrative",), _judge_legal)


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
