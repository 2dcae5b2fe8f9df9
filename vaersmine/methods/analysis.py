"""The analysis and its table of priors. `count`, `fit` and `score` take one of its steps each, for every subset."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from vaersmine.arrays import Ints, Sparse
from vaersmine.columns import ALL, PRIOR_COLUMNS, PRIOR_PARAMETERS, score_columns
from vaersmine.methods import METHODS
from vaersmine.methods.counts import Counts, stored_counts
from vaersmine.methods.method import Options, Scoring
from vaersmine.methods.mgps.posterior import Prior
from vaersmine.methods.mgps.prior_fit import FEWEST_PAIRS_TO_FIT, PriorFit
from vaersmine.methods.reports import Reports
from vaersmine.names import quoted
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.settings import Settings

_thread_pools = cache(ThreadpoolController)  # Finding them takes longer than a small analysis.


@dataclass(frozen=True)
class Analysis:
    counts: Counts
    priors: Mapping[str, Prior]
    scores: pl.DataFrame  # The columns of scores.parquet, then the codes `product` and `event`.
    fitted_priors: Mapping[str, PriorFit]  # Those that it was not given.
    # What the methods yielded besides.
    tables: Mapping[str, Mapping[str, Any]]
    notes: list[str]


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS splits a sum by its number of threads, which would show in the last digits.

    The limit is the whole process's, so analyses that run side by side need it around them all.
    """
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


def analyse(
    reports: Reports,
    settings: Settings,
    subset: Subset | None = None,
    *,
    before: Analysis | None = None,
    priors: Mapping[str, Prior] | None = None,
    only: pl.DataFrame | None = None,
    n: Sparse | None = None,
) -> Analysis:
    """Count, fit and score.

    Parameters
    ----------
    reports
        The counted reports, in their strata.
    settings
        Those of [fit] and [score] apply.
    subset
        Which of the reports to analyse; by default, all.
    before
        For a period, the analysis of the one before, whose counts it need only add to.
    priors
        To use in place of fitting them.
    only
        The pairs to score, as codes `product` and `event`; by default, all. They get the scores that they
        would have among all, but no FDR and no interactions.
    n
        N as events × products, where it is known from an analysis of the same reports in other strata.

    Returns
    -------
    Analysis
        Its scores are in the order of their keys.

    Examples
    --------
    >>> from vaersmine.rundir.current_result import read_current
    >>> run = read_current("demo-run", "count", lambda run: run)
    >>> by_sex = Reports.of_run(run).stratified(run.case_fields(["sex"]), ["sex"], age_bands=[])
    >>> analyse(by_sex, run.settings).scores.filter(PRODUCT="QUIETVAX (FAKE)", EVENT="Fainting")["N"].item()
    88
    """
    with one_blas_thread():
        counts = Counts(reports, subset, before.counts if before else None, n)
        if priors is not None:
            return score(counts, priors, settings, only)
        fits = fit(counts, settings, settings.score.methods)
        scored = score(counts, {model: fitted.prior for model, fitted in fits.items()}, settings, only)
        return replace(scored, fitted_priors={**fits, **scored.fitted_priors})


def fit(counts: Counts, settings: Settings, methods: Iterable[str] = METHODS) -> dict[str, PriorFit]:
    """The priors. By default those of every method, so that another choice of methods needs no new fit."""
    options = _options(settings)
    return {model: fitted for name in methods for model, fitted in METHODS[name].fit(counts, options).items()}


def score(
    counts: Counts, priors: Mapping[str, Prior], settings: Settings, only: pl.DataFrame | None = None
) -> Analysis:
    codes, pairs = counts.codes, counts.pairs if only is None else counts.some_pairs(only)
    if not codes.events["scored"].all():
        pairs = pairs.filter(codes.events["scored"].gather(pairs["event"]))
    scoring = Scoring(pairs, counts, priors, _options(settings, all_pairs=only is None), with_fdr=only is None)
    table = _apply(settings.score.methods, scoring).with_columns(
        *codes.products.select("PRODUCT", "PRODUCT_KIND")[pairs["product"]],
        *codes.events.drop("scored", "TOPIC", "members", "together")[pairs["event"]],
        SUBSET=pl.lit(counts.name),
    )
    columns = [name for name in score_columns([*settings.score.methods, "meddra"]) if name in table.columns]
    scores = table.select(*columns, "product", "event")
    return Analysis(counts, priors, scores, scoring.fitted_priors, scoring.tables, scoring.notes)


def rescore(run: StoredRun, subset: str, rows: pl.DataFrame, n: Ints | pl.Series) -> pl.DataFrame:
    """Score pairs again as if some of their reports had not come, with the same expected counts and priors.

    Parameters
    ----------
    run, subset
        Where the rows are from.
    rows
        Rows of the scores, with all their columns. They may repeat, and may lack FDR, which is slow.
    n
        The smaller N of each row.

    Returns
    -------
    polars.DataFrame
        The rows, with N, RR and every method's scores replaced.
    """
    own = run.manifest.counted.subset(subset)
    periods = run.manifest.counted.periods
    *_, counts = stored_counts(run, periods[: periods.index(own) + 1] if own.period_end else [own])
    smaller = pl.Series(n).cast(pl.Int64)
    pairs = run.codes.of_pairs(rows).with_columns(N=smaller, PRR_A=smaller, RR=smaller / pl.col("E"))
    priors, options = priors_of(run.read(Table.PRIOR), subset), _options(run.settings, all_pairs=False)
    scoring = Scoring(pairs, counts, priors, options, with_fdr="FDR" in rows.columns)
    # With N = 0, the limits of an unshrunk ratio do not exist.
    with np.errstate(divide="ignore", invalid="ignore"):
        return _apply(run.settings.score.methods, scoring).select(rows.columns).cast(rows.schema)


def _apply(methods: Collection[str], scoring: Scoring) -> pl.DataFrame:
    for method in METHODS.values():
        if method.name in methods:
            columns = method.score(scoring).items()
            scoring.pairs = scoring.pairs.with_columns(pl.Series(name, one, nan_to_null=True) for name, one in columns)
    return scoring.pairs


def _options(settings: Settings, all_pairs: bool = True) -> Options:
    """A method's own switches ask for tables on all pairs, so they are off where only some are scored."""
    off = {} if all_pairs else {key: False for method in METHODS.values() for key in method.own_settings}
    return cast(Options, SimpleNamespace(**dict(settings.fit) | dict(settings.score) | off))


_TYPES = [pl.String] * 2 + [pl.Float64] * 5 + [pl.String, pl.Int64, pl.Float64] + [pl.Int64] * 3 + [pl.Boolean]


def priors_to_table(fits: Sequence[tuple[str, str, PriorFit]]) -> pl.DataFrame:
    """From (subset, model, fit). The rows of the whole come first."""
    rows = [
        (
            subset,
            model,
            *fit.prior[:5],
            fit.source,
            fit.prior.min_n,
            fit.neg_log_likelihood,
            fit.cells,
            fit.points,
            fit.starts_converged,
            fit.at_bound,
        )
        for subset, model, fit in sorted(fits, key=lambda row: row[0] != ALL)
    ]
    return pl.DataFrame(rows, dict(zip(PRIOR_COLUMNS, _TYPES, strict=True)), orient="row")


def priors_of(table: pl.DataFrame, subset: str) -> dict[str, Prior]:
    rows = table.filter(SUBSET=subset).select("MODEL", *PRIOR_PARAMETERS, "MIN_N")
    return {model: Prior(*parameters) for model, *parameters in rows.iter_rows()}


def default_prior_notes(priors: pl.DataFrame) -> list[str]:
    by_subset = (
        priors.filter(pl.col("CELLS") > 0, SOURCE="default")
        .group_by("SUBSET", maintain_order=True)
        .agg(pl.col("MODEL").str.join(", "))
    )
    return [
        f"The default prior was used for {models} in {quoted(subsets, most=5)}: there are fewer than "
        f"{FEWEST_PAIRS_TO_FIT} observed counts to fit, or no fit converged."
        for models, subsets in by_subset.group_by("MODEL", maintain_order=True).agg("SUBSET").iter_rows()
    ]
