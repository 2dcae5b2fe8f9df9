"""scan: the ages, sexes, doses and lots in which an event concentrates."""

from dataclasses import replace
from typing import Annotated

import polars as pl
from typer import Option

from vaersmine.commands import options
from vaersmine.commands.interface import Answer, as_list, comma_parts, lookup, table_answer
from vaersmine.commands.options import Names
from vaersmine.commands.selection import find_subset, select_for_products
from vaersmine.commands.terminal.console import heading, say
from vaersmine.commands.terminal.scores import show_events_of_values, show_values_of_events
from vaersmine.commands.terminal.tables import say_cut_short
from vaersmine.errors import VaersmineError, notice
from vaersmine.methods.two_sides import FALSE_DISCOVERY_RATE
from vaersmine.phrases import counted, listed
from vaersmine.questions.counted_cases import LOT, CountedCases
from vaersmine.questions.ratio_rows import FEWEST_REPORTS, NOT_RISKS, ScoredEvents, only_events, usual_columns
from vaersmine.questions.scan import Scan, scan_values
from vaersmine.rundir.cases import FINER_AGE_BANDS
from vaersmine.rundir.reader import StoredRun

_USUAL_SCANS = ("age,sex", "vax_dose", LOT)
_ROWS_FOR_A_SCAN, _ROWS_FOR_A_VALUE = 18, 2
_LOT_SIZES = "The data does not say how many doses a lot had, so a lot with many reports may just be large."


@lookup("score")
def scan(
    run: StoredRun,
    *,
    product: options.RequiredProducts,
    event: options.Events = None,
    where: options.FieldCondition = None,
    by: Annotated[
        Names | None,
        Option(
            metavar="FIELDS",
            help=f"One scan's fields, joined by commas. Repeatable. [default: {'; '.join(_USUAL_SCANS)}]",
        ),
    ] = None,
    age_bands: options.AgeBands = None,
    kind: options.Kind = None,
    subset: options.Subset = None,
    limit: options.Limit = None,
    columns: options.Columns = None,
    output: options.Output = None,
    force: options.Force = False,
) -> Answer[pl.DataFrame]:
    """Where an event concentrates: each value of a field against the products' other reports.

    A comparison of reports is no comparison of risks. With `event`, all its rows are listed, whether or not they
    stand out.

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
    cases = CountedCases(run, find_subset(run, subset))
    products, named = select_for_products(run, product, event, kind, cases.reported_pairs())
    chosen, bands = cases.define(products, where), options.age_bands_of(age_bands, FINER_AGE_BANDS)
    fields = {typed: cases.find_fields(comma_parts(typed) or [typed]) for typed in as_list(by) or _usual_scans(run)}
    reports = chosen.describe() + cases.in_the_subset
    if cases.cases(chosen).is_empty():
        raise VaersmineError(f"There are no {reports}, so there is nothing to scan.")
    events, every_row_of = ScoredEvents(cases.run), named if as_list(event) else None
    scans = [scan_values(cases, events, chosen, typed, names, every_row_of, bands) for typed, names in fields.items()]
    scans = [replace(one, rows=only_events(one.rows, named)) for one in scans]
    for one in scans:
        if not one.has_comparison:
            notice(f"{one.by} gives no comparison: no stratum of these reports has two known values of it.")
    rows = pl.concat(one.rows for one in scans)
    if_empty = "None of these reports has that event." if event else "Nothing stands out."

    def show() -> None:
        say(f"Scanned the {reports}.")
        for one in scans:
            _show_scan(one, limit, bool(event), if_empty)
        say()
        say(_legend(rows, every_row=bool(event)))

    caution = f"{NOT_RISKS} {_LOT_SIZES}" if any(LOT in one.fields for one in scans) else NOT_RISKS
    answer = table_answer(rows, limit, columns, usual=usual_columns(rows), if_empty=if_empty, remarks=[caution])
    return (answer if as_list(columns) else replace(answer, show=show)).saved_to(output, force)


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
