"""A script that wrote 0 in every empty cell also made unknown ages 0, which no single cell shows."""

import polars as pl

from vaersmine.sources.files.input_table import InputTable
from vaersmine.sources.files.typed_columns import FAULTS, TypedColumns

_DATA_NUMBERS = ("AGE_YRS", "CAGE_YR", "CAGE_MO", "NUMDAYS", "HOSPDAYS")
_DOSES = ("VAX_DOSE", "VAX_DOSE_SERIES")
_VAX_CODES = ("VAX_ROUTE", "VAX_SITE")
_CODES = ("STATE", "V_ADMINBY", "VAX_LOT", *_VAX_CODES)
_CAUSE = (
    '"0" may stand for an empty cell, since the file\'s empty cells were filled with 0. '
    "Leave them empty, or use the file as it was published."
)


def without_filled_zeros(table: InputTable, typed: TypedColumns) -> TypedColumns:
    """In such a table a code of 0 is empty, and a number that is 0 is a bad value."""
    frame = typed.frame
    doubted = [*(_DATA_NUMBERS if _data_is_filled(frame) else ()), *(_DOSES if _vax_is_filled(frame) else ())]
    if not doubted:
        return typed
    zeros = {name: _is_zero(frame[name]).arg_true() for name in (*doubted, *_CODES) if name in frame.columns}
    faults = [
        rows.to_frame("row").with_columns(
            column=pl.lit(name), message=pl.lit(f"{table.places([rows[0]])[0]}: {name} {_CAUSE}")
        )
        for name, rows in zeros.items()
        if name in doubted and len(rows)
    ]
    emptied = frame.with_columns(pl.when(~_is_zero(frame[name])).then(name).alias(name) for name in zeros)
    return TypedColumns(emptied, pl.concat([typed.faults, *(some.cast(pl.Schema(FAULTS)) for some in faults)]))


def _data_is_filled(frame: pl.DataFrame) -> bool:
    """As published, most reports have no CAGE_MO, no HOSPDAYS and no DIED."""
    if not {*_DATA_NUMBERS[:-1], "DIED"} <= set(frame.columns):
        return False
    if any(frame[name].has_nulls() for name in _DATA_NUMBERS if name in frame.columns):
        return False
    return not frame["DIED"].has_nulls() or ("HOSPDAYS" in frame.columns and _is_zero(frame["HOSPDAYS"]).any())


def _vax_is_filled(frame: pl.DataFrame) -> bool:
    codes = [frame[name] for name in _VAX_CODES if name in frame.columns]
    return not any(column.has_nulls() for column in codes) and any(_is_zero(column).any() for column in codes)


def _is_zero(column: pl.Series) -> pl.Series:
    if column.name in _CODES:
        return column.is_in(["0", "0.0", "0,0"])
    return column == (1 if column.name == "VAX_DOSE" else 0)  # It was read as one more than the doses before.
