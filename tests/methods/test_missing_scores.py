"""A score that does not exist is null. NaN would sort above every number."""

import polars as pl
import pytest

from tests.support.analysis import run_on
from tests.support.dumps import Report, random_reports
from vaersmine.methods import METHODS


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Two vaccines are given together only to infants, and only adults have the event that both are reported with."""
    adults = [Report(1000 + i, [f"ADULT{i % 2} M"], ["Adults only"], age=40) for i in range(60)]
    infants = [Report(2000 + i, ["ADULT0 M", "ADULT1 M"], ["Infants only"], age=1) for i in range(30)]
    return run_on(
        tmp_path_factory.mktemp("missing"),
        [*random_reports(300), *adults, *infants],
        score__methods=list(METHODS),
        score__interactions=True,
        score__stratified_prr=True,
        count__dimensions=3,
        count__over_time="year",
        count__subsets={"infants": "age < 2", "nobody": "age > 200"},
    )


def test_no_stored_column_holds_nan(run, demo_run):
    tables = [*run.path.rglob("*.parquet"), *demo_run.path.rglob("*.parquet")]
    assert len(tables) > 50
    floats = ((path.name, column) for path in tables for column in pl.read_parquet(path) if column.dtype.is_float())
    assert [(table, column.name) for table, column in floats if column.is_nan().any()] == []


def test_an_interaction_with_nothing_expected_has_no_score_and_is_not_among_the_strongest(run):
    row = run.table("interactions.parquet").filter(SUBSET="all", EVENT="Adults only")
    assert row.select("N12", "E12", "INTRR", "INTEB", "INT05", "INT95").rows() == [(0, 0, None, None, None, None)]
    strongest = run.table("tables/top_interactions.parquet").filter(SUBSET="all")["EVENT"]
    assert "Infants only" in strongest
    assert "Adults only" not in strongest
