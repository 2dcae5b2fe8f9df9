"""findings: what to look at first, and why."""

from dataclasses import replace
from typing import Annotated

import polars as pl
from pydantic import Field
from typer import Option

from vaersmine.columns import NOT_PROOF, STANDINGS
from vaersmine.commands import options
from vaersmine.commands.interface import Answer, as_list, find_columns, lookup, table_answer
from vaersmine.commands.options import complete_subset
from vaersmine.commands.selection import find_subset, select, with_members
from vaersmine.commands.terminal.console import say
from vaersmine.commands.terminal.findings import first_findings, show_findings
from vaersmine.commands.terminal.tables import MORE, ROWS_IN_A_TABLE, print_rows, say_cut_short
from vaersmine.errors import VaersmineError
from vaersmine.names import fold, suggest
from vaersmine.outputs.wording import not_run_sentence, outside_focus_sentence
from vaersmine.phrases import counted, listed
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

_ANY, _MOST_ASKED = "all", 3
EPILOG = options.glossary("Standings", STANDINGS)


@lookup("report")
def findings(
    run: StoredRun,
    *,
    product: options.Products = None,
    event: options.Events = None,
    subset: Annotated[
        str | None, Option(metavar="NAME", help="A named subset. [default: all]", autocompletion=complete_subset)
    ] = None,
    standing: Annotated[
        str | None,
        Option(
            "--standing",
            metavar="STANDING",
            help="That of the finding's lead, or all. [default: review; with --event, all]",
        ),
    ] = None,
    no_focus: Annotated[bool, Option("--no-focus", help="Also the findings outside report.focus.")] = False,
    limit: Annotated[
        int | None, Field(ge=0), Option("--limit", min=0, metavar="N", help="At most this many findings.")
    ] = None,
    columns: options.Columns = None,
    output: options.Output = None,
    force: options.Force = False,
) -> Answer[pl.DataFrame]:
    """What to look at first, and why: the signals, checked, folded and ranked.

    A finding is taken if any of its pairs matches. With no name, those of report.focus are taken.

    Returns
    -------
    polars.DataFrame
        All the rows of those findings in findings.parquet, each finding's lead first.

    Examples
    --------
    >>> vaersmine.findings("demo-run", limit=1).filter("LEAD").select("FINDING", "STANDING").rows()
    [(1, 'review')]
    """
    standing = (_ANY if as_list(event) else "review") if standing is None else _find_standing(standing)
    chosen, is_named = find_subset(run, subset), bool(as_list(product) or as_list(event))
    if chosen.period_end:
        raise VaersmineError(
            f'Findings are made for the whole and for named subsets, and "{chosen.name}" is a period. '
            "Use query for its scores, or run with reports.received_to."
        )
    run.warn_of_newer_decisions()
    every = run.read_subset(Table.FINDINGS, chosen.name).with_row_index("row")
    matching = with_members(run, select(run, product, event, rows=every.lazy())).keep(every.lazy()).collect()
    leads = every.filter("LEAD").join(matching, on="FINDING", how="semi")
    taken, others = (leads, leads.clear()) if standing == _ANY else _split(leads, standing)
    rows = every.filter(pl.col("FINDING").is_in(taken["FINDING"].implode()))
    rows = rows if is_named or no_focus else run.findings_in_focus(rows)
    matches = pl.col("row").is_in(matching["row"].implode())
    asked = rows.select(
        matches & ~matches.first().over("FINDING") & (matches.cum_sum().over("FINDING") <= _MOST_ASKED)
    ).to_series()
    rows, total = rows.drop("row"), int(rows["LEAD"].sum())

    elsewhere = " ".join(filter(None, [outside_focus_sentence(taken.height - total), _elsewhere(others)]))
    if leads.is_empty():
        why = "no pair of those names is" if is_named else "no pair is"
        if_empty = f"No findings: {why} a signal. `vaersmine query` shows the scores of any pair."
    else:
        if_empty = f"No finding has the standing {standing}. {elsewhere}"
    named_columns, most = find_columns(columns, rows.columns), ROWS_IN_A_TABLE if limit is None else limit
    footer = " ".join(filter(None, [elsewhere, not_run_sentence(run.read(Table.CHECKS)), NOT_PROOF]))

    def show() -> None:
        if named_columns:
            shown = first_findings(rows.filter(pl.col("LEAD") | asked), most)
            print_rows(shown, shown.height, named_columns)
        else:
            show_findings(run, rows, most, asked)
        say()
        say_cut_short(min(most, total), total, MORE)
        say(footer)

    answer = table_answer(rows, first_findings(rows, limit).height, columns, if_empty=if_empty)
    return (replace(answer, show=show) if total else answer).saved_to(output, force)


def _split(leads: pl.DataFrame, standing: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    return leads.filter(STANDING=standing), leads.remove(STANDING=standing)


def _elsewhere(leads: pl.DataFrame) -> str:
    counts = [f"{count:,} {name}" for name in STANDINGS if (count := (leads["STANDING"] == name).sum())]
    return f"--standing all adds {counted(leads.height, 'finding')}: {listed(counts)}." if counts else ""


def _find_standing(typed: str) -> str:
    known = [*STANDINGS, _ANY]
    for name in known:
        if name.replace("-", "") == "".join(filter(str.isalpha, fold(typed))):
            return name
    raise VaersmineError(f'--standing: there is no "{typed}".{suggest(typed, known)} Use one of {", ".join(known)}.')
