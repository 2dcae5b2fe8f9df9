"""Under "merge", a follow-up counts from its own date of receipt."""

import random
from dataclasses import replace
from datetime import date

import pytest
from polars.testing import assert_frame_equal

import vaersmine
from tests.support.dumps import random_reports

FIRST = random_reports(300, years=[2019, 2020])
LATER = [
    replace(other, id=first.id, order=order, received=date(first.received.year + order - 1, 7, 1))
    for order in (2, 3)
    for first, other in zip(random.Random(order).sample(FIRST, 80), random_reports(80, seed=order), strict=True)
]
SETTINGS = {"reports__follow_ups": "merge", "count__strata": ["sex", "serious"], "count__exclude_events": ["Term 00"]}


@pytest.mark.parametrize("end", [date(2019, 12, 31), date(2020, 12, 31), date(2021, 12, 31)])
def test_a_period_and_received_to_equal_a_run_on_the_reports_received_by_then(analyse, end):
    then = analyse([report for report in FIRST + LATER if report.received <= end], **SETTINGS)
    cut = analyse(FIRST + LATER, reports__received_to=end, **SETTINGS)
    periods = analyse(FIRST + LATER, count__over_time="year", **SETTINGS)
    columns, asked = ["PRODUCT", "EVENT", "N", "N_SERIOUS", "E", "E_RGPS"], {"product": "VAX0 M0", "event": "Term 01"}
    assert_frame_equal(cut.scores.select(columns), then.scores.select(columns))
    assert_frame_equal(periods.scores.filter(SUBSET=f"to {end}").select(columns), then.scores.select(columns))
    expected = vaersmine.cases(then.path, **asked, columns="VAERS_ID,serious,terms")
    assert_frame_equal(vaersmine.cases(cut.path, **asked, columns=expected.columns), expected)
    assert_frame_equal(vaersmine.cases(periods.path, **asked, subset=f"to {end}", columns=expected.columns), expected)
    assert (
        sum(row["N"] for row in vaersmine.explain(periods.path, **asked, subset=f"to {end}")["strata"])
        == expected.height
    )
