"""A look-up's table as a file, whose suffix chooses the format."""

import io
import os
from collections.abc import Callable

import polars as pl

from vaersmine.errors import VaersmineError
from vaersmine.outputs.text_tables import to_csv, to_json, with_lists_joined
from vaersmine.outputs.worksheets import Sheet, WorkbookWriter
from vaersmine.paths import typed_path
from vaersmine.rundir import PathLike

_MOST_SHEET_ROWS = 2**20 - 1


def save_table(rows: pl.DataFrame, output: PathLike, force: bool) -> None:
    """The file is whole or as it was."""
    path = typed_path(output)
    if (make := _FORMATS.get(path.suffix.lower())) is None:
        raise VaersmineError(f"-o: {path.name} does not say which format to write. End it in {', '.join(_FORMATS)}.")
    if os.path.lexists(path) and not force:
        raise VaersmineError(f"{path} exists. Choose another name, or overwrite it with --force.")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        try:
            draft.write_bytes(make(rows))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise VaersmineError(f"Cannot write to {path}: {error.strerror}.") from None


def _to_parquet(rows: pl.DataFrame) -> bytes:
    rows.write_parquet(file := io.BytesIO())
    return file.getvalue()


def _to_workbook(rows: pl.DataFrame) -> bytes:
    if rows.height > _MOST_SHEET_ROWS:
        raise VaersmineError(f"A worksheet holds {_MOST_SHEET_ROWS:,} rows, and there are {rows.height:,}. Use .csv.")
    writer = WorkbookWriter("Table")
    writer.add_list(Sheet("Table", with_lists_joined(rows).cast({pl.Categorical: pl.String, pl.Null: pl.Float64})))
    return writer.finish()


_FORMATS: dict[str, Callable[[pl.DataFrame], bytes]] = {
    ".csv": to_csv,
    ".json": to_json,
    ".parquet": _to_parquet,
    ".xlsx": _to_workbook,
}
