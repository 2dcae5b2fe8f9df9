"""Judging some pairs of one subset: every check's verdict, and from those each pair's standing, priority and WHY."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from vaersmine.columns import FINDING_COLUMNS, KEYS, SHRUNK_LIMITS, VIEW_SCORES
from vaersmine.parallel import parallel_map
from vaersmine.review.checks import CHECKS
from vaersmine.review.checks.interface import CAUTION, DOUBT, Check, Evidence, Outcome
from vaersmine.review.checks.reporting import DUPLICATES, count_repeats
from vaersmine.review.stories import with_priority
from vaersmine.review.term_kinds import NON_CLINICAL
from vaersmine.review.why import support_sentences, why_of_pairs
from vaersmine.rundir.reader import StoredRun
from vaersmine.sources.source import Words

_VERDICT = {"pair": pl.UInt32, "VERDICT": pl.String, "SENTENCE": pl.String}
_OF_A_VIEW = ("pair", "N", *VIEW_SCORES, "HOLDS")
_TITLES = {
    "run": "As analysed",
    "age": "With ages matched closely",
    "year": "Within each year",
    "serious": "Among reports as serious",
}
_LACKS = {
    "narrative": "there are no narratives",
    "targets": "it is not known what the products prevent",
    "ERAM": "RGPS is not among the methods",
    "duplicate_of": "none were looked for when the reports were read",
    "delay_days": "the reports lack the dates for it",
}


@dataclass(frozen=True)
class Judged:
    """The wording is apart from the judgement, so that it can be done beside other work."""

    pairs: pl.DataFrame  # With every column of the findings but WHY and those of its story.
    _views: Mapping[str, pl.DataFrame]
    _verdicts: pl.DataFrame
    _words: Words

    def why(self) -> pl.Series:
        return why_of_pairs(self.pairs, self._verdicts, self._words)

    def views(self) -> pl.DataFrame:
        return _with_keys(_views(self._views), self.pairs)

    def verdicts(self) -> pl.DataFrame:
        rows = pl.concat([self._verdicts, support_sentences(self.pairs, self._words)], how="diagonal")
        return _with_keys(rows, self.pairs)


def judge(evidence: Evidence, checks: Sequence[Check]) -> Judged:
    outcomes = dict(parallel_map(lambda check: (check.name, check.judge(evidence)), checks))
    verdicts = _verdicts(outcomes)
    without = {f"without {name}": view for name, (_, view) in outcomes.items() if view is not None}

    pairs = _with_standing(evidence.pairs, verdicts)
    pairs = _with_views(pairs, evidence.views, known=[name for name in evidence.views if evidence.fields[name].count()])
    if DUPLICATES in checks:
        pairs = pairs.with_columns(N_DISTINCT=pairs["N"] - count_repeats(evidence))
    pairs = with_priority(pairs, {**evidence.views, **without})
    return Judged(pairs, {"run": evidence.pairs, **evidence.views, **without}, verdicts, evidence.words)


def _verdicts(outcomes: Mapping[str, Outcome]) -> pl.DataFrame:
    return pl.concat(
        pl.DataFrame(list(outcome.verdicts), _VERDICT, orient="row").with_columns(CHECK=pl.lit(name))
        for name, outcome in outcomes.items()
    )


def _with_standing(pairs: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    for column, verdict in (("DOUBTS", DOUBT), ("CAUTIONS", CAUTION)):
        names = verdicts.filter(VERDICT=verdict).group_by("pair").agg(pl.col("CHECK").str.join(",").alias(column))
        pairs = pairs.join(names, on="pair", how="left", maintain_order="left")
    return pairs.with_columns(
        STANDING=pl.when("DECIDED")
        .then(pl.lit("decided"))
        .when(pl.col("TERM_KIND").is_in(NON_CLINICAL))
        .then(pl.lit("non-clinical"))
        .when(pl.col("DOUBTS").is_not_null())
        .then(pl.lit("doubted"))
        .otherwise(pl.lit("review"))
    )


def _with_views(pairs: pl.DataFrame, views: Mapping[str, pl.DataFrame], known: Sequence[str]) -> pl.DataFrame:
    limits = {
        f"{limit}_{name.upper()}": view[limit]
        for name, view in views.items()
        for limit in SHRUNK_LIMITS
        if limit in view
    }
    return pairs.with_columns(
        *(view["HOLDS"].alias(f"holds_by_{name}") for name, view in views.items() if name in known),
        **{name: limit for name, limit in limits.items() if name in FINDING_COLUMNS},
    )


def _views(views: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    def title(name: str) -> str:
        return _TITLES.get(name) or f"Without the {name.removeprefix('without ').removesuffix('s')} reports"

    named = (
        view.select(column for column in _OF_A_VIEW if column in view).with_columns(
            VIEW=pl.lit(name), TITLE=pl.lit(title(name))
        )
        for name, view in views.items()
    )
    return pl.concat(named, how="diagonal_relaxed")


def _with_keys(rows: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    rows = rows.sort("pair", maintain_order=True)
    return rows.with_columns(pairs.select(KEYS)[rows["pair"]])


def runnable_checks(run: StoredRun) -> list[Check]:
    names = checks_table(run).filter(pl.col("NOT_RUN").is_null())["CHECK"]
    return [check for check in CHECKS if check.name in names]


def checks_table(run: StoredRun) -> pl.DataFrame:
    """CHECK, QUESTION, and NOT_RUN: null, or the reason."""
    needs = {need for check in CHECKS for need in check.needs}
    # Where no report has a `duplicate_of`, that is an answer.
    available = {*run.score_columns, *({"duplicate_of"} & set(run.report_fields))}
    available |= {name for name in needs - available if run.knows(name)}
    available |= {"targets"} if run.source.knows_targets else set()
    available |= {"narrative"} if run.has_narratives() else set()

    def reason(check: Check) -> str | None:
        lacking = (need for need in check.needs if need not in available)
        return next((_LACKS.get(need, f'no report has the field "{need}"') for need in lacking), None)

    rows = [(check.name, check.question, reason(check)) for check in CHECKS if check.is_usual or not reason(check)]
    return pl.DataFrame(rows, dict.fromkeys(("CHECK", "QUESTION", "NOT_RUN"), pl.String), orient="row")
