"""query: the scores of any pairs, signals or not."""

from dataclasses import dataclass
from typing import Annotated

import polars as pl
from typer import Option

from vaersmine.columns import SCORE_COLUMNS
from vaersmine.commands import options
from vaersmine.commands.arguments import Count, Names, find_columns, narrowed, python_function
from vaersmine.commands.selection import Selection, find_subset, select
from vaersmine.commands.terminal.pairs import show_scores
from vaersmine.commands.terminal.tables import MORE, ROWS_IN_A_TABLE, Format, print_rows
from vaersmine.methods.score_rows import strongest_first
from vaersmine.names import quoted
from vaersmine.notices import warn
from vaersmine.outputs.pair_names import among_counted
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun, read_current
from vaersmine.rundir.table_names import Table

EPILOG = options.glossary("Columns for --where, --sort and --columns", SCORE_COLUMNS)


@dataclass(frozen=True)
class _Question:
    product: Names | None
    event: Names | None
    kind: str | None
    subset: str | None
    where: str | None
    sort: str | None
    ascending: bool


@dataclass(frozen=True)
class _Answer:
    rows: pl.DataFrame
    columns_asked: list[str]  # Those that the question named, which a short table should show.
    rule: str
    if_empty: str


@python_function
def query(
    run_dir: PathLike = DEFAULT_RUN_DIR,
    *,
    product: Names | None = None,
    event: Names | None = None,
    kind: str | None = None,
    subset: str | None = None,
    where: str | None = None,
    sort: str | None = None,
    ascending: bool = False,
    limit: Count | None = None,
    columns: Names | None = None,
) -> pl.DataFrame:
    """The scores of any pairs, signals or not.

    Parameters
    ----------
    run_dir : path
        A run directory, or a history.
    product, event : str or list of str, optional
        Names, or parts of names. Several mean any of them.
    kind : str, optional
        An EVENT_KIND.
    subset : str, optional
        A named subset or a period. By default "all", unless `where` names SUBSET.
    where : str, optional
        An SQL condition on the score columns.
    sort : str, optional
        A column, highest first. By default the strongest pairs come first.
    ascending : bool
        Lowest first.
    limit : int, optional
        At most this many rows.
    columns : str or list of str, optional
        Only these columns.

    Returns
    -------
    polars.DataFrame
        The matching rows of scores.parquet.

    Examples
    --------
    >>> vaersmine.query("demo-run", product="quietvax", event="fainting", columns="PRODUCT,EVENT,N").rows()
    [('QUIETVAX (FAKE)', 'Fainting', 88)]
    """
    rows = _ask(run_dir, _Question(product, event, kind, subset, where, sort, ascending)).rows
    return narrowed(rows, columns, limit)


def command(
    product: options.Products = None,
    event: options.Events = None,
    kind: options.Kind = None,
    subset: options.SubsetName = None,
    where: Annotated[str | None, Option(metavar="SQL", help='A condition, such as "N >= 3 AND PRR > 2".')] = None,
    sort: Annotated[str | None, Option(metavar="COLUMN", help="Highest first, or names from A to Z.")] = None,
    ascending: Annotated[bool, Option("--ascending", help="Lowest first.")] = False,
    columns: options.Columns = None,
    limit: options.Limit = None,
    format: options.OutputFormat = Format.table,
    run_dir: options.RunDir = DEFAULT_RUN_DIR,
) -> None:
    answer = _ask(run_dir, _Question(product, event, kind, subset, where, sort, ascending))
    chosen = find_columns(columns, answer.rows.columns)
    if format == Format.table and not chosen and not answer.rows.is_empty():
        show_scores(answer.rows, answer.rule, ROWS_IN_A_TABLE if limit is None else limit, MORE, answer.columns_asked)
    else:
        print_rows(answer.rows, format, limit=limit, columns=chosen, if_empty=answer.if_empty)


def _ask(run_dir: PathLike, question: _Question) -> _Answer:
    return read_current(run_dir, "score", lambda run: _answer(run, question))


def _answer(run: StoredRun, question: _Question) -> _Answer:
    scores, where = run.scan(Table.SCORES), None
    if question.where is not None:
        from vaersmine.sql import parse_condition

        where = parse_condition(question.where, run.score_columns, "--where")
        warn(*where.unmatched(scores))
    # SQL that names SUBSET chooses the subsets itself.
    subset = find_subset(run, question.subset)
    if question.subset is not None or not (where and "SUBSET" in where.columns):
        scores = scores.filter(SUBSET=subset.name)
    passing = where.keep if where else pl.LazyFrame.collect
    named = select(run, question.product, question.event, kind=question.kind, rows=scores, passing=passing)
    if where:
        warn(*where.unjudged(named.keep(scores)))
    rows = strongest_first(passing(named.keep(scores)))

    sort = find_columns(question.sort, rows.columns, "--sort") or []
    if sort:
        descending = [rows.schema[column] != pl.String and not question.ascending for column in sort]
        rows = rows.sort(sort, descending=descending, nulls_last=True, maintain_order=True)
    elif question.ascending:
        rows = rows.reverse()
    if_empty = "No pair matches." if where else _no_report(named, subset)
    return _Answer(rows, [*(where.columns if where else []), *sort], run.settings.report.rule, if_empty)


def _no_report(named: Selection, subset: Subset) -> str:
    counted = None if named.events is None else named.events.filter(~pl.col("excluded"))
    if counted is not None and counted.is_empty():
        return "An excluded event has no scores."
    sides = [
        quoted(items[column].unique(maintain_order=True).to_list(), most=3)
        for items, column in ((named.products, "PRODUCT"), (counted, "EVENT"))
        if items is not None
    ]
    if not sides:
        return f'The subset "{subset.name}" has no reports.'
    return (
        f"No report has {' together with '.join(sides)}, {among_counted(subset)}. So N is 0, and there are no scores."
    )
