"""Interactions: whether two products together have more of an event than the stronger one explains."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from vaersmine.arrays import Floats, Ints, Sparse
from vaersmine.methods.rgps.fitting import RgpsFit
from vaersmine.methods.rgps.patterns import Patterns
from vaersmine.methods.triples import pairs_in_reports


class Interactions(NamedTuple):
    first: Ints
    second: Ints
    event: Ints
    nreports12: Ints
    n12: Ints
    e12: Floats


def count_interactions(n: Sparse, n12: Sparse, patterns: Patterns, fit: RgpsFit, min_count: int) -> Interactions:
    """Every two products that share a report and each have more than `min_count` reports of an event.

    `n` is events × products, without groups. `n12` is events × pairs, numbered as in `pairs_in_reports`.
    """
    products = n.shape[1]
    eligible = (n > min_count).T.tocsr()
    plain_patterns = patterns.products[:, :products]
    in_patterns = pairs_in_reports(plain_patterns).tocoo()
    by_pair = np.argsort(in_patterns.col, kind="stable")
    pairs, starts = np.unique(in_patterns.col[by_pair], return_index=True)
    none = np.zeros(0, np.int64)
    found = [Interactions(none, none, none, none, none, np.zeros(0))]
    for pair, shared in zip(pairs, np.split(in_patterns.row[by_pair], starts[1:]), strict=False):
        first, second = divmod(int(pair), products)
        event = np.intersect1d(*(eligible.indices[slice(*eligible.indptr[p : p + 2])] for p in (first, second)))
        event = event[np.isfinite(fit.g[event])]
        if not len(event):
            continue
        # E12 sums the fitted p over the reports that have both, with both b set to 0.
        effects = fit.effects[event].toarray()[:, :products]
        effects[:, [first, second]] = 0
        a = logit(fit.baseline[event][:, patterns.stratum[shared]].toarray())
        reports = patterns.reports[shared]
        e12 = (reports[:, None] * expit(a.T + plain_patterns[shared] @ effects.T)).sum(axis=0)
        each = np.ones(len(event), np.int64)
        observed = n12[event, pair * each]
        found.append(Interactions(first * each, second * each, event, int(reports.sum()) * each, observed, e12))
    return Interactions(*map(np.concatenate, zip(*found, strict=True)))
