"""The user's decisions: their file as a spreadsheet saves it, and the pairs that they match. See docs/decisions.md."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from vaersmine.columns import ALL, DECISIONS, KEYS, MONITOR, PAIR_KEYS, PLAIN_EVENT, PLAIN_PRODUCT, TOPIC
from vaersmine.errors import VaersmineError
from vaersmine.names import fold, plain_words, suggest
from vaersmine.rundir.cases import is_member
from vaersmine.rundir.coded_cases import Codes
from vaersmine.rundir.reader import DECISION_TYPES, StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.sources.files.cells import column_name, parse_count
from vaersmine.sources.files.csv_table import InputTable, Layout
from vaersmine.sources.files.input_files import loose_file
from vaersmine.sources.files.tables import sections_in
from vaersmine.sources.files.typed_columns import TEXT, read_columns

_COUNTS = ("N", "REPORTS")
_NEEDED = ("PRODUCT", "EVENT", "DECISION")
_COLUMNS = (*_NEEDED, "SUBSET", "PRODUCT_KIND", "EVENT_KIND", "N", "REPORTS", "NOTE")
# Our own CSVs put one before text that a spreadsheet would take for a formula.
_OUR_APOSTROPHE = re.compile(r"^'\s*(?=[^\w\s])")


@dataclass(frozen=True)
class DecisionRow:
    place: str  # The file and row, for messages.
    product: str
    event: str
    decision: str
    subset: str | None = None
    product_kind: str | None = None
    event_kind: str | None = None
    n: int | None = None
    reports: int | None = None  # Of the product, when it had `n`.
    note: str | None = None


def read_decision_rows(path: Path, name: str | None = None) -> list[DecisionRow]:
    """The rows that have a decision, from every sheet that has the three columns.

    Messages call the file `name`, since warnings reach the page and must hold no path.
    """
    tables = [
        _read_section(table, name or path.name)
        for table in sections_in(loose_file(path), Layout(_is_header, pads_short_rows=True))
    ]
    if not tables:
        raise VaersmineError(
            f"report.decisions: {path} has no header with the columns PRODUCT, EVENT and DECISION. "
            "Add those that it lacks, or start from a copy of findings.csv."
        )
    return [row for rows in tables for row in rows]


def _is_header(cells: Sequence[str]) -> bool:
    return set(_NEEDED) <= set(map(column_name, cells))


def _read_section(table: InputTable, file_name: str) -> list[DecisionRow]:
    header = list(map(column_name, table.header))
    if twice := [name for name in _COLUMNS if header.count(name) > 1]:
        raise VaersmineError(f"{table} has two columns named {twice[0]}. Rename or remove one.")
    # Every column is read, since a quote may be left open in any.
    columns = {name: (header.index(name), TEXT) for name in ("DECISION", *header) if name}
    cells = read_columns(table, columns, row_words=DECISIONS).frame
    rows = []
    for row, line in zip(cells.iter_rows(named=True), table.lines(range(cells.height)), strict=True):
        filled = {name: _OUR_APOSTROPHE.sub("", cell) for name, cell in row.items() if cell and name in _COLUMNS}
        if "DECISION" in filled:
            rows.append(_parsed(filled, f"{file_name}{table.sheet}, {line}"))
    return rows


def _parsed(cells: Mapping[str, str], place: str) -> DecisionRow:
    if fold(cells["DECISION"]) not in DECISIONS:
        raise VaersmineError(
            f'{place}: "{cells["DECISION"]}" is no decision. Write known, refuted or monitor, or leave it empty. '
            "Other words go under NOTE."
        )
    if missing := [name for name in _NEEDED if name not in cells]:
        raise VaersmineError(f"{place} has a decision but no {missing[0]}. Fill it in, or remove the decision.")
    texts = {name.lower(): cell for name, cell in cells.items() if name not in _COUNTS}
    n, reports = (_count(cells[name], name, place) if name in cells else None for name in _COUNTS)
    return DecisionRow(place, n=n, reports=reports, **texts | {"decision": fold(cells["DECISION"])})


def _count(text: str, column: str, place: str) -> int:
    with suppress(ValueError):
        return parse_count(text)
    raise VaersmineError(
        f'{place}: {column} is "{text}", which is no number of reports. Correct it, or leave it empty.'
    )


# A decided pair is back once it has this many more reports, and this many times as many.
MORE_REPORTS, TIMES_AS_MANY = 3, 1.5
# Below this growth, a shift of all the product's reports toward serious ones may explain it.
_ALWAYS_BACK = 2
_MOST_WARNINGS = 20

Name = tuple[str, str]  # With its kind.
Matched = dict[tuple[str, str, str, str], dict[str, DecisionRow]]  # Each pair's rows, by subset.


def match_decisions(run: StoredRun, rows: Sequence[DecisionRow], warnings: list[str]) -> pl.DataFrame:
    """A row for each pair with a decision, in the whole and in each named subset.

    A subset takes the pair's row for that subset, else the one for the whole, else the first. DECIDED is false for
    `monitor`, and for a pair that has outgrown its row, in the subset of that row. The members of a class, group or
    topic have its decision as INHERITED, unless they have their own.
    """
    subsets = [ALL, *run.settings.count.subsets]
    applied = [
        (subset, *pair, row.decision, row.note, row.n, row.reports, row.subset)
        for pair, by_subset in _match(run, rows, subsets, warnings).items()
        for subset in subsets
        for row in [by_subset.get(subset) or by_subset.get(ALL) or next(iter(by_subset.values()))]
    ]
    schema = dict.fromkeys(KEYS, pl.String) | DECISION_TYPES | {"reports_then": pl.Int64, "counted_in": pl.String}
    decisions = pl.DataFrame(applied, schema, orient="row")
    counts = run.scan(Table.SCORES).filter(pl.col("EVENT").is_in(decisions["EVENT"].unique().implode()))
    counts = counts.select(*PAIR_KEYS, "N", reports=pl.col("PRR_A") + pl.col("PRR_C"), counted_in="SUBSET")
    decisions = decisions.join(counts.collect(), on=[*PAIR_KEYS, "counted_in"], how="left", maintain_order="left")
    own = decisions.select(
        *KEYS, *DECISION_TYPES, DECIDED=(pl.col("DECISION") != MONITOR) & ~_is_back(run, decisions), INHERITED=False
    )
    return pl.concat([own, _of_members(own, run.codes)]).unique(KEYS, keep="first", maintain_order=True)


def _is_back(run: StoredRun, decisions: pl.DataFrame) -> pl.Series:
    """By its share of the product's reports where that is known, so that a growing campaign alone brings none back."""
    n, then = pl.col("N"), pl.col("DECIDED_AT_N")
    weighed_now, weighed_then = n * pl.col("reports_then"), then * pl.col("reports")
    has_grown = (weighed_now >= TIMES_AS_MANY * weighed_then).fill_null(n >= TIMES_AS_MANY * then)
    rows = decisions.with_row_index("row").with_columns(back=((n >= then + MORE_REPORTS) & has_grown).fill_null(False))
    narrowly = rows.filter("back", weighed_now < _ALWAYS_BACK * weighed_then)
    if narrowly.is_empty() or not (run.knows("serious") and run.knows("received")):
        return rows["back"]
    narrowly = narrowly.with_columns(N=_n_at_earlier_seriousness(run, run.codes.of_pairs(narrowly)))
    return rows["back"].clone().scatter(narrowly.filter(~has_grown)["row"], False)


def _n_at_earlier_seriousness(run: StoredRun, pairs: pl.DataFrame) -> pl.Series:
    """N, had the product's other reports stayed as often serious as they were among its first `reports_then`."""
    cases, fields = run.cases(with_events=False), run.case_fields(["received", "serious"])
    serious, day = fields["serious"].fill_null(False).to_numpy(), fields["received"].rank("ordinal").to_numpy()
    adjusted = []
    for pair in pairs.iter_rows(named=True):
        members = cases.rows(is_member(run.manifest.counted.subset(pair["counted_in"])))
        of_product = np.intersect1d(run.cases_with_products([pair["product"]]), members, assume_unique=True)
        of_product = of_product[np.argsort(day[of_product], kind="stable")]
        has_event = np.isin(of_product, run.cases_with_events([pair["event"]]))
        # Not serious and serious reports, the others with half a report added so that no share is 0.
        own = np.bincount(serious[of_product[has_event]], minlength=2)
        then, now = (
            np.bincount(serious[of_product[:end][~has_event[:end]]], minlength=2) + 0.5
            for end in (pair["reports_then"], None)
        )
        adjusted.append(own @ ((then / then.sum()) / (now / now.sum())))
    return pl.Series(adjusted)


def _of_members(decisions: pl.DataFrame, codes: Codes) -> pl.DataFrame:
    """Each decision for each pair within its own. Those of the narrowest pairs come first."""
    coded = codes.of_pairs(decisions)
    within = coded.with_columns(
        pl.concat_list(item, table["members"].gather(coded[item]).fill_null([]))
        for item, table in (("product", codes.products), ("event", codes.events))
    )
    within = within.sort(pl.col("product").list.len() * pl.col("event").list.len(), maintain_order=True)
    within = within.explode("product").explode("event")
    names = codes.named(within["product"].to_numpy(), within["event"].to_numpy())
    return within.with_columns(*names, INHERITED=True).select(decisions.columns)


@dataclass(frozen=True)
class _Miss:
    place: str
    column: str
    typed: str
    names: Sequence[str]
    effect: str = "so the row is passed over"

    def __str__(self) -> str:
        told = f'{self.place}: {self.column} "{self.typed}" matches nothing in this run, {self.effect}.'
        return told + suggest(self.typed, self.names)


class _Names:
    """Whole names only: a decision on part of a name would silence pairs that nobody judged."""

    def __init__(self, names: pl.DataFrame, plain_kind: str, misses: list[_Miss]) -> None:
        self._columns, self._plain_kind, self._misses = names.columns, plain_kind, misses
        self._names = names.to_series().to_list()
        self._folded: dict[str, list[Name]] = {}
        self._plain: dict[str, list[Name]] = {}
        for name, words in zip(names.iter_rows(), plain_words(self._names), strict=True):
            self._folded.setdefault(fold(name[0]), []).append(name)
            self._plain.setdefault(words, []).append(name)

    def find(self, typed: str, kind: str | None, row: DecisionRow) -> list[Name]:
        """With no kind, a name means the plain product or term, and else every kind that has it."""
        words = plain_words([typed])[0]
        found = self._folded.get(fold(typed)) or self._plain.get(words) or self._plain.get(f"{words} {TOPIC}", [])
        if len({fold(name) for name, _ in found}) != 1:
            self._misses.append(_Miss(row.place, self._columns[0], typed, self._names))
            return []
        of_kind = [name for name in found if fold(name[1]) == fold(kind or self._plain_kind)]
        if kind and not of_kind:
            self._misses.append(_Miss(row.place, self._columns[1], kind, [name[1] for name in found]))
        return of_kind if of_kind or kind else found


def _match(run: StoredRun, rows: Sequence[DecisionRow], subsets: list[str], warnings: list[str]) -> Matched:
    misses: list[_Miss] = []
    products = _Names(run.read(Table.PRODUCTS).select("PRODUCT", "PRODUCT_KIND"), PLAIN_PRODUCT, misses)
    events = _Names(run.read(Table.EVENTS).select("EVENT", "EVENT_KIND"), PLAIN_EVENT, misses)
    subset_named = {fold(name): name for name in subsets}
    matched: Matched = {}
    for row in rows:
        subset = subset_named.get(fold(row.subset or ALL), row.subset or ALL)
        if subset not in subsets:
            misses.append(_Miss(row.place, "SUBSET", subset, subsets, "so N is not compared"))
        row = replace(row, subset=subset)
        found = products.find(row.product, row.product_kind, row), events.find(row.event, row.event_kind, row)
        for one, other in product(*found):
            by_subset = matched.setdefault((*one, *other), {})
            by_subset[subset] = _merged(by_subset[subset], row) if subset in by_subset else row
    warnings += map(str, misses[:_MOST_WARNINGS])
    if more := misses[_MOST_WARNINGS:]:
        warnings.append(f"{len(more):,} more names in the decisions match nothing, from {more[0].place} on.")
    return matched


def _merged(first: DecisionRow, again: DecisionRow) -> DecisionRow:
    """A pair may stand on two sheets, or be judged anew further down, at a higher N."""
    if first.decision != again.decision:
        raise VaersmineError(
            f"{first.product} with {first.event} is {first.decision} in {first.place}, but {again.decision} in "
            f"{again.place}. Keep one of the two."
        )
    later = max(first, again, key=lambda row: -1 if row.n is None else row.n)
    return replace(first, n=later.n, reports=later.reports, note=again.note or first.note)
