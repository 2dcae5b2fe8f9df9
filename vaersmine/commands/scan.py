"""scan: the ages, sexes, doses and lots in which an event concentrates."""

from dataclasses import dataclass, replace
from typing import Annotated

import polars as pl
from typer import Option

from vaersmine.commands import options
from vaersmine.commands.arguments import Count, Names, as_list, find_columns, python_function
from vaersmine.commands.selection import find_subset, select_for_products
from vaersmine.commands.terminal.console import heading, say
from vaersmine.commands.terminal.ratios import show_events_of_values, show_values_of_events
from vaersmine.commands.terminal.tables import Format, print_rows, remark, say_cut_short
from vaersmine.errors import VaersmineError
from vaersmine.notices import notice
from vaersmine.phrases import counted, listed
from vaersmine.questions.counted_cases import LOT, CountedCases
from vaersmine.questions.ratio_rows import FEWEST_REPORTS, NOT_RISKS, ScoredEvents, only_events, usual_columns
from vaersmine.questions.scan import FALSE_DISCOVERY_RATE, Scan, scan_values
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.reader import StoredRun, read_current

_USUAL_SCANS = ("age,sex", "vax_dose", LOT)
_ROWS_FOR_A_SCAN, _ROWS_FOR_A_VALUE = 18, 2
_LOT_SIZES = "The data does not say how many doses a lot had, so a lot with many reports may just be large."


@dataclass(frozen=True)
class _Answer:
    reports: str  # In words.
    scans: list[Scan]

    @property
    def rows(self) -> pl.DataFrame:
        return pl.concat(one.rows for one in self.scans)


@python_function
def scan(
    run_dir: PathLike = DEFAULT_RUN_DIR,
    *,
    product: Names,
    event: Names | None = None,
    where: str | None = None,
    by: Names | None = None,
    kind: str | None = None,
    subset: str | None = None,
    limit: Count | None = None,
    columns: Names | None = None,
) -> pl.DataFrame:
    """Where an event concentrates: each value of a field against the products' other reports.

    A comparison of reports is no comparison of risks.

    Parameters
    ----------
    run_dir, kind, subset, limit, columns
        As for `query`.
    product : str or list of str
        The reports with any of these are scanned.
    event : str or list of str, optional
        List all rows of these events, whether or not they stand out.
    where : str, optional
        An SQL condition on report and vaccine fields.
    by : str or list of str, optional
        Each is one scan, of a field or of several joined by commas. By default "age,sex", "vax_dose" and "vax_lot".

    Returns
    -------
    polars.DataFrame
        The rows with N ≥ 3, PRR025 > 1 and Q_VALUE < 0.05, scan by scan. The false discovery rate is that of
        Benjamini and Hochberg (1995), doi:10.1111/j.2517-6161.1995.tb02031.x.

    Examples
    --------
    >>> vaersmine.scan("demo-run", product="quietvax", event="fainting", by="sex")["VALUE"].sort().to_list()
    ['F', 'M']
    """
    rows = read_current(run_dir, "score", lambda run: _answer(run, product, event, where, by, kind, subset)).rows
    return rows.select(find_columns(columns, rows.columns) or usual_columns(rows))[:limit]


def command(
    product: Annotated[list[str], options.PRODUCT],
    event: options.Events = None,
    where: options.FieldCondition = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="FIELDS", help=f"A field, or several joined by commas. [default: {'; '.join(_USUAL_SCANS)}]"),
    ] = None,
    kind: options.Kind = None,
    subset: options.SubsetName = None,
    columns: options.Columns = None,
    limit: options.Limit = None,
    format: options.OutputFormat = Format.table,
    run_dir: options.RunDir = DEFAULT_RUN_DIR,
) -> None:
    answer = read_current(run_dir, "score", lambda run: _answer(run, product, event, where, by, kind, subset))
    chosen = find_columns(columns, answer.rows.columns)
    if_empty = "None of these reports has that event." if event else "Nothing stands out."
    if format == Format.table and not chosen:
        say(f"Scanned the {answer.reports}.")
        for one in answer.scans:
            _show_scan(one, limit, bool(event), if_empty)
        say()
        say(_legend(answer.rows, every_row=bool(event)))
    else:
        print_rows(answer.rows, format, limit=limit, columns=chosen or usual_columns(answer.rows), if_empty=if_empty)
    lots = any(LOT in one.fields for one in answer.scans)
    remark(f"{NOT_RISKS} {_LOT_SIZES}" if lots else NOT_RISKS, format)


def _answer(
    run: StoredRun,
    product: Names,
    event: Names | None,
    where: str | None,
    by: Names | None,
    kind: str | None,
    subset: str | None,
) -> _Answer:
    cases = CountedCases(run, find_subset(run, subset))
    products, named = select_for_products(run, product, event, kind, cases.reported_pairs())
    chosen = cases.define(products, where)
    fields = {typed: _fields(cases, typed) for typed in as_list(by) or _usual_scans(run)}
    reports = chosen.describe() + cases.in_the_subset
    if cases.cases(chosen).is_empty():
        raise VaersmineError(f"There are no {reports}, so there is nothing to scan.")
    events, every_row_of = ScoredEvents(run), named if as_list(event) else None
    scans = [scan_values(cases, events, chosen, typed, names, every_row_of) for typed, names in fields.items()]
    scans = [replace(one, rows=only_events(one.rows, named)) for one in scans]
    for one in scans:
        if not one.has_comparison:
            notice(f"{one.by} gives no comparison: no stratum of these reports has two known values of it.")
    return _Answer(reports, scans)


def _fields(cases: CountedCases, typed: str) -> list[str]:
    return list(dict.fromkeys(cases.find_field(name, "--by") for name in typed.split(",")))


def _usual_scans(run: StoredRun) -> list[str]:
    """As far as the run has their fields."""
    known = [*run.report_fields, *run.vaccine_fields]
    scans = [",".join(name for name in usual.split(",") if name in known) for usual in _USUAL_SCANS]
    if not any(scans):
        others = ", ".join(name for name in known if name != "VAERS_ID")
        cure = f"Give --by one of {others}" if others else "Add a column to the table, and run again"
        raise VaersmineError(f"This run has no age, sex, dose or lot. {cure}.")
    if lacking := [name for usual in _USUAL_SCANS for name in usual.split(",") if name not in known]:
        cure = f" {run.how_to_run('ingest')}" if lacking[0] in run.nameable_fields else ""
        notice(f"Not scanned, since this run lacks them: {listed(lacking)}.{cure}")
    return list(filter(None, scans))


def _show_scan(one: Scan, limit: int | None, every_row: bool, if_empty: str) -> None:
    within = f", compared within {listed(one.strata)}" if one.strata else ""
    heading(f"By {one.by}: {counted(one.values, 'value')} in {counted(one.reports, 'report')}{within}")
    if one.rows.is_empty():
        say(if_empty if one.has_comparison else "There is nothing to compare.")
        return
    # One batch or one age can have dozens of events, which would hide the other values.
    in_turn = pl.int_range(pl.len()).over("VALUE") < max(
        _ROWS_FOR_A_VALUE, _ROWS_FOR_A_SCAN // one.rows["VALUE"].n_unique()
    )
    # One report against none gives a huge ratio, which must not head the table.
    rows = one.rows.sort(pl.col("N") < FEWEST_REPORTS, maintain_order=True)
    shown = rows.filter(in_turn).head(_ROWS_FOR_A_SCAN) if limit is None else rows.head(limit)
    (show_values_of_events if every_row else show_events_of_values)(shown, one.by)
    say_cut_short(shown.height, one.rows.height)


def _legend(rows: pl.DataFrame, every_row: bool) -> str:
    sentences = ["Each value is set against these reports' other known values."]
    standing_out = f"N >= {FEWEST_REPORTS}, PRR025 > 1 and Q_VALUE < {FALSE_DISCOVERY_RATE}"
    sentences.append(f"A row stands out with {standing_out}." if every_row else f"Listed: {standing_out}.")
    if rows["PRR_OTHERS"].is_not_null().any():
        sentences.append(
            "OTHERS is the same ratio for other products: where it is as high, the event goes with the group."
        )
    if rows["CAUTIONS"].is_not_null().any():
        sentences.append("batch: a third or more came from one state within a month, as from one clinic.")
    return " ".join(sentences)
