"""Which reports are counted, and where each of the others went."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vaersmine.arrays import Flags, Ints, Sparse, any_of, as_incidence, from_rows, has_any
from vaersmine.errors import VaersmineError
from vaersmine.fields import REPORT_FIELDS
from vaersmine.names import match_names
from vaersmine.parallel import in_parallel
from vaersmine.pipeline.count.items import Products
from vaersmine.rundir.cases import STARTS_A_CASE, merge_follow_ups
from vaersmine.rundir.manifest import RowAccount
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
class Population:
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
        self.dropped = dict.fromkeys(RowAccount.model_fields.keys() - {"read", "repeated", "counted"}, 0)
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


def select_population(
    run: StoredRun,
    products: Products,
    terms: list[str],
    where: Condition | None,
    fields_needed: set[str],
    warnings: list[str],
) -> Population:
    settings, ingested = run.settings, run.manifest.ingested
    selection, reports = settings.reports, run.scan(Table.REPORTS)
    run.require_fields(fields_needed)
    merge = selection.follow_ups == "merge"
    columns = sorted({"VAERS_ID", "ORDER", "report", *fields_needed, *({"domestic"} & set(run.report_fields))})
    fields = (merge_follow_ups(reports) if merge else reports).select(columns).collect()
    vaccines, case_terms = in_parallel(
        lambda: run.incidence(Table.REPORT_VACCINES),
        lambda: run.incidence(Table.REPORT_TERMS),
    )
    sieve = _Sieve(fields.height)
    if merge:
        vaccines, case_terms = (_merge_rows(links, fields["report"].to_numpy()) for links in (vaccines, case_terms))
        sieve.dropped["follow_up"] = ingested.reports - fields.height
    else:
        sieve.keep(fields["ORDER"] == 1, "follow_up")
    only_follow_ups = fields.select((STARTS_A_CASE & (pl.col("ORDER") > 1)).sum()).item()

    case_products = any_of(vaccines, products.of_vaccine)
    if excluded := match_names(settings.count.exclude_events, terms, "count.exclude_events", warnings):
        case_terms.data[np.isin(case_terms.indices, excluded)] = 0
        case_terms.eliminate_zeros()
    if not selection.foreign and "domestic" in fields.columns:
        sieve.keep(fields["domestic"].fill_null(True), "foreign", ["domestic"])
    _filter_by_date(sieve, fields, selection)
    _filter_by_product(sieve, case_products, products.table["PRODUCT"].to_list(), selection, warnings)
    if where:
        holds = where.evaluate(fields)
        sieve.keep(holds.is_not_null(), "filter_unknown", where.columns)
        sieve.keep(holds, "filtered", where.columns)
    sieve.keep(has_any(case_products), "no_vaccine", ["vaccines"])
    sieve.keep(has_any(case_terms), "no_term", ["terms"])
    refuse_bad_values(run, fields["report"], sieve.filters, fields_needed)
    if selection.duplicates == "drop":
        _drop_duplicates(sieve, run, fields, warnings)

    kept = np.flatnonzero(sieve.kept)
    repeated = ingested.repeated_rows
    rows = RowAccount(read=ingested.reports + repeated, repeated=repeated, counted=len(kept), **sieve.dropped)
    if not len(kept):
        raise VaersmineError(" ".join([_nothing_left(rows, selection, run.words), *warnings]))
    left_out, fields = sieve.left_out(fields), fields.filter(sieve.kept)
    del vaccines  # This is the stage's peak of memory.
    kept_products, kept_terms = in_parallel(lambda: case_products[kept], lambda: case_terms[kept])
    return Population(fields, kept_products, kept_terms, rows, only_follow_ups, left_out)


def _merge_rows(links: Sparse, first_rows: Ints) -> Sparse:
    """The reports of a case are adjacent, so its row runs from its first report to the next case's."""
    merged = from_rows(np.concatenate([links.indptr[first_rows], links.indptr[-1:]]), links.indices, links.shape[1])
    merged.sum_duplicates()
    return as_incidence(merged)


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


def _filter_by_product(
    sieve: _Sieve, case_products: Sparse, names: list[str], selection: SelectionSettings, warnings: list[str]
) -> None:
    if selection.only_products:
        wanted = match_names(selection.only_products, names, "reports.only_products", warnings)
        sieve.keep(has_any(case_products[:, wanted]), "filtered", ["vaccines"])
    if selection.without_products:
        unwanted = match_names(selection.without_products, names, "reports.without_products", warnings)
        sieve.keep(~has_any(case_products[:, unwanted]), "filtered", ["vaccines"])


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
    causes = {
        'are follow-ups (reports.follow_ups = "merge" counts them)': rows.follow_up,
        "are foreign (reports.foreign = true counts them)": rows.foreign,
        f"fail the filter (widen {filters})": rows.filtered,
        "lack a field that the filter needs": rows.filter_unknown,
        f"have no {words.product}": rows.no_vaccine,
        "have no term outside count.exclude_events": rows.no_term,
    }
    listed = "; ".join(f"{count:,} {cause}" for cause, count in causes.items() if count)
    return f"No report is left to count. Of {rows.read:,} {words.unit}s, {listed}."
