"""From what a user typed to the products, events and subset that they mean."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from vaersmine.columns import ALL, CLASS, EVENT_KINDS, PAIR_KEYS, PLAIN_EVENT, TOPIC
from vaersmine.commands.interface import as_list
from vaersmine.commands.options import Names
from vaersmine.errors import VaersmineError, notice, warn
from vaersmine.names import NameSearch, fold, match_names, quoted, suggest
from vaersmine.outputs.wording import event_name
from vaersmine.phrases import any_of, counted
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.sources.topics import names_death, other_names

_MOST_LISTED = 20


@dataclass(frozen=True)
class Selection:
    """The products and events that were named, each None where none was."""

    products: pl.DataFrame | None  # product (its code), PRODUCT, PRODUCT_KIND.
    events: pl.DataFrame | None  # event (its code), EVENT, EVENT_KIND, and whether the run `excluded` it.

    def keep(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """The rows that have one of the products and one of the events."""
        for items, column in ((self.products, "PRODUCT"), (self.events, "EVENT")):
            rows = rows if items is None else rows.filter(is_one_of(items, column))
        return rows


@dataclass(frozen=True)
class _Word:
    typed: str
    meanings: list[pl.DataFrame]  # Narrowest first: the name as typed, then however written, then all that hold it.
    holding: pl.DataFrame  # All that it could mean.


def select(
    run: StoredRun,
    product: Names | None,
    event: Names | None,
    *,
    kind: str | None = None,
    rows: pl.LazyFrame | None = None,
    passing: Callable[[pl.LazyFrame], pl.DataFrame] = pl.LazyFrame.collect,
    of_products: pl.DataFrame | None = None,
) -> Selection:
    """An exact name wins, unless that leaves no row; otherwise a word means all names that hold it.

    The rows are those of `rows` that are `passing`: by default, the scores of the whole. They need the key columns
    and N. A word that was taken for several names, or could mean more than it was taken for, gets a notice.
    `of_products` are products that an earlier call has settled.
    """
    all_events = _scored_events(run, kind)
    products = _words(_products(run), "PRODUCT", as_list(product), lambda: _other_names_of_products(run))
    events = _words(all_events, "EVENT", as_list(event), lambda: _other_names_of_events(run, all_events))
    of_the_kind = None if kind is None else all_events
    if not products and not events:
        return Selection(None, of_the_kind)
    widest = Selection(
        _union(word.holding for word in products), _union(word.holding for word in events) if events else of_the_kind
    )
    rows = run.scan(Table.SCORES).filter(SUBSET=ALL) if rows is None else rows
    pairs = passing(widest.keep(rows)).select(*PAIR_KEYS, "N")
    # Products are settled first, so that an event is widened before a product is.
    chosen_products = _settle(products, "PRODUCT", pairs)
    if chosen_products is not None:
        pairs = pairs.filter(is_one_of(chosen_products, "PRODUCT"))
    if (chosen_events := _settle(events, "EVENT", pairs)) is None:
        return Selection(chosen_products, of_the_kind)
    if excluded := chosen_events.filter("excluded")["EVENT"].to_list():
        warn(excluded_sentence(excluded))
    _tell_of_deaths(run, chosen_products if of_products is None else of_products, chosen_events)
    return Selection(chosen_products, chosen_events)


def _tell_of_deaths(run: StoredRun, products: pl.DataFrame | None, events: pl.DataFrame) -> None:
    cases = run.scan(Table.CASES)
    if "died" in cases.collect_schema() and any(map(names_death, events["EVENT"])):
        died = cases.select("died").collect().to_series()
        died = died if products is None else died.gather(run.cases_with_products(products["product"].to_list()))
        whose = "the run's" if products is None else f"this {run.words.product}'s" if products.height == 1 else "their"
        notice(
            f"Of all {whose} reports, {counted(int(died.sum()), 'is', 'are')} fatal, "
            "whether or not coded with that term. "
            "`--where died` finds them in cases and tabulate."
        )


def describe_events(events: pl.DataFrame | None, typed: Names | None) -> str | None:
    """The chosen events in words. Where none was typed, they are all of one kind."""
    if events is None or not as_list(typed):
        return None if events is None else f"an event of the kind {events['EVENT_KIND'][0]}"
    return any_of([event_name(row) for row in events.iter_rows(named=True)])


def with_members(run: StoredRun, named: Selection) -> Selection:
    """Add the products of each named class, and the terms of each named topic."""

    def widened(items: pl.DataFrame | None, table: Table, column: str, kind: str) -> pl.DataFrame | None:
        if items is None:
            return None
        every = run.read(table)
        members = (
            every[items[column.lower()]].filter(pl.col(f"{column}_KIND") == kind)["members"].explode().drop_nulls()
        )
        return pl.concat(some.select(column, f"{column}_KIND") for some in (items, every[members]))

    return Selection(
        widened(named.products, Table.PRODUCTS, "PRODUCT", CLASS), widened(named.events, Table.EVENTS, "EVENT", TOPIC)
    )


def excluded_sentence(events: Sequence[str]) -> str:
    return f"This run excluded {quoted(events)} before counting (count.exclude_events)."


def select_for_products(
    run: StoredRun, product: Names, event: Names | None, kind: str | None = None, rows: pl.LazyFrame | None = None
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """`select` for products that no event narrows, and of which there must be one; then for their events."""
    if (products := select(run, product, None, rows=rows).products) is None:
        raise VaersmineError("Name at least one product, with --product.")
    rows = run.scan(Table.SCORES).filter(SUBSET=ALL) if rows is None else rows
    return products, select(
        run, None, event, kind=kind, rows=Selection(products, None).keep(rows), of_products=products
    ).events


def find_products(run: StoredRun, typed: Names) -> pl.DataFrame:
    return select_for_products(run, typed, None)[0]


def find_subset(run: StoredRun, typed: str | None) -> Subset:
    subsets = run.manifest.counted.subsets
    names, wanted = [subset.name for subset in subsets], ALL if typed is None else typed
    search = NameSearch(names)
    for match in (search.find(wanted), search.find(f"to {wanted}")):
        # Punctuation is all that tells "age<18" from "age>18".
        if match.identical or (len(match.exact) == 1 and not set(wanted) & set("<=>+")):
            return subsets[(match.identical or match.exact)[0]]
    raise VaersmineError(f'This run has no subset "{typed}".{suggest(wanted, names) or f" It has {quoted(names)}."}')


def is_one_of(items: pl.DataFrame, column: str) -> pl.Expr:
    """For the rows that have one of these products, or events."""
    kinds = items.partition_by(f"{column}_KIND", as_dict=True).items()
    return pl.any_horizontal(
        (pl.col(f"{column}_KIND") == kind) & pl.col(column).is_in(rows[column].to_list()) for (kind,), rows in kinds
    )


def _products(run: StoredRun) -> pl.DataFrame:
    return run.read(Table.PRODUCTS).with_row_index("product").select("product", "PRODUCT", "PRODUCT_KIND")


def _scored_events(run: StoredRun, kind: str | None) -> pl.DataFrame:
    events = run.read(Table.EVENTS).with_row_index("event").filter("scored")
    if kind is not None:
        kinds = [name for name in EVENT_KINDS if name in events["EVENT_KIND"]]
        if not (known := [name for name in kinds if fold(name) == fold(kind)]):
            raise VaersmineError(f'This run has no events of the kind "{kind}". Give --kind one of {quoted(kinds)}.')
        events = events.filter(EVENT_KIND=known[0])
    terms = events.filter(EVENT_KIND=PLAIN_EVENT)["EVENT"].to_list()
    excluded = [terms[at] for at in match_names(run.settings.count.exclude_events, terms, "count.exclude_events", [])]
    is_excluded = pl.col("EVENT").is_in(excluded) & (pl.col("EVENT_KIND") == PLAIN_EVENT)
    return events.select("event", "EVENT", "EVENT_KIND", excluded=is_excluded)


def _other_names_of_products(run: StoredRun) -> list[tuple[str, int]]:
    """Each name with the row that it means. A class without rows of its own means its one product."""
    products = run.read(Table.PRODUCTS).with_row_index("row")
    classes = products.sort(pl.col("PRODUCT_KIND") != CLASS, maintain_order=True).unique("CLASS", keep="first")
    return classes.select("CLASS", "row").rows() + products.select("LABEL", "row").rows()


def _other_names_of_events(run: StoredRun, events: pl.DataFrame) -> list[tuple[str, int]]:
    """Likewise. A topic that has no term in this run goes by its full name alone."""
    filled = run.read(Table.EVENTS).filter(pl.col("members").list.len() > 0, EVENT_KIND=TOPIC)["EVENT"]
    topics = events.with_row_index("row").filter(pl.col("EVENT").is_in(filled.implode()), EVENT_KIND=TOPIC)
    return [(name, row) for topic, row in topics.select("EVENT", "row").iter_rows() for name in other_names(topic)]


def _words(
    items: pl.DataFrame, column: str, typed: Sequence[str], other_names: Callable[[], list[tuple[str, int]]]
) -> list[_Word]:
    """A product's or term's whole name wins, then a class's or topic's. A part finds those only as a last resort."""
    if not typed:
        return []
    search, others, words = NameSearch(items[column].to_list()), other_names(), []
    of_others = NameSearch([name for name, _ in others])
    built_in = set(items[f"{column}_KIND"].is_in([CLASS, TOPIC]).arg_true())
    for text in dict.fromkeys(typed):
        match, other = search.find(text), of_others.find(text)
        own = [[at for at in found if at not in built_in] for found in (match.identical, match.exact, match.holding)]
        whole = sorted({*built_in.intersection(match.exact), *(others[at][1] for at in other.exact)})
        if whole and not own[1]:
            meanings = [whole]
        else:
            meanings = own if own[2] else [match.holding or sorted({others[at][1] for at in other.holding})]
        if not meanings[-1]:
            hint = suggest(text, items[column]) or " Try a shorter part of the name."
            raise VaersmineError(f'No {column.lower()} matches "{text}".{hint}')
        words.append(_Word(text, [items[at] for at in meanings if at], items[sorted({*own[2], *meanings[-1]})]))
    return words


def _union(parts: Iterable[pl.DataFrame]) -> pl.DataFrame | None:
    listed = list(parts)
    return pl.concat(listed).unique().sort(listed[0].columns[0]) if listed else None


def _settle(words: Sequence[_Word], column: str, pairs: pl.DataFrame) -> pl.DataFrame | None:
    """Each word's narrowest meaning that leaves a row. Where none does, its narrowest."""
    settled = []
    for word in words:
        taken = next((items for items in word.meanings if _answers(items, column, pairs)), word.meanings[0])
        _give_notice(word, taken, column, pairs)
        settled.append(taken)
    return _union(settled)


def _answers(items: pl.DataFrame, column: str, pairs: pl.DataFrame) -> bool:
    """Whether these names leave a row. An excluded term has none, but counts, so that no other takes its place."""
    return (column == "EVENT" and items["excluded"].all()) or not pairs.filter(is_one_of(items, column)).is_empty()


def _give_notice(word: _Word, taken: pl.DataFrame, column: str, pairs: pl.DataFrame) -> None:
    reports = dict(pairs.group_by(column).agg(pl.sum("N")).iter_rows())
    names = sorted(set(word.holding[column]), key=lambda name: (-reports.get(name, 0), name))
    if len(names) == 1 and NameSearch(names).find(word.typed).holding:
        return
    is_taken = set(taken[column])
    used = [name for name in names if name in is_taken and name in reports] or [n for n in names if n in is_taken]
    rowless = [name for name in names if name in is_taken and name not in reports and name not in used]
    others = [name for name in names if name not in is_taken]
    sentences = [f'--{column.lower()} "{word.typed}" was taken for {quoted(used, _MOST_LISTED)}.']
    if rowless:
        sentences.append(f"It also matches, with no row here, {quoted(rowless)}.")
    if others:
        sentences.append(f"It could also mean {quoted(others)}.")
    notice(" ".join(sentences))


_MOST_CANDIDATES = 20


@dataclass(frozen=True)
class Pair:
    subset: Subset
    keys: dict[str, str]  # By the names of the key columns.
    product: int
    event: int
    scores: dict[str, Any] | None  # None where no counted report has both.
    excluded: bool  # The event was dropped before counting.


def find_pair(run: StoredRun, product: Names, event: Names, kind: str | None, subset: str | None) -> Pair:
    chosen = find_subset(run, subset)
    scores = run.scan(Table.SCORES).filter(SUBSET=chosen.name)
    named = select(run, product, event, kind=kind, rows=scores)
    if named.products is None or named.events is None or not as_list(event):
        raise VaersmineError("Name one pair, with --product and --event.")
    reported = named.keep(scores).collect()
    if reported.height > 1:
        raise VaersmineError(_too_many(reported.sort("N", descending=True, maintain_order=True)))
    candidates = named.products.join(named.events, how="cross", maintain_order="left_right")
    if not reported.is_empty():
        candidates = candidates.join(reported, on=PAIR_KEYS, how="semi")
    elif candidates.height > 1:
        raise VaersmineError(_too_many(candidates.with_columns(N=0)))
    found = candidates.row(0, named=True)
    keys = {"SUBSET": chosen.name, **{key: found[key] for key in PAIR_KEYS}}
    row = next(reported.iter_rows(named=True), None)
    return Pair(chosen, keys, found["product"], found["event"], row, found["excluded"])


def _too_many(candidates: pl.DataFrame) -> str:
    rows = candidates.select("PRODUCT", "EVENT", "EVENT_KIND", "N").head(_MOST_CANDIDATES).iter_rows()
    # Quoted for a shell, since these lines are there to be pasted.
    lines = [
        f"  {shlex.join(['--product', product, '--event', event, '--kind', kind])}  # N {n:,}"
        for product, event, kind, n in rows
    ]
    if candidates.height > len(lines):
        lines.append(f"  and {candidates.height - len(lines):,} more")
    return "\n".join([f"{candidates.height:,} pairs match. Name one of them:", *lines])
