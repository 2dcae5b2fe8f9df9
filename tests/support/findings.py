"""Reading a run's findings, and what must be true of any."""

import polars as pl

KEYS = ["SUBSET", "PRODUCT", "PRODUCT_KIND", "EVENT", "EVENT_KIND"]
STANDINGS = ["review", "doubted", "non-clinical", "decided"]


def findings_of(run):
    return pl.read_parquet(run.path / "findings.parquet")


def row_of(rows, pair, subset="all"):
    return rows.filter(PRODUCT=pair[0], EVENT=pair[1], SUBSET=subset).row(0, named=True)


def assert_well_formed(run):
    """Every candidate is there once, and the findings are numbered, led and ordered as the docs say."""
    rows, listed = findings_of(run), [run.signals.select(KEYS)]
    if (run.path / "rgps_only.parquet").exists():
        listed.append(pl.read_parquet(run.path / "rgps_only.parquet").select(KEYS))
    candidates = {key for key in pl.concat(listed).rows() if not key[0].startswith("to ")}
    assert sorted(rows.filter(pl.col("FOUND_BY") != "pattern").select(KEYS).rows()) == sorted(candidates)
    assert rows["WHY"].str.contains(r"\d").all()
    assert not rows["WHY"].str.contains(r"EB05|ER05|ERAM|PRR|_|None|nan\b").any()
    for subset in rows.partition_by("SUBSET"):
        assert subset["FINDING"].to_list() == subset["LEAD"].cum_sum().to_list()
        place = subset.with_columns(place=pl.col("STANDING").replace_strict(STANDINGS, range(4)))
        assert place.filter("LEAD")["place"].is_sorted()
        assert place.filter(pl.col("place") < pl.first("place").over("FINDING")).is_empty()
        assert subset.n_unique(["FINDING", "TITLE", "STORY"]) == subset["FINDING"].n_unique()
    assert rows.filter(STANDING="review")["DOUBTS"].is_null().all()
    assert rows.filter(STANDING="doubted")["DOUBTS"].is_not_null().all()
