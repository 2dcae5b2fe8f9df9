"""A release whose follow-ups are known duplicates: CDC linked them, and here they get IDs of their own."""

import polars as pl

import vaersmine
from tests.support.real_data import read_kind

_ID_STEP = 10_000_000
LAST_YEAR_OF_FIT = 1995


def case_of(ids):
    """The VAERS_ID that CDC gave."""
    return ids % _ID_STEP


def ingest_unlinked(release, folder):
    """The run directory of `release`, read as if no report were a follow-up."""
    (folder / "dump").mkdir()
    for kind in ("DATA", "VAX", "SYMPTOMS"):
        rows = read_kind(sorted(release.glob("*.zip")), kind)
        own_id = pl.col("VAERS_ID") + (pl.col("ORDER").cast(pl.Int64) - 1) * _ID_STEP
        rows.with_columns(own_id).drop("ORDER").write_csv(folder / f"dump/1999VAERS{kind}.csv")
    vaersmine.ingest(folder / "dump", folder / "run", overrides={"ingest.narratives": False})
    return folder / "run"


def precision_and_recall(run_dir):
    """On the reports received after the years of the fit."""
    reports = pl.read_parquet(run_dir / "tables/reports.parquet").filter(pl.col("year") > LAST_YEAR_OF_FIT)
    right = (case_of(pl.col("duplicate_of")) == case_of(pl.col("VAERS_ID"))).alias("right")
    follow_ups = reports.filter(pl.col("VAERS_ID") >= _ID_STEP)
    return reports.select(right.mean()).item(), follow_ups.select(right.fill_null(False).mean()).item()
