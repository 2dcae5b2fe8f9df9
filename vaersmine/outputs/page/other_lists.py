"""The lists that are not of single pairs in one subset: subsets side by side, interactions and triples."""

import polars as pl

from vaersmine.columns import PAIR_KEYS
from vaersmine.outputs.page.item_names import ItemNames
from vaersmine.outputs.page.packed_tables import Json, with_rounding
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

_INTERACTIONS = {
    "ITEM1": "First",
    "ITEM2": "Second",
    "EVENT": "Event",
    "N12": "Reports",
    "E12": "Expected",
    "INTEB": "Interaction (INTEB)",
    "INT05": "Lower limit",
    "INT95": "Upper limit",
}
_TRIPLES = {
    "ITEM1": "First",
    "ITEM2": "Second",
    "ITEM3": "Third",
    "N": "Reports",
    "E": "Expected",
    "EBGM": "Ratio (EBGM)",
    "EB05": "Lower limit",
    "EB95": "Upper limit",
    "INTSS": "Beyond its pairs (INTSS)",
}


def side_by_side(wide: pl.DataFrame, names: ItemNames, subsets: int) -> pl.DataFrame:
    """Its columns of scores are in the order of the subsets."""
    scores = wide.drop(PAIR_KEYS).columns[:subsets]
    rows = wide.select(*PAIR_KEYS, *(pl.col(name).alias(f"subset {at}") for at, name in enumerate(scores)))
    return with_rounding(names.numbered(rows))


def combinations(run: StoredRun) -> dict[str, tuple[pl.DataFrame, Json]]:
    """The strongest interactions and triples of every subset, if the run has them, with how to show them."""
    interactions = (
        f"The strongest cases of two {run.words.product}s given together, against the stronger of the two alone. "
        "A lower limit above 1 means more reports than that one explains."
    )
    triples = (
        f"The strongest sets of two {run.words.product}s and an event, or of a {run.words.product} and two events. "
        "Above 1 in the last column, the pairs within the set do not explain it."
    )
    kinds = {
        "interactions": (Table.TOP_INTERACTIONS, _INTERACTIONS, interactions),
        "triples": (Table.TOP_TRIPLES, _TRIPLES, triples),
    }
    found = {}
    for key, (table, headings, meaning) in kinds.items():
        if run.has(table):
            rows = with_rounding(run.read(table))
            found[key] = rows, {"meaning": meaning, "shown": _shown(rows, headings)}
    return found


def _shown(rows: pl.DataFrame, headings: dict[str, str]) -> list[Json]:
    def kind(name: str) -> str:
        return "count" if rows[name].dtype.is_integer() else "score" if rows[name].dtype.is_float() else "text"

    return [{"name": name, "heading": heading, "kind": kind(name)} for name, heading in headings.items()]
