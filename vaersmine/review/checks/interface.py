"""What a check is given and gives back, and the two verdicts that checks share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from vaersmine.arrays import Ints, Sparse
from vaersmine.phrases import about
from vaersmine.sources.source import Words

# A doubt offers another explanation for the excess. A caution is worth knowing, and leaves the excess standing.
DOUBT, CAUTION = "doubt", "caution"


@dataclass(frozen=True)
class Evidence:
    """Some pairs of one subset. `pair` numbers them from 0."""

    # Their scores and judgements, with `pair`, HOLDS, TARGET, `onset_stands_out`, `has_pattern`, and `by_rgps`.
    pairs: pl.DataFrame
    # Pairs × cases: the reports behind each N.
    reports: Sparse
    # The report fields of the subset's cases.
    fields: pl.DataFrame
    # The pairs' scores and HOLDS under other strata, row for row: "age", "year" and "serious".
    views: Mapping[str, pl.DataFrame]
    # From each case's cell and the number of cells, the reports as pairs × cells. A case with -1 is in none.
    count_in_cells: Callable[[Ints, int], Ints]
    # The scores and HOLDS of the pairs in the column `pair`, had they the reports in the column N.
    score_again: Callable[[pl.DataFrame], pl.DataFrame]
    # Which cases have a narrative that matches a quick pattern and then an exact one.
    narrative_matches: Callable[[str, str], pl.Series]
    # For the given pairs, the other product that accounts for most of their reports: `pair`, PRODUCT and SHARED.
    companions: Callable[[pl.Series], pl.DataFrame]
    # For each pair, how many of its reports have the event as its product's `indication`.
    count_indicated: Callable[[], Ints]
    year_is_stratum: bool
    # The rule compares with all other reports, whatever their age.
    rule_is_crude: bool
    words: Words
    label: Callable[[str], str]  # A product's name for a reader.


class Verdict(NamedTuple):
    pair: int
    verdict: str
    sentence: str


class Outcome(NamedTuple):
    """A pair with no verdict is clear. `view` has the scores of any pairs that were scored again."""

    verdicts: Iterable[Verdict]
    view: pl.DataFrame | None = None


@dataclass(frozen=True)
class Check:
    name: str
    question: str
    # Report fields, score columns, "narrative" or "targets". Without one of them the check is not run.
    needs: tuple[str, ...]
    judge: Callable[[Evidence], Outcome]
    is_usual: bool = True  # Else it goes unmentioned where it cannot run.


# A pair that only just held may fail by chance, so the view must also expect clearly more reports.
EXPECTED_GROWS_BY = 1.5


def judge_in_view(pairs: pl.DataFrame, view: pl.DataFrame, among: str) -> Outcome:
    """`among` names the view's comparison, as in "reports of the same years". A pattern needs no comparison."""
    view = view[pairs["pair"]]
    grown = pl.any_horizontal(view[name] >= EXPECTED_GROWS_BY * pairs[name] for name in ("E", "E_RGPS") if name in view)
    # The count against which the pair was found.
    expected = pl.when("by_rgps").then(view.get_column("E_RGPS", default=view["E"])).otherwise(view["E"])
    lost = pairs.with_columns(expected=expected).filter(pairs["HOLDS"] & ~view["HOLDS"], grown, ~pl.col("has_pattern"))

    def verdict(pair: int, expected: float, by_rgps: bool, onset_stands_out: bool) -> Verdict:
        adjusted = " after adjustment" if by_rgps else ""
        sentence = f"Against {among}, {about(expected)} would be expected{adjusted}, too many for a signal"
        if onset_stands_out:
            return Verdict(pair, CAUTION, f"{sentence}, though that would not explain the onsets.")
        return Verdict(pair, DOUBT, f"{sentence}.")

    return Outcome(verdict(*row) for row in lost.select("pair", "expected", "by_rgps", "onset_stands_out").iter_rows())


# The named reports are weighed once they are one in this many.
ONE_IN = 3
FEWEST_LEFT = 3


def judge_without(
    evidence: Evidence, named: Ints, describe: Callable[[int, int], str], removal: str = "setting them aside"
) -> Outcome:
    """`named` counts each pair's reports to take out. `describe` says what they are, from the pair's number and N."""
    pairs = evidence.pairs.select("pair", "N", held="HOLDS", named=named).filter(
        ONE_IN * pl.col("named") >= pl.col("N")
    )
    view = evidence.score_again(pairs.select("pair", N=pl.col("N") - pl.col("named")))
    verdicts = []
    for (pair, n, held, _), (left, holds) in zip(pairs.iter_rows(), view.select("N", "HOLDS").iter_rows(), strict=True):
        verdict, outcome = _outcome(held, left, holds, removal)
        verdicts.append(Verdict(pair, verdict, f"{describe(pair, n)}{outcome}."))
    return Outcome(verdicts, view)


def of_the_reports(count: int, n: int) -> str:
    if count < n:
        return f"{count:,} of the {n:,} reports"
    return {1: "The report", 2: "Both reports"}.get(n, f"All {n:,} reports")


def _outcome(held: bool, left: int, holds: bool, removal: str) -> tuple[str, str]:
    if not held:
        return CAUTION, ""
    if not left:
        return DOUBT, ""
    if left < FEWEST_LEFT:
        return DOUBT, f", and {removal} leaves only {left}"
    if not holds:
        return DOUBT, f", and {removal} leaves no signal against the same expected number"
    return CAUTION, f", though {removal} still leaves a signal"
