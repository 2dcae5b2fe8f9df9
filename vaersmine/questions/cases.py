"""Cases in full, the search of their narratives, and why a report that is asked for is not among them."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from vaersmine.errors import VaersmineError, command, warn
from vaersmine.fields import TEXT_FIELDS
from vaersmine.questions.counted_cases import CountedCases
from vaersmine.rundir.cases import rows_of_reports
from vaersmine.rundir.manifest import FATES
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table


def case_columns(run: StoredRun, found: pl.DataFrame) -> list[str]:
    return [*run.report_fields, "vaccines", "terms", *_text_fields(run), *found.drop("case").columns]


def case_rows(run: StoredRun, found: pl.DataFrame, columns: Collection[str]) -> pl.DataFrame:
    """`found` has `case`, and any vaccine fields. Only what `columns` asks for is read."""
    fields = dict.fromkeys(["VAERS_ID", *(name for name in columns if name in run.report_fields)])
    rows = found.hstack(run.case_fields(list(fields), found["case"]))
    if "vaccines" in columns:
        names = _names(run, found["case"], Table.REPORT_VACCINES, "vaccine", run.read(Table.VACCINES)["name"])
        rows = rows.join(names, on="case", how="left", maintain_order="left")
    if "terms" in columns:
        names = _names(run, found["case"], Table.REPORT_TERMS, "term", run.read(Table.TERMS)["EVENT"])
        rows = rows.join(names, on="case", how="left", maintain_order="left")
    if texts := [name for name in _text_fields(run) if name in columns]:
        rows = rows.join(_texts(run, rows["VAERS_ID"], texts), on="VAERS_ID", how="left", maintain_order="left")
    return rows.select(pl.selectors.by_name(list(columns))).cast({pl.Categorical: pl.String})


def _text_fields(run: StoredRun) -> list[str]:
    """The fields of free text, less any whose name a long table's own column has."""
    return [name for name in TEXT_FIELDS if name not in run.report_fields]


def _names(run: StoredRun, cases: pl.Series, links: Table, item: str, names: pl.Series) -> pl.DataFrame:
    reports = run.case_reports.reports_of(cases)
    found = rows_of_reports(run.scan(links), reports["report"], [item]).join(reports, on="report")
    named = found.select("case", names.gather(found[item]).alias(f"{item}s"))
    return named.group_by("case").agg(pl.col(f"{item}s").drop_nulls().unique().sort())


def _texts(run: StoredRun, ids: pl.Series, names: list[str]) -> pl.DataFrame:
    """Each case's free text, with that of its follow-ups after the first report's."""
    stored = run.counted_narratives(ids)
    if stored is None:
        texts = ids.to_frame("VAERS_ID").with_columns(ORDER=1)
    else:
        wanted = pl.selectors.by_name("VAERS_ID", "ORDER", *names, require_all=False)
        texts = stored.select(wanted).collect(engine="streaming")
    texts = texts.with_columns(pl.lit(None, pl.String).alias(name) for name in names if name not in texts.columns)
    if texts["VAERS_ID"].is_unique().all():
        return texts.drop("ORDER")
    ordered = texts.sort("ORDER", *names).drop("ORDER")
    joined = ordered.group_by("VAERS_ID").agg(pl.all().drop_nulls().unique(maintain_order=True).str.join("\n\n"))
    return joined.with_columns(pl.col(names).replace("", None))


def cases_with_ids(cases: CountedCases, typed: Sequence[int | str]) -> pl.Series:
    """The cases with these IDs. Each ID that is not among the subset's gets a warning with the reason."""
    run, counted = cases.run, cases.run.scan(Table.CASES).select("VAERS_ID").collect().to_series()
    ids = _as_ids(typed, counted.dtype)
    found = counted.is_in(ids.implode())
    for outside in counted.filter(found & ~cases.members):
        warn(f'Report {outside} is not in the subset "{cases.subset.name}".')
    _tell_why_not_counted(run, ids.filter(~ids.is_in(counted.filter(found).implode())))
    return (found & cases.members).arg_true()


def _as_ids(typed: Sequence[int | str], dtype: pl.DataType) -> pl.Series:
    texts = pl.Series([str(one).strip() for one in typed], dtype=pl.String)
    if dtype == pl.String:
        return texts.unique(maintain_order=True)
    texts = texts.str.split(",").explode().str.strip_chars()
    ids = texts.cast(pl.Int64, strict=False)
    if ids.has_nulls():
        raise VaersmineError(f'--id "{texts.filter(ids.is_null())[0]}" is not a whole number, as this run\'s IDs are.')
    return ids.unique(maintain_order=True)


def _tell_why_not_counted(run: StoredRun, ids: pl.Series) -> None:
    if ids.is_empty():
        return
    is_asked = pl.col("VAERS_ID").is_in(ids.implode())
    read = run.scan(Table.REPORTS).filter(is_asked).select("VAERS_ID").collect().to_series()
    reasons = dict(run.scan(Table.LEFT_OUT).filter(is_asked).collect().iter_rows()) if run.has(Table.LEFT_OUT) else {}
    unrecorded = f"the release that counted this run did not record why. `{command('run', '-d', run.folder)}` does"
    for one in ids:
        if fate := FATES.get(reasons.get(one, "")):
            warn(f"Report {one} was left out ({fate.described(run.words)}): {fate.cure}.")
        elif one in read:
            warn(f"Report {one} was left out: {unrecorded}.")
        else:
            warn(f"Report {one} is not in the input of this run.")


# Searching narratives. The patterns are those of Rust's regex crate, whose time is linear in the text.


_CONTEXT = 60
_START, _END = "\U0010fffe", "\U0010ffff"  # Unicode keeps these free for such marks.


def checked_pattern(typed: str) -> str:
    """The pattern that ignores case."""
    pattern = f"(?i){typed}"
    if not typed.strip():
        raise VaersmineError("--text is empty. Give a word or a regular expression.")
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.ComputeError as error:
        cause = next(iter(re.findall(r"error: (.+)", str(error))[::-1]), "it is too large").rstrip(".")
        raise VaersmineError(
            f'--text "{typed}" is no regular expression that can be used: {cause}. '
            r"To search for one of ( ) [ ] { } . * + ? | ^ $ \ itself, put \ before it."
        ) from None
    return pattern


def cases_telling_of(run: StoredRun, pattern: str, among: pl.Series) -> pl.Series:
    """Those of the cases whose narrative matches, in any report that the run counts."""
    ids = run.case_fields(["VAERS_ID"], among).to_series()
    # Choosing rows first pays only where it spares reading most of them.
    texts = run.counted_narratives(ids if len(ids) < 2000 else None)
    if texts is None or not run.has_narratives():
        cure = "" if run.settings.ingest.narratives else " Run it again with ingest.narratives = true."
        raise VaersmineError(f"This run has no narratives to search.{cure}")
    found = texts.filter(pl.col("narrative").str.contains(pattern)).select("VAERS_ID")
    return among.filter(ids.is_in(found.collect(engine="streaming").to_series().implode()))


def words_around(narrative: str, pattern: str) -> list[str]:
    """Each match with the words around it. Matches that are close share a passage.

    >>> words_around("One day. " * 20 + "A RASH came.", "(?i)rash")
    ['... day. One day. One day. One day. One day. One day. One day. A RASH came.']
    """
    plain = narrative.replace(_START, "").replace(_END, "")
    marked = pl.Series([plain]).str.replace_all(pattern, f"{_START}${{0}}{_END}").item()
    spans: list[list[int]] = []
    for before, match in enumerate(re.finditer(f"{_START}(.*?){_END}", marked, re.DOTALL)):
        start = match.start() - 2 * before
        first, last = _whole_words(plain, start - _CONTEXT, start + len(match[1]) + _CONTEXT)
        if spans and first <= spans[-1][1]:
            spans[-1][1] = last
        else:
            spans.append([first, last])
    return [
        ("... " if first else "") + " ".join(plain[first:last].split()) + (" ..." if last < len(plain) else "")
        for first, last in spans
    ]


def _whole_words(text: str, first: int, last: int) -> tuple[int, int]:
    end = text.find(" ", last)
    return text.rfind(" ", 0, max(first, 0) + 1) + 1, len(text) if end < 0 else end
