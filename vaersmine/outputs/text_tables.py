"""Tables as CSV and JSON."""

import io
import json
import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from vaersmine.phrases import UNPRINTABLE, visible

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
