"""What changed between two runs, as tables of pairs."""

import polars as pl

from vaersmine.columns import NOT_PROOF, STRENGTH_COLUMNS
from vaersmine.commands.terminal.console import say
from vaersmine.commands.terminal.pairs import pair_names
from vaersmine.commands.terminal.tables import say_cut_short, show_grid
from vaersmine.phrases import number

LISTS = {"CHANGE": "signals", "RGPS_ONLY_CHANGE": "RGPS_ONLY pairs"}
PARTS_OF_N = "N goes from old to new by reports added (+), deleted (-) and recoded (~)."
_CHANGES = ("new", "gone", "continuing")


def show_difference(pairs: pl.DataFrame, notes: list[str], most: int) -> None:
    for note in notes:
        say(note, "bold")
    say_counts(pairs)
    for column, name in LISTS.items():
        for change in _CHANGES:
            show_changes(f"{change.capitalize()} {name}", pairs.filter(pl.col(column) == change), column, most)
    show_changes("On neither list", pairs.filter(pl.all_horizontal(pl.col(*LISTS).is_null())), "CHANGE", most)
    say()
    say(PARTS_OF_N)
    say(NOT_PROOF)


def say_counts(pairs: pl.DataFrame) -> None:
    for column, name in LISTS.items():
        counts = ", ".join(f"{(pairs[column] == change).sum():,} {change}" for change in _CHANGES)
        say(f"{name[0].upper()}{name[1:]}: {counts}.")


def show_changes(title: str, pairs: pl.DataFrame, column: str, most: int | None) -> None:
    if pairs.is_empty():
        return
    candidates = ("ER05", *STRENGTH_COLUMNS) if column == "RGPS_ONLY_CHANGE" else STRENGTH_COLUMNS
    score = next(name for name in candidates if {f"{name}_OLD", f"{name}_NEW"} <= set(pairs.columns))
    rows = pairs.sort(
        pl.coalesce(f"{score}_NEW", f"{score}_OLD"), descending=True, nulls_last=True, maintain_order=True
    )[:most].to_dicts()
    figures = {"N old": "N_OLD", "+": "N_ADDED", "-": "N_DELETED", "~": "N_RECODED", "N new": "N_NEW"}
    figures |= {f"{score} old": f"{score}_OLD", "new": f"{score}_NEW"}
    say()
    say(title, "bold")
    show_grid(pair_names(rows), {header: [number(row[name]) for row in rows] for header, name in figures.items()})
    say_cut_short(len(rows), pairs.height)
