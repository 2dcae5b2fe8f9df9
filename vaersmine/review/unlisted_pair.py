"""Judging a pair that the findings do not have, as they would have judged it."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from vaersmine.arrays import Ints
from vaersmine.columns import ADJUSTED_LIMIT
from vaersmine.errors import VaersmineError, notice
from vaersmine.methods.analysis import analyse, priors_of
from vaersmine.methods.mgps.posterior import Prior
from vaersmine.methods.rgps import Rgps
from vaersmine.review.evidence import NarrativeSearch, describe_pairs, gather_evidence, lacks_priors
from vaersmine.review.findings import VERDICTS, VIEWS, findings_schema, stacked
from vaersmine.review.judging import checks_table, judge, runnable_checks
from vaersmine.review.population import Population
from vaersmine.review.rising import count_recent
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.settings import ScoreSettings

_RULE_REFUSED = "this version does not accept the run's rule"
# A finding, its views, its verdicts, and the table of checks.
Tables = tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame, pl.DataFrame]


def judge_afresh(run: StoredRun, scores: Mapping[str, Any]) -> Tables:
    row = pl.DataFrame([{name: scores[name] for name in run.score_columns}], run.score_columns)
    try:
        pair = describe_pairs(run, row, patterns=row.clear())
    except VaersmineError:
        # An earlier version stored the run, and accepted a rule that this one refuses.
        return _unjudged(run, _RULE_REFUSED)
    if run.has_outdated_rgps:
        # Beside its stored scores, views by today's method would show a change of method as one of strata.
        notice(f"The RGPS scores are by an earlier method, so the pair is not checked. {run.how_to_run('report')}")
        return _unjudged(run, "the scores are by an earlier version")

    subset = run.manifest.counted.subset(scores["SUBSET"])
    priors = _stored_priors(run, subset)
    event = run.codes.events.with_row_index().filter(EVENT=scores["EVENT"], EVENT_KIND=scores["EVENT_KIND"])["index"][0]
    population = (
        Population.read(run) if lacks_priors(run, priors) else Population.read_for_event(run, event)
    ).of_subset(subset)
    evidence, _ = gather_evidence(run, pair, population, priors, NarrativeSearch(run, population.ids_behind(pair)))
    judged = judge(evidence, runnable_checks(run))
    recent = count_recent(evidence, population, None if subset.period_end else run.manifest.counted.last_received)
    return (
        stacked(
            [judged.pairs.drop("STANDING").with_columns(judged.why(), N_RECENT=recent)],
            findings_schema(run.score_columns),
        ),
        stacked([judged.views()], VIEWS),
        stacked([judged.verdicts()], VERDICTS),
        checks_table(run),
    )


def without_year(run: StoredRun, subset: Subset, product: int, event: int) -> tuple[float | None, Ints]:
    """RGPS's lower limit for a pair in the run's strata less year, and each case's stratum in those."""
    strata = [name for name in run.manifest.strata if name != "year"]
    reports = Population.read_for_event(run, event).stratified(strata, run.settings.count.age_bands)
    settings = run.settings.model_copy(update={"score": ScoreSettings(methods=[Rgps.name])})
    scores = analyse(
        reports, settings, subset, priors={}, only=pl.DataFrame({"product": [product], "event": [0]})
    ).scores
    return scores[ADJUSTED_LIMIT].item(), reports.cases(True).stratum


def _unjudged(run: StoredRun, why: str) -> Tables:
    empty = (pl.DataFrame(schema=schema) for schema in (findings_schema({}), VIEWS, VERDICTS))
    return next(empty), next(empty), next(empty), checks_table(run).with_columns(NOT_RUN=pl.lit(why))


def _stored_priors(run: StoredRun, subset: Subset) -> dict[str, Prior]:
    priors = priors_of(run.read(Table.PRIOR), subset.name)
    if run.has(Table.VIEW_PRIORS):
        priors |= priors_of(run.read(Table.VIEW_PRIORS), subset.name)
    return priors
