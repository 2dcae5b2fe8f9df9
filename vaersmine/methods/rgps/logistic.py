"""Each event's logistic regression at its posterior mode, by Newton's method, and the counts that it expects.

logit p = a_stratum + Σ b_j·x_j        b_j ~ Normal(ln 2, 0.5²)        a has no prior
"""

import math
from typing import NamedTuple

import numpy as np

from vaersmine.arrays import Flags, Floats, Ints
from vaersmine.compiled import Lists, compiled

EFFECT_MEAN, EFFECT_PRECISION = math.log(2), 1 / 0.5**2
_SATURATING = 40  # A sum of effects that only reports with dozens of selected products reach.
_FARTHEST_LOGIT, _HALVINGS, _FLAT = 128.0, 30, 1e-9
# Newton's method doubles the digits, so a step this small ends within about 1e-7 of the mode.
_SMALL_STEP = 5e-4


class Design(NamedTuple):
    """Who had which products. A pattern is the reports that have one stratum and one set of products."""

    reports_of_stratum: Floats
    first_pattern: Ints  # Of each stratum.
    products_of_pattern: Lists
    groups_of_product: Lists
    strata_of_product: Lists
    # For each item of `strata_of_product`, the product's patterns, counted from the stratum's first, and their sizes.
    patterns_of_entry: Lists
    reports_of_entry: Ints
    # For an item with many patterns, their sum: each product that they have, and in how many reports.
    companions_of_entry: Lists
    shared_reports: Floats


class Cells(NamedTuple):
    """One event's reports, by stratum and set of selected products, as a tree for each stratum.

    A root has no selected product. Any other cell has those of its parent and one more, and comes after it.
    """

    roots: Ints  # Each stratum's first cell, and then the number of cells.
    parent: Ints
    effect: Ints  # Which of the selected products the cell adds. It rises within a stratum.
    entry: Ints  # That product in this stratum, as an item of `Design.strata_of_product`.
    reports: Floats
    # The patterns that have a selected product, with the reports and the cell of each.
    pattern: Ints
    reports_of_pattern: Ints
    cell_of_pattern: Ints


@compiled
def fit_events(
    design: Design,
    strata: Lists,
    cases_of_a: Floats,
    selected: Lists,
    cases_of_b: Floats,
    a: Floats,
    b: Floats,
    excess: Floats,
    most_steps: int,
) -> Flags:
    """Fill in `a`, improve `b`, and add to `excess` as `_add_excess` does. Returns which events converged.

    `strata` and `selected` have a list for each event. `a` and `b` go with their items, and so do the cases: how many
    reports of that stratum or product have the event, which is all that the data say.
    """
    converged, scratch = np.zeros(len(excess), np.bool_), np.zeros(design.first_pattern[-1], np.uint32)
    for event in range(len(excess)):
        of_a = slice(strata.starts[event], strata.starts[event + 1])
        of_b = slice(selected.starts[event], selected.starts[event + 1])
        cells = _split_into_cells(design, strata.items[of_a], selected.items[of_b], scratch)
        converged[event] = _posterior_mode(cells, cases_of_a[of_a], cases_of_b[of_b], a[of_a], b[of_b], most_steps)
        _add_excess(design, cells, selected.items[of_b], a[of_a], b[of_b], excess[event])
    return converged


@compiled
def _split_into_cells(design: Design, strata: Ints, selected: Ints, cell_of: Ints) -> Cells:
    """Each selected product in turn moves its patterns down the tree. `cell_of` is all 0, before and after."""
    starts, entry_stratum = design.strata_of_product
    first_of_entry, patterns = design.patterns_of_entry
    entry, most = np.empty(len(selected), np.int64), len(strata)
    for j, product in enumerate(selected):
        entry[j] = starts[product]
        most += first_of_entry[starts[product + 1]] - first_of_entry[starts[product]]
    reports, room = np.empty(most), np.empty((7, most), np.uint32)
    parent, effect, own_entry, child = room[0], room[1], room[2], room[3]
    moved, moved_reports, moved_to = room[4], room[5], room[6]
    roots, cells, moves = np.empty(len(strata) + 1, np.int64), 0, 0
    for s, stratum in enumerate(strata):
        root = roots[s] = cells
        reports[root], child[root], first_move, cells = design.reports_of_stratum[stratum], 0, moves, cells + 1
        for j, product in enumerate(selected):
            while entry[j] < starts[product + 1] and entry_stratum[entry[j]] < stratum:
                entry[j] += 1
            if entry[j] == starts[product + 1] or entry_stratum[entry[j]] > stratum:
                continue
            first_of_product = cells
            for at in range(first_of_entry[entry[j]], first_of_entry[entry[j] + 1]):
                pattern, size = patterns[at], design.reports_of_entry[at]
                cell = cell_of[pattern]
                if cell == 0:
                    cell, moved[moves], moved_reports[moves], moves = root, pattern, size, moves + 1
                if child[cell] < first_of_product:
                    parent[cells], effect[cells], own_entry[cells] = cell, j, entry[j]
                    child[cell], child[cells], reports[cells], cells = cells, 0, 0.0, cells + 1
                cell_of[pattern] = child[cell]
                reports[cell] -= size
                reports[child[cell]] += size
        for move in range(first_move, moves):
            moved_to[move], cell_of[moved[move]] = cell_of[moved[move]], 0
            moved[move] += design.first_pattern[stratum]
    roots[-1] = cells
    return Cells(roots, parent, effect, own_entry, reports[:cells], moved[:moves], moved_reports, moved_to)


@compiled
def _posterior_mode(
    cells: Cells, cases_of_a: Floats, cases_of_b: Floats, a: Floats, b: Floats, most_steps: int
) -> bool:
    step_a, step_b, scratch = np.zeros(len(a)), np.zeros(len(b)), np.empty((3, len(cells.reports)))
    is_saturated = _largest_logit(cells, step_a, b, scratch[0]) > _SATURATING
    _start_intercepts(cells, cases_of_a, a, b, scratch[0])
    for _ in range(most_steps):
        if is_saturated:
            _bisect_intercepts(cells, cases_of_a, a, b, scratch[0])
        _newton_step(cells, cases_of_a, cases_of_b, a, b, step_a, step_b, scratch)
        # A step that moves no logit by more than 1 always raises the posterior. A longer one is halved until it does.
        length, change = 1.0, _largest_logit(cells, step_a, step_b, scratch[0])
        if change > 1:
            now = _log_posterior(cells, cases_of_a, cases_of_b, a, b, scratch[0])
            while length * change > 1 and now > _log_posterior(
                cells, cases_of_a, cases_of_b, a + length * step_a, b + length * step_b, scratch[0]
            ):
                length /= 2
        if _move(a, step_a, length) & _move(b, step_b, length):
            return True
    return False


@compiled
def _move(values: Floats, step: Floats, length: float) -> bool:
    """Returns whether the whole step was small."""
    is_small = True
    for at in range(len(values)):
        values[at] += length * step[at]
        is_small &= abs(step[at]) < _SMALL_STEP
    return is_small


@compiled
def _largest_logit(cells: Cells, a: Floats, b: Floats, logit: Floats) -> float:
    """Fill in each cell's `logit`. Returns the largest in size."""
    largest = 0.0
    for s in range(len(a)):
        logit[cells.roots[s]], largest = a[s], max(largest, abs(a[s]))
        for cell in range(cells.roots[s] + 1, cells.roots[s + 1]):
            logit[cell] = logit[cells.parent[cell]] + b[cells.effect[cell]]
            largest = max(largest, abs(logit[cell]))
    return largest


@compiled
def _fill_odds(cells: Cells, baseline: Floats, odds_ratio: Floats, odds: Floats) -> None:
    """As products, so that no cell needs an exp."""
    for s in range(len(baseline)):
        odds[cells.roots[s]] = baseline[s]
        for cell in range(cells.roots[s] + 1, cells.roots[s + 1]):
            odds[cell] = odds[cells.parent[cell]] * odds_ratio[cells.effect[cell]]


@compiled
def _start_intercepts(cells: Cells, cases_of_a: Floats, a: Floats, b: Floats, odds: Floats) -> None:
    """Those that would fit with these b if the event were rare."""
    _fill_odds(cells, np.ones(len(a)), np.exp(b), odds)
    for s in range(len(a)):
        reports = weighted = 0.0
        for cell in range(cells.roots[s], cells.roots[s + 1]):
            reports, weighted = reports + cells.reports[cell], weighted + cells.reports[cell] * odds[cell]
        a[s] = math.log(cases_of_a[s] / (reports - cases_of_a[s]) * reports / weighted)


@compiled
def _bisect_intercepts(cells: Cells, cases_of_a: Floats, a: Floats, b: Floats, odds: Floats) -> None:
    """The best for these b. Where p is near 0 or 1, Newton would creep by 1 a step."""
    for halvings in range(_HALVINGS):
        _fill_odds(cells, np.exp(a), np.exp(b), odds)
        for s in range(len(a)):
            slope = cases_of_a[s]
            for cell in range(cells.roots[s], cells.roots[s + 1]):
                slope -= cells.reports[cell] / (1 + 1 / odds[cell])
            if abs(slope) > _FLAT:
                a[s] += math.copysign(_FARTHEST_LOGIT * 0.5**halvings, slope)


@compiled
def _newton_step(
    cells: Cells,
    cases_of_a: Floats,
    cases_of_b: Floats,
    a: Floats,
    b: Floats,
    step_a: Floats,
    step_b: Floats,
    scratch: Floats,
) -> None:
    """No cell has two intercepts, so their corner of the information matrix is diagonal, and they are eliminated."""
    odds, fitted, weight = scratch[0], scratch[1], scratch[2]  # The last two of a cell with all those below it.
    _fill_odds(cells, np.exp(a), np.exp(b), odds)
    information = np.zeros((len(b), len(b)))
    present, with_a = np.empty(len(b), np.int64), np.empty(len(b))  # A stratum's effects, and their row of the matrix.
    for j in range(len(b)):
        step_b[j], information[j, j] = cases_of_b[j] - EFFECT_PRECISION * (b[j] - EFFECT_MEAN), EFFECT_PRECISION
    for cell in range(len(odds)):
        without = 1 / (1 + odds[cell])
        fitted[cell] = cells.reports[cell] * odds[cell] * without
        weight[cell] = fitted[cell] * without
    for s in range(len(a)):
        root, effects = cells.roots[s], 0
        for cell in range(cells.roots[s + 1] - 1, root, -1):
            j, above = cells.effect[cell], cells.parent[cell]
            fitted[above] += fitted[cell]
            weight[above] += weight[cell]
            step_b[j] -= fitted[cell]
            if effects == 0 or present[effects - 1] != j:
                present[effects], with_a[effects], effects = j, 0.0, effects + 1
            with_a[effects - 1] += weight[cell]
            while above != root:
                information[cells.effect[above], j] += weight[cell]
                above = cells.parent[above]
        step_a[s] = cases_of_a[s] - fitted[root]
        for i in range(effects):
            j, share = present[i], with_a[i] / max(weight[root], _FLAT)
            step_b[j] -= share * step_a[s]
            information[j, j] += with_a[i]
            for k in range(i + 1):
                information[j, present[k]] -= share * with_a[k]
    _solve(information, step_b)
    for s in range(len(a)):
        root = cells.roots[s]
        for cell in range(root + 1, cells.roots[s + 1]):
            step_a[s] -= weight[cell] * step_b[cells.effect[cell]]
        # Where many effects add up, the posterior is flat over a wide range of an intercept, and any of it will do.
        step_a[s] = 0.0 if weight[root] <= _FLAT else step_a[s] / weight[root]


@compiled
def _solve(upper: Floats, right: Floats) -> None:
    """In place, for a positive definite matrix. LAPACK's last digits would depend on its number of threads."""
    for i in range(len(right)):
        for j in range(i + 1, len(right)):
            factor, pivot_row, row = upper[i, j] / upper[i, i], upper[i, j:], upper[j, j:]
            right[j] -= factor * right[i]
            for k in range(len(row)):
                row[k] -= factor * pivot_row[k]
    for i in range(len(right) - 1, -1, -1):
        for j in range(i + 1, len(right)):
            right[i] -= upper[i, j] * right[j]
        right[i] /= upper[i, i]


@compiled
def _log_posterior(cells: Cells, cases_of_a: Floats, cases_of_b: Floats, a: Floats, b: Floats, logit: Floats) -> float:
    _largest_logit(cells, a, b, logit)
    total = 0.0
    for s in range(len(a)):
        total += cases_of_a[s] * a[s]
    for j in range(len(b)):
        total += cases_of_b[j] * b[j] - EFFECT_PRECISION * (b[j] - EFFECT_MEAN) ** 2 / 2
    for cell, reports in enumerate(cells.reports):
        total -= reports * (max(logit[cell], 0.0) + math.log1p(math.exp(-abs(logit[cell]))))
    return total


@compiled
def _add_excess(design: Design, cells: Cells, selected: Ints, a: Floats, b: Floats, excess: Floats) -> None:
    """For each product, what the other products add to its reports' fitted p, beyond their strata's baselines."""
    odds_ratio, odds = np.exp(b), np.empty(len(cells.reports))
    _fill_odds(cells, np.exp(a), odds_ratio, odds)
    chance = odds / (1 + odds)
    rest = _add_by_companions(design, cells, odds, chance, odds_ratio, excess)
    starts, products = design.products_of_pattern
    for at, pattern in enumerate(cells.pattern):
        added = cells.reports_of_pattern[at] * rest[cells.cell_of_pattern[at]]
        if added != 0:
            for link in range(starts[pattern], starts[pattern + 1]):
                excess[products[link]] += added
    _take_out_own_effects(design, cells, selected, odds, chance, odds_ratio, excess)


@compiled
def _add_by_companions(
    design: Design, cells: Cells, odds: Floats, chance: Floats, odds_ratio: Floats, excess: Floats
) -> Floats:
    """Add what each selected product with companions would add if it were alone. That spares visiting most patterns.

    Returns what is then still missing from the p of each cell, which is nothing where that product is alone.
    """
    (starts, companions), rest = design.companions_of_entry, np.zeros(len(odds))
    for s in range(len(cells.roots) - 1):
        root, alone = cells.roots[s], 0.0
        for cell in range(root + 1, cells.roots[s + 1]):
            entry, above = cells.entry[cell], cells.parent[cell]
            if cell == root + 1 or entry != cells.entry[cell - 1]:
                odds_alone = odds[root] * odds_ratio[cells.effect[cell]]
                alone = odds_alone / (1 + odds_alone) - chance[root]
                alone *= starts[entry] < starts[entry + 1]
                for at in range(starts[entry], starts[entry + 1]):
                    excess[companions[at]] += design.shared_reports[at] * alone
            rest[cell] = rest[above] + (chance[cell] - chance[above]) - alone
    return rest


@compiled
def _take_out_own_effects(
    design: Design, cells: Cells, selected: Ints, odds: Floats, chance: Floats, odds_ratio: Floats, excess: Floats
) -> None:
    """What a product's own b adds, and for a group, what the b of all its members do."""
    starts, groups = design.groups_of_product
    of_members, own_groups = np.zeros(len(excess)), np.empty(len(excess), np.int64)
    for s in range(len(cells.roots) - 1):
        for cell in range(cells.roots[s] + 1, cells.roots[s + 1]):
            reports, above, found = cells.reports[cell], cell, 0
            while above != cells.roots[s] and reports > 0:
                product, ratio = selected[cells.effect[above]], odds_ratio[cells.effect[above]]
                excess[product] -= reports * (chance[cell] - odds[cell] / (ratio + odds[cell]))
                for at in range(starts[product], starts[product + 1]):
                    if of_members[groups[at]] == 0:
                        of_members[groups[at]], own_groups[found], found = 1.0, groups[at], found + 1
                    of_members[groups[at]] *= ratio
                above = cells.parent[above]
            for at in range(found):
                group = own_groups[at]
                excess[group] -= reports * (chance[cell] - odds[cell] / (of_members[group] + odds[cell]))
                of_members[group] = 0
