"""The counted reports, with all that the checks ask of them, and which lie behind each pair."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from vaersmine.arrays import (
    Ints,
    Sparse,
    at_entries,
    entries_at,
    incidence,
    row_of_entries,
    sets_matrix,
)
from vaersmine.columns import ALL, PAIR_KEYS, PLAIN_EVENT
from vaersmine.methods.counts import OUTCOME_FIELDS
from vaersmine.methods.pair_reports import Links, PairReports
from vaersmine.methods.reports import Reports
from vaersmine.parallel import in_parallel, slices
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


def main_companions(
    pairs: pl.DataFrame, reports: Sparse, products: Sparse, codes: Codes, adjusted: Sparse
) -> pl.DataFrame:
    """For each pair, the other plain product whose own excess accounts for most of its reports: PRODUCT and SHARED.

    `adjusted` has the adjusted ratio of events × products.
    """
    plain, found = products[:, : codes.plain_products], []
    own = sets_matrix(
        [members or [code] for code, members in enumerate(codes.products["members"].to_list())], products.shape[1]
    ).T.tocsr()
    for block in (pairs[rows] for rows in slices(pairs.height, _PAIRS_AT_ONCE)):
        shared = reports[block["pair"].to_numpy()] @ plain
        shared = (
            shared - shared.multiply(own[block["product"].to_numpy()][:, : codes.plain_products])
        ).sorted_indices()
        ratio = entries_at(adjusted, at_entries(shared, block["event"].to_numpy()), shared.indices)
        accounts_for = np.where(ratio > 0, shared.data * (1 - 1 / np.maximum(ratio, 1e-9)), -np.inf)
        row = row_of_entries(shared)
        best = np.flatnonzero(
            accounts_for == at_entries(shared, np.maximum.reduceat(np.r_[accounts_for, -np.inf], shared.indptr[:-1]))
        )
        best = best[np.unique(row[best], return_index=True)[1]]
        found.append(
            pl.DataFrame(
                {
                    "pair": block["pair"][row[best]],
                    "PRODUCT": codes.products["PRODUCT"][shared.indices[best]],
                    "SHARED": shared.data[best],
                }
            )
        )
    return pl.concat(found)


_PAIRS_AT_ONCE = 2000
_CASE = " case"  # A report's row among all counted cases. No field has this name.
_FIELDS = ("VAERS_ID", "age", "year", "state", "received", "onset_days", "delay_days", "duplicate_of")
_IF_KNOWN = ("sex", "serious", "alone")


@dataclass(frozen=True)
class Population:
    codes: Codes
    cases: Cases
    fields: pl.DataFrame  # Row for row with the cases.
    strata: list[str]  # The run's.
    doses: Sparse | None  # These two as in `StoredRun`.
    own_onsets: Sparse | None
    n: Sparse | None = None  # N as events × products, which the views need not count again.

    @classmethod
    def read(cls, run: StoredRun) -> "Population":
        links, fields = in_parallel(lambda: (run.cases(), run.doses, run.own_onsets), lambda: _read_fields(run))
        cases, doses, onsets = links
        return cls(run.codes, cases, fields, run.manifest.strata, doses, onsets)

    @classmethod
    def read_for_event(cls, run: StoredRun, event: int) -> "Population":
        """Every report, but only this event, which gets the code 0."""
        cases, fields = in_parallel(lambda: run.cases(with_events=False), lambda: _read_fields(run))
        rows = run.cases_with_events([event]).to_numpy()
        events = incidence(rows, 0 * rows, (cases.fields.height, 1))
        codes = replace(run.codes, events=run.codes.events[[event]])
        return cls(codes, replace(cases, events=events), fields, run.manifest.strata, run.doses, run.own_onsets)

    def of_subset(self, subset: Subset, n: Sparse | None = None) -> "Population":
        rows = self.cases.rows(is_member(subset))
        if len(rows) == self.fields.height:
            return replace(self, n=n)
        cases = Cases(self.cases.fields[rows], self.cases.products[rows], self.cases.events[rows])
        doses, onsets = (None if links is None else links[rows] for links in (self.doses, self.own_onsets))
        return replace(self, cases=cases, fields=self.fields[rows], doses=doses, own_onsets=onsets, n=n)

    def shuffled(self, age_bands: list[float], seed: int) -> "Population":
        """Each report gets the events of another of its age band, sex and seriousness."""
        alike = [name for name in dict.fromkeys([*self.strata, "age", "sex", "serious"]) if name in self.fields]
        events = self.stratified(alike, age_bands).shuffled(Subset(name=ALL, reports=0), seed).cases(True).events
        return replace(self, cases=replace(self.cases, events=events), n=None)

    @cached_property
    def links(self) -> Links:
        return Links(self.cases.products.T.tocsr(), self.cases.events)

    @cached_property
    def dose_of_links(self) -> Ints | None:
        return None if self.doses is None else self.links.of_entries(self.doses).astype(np.uint8)

    def cells_of_links(self, value: pl.Expr, cells: int) -> Ints:
        return self.links.of_cases(self.codes_of(value, cells))

    def codes_of(self, value: pl.Expr, cells: int) -> Ints:
        """A number below `cells` for each report, or `cells` itself where it is unknown."""
        codes = self.fields.with_columns(code=value.cast(pl.Int32).fill_null(cells))["code"]
        return codes.to_numpy()

    def flag(self, name: str) -> pl.Expr:
        """As 0 or 1, and 0 where the reports lack the field."""
        return pl.col(name).fill_null(False).cast(pl.Int32) if name in self.fields else pl.lit(0)

    def stratified(self, strata: list[str], age_bands: list[float]) -> Reports:
        # No view needs the counts of serious and fatal reports again.
        cases = replace(self.cases, fields=self.cases.fields.drop(OUTCOME_FIELDS.values(), strict=False))
        return Reports.of_cases(self.codes, cases).stratified(self.fields, strata, age_bands)

    def reports_of(self, pairs: pl.DataFrame) -> PairReports:
        """For distinct pairs with their codes."""
        return self.links.behind(pairs["product"].to_numpy(), pairs["event"].to_numpy())

    def ids_behind(self, pairs: pl.DataFrame) -> pl.Series:
        reports = self.reports_of(self.codes.of_pairs(pairs.select(PAIR_KEYS).unique())).matrix()
        return self.fields["VAERS_ID"].filter(reports.sum(axis=0) > 0)


def _read_fields(run: StoredRun) -> pl.DataFrame:
    wanted = dict.fromkeys([*_FIELDS, *run.manifest.strata])
    wanted |= dict.fromkeys(name for name in _IF_KNOWN if run.knows(name))
    fields = run.case_fields([name for name in wanted if name in run.report_fields])
    return fields.with_columns(tells_of_failure(run, fields.height)).with_row_index(_CASE)


def count_indicated(run: StoredRun, pairs: pl.DataFrame, reports: Sparse, fields: pl.DataFrame) -> Ints:
    """For each pair, how many of its reports have the event, or a member of it, as the product's indication."""
    events = run.codes.events.with_row_index("term").with_columns(
        pl.concat_list("term", pl.col("members").fill_null([]))
    )
    terms = pairs.select("pair", "product", "EVENT", "EVENT_KIND").join(events, ["EVENT", "EVENT_KIND"]).explode("term")
    terms = terms.select("pair", "product", indication=events["EVENT"].str.to_lowercase().gather(terms["term"]))
    rows = run.product_rows("indication") if "indication" in run.vaccine_fields else None
    if rows is None:
        return np.zeros(pairs.height, np.int64)
    rows = rows.with_columns(pl.col("indication").cast(pl.String).str.to_lowercase()).join(
        terms, ["product", "indication"]
    )
    rows = rows.join(fields.select(case=_CASE).with_row_index("row"), "case")
    counts: Ints = reports.multiply(incidence(rows["pair"].to_numpy(), rows["row"].to_numpy(), reports.shape)).sum(
        axis=1
    )
    return counts
