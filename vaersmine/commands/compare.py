"""compare: two sets of reports side by side, for every event."""

from dataclasses import dataclass, replace
from typing import Annotated

import polars as pl
from typer import Option

from vaersmine.commands import options
from vaersmine.commands.arguments import Count, Names, as_list, find_columns, python_function
from vaersmine.commands.selection import find_products, find_subset, select_for_products
from vaersmine.commands.terminal.console import heading, say, show_labelled, tell
from vaersmine.commands.terminal.ratios import show_events, show_values_of_events
from vaersmine.commands.terminal.tables import ROWS_IN_A_TABLE, Format, print_rows, say_cut_short
from vaersmine.phrases import counted, counted_reports, listed
from vaersmine.questions.compare import Comparison, compare_sets
from vaersmine.questions.counted_cases import CaseSet, CountedCases
from vaersmine.questions.ratio_rows import FEWEST_REPORTS, NOT_RISKS, only_events, usual_columns
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.reader import StoredRun, read_current

_ROWS_FOR_A_VALUE = 8


@dataclass(frozen=True)
class _Question:
    product: Names
    versus: Names | None
    where: str | None
    versus_where: str | None
    event: Names | None
    by: str | None
    kind: str | None
    subset: str | None


@python_function
def compare(
    run_dir: PathLike = DEFAULT_RUN_DIR,
    *,
    product: Names,
    versus: Names | None = None,
    where: str | None = None,
    versus_where: str | None = None,
    event: Names | None = None,
    by: str | None = None,
    kind: str | None = None,
    subset: str | None = None,
    limit: Count | None = None,
    columns: Names | None = None,
) -> pl.DataFrame:
    """The share of reports that have each event, in one set of reports against another.

    A comparison of reports is no comparison of risks.

    Parameters
    ----------
    run_dir, kind, subset, limit, columns
        As for `query`.
    product : str or list of str
        One side is the reports with any of these for which `where` is true.
    versus : str or list of str, optional
        The other side's products. By default the same ones if `versus_where` is given, or else all others.
    where, versus_where : str, optional
        SQL conditions on report and vaccine fields. Without `versus_where`, `where` holds for both sides.
    event : str or list of str, optional
        Show only these events. Q_VALUE stays that of the whole comparison.
    by : str, optional
        A field. There is then a comparison within each of its values.

    Returns
    -------
    polars.DataFrame
        A row for each event that either side has, highest PRR025 first. PRR is Mantel-Haenszel over the run's
        strata, with the variance of Greenland and Robins (1985), doi:10.2307/2530643.

    Examples
    --------
    >>> vaersmine.compare("demo-run", product="quietvax", event="fainting")["N"].item()
    88
    """
    rows = _ask(run_dir, _Question(product, versus, where, versus_where, event, by, kind, subset)).rows
    return rows.select(find_columns(columns, rows.columns) or usual_columns(rows))[:limit]


def command(
    product: Annotated[list[str], options.PRODUCT],
    versus: options.Versus = None,
    where: options.FieldCondition = None,
    versus_where: Annotated[
        str | None, Option(metavar="SQL", help="The other side's condition. [default: --where]")
    ] = None,
    event: options.Events = None,
    by: Annotated[str | None, Option(metavar="FIELD", help="Compare within each value of a field.")] = None,
    kind: options.Kind = None,
    subset: options.SubsetName = None,
    columns: options.Columns = None,
    limit: options.Limit = None,
    format: options.OutputFormat = Format.table,
    run_dir: options.RunDir = DEFAULT_RUN_DIR,
) -> None:
    answer = _ask(run_dir, _Question(product, versus, where, versus_where, event, by, kind, subset))
    chosen = find_columns(columns, answer.rows.columns)
    sides = [counted_reports(n, words) for n, words in zip(answer.reports, answer.sides, strict=True)]
    if_empty = "Neither side has a report of that event."
    if format != Format.table:
        tell(f"{sides[0]}, versus {sides[1]}. {NOT_RISKS}")
        print_rows(answer.rows, format, limit=limit, columns=chosen or usual_columns(answer.rows), if_empty=if_empty)
        return
    show_labelled(zip(("Compared", "Versus"), sides, strict=True))
    if chosen or answer.rows.is_empty():
        print_rows(answer.rows, format, limit=limit, columns=chosen, if_empty=if_empty)
    else:
        _show_table(answer, limit, every_row=bool(event))
    say()
    within = f", within {listed(answer.strata)}" if answer.strata else ""
    say(f"PRR is an event's share of the first side's reports over its share of the other's{within}. {NOT_RISKS}")


def _ask(run_dir: PathLike, question: _Question) -> Comparison:
    return read_current(run_dir, "score", lambda run: _answer(run, question))


def _answer(run: StoredRun, question: _Question) -> Comparison:
    cases = CountedCases(run, find_subset(run, question.subset))
    products, events = select_for_products(run, question.product, question.event, question.kind, cases.reported_pairs())
    side = cases.define(products, question.where)
    by = None if question.by is None else cases.find_field(question.by, "--by")
    found = compare_sets(cases, side, _other_side(cases, side, question), by)
    return replace(found, rows=only_events(found.rows, events))


def _other_side(cases: CountedCases, side: CaseSet, question: _Question) -> CaseSet:
    products = find_products(cases.run, as_list(question.versus)) if as_list(question.versus) else None
    if question.versus_where is not None:
        return cases.define(side.products if products is None else products, question.versus_where, "--versus-where")
    return replace(side, others=True) if products is None else replace(side, products=products)


def _show_table(answer: Comparison, limit: int | None, every_row: bool) -> None:
    rows = answer.rows
    if answer.by and every_row:
        say()
        show_values_of_events(shown := rows.head(ROWS_IN_A_TABLE if limit is None else limit), answer.by)
        say_cut_short(shown.height, rows.height)
        return
    groups = rows.partition_by("VALUE") if answer.by else [rows]
    for group in groups:
        if answer.by:
            value, reports, versus = group.select("VALUE", "REPORTS", "REPORTS_VERSUS").row(0)
            heading(f"{answer.by} {value}: {counted(reports, 'report')} versus {versus:,}")
        else:
            say()
        most = (_ROWS_FOR_A_VALUE if answer.by else ROWS_IN_A_TABLE) if limit is None else limit
        # One or two reports against none give huge ratios, which would fill the screen.
        enough = group if every_row else group.filter(pl.col("N") >= FEWEST_REPORTS)
        show_events(shown := (group if enough.is_empty() else enough).head(most))
        say_cut_short(shown.height, group.height)
    if not every_row:
        say(f"The table passes over events with fewer than {FEWEST_REPORTS} reports on the first side.")
