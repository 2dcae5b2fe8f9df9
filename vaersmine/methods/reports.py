"""What an analysis takes: the counted reports, each in a stratum."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import polars as pl

from vaersmine.fields import REPORT_FIELDS
from vaersmine.methods.rgps.patterns import PatternIndex
from vaersmine.rundir.cases import age_band, band_names, is_member
from vaersmine.rundir.coded_cases import Cases, Codes
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table


def assign_strata(
    fields: pl.DataFrame, names: Sequence[str], age_bands: Sequence[float]
) -> tuple[pl.DataFrame, pl.Series]:
    """The table of strata, as `Codes` has it, and each report's row in it.

    Year is added where `fields` has it. An unknown value is a stratum of its own.
    """
    # A fixed order, with year last, makes the _YEAR columns equal to those of a run stratified by year.
    base = [name for name in dict.fromkeys([*REPORT_FIELDS, *sorted(names)]) if name in names and name != "year"]
    with_year = [*base, "year"] if "year" in fields.columns else base
    if "year" in names:
        base = with_year
    if not with_year:
        one = pl.DataFrame({"BASE_STRATUM": np.zeros(1, np.int32)})
        return one, pl.Series("stratum", np.zeros(fields.height, np.int32))

    values = fields.select(age_band(age_bands) if name == "age" else name for name in with_year).lazy()
    # Streaming is nearly three times as quick where the distinct rows are few.
    strata = values.unique().collect(engine="streaming").sort(with_year, nulls_last=True)
    coded = values.join(
        strata.lazy().with_row_index("BASE_STRATUM"), with_year, nulls_equal=True, maintain_order="left"
    )
    stratum = coded.select("BASE_STRATUM").collect(engine="streaming").to_series()
    base_stratum = pl.struct(base).rle_id() if base else pl.lit(0)
    strata = strata.with_columns(BASE_STRATUM=base_stratum.cast(pl.Int32))
    if "age" in base:
        labels = dict(enumerate(band_names(age_bands)))
        strata = strata.with_columns(pl.col("age").replace_strict(labels, default=None, return_dtype=pl.String))
    return strata, stratum.cast(pl.Int32).alias("stratum")


@dataclass(frozen=True)
class Reports:
    """All of a run's counted reports. An analysis is of a subset of them."""

    codes: Codes
    # Told whether the events are needed, which are most of the data. Nothing is read until a count is asked for.
    cases: Callable[[bool], Cases]
    # The reports as they were at the end of a period, where later follow-ups have changed any.
    as_of: "Callable[[Subset], Reports] | None" = None

    @classmethod
    def of_cases(cls, codes: Codes, cases: Cases) -> "Reports":
        return cls(codes, lambda _: cases)

    @classmethod
    def of_run(cls, run: StoredRun) -> "Reports":
        as_of = (lambda period: cls.of_run(run.as_of(period))) if run.has(Table.EARLIER_VERSIONS) else None
        return cls(run.codes, cache(run.cases), as_of)

    def stratified(self, fields: pl.DataFrame, strata: Sequence[str], age_bands: Sequence[float]) -> "Reports":
        """The same reports in other strata. `fields` has a row for each report. Year counts only if named."""
        without_year = fields if "year" in strata else fields.drop("year", strict=False)
        table, stratum = assign_strata(without_year, strata, age_bands)
        cases = self.cases(True)
        restratified = replace(cases, fields=cases.fields.with_columns(stratum=stratum))
        return self.of_cases(replace(self.codes, strata=table), restratified)

    def without_year_view(self) -> "Reports":
        """For an analysis that needs no _YEAR columns, which double the work of MGPS."""
        if not self.codes.year_adds_strata:
            return self
        cases, strata = self.cases(True), self.codes.strata.drop("year").unique("BASE_STRATUM", maintain_order=True)
        fields = cases.fields.with_columns(stratum=self.codes.base_stratum[cases.stratum])
        return self.of_cases(replace(self.codes, strata=strata), replace(cases, fields=fields))

    def shuffled(self, subset: Subset, seed: int) -> "Reports":
        """Each report of the subset gets all the events of one of them that is in its stratum, at random."""
        cases = self.cases(True)
        rows = cases.rows(is_member(subset))
        at_random = np.random.default_rng(seed).permutation(rows)
        stratum = self.codes.base_stratum[cases.stratum]
        takers, givers = (order[np.argsort(stratum[order], kind="stable")] for order in (rows, at_random))
        giver = np.arange(len(stratum))
        giver[takers] = givers
        return self.of_cases(self.codes, replace(cases, events=cases.events[giver]))

    @cached_property
    def pattern_index(self) -> PatternIndex:
        cases = self.cases(False)
        return PatternIndex(self.codes.base_stratum[cases.stratum], cases.products, self.codes.plain_products)
