"""Finding batches: reports from one state within a month. The check `batch` and `scan` both tell of them."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from vaersmine.arrays import Ints, at_entries
from vaersmine.fields import ABROAD
from vaersmine.review.checks.interface import ONE_IN, Check, Evidence, Outcome, judge_without, of_the_reports

FEWEST_REPORTS = 3
WITHIN_DAYS = 30
# In data from one place and a short time everything would be a batch, so a batch must hold
# this many times the share of the pair's reports that it holds of all others.
TIMES_THE_USUAL_SHARE = 2

_DAY_BITS = 22  # Any date of the calendar fits.
_EPOCH = date(1970, 1, 1)
_STATE_CELLS = 64  # Where there are more states, some share a cell, which only lets more pairs be searched.


class Batches(NamedTuple):
    """For each group, its largest set of reports from one state within WITHIN_DAYS. Size 0 where it has no batch."""

    size: Ints
    state: Ints
    first_day: Ints
    last_day: Ints


def largest_batches(group: Ints, state: Ints, day: Ints, groups: int) -> Batches:
    """Find each group's largest batch, the earliest of equals.

    Parameters
    ----------
    group, state, day
        For each report, codes from 0, as `places_and_days` gives them. A negative state is unknown.
    groups
        The number of groups.

    Examples
    --------
    >>> group, state, day = np.array([[0, 0, 0, 0, 1], [7, 7, 7, 7, 7], [100, 110, 130, 161, 100]])
    >>> largest_batches(group, state, day, 2).size
    array([3, 0])
    """
    known, states = state >= 0, int(state.max(initial=0)) + 1
    keys = np.sort(((group[known].astype(np.int64) * states + state[known]) << _DAY_BITS) + day[known])
    sizes = np.searchsorted(keys, keys + WITHIN_DAYS, side="right") - np.arange(len(keys))
    starts = np.flatnonzero(sizes >= FEWEST_REPORTS)
    owner = (keys[starts] >> _DAY_BITS) // states
    largest = np.zeros(groups, np.int64)
    np.maximum.at(largest, owner, sizes[starts])
    is_largest = sizes[starts] == largest[owner]
    found, first = np.unique(owner[is_largest], return_index=True)
    start = starts[is_largest][first]

    batches = Batches(largest, *np.zeros((3, groups), np.int64))
    batches.state[found] = (keys[start] >> _DAY_BITS) % states
    batches.first_day[found] = keys[start] % (1 << _DAY_BITS)
    batches.last_day[found] = keys[start + sizes[start] - 1] % (1 << _DAY_BITS)
    return batches


def places_and_days(fields: pl.DataFrame) -> tuple[list[str], Ints, Ints]:
    """The states' names, and each report's state as a code and day of receipt as an ordinal."""
    states = fields["state"].cast(pl.String)
    names = [name for name in states.unique().drop_nulls().sort() if name != ABROAD]
    code = states.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int32)
    day = fields["received"].to_physical() + _EPOCH.toordinal()
    return names, code.set(day.is_null(), None).fill_null(-1).to_numpy(), day.fill_null(0).to_numpy()


def _judge_batch(evidence: Evidence) -> Outcome:
    """Many reports from one state within a month, as from one clinic, one article or one sender."""
    names, state, day = places_and_days(evidence.fields)
    n = evidence.pairs["N"].to_numpy()
    # Only a pair with that many reports from one state can have a batch that is weighed. Large pairs seldom have.
    by_state = evidence.count_in_cells(np.where(state < 0, -1, state % _STATE_CELLS), _STATE_CELLS)
    possible = np.flatnonzero(ONE_IN * by_state.max(axis=1) >= n)
    reports = evidence.reports[possible]
    batches = largest_batches(at_entries(reports, possible), state[reports.indices], day[reports.indices], len(n))
    share_of_others = (_all_reports_in(batches, state, day) - batches.size) / np.maximum(len(state) - n, 1)
    unusual = (batches.size > 0) & (batches.size / n >= TIMES_THE_USUAL_SHARE * share_of_others)

    def describe(pair: int, n: int) -> str:
        size, place, first, last = (int(values[pair]) for values in batches)
        when = "on one day" if first == last else f"within {last - first + 1} days"
        month = date.min + timedelta(days=(first + last) // 2 - 1)
        return f"{of_the_reports(size, n)} came from one state ({names[place]}) {when} in {month:%B %Y}"

    return judge_without(evidence, np.where(unusual, batches.size - 1, 0), describe, "counting them as one")


def _all_reports_in(batches: Batches, state: Ints, day: Ints) -> Ints:
    keys, place = np.sort((state.astype(np.int64) << _DAY_BITS) + day), batches.state << _DAY_BITS
    return np.searchsorted(keys, place + batches.last_day, "right") - np.searchsorted(keys, place + batches.first_day)


BATCH = Check(
    "batch", "Did many of the reports come from one state within a month?", ("state", "received"), _judge_batch
)
