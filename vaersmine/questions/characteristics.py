"""Whom a set of reports describes: the first table of a paper."""

from collections.abc import Iterator

import polars as pl

from vaersmine.questions.counted_cases import CaseSet, CountedCases
from vaersmine.questions.grouping import number_values, with_age_bands

SEXES = {"F": "female", "M": "male", "U": "sex unknown"}
OUTCOMES = {
    "died": "died",
    "l_threat": "life-threatening",
    "hospital": "hospitalised",
    "x_stay": "longer stay",
    "disable": "disabled",
    "birth_defect": "birth defect",
}
_FIELDS = ("sex", "age", "year", "serious", *OUTCOMES, "er_visit", "recovered")
_DOSE = "vax_dose"


def characteristics(cases: CountedCases, sides: list[tuple[CaseSet, pl.Series]]) -> pl.DataFrame:
    """FIELD, VALUE, N and N_VERSUS, for one or two sets with their cases. A field's rows add up to the reports."""
    rows = pl.concat(
        _fields(cases, chosen, among).with_columns(versus=bool(at)) for at, (chosen, among) in enumerate(sides)
    )
    rows = with_age_bands(rows, cases.run.settings.count.age_bands)
    schema = {"FIELD": pl.String, "VALUE": pl.String, "N": pl.Int64, "N_VERSUS": pl.Int64}
    table = pl.DataFrame(list(_count_values(rows)), schema, orient="row")
    return table if len(sides) > 1 else table.with_columns(N_VERSUS=pl.lit(None, pl.Int64))


def _fields(cases: CountedCases, chosen: CaseSet, among: pl.Series) -> pl.DataFrame:
    own = cases.own_rows(chosen, among)
    fields = cases.run.case_fields(["VAERS_ID", *(n for n in _FIELDS if n in cases.run.report_fields)], own["case"])
    return fields.hstack(own.select(pl.selectors.by_name(_DOSE, require_all=False)))


def _count_values(rows: pl.DataFrame) -> Iterator[tuple[str, str, int, int]]:
    for field in rows.drop("VAERS_ID", "versus").columns:
        counts = rows.group_by(field).agg(N=(~pl.col("versus")).sum(), N_VERSUS=pl.sum("versus"))
        counts = counts.sort(field, nulls_last=True, descending=counts[field].dtype == pl.Boolean)
        names, place = number_values(counts.select(field))
        for name, n, n_versus in zip(names.gather(place), counts["N"], counts["N_VERSUS"], strict=True):
            yield field, name, n, n_versus
