"""query: the scores of any pairs, signals or not."""

from typing import Annotated

import polars as pl
from typer import Option

from vaersmine.columns import FINDING_COLUMNS, PAIR_KEYS, SCORE_COLUMNS
from vaersmine.commands import options
from vaersmine.commands.interface import Answer, as_list, find_columns, lookup, table_answer
from vaersmine.commands.selection import Selection, find_subset, select
from vaersmine.commands.terminal.scores import show_scores
from vaersmine.commands.terminal.tables import MORE, ROWS_IN_A_TABLE
from vaersmine.errors import warn
from vaersmine.methods.score_rows import strongest_first
from vaersmine.names import quoted
from vaersmine.outputs.wording import among_counted
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

_TERM_KIND = "TERM_KIND"  # It is worked out only where it is named.
EPILOG = options.glossary(
    "Columns for --where, --sort and --columns", SCORE_COLUMNS | {_TERM_KIND: FINDING_COLUMNS[_TERM_KIND]}
)


@lookup("score")
def query(
    run: StoredRun,
    *,
    product: options.Products = None,
    event: options.Events = None,
    kind: options.Kind = None,
    subset: options.Subset = None,
    where: Annotated[str | None, Option(metavar="SQL", help='A condition, such as "N >= 3 AND PRR > 2".')] = None,
    sort: Annotated[str | None, Option(metavar="COLUMN", help="Highest first, or names from A to Z.")] = None,
    ascending: Annotated[bool, Option("--ascending", help="Lowest first.")] = False,
    limit: options.Limit = None,
    columns: options.Columns = None,
    output: options.Output = None,
    force: options.Force = False,
) -> Answer[pl.DataFrame]:
    """The scores of any pairs, signals or not.

    Returns
    -------
    polars.DataFrame
        The matching rows of scores.parquet.

    Examples
    --------
    >>> vaersmine.query("demo-run", product="quietvax", event="fainting", columns="PRODUCT,EVENT,N").rows()
    [('QUIETVAX (FAKE)', 'Fainting', 88)]
    """
    scores, condition = run.scan(Table.SCORES), None
    asked = " ".join([where or "", sort or "", *as_list(columns)]).upper()
    if _TERM_KIND in asked:
        scores = _with_term_kinds(run, scores)
    if where is not None:
        from vaersmine.sql import parse_condition

        condition = parse_condition(where, scores.collect_schema(), "--where")
        warn(*condition.unmatched(scores))
    # SQL that names SUBSET chooses the subsets itself.
    chosen = find_subset(run, subset)
    if subset is not None or not (condition and "SUBSET" in condition.columns):
        scores = scores.filter(SUBSET=chosen.name)
    passing = condition.keep if condition else pl.LazyFrame.collect
    named = select(run, product, event, kind=kind, rows=scores, passing=passing)
    if condition:
        warn(*condition.unjudged(named.keep(scores)))
    rows = strongest_first(passing(named.keep(scores)))

    order = find_columns(sort, rows.columns, "--sort") or []
    if order:
        descending = [rows.schema[column] != pl.String and not ascending for column in order]
        rows = rows.sort(order, descending=descending, nulls_last=True, maintain_order=True)
    elif ascending:
        rows = rows.reverse()

    def show() -> None:
        named_columns = [*(condition.columns if condition else []), *order]
        show_scores(rows, run.settings.report.rule, ROWS_IN_A_TABLE if limit is None else limit, MORE, named_columns)

    if_empty = "No pair matches." if condition else _no_report(named, chosen)
    return table_answer(rows, limit, columns, show=show, if_empty=if_empty).saved_to(output, force)


def _with_term_kinds(run: StoredRun, scores: pl.LazyFrame) -> pl.LazyFrame:
    from vaersmine.review.term_kinds import with_term_kinds

    pairs = scores.select(*PAIR_KEYS, "^SOC$").unique().collect()
    kinds = with_term_kinds(pairs, run).select(*PAIR_KEYS, _TERM_KIND)
    return scores.join(kinds.lazy(), PAIR_KEYS, "left", maintain_order="left")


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
