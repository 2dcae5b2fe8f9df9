"""WHY: how many reports a pair has, when, after which dose and in whom; and then what speaks against it."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from vaersmine.phrases import about, counted, listed
from vaersmine.review.checks.comparison import DOMINANT_MARK
from vaersmine.review.checks.interface import DOUBT, of_the_reports
from vaersmine.review.stories import EVENT, MINOR, title_of
from vaersmine.review.supports import LAST_SUPPORT_DAY, SEXES
from vaersmine.rundir.cases import FINER_AGE_BANDS, band_in_words, band_names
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
    "^(N|N_SERIOUS|N_DIED|E|E_RGPS|by_.*|HOLDS|holds_by_.*|DOUBTS|CAUTIONS|TERM_KIND|DECI.*|FOUND_BY|DOSE_RATIO"
    "|ONSET_.*|onset.*|among_alone|band.*|undated|failures)$"
)
_VIEWS = {"age": "with age matched", "year": "within years", "serious": "among reports as serious"}
_PEOPLE = {"F": ("girls", "women"), "M": ("boys", "men")}
_STRONGEST_NAMED = 3
_MARKED = "Marked as"


def why_of_pairs(pairs: pl.DataFrame, verdicts: pl.DataFrame, words: Words) -> pl.Series:
    # Where there are doubts, the cautions can wait.
    is_doubt = pl.col("VERDICT") == DOUBT
    told = verdicts.filter(is_doubt | ~is_doubt.any().over("pair")).group_by("pair").agg("CHECK", "SENTENCE")
    objections = {pair: dict(zip(checks, sentences, strict=True)) for pair, checks, sentences in told.iter_rows()}
    rows = pairs.select("pair", _FIGURES).iter_rows(named=True)
    whys = (_why(pair, objections.get(pair["pair"], {}), words) for pair in rows)
    return pl.Series("WHY", whys, pl.String)


def with_why_of_stories(findings: pl.DataFrame, label: Callable[[str], str], words: Words) -> pl.DataFrame:
    """A lead speaks for its finding: for all members of one of many kinds, and else with the title's own count."""
    narrower = findings.with_row_index("row").filter("LEAD", pl.col("N") < pl.col("n_of_title"), STORY=EVENT)
    leads = narrower.select("n_of_title", "PRODUCT", "EVENT", "WHY").iter_rows()
    wider = [_with_total(n, title_of(label(product), event, " with "), why) for n, product, event, why in leads]
    findings = findings.with_columns(
        findings["WHY"].clone().scatter(narrower["row"], pl.Series(wider, dtype=pl.String))
    )
    many = findings.with_row_index("row").filter(pl.col("STORY") != EVENT).partition_by("FINDING")
    whys = pl.Series([_why_of_many(members, words) for members in many], dtype=pl.String)
    return findings.with_columns(findings["WHY"].clone().scatter([members["row"][0] for members in many], whys))


def _with_total(n: int, lead: str, why: str) -> str:
    if why.startswith(_MARKED):
        return f"{why} That is for {lead}; the finding has {n:,} reports in all."
    return f"{n:,} reports in all. Strongest is {lead}: {why}"


def support_sentences(pairs: pl.DataFrame, words: Words) -> pl.DataFrame:
    """A row for each support, to go with the checks' verdicts."""
    rows = [
        (pair["pair"], support, "supports", _as_sentence(clause))
        for pair in pairs.drop_nulls("SUPPORTS").select("pair", _FIGURES).iter_rows(named=True)
        for support, clause in _supports(pair, words).items()
    ]
    schema = {"pair": pl.UInt32, **dict.fromkeys(("CHECK", "VERDICT", "SENTENCE"), pl.String)}
    return pl.DataFrame(rows, schema, orient="row")


def _why(pair: Pair, objections: dict[str, str], words: Words) -> str:
    sentences = [f"{_decision(pair)}{_counts(pair, words)}."]
    sentences += map(_as_sentence, [*_supports(pair, words).values(), *_in_whom(pair)])
    if pair["FOUND_BY"] == "pattern":
        sentences.append("The count makes no signal, but this pattern does.")
    elif not pair["HOLDS"]:
        return " ".join([*sentences, "That makes no signal."])
    mark = DOMINANT_MARK.format(words.product)
    is_dominant = objections.get("dominant", "").startswith(mark)
    others = [sentence for sentence in objections.values() if not sentence.startswith(mark)]
    sentences += [*_views(pair, told=objections), *_against(pair, others)]
    return " ".join([*sentences, f"{mark}."] if is_dominant else sentences)


def _as_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _counts(pair: Pair, words: Words) -> str:
    reports = counted(pair["N"], "report")
    if (serious := pair.get("N_SERIOUS")) is not None:
        fatal = f", {pair['N_DIED']:,} fatal" if pair["N_DIED"] else ""
        reports += (
            f" ({'none' if not serious else 'all' if serious == pair['N'] > 1 else f'{serious:,}'} serious{fatal})"
        )
    expected, adjusted = f"{about(pair['E'])} would be expected", pair.get("E_RGPS") or 0.0
    # Both figures, or like pairs would read unlike for being found by different scores.
    if (pair["by_rgps"] or 0 < _MASKED_BY * adjusted <= pair["E"]) and about(adjusted) != about(pair["E"]):
        expected += f", or {about(adjusted)} adjusted for other {words.product}s"
    return f"{reports} where {expected}"


def _supports(pair: Pair, words: Words) -> dict[str, str]:
    clauses = {}
    if (first := pair["ONSET_FROM"]) is not None:
        days = f"day {first}" if first == pair["ONSET_TO"] else f"days {first} to {pair['ONSET_TO']}"
        onsets = f"{pair['onsets']:,} onsets on days {min(first, 1)} to {LAST_SUPPORT_DAY}"
        usual = f"{_percent(pair['onsets_expected'] / pair['onsets'])} in this {words.product}'s other reports"
        clauses["onset"] = f"{pair['onsets_inside'] / pair['onsets']:.0%} of {onsets} fall on {days}, against {usual}"
        if pair["among_alone"]:
            clauses["onset"] = f"where it was given alone, {clauses['onset']}"
        if not pair["onset_stands_out"] and pair["ONSET_P"] is not None:
            clauses["onset"] += f", but not clearly unlike this event after other {words.product}s"
    if pair["by_dose"]:
        clauses["dose"] = f"the odds are {pair['DOSE_RATIO']:.1f} times as high after a later dose as after the first"
    return clauses


def _in_whom(pair: Pair) -> Iterator[str]:
    if pair["band"] >= 0:
        band, sex = divmod(pair["band"], len(SEXES))
        people = _PEOPLE[SEXES[sex]][band > FINER_AGE_BANDS.index(18)]
        ages = band_in_words(band_names(FINER_AGE_BANDS)[band])
        yield f"{pair['band_share']:.0%} are {people} aged {ages}, against {_percent(pair['band_usual'])} otherwise"


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def _views(pair: Pair, told: Container[str]) -> Iterator[str]:
    """The views in which the excess remains, and those in which it does not. A check may have `told` of one."""
    if not pair["HOLDS"] or pair["TERM_KIND"] in _KINDS:
        return
    holding = {words: pair.get(f"holds_by_{name}") for name, words in _VIEWS.items() if name not in told}
    kept, lost = ([words for words, holds in holding.items() if holds is outcome] for outcome in (True, False))
    if lost:
        yield f"It is no signal {listed(lost, last='or')}" + (f", but remains one {listed(kept)}." if kept else ".")
    elif kept and not pair["DOUBTS"]:
        yield f"It remains a signal {listed(kept)}."


def _why_of_many(members: pl.DataFrame, words: Words) -> str:
    terms = members.sort("N", descending=True, maintain_order=True).unique("EVENT", keep="first")
    n_of = dict(terms.select("EVENT", "N").iter_rows())
    first = members["EVENT"].unique(maintain_order=True)[:_STRONGEST_NAMED]
    strongest = f"Strongest, with their reports: {listed([f'{term} ({n_of[term]:,})' for term in first])}."
    if members["STORY"][0] == MINOR:
        return f"{terms.height:,} symptoms are in excess, mostly in non-serious reports. {strongest}"
    expected = pl.min_horizontal("^E(_RGPS)?$")
    times = terms.select((pl.col("N") / expected).median()).item()
    return (
        f"Serious reports of {terms.height:,} kinds are in excess together, typically at {about(times)} times the "
        f"expected number. A duty to report and a broad effect of the {words.product} would both look like this. "
        + strongest
    )


def _decision(pair: Pair) -> str:
    if pair["DECIDED"]:
        return f"{_MARKED} {pair['DECISION']}: "
    if pair["DECISION"] in ("known", "refuted"):
        return f"{_MARKED} {pair['DECISION']} at {counted(pair['DECIDED_AT_N'], 'report')}, it is back: "
    return ""


def _against(pair: Pair, objections: Sequence[str]) -> Iterator[str]:
    clauses = [_KINDS[pair["TERM_KIND"]]] if pair["TERM_KIND"] in _KINDS else []
    clauses += [sentence[0].lower() + sentence[1:-1] for sentence in objections]
    if not pair["DOUBTS"] and pair["TERM_KIND"] not in _KINDS:
        clauses += _weak_reports(pair)
    if clauses:
        yield f"But {'; and '.join(clauses[:_MOST_OBJECTIONS])}."


def _weak_reports(pair: Pair) -> Iterator[str]:
    n, failures, undated = pair["N"], pair["failures"], pair["undated"]
    if failures >= _MANY_FAILURES * n:
        verb = "tells" if failures == 1 else "tell"
        yield f"{of_the_reports(failures, n).lower()} also {verb} of a failure to protect"
    if undated > _MOSTLY_UNDATED * n:
        dated = f"only {n - undated:,}" if undated < n else "none"
        yield f"{dated} of the {counted(n, 'report')} {'has' if n - undated < 2 else 'have'} a date of onset"
