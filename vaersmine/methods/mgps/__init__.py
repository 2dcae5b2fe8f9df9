"""MGPS, the multi-item gamma Poisson shrinker."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaersmine.methods.method import SIGNAL_LEVEL, Column, Method, Options, Scoring
from vaersmine.parallel import in_parallel

if TYPE_CHECKING:
    import polars as pl

    from vaersmine.arrays import Flags, Floats
    from vaersmine.methods.counts import Counts
    from vaersmine.methods.margins import Margins
    from vaersmine.methods.mgps.prior_fit import PriorFit


class Mgps(Method):
    """N / E, shrunk toward a prior that is fitted on all pairs. `posterior.score` has the formulas and the paper."""

    name, label, title = "mgps", "MGPS", "Reporting ratio"
    reading = (
        "How many times as often the pair was reported as expected from other reports of like patients. "
        "A ratio that rests on few reports is pulled toward 1."
    )
    reference = "DuMouchel (1999), doi:10.1080/00031305.1999.10474456"
    estimate, lower, upper, coverage, level = "EBGM", "EB05", "EB95", 90, SIGNAL_LEVEL
    columns = {
        "Q": Column("Posterior weight of the prior's first component"),
        "EBGM": Column("RR shrunk toward the prior: the posterior's geometric mean"),
        "EB05": Column("Lower end of the 90% interval of EBGM"),
        "EB95": Column("Upper end of the 90% interval of EBGM"),
        "EXCESS": Column("Cautious count of reports above the expected, (EB05 - 1) × E"),
        "E_YEAR": Column("E with year added to the strata"),
        "EBGM_YEAR": Column("EBGM with year added to the strata"),
        "EB05_YEAR": Column("EB05 with year added to the strata"),
        "FDR": Column(f"Share with a true ratio of at most {SIGNAL_LEVEL} expected among this pair and all surer ones"),
    }
    main_columns = ("EBGM", "EB05", "EB95", "FDR", "EB05_YEAR")
    caveats = (
        "MGPS compares a product with a background that holds the product itself, so it cannot signal for one that "
        "fills its strata, and another product with many reports of the event can hide a signal.",
    )

    def fit(self, counts: Counts, options: Options) -> dict[str, PriorFit]:
        from vaersmine.methods.margins import all_cells
        from vaersmine.methods.mgps.posterior import Prior
        from vaersmine.methods.mgps.prior_fit import fit_prior

        given = Prior(*options.prior) if options.prior else None  # type: ignore[arg-type]
        min_n = 1 if options.likelihood == "truncated" else 0
        n, base, with_year = counts.n, counts.margins, counts.margins_with_year

        def fit(margins: Margins) -> PriorFit:
            cells = all_cells(n, margins.first_items(counts.plain_products, counts.plain_events))
            return fit_prior(cells, min_n, options.squash, given)

        if with_year is None:
            return {"EBGM": fit(base)}
        if with_year is base:
            return dict.fromkeys(("EBGM", "EBGM_YEAR"), fit(base))
        return dict(zip(("EBGM", "EBGM_YEAR"), in_parallel(lambda: fit(base), lambda: fit(with_year)), strict=True))

    def score(self, scoring: Scoring) -> dict[str, Floats]:
        from vaersmine.methods.mgps import posterior

        n, priors = scoring["N"], scoring.priors
        columns = posterior.score(n, scoring["E"], priors["EBGM"])
        if scoring.with_fdr:
            columns["FDR"] = _false_discovery_rate(scoring)
        if scoring.counts.margins_with_year is None:
            return columns
        if scoring.counts.margins_with_year is scoring.counts.margins:
            with_year = columns
        else:
            with_year = posterior.score(n, scoring["E_YEAR"], priors["EBGM_YEAR"], upper=False)
        return columns | {"EBGM_YEAR": with_year["EBGM"], "EB05_YEAR": with_year["EB05"]}


def _false_discovery_rate(scoring: Scoring) -> Floats:
    """Among all plain product × PT pairs of the subset, whichever are scored. Other rows get none."""
    import numpy as np

    from vaersmine.methods.mgps.posterior import chance_of_at_most, false_discovery_rate

    counts, prior = scoring.counts, scoring.priors["EBGM"]

    def chances(pairs: pl.DataFrame) -> tuple[Floats, Flags]:
        plain = ((pairs["product"] < counts.plain_products) & (pairs["event"] < counts.plain_events)).to_numpy()
        return chance_of_at_most(SIGNAL_LEVEL, pairs["N"].to_numpy(), pairs["E"].to_numpy(), prior), plain

    chance, plain = chances(scoring.pairs)
    of_all, all_plain = (chance, plain) if scoring.pairs is counts.pairs else chances(counts.pairs)
    return np.where(plain, false_discovery_rate(chance, among=of_all[all_plain]), np.nan)
