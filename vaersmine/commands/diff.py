"""diff: what changed between two runs."""

from pathlib import Path
from typing import Annotated

import polars as pl
from typer import Argument, Option

from vaersmine.commands import options
from vaersmine.commands.arguments import Count, Names, find_columns, narrowed, python_function
from vaersmine.commands.terminal.changes import show_difference
from vaersmine.commands.terminal.tables import ROWS_IN_A_TABLE, Format, print_rows
from vaersmine.notices import warn
from vaersmine.pipeline.changes import Difference, compare
from vaersmine.rundir import PathLike
from vaersmine.rundir.reader import read_current


@python_function
def diff(
    old_run: PathLike,
    new_run: PathLike,
    *,
    all_pairs: bool = False,
    limit: Count | None = None,
    columns: Names | None = None,
) -> pl.DataFrame:
    """What changed between two runs. It warns of lost reports, and of settings that differ.

    Parameters
    ----------
    old_run, new_run : path
        Run directories.
    all_pairs : bool
        Every pair, also those on no list in either run.
    limit : int, optional
        At most this many rows.
    columns : str or list of str, optional
        Only these columns.

    Returns
    -------
    polars.DataFrame
        A row for each pair that is a signal or RGPS_ONLY in either run.

    Examples
    --------
    >>> vaersmine.diff("demo-run", "demo-run")["CHANGE"].drop_nulls().unique().to_list()
    ['continuing']
    """
    difference = _compare(old_run, new_run)
    warn(*difference.notes)
    pairs = difference.pairs if all_pairs else difference.listed
    return narrowed(pairs, columns, limit)


def command(
    old_run: Annotated[Path, Argument(metavar="OLD_RUN")],
    new_run: Annotated[Path, Argument(metavar="NEW_RUN")],
    all_pairs: Annotated[bool, Option("--all", help="Every pair, also those on no list in either run.")] = False,
    columns: options.Columns = None,
    limit: options.Limit = None,
    format: options.OutputFormat = Format.table,
) -> None:
    difference = _compare(old_run, new_run)
    pairs = difference.pairs if all_pairs else difference.listed
    chosen = find_columns(columns, pairs.columns)
    if format == Format.table and not chosen:
        show_difference(pairs, difference.notes, ROWS_IN_A_TABLE if limit is None else limit)
    else:
        warn(*difference.notes)
        print_rows(pairs, format, limit=limit, columns=chosen, if_empty="Neither run lists a pair.")


def _compare(old_run: PathLike, new_run: PathLike) -> Difference:
    return read_current(old_run, "report", lambda old: read_current(new_run, "report", lambda new: compare(old, new)))
