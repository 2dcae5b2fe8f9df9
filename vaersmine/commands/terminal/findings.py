"""Findings as a table: each lead, with its reason and the pairs that are folded under it."""

from collections.abc import Sequence

import polars as pl

from vaersmine.commands.terminal.tables import figures_of, show_grid
from vaersmine.outputs.pair_names import Row, event_name, product_name

_MOST_FOLDED, _MOST_SCORES = 3, 3


def show_findings(
    findings: pl.DataFrame, most: int, asked: pl.Series | None = None, scores: Sequence[str] = ()
) -> None:
    """The first `most` findings of one subset. Of the folded pairs, those that were `asked` for get a row too."""
    rows = first_findings(findings.with_columns(shown=pl.col("LEAD") | (False if asked is None else asked)), most)
    shown, folded = rows.filter("shown").to_dicts(), rows.filter(~pl.col("shown")).rows_by_key("FINDING", named=True)
    names = {
        "PRODUCT": [
            f"{row['FINDING']}. " * row["LEAD"] + "+ " * (not row["LEAD"]) + product_name(row) for row in shown
        ],
        "EVENT": [event_name(row) for row in shown],
    }
    figures = [name for name in dict.fromkeys(["N", "N_SERIOUS", *scores[:_MOST_SCORES]]) if rows[name].count()]
    if any(row["STANDING"] != "review" for row in shown):
        figures.append("STANDING")
    notes = [_note(row, folded.get(row["FINDING"], []) if row["LEAD"] else []) for row in shown]
    show_grid(names, figures_of(shown, figures), notes, left=["STANDING"])


def first_findings(findings: pl.DataFrame, most: int | None) -> pl.DataFrame:
    """All the rows of the first `most` findings."""
    return findings if most is None else findings.filter(pl.col("LEAD").cum_sum() <= most)


def _note(row: Row, folded: Sequence[Row]) -> str:
    def standing(pair: Row) -> str:
        return "" if pair["STANDING"] == row["STANDING"] else f" [{pair['STANDING']}]"

    events = [event_name(pair) + standing(pair) for pair in folded if pair["PRODUCT"] == row["PRODUCT"]]
    products = [product_name(pair) + standing(pair) for pair in folded if pair["PRODUCT"] != row["PRODUCT"]]
    lines = [
        row["WHY"],
        f"Your note: {row['NOTE']}" if row["NOTE"] else "",
        f"Largely on the same reports: {_some(events)}." if events else "",
        f"Also a signal, largely from these reports, for: {_some(products)}." if products else "",
    ]
    return "\n".join(filter(None, lines))


def _some(names: list[str]) -> str:
    """The first few names, joined by semicolons since they may hold commas."""
    more = [f"and {len(names) - _MOST_FOLDED:,} more"] * (len(names) > _MOST_FOLDED)
    return "; ".join([*names[:_MOST_FOLDED], *more])
