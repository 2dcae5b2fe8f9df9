"""Gathering what the checks need to know about some pairs of one subset."""

from collections.abc import Mapping

import polars as pl

from vaersmine.arrays import Sparse, count_matrix
from vaersmine.columns import PAIR_KEYS
from vaersmine.methods.analysis import rescore
from vaersmine.methods.judgements import with_judgements
from vaersmine.methods.mgps.posterior import Prior
from vaersmine.methods.mgps.prior_fit import PriorFit
from vaersmine.parallel import in_parallel
from vaersmine.review.checks.interface import Evidence
from vaersmine.review.population import Population, count_indicated, main_companions, with_report_quality
from vaersmine.review.stories import with_story_keys
from vaersmine.review.supports import with_supports
from vaersmine.review.term_kinds import IS_DIAGNOSIS, with_term_kinds
from vaersmine.review.views import holds, rule_is_crude, score_views
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.setting_conditions import score_conditions
from vaersmine.rundir.table_names import Table


def describe_pairs(run: StoredRun, scores: pl.DataFrame, patterns: pl.DataFrame) -> pl.DataFrame:
    """Rows of scores, with all that can be said of them without their reports. `patterns` has the keys of some."""
    rule, _ = score_conditions(run.settings)
    pairs = with_judgements(scores, run.settings).with_columns(HOLDS=holds(scores, rule), diagnosis=IS_DIAGNOSIS)
    marks = patterns.select(*PAIR_KEYS, has_pattern=pl.repeat(True, pl.len()))
    pairs = pairs.join(marks, PAIR_KEYS, "left", maintain_order="left").with_columns(
        pl.col("has_pattern").fill_null(False),
        by_rgps=pl.col("RGPS_ONLY").fill_null(False) & ~pl.col("PASSES") if "RGPS_ONLY" in scores else False,
        REPORTS=pl.col("PRR_A") + pl.col("PRR_C"),
    )
    ways = {"rule": "PASSES", "rgps": "by_rgps", "pattern": "has_pattern"}
    pairs = pairs.with_columns(FOUND_BY=pl.coalesce(pl.when(flag).then(pl.lit(way)) for way, flag in ways.items()))
    pairs = with_term_kinds(pairs, run)
    return run.with_decisions(pairs)


def gather_evidence(
    run: StoredRun,
    pairs: pl.DataFrame,
    population: Population,
    priors: Mapping[str, Prior],
    search: "NarrativeSearch",
) -> tuple[Evidence, dict[str, PriorFit]]:
    """With the priors that the views had to fit.

    `pairs` are from `describe_pairs`, and `population` has their subset's reports and at least their events.
    """
    settings, subset, (rule, _) = run.settings, pairs["SUBSET"][0], score_conditions(run.settings)
    products, fields = population.cases.products, population.fields
    coded = with_story_keys(population.codes.of_pairs(pairs), population.codes).with_row_index("pair")
    (views, fitted), (pairs, reports) = in_parallel(
        lambda: score_views(coded, population, priors, rule, settings), lambda: _with_reports(coded, population)
    )
    scores_again = [name for name in run.score_columns if name != "FDR" or name in rule.columns]

    def score_again(smaller: pl.DataFrame) -> pl.DataFrame:
        rows = pairs.select(scores_again)[smaller["pair"]]
        rows = rows if rows.is_empty() else rescore(run, subset, rows, smaller["N"])
        return rows.with_columns(smaller["pair"], HOLDS=holds(rows, rule) & (rows["N"] > 0))

    def companions(which: pl.Series) -> pl.DataFrame:
        codes, some = population.codes, pairs[which]
        scores = run.scan(Table.SCORES).filter(pl.col("EVENT").is_in(some["EVENT"].unique().implode()), SUBSET=subset)
        coded = codes.of_pairs(scores.select(*PAIR_KEYS, "ERAM").drop_nulls().collect())
        event, product, ratio = (coded[name].to_numpy() for name in ("event", "product", "ERAM"))
        adjusted = count_matrix(event, product, ratio, (codes.events.height, codes.products.height))
        return main_companions(some, reports, products, codes, adjusted)

    evidence = Evidence(
        pairs,
        reports,
        fields,
        views,
        score_again=score_again,
        narrative_matches=lambda *patterns: fields["VAERS_ID"].is_in(search(*patterns).implode()),
        companions=companions,
        count_indicated=lambda: count_indicated(run, pairs, reports, fields),
        year_is_stratum="year" in population.strata,
        rule_is_crude=rule_is_crude(settings, rule),
        words=run.words,
        label=run.label,
    )
    return evidence, fitted


def _with_reports(pairs: pl.DataFrame, population: Population) -> tuple[pl.DataFrame, Sparse]:
    """The pairs with their supports and the quality of their reports, and those reports."""
    fields, reports = population.fields, population.reports_of(pairs)
    days = fields.get_column("onset_days", default=pl.repeat(None, fields.height, dtype=pl.Int32, eager=True))
    pairs = with_supports(pairs, reports, population)
    return with_report_quality(pairs, reports, days, fields["tells_of_failure"]), reports


class NarrativeSearch:
    """Gives the IDs of the cases whose narrative matches a pattern: of all cases, or at least of `ids`.

    Narratives are most of the data, so each search is made once, and its result is stored.
    """

    def __init__(self, run: StoredRun, ids: pl.Series | None = None) -> None:
        self._run, self._ids = run, ids
        none = pl.DataFrame(schema={"PATTERN": pl.String, "VAERS_ID": pl.List(run.report_fields["VAERS_ID"])})
        self.matches = run.read(Table.NARRATIVE_MATCHES) if run.has(Table.NARRATIVE_MATCHES) else none

    def __call__(self, hint: str, pattern: str) -> pl.Series:
        """`hint` is a quick pattern that every match also matches."""
        if pattern not in self.matches["PATTERN"]:
            found = self._search(hint, pattern).select(PATTERN=pl.lit(pattern), VAERS_ID=pl.col("VAERS_ID").implode())
            self.matches = pl.concat([self.matches, found])
        ids: pl.Series = self.matches.filter(PATTERN=pattern)["VAERS_ID"][0]
        return ids

    def _search(self, hint: str, pattern: str) -> pl.DataFrame:
        texts = self._run.counted_narratives(self._ids)
        assert texts is not None, "a check that needs narratives is not run without them"
        narrative = pl.col("narrative")
        # Empty text, since Polars would still search the bytes behind a null.
        matches = pl.when(narrative.str.contains(hint)).then(narrative).otherwise(pl.lit("")).str.contains(pattern)
        return texts.filter(matches).select("VAERS_ID").collect(engine="streaming").unique().sort("VAERS_ID")
