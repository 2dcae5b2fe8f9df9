"""Views: the same pairs under finer ages, within years, or among reports as serious; and whether they hold."""

from collections.abc import Mapping

import polars as pl

from vaersmine.columns import ADJUSTED_LIMIT, PLAIN_LIMIT, SHRUNK_LIMITS
from vaersmine.methods import methods_of
from vaersmine.methods.analysis import analyse
from vaersmine.methods.judgements import passes
from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.methods.mgps.posterior import Prior
from vaersmine.methods.mgps.prior_fit import PriorFit
from vaersmine.parallel import trim_heap
from vaersmine.review.checks.comparison import FINE_AGE_BANDS
from vaersmine.review.population import Population
from vaersmine.rundir.reader import StoredRun
from vaersmine.settings import Settings
from vaersmine.sql import Condition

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
    views, fitted = {}, {}
    for name, model in VIEW_MODELS.items():
        if name != "age" and (name in population.strata or _is_constant(population, name, rule)):
            views[name] = pairs
        elif name in population.fields:
            trim_heap()
            reports = population.stratified(*_strata(name, population, settings))
            prior = dict.fromkeys(("EBGM", "EBGM_YEAR"), priors[model]) if model in priors else None
            found = analyse(reports, _view_settings(settings, rule), priors=prior, only=pairs, n=population.n)
            if "EBGM" in found.fitted_priors:
                fitted[model] = found.fitted_priors["EBGM"]
            view = pairs.select("pair", *_CODES).join(found.scores, _CODES, maintain_order="left")
            views[name] = view.with_columns(HOLDS=_holds_in_view(view, pairs, rule))
    return views, fitted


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
