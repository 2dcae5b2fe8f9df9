"""The observed and expected counts of every product-event pair in a subset of the reports."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from vaersmine.arrays import Ints, Sparse, count_matrix, cross_count, entries_at, incidence, sets_matrix
from vaersmine.columns import ALL
from vaersmine.methods.mantel_haenszel import count_by_stratum
from vaersmine.methods.margins import Margins, expected_at, highest_counts
from vaersmine.methods.reports import Reports
from vaersmine.methods.rgps.patterns import Patterns
from vaersmine.methods.triples import pairs_in_reports
from vaersmine.parallel import in_parallel
from vaersmine.rundir.cases import is_added_by, is_member
from vaersmine.rundir.coded_cases import Cases, Codes
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

# Each counts the pair's reports that have this flag. It is null where the reports lack the field.
OUTCOME_FIELDS = {"N_SERIOUS": "serious", "N_DIED": "died"}


@dataclass(frozen=True)
class PairTally:
    """N and the counts of outcomes, each as events × products. They add up over disjoint sets of reports."""

    counts: dict[str, Sparse]

    @classmethod
    def count(cls, cases: Cases) -> "PairTally":
        outcomes = {name: cases.where(pl.col(flag)) for name, flag in OUTCOME_FIELDS.items() if flag in cases.fields}
        parts = {"N": cases, **outcomes}
        return cls({name: cross_count(part.products, part.events).T.tocsr() for name, part in parts.items()})

    def __add__(self, other: "PairTally") -> "PairTally":
        return PairTally({name: n + other.counts[name] for name, n in self.counts.items()})


def pair_counts(
    tally: PairTally, margins: Margins, with_year: Margins | None, codes: Codes, only: pl.DataFrame | None = None
) -> pl.DataFrame:
    """A row for each pair with N ≥ 1, or for those of them that are in `only`, in the order of the keys."""
    wanted = tally.counts["N"]
    if only is not None:
        wanted = wanted * incidence(only["event"].to_numpy(), only["product"].to_numpy(), wanted.shape)
    product, event = _observed_pairs(wanted, codes)
    observed = {name: entries_at(counts, event, product) for name, counts in tally.counts.items()}
    n, e = observed["N"], expected_at(margins, product, event)
    highest, year_columns = in_parallel(
        lambda: highest_counts(margins, product, event),
        lambda: {"E_YEAR": e if with_year is margins else expected_at(with_year, product, event)} if with_year else {},
    )
    n_p, n_e = margins.n_p.sum(axis=0)[product], margins.n_e.sum(axis=0)[event]
    unknown = pl.repeat(None, len(n), dtype=pl.Int64, eager=True)
    return pl.DataFrame(
        {
            "product": product.astype(np.int32),
            "event": event.astype(np.int32),
            "N": n,
            **{name: observed.get(name, unknown) for name in OUTCOME_FIELDS},
            "E": e,
            "RR": n / e,
            "RR_MAX": highest / e,
            **year_columns,
            "PRR_A": n,
            "PRR_B": n_e - n,
            "PRR_C": n_p - n,
            "PRR_D": margins.n.sum() - n_p - n_e + n,
        }
    )


def _observed_pairs(n: Sparse, codes: Codes) -> tuple[Ints, Ints]:
    products = codes.products.select(pl.arg_sort_by("PRODUCT", "PRODUCT_KIND")).to_series().to_numpy()
    events = codes.events.select(pl.arg_sort_by("EVENT", "EVENT_KIND")).to_series().to_numpy()
    in_order = n[events].T.tocsr()[products].tocoo()
    return products[in_order.row].astype(np.int64), events[in_order.col].astype(np.int64)


T = TypeVar("T", PairTally, Sparse)


class Counts:
    """The counts that methods ask for. Each is made on first use, so a run pays only for what its methods need.

    Plain products and PTs have the first codes. Groups, SMQs and higher levels follow, and take no part in any fit.
    A period that is given the one `before` counts only what it adds. N is the same in any strata, so a view may be
    given `n`. It then has no counts of outcomes.
    """

    def __init__(
        self, reports: Reports, subset: Subset | None = None, before: "Counts | None" = None, n: Sparse | None = None
    ) -> None:
        if subset and subset.period_end and reports.as_of:  # Its cases differ from those of the period before.
            reports, before = reports.as_of(subset), None
        self.reports, self.codes, self.subset = reports, reports.codes, subset or Subset(name=ALL, reports=0)
        self.name = self.subset.name
        self.product_names, self.event_names = self.codes.products["PRODUCT"], self.codes.events["EVENT"]
        self.plain_products, self.plain_events = self.codes.plain_products, self.codes.plain_events
        self._totals: dict[str, Any] = {} if n is None else {"pairs": PairTally({"N": n})}
        self._totals_before = before._totals if before else {}
        self._is_added = is_added_by(self.subset) if before else is_member(self.subset)
        self._margins_before = before._finest_margins if before else None

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """Every pair with N ≥ 1: `product`, `event`, N, E and the other counts."""
        return self.some_pairs(None)

    def some_pairs(self, only: pl.DataFrame | None) -> pl.DataFrame:
        """Those of `pairs` that have these codes `product` and `event`, without working out the others."""
        return pair_counts(self.tally(), self.margins, self.margins_with_year, self.codes, only)

    def tally(self) -> PairTally:
        """Go through the reports, for their pairs and margins. All else is worked out from those."""
        _ = self._added  # Before two threads ask for it.
        tally: PairTally = in_parallel(lambda: self._total("pairs", PairTally.count), lambda: self.margins)[0]
        return tally

    @cached_property
    def n(self) -> Sparse:
        """N, as events × products."""
        return self._total("pairs", PairTally.count).counts["N"]

    @cached_property
    def margins(self) -> Margins:
        finest = self._finest_margins
        return finest.merge_strata(self.codes.base_stratum) if self.codes.year_adds_strata else finest

    @property
    def margins_with_year(self) -> Margins | None:
        """None where the reports have no year, and `margins` itself where year adds no strata."""
        if "year" not in self.codes.strata.columns:
            return None
        # Where the reports are all of one year, as in early periods, it adds no strata.
        adds_strata = np.count_nonzero(self._finest_margins.n) > np.count_nonzero(self.margins.n)
        return self._finest_margins if adds_strata else self.margins

    @cached_property
    def added_margins(self) -> Margins:
        """Those of the reports that the period before lacks, which is all that is stored."""
        cases = self._added
        return Margins.count(cases.stratum, self.codes.strata.height, cases.products, cases.events)

    @cached_property
    def members(self) -> Sparse:
        """Groups × products."""
        groups = self.codes.products["members"][self.plain_products :].to_list()
        return sets_matrix(groups, self.codes.products.height).T.tocsr()

    @cached_property
    def patterns(self) -> Patterns:
        return self.reports.pattern_index.patterns(self.reports.cases(False).rows(is_member(self.subset)))

    @cached_property
    def n_by_stratum(self) -> Sparse:
        base, strata = self.codes.base_stratum, self.codes.base_strata
        return self._total("by stratum", lambda c: count_by_stratum(base[c.stratum], strata, c.products, c.events))

    @cached_property
    def n_of_product_pairs(self) -> Sparse:
        """Events × the pairs of products of `pairs_in_reports`."""
        self.codes.require_few_products("score.interactions")
        plain = self.plain_products
        return self._total("product pairs", lambda c: cross_count(c.events, pairs_in_reports(c.products[:, :plain])))

    @cached_property
    def _finest_margins(self) -> Margins:
        return self._margins_before + self.added_margins if self._margins_before else self.added_margins

    @cached_property
    def _added(self) -> Cases:
        return self.reports.cases(True).where(self._is_added)

    def _total(self, name: str, count: Callable[[Cases], T]) -> T:
        if name in self._totals:
            total: T = self._totals[name]
        elif name in self._totals_before:
            total = self._totals_before[name] + count(self._added)
        elif self._margins_before:
            total = count(self.reports.cases(True).where(is_member(self.subset)))
        else:
            total = count(self._added)
        self._totals[name] = total
        return total


class _StoredCounts(Counts):
    """Reads what the `count` stage stored, and counts only the rest."""

    def __init__(self, run: StoredRun, reports: Reports, subset: Subset, before: Counts | None) -> None:
        super().__init__(reports, subset, before)
        self._run = run

    @cached_property
    def pairs(self) -> pl.DataFrame:
        return self._run.read_subset(Table.COUNTS, self.name).drop("SUBSET")

    @cached_property
    def n(self) -> Sparse:
        event, product, n = (self.pairs[name].to_numpy() for name in ("event", "product", "N"))
        return count_matrix(event, product, n, (self.codes.events.height, self.codes.products.height))

    @cached_property
    def added_margins(self) -> Margins:
        return margins_from_table(self._run.read_subset(Table.MARGINS, self.name), self.codes)


def count_subsets(reports: Reports, subsets: Sequence[Subset]) -> Iterator[Counts]:
    """The counts of each subset. Periods must come in order, and none may be left out between two."""
    for counts in _in_turn(subsets, lambda subset, before: Counts(reports, subset, before)):
        counts.tally()  # Here, since the next period adds to it.
        yield counts


def stored_counts(run: StoredRun, subsets: Sequence[Subset]) -> Iterator[Counts]:
    """The same from a run. A period needs all those before it in `subsets`."""
    reports = Reports.of_run(run)
    return _in_turn(subsets, lambda subset, before: _StoredCounts(run, reports, subset, before))


def _in_turn(subsets: Sequence[Subset], count: Callable[[Subset, Counts | None], Counts]) -> Iterator[Counts]:
    last_period = None
    for subset in subsets:
        counts = count(subset, last_period if subset.period_end else None)
        last_period = counts if subset.period_end else last_period
        yield counts


def margins_to_table(margins: Margins) -> pl.DataFrame:
    parts = []
    for item, counts in (("product", margins.n_p.tocoo()), ("event", margins.n_e.tocoo())):
        parts.append(_margin_rows(item, counts.row, counts.col, counts.data))
    used = np.flatnonzero(margins.n)
    return pl.concat([_margin_rows("all", used, 0 * used, margins.n[used]), *parts])


def margins_from_table(table: pl.DataFrame, codes: Codes) -> Margins:
    def counts(item: str, width: int) -> Sparse:
        stratum, code, n = (column.to_numpy() for column in table.filter(item=item).select("stratum", "code", "N"))
        return count_matrix(stratum, code, n, (codes.strata.height, width))

    n = counts("all", 1).toarray().ravel()
    return Margins(n, counts("product", codes.products.height), counts("event", codes.events.height))


def _margin_rows(item: str, stratum: Ints, code: Ints, n: Ints) -> pl.DataFrame:
    rows = pl.DataFrame(
        {"stratum": stratum, "code": code, "N": n}, {"stratum": pl.Int32, "code": pl.Int32, "N": pl.Int64}
    )
    return rows.with_columns(item=pl.lit(item))
