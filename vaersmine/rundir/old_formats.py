"""Runs of earlier format versions, given today's layout and columns as they are read."""

import shutil
from pathlib import Path

import polars as pl

from vaersmine.rundir.table_names import Table
from vaersmine.sources.timing import with_timing
from vaersmine.sources.vaers.header import TEXT_COLUMNS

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


# The tables of format 1, given today's columns as they are read. That format knew only VAERS.


def upgrade_ingested(table: Table, rows: pl.LazyFrame) -> pl.LazyFrame:
    if table == Table.REPORTS:
        return with_timing(rows)
    if table == Table.VACCINES:
        from vaersmine.sources.vaers.layout import PRODUCT_NAMES

        return rows.select(**PRODUCT_NAMES)
    return rows


def upgrade_scores(scores: pl.LazyFrame) -> pl.LazyFrame:
    """RGPS's g was not stored. It follows from ERAM = (N + g) / (E_RGPS + g)."""
    if "ERAM" not in scores.collect_schema():
        return scores
    n, e, eram = pl.col("N"), pl.col("E_RGPS"), pl.col("ERAM")
    return scores.with_columns(G_RGPS=pl.when((eram - 1).abs() > 1e-9).then((n - eram * e) / (eram - 1)))


def upgrade_narratives(texts: pl.LazyFrame) -> pl.LazyFrame:
    """They were stored as the bytes that were published."""
    decoded = {
        name: pl.col(column).map_batches(_decoded, pl.String, is_elementwise=True).replace("", None)
        for column, name in TEXT_COLUMNS.items()
    }
    return texts.select("VAERS_ID", pl.col("ORDER").fill_null(1), **decoded)


def _decoded(raw: pl.Series) -> pl.Series:
    import pyarrow as pa

    from vaersmine.sources.files.decoding import decode_column

    pieces = [raw.slice(start, 1 << 14).to_arrow().cast(pa.binary()) for start in range(0, len(raw), 1 << 14)]
    return pl.Series(pa.chunked_array(list(map(decode_column, pieces)), pa.string()))
