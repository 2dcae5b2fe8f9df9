"""Gathering what the checks need to know about some pairs of one subset."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from vaersmine.arrays import Ints, Sparse, count_by
from vaersmine.columns import KEYS
from vaersmine.methods.analysis import rescore
from vaersmine.methods.judgements import with_judgements
from vaersmine.methods.mgps.posterior import Prior
from vaersmine.methods.mgps.prior_fit import PriorFit
from vaersmine.methods.time_to_onset import LAST_DAY, cluster, onset_test
from vaersmine.methods.two_sides import count_events
from vaersmine.parallel import in_parallel
from vaersmine.review.checked_reports import Population, other_products, with_report_quality
from vaersmine.review.checks.interface import Evidence
from vaersmine.review.decisions import with_decisions
from vaersmine.review.narratives import NarrativeSearch
from vaersmine.review.term_kinds import IS_DIAGNOSIS, targets_of_products, with_term_kinds
from vaersmine.review.views import holds, rule_is_crude, score_views
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.setting_conditions import score_conditions
from vaersmine.rundir.table_names import Table


def describe_pairs(run: StoredRun, scores: pl.DataFrame) -> pl.DataFrame:
    """Rows of scores, with all that can be said of them without their reports."""
    rule, _ = score_conditions(run.settings)
    pairs = with_judgements(scores, run.settings).with_columns(HOLDS=holds(scores, rule), diagnosis=IS_DIAGNOSIS)
    pairs = pairs.with_columns(
        by_rgps=pl.col("RGPS_ONLY").fill_null(False) & ~pl.col("PASSES") if "RGPS_ONLY" in scores else False
    )
    pairs = with_term_kinds(pairs, targets_of_products(run), run.settings.report.term_kinds)
    return with_decisions(pairs, run)


def gather_evidence(
    run: StoredRun,
    pairs: pl.DataFrame,
    population: Population,
    priors: Mapping[str, Prior],
    search: NarrativeSearch,
) -> tuple[Evidence, dict[str, PriorFit]]:
    """With the priors that the views had to fit.

    `pairs` are from `describe_pairs`, and `population` has their subset's reports and at least their events.
    """
    settings, subset, (rule, _) = run.settings, pairs["SUBSET"][0], score_conditions(run.settings)
    products, fields = population.cases.products, population.fields
    coded = population.with_codes(pairs).with_row_index("pair")
    (views, fitted), (pairs, reports) = in_parallel(
        lambda: score_views(coded, population, priors, rule, settings), lambda: _with_reports(coded, population)
    )
    scores_again = [name for name in run.score_columns if name != "FDR" or name in rule.columns]

    def score_again(smaller: pl.DataFrame) -> pl.DataFrame:
        rows = pairs.select(scores_again)[smaller["pair"]]
        rows = rows if rows.is_empty() else rescore(run, subset, rows, smaller["N"])
        return rows.with_columns(smaller["pair"], HOLDS=holds(rows, rule) & (rows["N"] > 0))

    def companions(which: pl.Series) -> pl.DataFrame:
        others = other_products(pairs[which], reports, products, population.codes)
        scores = run.scan(Table.SCORES).filter(pl.col("EVENT").is_in(others["EVENT"].implode()), SUBSET=subset)
        return others.join(scores.select(*KEYS[1:], "ERAM").collect(), KEYS[1:])

    evidence = Evidence(
        pairs,
        reports,
        fields,
        views,
        score_again=score_again,
        narrative_matches=lambda *patterns: fields["VAERS_ID"].is_in(search(*patterns).implode()),
        companions=companions,
        year_is_stratum="year" in population.strata,
        rule_is_crude=rule_is_crude(settings, rule),
        words=run.words,
    )
    return evidence, fitted


def _with_reports(pairs: pl.DataFrame, population: Population) -> tuple[pl.DataFrame, Sparse]:
    """The pairs with their onsets and the quality of their reports, and those reports."""
    cases, fields, reports = population.cases, population.fields, population.reports_of(pairs)
    days = fields.get_column("onset_days", default=pl.repeat(None, fields.height, dtype=pl.Int32, eager=True))
    pairs = with_onset(pairs, reports, cases.products, cases.events, days)
    return with_report_quality(pairs, reports, days, fields["tells_of_failure"]), reports


STANDS_OUT_BELOW = 0.01


def with_onset(pairs: pl.DataFrame, reports: Sparse, products: Sparse, events: Sparse, days: pl.Series) -> pl.DataFrame:
    """Adds the ONSET columns, and the figures behind them. `products`, `events` and `days` have a row for each case."""
    unknown = LAST_DAY + 1
    day_of_case = days.set(~days.is_between(0, LAST_DAY).fill_null(False), unknown).to_numpy()

    def by_day(items: Sparse) -> Ints:
        counts: Ints = count_by(day_of_case, unknown + 1, items)[:unknown].T.toarray()
        return counts

    own = count_events(reports, np.arange(len(days)), day_of_case, unknown + 1)[:, :unknown].toarray().astype(np.int64)
    product_others = by_day(products)[pairs["product"].to_numpy()] - own
    event_others = by_day(events)[pairs["event"].to_numpy()] - own
    p = onset_test(own, product_others, event_others).p

    stands_out, (first, last) = p < STANDS_OUT_BELOW, np.full((2, len(p)), -1)
    first[stands_out], last[stands_out] = cluster(own[stands_out], product_others[stands_out])
    day = np.arange(LAST_DAY + 1)
    inside = (day >= first[:, None]) & (day <= last[:, None])
    return pairs.with_columns(
        ONSET_P=pl.Series(p, nan_to_null=True),
        ONSET_FROM=pl.Series(first).replace(-1, None),
        ONSET_TO=pl.Series(last).replace(-1, None),
        onset_stands_out=stands_out,
        onsets=own.sum(axis=1),
        onsets_inside=(own * inside).sum(axis=1),
        usual_share=(product_others * inside).sum(axis=1) / np.maximum(product_others.sum(axis=1), 1),
    )
