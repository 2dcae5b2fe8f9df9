"""compare: two sets of reports side by side, for every event."""

from dataclasses import replace
from typing import Annotated

import polars as pl
from typer import Option

from vaersmine.commands import options
from vaersmine.commands.interface import Answer, as_list, comma_parts, lookup, table_answer
from vaersmine.commands.selection import find_products, find_subset, select_for_products
from vaersmine.commands.terminal.console import heading, say, show_labelled
from vaersmine.commands.terminal.scores import show_events, show_values_of_events
from vaersmine.commands.terminal.tables import ROWS_IN_A_TABLE, say_cut_short
from vaersmine.phrases import counted, counted_reports, listed
from vaersmine.questions.compare import Comparison, compare_sets
from vaersmine.questions.counted_cases import CountedCases
from vaersmine.questions.ratio_rows import FEWEST_REPORTS, NOT_RISKS, only_events, usual_columns
from vaersmine.rundir.cases import band_in_words
from vaersmine.rundir.reader import StoredRun

_ROWS_FOR_A_VALUE = 8


@lookup("score")
def compare(
    run: StoredRun,
    *,
    product: options.RequiredProducts,
    versus: options.Versus = None,
    where: options.FieldCondition = None,
    versus_where: Annotated[
        str | None, Option(metavar="SQL", help="The other side's condition. [default: --where]")
    ] = None,
    event: options.Events = None,
    by: options.By = None,
    age_bands: options.AgeBands = None,
    kind: options.Kind = None,
    subset: options.Subset = None,
    limit: options.Limit = None,
    columns: options.Columns = None,
    output: options.Output = None,
    force: options.Force = False,
) -> Answer[pl.DataFrame]:
    """The share of reports that have each event, in one set of reports against another.

    A comparison of reports is no comparison of risks. The other side is `versus`; or else the same products under
    `versus_where`; or else all other products. Q_VALUE stays that of the whole comparison, whatever `event` shows.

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
    cases = CountedCases(run, find_subset(run, subset))
    products, events = select_for_products(run, product, event, kind, cases.reported_pairs())
    side, others = cases.define(products, where), find_products(run, as_list(versus)) if as_list(versus) else None
    if versus_where is not None:
        other_side = cases.define(products if others is None else others, versus_where, "--versus-where")
    else:
        other_side = replace(side, others=True) if others is None else replace(side, products=others)
    bands = options.age_bands_of(age_bands, run.settings.count.age_bands)
    found = compare_sets(cases, side, other_side, cases.find_fields(comma_parts(by)), bands)
    found = replace(found, rows=only_events(found.rows, events))

    sides = [counted_reports(n, words) for n, words in zip(found.reports, found.sides, strict=True)]
    within = f", within {listed(found.strata)}" if found.strata else ""
    answer = table_answer(
        found.rows,
        limit,
        columns,
        show=lambda: _show_table(found, limit, every_row=bool(event)),
        usual=usual_columns(found.rows),
        if_empty="Neither side has a report of that event.",
    )

    def show() -> None:
        show_labelled(zip(("Compared", "Versus"), sides, strict=True))
        answer.show()
        say()
        say(f"PRR is an event's share of the first side's reports over its share of the other's{within}. {NOT_RISKS}")

    return replace(answer, show=show, beside_data=f"{sides[0]}, versus {sides[1]}. {NOT_RISKS}").saved_to(output, force)


def _show_table(answer: Comparison, limit: int | None, every_row: bool) -> None:
    rows, by = answer.rows, ",".join(answer.by)
    if answer.by and every_row:
        say()
        show_values_of_events(shown := rows.head(ROWS_IN_A_TABLE if limit is None else limit), by)
        say_cut_short(shown.height, rows.height)
        return
    groups = rows.partition_by("VALUE") if answer.by else [rows]
    for group in groups:
        if answer.by:
            value, reports, versus = group.select("VALUE", "REPORTS", "REPORTS_VERSUS").row(0)
            heading(f"{by} {band_in_words(value)}: {counted(reports, 'report')} versus {versus:,}")
        else:
            say()
        most = (_ROWS_FOR_A_VALUE if answer.by else ROWS_IN_A_TABLE) if limit is None else limit
        # One or two reports against none give huge ratios, which would fill the screen.
        enough = group if every_row else group.filter(pl.col("N") >= FEWEST_REPORTS)
        show_events(shown := (group if enough.is_empty() else enough).head(most))
        say_cut_short(shown.height, group.height)
    if not every_row:
        say(f"The table passes over events with fewer than {FEWEST_REPORTS} reports on the first side.")
