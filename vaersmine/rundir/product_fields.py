"""The fields that each product has for itself on a report, such as its dose, for a run's counted cases."""

import polars as pl

from vaersmine.arrays import Sparse, count_matrix, incidence
from vaersmine.rundir.reader import StoredRun
from vaersmine.rundir.table_names import Table

FIRST_DOSE, LATER_DOSE = 1, 2


def product_rows(run: StoredRun, field: str) -> pl.DataFrame:
    """`case`, the code of a `product` or of its group, and each known value of one of the products' own fields."""
    rows = run.scan(Table.REPORT_VACCINES).select("report", "vaccine", field).drop_nulls().collect()
    names = run.codes.products["PRODUCT"][: run.codes.plain_products]
    code = run.read(Table.VACCINES)[run.settings.count.product].replace_strict(names, range(len(names)), default=None)
    product = code.cast(pl.Int32).gather(rows["vaccine"]).alias("product")
    plain = rows.select(run.case_reports.cases_of(rows["report"]), product, field).drop_nulls()
    members = run.codes.products.select(group=pl.int_range(pl.len(), dtype=pl.Int32), product="members").explode(
        "product"
    )
    return pl.concat([plain, plain.join(members, "product").select("case", product="group", **{field: field})])


def read_doses(run: StoredRun) -> Sparse | None:
    """A class or group has a later dose where any of its members on the report has."""
    if not run.knows("vax_dose"):
        return None
    rows, shape = product_rows(run, "vax_dose"), (run.height(Table.CASES), run.codes.products.height)
    known, later = (
        (incidence(some["case"].to_numpy(), some["product"].to_numpy(), shape))
        for some in (rows, rows.filter(pl.col("vax_dose") > 1))
    )
    return known + later


def read_own_onsets(run: StoredRun) -> Sparse | None:
    """Of several starts of one product, the first counts."""
    if "days_from_start" not in run.vaccine_fields:
        return None
    rows = product_rows(run, "days_from_start").group_by("case", "product").max()
    case, product, days = (column.to_numpy() for column in rows)
    return count_matrix(case, product, days + 1, (run.height(Table.CASES), run.codes.products.height))
