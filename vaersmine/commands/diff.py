"""diff: what changed between two runs."""

from functools import partial
from typing import Annotated

import polars as pl
from typer import Argument, Option

from vaersmine.columns import ADJUSTED_LIMIT, NOT_PROOF, STRENGTH_COLUMNS
from vaersmine.commands import options
from vaersmine.commands.interface import Answer, python_function, table_answer
from vaersmine.commands.terminal.console import say
from vaersmine.commands.terminal.scores import pair_names
from vaersmine.commands.terminal.tables import ROWS_IN_A_TABLE, say_cut_short, show_grid
from vaersmine.errors import warn
from vaersmine.phrases import number
from vaersmine.pipeline.changes import comparability_notes, pair_changes
from vaersmine.rundir import PathLike
from vaersmine.rundir.current_result import read_current
from vaersmine.rundir.reader import StoredRun

_LISTS = {"CHANGE": "signals", "RGPS_ONLY_CHANGE": "RGPS_ONLY pairs"}
_CHANGES = ("new", "gone", "continuing")


@python_function
def diff(
    old_run: Annotated[PathLike, Argument(metavar="OLD_RUN", help="The earlier run directory.")],
    new_run: Annotated[PathLike, Argument(metavar="NEW_RUN", help="The later one.")],
    *,
    all_pairs: Annotated[bool, Option("--all", help="Every pair, also those on no list in either run.")] = False,
    limit: options.Limit = None,
    columns: options.Columns = None,
    output: options.Output = None,
    force: options.Force = False,
) -> Answer[pl.DataFrame]:
    """What changed between two runs. It warns of lost reports, and of settings that differ.

    Returns
    -------
    polars.DataFrame
        A row for each pair that is a signal or RGPS_ONLY in either run.

    Examples
    --------
    >>> vaersmine.diff("demo-run", "demo-run")["CHANGE"].drop_nulls().unique().to_list()
    ['continuing']
    """

    def compare(old: StoredRun) -> tuple[pl.DataFrame, list[str]]:
        return read_current(new_run, "report", lambda new: (pair_changes(old, new), comparability_notes(old, new)))

    pairs, notes = read_current(old_run, "report", compare)
    warn(*notes)
    pairs = pairs if all_pairs else pairs.filter(pl.any_horizontal(pl.col(*_LISTS).is_not_null()))
    show = partial(_show_difference, pairs, ROWS_IN_A_TABLE if limit is None else limit)
    return table_answer(pairs, limit, columns, show=show, if_empty="Neither run lists a pair.").saved_to(output, force)


def _show_difference(pairs: pl.DataFrame, most: int) -> None:
    for column, name in _LISTS.items():
        counts = ", ".join(f"{(pairs[column] == change).sum():,} {change}" for change in _CHANGES)
        say(f"{name[0].upper()}{name[1:]}: {counts}.")
    for column, name in _LISTS.items():
        for change in _CHANGES:
            _show_changes(f"{change.capitalize()} {name}", pairs.filter(pl.col(column) == change), column, most)
    _show_changes("On neither list", pairs.filter(pl.all_horizontal(pl.col(*_LISTS).is_null())), "CHANGE", most)
    say()
    say("N goes from old to new by reports added (+), deleted (-) and recoded (~).")
    say(NOT_PROOF)


def _show_changes(title: str, pairs: pl.DataFrame, column: str, most: int | None) -> None:
    if pairs.is_empty():
        return
    candidates = (ADJUSTED_LIMIT, *STRENGTH_COLUMNS) if column == "RGPS_ONLY_CHANGE" else STRENGTH_COLUMNS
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
