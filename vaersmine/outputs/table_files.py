"""A table as CSV, JSON, Parquet or a workbook: printed, or as a file whose suffix chooses the format."""

import io
import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from vaersmine.errors import VaersmineError
from vaersmine.paths import typed_path
from vaersmine.phrases import UNPRINTABLE, visible
from vaersmine.rundir import PathLike

_FORMULA_START = r"^(\s*[=+\-@＝＋－＠]|\t)"


def to_csv(table: pl.DataFrame, header: bool = True) -> bytes:
    """Text that a spreadsheet would run gets a leading apostrophe. Numbers are left alone."""
    table = with_lists_joined(table)
    texts = [_inert(column) for column in table.select(pl.col(pl.String))]
    file = io.BytesIO()
    if header:  # As a row, since two names may be alike once they are guarded.
        pl.DataFrame([_inert(pl.Series(table.columns)).to_list()], orient="row").write_csv(file, include_header=False)
    table.with_columns(texts).write_csv(file, include_header=False)
    return file.getvalue()


def with_lists_joined(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col(pl.List(pl.String)).list.join("; "))


def to_json(table: pl.DataFrame) -> bytes:
    table.write_json(file := io.BytesIO())
    file.write(b"\n")
    data = file.getvalue()
    if data.isascii() and b"\x7f" not in data:
        return data
    # JSON must escape only the first 32 control characters; a terminal obeys more.
    return re.sub(UNPRINTABLE, lambda found: f"\\u{ord(found[0]):04x}", data.decode()).encode()


def object_to_json(facts: Mapping[str, Any]) -> bytes:
    return f"{json.dumps(facts, indent=2, allow_nan=False)}\n".encode()


def object_to_csv(facts: Mapping[str, Any]) -> bytes:
    """One row. What is nested goes into its cell as JSON."""
    row = {name: json.dumps(value) if isinstance(value, list | dict) else value for name, value in facts.items()}
    return to_csv(pl.DataFrame([row]))


def visible_texts(texts: pl.Series) -> pl.Series:
    unprintable = texts.filter(texts.str.contains(UNPRINTABLE)).unique()
    return texts.replace({text: visible(text) for text in unprintable})


def _inert(texts: pl.Series) -> pl.Series:
    return visible_texts(texts).str.replace(_FORMULA_START, "'$1")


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
    from vaersmine.outputs.worksheets import Sheet, WorkbookWriter  # Slow to load.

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
