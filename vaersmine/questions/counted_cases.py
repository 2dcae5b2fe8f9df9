"""The counted cases of one subset, and which of them have some products and meet a condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from vaersmine.columns import ALL
from vaersmine.errors import VaersmineError, warn
from vaersmine.names import fold, suggest
from vaersmine.phrases import any_of
from vaersmine.rundir.cases import distinct_in_order, is_member, rows_of_reports
from vaersmine.rundir.manifest import Subset
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table
from vaersmine.sources.lots import clean_lots, identify_lots

if TYPE_CHECKING:
    from vaersmine.sql import Condition

LOT = "vax_lot"
VACCINE = "vaccine"  # Asked for as a field, it is the row of `Table.VACCINES`.
_LOT_MEANT = " lot"  # No field has this name.


@dataclass(frozen=True)
class CaseSet:
    """Some reports, as a user names them. Vaccine fields mean the rows of `products`, or of any product."""

    products: pl.DataFrame | None = None  # product (its code), PRODUCT.
    where: "Condition | None" = None
    sql: str | None = None  # The condition as it was typed.
    others: bool = False  # The reports that have none of the products.

    @property
    def names(self) -> list[str]:
        return [] if self.products is None else self.products["PRODUCT"].to_list()

    def describe(self) -> str:
        named = "" if self.products is None else f" {'without' if self.others else 'of'} {any_of(self.names)}"
        return f"reports{named}" + (f" where {self.sql}" if self.where else "")


class CountedCases:
    """A case is known by its position among the run's counted cases, in a column named `case`."""

    def __init__(self, run: StoredRun, subset: Subset) -> None:
        self.run, self.subset = run.as_of(subset), subset
        self._with_products: dict[tuple[int, ...], pl.Series] = {}

    def define(self, products: pl.DataFrame | None, sql: str | None, option: str = "--where") -> CaseSet:
        if sql is None:
            return CaseSet(products)
        from vaersmine.sql import parse_condition

        where = parse_condition(sql, self.run.nameable_fields, option)
        self.run.require_fields(where.columns)
        return CaseSet(products, where, " ".join(sql.split()))

    def find_fields(self, typed: Sequence[str], also: Sequence[str] = ()) -> list[str]:
        """The fields of --by, each once. It may `also` name these."""
        return list(dict.fromkeys(self._find_field(name, [*self.run.nameable_fields, *also]) for name in typed))

    def _find_field(self, typed: str, fields: list[str]) -> str:
        for name in sorted(fields, key=lambda name: name != typed):
            if fold(name) == fold(typed):
                self.run.require_fields([name])
                return name
        raise VaersmineError(
            f'--by: this run has no field "{typed}".{suggest(typed, fields)} It has {", ".join(fields)}.'
        )

    def cases(self, chosen: CaseSet) -> pl.Series:
        return distinct_in_order(self.rows(chosen)["case"])

    def own_rows(self, chosen: CaseSet, among: pl.Series | None = None) -> pl.DataFrame:
        """A row for each case, with the named products' vaccine fields. Of several rows, that of the highest dose."""
        fields = [] if chosen.products is None else list(self.run.vaccine_fields)
        rows = self.rows(chosen, fields, among, lots_as_typed=True)
        if len(distinct_in_order(rows["case"])) == rows.height:
            return rows
        in_order = rows.sort("case", *fields, descending=[False, *[True] * len(fields)], nulls_last=True)
        return in_order.unique("case", keep="first", maintain_order=True)

    def rows(
        self, chosen: CaseSet, fields: Sequence[str] = (), among: pl.Series | None = None, lots_as_typed: bool = False
    ) -> pl.DataFrame:
        """`case` and these fields, in order of case. With vaccine fields there is a row for each vaccine row."""
        where = chosen.where
        judged_by = where.columns if where else []
        needed = list(dict.fromkeys([*fields, *judged_by]))
        case = self._having(chosen)
        rows = (case if among is None else case.filter(self._flags(among).gather(case))).to_frame("case")
        identify = LOT in judged_by or (LOT in fields and not lots_as_typed)
        if of_vaccines := [name for name in needed if name in (*self.run.vaccine_fields, VACCINE)]:
            # Which spellings are one lot is settled on all the products' reports, whichever are asked for.
            own = self._vaccine_rows(chosen, of_vaccines, None if identify else rows["case"])
            own = (
                own.with_columns(identify_lots(own[LOT], self._names_and_makers(chosen)).alias(_LOT_MEANT))
                if identify
                else own
            )
            rows = own.filter(self._flags(rows["case"]).gather(own["case"]))
        if of_reports := [name for name in needed if name not in of_vaccines]:
            rows = rows.hstack(self.run.case_fields(of_reports, rows["case"]))
        if where:
            judged = rows.with_columns(_lots_as_asked(own, where)) if LOT in judged_by else rows
            self._warn_of_misspellings(where, judged)
            rows = rows.filter(where.evaluate(judged))
        if identify and not lots_as_typed:
            rows = rows.with_columns(pl.col(_LOT_MEANT).alias(LOT))
        return rows.select("case", *fields)

    def onset_days(self, chosen: CaseSet, among: pl.Series) -> pl.Series:
        """For each of `own_rows`: from the named product's own start where the run has that, and else the report's."""
        if chosen.products is not None and "days_from_start" in self.run.vaccine_fields:
            starts = self.rows(chosen, ["days_from_start"], among).group_by("case").max().sort("case")
            return starts["days_from_start"]
        cases = self.rows(chosen, among=among)["case"].unique(maintain_order=True)
        return (
            self.run.case_fields(["onset_days"], cases).to_series()
            if "onset_days" in self.run.report_fields
            else pl.repeat(None, len(cases), dtype=pl.Int32, eager=True)
        )

    def with_events(self, events: pl.DataFrame, among: pl.Series | None = None, lacking: bool = False) -> pl.Series:
        """The cases that have any of the events, or are `lacking` them all."""
        flags = self._flags(self.run.cases_with_events(events["event"].to_list()))
        if excluded := events.filter("excluded")["event"].to_list():  # No count has them, but the reports still do.
            reports = self.run.scan(Table.REPORT_TERMS).filter(pl.col("term").is_in(excluded)).collect()["report"]
            flags |= self._flags(distinct_in_order(self.run.case_reports.cases_of(reports).drop_nulls()))
        flags = ~flags if lacking else flags
        return flags.arg_true() if among is None else among.filter(flags.gather(among))

    def reported_pairs(self) -> pl.LazyFrame:
        return self.run.scan(Table.SCORES).filter(SUBSET=self.subset.name)

    @property
    def in_the_subset(self) -> str:
        return "" if self.subset.name == ALL else f', in the subset "{self.subset.name}"'

    @cached_property
    def members(self) -> pl.Series:
        """Whether each counted case is in the subset."""
        return self.run.scan(Table.CASES).select(is_member(self.subset)).collect().to_series()

    def _having(self, chosen: CaseSet) -> pl.Series:
        if chosen.products is None:
            return self.members.arg_true()
        codes = tuple(chosen.products["product"])
        if codes not in self._with_products:
            self._with_products[codes] = self._flags(self.run.cases_with_products(codes))
        flags = self._with_products[codes]
        return (self.members & (~flags if chosen.others else flags)).arg_true()

    def _flags(self, cases: pl.Series) -> pl.Series:
        return pl.repeat(False, len(self.members), eager=True).scatter(cases, True)

    def _warn_of_misspellings(self, where: "Condition", judged: pl.DataFrame) -> None:
        """Warn of a value in the condition that neither these reports nor any other of the run has."""
        if judged.is_empty() or not where.unmatched(judged):
            return
        tables = (self.run.scan(Table.REPORTS), self.run.scan(Table.REPORT_VACCINES), judged.lazy())
        named = pl.selectors.by_name(where.columns, require_all=False)
        warn(*where.unmatched(pl.concat([table.select(named) for table in tables], how="diagonal_relaxed")))

    def _own_vaccines(self, chosen: CaseSet) -> pl.Series | None:
        """The rows of `Table.VACCINES` that the named products stand for."""
        if chosen.products is None or chosen.others:
            return None
        table, named = self.run.read(Table.PRODUCTS), chosen.products["product"].cast(pl.Int32)
        names = table["PRODUCT"].gather(pl.concat([named, table["members"][named].explode().drop_nulls()]))
        return self.run.read(Table.VACCINES)[self.run.settings.count.product].is_in(names.implode()).arg_true()

    def _names_and_makers(self, chosen: CaseSet) -> list[str]:
        if (own := self._own_vaccines(chosen)) is None:
            return []
        return list({name for row in self.run.read(Table.VACCINES)[own].iter_rows() for name in row if name})

    def _vaccine_rows(self, chosen: CaseSet, fields: list[str], cases: pl.Series | None) -> pl.DataFrame:
        rows, reports = self.run.scan(Table.REPORT_VACCINES), self.run.case_reports
        if (own := self._own_vaccines(chosen)) is not None:
            rows = rows.filter(pl.col("vaccine").is_in(own.to_list()))
        if cases is None:
            found = rows.select("report", *fields).collect()
        else:
            found = rows_of_reports(rows, reports.reports_of(cases)["report"], fields)
        return found.select(reports.cases_of(found["report"]), *fields).drop_nulls("case")


def _lots_as_asked(own: pl.DataFrame, where: "Condition") -> pl.Expr:
    """Every spelling of a lot that the condition names becomes the one typed there, to agree with `scan`."""
    asked = pl.Series(where.texts_compared_with(LOT), dtype=pl.String)
    spellings = own.select(LOT, _LOT_MEANT).unique()
    meant = dict(zip(clean_lots(spellings[LOT]), spellings[_LOT_MEANT], strict=True))
    as_asked = {meant.get(lot, lot): typed for lot, typed in zip(clean_lots(asked), asked, strict=True)}
    as_asked.pop(None, None)
    as_typed = pl.col(LOT).cast(pl.String)
    return pl.col(_LOT_MEANT).replace_strict(as_asked, default=as_typed, return_dtype=pl.String).alias(LOT)
