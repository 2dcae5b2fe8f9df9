"""Tables as deflated columns, packed in order of need into the bytes that the page can spare.

scripts/data/table.js reads them.
"""

import base64
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from vaersmine.arrays import Ints
from vaersmine.outputs.table_files import visible_texts
from vaersmine.parallel import in_parallel, parallel_map

Json = dict[str, Any]
_SAMPLE_ROWS = 1000
# A large table packs tighter than a sample of it, by up to this factor.
_GAIN_OF_SIZE = 2
_DEFLATE_LEVEL = 4  # Twice as fast as the default, and nearly as tight.


class ByteBudget:
    """The bytes that are left. Each table may take a share of them, and what it does not need stays for the rest."""

    def __init__(self, size: int) -> None:
        self.left = size

    def fit(self, rows: pl.DataFrame, share: float, together: str | None = None) -> Json:
        """As many of the first rows as fit. A run of rows with one value of `together` is never cut in two."""
        allowed = self.left * share
        count = min(rows.height, _most_rows(rows, allowed))
        while True:
            if together and count < rows.height:
                run = rows[together].head(count + 1).rle_id()
                count = int((run < run[-1]).sum())
            packed = _pack(rows.head(count)) if count else {}
            size = _size(packed)
            if size <= allowed:
                self.left -= size
                return {"rows": count, "total": rows.height, **packed}
            count = int(count * 0.9 * allowed / size)

    def fit_each(self, tables: Sequence[pl.DataFrame], share: float, together: str | None = None) -> list[Json]:
        """The tables divide the share equally, and each passes on what it does not need."""
        floor = self.left * (1 - share)
        return [
            self.fit(rows, max(self.left - floor, 0) / (len(tables) - at) / max(self.left, 1), together)
            for at, rows in enumerate(tables)
        ]

    @contextmanager
    def keeping_back(self, size: int) -> Iterator[None]:
        self.left -= size
        yield
        self.left += size


def with_rounding(rows: pl.DataFrame) -> pl.DataFrame:
    """Scores to the digits that are shown, so that nothing is rounded twice."""
    return rows.with_columns(_rounded(column) for column in rows if column.dtype == pl.Float64)


def _rounded(scores: pl.Series) -> pl.Series:
    values = scores.to_numpy()
    size = np.abs(values)
    scale = np.select([size >= 100, size >= 10, size >= 0.1], [1.0, 10.0, 100.0], 1000.0)
    rounded = np.rint(values * scale) / scale
    tiny = np.flatnonzero((size < 0.001) & (size > 1e-300))
    rounded[tiny] = scores.gather(tiny).round_sig_figs(2).to_numpy()
    rounded[np.isinf(values)] = np.nan
    return pl.Series(scores.name, rounded, nan_to_null=True)


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since the end may tell two names apart."""
    return text if len(text) <= most else f"{text[: most * 3 // 4]}…{text[-most // 4 :]}"


def _most_rows(rows: pl.DataFrame, allowed: float) -> int:
    """A generous guess, which spares packing far more rows than could fit."""
    if rows.height <= 2 * _SAMPLE_ROWS:
        return rows.height
    sample = rows.slice(rows.height // 2, _SAMPLE_ROWS)
    return int(_GAIN_OF_SIZE * allowed * _SAMPLE_ROWS / _size(_pack(sample)))


def _size(packed: dict[str, bytes]) -> int:
    return sum(map(len, packed.values()))


def _pack(rows: pl.DataFrame) -> dict[str, bytes]:
    columns, planes = [], []
    for name, (values, codes) in zip(rows.columns, parallel_map(_as_codes, rows), strict=True):
        width = max(1, (int(codes.max()).bit_length() + 7) // 8)
        columns.append({"name": name, "bytes": width, "values": values})
        # Bytes of one rank are alike, so they deflate far better side by side.
        planes += [(codes >> (8 * rank)).astype(np.uint8).tobytes() for rank in range(width)]

    def header() -> bytes:
        text = json.dumps(columns, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
        return _deflated([text.encode()], zlib.Z_DEFAULT_STRATEGY)

    return dict(zip(("columns", "codes"), in_parallel(header, lambda: _deflated(planes, zlib.Z_RLE)), strict=True))


def _as_codes(column: pl.Series) -> tuple[list[Any] | None, Ints]:
    """Counts stand for themselves. Other values are listed once, and a code is a place in that list."""
    if column.dtype.is_integer() and not column.null_count() and (column >= 0).all():
        return None, column.to_numpy()
    if column.dtype in (pl.Date, pl.Null):
        column = column.cast(pl.String)
    values = column.unique(maintain_order=True)
    places = values.to_frame("value").with_row_index("code")
    codes = column.to_frame("value").join(places, on="value", nulls_equal=True, maintain_order="left")["code"]
    return (visible_texts(values) if values.dtype == pl.String else values).to_list(), codes.to_numpy()


def _deflated(parts: list[bytes], strategy: int) -> bytes:
    deflater = zlib.compressobj(_DEFLATE_LEVEL, strategy=strategy)
    # A new block for each part gives it a code of its own.
    blocks = (deflater.compress(part) + deflater.flush(zlib.Z_BLOCK) for part in parts)
    return base64.b64encode(b"".join(blocks) + deflater.flush())


PAIR = ["product", "event"]
Tables = dict[str, pl.DataFrame]
# Each table's share of the bytes that are left when its turn comes.
_SHARES = {
    "findings": 0.3,
    "watch": 0.1,
    "productTotals": 0.05,
    "eventTotals": 0.1,
    "interactions": 0.05,
    "triples": 0.05,
    "bySubset": 0.1,
    "earlier": 0.05,
    "details": 0.25,
    "productBreakdowns": 0.05,
    "breakdowns": 0.2,
    "periods": 0.25,
    "scores": 0.9,
}
TABLE_NAMES = [*_SHARES, "counts"]
# Rows that agree in this column are held together or not at all.
_TOGETHER = {"findings": "FINDING", "periods": "pair"}
# The named subsets together get this much of what the whole does. Their findings get as much as its own.
_SUBSETS_PART = 1 / 3
_BYTES_OF_A_COUNT = 1.5


class Fitted(NamedTuple):
    packed: Json
    fewest_held: int  # A pair that the page lacks has fewer reports than this. At 1, it was never reported.


def fit_tables(subsets: list[Tables], budget: ByteBudget) -> list[Fitted]:
    """The whole comes first in `subsets`. Pairs whose scores do not fit go into `counts`, with N alone."""
    packed: dict[str, list[Json]] = {}
    # Only a page that has every pair can tell "no signal" from "never reported".
    for_counts = min(int(_BYTES_OF_A_COUNT * subsets[0]["scores"].height), budget.left // 3)
    with budget.keeping_back(for_counts):
        for key, share in _SHARES.items():
            whole, *named = (tables.get(key, pl.DataFrame()) for tables in subsets)
            together, part = _TOGETHER.get(key), 1 if key == "findings" else _SUBSETS_PART
            of_named = budget.fit_each(named, share * part, together)
            packed[key] = [budget.fit(whole, share, together), *of_named]

    counts = [_counts(tables["scores"][held["rows"] :]) for tables, held in zip(subsets, packed["scores"], strict=True)]
    packed["counts"] = [budget.fit(counts[0], 1), *budget.fit_each(counts[1:], 1)]

    def fitted(at: int) -> Fitted:
        left_out = counts[at]["N"][packed["counts"][at]["rows"] :]
        tables = {key: parts[at] for key, parts in packed.items() if parts[at]["total"]}
        return Fitted(tables, left_out[0] + 1 if len(left_out) else 1)

    return [fitted(at) for at in range(len(subsets))]


def _counts(scores: pl.DataFrame) -> pl.DataFrame:
    return scores.select(*PAIR, "N", "STANDING").sort("N", *PAIR, descending=[True, False, False])
