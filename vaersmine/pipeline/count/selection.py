"""Which reports are counted, and where each of the others went."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vaersmine.arrays import Flags, Ints, Sparse, any_of, has_any, incidence
from vaersmine.errors import VaersmineError
from vaersmine.fields import REPORT_FIELDS
from vaersmine.names import match_names
from vaersmine.parallel import in_parallel
from vaersmine.pipeline.count.items import Products
from vaersmine.rundir.cases import STARTS_A_CASE, is_received_by, merge_follow_ups
from vaersmine.rundir.manifest import LEFT_OUT_BY_SOURCE, RowAccount
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.settings import SelectionSettings
from vaersmine.sources.duplicates import FIELDS_NEEDED
from vaersmine.sources.source import Words
from vaersmine.sources.timing import MADE_FROM
from vaersmine.sql import Condition


@dataclass(frozen=True)
class Filter:
    passes: Flags  # For each case.
    rests_on: Collection[str]  # Fields, or "vaccines" and "terms".


def refuse_bad_values(run: StoredRun, first_reports: pl.Series, filters: Sequence[Filter], used: set[str]) -> None:
    """`used` are the fields by which the cases that pass are counted. A case's reports are adjacent."""
    if not run.has(Table.BAD_VALUES):
        return
    bad = run.read(Table.BAD_VALUES)
    bad = bad.with_columns(case=first_reports.search_sorted(bad["report"], side="right") - 1)
    of_first_report = [name for name, field in REPORT_FIELDS.items() if field.merge == "first"]
    bad = bad.filter((bad["report"] == first_reports.gather(bad["case"])) | ~bad["field"].is_in(of_first_report))

    left_out = np.zeros(len(first_reports), bool)
    for one in filters:
        fails = ~one.passes
        fails[_in_fields(bad, one.rests_on)["case"].to_numpy()] = False
        left_out |= fails
    mattering = _in_fields(bad, used.union(*(one.rests_on for one in filters)))
    refused = mattering.filter(~left_out[mattering["case"].to_numpy()])
    if not refused.is_empty():
        raise VaersmineError(refused["message"][0])


def _in_fields(bad: pl.DataFrame, fields: Collection[str]) -> pl.DataFrame:
    return bad.filter(pl.col("field").is_in([name for field in fields for name in (field, *MADE_FROM.get(field, ()))]))


@dataclass(frozen=True)
class SelectedReports:
    fields: pl.DataFrame
    products: Sparse
    terms: Sparse
    rows: RowAccount
    cases_with_only_follow_ups: int
    left_out: pl.DataFrame  # VAERS_ID and REASON of each case that is not counted.


class _Sieve:
    """Counts each case under the first test that it fails."""

    def __init__(self, size: int) -> None:
        self.kept = np.ones(size, bool)
        self.dropped = dict.fromkeys(
            RowAccount.model_fields.keys() - {"read", "repeated", "counted", *LEFT_OUT_BY_SOURCE}, 0
        )
        self.filters: list[Filter] = []
        self._failed: list[tuple[Ints, str]] = []

    def keep(self, passes: Flags | pl.Series, otherwise: str, rests_on: Collection[str] = ()) -> None:
        flags = passes.fill_null(False).to_numpy() if isinstance(passes, pl.Series) else passes
        self.filters.append(Filter(flags, rests_on))
        failed = np.flatnonzero(self.kept & ~flags)
        self._failed.append((failed, otherwise))
        self.dropped[otherwise] += len(failed)
        self.kept &= flags

    def left_out(self, cases: pl.DataFrame) -> pl.DataFrame:
        """A follow-up shares the fate of its case's first report."""
        rows = cases.select("VAERS_ID", first=STARTS_A_CASE)
        failed = pl.concat(rows[failed].with_columns(REASON=pl.lit(reason)) for failed, reason in self._failed)
        return failed.filter("first").drop("first").sort("VAERS_ID")


def select_reports(
    run: StoredRun,
    products: Products,
    terms: list[str],
    where: Condition | None,
    fields_needed: set[str],
    warnings: list[str],
) -> SelectedReports:
    settings, ingested = run.settings, run.manifest.ingested
    selection, reports = settings.reports, run.scan(Table.REPORTS)
    run.require_fields(fields_needed)
    merge = selection.follow_ups == "merge"
    columns = sorted({"VAERS_ID", "ORDER", "report", *fields_needed, *({"domestic"} & set(run.report_fields))})
    if merge and selection.received_to and "received" in run.report_fields:
        reports = reports.filter(is_received_by(selection.received_to))
    fields = (merge_follow_ups(reports) if merge else reports).select(columns).collect()
    merged = reports.select("report", case=STARTS_A_CASE.cum_sum() - 1).collect() if merge else None

    def links_of_cases(table: Table) -> Sparse:
        links = run.incidence(table)
        return links if merged is None else merged_links(merged, fields.height, links)

    case_products, case_terms = in_parallel(
        lambda: products.of_reports(links_of_cases(Table.REPORT_VACCINES)), lambda: links_of_cases(Table.REPORT_TERMS)
    )
    sieve = _Sieve(fields.height)
    if merge:
        sieve.dropped["follow_up"] = ingested.reports - fields.height
    else:
        sieve.keep(fields["ORDER"] == 1, "follow_up")
    only_follow_ups = fields.select((STARTS_A_CASE & (pl.col("ORDER") > 1)).sum()).item()

    drop_terms(case_terms, match_names(settings.count.exclude_events, terms, "count.exclude_events", warnings))
    if not selection.foreign and "domestic" in fields.columns:
        sieve.keep(fields["domestic"].fill_null(True), "foreign", ["domestic"])
    _filter_by_date(sieve, fields, selection)
    names = products.table["PRODUCT"].to_list()
    _filter_by_content(sieve, fields, case_products, case_terms, names, selection, where, warnings)
    refuse_bad_values(run, fields["report"], sieve.filters, fields_needed)
    if selection.duplicates == "drop":
        _drop_duplicates(sieve, run, fields, warnings)

    kept = np.flatnonzero(sieve.kept)
    repeated = ingested.repeated_rows
    read = ingested.reports + repeated + sum(ingested.left_out.values())
    rows = RowAccount(read=read, repeated=repeated, counted=len(kept), **ingested.left_out, **sieve.dropped)
    if not len(kept):
        raise VaersmineError(" ".join([_nothing_left(rows, selection, run.words), *warnings]))
    left_out, fields = sieve.left_out(fields), fields.filter(sieve.kept)
    kept_products, kept_terms = in_parallel(lambda: case_products[kept], lambda: case_terms[kept])
    return SelectedReports(fields, kept_products, kept_terms, rows, only_follow_ups, left_out)


def merged_links(rows: pl.DataFrame, cases: int, links: Sparse) -> Sparse:
    """Cases × items from reports × items. `rows` says which `report` is part of which `case`."""
    return any_of(incidence(rows["case"].to_numpy(), rows["report"].to_numpy(), (cases, links.shape[0])), links)


def drop_terms(case_terms: Sparse, excluded: list[int]) -> None:
    if excluded:
        case_terms.data[np.isin(case_terms.indices, excluded)] = 0
        case_terms.eliminate_zeros()


@dataclass(frozen=True)
class EarlierVersions:
    """Counted cases as they stood before a follow-up of a later period."""

    spans: pl.DataFrame  # `case`, the `period` from which the version stands, and that `until` which.
    fields: pl.DataFrame
    products: Sparse
    terms: Sparse
    first_periods: pl.Series  # For every counted case, the first period in which it would have been counted.


def earlier_versions(
    run: StoredRun, fields: pl.DataFrame, period_of: pl.Expr, products: Products, where: Condition | None
) -> EarlierVersions:
    """`fields` are those of the counted cases, and `period_of` gives the period of a report."""
    settings, names = run.settings, products.table["PRODUCT"].to_list()
    received = run.scan(Table.REPORTS).filter(is_received_by(settings.reports.received_to)).select(fields.columns)
    reports = received.filter(pl.col("VAERS_ID").is_duplicated()).collect()
    cases = fields.select("VAERS_ID").with_row_index("case")
    dated = (
        reports.select("VAERS_ID", "report", since=period_of)
        .with_row_index("row")
        .join(cases, "VAERS_ID", maintain_order="left")
    )
    dated = dated.with_columns(since=pl.max_horizontal("since", pl.first("since").over("case")))
    spans = dated.select("case", period="since").drop_nulls().unique().sort("case", "period")
    spans = spans.with_columns(until=pl.col("period").shift(-1).over("case")).drop_nulls("until")
    parts = spans.with_row_index("version").join(dated, "case").filter(pl.col("since") <= pl.col("period"))
    parts = parts.sort("version", "report")
    versions = merge_follow_ups(reports[parts["row"]].with_columns(VAERS_ID=parts["version"]).lazy()).collect()
    versions = versions.with_columns(fields["VAERS_ID"].gather(spans["case"]))

    links = map(run.incidence, (Table.REPORT_VACCINES, Table.REPORT_TERMS))
    vaccines, terms = (merged_links(parts.select("report", case="version"), spans.height, one) for one in links)
    drop_terms(terms, match_names(settings.count.exclude_events, run.read(Table.TERMS)["EVENT"].to_list(), "", []))
    own_products, sieve = products.of_reports(vaccines), _Sieve(spans.height)
    _filter_by_content(sieve, versions, own_products, terms, names, settings.reports, where, [])

    # A case joins the periods after its last version that would not have been counted.
    joins = spans.filter(~sieve.kept).group_by("case").agg(pl.max("until"))
    first_periods = fields.select(period=period_of).to_series().scatter(joins["case"], joins["until"])
    kept = np.flatnonzero(sieve.kept)
    return EarlierVersions(spans[kept], versions[kept], own_products[kept], terms[kept], first_periods)


def _filter_by_date(sieve: _Sieve, fields: pl.DataFrame, selection: SelectionSettings) -> None:
    if not (selection.received_from or selection.received_to):
        return
    if "received" not in fields.columns:
        raise VaersmineError(
            "reports.received_from and received_to need the field `received`, which the reports lack. Remove them."
        )
    received = fields["received"]
    sieve.keep(received.is_not_null(), "filter_unknown", ["received"])
    if selection.received_from:
        sieve.keep(received >= selection.received_from, "filtered", ["received"])
    if selection.received_to:
        sieve.keep(received <= selection.received_to, "filtered", ["received"])


def _filter_by_content(
    sieve: _Sieve,
    fields: pl.DataFrame,
    case_products: Sparse,
    case_terms: Sparse,
    names: list[str],
    selection: SelectionSettings,
    where: Condition | None,
    warnings: list[str],
) -> None:
    """The tests whose outcome a follow-up can change."""
    if selection.only_products:
        wanted = match_names(selection.only_products, names, "reports.only_products", warnings)
        sieve.keep(has_any(case_products[:, wanted]), "filtered", ["vaccines"])
    if selection.without_products:
        unwanted = match_names(selection.without_products, names, "reports.without_products", warnings)
        sieve.keep(~has_any(case_products[:, unwanted]), "filtered", ["vaccines"])
    if where:
        holds = where.evaluate(fields)
        sieve.keep(holds.is_not_null(), "filter_unknown", where.columns)
        sieve.keep(holds, "filtered", where.columns)
    sieve.keep(has_any(case_products), "no_vaccine", ["vaccines"])
    sieve.keep(has_any(case_terms), "no_term", ["terms"])


def _drop_duplicates(sieve: _Sieve, run: StoredRun, fields: pl.DataFrame, warnings: list[str]) -> None:
    """Keep the earliest report of each probable case, among those that the other filters left."""
    run.require_fields(["duplicate_of"])
    if "duplicate_of" not in run.report_fields:
        warnings.append(f"reports.duplicates: none were dropped, since finding them needs {FIELDS_NEEDED}.")
        return
    links = run.scan(Table.REPORTS).select("duplicate_of").collect().to_series().gather(fields["report"])
    left = fields.with_columns(links).with_row_index("row").filter(sieve.kept)
    case = pl.coalesce("duplicate_of", "VAERS_ID")
    linked = left.filter(case.is_in(links.drop_nulls().implode()))
    by_receipt = linked.sort(pl.col("duplicate_of").is_not_null(), pl.col("^received$"), "row", nulls_last=True)
    earliest = np.ones(fields.height, bool)
    earliest[by_receipt.filter(~case.is_first_distinct())["row"].to_numpy()] = False
    sieve.keep(earliest, "duplicate")


def _nothing_left(rows: RowAccount, selection: SelectionSettings, words: Words) -> str:
    filters = ", ".join(f"reports.{key}" for key in selection.model_dump(exclude_defaults=True))
    causes = "; ".join(f"{count:,} {fate.described(words)} ({fate.cure})" for fate, count in rows.losses())
    said = f"No report is left to count. Of {rows.read:,} {words.unit}s: {causes}."
    return f"{said} The filters are {filters}." if rows.filtered else said
