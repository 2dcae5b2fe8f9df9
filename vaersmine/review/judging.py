"""Judging some pairs of one subset: every check's verdict, and from those each pair's standing, priority and WHY."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from vaersmine.columns import KEYS
from vaersmine.parallel import parallel_map
from vaersmine.review.checks import duplicates
from vaersmine.review.checks.interface import CAUTION, DOUBT, Check, Evidence, Outcome
from vaersmine.review.priority import with_priority
from vaersmine.review.term_kinds import NON_CLINICAL
from vaersmine.review.why import onset_sentences, with_why

_VERDICT = {"pair": pl.UInt32, "VERDICT": pl.String, "SENTENCE": pl.String}
_TITLES = {"run": "As analysed", "age": "With ages matched closely", "year": "Within each year"}
_VIEW_COLUMNS = {"EB05_AGE": ("age", "EB05"), "ER05_AGE": ("age", "ER05"), "ER05_YEAR": ("year", "ER05")}


@dataclass(frozen=True)
class Judged:
    pairs: pl.DataFrame  # With every column of the findings but FINDING and LEAD.
    views: pl.DataFrame
    verdicts: pl.DataFrame


def judge(evidence: Evidence, checks: Sequence[Check]) -> Judged:
    outcomes = dict(parallel_map(lambda check: (check.name, check.judge(evidence)), checks))
    verdicts = _verdicts(outcomes)
    without = {f"without {name}": view for name, (_, view) in outcomes.items() if view is not None}

    pairs = _with_standing(evidence.pairs, verdicts)
    pairs = _with_views(pairs, evidence.views, checked=outcomes)
    if duplicates.CHECK in checks:
        pairs = pairs.with_columns(N_DISTINCT=pairs["N"] - duplicates.count_repeats(evidence))
    pairs = with_priority(pairs, [*evidence.views.values(), *without.values()])
    pairs = with_why(pairs, verdicts, evidence.words)

    views = _views({"run": evidence.pairs, **evidence.views, **without})
    verdicts = pl.concat([verdicts, onset_sentences(pairs, evidence.words)], how="diagonal")
    return Judged(pairs, _with_keys(views, pairs), _with_keys(verdicts, pairs))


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


def _with_views(pairs: pl.DataFrame, views: Mapping[str, pl.DataFrame], checked: Container[str]) -> pl.DataFrame:
    return pairs.with_columns(
        *(view["HOLDS"].alias(f"holds_by_{name}") for name, view in views.items() if name in checked),
        **{name: views[view][score] for name, (view, score) in _VIEW_COLUMNS.items() if score in views.get(view, ())},
    )


def _views(views: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    def title(name: str) -> str:
        return _TITLES.get(name) or f"Without the {name.removeprefix('without ').removesuffix('s')} reports"

    named = (
        view.drop(KEYS, strict=False).with_columns(VIEW=pl.lit(name), TITLE=pl.lit(title(name)))
        for name, view in views.items()
    )
    return pl.concat(named, how="diagonal_relaxed")


def _with_keys(rows: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    rows = rows.sort("pair", maintain_order=True)
    return rows.with_columns(pairs.select(KEYS)[rows["pair"]])
