"""What the checks need to know about some pairs of one subset, with their views: their scores under other strata."""

from collections.abc import Mapping

import polars as pl

from vaersmine.arrays import Sparse, count_matrix
from vaersmine.columns import ADJUSTED_LIMIT, PAIR_KEYS, PLAIN_LIMIT, SHRUNK_LIMITS
from vaersmine.methods import methods_of
from vaersmine.methods.analysis import analyse, one_blas_thread, rescore
from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.methods.mgps.posterior import Prior
from vaersmine.methods.mgps.prior_fit import PriorFit
from vaersmine.methods.pair_reports import PairReports
from vaersmine.methods.score_rows import passes, with_judgements
from vaersmine.parallel import in_parallel, prefetch_map
from vaersmine.review.checks.comparison import FINE_AGE_BANDS
from vaersmine.review.checks.interface import Evidence
from vaersmine.review.population import Population, count_indicated, main_companions, with_report_quality
from vaersmine.review.stories import with_story_keys
from vaersmine.review.supports import with_supports
from vaersmine.review.term_kinds import IS_DIAGNOSIS, with_term_kinds
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.settings import Settings
from vaersmine.sql import Condition, score_conditions


def describe_pairs(run: StoredRun, scores: pl.DataFrame, patterns: pl.DataFrame) -> pl.DataFrame:
    """Rows of scores, with all that can be said of them without their reports. `patterns` has the keys of some."""
    rule, _ = score_conditions(run.settings)
    pairs = with_judgements(scores, rule).with_columns(HOLDS=holds(scores, rule), diagnosis=IS_DIAGNOSIS)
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
    (views, fitted), (pairs, behind, reports) = in_parallel(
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
        count_in_cells=lambda cell, cells: behind.count(population.links.of_cases(cell), cells),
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


def _with_reports(pairs: pl.DataFrame, population: Population) -> tuple[pl.DataFrame, PairReports, Sparse]:
    """The pairs with their supports and the quality of their reports, and those reports, also as pairs × cases."""
    fields, behind = population.fields, population.reports_of(pairs)
    days = fields.get_column("onset_days", default=pl.repeat(None, fields.height, dtype=pl.Int32, eager=True))
    pairs, reports = with_supports(pairs, behind, population), behind.matrix()
    return with_report_quality(pairs, reports, days, fields["tells_of_failure"]), behind, reports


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


# Each view adds its field to the strata, and has a prior of this name.
VIEW_MODELS = {"age": "EBGM_AGE", "year": "EBGM_YEAR", "serious": "EBGM_SERIOUS"}
_CODES = ["product", "event"]
# A rule reads these from the run: no view changes the first three, and FDR needs all pairs.
_OF_THE_RUN = ("SUBSET", "N_SERIOUS", "N_DIED", "FDR")


def lacks_priors(run: StoredRun, priors: Mapping[str, Prior]) -> bool:
    """Whether a view has yet to fit its prior, which takes all events."""
    fitted = [name for name in VIEW_MODELS if run.knows(name) and (name == "age" or name not in run.manifest.strata)]
    return PLAIN_LIMIT in run.score_columns and any(VIEW_MODELS[name] not in priors for name in fitted)


def score_views(
    pairs: pl.DataFrame, population: Population, priors: Mapping[str, Prior], rule: Condition, settings: Settings
) -> tuple[dict[str, pl.DataFrame], dict[str, PriorFit]]:
    """The views for which the reports have the field, and the priors that were fitted for them.

    `priors` are the subset's. One that they lack is fitted as by a run with those strata, which takes all events.
    """

    def score_view(name: str) -> tuple[pl.DataFrame, PriorFit | None]:
        if name != "age" and (name in population.strata or _is_constant(population, name, rule)):
            return pairs, None
        reports, model = population.stratified(*_strata(name, population, settings)), VIEW_MODELS[name]
        prior = dict.fromkeys(("EBGM", "EBGM_YEAR"), priors[model]) if model in priors else None
        found = analyse(reports, _view_settings(settings, rule), priors=prior, only=pairs, n=population.n)
        view = pairs.select("pair", *_CODES).join(found.scores, _CODES, maintain_order="left")
        return view.with_columns(HOLDS=_holds_in_view(view, pairs, rule)), found.fitted_priors.get("EBGM")

    names = [name for name in VIEW_MODELS if name in population.fields]
    with one_blas_thread():
        scored = dict(zip(names, prefetch_map(score_view, names), strict=True))
    fitted = {VIEW_MODELS[name]: fit for name, (_, fit) in scored.items() if fit}
    return {name: view for name, (view, _) in scored.items()}, fitted


def _is_constant(population: Population, field: str, rule: Condition) -> bool:
    """Whether a view by this field would only repeat the run."""
    rescored = set(methods_of(rule.columns)) <= set(methods_of(SHRUNK_LIMITS)) and "FDR" not in rule.columns
    return rescored and field in population.fields and population.fields[field].n_unique() == 1


def holds(scores: pl.DataFrame, rule: Condition) -> pl.Series:
    """A pair holds if it passes the rule or has RGPS's limit above the usual level."""
    passing = passes(scores, rule)
    return passing | (scores[ADJUSTED_LIMIT] > SIGNAL_LEVEL).fill_null(False) if ADJUSTED_LIMIT in scores else passing


def rule_is_crude(settings: Settings, rule: Condition) -> bool:
    """Whether the rule compares with all other reports, whatever their strata."""
    crude = ["never"] if settings.score.stratified_prr else ["never", "with stratified_prr"]
    named = methods_of(rule.columns)
    return bool(named) and all(method.stratified in crude for method in named)


def _strata(view: str, population: Population, settings: Settings) -> tuple[list[str], list[float]]:
    strata = list(dict.fromkeys([*population.strata, view]))
    return strata, list(FINE_AGE_BANDS) if view == "age" else settings.count.age_bands


def _view_settings(settings: Settings, rule: Condition) -> Settings:
    """A crude ratio would be the same in every view, so the views stratify it."""
    named = [method.name for method in methods_of([*rule.columns, *SHRUNK_LIMITS]) if method.stratified != "never"]
    methods = [name for name in settings.score.methods if name in named]
    score = settings.score.model_copy(update={"methods": methods, "stratified_prr": True})
    return settings.model_copy(update={"score": score})


def _holds_in_view(view: pl.DataFrame, pairs: pl.DataFrame, rule: Condition) -> pl.Series:
    """The rule reads the run's value of each column that the view has not scored."""
    scored = {name: view[name] for name in view.columns if name not in _OF_THE_RUN}
    # The age view has no scores with year, so its own stand in.
    scored = {f"{name}_YEAR": column for name, column in scored.items() if f"{name}_YEAR" in pairs} | scored
    holding = holds(pairs.with_columns(**scored), rule)
    if "FDR" in rule.columns or any(method.stratified == "never" for method in methods_of(rule.columns)):
        # Such a rule would hold in every view, so the view's own ratio must be high too.
        return holding & (view["RR"] > SIGNAL_LEVEL)
    return holding
