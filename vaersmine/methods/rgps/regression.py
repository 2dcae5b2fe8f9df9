"""Steps 2 and 3: each event's logistic regression, and the counts that it expects."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from vaersmine.arrays import (
    Flags,
    Floats,
    Ints,
    Sparse,
    at_entries,
    count_matrix,
    row_of_entries,
    row_sums,
    sums,
    with_entries,
)
from vaersmine.methods.rgps.logistic import EFFECT_MEAN, EFFECT_PRECISION, Regressions, chance
from vaersmine.methods.rgps.patterns import Patterns, fingerprints, label


class RegressionCells(NamedTuple):
    """Only the cells that have a selected product. The rest of each stratum is one more, with none."""

    reports: Sparse  # Intercepts × combinations, with an entry for each cell.
    x: Sparse  # Each event's combinations of selected products × effects, which are the selected in row order.
    # Intercepts × patterns: the reports that each brings to a cell, and for each entry, that cell's combination.
    patterns: Sparse
    combination: Ints


def collapse(patterns: Patterns, event: Ints, stratum: Ints, selected: Flags) -> RegressionCells:
    """`event` and `stratum` are those of each intercept, and `selected` is events × products."""
    marks = sparse.csr_array(selected * fingerprints(selected.shape[1], seed=0))
    # Intercepts × patterns: a sum of fingerprints, which names the selected products that the pattern has.
    touched = patterns.sum_marks(marks[event], stratum)
    touched.data += at_entries(touched, fingerprints(len(selected), seed=2)[event])
    combination, example = label(touched.data)
    reports = patterns.reports.take(touched.indices)
    by_combination = Sparse((reports, combination, touched.indptr), shape=(len(event), len(example)))

    examples = patterns.products[touched.indices[example]]
    row = row_of_entries(examples)
    position = (event[np.searchsorted(touched.indptr, example, "right") - 1][row], examples.indices)
    kept = selected[position]
    effect = (np.cumsum(selected).reshape(selected.shape) - 1)[position][kept]
    return RegressionCells(
        by_combination @ sparse.eye_array(len(example), format="csr"),  # As `sum_duplicates`, without its sorting.
        count_matrix(row[kept], effect, np.ones(len(effect)), (len(example), int(selected.sum()))),
        with_entries(touched, reports),
        combination,
    )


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

    def over_products(self, by_stratum: Sparse) -> Floats:
        """Share each event's count in each stratum among the products, as E does."""
        counts = by_stratum @ self._shares
        return np.asarray(counts.toarray() if sparse.issparse(counts) else counts)

    @cached_property
    def _shares(self) -> Sparse | Floats:
        """n_p / n. Dense where most products are in most strata, which is several times as fast."""
        shares = with_entries(self.n_p, self.n_p.data / at_entries(self.n_p, self.n))
        return shares.toarray() if 10 * shares.nnz > np.prod(shares.shape) else shares


class Model(NamedTuple):
    """The fitted regressions of some events."""

    baseline: Sparse  # Events × strata: p without any selected product, the inverse logit of a.
    selected: Flags  # Events × products.
    b: Floats  # Of the selected, in row order.
    converged: Flags
    cells: RegressionCells
    a: Floats
    event_of_a: Ints


def fit_model(n: Floats, e: Floats, n_e: Sparse, selected: Flags, exposure: Exposure) -> Model:
    """logit p = a_stratum + Σ b_j·x_j at the posterior mode, with b_j ~ Normal(ln 2, 0.5²) and a free.

    `n` is events × products, and so is `e`, the expected counts so far, from which the fit starts. `n_e` is events ×
    strata. A stratum in which no report has the event, or every report has, needs no fit: its p is 0 or 1.
    """
    baseline = n_e.copy()
    baseline.data = n_e.data / exposure.n[n_e.indices]
    free = baseline.data < 1
    event, stratum = row_of_entries(n_e)[free], n_e.indices[free]
    cells = collapse(exposure.patterns, event, stratum, selected)
    event_of_effect = np.nonzero(selected)[0]
    certain = ((baseline == 1) @ exposure.n_p).toarray()

    regressions = Regressions(
        events=len(n),
        reports=cells.reports,
        x=cells.x,
        rest=exposure.n[stratum] - row_sums(cells.reports),
        cases_of_a=n_e.data[free].astype(np.float64),
        cases_of_b=n[selected] - certain[selected],
        event_of_a=event,
        event_of_b=event_of_effect,
    )
    n, e = n[selected], e[selected]
    start = (n * np.log(n / e) + EFFECT_PRECISION * EFFECT_MEAN) / (n + EFFECT_PRECISION)
    a, b, converged = regressions.posterior_mode(start)
    baseline.data[free] = expit(a)
    return Model(baseline, selected, b, converged, cells, a, event)


def expect_without_own_effect(model: Model, exposure: Exposure) -> Floats:
    """E_RGPS, as events × products: the sum of the fitted p over a product's reports, with its own b set to 0."""
    cells, a, b, products = model.cells, model.a, model.b, exposure.patterns.products
    events, effect = len(model.selected), cells.x @ b

    # The fitted counts: every report has its stratum's baseline, and selected products add to it.
    touched = cells.patterns
    added = touched.data * (chance(touched, a, effect, cells.combination) - at_entries(touched, expit(a)))
    starts = touched.indptr[np.searchsorted(model.event_of_a, np.arange(events + 1))]
    # `toarray` sums an event's entries for one product, at twice the speed of a product of sparse matrices.
    rows = products[touched.indices]
    by_event = Sparse((at_entries(rows, added), rows.indices, rows.indptr[starts]), shape=(events, rows.shape[1]))
    at_baseline = with_entries(model.baseline, model.baseline.data * exposure.n[model.baseline.indices])
    expected: Floats = exposure.over_products(at_baseline) + by_event.toarray()

    # Less what a product's own b adds.
    by_combination = cells.reports.T.tocsr()
    fitted = _fitted(by_combination, a, effect)
    combination, own = row_of_entries(cells.x), cells.x.indices
    without = _fitted(by_combination[combination], a, effect[combination] - b[own])
    expected[model.selected] -= sums(own, fitted[combination] - without, len(b))

    # For a group, less what the b of all its members add.
    event_of_effect, product_of_effect = np.nonzero(model.selected)
    event = event_of_effect[own[cells.x.indptr[:-1]]]
    of_members = exposure.members.T.tocsr()[product_of_effect].astype(np.float64)
    by_group = (cells.x @ with_entries(of_members, at_entries(of_members, b))).tocoo()
    without = _fitted(by_combination[by_group.row], a, effect[by_group.row] - by_group.data)
    np.subtract.at(
        expected, (event[by_group.row], exposure.plain_products + by_group.col), fitted[by_group.row] - without
    )
    expected[~model.converged] = np.nan
    return expected


def _fitted(reports: Sparse, a: Floats, effect: Floats) -> Floats:
    """The fitted count of each row of combinations × intercepts, given the row's effect."""
    return row_sums(with_entries(reports, reports.data * chance(reports, effect, a, reports.indices)))
