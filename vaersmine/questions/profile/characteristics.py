"""Whom a set of reports describes: the first table of a paper."""

from collections.abc import Mapping, Sequence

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
FIELD_WORDS = OUTCOMES | {"er_visit": "emergency visit", "vax_dose": "dose"}
_FIELDS = ("sex", "age", "year", "serious", *OUTCOMES, "er_visit", "recovered", "country", "reporter")
_DOSE = "vax_dose"


def described(cases: CountedCases, chosen: CaseSet, among: pl.Series | None, bands: Sequence[float]) -> pl.DataFrame:
    """A row for each case, with the fields of the table."""
    own = cases.own_rows(chosen, among)
    fields = cases.run.case_fields(["VAERS_ID", *(n for n in _FIELDS if n in cases.run.report_fields)], own["case"])
    return with_age_bands(fields.hstack(own.select(pl.selectors.by_name(_DOSE, "case", require_all=False))), bands)


def characteristics(groups: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """FIELD, VALUE, and the count of each group under its name. A field's rows add up to the group's reports."""
    rows = pl.concat(one.drop("VAERS_ID", "case").with_columns(group=at) for at, one in enumerate(groups.values()))
    tables = [pl.DataFrame(schema={"FIELD": pl.String, "VALUE": pl.String, **dict.fromkeys(groups, pl.Int64)})]
    for field in rows.drop("group"):
        if field.count() and not (field.name == "sex" and (field == "U").all()):
            counts = rows.group_by(field.name).agg(
                (pl.col("group") == at).sum().alias(name) for at, name in enumerate(groups)
            )
            counts = counts.sort(field.name, nulls_last=True, descending=field.dtype == pl.Boolean)
            names, place = number_values(counts.select(field.name))
            tables.append(
                counts.select(
                    pl.lit(field.name).alias("FIELD"), names.gather(place).alias("VALUE"), pl.exclude(field.name)
                )
            )
    return pl.concat(tables, how="vertical_relaxed")
