"""A subset's prior, against the counts that it is meant to describe."""

from itertools import pairwise

import numpy as np
from scipy.special import betainc

from vaersmine.arrays import Floats
from vaersmine.methods.analysis import priors_of
from vaersmine.methods.counts import stored_counts
from vaersmine.methods.margins import all_cells
from vaersmine.methods.mgps.posterior import Prior
from vaersmine.methods.mgps.prior_fit import Points, gather
from vaersmine.outputs.page.packed_tables import Json
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

_MODEL = "EBGM"
_PARAMETERS = {"ALPHA1": "α₁", "BETA1": "β₁", "ALPHA2": "α₂", "BETA2": "β₂", "P": "P"}
_LOWEST_N_OF_BINS = (0, 1, 2, 3, 5, 10, 20, 50, 100, 300, 1000, 10_000)


def prior_check(run: StoredRun, subset: Subset) -> Json | None:
    """How many pairs have each N: in the data, and by the negative binomials that the prior implies."""
    table = run.read_subset(Table.PRIOR, subset.name).filter(MODEL=_MODEL)
    if table.is_empty() or not subset.pairs:
        return None
    prior = priors_of(table, subset.name)[_MODEL]
    points = _cells(run, subset, prior.min_n)
    lows = [low for low in _LOWEST_N_OF_BINS if prior.min_n <= low <= points.n.max()]
    labels = [f"{low:,}" if high == low + 1 else f"{low:,}–{high - 1:,}" for low, high in pairwise(lows)]
    return {
        "source": table["SOURCE"][0],
        "parameters": {symbol: f"{table[name][0]:.4g}" for name, symbol in _PARAMETERS.items()},
        "cells": int(points.weight.sum()),
        "labels": [*labels, f"{lows[-1]:,}+"],
        "observed": np.histogram(points.n, [*lows, np.inf], weights=points.weight)[0].tolist(),
        "predicted": _predicted(points, lows, prior).round(1).tolist(),
    }


def _cells(run: StoredRun, subset: Subset, least_n: int) -> Points:
    """The plain product × PT cells that the prior covers, in weighted points. The scores lack those with N = 0."""
    counts = next(stored_counts(run, [subset]))
    plain = counts.margins.first_items(counts.plain_products, counts.plain_events)
    return gather(all_cells(counts.n, plain), least_n, squashed=True)


def _predicted(points: Points, lows: list[int], prior: Prior) -> Floats:
    def by_gamma(alpha: float, beta: float) -> Floats:
        def at_least(low: int) -> Floats:
            tail: Floats = betainc(low, alpha, points.e / (beta + points.e)) if low else np.ones(1)
            return tail

        return -np.diff([*((points.weight * at_least(low) / at_least(prior.min_n)).sum() for low in lows), 0.0])

    return prior.p * by_gamma(prior.alpha1, prior.beta1) + (1 - prior.p) * by_gamma(prior.alpha2, prior.beta2)
