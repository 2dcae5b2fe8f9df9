"""cases: the reports with any mix of products, events, IDs, conditions and words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl
from typer import Option

from vaersmine.commands import options
from vaersmine.commands.interface import Answer, as_list, find_columns, lookup
from vaersmine.commands.options import Names
from vaersmine.commands.selection import describe_events, find_subset, select
from vaersmine.commands.terminal.console import heading, say, show_labelled
from vaersmine.commands.terminal.tables import ROWS_IN_A_TABLE, say_cut_short, show_table
from vaersmine.errors import VaersmineError, warn
from vaersmine.fields import OUTCOME_WORDS, REPORT_FIELDS, SEX_WORDS
from vaersmine.phrases import any_of, counted, counted_reports
from vaersmine.questions.cases import (
    case_columns,
    case_rows,
    cases_telling_of,
    cases_with_ids,
    checked_pattern,
    words_around,
)
from vaersmine.questions.counted_cases import CountedCases
from vaersmine.rundir.reader import StoredRun

Ids = int | str | Sequence[int | str]


CASES_IN_A_TABLE, _CASES_AT_ONCE = 10, 4000


@dataclass(frozen=True)
class Found:
    rows: pl.DataFrame  # `case`, in order, and the vaccine fields of the named products.
    description: str  # "reports of ... with ..."
    pattern: str | None


@lookup("score")
def cases(
    run: StoredRun,
    *,
    product: options.Products = None,
    event: options.Events = None,
    id: Annotated[Ids | None, Option("--id", metavar="N", help="A report's ID. Repeatable.")] = None,
    where: options.FieldCondition = None,
    text: Annotated[str | None, Option(metavar="REGEX", help="Search the narratives, in any case.")] = None,
    not_coded: Annotated[bool, Option("--not-coded", help="Only the reports that lack the --event.")] = False,
    kind: options.Kind = None,
    subset: options.Subset = None,
    limit: options.Limit = None,
    columns: options.Columns = None,
    output: options.Output = None,
    force: options.Force = False,
) -> Answer[pl.DataFrame]:
    """The counted reports that meet every one of the given conditions.

    Returns
    -------
    polars.DataFrame
        One row for each report, in order of VAERS_ID. With `product`, its vaccine fields come last.

    Examples
    --------
    >>> vaersmine.cases("demo-run", product="quietvax", event="fainting").height
    88
    """
    if not_coded and not as_list(event):
        raise VaersmineError("--not-coded leaves out the reports of an event. Name it with --event.")
    pattern = None if text is None else checked_pattern(text)
    counted_cases = CountedCases(run, find_subset(run, subset))
    run, named = counted_cases.run, select(run, product, event, kind=kind, rows=counted_cases.reported_pairs())
    chosen, description = counted_cases.define(named.products, where), []

    among = asked = None
    if id is not None:
        typed = [id] if isinstance(id, int | str) else id
        among = asked = cases_with_ids(counted_cases, typed)
        description.append(f"with the ID {any_of(list(map(str, typed)))}")
    if named.events is not None:
        among = counted_cases.with_events(named.events, among, lacking=not_coded)
        description.append(f"{'not coded with' if not_coded else 'with'} {describe_events(named.events, event)}")
    rows = counted_cases.own_rows(chosen, among)
    if pattern:
        rows = rows.filter(pl.col("case").is_in(cases_telling_of(run, pattern, rows["case"]).implode()))
        description.append(f'whose narrative matches "{text}"')
    if asked is not None:
        for one in run.case_fields(["VAERS_ID"], asked.filter(~asked.is_in(rows["case"].implode()))).to_series():
            warn(f"Report {one} is counted, but does not meet the other options.")
    after = ", " if chosen.names or chosen.where else " "
    words = after.join(filter(None, [chosen.describe(), ", ".join(description)])) + counted_cases.in_the_subset
    return _answer(run, Found(rows, words, pattern), limit, columns).saved_to(output, force)


def _answer(run: StoredRun, found: Found, limit: int | None, typed: Names | None) -> Answer[pl.DataFrame]:
    available, rows = case_columns(run, found.rows), found.rows[:limit]
    columns = find_columns(typed, available) or available
    if_empty = f"There are no {found.description}." if found.rows.is_empty() else ""

    def show() -> None:
        if if_empty:
            say(if_empty)
        elif typed:
            shown = found.rows.head(ROWS_IN_A_TABLE if limit is None else limit)
            show_table(case_rows(run, shown, columns), columns)
            say_cut_short(shown.height, found.rows.height)
        else:
            show_cases(run, found, CASES_IN_A_TABLE if limit is None else limit)

    def batches() -> Iterator[pl.DataFrame]:
        return (case_rows(run, batch, columns) for batch in list(rows.iter_slices(_CASES_AT_ONCE)) or [rows])

    return Answer(lambda: case_rows(run, rows, columns), show, beside_data=if_empty, batches=batches)


_SUMMED = ("age", "sex", "serious", *OUTCOME_WORDS, "onset_days", "duplicate_of")
Lines = Iterator[tuple[str, str]]


def show_cases(run: StoredRun, found: Found, most: int) -> None:
    say(counted_reports(found.rows.height, found.description), "bold")
    fields = run.case_fields(["VAERS_ID", *(name for name in _SUMMED if name in run.report_fields)], found.rows["case"])
    show_labelled(_summary(fields, run.words.exposure))
    shown = case_rows(run, found.rows.head(most), case_columns(run, found.rows))
    for case in shown.iter_rows(named=True):
        heading(f"VAERS_ID {case['VAERS_ID']}")
        lines = [*_facts(case, run), *_narrative(case["narrative"], found.pattern)]
        show_labelled((label, text) for label, text in lines if text)
    say()
    say_cut_short(shown.height, found.rows.height)
    if not run.settings.ingest.narratives:
        say("This run kept no narratives (ingest.narratives = false).")
    say("Reports are not verified, and a report is no proof of cause.")


def _summary(fields: pl.DataFrame, exposure: str) -> Lines:
    columns = fields.to_dict()
    if "age" in columns:
        yield "Ages", _spread(columns["age"], "years")
    if "sex" in columns:
        yield (
            "Sexes",
            ", ".join(f"{n:,} {word}" for sex, word in SEX_WORDS.items() if (n := (columns["sex"] == sex).sum())),
        )
    outcomes = ", ".join(
        f"{n:,} {word}" for name, word in OUTCOME_WORDS.items() if name in columns and (n := columns[name].sum())
    )
    if "serious" in columns and columns["serious"].count():
        yield "Outcomes", f"{columns['serious'].sum():,} serious" + (f" ({outcomes})" if outcomes else "")
    if "onset_days" in columns:
        yield "Onset", _spread(columns["onset_days"], f"days after {exposure}")
    if "duplicate_of" in columns and (n := columns["duplicate_of"].is_in(columns["VAERS_ID"].implode()).sum()):
        yield "Repeats", f"{n:,} of these probably {'repeats' if n == 1 else 'repeat'} another of them"


def _spread(values: pl.Series, unit: str) -> str:
    if values.null_count() == len(values):
        return "all unknown"
    least, lower, median, upper, most = (f"{values.quantile(q, 'linear'):g}" for q in (0, 0.25, 0.5, 0.75, 1))
    unknown = f"; {values.null_count():,} unknown" if values.has_nulls() else ""
    unit = unit.removesuffix("s") if median == "1" else unit
    return f"median {median} {unit}, middle half {lower} to {upper}, range {least} to {most}{unknown}"


def _facts(case: Mapping[str, Any], run: StoredRun) -> Lines:
    known = {name: value for name, value in case.items() if value is not None}

    def phrases(*templates: tuple[str, str]) -> list[str]:
        return [template.format(known[name]) for name, template in templates if name in known]

    outcomes = ", ".join(word for name, word in OUTCOME_WORDS.items() if known.get(name))
    seriousness = {True: f"serious: {outcomes}".rstrip(": "), False: "not serious"}.get(known.get("serious", ""))
    patient = [*phrases(("age", "age {:g}")), SEX_WORDS.get(known.get("sex", "")), known.get("state"), seriousness]
    yield "Patient", ", ".join(filter(None, patient))
    dates = phrases(
        ("vaccinated", "given {}"), ("onset", "onset {}"), ("died_on", "died {}"), ("received", "received {}")
    )
    days = [f"{counted(known['onset_days'], 'day')} to onset"] if "onset_days" in known else []
    yield "Dates", ", ".join(dates + days)
    yield f"{run.words.product.capitalize()}s", "; ".join(known.get("vaccines", ()))
    given = [
        ("role", "role {}"),
        ("indication", "for {}"),
        ("vax_dose", "dose {}"),
        ("vax_lot", "lot {}"),
        ("vax_route", "route {}"),
        ("vax_site", "site {}"),
    ]
    yield "Given", ", ".join(phrases(*given))
    yield "Terms", "; ".join(known.get("terms", ()))
    yield "Repeats", "".join(phrases(("duplicate_of", "probably the same case as {}")))
    yield (
        "Other",
        ", ".join(f"{name} {known[name]}" for name in run.report_fields if name in known and name not in REPORT_FIELDS),
    )


def _narrative(narrative: str | None, pattern: str | None) -> Lines:
    if narrative and pattern:
        yield from (("Match", passage) for passage in words_around(narrative, pattern))
    elif narrative:
        yield "Narrative", narrative
