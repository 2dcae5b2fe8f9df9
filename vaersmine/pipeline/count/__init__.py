"""count: observed and expected counts, by stratum and subset."""

from collections.abc import Mapping
from datetime import date, timedelta

import polars as pl
from scipy import sparse

from vaersmine.arrays import cross_count
from vaersmine.columns import ALL
from vaersmine.errors import VaersmineError
from vaersmine.fields import VACCINE_FIELDS
from vaersmine.methods.counts import OUTCOME_FIELDS, Counts, count_subsets, margins_to_table
from vaersmine.methods.reports import Reports, assign_strata
from vaersmine.methods.score_rows import with_subset
from vaersmine.methods.triples import expect, find_product_couples, find_triples, pairs_in_reports
from vaersmine.names import fold, quoted, suggest
from vaersmine.parallel import in_parallel, prefetch_map
from vaersmine.pipeline.count.items import Products, expand_events, name_products
from vaersmine.pipeline.count.selection import SelectedReports, earlier_versions, select_reports
from vaersmine.progress import announce, track
from vaersmine.rundir.cases import is_member, is_received_by, member_column
from vaersmine.rundir.coded_cases import Cases, Codes, item_lists
from vaersmine.rundir.manifest import CountRecord, Remarks, Subset
from vaersmine.rundir.table_names import Table
from vaersmine.rundir.writer import DraftRun
from vaersmine.settings import CountSettings
from vaersmine.sql import Condition, field_conditions

MAX_PERIODS = 3000
_PERIOD = " period"  # No field has this name.
_INTERVALS = {"year": "1y", "quarter": "1q", "month": "1mo", "week": "1w"}


def define_subsets(
    fields: pl.DataFrame, conditions: Mapping[str, Condition], ends: pl.Series | None
) -> tuple[list[Subset], list[pl.Series]]:
    """The subsets by name, and the columns of the cases table that say which cases they have."""
    subsets, columns = [Subset(name=ALL, reports=fields.height)], []
    for name, condition in conditions.items():
        holds = condition.evaluate(fields)
        subsets.append(Subset(name=name, reports=int(holds.sum()), condition_unknown=holds.null_count()))
        columns.append(holds.fill_null(False).alias(member_column(name)))
    if ends is not None:
        columns.append(fields[_PERIOD].alias("period"))
        reports = fields[_PERIOD].drop_nulls().sort().search_sorted(ends, side="right")
        subsets += [Subset(name=f"to {end}", period_end=end, reports=n) for end, n in zip(ends, reports, strict=True)]
    return sorted(subsets, key=lambda subset: subset.name), columns


def _period_of(ends: pl.Series) -> pl.Expr:
    """The end of the first period that has the report. One without a date is in the whole, and in no period."""
    received = pl.col("received")
    return pl.lit(ends).gather(pl.when(received.is_not_null()).then(pl.lit(ends).search_sorted(received, "left")))


def _period_ends(received: pl.Series, settings: CountSettings) -> pl.Series | None:
    """Calendar periods, and weeks that end on Sunday, up to the one with the last report."""
    if not settings.over_time:
        return None
    if received.is_null().all():
        raise VaersmineError("count.over_time needs the field `received`, which the reports lack. Remove it.")
    interval, shown_from = _INTERVALS[settings.over_time], settings.over_time_from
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


def triple_counts(cases: Cases, codes: Codes) -> pl.DataFrame:
    """Count two products with an event, and a product with two events. Plain products and PTs only.

    `item1` to `item3` are codes, products first; so the rows are in the order of their names.
    """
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
    products, terms, selected, where, conditions = _select(draft, remarks)
    outcomes, fields, received = _outcomes(draft), selected.fields, _dates_of_receipt(draft, selected.fields)
    ends, versions = _period_ends(received, settings.count), None
    if ends is not None and settings.reports.follow_ups == "merge":
        versions = earlier_versions(draft, fields, _period_of(ends), products, where)
        fields = fields.with_columns(versions.first_periods.alias(_PERIOD))
    elif ends is not None:
        fields = fields.with_columns(_period_of(ends).alias(_PERIOD))
    subsets, membership = define_subsets(fields, conditions, ends)

    # Earlier versions get their events and strata as further rows after the cases.
    every_terms = sparse.vstack([selected.terms, versions.terms], format="csr") if versions else selected.terms
    every_fields = pl.concat([fields, versions.fields], how="diagonal") if versions else fields
    expanded, stratified = in_parallel(
        lambda: expand_events(draft, terms, every_terms, remarks),
        lambda: assign_strata(every_fields, draft.manifest.strata, settings.count.age_bands),
    )
    (events, case_events), (strata, stratum) = expanded, stratified
    if versions and versions.fields.height:
        items = {"product": item_lists(versions.products), "event": item_lists(case_events[fields.height :])}
        rows = versions.spans.with_columns(*versions.fields.select(outcomes), stratum[fields.height :], **items)
        draft.write(Table.EARLIER_VERSIONS, rows)
        case_events, stratum = case_events[: fields.height], stratum[: fields.height]

    codes = Codes(products.table, events, strata)
    cases = Cases(fields.select("VAERS_ID", *outcomes, stratum, *membership), selected.products, case_events)
    draft.write_codes(codes)
    draft.write(Table.LEFT_OUT, selected.left_out)
    if draft.has(Table.EARLIER_VERSIONS):
        draft.write_cases(cases)
        _count_subsets(draft, reports := Reports.of_run(draft), subsets)
    else:
        reports = Reports.of_cases(codes, cases)
        in_parallel(lambda: _count_subsets(draft, reports, subsets), lambda: draft.write_cases(cases))
    if settings.count.dimensions == 3:
        _count_triples(draft, reports, subsets)
    if empty := [subset.name for subset in subsets if not subset.reports]:
        remarks.notes.append(f"These subsets are empty, so they have no rows: {quoted(empty)}.")
    return CountRecord(
        rows=selected.rows,
        cases_with_only_follow_ups=selected.cases_with_only_follow_ups,
        first_received=received.to_frame().min().item(),
        last_received=received.to_frame().max().item(),
        subsets=subsets,
        **dict(remarks),
    )


def _dates_of_receipt(draft: DraftRun, cases: pl.DataFrame) -> pl.Series:
    """Those of the counted reports, merged follow-ups among them."""
    selection = draft.settings.reports
    if selection.follow_ups == "first" or "received" not in cases.columns:
        return cases.get_column("received", default=pl.Series(dtype=pl.Date))
    reports = draft.scan(Table.REPORTS).filter(is_received_by(selection.received_to))
    return reports.join(cases.lazy(), "VAERS_ID", "semi").select("received").collect().to_series()


def check_input(draft: DraftRun) -> None:
    """For `ingest` by itself: refuse now the bad values and lost rows that `count` would refuse."""
    if draft.has(Table.BAD_VALUES):
        _select(draft, Remarks())


def _select(
    draft: DraftRun, remarks: Remarks
) -> tuple[Products, pl.DataFrame, SelectedReports, Condition | None, dict[str, Condition]]:
    """The products, the terms, the reports to count, reports.where, and the named subsets' conditions."""
    settings = draft.settings
    of_products = {*VACCINE_FIELDS, *draft.vaccine_fields} - set(draft.report_fields)
    nameable = {name: kind for name, kind in draft.nameable_fields.items() if name not in of_products}
    where, conditions = field_conditions(settings, nameable)
    all_conditions = [*conditions.values(), *([where] if where else [])]
    for condition in all_conditions:
        draft.require_fields(condition.columns)
        remarks.warnings += condition.unmatched(draft.scan(Table.REPORTS))
    _refuse_unknown_strata(draft)
    remarks.notes += _note_on_lacking_fields(draft)
    needed = {name for condition in all_conditions for name in condition.columns}
    needed |= {*_outcomes(draft), *draft.manifest.strata, *({"year", "received"} & set(draft.report_fields))}

    products = name_products(draft, remarks.warnings)
    terms = draft.read(Table.TERMS)
    selected = select_reports(draft, products, terms["EVENT"].to_list(), where, needed, remarks.warnings)
    return products, terms, selected, where, conditions


def _outcomes(draft: DraftRun) -> list[str]:
    return [name for name in OUTCOME_FIELDS.values() if draft.knows(name)]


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
    unknown = set(OUTCOME_FIELDS.values()) - set(_outcomes(draft))
    left_out = [what for name, what in needs.items() if name not in draft.report_fields or name in unknown]
    return [f"Left out, since the reports lack the fields: {', '.join(left_out)}."] if left_out else []


def _count_subsets(draft: DraftRun, reports: Reports, subsets: list[Subset]) -> None:
    def as_tables(counts: Counts) -> tuple[pl.DataFrame, pl.DataFrame]:
        # Not `counts.pairs`: in Python 3.11 a cached property has one lock for all instances.
        pairs, subset, codes = counts.some_pairs(None), counts.subset, reports.codes
        plain = pairs.select("product", "event")
        plain = plain.filter(pl.col("product") < codes.plain_products, pl.col("event") < codes.plain_events)
        subset.products, subset.terms, subset.pairs = plain["product"].n_unique(), plain["event"].n_unique(), len(plain)
        return with_subset(pairs, subset.name), with_subset(margins_to_table(counts.added_margins), subset.name)

    tables = prefetch_map(as_tables, count_subsets(reports, subsets), alike=bool(draft.settings.count.over_time))
    with draft.writer(Table.MARGINS) as margins_table, draft.writer(Table.COUNTS) as counts_table:
        for pairs, margins in track(tables, "Counting", of=subsets):
            counts_table.write(pairs)
            margins_table.write(margins)


def _count_triples(draft: DraftRun, reports: Reports, subsets: list[Subset]) -> None:
    # Pruned counts do not add up, so here each period is counted whole.
    with draft.writer(Table.TRIPLE_COUNTS) as table:
        for subset in track(subsets, "Counting triples", of=subsets):
            cases = Counts(reports, subset).reports.cases(True).where(is_member(subset))
            table.write(with_subset(triple_counts(cases, reports.codes), subset.name))
