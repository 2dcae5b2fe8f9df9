"""cases: the reports with any mix of products, events, IDs, conditions and words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl
from typer import Option

from vaersmine.commands import options
from vaersmine.commands.arguments import Count, Names, as_list, find_columns, python_function
from vaersmine.commands.selection import Selection, find_subset, select
from vaersmine.commands.terminal.console import heading, say, show_labelled
from vaersmine.commands.terminal.tables import ROWS_IN_A_TABLE, Format, remark, say_cut_short, show_table, stream_rows
from vaersmine.errors import VaersmineError
from vaersmine.fields import REPORT_FIELDS
from vaersmine.notices import warn
from vaersmine.outputs.pair_names import event_name
from vaersmine.phrases import any_of, counted, counted_reports
from vaersmine.questions.cases import (
    case_columns,
    case_rows,
    cases_telling_of,
    cases_with_ids,
    checked_pattern,
    words_around,
)
from vaersmine.questions.characteristics import OUTCOMES, SEXES
from vaersmine.questions.counted_cases import CountedCases
from vaersmine.rundir import DEFAULT_RUN_DIR, PathLike
from vaersmine.rundir.reader import StoredRun, read_current

Ids = int | str | Sequence[int | str]


@dataclass(frozen=True)
class Question:
    product: Names | None
    event: Names | None
    ids: Ids | None
    where: str | None
    text: str | None
    not_coded: bool
    kind: str | None
    subset: str | None


@dataclass(frozen=True)
class Found:
    rows: pl.DataFrame  # `case`, in order, and the vaccine fields of the named products.
    description: str  # "reports of ... with ..."
    pattern: str | None


def find_cases(run: StoredRun, question: Question) -> Found:
    pattern = None if question.text is None else checked_pattern(question.text)
    cases = CountedCases(run, find_subset(run, question.subset))
    named = _named(cases, question)
    chosen = cases.define(named.products, question.where)
    description = []

    among = asked = None
    if question.ids is not None:
        typed = [question.ids] if isinstance(question.ids, int | str) else question.ids
        among = asked = cases_with_ids(cases, typed)
        description.append(f"with the ID {any_of(list(map(str, typed)))}")
    if named.events is not None:
        among = cases.with_events(named.events, among, lacking=question.not_coded)
        events = any_of([event_name(row) for row in named.events.iter_rows(named=True)])
        description.append(f"{'not coded with' if question.not_coded else 'with'} {events}")
    rows = cases.own_rows(chosen, among)
    if pattern:
        rows = rows.filter(pl.col("case").is_in(cases_telling_of(run, pattern, rows["case"]).implode()))
        description.append(f'whose narrative matches "{question.text}"')
    if asked is not None:
        for one in run.case_fields(["VAERS_ID"], asked.filter(~asked.is_in(rows["case"].implode()))).to_series():
            warn(f"Report {one} is counted, but does not meet the other options.")
    after = ", " if chosen.names or chosen.where else " "
    words = after.join(filter(None, [chosen.describe(), ", ".join(description)]))
    return Found(rows, words + cases.in_the_subset, pattern)


def _named(cases: CountedCases, question: Question) -> Selection:
    if question.not_coded and not as_list(question.event):
        raise VaersmineError("--not-coded leaves out the reports of an event. Name it with --event.")
    return select(cases.run, question.product, question.event, kind=question.kind, rows=cases.reported_pairs())


CASES_IN_A_TABLE = 10
_SUMMED = ("age", "sex", "serious", *OUTCOMES, "onset_days", "duplicate_of")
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
        yield "Sexes", ", ".join(f"{n:,} {word}" for sex, word in SEXES.items() if (n := (columns["sex"] == sex).sum()))
    outcomes = ", ".join(
        f"{n:,} {word}" for name, word in OUTCOMES.items() if name in columns and (n := columns[name].sum())
    )
    if "serious" in columns:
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

    outcomes = ", ".join(word for name, word in OUTCOMES.items() if known.get(name))
    seriousness = {True: f"serious: {outcomes}".rstrip(": "), False: "not serious"}.get(known.get("serious", ""))
    patient = [*phrases(("age", "age {:g}")), SEXES.get(known.get("sex", "")), known.get("state"), seriousness]
    yield "Patient", ", ".join(filter(None, patient))
    dates = phrases(
        ("vaccinated", "given {}"), ("onset", "onset {}"), ("died_on", "died {}"), ("received", "received {}")
    )
    days = [f"{counted(known['onset_days'], 'day')} to onset"] if "onset_days" in known else []
    yield "Dates", ", ".join(dates + days)
    yield f"{run.words.product.capitalize()}s", "; ".join(known.get("vaccines", ()))
    given = [("vax_dose", "dose {}"), ("vax_lot", "lot {}"), ("vax_route", "route {}"), ("vax_site", "site {}")]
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


_CASES_AT_ONCE = 4000


@python_function
def cases(
    run_dir: PathLike = DEFAULT_RUN_DIR,
    *,
    product: Names | None = None,
    event: Names | None = None,
    id: Ids | None = None,
    where: str | None = None,
    text: str | None = None,
    not_coded: bool = False,
    kind: str | None = None,
    subset: str | None = None,
    limit: Count | None = None,
    columns: Names | None = None,
) -> pl.DataFrame:
    """The counted reports that meet every one of the given conditions.

    Parameters
    ----------
    run_dir, product, event, kind, subset, limit, columns
        As for `query`.
    id : int or str, or a list of them, optional
        VAERS_IDs. One that the run left out gets a warning with the reason.
    where : str, optional
        An SQL condition on report fields, and on the vaccine fields of `product`.
    text : str, optional
        A regular expression to find in the narrative, in any case.
    not_coded : bool
        Leave out the reports that have `event`.

    Returns
    -------
    polars.DataFrame
        One row for each report, in order of VAERS_ID. With `product`, its vaccine fields come last.

    Examples
    --------
    >>> vaersmine.cases("demo-run", product="quietvax", event="fainting").height
    88
    """
    question = Question(product, event, id, where, text, not_coded, kind, subset)

    def read(run: StoredRun) -> pl.DataFrame:
        found = find_cases(run, question)
        return case_rows(run, found.rows[:limit], _columns(run, found, columns))

    return read_current(run_dir, "score", read)


def command(
    product: options.Products = None,
    event: options.Events = None,
    id: Annotated[list[str] | None, Option("--id", metavar="N", help="A report's ID. Repeatable.")] = None,
    where: options.FieldCondition = None,
    text: Annotated[str | None, Option(metavar="REGEX", help="Search the narratives, in any case.")] = None,
    not_coded: Annotated[bool, Option("--not-coded", help="Only the reports that lack the --event.")] = False,
    kind: options.Kind = None,
    subset: options.SubsetName = None,
    columns: options.Columns = None,
    limit: options.Limit = None,
    format: options.OutputFormat = Format.table,
    run_dir: options.RunDir = DEFAULT_RUN_DIR,
) -> None:
    question, printed = Question(product, event, id, where, text, not_coded, kind, subset), list[StoredRun]()

    def answer(run: StoredRun) -> None:
        if printed:
            raise VaersmineError(f"Another run replaced {run.location} while its reports were printed. Ask again.")
        found = find_cases(run, question)
        chosen = _columns(run, found, columns)
        printed.append(run)
        if format != Format.table:
            stream_rows(_batches(run, found.rows[:limit], chosen), format)
        if found.rows.is_empty():
            remark(f"There are no {found.description}.", format)
        elif format == Format.table and columns:
            shown = found.rows.head(ROWS_IN_A_TABLE if limit is None else limit)
            show_table(case_rows(run, shown, chosen), chosen)
            say_cut_short(shown.height, found.rows.height)
        elif format == Format.table:
            show_cases(run, found, CASES_IN_A_TABLE if limit is None else limit)

    read_current(run_dir, "score", answer)


def _columns(run: StoredRun, found: Found, typed: Names | None) -> list[str]:
    available = case_columns(run, found.rows)
    return find_columns(typed, available) or available


def _batches(run: StoredRun, found: pl.DataFrame, columns: list[str]) -> Iterator[pl.DataFrame]:
    for batch in list(found.iter_slices(_CASES_AT_ONCE)) or [found]:
        yield case_rows(run, batch, columns)
