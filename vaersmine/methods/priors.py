"""prior.parquet: a row for each subset and model."""

from collections.abc import Sequence

import polars as pl

from vaersmine.columns import ALL, PRIOR_COLUMNS, PRIOR_PARAMETERS
from vaersmine.methods.mgps.posterior import Prior
from vaersmine.methods.mgps.prior_fit import FEWEST_PAIRS_TO_FIT, PriorFit
from vaersmine.names import quoted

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
