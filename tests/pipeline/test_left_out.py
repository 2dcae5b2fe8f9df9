import pytest

from tests.support.dumps import Report


@pytest.mark.parametrize(("follow_ups", "only_a_follow_up"), [("first", [(5, "follow_up")]), ("merge", [])])
def test_each_case_that_is_not_counted_has_its_first_reason(analyse, follow_ups, only_a_follow_up):
    reports = [
        Report(1, ["A X"], ["p"]),
        Report(1, ["A X"], ["q"], order=2),
        Report(2, ["A X"], [], age=10),
        Report(2, ["A X"], ["p"], age=10, order=2),
        Report(3, ["A X"], ["p"], age=None),
        Report(4, [], ["p"]),
        Report(5, ["A X"], ["p"], order=2),
    ]
    run = analyse(reports, reports__where="age > 18", reports__follow_ups=follow_ups)
    expected = [(2, "filtered"), (3, "filter_unknown"), (4, "no_vaccine"), *only_a_follow_up]
    assert run.table("tables/left_out.parquet").rows() == expected
