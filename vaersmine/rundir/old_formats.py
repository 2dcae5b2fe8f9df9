"""Runs that earlier releases stored, given today's columns as they are read. Their files are never changed.

Format 1 is that of release 0.1.0, and format 2 that of 0.2.0 (commit 95f2bfa). To add a column to a stored table,
put a function that gives it to the old rows in `_UPGRADES`. To add a report or vaccine field that old runs cannot
have, name it in `_FIELDS_ADDED`. A new table needs nothing here: `StoredRun.require` tells the user how to get it.
"""

import shutil
from collections.abc import Callable
from pathlib import Path

import polars as pl

from vaersmine.columns import FINDING_TYPES
from vaersmine.fields import FAERS_FIELDS, REPORT_FIELDS, VACCINE_FIELDS
from vaersmine.rundir.table_names import NARRATIVES, Table
from vaersmine.sources.timing import with_timing


def _with_product_names(vaccines: pl.LazyFrame) -> pl.LazyFrame:
    from vaersmine.sources.vaers.layout import PRODUCT_NAMES

    return vaccines.select(**PRODUCT_NAMES)


def _with_rgps_g(scores: pl.LazyFrame) -> pl.LazyFrame:
    """RGPS's g was not stored. It follows from ERAM = (N + g) / (E_RGPS + g)."""
    if "ERAM" not in scores.collect_schema():
        return scores
    n, e, eram = pl.col("N"), pl.col("E_RGPS"), pl.col("ERAM")
    return scores.with_columns(G_RGPS=pl.when((eram - 1).abs() > 1e-9).then((n - eram * e) / (eram - 1)))


def _with_decoded_text(texts: pl.LazyFrame) -> pl.LazyFrame:
    """Narratives were stored as the published bytes, under the published column names."""
    from vaersmine.sources.vaers.layout import TEXT_COLUMNS

    decoded = {
        name: pl.col(column).map_batches(_decoded, pl.String, is_elementwise=True).replace("", None)
        for column, name in TEXT_COLUMNS.items()
    }
    return texts.select("VAERS_ID", pl.col("ORDER").fill_null(1), **decoded)


def _without_topics(events: pl.LazyFrame) -> pl.LazyFrame:
    codes = pl.List(pl.Int32)
    return events.with_columns(
        TOPIC=pl.lit(None, pl.String), members=pl.lit(None, codes), together=pl.lit(None, pl.List(codes))
    )


def _with_stories(findings: pl.LazyFrame) -> pl.LazyFrame:
    """Each finding was the story of one event, under the names of its lead."""
    rows = findings.with_columns(
        TITLE=pl.format("{}: {}", "PRODUCT", "EVENT").first().over("SUBSET", "FINDING"),
        STORY=pl.lit("event"),
        FOUND_BY=pl.when("PASSES").then(pl.lit("rule")).otherwise(pl.lit("rgps")),
    )
    present = rows.collect_schema()
    return rows.with_columns(
        pl.lit(None).cast(kind).alias(name) for name, kind in FINDING_TYPES.items() if name not in present
    )


def _without_nan(rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows.with_columns(pl.col(pl.Float64).fill_nan(None))


def _decoded(raw: pl.Series) -> pl.Series:
    import pyarrow as pa

    from vaersmine.sources.files.cells import decode_column

    pieces = [raw.slice(start, 1 << 14).to_arrow().cast(pa.binary()) for start in range(0, len(raw), 1 << 14)]
    return pl.Series(pa.chunked_array(list(map(decode_column, pieces)), pa.string()))


# For each format, how a table of the format before it gets what that format added.
_UPGRADES: dict[int, dict[str, Callable[[pl.LazyFrame], pl.LazyFrame]]] = {
    2: {
        Table.REPORTS: with_timing,
        Table.VACCINES: _with_product_names,
        Table.SCORES: _with_rgps_g,
        NARRATIVES: _with_decoded_text,
    },
    3: {
        Table.PRODUCTS: lambda products: products.with_columns(CLASS="PRODUCT", LABEL="PRODUCT"),
        Table.EVENTS: _without_topics,
        Table.FINDINGS: _with_stories,
        Table.DECISIONS: lambda decisions: decisions.with_columns(INHERITED=False),
        Table.INTERACTIONS: _without_nan,
        Table.TOP_INTERACTIONS: _without_nan,
    },
}
# For each format, the fields that a run of an earlier one may lack although its input has them.
_FIELDS_ADDED: dict[int, list[str]] = {
    2: [name for name in (*REPORT_FIELDS, *VACCINE_FIELDS) if name not in FAERS_FIELDS],
}


def upgrade(table: str, rows: pl.LazyFrame, stored_format: int) -> pl.LazyFrame:
    """Give today's columns to a `Table`, or to `NARRATIVES`, that was written in `stored_format`."""
    for version, upgrades in _UPGRADES.items():
        if version > stored_format and table in upgrades:
            rows = upgrades[table](rows)
    return rows


def fields_added_since(stored_format: int) -> list[str]:
    return [name for version, names in _FIELDS_ADDED.items() if version > stored_format for name in names]


_WORK = ".vaersmine-work"


def settle_links(folder: Path) -> None:
    """A writer of format 1 that was killed may have left the results as links into its work folder."""
    if not (folder / _WORK).exists():
        return
    names = folder / _WORK / "names"
    for name in names.read_text().splitlines() if names.exists() else ():
        link = folder / name
        if link.is_symlink() and _WORK in link.readlink().parts:
            if link.exists():
                link.resolve().replace(link)
            else:
                link.unlink()
    shutil.rmtree(folder / _WORK)
