"""The thresholds that all checks on the reports share, tried on late reports."""

from datetime import date, timedelta

import polars as pl
import pytest

from tests.support.analysis import run_on
from tests.support.dumps import Report, random_reports
from tests.support.findings import findings_of, row_of

# The event, its reports, how many of them came after how many days, and the verdict. The rule is N >= 7 OR N <= 4.
CASES = [
    ("Under a third", 10, 3, 366, None),
    ("A third that stands", 12, 4, 366, "CAUTIONS"),
    ("A third that falls", 9, 3, 366, "DOUBTS"),
    ("Just a year", 9, 9, 365, None),
    ("Three left", 9, 6, 366, "CAUTIONS"),
    ("Two left", 9, 7, 366, "DOUBTS"),
    ("None left", 9, 9, 366, "DOUBTS"),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    reports = random_reports(300)
    for event, n, late, days, _ in CASES:
        for i in range(n):
            received = date(2019, 1, 1) + timedelta(days=40 * i + len(reports) % 7)
            given = received - timedelta(days=days if i < late else 20)
            cells = {"VAX_DATE": f"{given:%m/%d/%Y}"}
            reports.append(Report(len(reports) + 1, ["NEW N"], [event], age=20 + 3 * i, received=received, cells=cells))
    rule = "PRODUCT = 'NEW N' AND (N >= 7 OR N <= 4)"
    return run_on(tmp_path_factory.mktemp("late"), reports, score__methods="mgps", report__rule=rule)


@pytest.mark.parametrize(("event", "n", "late", "days", "verdict"), CASES)
def test_the_verdict(run, event, n, late, days, verdict):
    row = row_of(findings_of(run), ("NEW N", event))
    assert [column for column in ("DOUBTS", "CAUTIONS") if "late" in (row[column] or "")] == [verdict] * bool(verdict)
    views = pl.read_parquet(run.path / "tables/finding_views.parquet").filter(EVENT=event, VIEW="without late")
    assert views.select("N", "E").rows() == [(n - late, row["E"])] * bool(verdict)
