"""Tables of pairs with their scores."""

from collections.abc import Sequence

import polars as pl

from vaersmine.columns import ALL, JUDGEMENT_COLUMNS, KEYS, strength_column
from vaersmine.commands.terminal.console import say
from vaersmine.commands.terminal.tables import say_cut_short, show_table
from vaersmine.methods import methods_of
from vaersmine.methods.score_rows import HAS_FEW_COMPARISONS, figures_in_rule
from vaersmine.outputs.pair_names import Row, event_name, product_name


def show_scores(rows: pl.DataFrame, rule: str, most: int, where_rest: str, asked: Sequence[str] = ()) -> None:
    """Rows of scores, with the `asked` columns, then those of the rule, then as many others as fit."""
    shown = rows.head(most)
    names = [*(["SUBSET"] if (shown["SUBSET"] != ALL).any() else []), "PRODUCT", "EVENT"]
    counts = ["N", *(["N_SERIOUS"] if shown["N_SERIOUS"].is_not_null().any() else [])]
    needed = [*counts, *(name for name in asked if name not in KEYS)]
    methods = methods_of(rows.columns)
    limits, estimates = [method.lower or method.estimate for method in methods], [method.estimate for method in methods]
    by_worth = [*figures_in_rule(rule, rows.schema), strength_column(rows.columns), "FIRST_SIGNAL", "PRR_B", "E"]
    by_worth += [*limits[:2], "EB05_YEAR", *estimates]
    optional = [name for name in dict.fromkeys(by_worth) if name not in needed]
    show_table(shown, [*names, *(name for name in rows.columns if name in (*needed, *optional))], optional)
    if few := shown.filter(HAS_FEW_COMPARISONS).height:
        which = "this pair" if shown.height == 1 else f"{few:,} of these"
        say(f"For {which} the comparison rests on little. {JUDGEMENT_COLUMNS['FEW_COMPARISONS']} (PRR_B).")
    say_cut_short(shown.height, rows.height, where_rest)


def pair_names(rows: Sequence[Row]) -> dict[str, list[str]]:
    """For `show_grid`."""
    subsets = {"SUBSET": [row["SUBSET"] for row in rows]} if any(row["SUBSET"] != ALL for row in rows) else {}
    return subsets | {"PRODUCT": [product_name(row) for row in rows], "EVENT": [event_name(row) for row in rows]}
