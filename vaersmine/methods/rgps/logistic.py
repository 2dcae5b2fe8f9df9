"""The posterior mode of many small logistic regressions, by Newton's method on all at once.

    logit p = a_stratum + Σ b_j·x_j        b_j ~ Normal(ln 2, 0.5²)        a has no prior

No cell has parameters of two events, so each event's steps, and its result, are those that it would have alone.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, logit

from vaersmine.arrays import Flags, Floats, Ints, Sparse, at_entries, has_any, row_sums, sums, with_entries

EFFECT_MEAN, EFFECT_PRECISION = np.log(2), 1 / 0.5**2
_MOST_STEPS = 100
_SATURATING = 40  # A sum of effects that only reports with dozens of selected products reach.
_FARTHEST_LOGIT, _HALVINGS, _FLAT = 128.0, 30, 1e-9
# Newton's method doubles the digits, so a step this small ends within about 1e-7 of the mode.
_SMALL_STEP = 5e-4


@dataclass(frozen=True)
class Regressions:
    events: int
    # The cells, as in `regression.RegressionCells`.
    reports: Sparse
    x: Sparse
    rest: Floats  # For each intercept, the reports that have no selected product.
    # All that the data say: for each parameter, how many of its reports have the event.
    cases_of_a: Floats
    cases_of_b: Floats
    event_of_a: Ints
    event_of_b: Ints  # In rising order.

    def posterior_mode(self, start_b: Floats) -> tuple[Floats, Floats, Flags]:
        """a, b, and whether each event's converged."""
        a, b = self._start_a(start_b), start_b.copy()
        left, left_a, left_b = self, np.arange(len(a)), np.arange(len(b))
        saturated = np.zeros(self.events, bool)
        saturated[self.event_of_b[self.x.indices[self.x.indptr[:-1]][self.x @ b > _SATURATING]]] = True
        for _ in range(_MOST_STEPS):
            if (own_a := left_a[saturated[left.event_of_a]]).size:
                a[own_a] = left._of(saturated)._best_a(a[own_a], b[left_b[saturated[left.event_of_b]]])
            a[left_a], b[left_b], moving = left._step(a[left_a], b[left_b])
            if not moving.any():
                break
            left_a, left_b, left = left_a[moving[left.event_of_a]], left_b[moving[left.event_of_b]], left._of(moving)
        return a, b, ~moving

    def _best_a(self, a: Floats, b: Floats) -> Floats:
        """The intercepts for these b, by bisection. Where p is near 0 or 1, Newton would creep by 1 a step."""
        effect, reach = self.x @ b, _FARTHEST_LOGIT
        for _ in range(_HALVINGS):
            logit_p = at_entries(self.reports, a) + effect.take(self.reports.indices)
            fitted = row_sums(with_entries(self.reports, self.reports.data * expit(logit_p))) + self.rest * expit(a)
            slope = self.cases_of_a - fitted
            a, reach = a + reach * np.sign(slope) * (np.abs(slope) > _FLAT), reach / 2
        return a

    def _step(self, a: Floats, b: Floats) -> tuple[Floats, Floats, Flags]:
        """The next a and b, and which events are still moving."""
        step_a, step_b = self._newton_step(a, b)
        length = self._step_lengths(a, b, step_a, step_b)
        moving = self._by_event(~(np.abs(step_a) < _SMALL_STEP), ~(np.abs(step_b) < _SMALL_STEP)) > 0
        return a + step_a * length[self.event_of_a], b + step_b * length[self.event_of_b], moving

    def _of(self, events: Flags) -> "Regressions":
        """The regressions of only these events."""
        a, b = events[self.event_of_a], events[self.event_of_b]
        if b.all():
            return self
        combinations = b[self.x.indices[self.x.indptr[:-1]]]
        return Regressions(
            self.events,
            _block(self.reports, a, combinations),
            _block(self.x, combinations, b),
            self.rest[a],
            self.cases_of_a[a],
            self.cases_of_b[b],
            self.event_of_a[a],
            self.event_of_b[b],
        )

    def _start_a(self, b: Floats) -> Floats:
        """The intercepts that would fit with these b if the event were rare."""
        reports = row_sums(self.reports) + self.rest
        mean_odds_ratio = (self.reports @ np.exp(self.x @ b) + self.rest) / reports
        a: Floats = logit(self.cases_of_a / reports) - np.log(mean_odds_ratio)
        return a

    def _newton_step(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        x, baseline = self.x, expit(a)
        p = chance(self.reports, a, x @ b, self.reports.indices)
        fitted = with_entries(self.reports, self.reports.data * p)
        slope_a = self.cases_of_a - row_sums(fitted) - self.rest * baseline
        slope_b = self.cases_of_b - self._xt @ row_sums(fitted.T) - EFFECT_PRECISION * (b - EFFECT_MEAN)

        # The information matrix. No cell has two intercepts, so their corner is diagonal, and they are eliminated.
        weight = with_entries(fitted, fitted.data * (1 - p))
        aa = np.maximum(row_sums(weight) + self.rest * baseline * (1 - baseline), _FLAT)
        ab = weight @ x
        bb = with_entries(self._xt, row_sums(weight.T).take(self._xt.indices)) @ x
        ba_by_aa = with_entries(ab, ab.data / at_entries(ab, aa)).T
        blocks = self._blocks
        step_b = blocks.solve(blocks.pack(bb) - ba_by_aa @ blocks.pack(ab), slope_b - ba_by_aa @ slope_a)
        # Where many effects add up, the posterior is flat over a wide range of an intercept, and any of it will do.
        return np.where(aa > _FLAT, (slope_a - ab @ step_b) / aa, 0), step_b

    def _step_lengths(self, a: Floats, b: Floats, step_a: Floats, step_b: Floats) -> Floats:
        """Halve each event's step until it raises the posterior."""
        change, largest = np.zeros(self.events), np.abs(step_a)
        has_cells = has_any(self.reports)
        of_cells = np.maximum.reduceat(np.abs(self._logit_p(step_a, step_b)), self.reports.indptr[:-1][has_cells])
        largest[has_cells] = np.maximum(largest[has_cells], of_cells)
        np.maximum.at(change, self.event_of_a, largest)
        # A step that moves no cell's logit by more than 1 always does: the curvature grows too little along it.
        length, unsure = np.ones(self.events), change > 1
        if not unsure.any():
            return length
        own_a, own_b, own = unsure[self.event_of_a], unsure[self.event_of_b], self._of(unsure)
        a, step_a, b, step_b = a[own_a], step_a[own_a], b[own_b], step_b[own_b]
        now = own._log_posterior(a, b)
        while unsure.any():
            after = own._log_posterior(a + length[own.event_of_a] * step_a, b + length[own.event_of_b] * step_b)
            unsure &= after < now
            length[unsure] /= 2
            unsure &= length * change > 1
        return length

    def _log_posterior(self, a: Floats, b: Floats) -> Floats:
        of_a = self.cases_of_a * a + self.rest * log_expit(-a)
        of_a += row_sums(with_entries(self.reports, self.reports.data * log_expit(-self._logit_p(a, b))))
        return self._by_event(of_a, self.cases_of_b * b - EFFECT_PRECISION * (b - EFFECT_MEAN) ** 2 / 2)

    def _logit_p(self, a: Floats, b: Floats) -> Floats:
        logit_p: Floats = at_entries(self.reports, a) + (self.x @ b).take(self.reports.indices)
        return logit_p

    def _by_event(self, of_a: Floats | Flags, of_b: Floats | Flags) -> Floats:
        return sums(self.event_of_a, of_a * 1.0, self.events) + sums(self.event_of_b, of_b * 1.0, self.events)

    @cached_property
    def _xt(self) -> Sparse:
        return self.x.T.tocsr()

    @cached_property
    def _blocks(self) -> "_Blocks":
        return _Blocks(self.event_of_b)


class _Blocks:
    """A system with one small block for each event. Blocks of one size go to LAPACK together."""

    def __init__(self, event: Ints) -> None:
        _, first, block, size = np.unique(event, return_index=True, return_inverse=True, return_counts=True)
        self._rows_by_size = [first[size == k, None] + np.arange(k) for k in np.unique(size)]
        self._place, self._width = (np.arange(len(event)) - first[block]).astype(np.int32), size.max()

    def pack(self, matrix: Sparse) -> Floats:
        """Each row, from the first column of its block."""
        columns = self._place.take(matrix.indices)
        packed: Floats = Sparse((matrix.data, columns, matrix.indptr), shape=(matrix.shape[0], self._width)).toarray()
        return packed

    def solve(self, packed: Floats, right: Floats) -> Floats:
        """(packed + the prior's precision)⁻¹ · right."""
        packed[np.arange(len(right)), self._place] += EFFECT_PRECISION
        solution = np.empty(len(right))
        for rows in self._rows_by_size:
            solution[rows] = np.linalg.solve(packed[rows, : rows.shape[1]], right[rows, None])[..., 0]
        return solution


def chance(entries: Sparse, of_rows: Floats, of_columns: Floats, column: Ints) -> Floats:
    """The p of each entry, whose logit is its row's term plus its column's. As odds, so that no entry needs an exp."""
    odds: Floats = at_entries(entries, np.exp(of_rows))
    odds *= np.exp(of_columns).take(column)
    odds /= 1 + odds
    return odds


def _block(matrix: Sparse, rows: Flags, columns: Flags) -> Sparse:
    """These rows have no entry outside these columns."""
    kept = matrix[np.flatnonzero(rows)]
    renumbered = (np.cumsum(columns, dtype=np.int32) - 1).take(kept.indices)
    return Sparse((kept.data, renumbered, kept.indptr), shape=(kept.shape[0], int(columns.sum())))
