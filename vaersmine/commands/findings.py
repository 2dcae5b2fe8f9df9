"""findings: what to look at first, and why."""

from dataclasses import dataclass
from typing import Annotated

import polars as pl
from typer import Option

from vaersmine.columns import NOT_PROOF, STANDINGS
from vaersmine.commands import options
from vaersmine.commands.arguments import Count, Names, as_list, find_columns, python_function
from vaersmine.commands.options import complete_subset
from vaersmine.commands.selection import find_subset, select
from vaersmine.commands.terminal.console import say
from vaersmine.commands.terminal.findings import first_findings, show_findings
from vaersmine.commands.terminal.tables import MORE, ROWS_IN_A_TABLE, Format, print_rows, say_cut_short
from vaersmine.errors import VaersmineError
from vaersmine.names import fold, suggest
from vaersmine.outputs.wording import not_run_sentence
from vaersmine.phrases import counted, listed
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.reader import StoredRun, read_current
from vaersmine.rundir.table_names import Table

_ANY = "all"
EPILOG = options.glossary("Standings", STANDINGS)


@dataclass(frozen=True)
class _Answer:
    rows: pl.DataFrame
    asked: pl.Series  # The rows that have a named product or event, where their lead may not.
    footer: list[str]
    if_empty: str


@python_function
def findings(
    run_dir: PathLike = DEFAULT_RUN_DIR,
    *,
    product: Names | None = None,
    event: Names | None = None,
    subset: str | None = None,
    standing: str | None = None,
    limit: Count | None = None,
    columns: Names | None = None,
) -> pl.DataFrame:
    """What to look at first, and why: the signals, checked, folded and ranked.

    Parameters
    ----------
    run_dir : path
        A run directory, or a history.
    product, event : str or list of str, optional
        Names, or parts of names. A finding is taken if any of its pairs matches.
    subset : str, optional
        A named subset. By default "all".
    standing : {"review", "doubted", "non-clinical", "decided", "all"}, optional
        That of the finding's lead. By default "review", or "all" once an event is named.
    limit : int, optional
        At most this many findings.
    columns : str or list of str, optional
        Only these columns.

    Returns
    -------
    polars.DataFrame
        All the rows of those findings in findings.parquet, each finding's lead first.

    Examples
    --------
    >>> vaersmine.findings("demo-run", limit=1).filter("LEAD").select("FINDING", "STANDING").rows()
    [(1, 'review')]
    """
    rows = _ask(run_dir, product, event, subset, standing).rows
    return first_findings(rows, limit).select(find_columns(columns, rows.columns) or pl.all())


def command(
    product: options.Products = None,
    event: options.Events = None,
    subset: Annotated[
        str | None, Option(metavar="NAME", help="A named subset. [default: all]", autocompletion=complete_subset)
    ] = None,
    standing: Annotated[
        str | None,
        Option(
            "--standing", metavar="STANDING", help="One of those below, or all. [default: review; with --event, all]"
        ),
    ] = None,
    columns: options.Columns = None,
    limit: Annotated[int | None, Option("--limit", min=0, metavar="N", help="At most this many findings.")] = None,
    format: options.OutputFormat = Format.table,
    run_dir: options.RunDir = DEFAULT_RUN_DIR,
) -> None:
    answer = _ask(run_dir, product, event, subset, standing)
    rows, chosen = answer.rows, find_columns(columns, answer.rows.columns)
    if format != Format.table or rows.is_empty():
        print_rows(rows, format, limit=first_findings(rows, limit).height, columns=chosen, if_empty=answer.if_empty)
        return
    most, total = ROWS_IN_A_TABLE if limit is None else limit, rows["FINDING"].n_unique()
    if chosen:
        shown = first_findings(rows.filter(pl.col("LEAD") | answer.asked), most)
        print_rows(shown, format, limit=shown.height, columns=chosen, if_empty="")
    else:
        show_findings(rows, most, answer.asked)
    say()
    say_cut_short(min(most, total), total, MORE)
    say(" ".join(filter(None, answer.footer)))


def _ask(
    run_dir: PathLike, product: Names | None, event: Names | None, subset: str | None, standing: str | None
) -> _Answer:
    wanted = (_ANY if as_list(event) else "review") if standing is None else _find_standing(standing)
    return read_current(run_dir, "report", lambda run: _answer(run, product, event, subset, wanted))


def _answer(run: StoredRun, product: Names | None, event: Names | None, subset: str | None, standing: str) -> _Answer:
    chosen = find_subset(run, subset)
    if chosen.period_end:
        raise VaersmineError(
            f'Findings are made for the whole and for named subsets, and "{chosen.name}" is a period. '
            "Use query for its scores, or run with reports.received_to."
        )
    run.warn_of_newer_decisions()
    every = run.read_subset(Table.FINDINGS, chosen.name).with_row_index("row")
    matching = select(run, product, event, rows=every.lazy()).keep(every.lazy()).collect()
    leads = every.filter("LEAD").join(matching, on="FINDING", how="semi")
    taken, others = (leads, leads.clear()) if standing == _ANY else _split(leads, standing)
    rows = every.filter(pl.col("FINDING").is_in(taken["FINDING"].implode()))

    matches = pl.col("row").is_in(matching["row"].implode())
    asked = rows.select(matches & (bool(as_list(event)) | ~matches.first().over("FINDING"))).to_series()
    elsewhere = _elsewhere(others)
    if leads.is_empty():
        why = "no pair of those names is" if as_list(product) or as_list(event) else "no pair is"
        if_empty = f"No findings: {why} a signal. `vaersmine query` shows the scores of any pair."
    else:
        if_empty = f"No finding has the standing {standing}. {elsewhere}"
    return _Answer(rows.drop("row"), asked, [elsewhere, not_run_sentence(run.read(Table.CHECKS)), NOT_PROOF], if_empty)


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
