"""The user's decisions, matched to the pairs of a run. docs/decisions.md has the rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import polars as pl

from vaersmine.columns import ALL, KEYS, MONITOR, PAIR_KEYS, PLAIN_EVENT, PLAIN_PRODUCT, TOPIC
from vaersmine.errors import VaersmineError
from vaersmine.names import fold, plain_words, suggest
from vaersmine.review.decision_rows import DecisionRow
from vaersmine.rundir.coded_cases import Codes
from vaersmine.rundir.reader import DECISION_TYPES, StoredRun
from vaersmine.rundir.table_names import Table

# A decided pair is back once it has this many more reports, and this many times as many.
MORE_REPORTS, TIMES_AS_MANY = 3, 1.5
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
    n, then = pl.col("N"), pl.col("DECIDED_AT_N")
    # By its share of the product's reports where that is known, so that a growing campaign alone brings none back.
    by_share = n * pl.col("reports_then") >= TIMES_AS_MANY * then * pl.col("reports")
    is_back = ((n >= then + MORE_REPORTS) & by_share.fill_null(n >= TIMES_AS_MANY * then)).fill_null(False)
    own = decisions.join(counts.collect(), on=[*PAIR_KEYS, "counted_in"], how="left", maintain_order="left").select(
        *KEYS, *DECISION_TYPES, DECIDED=(pl.col("DECISION") != MONITOR) & ~is_back, INHERITED=False
    )
    return pl.concat([own, _of_members(own, run.codes)]).unique(KEYS, keep="first", maintain_order=True)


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
