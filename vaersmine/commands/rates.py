"""rates: reports per million doses, and observed against expected."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated

import polars as pl
from typer import Option

from vaersmine.commands import options
from vaersmine.commands.interface import Answer, lookup, table_answer
from vaersmine.commands.selection import describe_events, find_subset, select_for_products
from vaersmine.commands.terminal.console import say
from vaersmine.commands.terminal.tables import cell, say_cut_short, show_grid
from vaersmine.errors import VaersmineError, notice
from vaersmine.outputs.wording import Row
from vaersmine.paths import typed_path
from vaersmine.phrases import counted, number
from vaersmine.questions.counted_cases import CountedCases
from vaersmine.questions.rates import Rates, rates_of, read_doses, with_sequential_test
from vaersmine.rundir import PathLike
from vaersmine.rundir.reader import StoredRun

FEWEST_EXPECTED, MOST_EXPECTED = 0.1, 10_000
_NOT_NAMED = ("DOSES", "RATE", "PERSON_YEARS", "AGE_FROM", "AGE_TO")
_CAVEAT = (
    "Reports are unverified and incomplete, so a low figure, or an OE below 1, shows "
    "no safety. Limits are exact, at 95%."
)


@lookup("score")
def rates(
    run: StoredRun,
    *,
    product: options.RequiredProducts,
    event: options.RequiredEvents,
    doses: Annotated[
        PathLike, Option("--doses", metavar="FILE", help="A CSV or workbook with the DOSES of each stratum.")
    ],
    where: options.FieldCondition = None,
    window: Annotated[
        str | Sequence[int], Option(metavar="A-B", help="The days of onset that count, both inclusive.")
    ] = "0-42",
    reported: Annotated[float, Option(metavar="SHARE", help="The share of cases assumed to be reported.")] = 1.0,
    until_expected: Annotated[
        float | None, Option(metavar="T", help="Test the total by MaxSPRT, for looks until T cases are expected.")
    ] = None,
    kind: options.Kind = None,
    subset: options.Subset = None,
    limit: options.Limit = None,
    columns: options.Columns = None,
    output: options.Output = None,
    force: options.Force = False,
) -> Answer[pl.DataFrame]:
    """Reports per million doses and, with background rates, observed against expected.

    Returns
    -------
    polars.DataFrame
        A row for each row of `doses`, and a last one for their total: the file's own columns, then N and PER_MILLION
        with its limits, and with RATE also EXPECTED and OE with its limits.

    Examples
    --------
    >>> rows = vaersmine.rates("demo-run", product="quietvax", event="fainting", doses="configs/demo-doses.csv")
    >>> rows["DOSES"].to_list()[-1]
    2000000
    """
    days = _days_of(window)
    if not 0 < reported <= 1:
        raise VaersmineError(f"--reported {reported:g}: give a share above 0 and at most 1, as in 0.5.")
    if until_expected is not None and not FEWEST_EXPECTED <= until_expected <= MOST_EXPECTED:
        raise VaersmineError(f"--until-expected takes from {FEWEST_EXPECTED} to {MOST_EXPECTED:,} cases.")
    cases, strata = CountedCases(run, find_subset(run, subset)), read_doses(typed_path(doses))
    products, events = select_for_products(run, product, event, kind, cases.reported_pairs())
    if events is None:
        raise VaersmineError("Name at least one event, with --event.")
    chosen = cases.define(products, where)
    found = rates_of(cases, chosen, events, strata, days, reported)
    rows = found.rows if until_expected is None else with_sequential_test(found.rows, until_expected)
    notice(_account(found, days))

    def show() -> None:
        title = f"{chosen.describe()}, with {describe_events(events, event)}{cases.in_the_subset}"
        say(f"R{title[1:]}, on days {days[0]} to {days[1]}", "bold")
        _show(rows, strata.columns, limit)

    remarks = [*_sequential_sentence(rows.row(-1, named=True), until_expected), _CAVEAT]
    return table_answer(rows, limit, columns, show=show, remarks=remarks).saved_to(output, force)


def _days_of(window: str | Sequence[int]) -> tuple[int, int]:
    typed = window if isinstance(window, str) else "-".join(map(str, window))
    days = re.fullmatch(r"\s*(\d{1,4})\s*(?:[-–]\s*(\d{1,4})\s*)?", typed)
    if days is None or int(days[1]) > int(days[2] or days[1]):
        raise VaersmineError(f'--window "{typed}": give the first and the last day, as in 0-42.')
    return int(days[1]), int(days[2] or days[1])


def _account(found: Rates, days: tuple[int, int]) -> str:
    return (
        f"Of {counted(found.reports, 'report')}, {found.rows['N'][-1]:,} counted, "
        f"{found.without_onset:,} had no onset, "
        f"{found.outside_window:,} had one outside days {days[0]} to {days[1]}, and "
        f"{found.in_no_row:,} fit no row of the doses."
    )


def _sequential_sentence(total: Row, until_expected: float | None) -> Iterator[str]:
    if until_expected is not None:
        outcome = "reaches" if total["LLR"] >= total["CRITICAL"] else "is below"
        past = (
            " More than that are expected by now, so the planned looks have ended."
            if total["EXPECTED"] > until_expected
            else ""
        )
        yield (
            f"MaxSPRT: LLR {number(total['LLR'])} {outcome} the critical value of {number(total['CRITICAL'])}, "
            f"for looks until {until_expected:g} cases are expected.{past}"
        )


def _show(rows: pl.DataFrame, own: list[str], limit: int | None) -> None:
    def stratum(row: Row) -> str:
        named = (f"{name.lower()} {row[name]}" for name in own if row[name] is not None and name not in _NOT_NAMED)
        return ", ".join(filter(None, [_ages(row), *named])) or "all"

    def interval(row: Row, *names: str) -> str:
        return "-" if row[names[0]] is None else "{} ({}-{})".format(*(number(row[name]) for name in names))

    records = rows.to_dicts()
    names = [*map(stratum, records[:-1]), "Total"][:limit]
    shown = records[:limit]
    figures = {name: [cell(row[name]) for row in shown] for name in ("DOSES", "N")}
    figures["PER_MILLION"] = [interval(row, "PER_MILLION", "PER_MILLION_025", "PER_MILLION_975") for row in shown]
    if "OE" in rows:
        figures["EXPECTED"] = [number(row["EXPECTED"]) for row in shown]
        figures["OE"] = [interval(row, "OE", "OE025", "OE975") for row in shown]
    show_grid({"Stratum": names}, figures)
    say_cut_short(len(shown), rows.height)


def _ages(row: Row) -> str:
    low, high = row.get("AGE_FROM"), row.get("AGE_TO")
    if high is None:
        return "" if low is None else f"{low} and over"
    return f"{low or 0} to {high}"
