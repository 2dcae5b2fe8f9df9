"""Each value of a field against the reports with any other value, for every event, within strata."""

import numpy as np

from vaersmine.arrays import Columns, Flags, Floats, Ints, Sparse, count_matrix, incidence, one_hot, row_of_entries
from vaersmine.methods.two_by_two import Cells
from vaersmine.methods.two_sides import chance_of_at_least, count_events, ratios, renumbered, stack
from vaersmine.parallel import parallel_map, slices

_ROWS_AT_ONCE, _NUMBERS_AT_ONCE = 256, 4_000_000


class ValueScan:
    """The counts behind every comparison. A cell is one value in one stratum.

    `reports` and `value` list each distinct value of each report. A report with several, such as two doses, is on
    both sides for each of them, and so is left out of those comparisons.
    """

    def __init__(self, events: Sparse, stratum: Ints, reports: Ints, value: Ints, values: int) -> None:
        values_of_report = np.bincount(reports, minlength=events.shape[1])
        known, alone = np.flatnonzero(values_of_report), values_of_report[reports] == 1
        strata = int(stratum.max(initial=0)) + 1
        keys, cell = renumbered(value.astype(np.int64) * strata + stratum[reports])
        self._cell_value, self._cell_stratum = np.divmod(keys, strata)
        self._of_value = one_hot(self._cell_value, values)

        in_stratum, with_value = np.bincount(stratum[known], minlength=strata), np.bincount(cell, minlength=len(keys))
        self._side = np.bincount(cell[alone], minlength=len(keys))
        self._versus = in_stratum[self._cell_stratum] - with_value
        self._side_events = count_events(events, reports[alone], cell[alone], len(keys))
        several, own = np.unique(reports[~alone], return_inverse=True)
        of_several = events[:, several] if len(several) else Sparse((events.shape[0], 0), dtype=np.int32)
        self._left_out_events = of_several @ incidence(own, cell[~alone], (len(several), len(keys)))
        self._stratum_events = self._side_events @ one_hot(self._cell_stratum, strata)
        self._stratum_events += of_several @ one_hot(stratum[several], strata)

        self.reports: Ints = self._side @ self._of_value
        self.reports_versus: Ints = len(known) - with_value @ self._of_value
        self.n: Sparse = self._side_events @ self._of_value  # Events × values.
        self._n_left_out = self._left_out_events @ self._of_value
        self._event_reports: Ints = self._stratum_events.sum(axis=1)
        self._events, self._value_alone = events, np.full(events.shape[1], -1, np.int32)
        self._value_alone[reports[alone]] = value[alone]
        self._compared = (self._side > 0) & (self._versus > 0)

    @property
    def has_comparison(self) -> bool:
        return bool(self._compared.any())

    def possible_tests(self, fewest: int) -> int:
        """The comparisons that could have had `fewest` reports. Counting only those that did would flatter chance."""
        values = (self.reports >= fewest) & (self._compared @ self._of_value > 0)
        return int(np.count_nonzero(values)) * int(np.count_nonzero(self._event_reports >= fewest))

    def p_values(self, event: Ints, value: Ints) -> Floats:
        """The chance of N or more."""
        compared = self._compared.astype(np.float64)
        share = compared * self._side / np.maximum(self._side + self._versus, 1)
        n = _Entries(self._side_events @ self._by_value(compared)).at(event, value)
        expected, with_event = (self._weighted_events(weight, event, value) for weight in (share, compared))
        return chance_of_at_least(n, expected, np.minimum(with_event, (compared * self._side @ self._of_value)[value]))

    def ratios(self, event: Ints, value: Ints) -> Columns:
        """The columns of `two_sides.ratios` for the given comparisons."""
        order = np.argsort(value, kind="stable")
        counts = (self._side_events, self._stratum_events, self._left_out_events, self.n, self._n_left_out)
        entries, back = list(map(_Entries, counts)), np.argsort(order)
        parts = (order[rows] for rows in slices(len(order), _ROWS_AT_ONCE))
        blocks = parallel_map(lambda rows: self._ratios(event[rows], value[rows], entries), parts)
        return {name: column[back] for name, column in stack(list(blocks)).items()}

    def count_among(self, flags: Flags, event: Ints, value: Ints) -> Floats:
        """How many of each comparison's N reports are flagged."""
        reports = np.flatnonzero(flags & (self._value_alone >= 0))
        counts = count_events(self._events, reports, self._value_alone[reports], len(self.reports))
        return _Entries(counts).at(event, value)

    def reports_behind(self, event: Ints, value: Ints) -> Sparse:
        """Comparisons × reports: the N reports of each."""
        needed, place = renumbered(event)
        having = self._events[needed]
        row_of = np.full((len(needed), len(self.reports) + 1), -1, np.int32)  # The last column is for no value.
        row_of[place, value] = np.arange(len(event))
        row = row_of[row_of_entries(having), self._value_alone.take(having.indices)]
        return incidence(row[row >= 0], having.indices[row >= 0], (len(event), self._events.shape[1]))

    def _ratios(self, event: Ints, value: Ints, entries: list["_Entries"]) -> Columns:
        side_events, stratum_events, left_out_events, side_total, left_out_total = entries
        cells = self._of_value.T.tocsr()[value].tocoo()
        row, cell = cells.row, cells.col
        strata, place = renumbered(self._cell_stratum[cell])
        a = side_events.at(event[row], cell)
        b = stratum_events.at(event[row], strata[place]) - a - left_out_events.at(event[row], cell)
        by_stratum = np.zeros((4, len(strata), len(value)))
        by_stratum[:, place, row] = a, b, self._side[cell] - a, self._versus[cell] - b

        n = side_total.at(event, value)
        n_versus = self._event_reports[event] - n - left_out_total.at(event, value)
        crude = Cells(n, n_versus, self.reports[value] - n, self.reports_versus[value] - n_versus)
        return ratios(Cells(*by_stratum), crude)

    def _by_value(self, weight: Floats) -> Sparse:
        """Cells × values, for weighted sums over a value's cells."""
        return self._of_value.multiply(weight[:, None]).tocsr()

    def _weighted_events(self, weight: Floats, event: Ints, value: Ints) -> Floats:
        """Σ over a value's cells of the weight times the event's reports on both sides."""
        (events, row), (values, column) = renumbered(event), renumbered(value)
        shape = (self._stratum_events.shape[1], len(self.reports))
        by_stratum = count_matrix(self._cell_stratum, self._cell_value, weight, shape)[:, values]
        with_event, total = self._stratum_events[events].astype(np.float64), np.zeros(len(event))
        for block in slices(len(values), _NUMBERS_AT_ONCE // max(with_event.shape)):
            own = (column >= block.start) & (column < block.stop)
            total[own] = (with_event @ by_stratum[:, block].toarray())[row[own], column[own] - block.start]
        return total - _Entries(self._left_out_events @ self._by_value(weight)).at(event, value)


class _Entries:
    """Finds a matrix's entries by bisection. Asked for a few, SciPy walks along each of their rows."""

    def __init__(self, matrix: Sparse) -> None:
        matrix, self._width = matrix.tocsc().tocsr(), matrix.shape[1]  # The quickest way to sort each row.
        self._keys = np.append(self._key(row_of_entries(matrix), matrix.indices), np.iinfo(np.int64).max)
        self._values = np.append(matrix.data, 0.0)

    def at(self, rows: Ints, columns: Ints) -> Floats:
        wanted = self._key(rows, columns)
        place = self._keys.searchsorted(wanted)
        found: Floats = self._values[place] * (self._keys[place] == wanted)
        return found

    def _key(self, rows: Ints, columns: Ints) -> Ints:
        key: Ints = rows.astype(np.int64) * self._width + columns
        return key
