"""report: the rows that pass the rule, as tables, a workbook and a page."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import polars as pl

from vaersmine.columns import (
    ADJUSTED_LIMIT,
    ALL,
    JUDGEMENT_COLUMNS,
    KEYS,
    MONITOR,
    PAIR_KEYS,
    PLAIN_PRODUCT,
    strength_column,
)
from vaersmine.methods.method import SIGNAL_LEVEL
from vaersmine.methods.score_rows import strongest_first, with_judgements
from vaersmine.names import NameSearch, fold, match_names, suggest
from vaersmine.outputs.signal_lists import SignalLists
from vaersmine.outputs.table_files import to_csv
from vaersmine.outputs.wording import not_run_sentence
from vaersmine.parallel import parallel_map, slices, trim_heap
from vaersmine.progress import announce
from vaersmine.review.decisions import match_decisions, read_decision_rows
from vaersmine.review.findings import make_findings
from vaersmine.rundir.manifest import CountRecord, StageRecord
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Document, Table
from vaersmine.rundir.writer import DraftRun
from vaersmine.sql import Condition, score_conditions


def capped_products(run: StoredRun) -> pl.DataFrame:
    """Products that so fill their strata that for most of their pairs no evidence could raise an MGPS signal."""
    pairs = run.scan(Table.SCORES).filter(SUBSET=ALL, PRODUCT_KIND=PLAIN_PRODUCT)
    shares = pairs.group_by("PRODUCT").agg(SHARE=(pl.col("RR_MAX") < SIGNAL_LEVEL).mean())
    return shares.filter(pl.col("SHARE") > 0.5).sort("SHARE", "PRODUCT", descending=[True, False]).collect()


def products_in_focus(run: StoredRun, warnings: list[str]) -> pl.DataFrame | None:
    """The products that report.focus names, and each class and group that has one. None where all are in focus."""
    products, codes = run.codes.products.with_row_index("code"), set[int]()
    for typed in run.settings.report.focus:
        matches = [NameSearch(products[column].to_list()).find(typed) for column in ("PRODUCT", "CLASS", "LABEL")]
        found = next(
            (match.exact for match in matches if match.exact), [at for match in matches for at in match.holding]
        )
        codes |= {code for at in found for code in products["members"][at].to_list() or [at]}
        if not found and fold(typed) not in map(fold, run.source.classes):  # A class may have no report yet.
            warnings.append(f'report.focus: "{typed}" matches nothing.{suggest(typed, products["PRODUCT"])}')
            codes |= set(products["code"]) if len(run.settings.report.focus) == 1 else set()
    has_one = pl.concat_list("code", "members").list.eval(pl.element().is_in(list(codes))).list.any()
    return products.filter(has_one).select("PRODUCT") if run.settings.report.focus else None


_TOP_ROWS = 100


def make_lists(run: StoredRun, warnings: list[str]) -> Iterator[tuple[Table, pl.DataFrame]]:
    """Each list that the settings ask for."""
    settings, counted = run.settings, run.manifest.counted
    rule, watch = score_conditions(settings, run.score_columns)
    events = run.read(Table.EVENTS)["EVENT"].to_list()
    match_names(settings.report.hide_events, events, "report.hide_events", warnings)
    for kind, terms in settings.report.term_kinds.items():
        match_names(terms, events, f"report.term_kinds.{kind}", warnings)
    scores, hidden = run.scan(Table.SCORES), run.hidden_events
    shown = scores.filter(~pl.col("EVENT").is_in(hidden))
    not_a_period = ~pl.col("SUBSET").is_in(counted.period_names)
    for condition, rows in ((rule, shown), *((one, scores) for one in watch.values())):
        warnings += condition.unmatched(scores) + condition.unjudged(rows.filter(not_a_period))

    listed = {Table.SIGNALS: strongest_first(rule.keep(shown))}
    if "RGPS_ONLY" in run.score_columns:
        rgps_only = shown.filter("RGPS_ONLY", not_a_period).collect()
        listed[Table.RGPS_ONLY] = rgps_only.sort(ADJUSTED_LIMIT, descending=True, maintain_order=True)
    if watched := _watch_lists(run, scores.filter(not_a_period), watch):
        named = (strongest_first(rows).select(pl.lit(name).alias("WATCH"), pl.all()) for name, rows in watched.items())
        listed[Table.WATCH] = pl.concat(named)
    judgements = _judge(run, rule, [*listed.values(), _periods_to_judge(shown, rule, counted)])
    if settings.count.over_time:
        listed[Table.SIGNALS] = _with_first_signal(listed[Table.SIGNALS], judgements, counted)
    yield from listed.items()
    yield Table.JUDGEMENTS, judgements

    signals = listed[Table.SIGNALS]
    if settings.count.subsets:
        yield (Table.BY_SUBSET, _by_subset(signals.filter(not_a_period), scores, [ALL, *settings.count.subsets]))
    if settings.score.interactions:
        yield (Table.TOP_INTERACTIONS, _top(run, Table.INTERACTIONS, "INT05", ~pl.col("EVENT").is_in(hidden)))
    if settings.count.dimensions == 3:
        hides = pl.col("ITEM3").is_in(hidden) | (pl.col("ITEM2").is_in(hidden) & (pl.col("PATTERN") == "PEE"))
        yield Table.TOP_TRIPLES, _top(run, Table.TRIPLES, "INTSS", ~hides)


def candidates(run: StoredRun, lists: Mapping[Table, pl.DataFrame]) -> pl.DataFrame:
    """The rows of the whole and of named subsets that pass the rule or are RGPS_ONLY."""
    found = _distinct_scores(run, [lists[name] for name in (Table.SIGNALS, Table.RGPS_ONLY) if name in lists])
    return found.remove(pl.col("SUBSET").is_in(run.manifest.counted.period_names))


def _periods_to_judge(scores: pl.LazyFrame, rule: Condition, counted: CountRecord) -> pl.DataFrame:
    """A rule that asks for the whole keeps the periods' rows out of the signals, though they may pass."""
    periods = counted.period_names if "SUBSET" in rule.columns else []
    as_whole = scores.filter(pl.col("SUBSET").is_in(periods)).with_columns(period="SUBSET", SUBSET=pl.lit(ALL))
    return rule.keep(as_whole).with_columns(SUBSET="period")


def _judge(run: StoredRun, rule: Condition, lists: list[pl.DataFrame]) -> pl.DataFrame:
    return with_judgements(_distinct_scores(run, lists), rule).select(*KEYS, *JUDGEMENT_COLUMNS)


def _distinct_scores(run: StoredRun, lists: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(rows.select(run.score_columns.names()) for rows in lists).unique(KEYS, maintain_order=True)


def _with_first_signal(signals: pl.DataFrame, judgements: pl.DataFrame, counted: CountRecord) -> pl.DataFrame:
    """Periods are cut from the whole, so they say nothing about the rows of a named subset."""
    ends = {subset.name: subset.period_end for subset in counted.subsets if subset.period_end}
    end = pl.col("SUBSET").replace_strict(ends, default=None, return_dtype=pl.Date)
    first = judgements.filter("PASSES").group_by(PAIR_KEYS).agg(FIRST_SIGNAL=end.min())
    dated = signals.join(first, on=PAIR_KEYS, how="left", maintain_order="left")
    return dated.with_columns(pl.when(pl.col("SUBSET").is_in([ALL, *ends])).then("FIRST_SIGNAL"))


def _watch_lists(run: StoredRun, scores: pl.LazyFrame, watch: dict[str, Condition]) -> dict[str, pl.DataFrame]:
    """The pairs to monitor are a list too, and join one of the user's that has the same name."""
    lists = {name: condition.keep(scores) for name, condition in watch.items()}
    if (
        run.has(Table.DECISIONS)
        and (pairs := run.read(Table.DECISIONS).filter(DECISION=MONITOR, INHERITED=False)).height
    ):
        monitored = scores.join(pairs.lazy(), on=KEYS, how="semi", maintain_order="left").collect()
        lists[MONITOR] = pl.concat([lists.get(MONITOR, monitored), monitored]).unique(KEYS, maintain_order=True)
    return lists


def _by_subset(signals: pl.DataFrame, scores: pl.LazyFrame, subsets: list[str]) -> pl.DataFrame:
    """A row for each pair that passes anywhere, with its score in every subset, passing or not."""
    strength = strength_column(signals.columns)
    wide = signals.select(PAIR_KEYS).unique(maintain_order=True)
    for subset in subsets:
        column = scores.filter(SUBSET=subset).select(*PAIR_KEYS, pl.col(strength).alias(f"{strength}_{subset}"))
        wide = wide.join(column.collect(), on=PAIR_KEYS, how="left", maintain_order="left")
    return wide


def _top(run: StoredRun, name: Table, by: str, shown: pl.Expr) -> pl.DataFrame:
    """The first rows of the whole, then those of each named subset."""
    rows = run.scan(name).with_row_index("row").filter(shown, pl.col(by).is_finite())
    rows = rows.sort(by, "row", descending=[True, False]).drop("row")
    return pl.concat(
        rows.filter(SUBSET=subset).head(_TOP_ROWS).collect() for subset in (ALL, *run.settings.count.subsets)
    )


_ALSO_AS_CSV = (Table.FINDINGS, Table.SIGNALS, Table.RGPS_ONLY, Table.WATCH, Table.BY_SUBSET)
_CSV_ROWS_AT_ONCE = 10_000


def _stored_as_csv(run: StoredRun, table: Table) -> Iterator[bytes]:
    rows = run.read(table)
    return (to_csv(rows[some], header=not some.start) for some in slices(rows.height, _CSV_ROWS_AT_ONCE))


def run(draft: DraftRun) -> StageRecord:
    announce("Listing the signals")
    settings = draft.settings
    record, formats = StageRecord(), settings.report.formats
    if file := draft.decisions_file:
        rows = read_decision_rows(file, (settings.report.decisions or file).name)
        draft.write(Table.DECISIONS, match_decisions(draft, rows, record.warnings))
    lists = dict(make_lists(draft, record.warnings))
    if (focus := products_in_focus(draft, record.warnings)) is not None:
        lists[Table.FOCUS] = focus
    lists[Table.CAPPED_PRODUCTS] = capped_products(draft)
    found = candidates(draft, lists)
    lists |= make_findings(draft, found, _distinct_scores(draft, [lists.get(Table.WATCH, found.clear())]))
    record.notes += filter(None, [not_run_sentence(lists[Table.CHECKS])])
    announce("Writing the report")
    csv_tables = [name for name in _ALSO_AS_CSV if name in lists and "csv" in formats]
    list(parallel_map(lambda table: draft.write(*table), lists.items()))
    del found, lists  # The outputs read what they need.
    trim_heap()

    signal_lists = replace(SignalLists.read(draft), manifest=draft.manifest.model_copy(update={"report": record}))
    makers: dict[str, Callable[[], Iterable[bytes]]] = {}
    # Imported here, so that a run without these formats does not load their libraries.
    if "html" in formats:
        from vaersmine.outputs.page.document import make_page

        makers[Document.PAGE] = lambda: [make_page(signal_lists, draft).encode()]
    if "xlsx" in formats:
        from vaersmine.outputs.workbook import make_workbook

        makers[Document.WORKBOOK] = lambda: [make_workbook(signal_lists)]
    makers |= {name.csv: partial(_stored_as_csv, draft, name) for name in csv_tables}
    list(parallel_map(lambda output: draft.write_file(output, makers[output]()), makers))
    return record
