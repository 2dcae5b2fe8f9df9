"""count: observed and expected counts, by stratum and subset."""

from collections.abc import Mapping
from datetime import date, timedelta

import polars as pl

from vaersmine.arrays import cross_count
from vaersmine.columns import ALL
from vaersmine.errors import VaersmineError
from vaersmine.methods.counts import OUTCOME_FIELDS, count_subsets, margins_to_table
from vaersmine.methods.reports import Reports, assign_strata
from vaersmine.methods.score_rows import with_subset
from vaersmine.methods.triples import expect, find_product_couples, find_triples, pairs_in_reports
from vaersmine.names import fold, quoted, suggest
from vaersmine.parallel import in_parallel
from vaersmine.pipeline.count.items import Products, expand_events, name_products
from vaersmine.pipeline.count.selection import Population, select_population
from vaersmine.progress import announce, track
from vaersmine.rundir.cases import is_member, member_column
from vaersmine.rundir.coded_cases import Cases, Codes
from vaersmine.rundir.manifest import CountRecord, Remarks, Subset
from vaersmine.rundir.setting_conditions import field_conditions
from vaersmine.rundir.table_names import Table
from vaersmine.rundir.writer import DraftRun
from vaersmine.settings import CountSettings
from vaersmine.sql import Condition

MAX_PERIODS = 3000
_INTERVALS = {"year": "1y", "quarter": "1q", "month": "1mo", "week": "1w"}


def define_subsets(
    fields: pl.DataFrame, conditions: Mapping[str, Condition], settings: CountSettings
) -> tuple[list[Subset], list[pl.Series]]:
    """The subsets by name, and the columns of the cases table that say which cases they have."""
    subsets, columns = [Subset(name=ALL, reports=fields.height)], []
    for name, condition in conditions.items():
        holds = condition.evaluate(fields)
        subsets.append(Subset(name=name, reports=int(holds.sum()), condition_unknown=holds.null_count()))
        columns.append(holds.fill_null(False).alias(member_column(name)))
    if settings.over_time:
        if "received" not in fields.columns or fields["received"].is_null().all():
            raise VaersmineError("count.over_time needs the field `received`, which the reports lack. Remove it.")
        ends = _period_ends(fields["received"], _INTERVALS[settings.over_time], settings.over_time_from)
        period = ends.search_sorted(fields["received"], side="left")
        # A report without a date is in the whole, and in no period.
        columns.append(ends.gather(period.set(fields["received"].is_null(), None)).alias("period"))
        reports = fields["received"].drop_nulls().sort().search_sorted(ends, side="right")
        subsets += [Subset(name=f"to {end}", period_end=end, reports=n) for end, n in zip(ends, reports, strict=True)]
    return sorted(subsets, key=lambda subset: subset.name), columns


def _period_ends(received: pl.Series, interval: str, shown_from: date | None) -> pl.Series:
    """Calendar periods, and weeks that end on Sunday, up to the one with the last report."""
    first, last = received.min(), received.max()
    assert isinstance(first, date) and isinstance(last, date)
    if shown_from and shown_from > last:
        raise VaersmineError(f"count.over_time_from is after the last report, received {last}. Choose an earlier date.")
    start = pl.Series([max(first, shown_from or first)]).dt.truncate(interval).item()
    starts = pl.date_range(start, last, interval, eager=True)
    if len(starts) > MAX_PERIODS:
        raise VaersmineError(
            f"count.over_time gives {len(starts):,} periods from {start} to {last}, past the limit of "
            f"{MAX_PERIODS:,}. Choose longer periods, or set count.over_time_from."
        )
    return starts.dt.offset_by(interval) - timedelta(days=1)


# The counts of two products with an event, and of a product with two events. Plain products and PTs only.


def triple_counts(cases: Cases, codes: Codes) -> pl.DataFrame:
    """`item1` to `item3` are codes, products first; so the rows are in the order of their names."""
    codes.require_few_products("count.dimensions = 3")
    products, events = cases.products[:, : codes.plain_products], cases.events[:, : codes.plain_events]
    stratum = codes.base_stratum[cases.stratum]
    pee = find_triples(products, events)
    ppe = find_product_couples(products, events, cross_count(pairs_in_reports(products), events))
    patterns = {
        "PEE": ((pee.single, pee.first, pee.second), pee.n, expect(pee, stratum, products, events)),
        "PPE": ((ppe.first, ppe.second, ppe.single), ppe.n, expect(ppe, stratum, events, products)),
    }
    items = ["item1", "item2", "item3"]
    return pl.concat(
        pl.DataFrame({**dict(zip(items, item_codes, strict=True)), "N": n, **expected})
        .cast(dict.fromkeys(items, pl.Int32))
        .sort(items)
        .with_columns(PATTERN=pl.lit(pattern))
        for pattern, (item_codes, n, expected) in patterns.items()
    )


def run(draft: DraftRun) -> CountRecord:
    announce("Selecting reports")
    settings, remarks = draft.settings, Remarks()
    products, terms, population, conditions = _select(draft, remarks)
    outcomes = _outcomes(draft)
    fields = population.fields
    events, case_events = expand_events(draft, terms, population.terms, remarks)
    strata, stratum = assign_strata(fields, draft.manifest.strata, settings.count.age_bands)
    subsets, membership = define_subsets(fields, conditions, settings.count)

    codes = Codes(products.table, events, strata)
    cases = Cases(fields.select("VAERS_ID", *outcomes, stratum, *membership), population.products, case_events)
    draft.write_codes(codes)
    draft.write(Table.LEFT_OUT, population.left_out)
    in_parallel(lambda: _count_subsets(draft, cases, codes, subsets), lambda: draft.write_cases(cases))
    if settings.count.dimensions == 3:
        _count_triples(draft, cases, codes, subsets)
    if empty := [subset.name for subset in subsets if not subset.reports]:
        remarks.notes.append(f"These subsets are empty, so they have no rows: {quoted(empty)}.")
    received = fields.get_column("received", default=pl.Series(dtype=pl.Date)).to_frame()
    return CountRecord(
        rows=population.rows,
        cases_with_only_follow_ups=population.cases_with_only_follow_ups,
        first_received=received.min().item(),
        last_received=received.max().item(),
        subsets=subsets,
        **dict(remarks),
    )


def check_input(draft: DraftRun) -> None:
    """For `ingest` by itself: refuse now the bad values and lost rows that `count` would refuse."""
    if draft.has(Table.BAD_VALUES):
        _select(draft, Remarks())


def _select(draft: DraftRun, remarks: Remarks) -> tuple[Products, pl.DataFrame, Population, dict[str, Condition]]:
    """The products, the terms, the reports to count, and the named subsets' conditions."""
    settings = draft.settings
    where, conditions = field_conditions(settings, draft.report_fields)
    all_conditions = [*conditions.values(), *([where] if where else [])]
    for condition in all_conditions:
        draft.require_fields(condition.columns)
        remarks.warnings += condition.unmatched(draft.scan(Table.REPORTS))
    _refuse_unknown_strata(draft)
    remarks.notes += _note_on_lacking_fields(draft)
    needed = {name for condition in all_conditions for name in condition.columns}
    needed |= {*_outcomes(draft), *draft.manifest.strata, *({"year", "received"} & set(draft.report_fields))}

    products = name_products(draft.read(Table.VACCINES), settings, remarks.warnings)
    terms = draft.read(Table.TERMS)
    population = select_population(draft, products, terms["EVENT"].to_list(), where, needed, remarks.warnings)
    return products, terms, population, conditions


def _outcomes(draft: DraftRun) -> list[str]:
    return [name for name in OUTCOME_FIELDS.values() if name in draft.report_fields]


def _refuse_unknown_strata(draft: DraftRun) -> None:
    """A default stratum that the reports lack is left out. One that the user chose is an error."""
    asked, fields = draft.settings.count.strata, draft.report_fields.names()
    lacking = [name for name in asked if fold(name) not in map(fold, fields)]
    if lacking and asked != CountSettings().strata:
        draft.require_fields(lacking)
        raise VaersmineError(
            f'count.strata: the reports have no field "{lacking[0]}".{suggest(lacking[0], fields)} '
            f"Use any of {', '.join(fields)}."
        )


def _note_on_lacking_fields(draft: DraftRun) -> list[str]:
    needs = {name: f"strata by {name}" for name in draft.settings.count.strata if name in CountSettings().strata}
    needs |= {"year": "scores within each year", "serious": "counts of serious reports", "died": "counts of deaths"}
    left_out = [what for name, what in needs.items() if name not in draft.report_fields]
    return [f"Left out, since the reports lack the fields: {', '.join(left_out)}."] if left_out else []


def _count_subsets(draft: DraftRun, cases: Cases, codes: Codes, subsets: list[Subset]) -> None:
    with draft.writer(Table.MARGINS) as margins_table, draft.writer(Table.COUNTS) as counts_table:
        for counts in track(count_subsets(Reports.of_cases(codes, cases), subsets), "Counting", of=subsets):
            pairs, subset = counts.pairs, counts.subset
            counts_table.write(with_subset(pairs, subset.name))
            margins_table.write(with_subset(margins_to_table(counts.added_margins), subset.name))
            plain = pairs.filter(pl.col("product") < codes.plain_products, pl.col("event") < codes.plain_events)
            subset.products, subset.terms = plain["product"].n_unique(), plain["event"].n_unique()
            subset.pairs = plain.height


def _count_triples(draft: DraftRun, cases: Cases, codes: Codes, subsets: list[Subset]) -> None:
    # Pruned counts do not add up, so here each period is counted whole.
    with draft.writer(Table.TRIPLE_COUNTS) as table:
        for subset in track(subsets, "Counting triples", of=subsets):
            table.write(with_subset(triple_counts(cases.where(is_member(subset)), codes), subset.name))
