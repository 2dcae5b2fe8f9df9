"""Steps 2 and 3: each event's logistic regression, and the counts that it expects."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from vaersmine.arrays import Flags, Floats, Ints, Sparse, at_entries, entries_at, row_of_entries, with_entries
from vaersmine.compiled import Lists
from vaersmine.methods.rgps.logistic import EFFECT_MEAN, EFFECT_PRECISION, Design, fit_events
from vaersmine.methods.rgps.patterns import Patterns

_MOST_STEPS = 100
_MANY_PATTERNS = 64  # Fewer are as quick to visit as their sum is, which would only take memory.


@dataclass(frozen=True)
class Exposure:
    """Who had which products: what all events' regressions share."""

    n: Ints  # Reports in each stratum.
    n_p: Sparse  # Strata × products.
    patterns: Patterns
    members: Sparse  # Groups × products. The groups are the last of the products.

    @property
    def plain_products(self) -> int:
        return int(self.members.shape[1] - self.members.shape[0])

    @cached_property
    def reported(self) -> Ints:
        """The plain products that have a report. Without the rest, a subset has the digits of a run on it alone."""
        return np.flatnonzero(self.n_p.sum(axis=0)[: self.plain_products])

    def over_products(self, by_stratum: Sparse) -> Floats:
        """Share each event's count in each stratum among the products, as E does."""
        counts = by_stratum @ self._shares
        return np.asarray(counts.toarray() if sparse.issparse(counts) else counts)

    @cached_property
    def _shares(self) -> Sparse | Floats:
        """n_p / n. Dense where most products are in most strata, which is several times as fast."""
        shares = with_entries(self.n_p, self.n_p.data / at_entries(self.n_p, self.n))
        return shares.toarray() if 10 * shares.nnz > np.prod(shares.shape) else shares

    @cached_property
    def design(self) -> Design:
        patterns, groups = self.patterns, self.members.T.tocsr()
        of_product = patterns.products.T.tocsr()
        product, stratum = row_of_entries(of_product), patterns.stratum[of_product.indices]
        firsts = np.flatnonzero(np.diff(product, prepend=-1) | np.diff(stratum, prepend=-1))
        first_pattern = np.searchsorted(patterns.stratum, np.arange(len(self.n) + 1)).astype(np.int32)
        bounds, reports = np.r_[firsts, of_product.nnz], patterns.reports.astype(np.uint32)[of_product.indices]
        of_entry = Sparse((reports, of_product.indices, bounds), shape=(len(firsts), len(patterns.reports)))
        is_large = np.diff(bounds) >= _MANY_PATTERNS
        companions = of_entry[is_large] @ patterns.products
        return Design(
            self.n.astype(np.float64),
            first_pattern,
            Lists.of(patterns.products.indptr, patterns.products.indices),
            Lists.of(groups.indptr, groups.indices + self.plain_products),
            Lists.of(np.searchsorted(firsts, of_product.indptr), stratum[firsts]),
            Lists.of(bounds, of_product.indices - first_pattern[stratum]),
            reports,
            Lists.of(companions.indptr[np.r_[0, np.cumsum(is_large)]], companions.indices),
            companions.data.astype(np.float64),
        )


class Model(NamedTuple):
    """The fitted regressions of some events."""

    baseline: Sparse  # Events × strata: p without any selected product, the inverse logit of a.
    b: Floats  # Of the selected, in row order.
    # E_RGPS, as events × products: the sum of the fitted p over a product's reports, with its own b set to 0.
    expected: Floats


def fit_model(n: Floats, e: Floats, n_e: Sparse, selected: Flags, exposure: Exposure) -> Model:
    """logit p = a_stratum + Σ b_j·x_j at the posterior mode, with b_j ~ Normal(ln 2, 0.5²) and a free.

    `n` is events × products, and so is `e`, the expected counts so far, from which the fit starts. `n_e` is events ×
    strata. A stratum in which no report has the event, or every report has, needs no fit: its p is 0 or 1.
    """
    baseline = with_entries(n_e, n_e.data / exposure.n[n_e.indices])
    free, (event, product) = np.flatnonzero(baseline.data < 1), np.nonzero(selected)
    strata = Lists.of(np.searchsorted(free, n_e.indptr), n_e.indices[free])
    effects = Lists.of(np.searchsorted(event, np.arange(len(n) + 1)), product)
    cases_of_a, a, excess = n_e.data[free].astype(np.float64), np.empty(len(free)), np.zeros(n.shape)
    n, e = n[event, product], e[event, product]
    cases_of_b = n - entries_at((baseline == 1) @ exposure.n_p, event, product)
    b = (n * np.log(n / e) + EFFECT_PRECISION * EFFECT_MEAN) / (n + EFFECT_PRECISION)
    converged = fit_events(exposure.design, strata, cases_of_a, effects, cases_of_b, a, b, excess, _MOST_STEPS)

    baseline.data[free] = expit(a)
    excess += exposure.over_products(with_entries(baseline, baseline.data * exposure.n[baseline.indices]))
    excess[~converged] = np.nan
    return Model(baseline, b, excess)
