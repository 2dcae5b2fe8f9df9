"""profile: the tables, figures and methods of a paper on some products and events."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from typer import Option

from vaersmine.columns import NOT_PROOF
from vaersmine.commands import options
from vaersmine.commands.arguments import Count, Names, as_list, find_columns, narrowed, python_function
from vaersmine.commands.selection import find_products, find_subset, select_for_products
from vaersmine.commands.terminal.console import heading, say
from vaersmine.commands.terminal.pairs import show_scores
from vaersmine.commands.terminal.tables import MORE, Format, print_object, print_rows, remark, show_table
from vaersmine.paths import typed_path
from vaersmine.phrases import counted_reports, listed
from vaersmine.questions.counted_cases import CountedCases
from vaersmine.questions.profile.study import Study, study
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.reader import StoredRun, read_current

_FOLDER_HELP = "Also write the tables, a workbook, figures and methods.md here."
_EVENTS_IN_A_TABLE = 10


@python_function
def profile(
    run_dir: PathLike = DEFAULT_RUN_DIR,
    *,
    product: Names,
    event: Names | None = None,
    where: str | None = None,
    versus: Names | None = None,
    output: PathLike | None = None,
    kind: str | None = None,
    subset: str | None = None,
    limit: Count | None = None,
    columns: Names | None = None,
) -> dict[str, Any]:
    """The tables of a paper on the reports of some products and events.

    Parameters
    ----------
    run_dir, product, event, kind, subset
        As for `query`.
    where : str, optional
        An SQL condition on report and vaccine fields. The events are then scored among the reports that meet it.
    versus : str or list of str, optional
        Products whose reports, under the same events and condition, are described alongside.
    output : path, optional
        A folder for the tables, figures and methods.md. It follows READUS-PV, doi:10.1007/s40264-024-01421-9.
    limit, columns
        The rows and columns of `events` to return. The folder has them all.

    Returns
    -------
    dict
        `reports`, their number; the rows of `flow`, `characteristics` and `events`; and `onset`.

    Examples
    --------
    >>> vaersmine.profile("demo-run", product="quietvax", event="fainting")["reports"]
    88
    """
    found = _ask(run_dir, product, event, where, versus, kind, subset)
    shown = replace(found, events=narrowed(found.events, columns, limit))
    if output is not None:
        _write(found, output)
    return shown.facts()


def command(
    product: Annotated[list[str], options.PRODUCT],
    event: options.Events = None,
    where: options.FieldCondition = None,
    versus: options.Versus = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FOLDER", help=_FOLDER_HELP)] = None,
    kind: options.Kind = None,
    subset: options.SubsetName = None,
    columns: options.Columns = None,
    limit: options.Limit = None,
    format: options.OutputFormat = Format.table,
    run_dir: options.RunDir = DEFAULT_RUN_DIR,
) -> None:
    found = _ask(run_dir, product, event, where, versus, kind, subset)
    shown = replace(found, events=narrowed(found.events, columns, limit))
    written = [] if output is None else _write(found, output)
    if format == Format.json:
        print_object(shown.facts(), format)
    elif format == Format.csv:
        print_rows(shown.events, format)
    else:
        _show(found, find_columns(columns, found.events.columns), _EVENTS_IN_A_TABLE if limit is None else limit)
    if written:
        remark(f"In {output}: {listed(written)}.", format)


def _ask(
    run_dir: PathLike,
    product: Names,
    event: Names | None,
    where: str | None,
    versus: Names | None,
    kind: str | None,
    subset: str | None,
) -> Study:
    def answer(run: StoredRun) -> Study:
        cases = CountedCases(run, find_subset(run, subset))
        products, events = select_for_products(run, product, event, kind, cases.reported_pairs())
        chosen = cases.define(products, where)
        others = replace(chosen, products=find_products(run, as_list(versus))) if as_list(versus) else None
        return study(cases, chosen, events, others)

    return read_current(run_dir, "score", answer)


def _write(found: Study, folder: PathLike) -> list[str]:
    from vaersmine.questions.profile.folder import write_study

    return write_study(found, typed_path(folder))


def _show(found: Study, columns: list[str] | None, most: int) -> None:
    say(counted_reports(found.reports, found.title), "bold")
    if found.versus:
        say(f"Versus {counted_reports(found.versus[1], found.versus[0])}.{found.overlap}")
    heading("From the input to these reports")
    show_table(found.flow, found.flow.columns)
    # A reader can tell the "false" of a flag from its "true".
    rows = found.with_shares.filter(pl.col("VALUE") != "false")
    if not rows.is_empty():
        heading("Whom they describe")
        first_of_field = pl.when(pl.col("FIELD").is_first_distinct()).then("FIELD").otherwise(pl.lit(""))
        show_table(rows.with_columns(first_of_field), rows.columns)
    heading("Events" + ", scored among the reports that meet the condition" * bool(found.chosen.where))
    if columns:
        print_rows(found.events, Format.table, limit=most, columns=columns)
    else:
        show_scores(found.events, found.run.settings.report.rule, most, MORE)
    heading("Onset")
    say(found.onset.sentence())
    say()
    say(NOT_PROOF)
