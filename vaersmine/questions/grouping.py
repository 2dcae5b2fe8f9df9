"""The strata within which sets of cases are compared, and the values of a field that they are split by."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from vaersmine.arrays import Ints
from vaersmine.rundir.cases import age_band, band_names
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

UNKNOWN = "unknown"


def run_strata(run: StoredRun, without: Collection[str]) -> tuple[list[str], Ints]:
    """The fields of the run's strata less `without`, and each counted case's stratum by them."""
    table = run.codes.strata
    fields = [name for name in run.manifest.strata if name not in without]
    stored = run.scan(Table.CASES).select("stratum").collect().to_series().to_numpy()
    return fields, group_codes(table.select(fields), table.height)[stored]


def group_codes(columns: pl.DataFrame, height: int) -> Ints:
    """A number from 0 for each distinct row, in the order of the values, with the unknown ones last."""
    return number_rows(columns)[1] if columns.width else np.zeros(height, np.int32)


def with_age_bands(rows: pl.DataFrame, bands: Sequence[float]) -> pl.DataFrame:
    if "age" not in rows.columns:
        return rows
    names = band_names(bands)
    return rows.with_columns(age_band(bands).replace_strict(range(len(names)), names, return_dtype=pl.Enum(names)))


def number_values(values: pl.DataFrame) -> tuple[pl.Series, Ints]:
    """The name of each distinct row, in their natural order, and each row's place among those."""
    distinct, place = number_rows(values)
    names = distinct.select(pl.concat_str(pl.all().cast(pl.String).fill_null(UNKNOWN), separator=",")).to_series()
    return names, place


def number_rows(columns: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
    """The distinct rows in order, with the unknown ones last, and each row's place among them."""
    rows, keys = columns.lazy(), columns.columns
    groups = rows.unique().collect(engine="streaming").sort(keys, nulls_last=True)
    coded = rows.join(groups.lazy().with_row_index(" code"), keys, nulls_equal=True, maintain_order="left")
    return groups, coded.select(pl.col(" code").cast(pl.Int32)).collect(engine="streaming").to_series().to_numpy()
