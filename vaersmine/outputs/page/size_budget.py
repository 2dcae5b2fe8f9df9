"""Which table gets how much of the page. They are packed in order of need, so what is left out matters least."""

from typing import NamedTuple

import polars as pl

from vaersmine.outputs.page.packed_tables import ByteBudget, Json
from vaersmine.outputs.page.pair_tables import PAIR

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
