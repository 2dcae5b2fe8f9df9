"""tabulate: how many reports, by any fields."""

from collections.abc import Iterator
from typing import Annotated

import polars as pl
from typer import Option

from vaersmine.commands import options
from vaersmine.commands.interface import Answer, comma_parts, lookup, table_answer
from vaersmine.commands.selection import describe_events, find_subset, select
from vaersmine.commands.terminal.console import out, say
from vaersmine.commands.terminal.tables import cell, figures_of, say_cut_short, show_grid, width_of
from vaersmine.methods.two_by_two import trend_test
from vaersmine.names import fold
from vaersmine.phrases import counted_reports, number
from vaersmine.questions.counted_cases import CountedCases
from vaersmine.questions.tabulate import EVENT, ITEMS, TIME_FIELDS, Tabulation, tabulate_cases, unfilled_period
from vaersmine.rundir.cases import band_in_words
from vaersmine.rundir.reader import StoredRun

_MOST_ROWS, _MOST_TERMS, _LONGEST_BAR = 100, 25, 24


@lookup("score")
def tabulate(
    run: StoredRun,
    *,
    product: options.Products = None,
    event: options.Events = None,
    where: options.FieldCondition = None,
    by: Annotated[
        options.Names | None,
        Option("--by", metavar="FIELDS", help=f"Report or vaccine fields, or {', '.join(ITEMS)}; joined by commas."),
    ] = None,
    age_bands: options.AgeBands = None,
    kind: options.Kind = None,
    subset: options.Subset = None,
    limit: options.Limit = None,
    columns: options.Columns = None,
    output: options.Output = None,
    force: options.Force = False,
) -> Answer[pl.DataFrame]:
    """Count any reports by any fields. Counts of reports are no rates.

    Returns
    -------
    polars.DataFrame
        The fields, then N, N_SERIOUS, N_DIED, REPORTS and SHARE, which is N / REPORTS. With an event, named or in
        `by`, REPORTS counts the row's reports whatever their events; otherwise all that were selected.

    Examples
    --------
    >>> vaersmine.tabulate("demo-run", product="quietvax", event="fainting")["N"].item()
    88
    """
    cases = CountedCases(run, find_subset(run, subset))
    named = select(run, product, event, kind=kind, rows=cases.reported_pairs())
    chosen, fields = cases.define(named.products, where), cases.find_fields(comma_parts(by), also=ITEMS)
    found = tabulate_cases(
        cases, chosen, named.events, fields, options.age_bands_of(age_bands, run.settings.count.age_bands)
    )

    last_day = min(filter(None, [run.manifest.counted.last_received, cases.subset.period_end]), default=None)
    unfilled = {name: unfilled_period(name, last_day) for name in fields if name in TIME_FIELDS}
    unfilled = {name: period for name, period in unfilled.items() if period in found.rows[name].drop_nulls().to_list()}
    remarks = [f"The data ends on {last_day}, so {period} is only a part." for period in unfilled.values()]
    remarks += _remarks(found, fields, has_event=named.events is not None)
    events = describe_events(named.events, event)

    def show() -> None:
        say(
            counted_reports(found.reports, chosen.describe() + cases.in_the_subset)
            + (f"; N counts those with {events}" if events else ""),
            "bold",
        )
        usual = _MOST_TERMS if EVENT in fields else _MOST_ROWS
        _show(found.rows, fields, unfilled, usual if limit is None else limit)

    as_typed = {
        name: typed
        for name in fields
        for typed in comma_parts(by)
        if fold(typed) == fold(name) and typed.upper() not in found.rows
    }
    if_empty = f"There are no {chosen.describe()}{f' with {events}' if events else ''}."
    answer = table_answer(
        found.rows.rename(as_typed), limit, columns, show=show, if_empty=if_empty, remarks=[" ".join(remarks)]
    )
    return answer.saved_to(output, force)


def _remarks(found: Tabulation, fields: list[str], has_event: bool) -> Iterator[str]:
    if has_event and len(fields) == 1 and fields[0] in TIME_FIELDS:
        known = found.rows.drop_nulls(fields)
        if trend := trend_test(*(known[name].cast(pl.Float64).to_numpy() for name in ("N", "REPORTS"))):
            yield f"Cochran-Armitage test of a trend in SHARE: z {trend[0]:.2f}, p {number(max(trend[1], 1e-300))}."
    if found.counts_twice:
        yield "A report may count in several rows."
    yield "Counts of reports are no rates, and no proof of cause."


def _show(rows: pl.DataFrame, fields: list[str], unfilled: dict[str, object], most: int) -> None:
    shown = rows.head(most)

    def name(field: str, value: object) -> str:
        text = "unknown" if value is None else str(value) if isinstance(value, int) and field == "year" else cell(value)
        return band_in_words(text) + (" (part)" if field in unfilled and value == unfilled[field] else "")

    names = {field: [name(field, value) for value in shown[field]] for field in fields}
    counts = [column for column in ("N", "N_SERIOUS", "N_DIED") if rows[column].count()]
    figures = figures_of(shown.to_dicts(), counts if rows["REPORTS"].n_unique() == 1 else [*counts, "REPORTS"])
    figures["SHARE"] = ["-" if share is None else f"{number(100 * share)}%" for share in shown["SHARE"]]
    room, highest = min(out.width - width_of(names) - width_of(figures), _LONGEST_BAR), max(shown["N"], default=0)
    if fields and highest and room > 3:
        figures[""] = [("#" if out.options.ascii_only else "█") * -(-room * n // highest) for n in shown["N"]]
    show_grid(names, figures, left=[""])
    say_cut_short(shown.height, rows.height)
