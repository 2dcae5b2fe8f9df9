"""The largest batch against a plain search, and data in which a batch means nothing."""

from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.dumps import Report, random_reports
from tests.support.findings import findings_of, row_of
from vaersmine.review.checks.batch import largest_batches


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-1, 1), st.integers(0, 70)), max_size=60))
def test_the_largest_batch_is_that_of_a_plain_search(reports):
    batches = largest_batches(*np.array(reports, int).reshape(-1, 3).T, groups=3)

    def within(group, state, first, last):
        return sum(g == group and s == state and first <= day <= last for g, s, day in reports)

    for group, (size, state, first, last) in enumerate(zip(*batches, strict=True)):
        largest = max(within(group, state, day, day + 30) for state in (0, 1) for day in range(71))
        assert size == (largest if largest >= 3 else 0)
        assert not size or (within(group, state, first, last) == size and last - first <= 30)


@pytest.mark.parametrize(
    ("state", "others_that_day", "is_batch"),
    [("VT", False, True), ("", False, False), ("FR", False, False), ("OH", True, False)],
)
def test_a_batch_needs_a_known_state_and_must_be_unusual(analyse, state, others_that_day, is_batch):
    day, reports = date(2020, 6, 15), random_reports(600)
    for report in reports * others_that_day:
        report.received = day
    reports += [
        Report(1000 + i, ["NEW N"], ["Rare"], age=20 + 2 * i, received=day, cells={"STATE": state}) for i in range(12)
    ]
    run = analyse(reports, reports__foreign=True, score__methods="mgps")
    row = row_of(findings_of(run), ("NEW N", "Rare"))
    assert ("batch" in f"{row['DOUBTS']},{row['CAUTIONS']}") == is_batch
