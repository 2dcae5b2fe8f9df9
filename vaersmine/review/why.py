"""WHY: a sentence on what speaks for a pair, and one on what speaks against it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from vaersmine.phrases import about, counted
from vaersmine.review.checks.interface import DOUBT, of_the_reports
from vaersmine.sources.source import Words

Pair = Mapping[str, Any]
_MOST_OBJECTIONS = 2
_MASKED_BY = 2
_MANY_FAILURES, _MOSTLY_UNDATED = 1 / 4, 1 / 2
_KINDS = {
    "test": "the term names a test or a treatment, not an illness",
    "error": "the term names an error or a fault of the product, not an illness",
    "exposure": "the term names an exposure, not an illness",
    "failure": "the term tells of a failure to protect, not of a reaction",
    "empty": "the term names no event",
}
_FIGURES = (
    "^(N|N_SERIOUS|E|E_RGPS|by_rgps|HOLDS|holds_by_.*|DOUBTS|TERM_KIND|DECI.*"
    "|ONSET_.*|onsets.*|usual_share|undated|failures)$"
)


def with_why(pairs: pl.DataFrame, verdicts: pl.DataFrame, words: Words) -> pl.DataFrame:
    # Where there are doubts, the cautions can wait.
    is_doubt = pl.col("VERDICT") == DOUBT
    told = verdicts.filter(is_doubt | ~is_doubt.any().over("pair")).group_by("pair").agg("SENTENCE")
    objections = dict(told.iter_rows())
    rows = pairs.select("pair", _FIGURES).iter_rows(named=True)
    whys = (f"{_in_favour(pair, words)}.{_against(pair, objections.get(pair['pair'], []))}" for pair in rows)
    return pairs.with_columns(WHY=pl.Series(whys, dtype=pl.String))


def onset_sentences(pairs: pl.DataFrame, words: Words) -> pl.DataFrame:
    """For the pairs whose onset stands out, rows to go with the checks' verdicts."""
    rows = pairs.filter("onset_stands_out").select("pair", _FIGURES)
    sentences = [f"{_onset_clause(pair, words)}." for pair in rows.iter_rows(named=True)]
    return rows.select("pair", CHECK=pl.lit("onset"), VERDICT=pl.lit("supports")).with_columns(
        SENTENCE=pl.Series(sentences, dtype=pl.String)
    )


def _onset_clause(pair: Pair, words: Words) -> str:
    first, last = pair["ONSET_FROM"], pair["ONSET_TO"]
    days = f"day {first}" if first == last else f"days {first} to {last}"
    return (
        f"{pair['onsets_inside'] / pair['onsets']:.0%} of {counted(pair['onsets'], 'known onset')} fall on {days}, "
        f"against {pair['usual_share']:.0%} in this {words.product}'s other reports"
    )


def _in_favour(pair: Pair, words: Words) -> str:
    reports = counted(pair["N"], "report")
    if (serious := pair.get("N_SERIOUS")) is not None:
        reports += f" ({'none' if not serious else 'all' if serious == pair['N'] > 1 else f'{serious:,}'} serious)"
    expected, adjusted = f"{about(pair['E'])} would be expected", pair.get("E_RGPS") or 0.0
    # Both figures, or like pairs would read unlike for being found by different scores.
    if pair["by_rgps"] or 0 < _MASKED_BY * adjusted <= pair["E"]:
        expected += f", or {about(adjusted)} adjusted for other {words.product}s"
    onset = f"; {_onset_clause(pair, words)}" if pair["ONSET_FROM"] is not None else ""
    return f"{_decision(pair)}{reports} where {expected}{onset}"


def _decision(pair: Pair) -> str:
    if pair["DECIDED"]:
        return f"Marked as {pair['DECISION']}: "
    if pair["DECISION"] in ("known", "refuted"):
        return f"Marked as {pair['DECISION']} at {counted(pair['DECIDED_AT_N'], 'report')}, it is back: "
    return ""


def _against(pair: Pair, objections: Sequence[str]) -> str:
    if not pair["HOLDS"]:
        return " That makes no signal."
    clauses = [_KINDS[pair["TERM_KIND"]]] if pair["TERM_KIND"] in _KINDS else []
    clauses += [sentence[0].lower() + sentence[1:-1] for sentence in objections]
    if not pair["DOUBTS"] and pair["TERM_KIND"] not in _KINDS:
        clauses += _weak_reports(pair)
    if clauses:
        return f" But {'; and '.join(clauses[:_MOST_OBJECTIONS])}."
    matched = [name for name in ("age", "year") if pair.get(f"holds_by_{name}")]
    return f" The excess remains when {' or '.join(matched)} is matched." if matched else ""


def _weak_reports(pair: Pair) -> Iterator[str]:
    n, failures, undated = pair["N"], pair["failures"], pair["undated"]
    if failures >= _MANY_FAILURES * n:
        verb = "tells" if failures == 1 else "tell"
        yield f"{of_the_reports(failures, n).lower()} also {verb} of a failure to protect"
    if undated > _MOSTLY_UNDATED * n:
        dated = f"only {n - undated:,}" if undated < n else "none"
        yield f"{dated} of the {counted(n, 'report')} {'has' if n - undated < 2 else 'have'} a date of onset"
