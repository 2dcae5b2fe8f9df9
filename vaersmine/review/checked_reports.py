"""The counted reports, with all that the checks ask of them, and which lie behind each pair."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from vaersmine.arrays import Ints, Sparse, at_entries, incidence, row_of_entries
from vaersmine.columns import PAIR_KEYS, PLAIN_EVENT
from vaersmine.methods.reports import Reports
from vaersmine.parallel import in_parallel
from vaersmine.rundir.cases import is_member
from vaersmine.rundir.coded_cases import Cases, Codes
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.sources.term_words import names_a_failure


def tells_of_failure(run: StoredRun, cases: int) -> pl.Series:
    """For each counted case, whether it has a term such as "Drug ineffective"."""
    terms = run.codes.events.filter(EVENT_KIND=PLAIN_EVENT)["EVENT"]
    rows = run.cases_with_events([code for code, term in enumerate(terms) if names_a_failure(term)])
    return pl.repeat(False, cases, eager=True).scatter(rows, True).alias("tells_of_failure")


def with_report_quality(pairs: pl.DataFrame, reports: Sparse, days: pl.Series, failure: pl.Series) -> pl.DataFrame:
    """Adds how many of each pair's reports are `undated`, are `failures`, and are `informative`, which is neither."""
    # Where most reports have no onset, the lack of one says nothing about a report.
    undated = days.is_null() & (2 * days.null_count() < len(days))
    flags = {"undated": undated, "failures": failure, "informative": ~undated & ~failure}
    return pairs.with_columns(**{name: reports @ flag.to_numpy() for name, flag in flags.items()})


def reports_of_pairs(product: Ints, event: Ints, products: Sparse, events: Sparse) -> Sparse:
    """Pairs × cases, from cases × products and cases × events."""
    cases_of = products.T.tocsr()
    pairs, cases = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
    for code in np.unique(product):
        own, case = np.flatnonzero(product == code), cases_of.indices[slice(*cases_of.indptr[code : code + 2])]
        pair_of_event = np.full(events.shape[1], -1, np.int32)
        pair_of_event[event[own]] = own
        links = events[case]
        pair = pair_of_event.take(links.indices)
        found = np.flatnonzero(pair >= 0)
        pairs.append(pair[found])
        cases.append(at_entries(links, case)[found])
    return incidence(np.concatenate(pairs), np.concatenate(cases), (len(product), products.shape[0]))


def other_products(pairs: pl.DataFrame, reports: Sparse, products: Sparse, codes: Codes) -> pl.DataFrame:
    """For each pair, the plain products besides its own on its reports: `pair`, their keys, and SHARED."""
    shared = reports[pairs["pair"].to_numpy()] @ products[:, : codes.plain_products]
    rows = pairs.select("pair", "product", "EVENT", "EVENT_KIND")[row_of_entries(shared)].with_columns(
        *codes.products.select("PRODUCT", "PRODUCT_KIND")[shared.indices], other=shared.indices, SHARED=shared.data
    )
    is_member = codes.products["members"].gather(rows["product"]).list.contains(rows["other"])
    return rows.filter(pl.col("other") != pl.col("product"), ~is_member).drop("other", "product")


_FIELDS = ("VAERS_ID", "age", "year", "state", "received", "onset_days", "delay_days", "duplicate_of")


@dataclass(frozen=True)
class Population:
    codes: Codes
    cases: Cases
    fields: pl.DataFrame  # Row for row with the cases.
    strata: list[str]  # The run's.
    n: Sparse | None = None  # N as events × products, which the views need not count again.

    @classmethod
    def read(cls, run: StoredRun) -> "Population":
        return cls(run.codes, *in_parallel(run.cases, lambda: _read_fields(run)), run.manifest.strata)

    @classmethod
    def read_for_event(cls, run: StoredRun, event: int) -> "Population":
        """Every report, but only this event, which gets the code 0."""
        cases, fields = in_parallel(lambda: run.cases(with_events=False), lambda: _read_fields(run))
        rows = run.cases_with_events([event]).to_numpy()
        events = incidence(rows, 0 * rows, (cases.fields.height, 1))
        codes = replace(run.codes, events=run.codes.events[[event]])
        return cls(codes, replace(cases, events=events), fields, run.manifest.strata)

    def of_subset(self, subset: Subset, n: Sparse | None = None) -> "Population":
        cases = self.cases.where(is_member(subset))
        fields = self.fields if cases is self.cases else self.fields[self.cases.rows(is_member(subset))]
        return replace(self, cases=cases, fields=fields, n=n)

    def stratified(self, strata: list[str], age_bands: list[float]) -> Reports:
        # No view needs the counts of serious and fatal reports again.
        cases = replace(self.cases, fields=self.cases.fields.select("VAERS_ID"))
        return Reports.of_cases(self.codes, cases).stratified(self.fields, strata, age_bands)

    def with_codes(self, pairs: pl.DataFrame) -> pl.DataFrame:
        products = self.codes.products.select("PRODUCT", "PRODUCT_KIND").with_row_index("product")
        events = self.codes.events.select("EVENT", "EVENT_KIND").with_row_index("event")
        coded = pairs.join(products, ["PRODUCT", "PRODUCT_KIND"], maintain_order="left")
        return coded.join(events, ["EVENT", "EVENT_KIND"], maintain_order="left").cast(
            {"product": pl.Int32, "event": pl.Int32}
        )

    def reports_of(self, pairs: pl.DataFrame) -> Sparse:
        """Pairs × cases, for distinct pairs with their codes."""
        product, event = pairs["product"].to_numpy(), pairs["event"].to_numpy()
        return reports_of_pairs(product, event, self.cases.products, self.cases.events)

    def ids_behind(self, pairs: pl.DataFrame) -> pl.Series:
        reports = self.reports_of(self.with_codes(pairs.select(PAIR_KEYS).unique()))
        return self.fields["VAERS_ID"].filter(reports.sum(axis=0) > 0)


def _read_fields(run: StoredRun) -> pl.DataFrame:
    wanted = dict.fromkeys([*_FIELDS, *run.manifest.strata])
    fields = run.case_fields([name for name in wanted if name in run.report_fields])
    return fields.with_columns(tells_of_failure(run, fields.height))
