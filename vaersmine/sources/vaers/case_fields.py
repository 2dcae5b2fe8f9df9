"""From the rows of DATA, VAX and SYMPTOMS to the fields, vaccines and terms of the case table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from vaersmine.names import usual_spellings
from vaersmine.sources.vaers.files import FOREIGN
from vaersmine.sources.vaers.header import OUTCOMES
from vaersmine.sources.vaers.layout import COLUMNS, PRODUCT_NAMES, REPORT_FIELDS, VACCINE_FIELDS
from vaersmine.sources.vaers.pieces import Piece

_NAMES = ["VAX_NAME", "VAX_TYPE", "VAX_MANU"]
# A renamed NonDomestic file is known by this share of FR among the states that it gives.
_FOREIGN_SHARE = 0.9
_REPORTS_WITH_AN_OUTCOME = 2000  # About one published report in ten has one.
# Of its columns, these decide a field whatever the others hold.
_SETTLED = {"age": pl.col("AGE_YRS").is_not_null()} | {name: REPORT_FIELDS[name] for name in ("serious", "er_visit")}


def report_fields(data: Sequence[Piece], bad_values: pl.DataFrame) -> pl.DataFrame:
    """In the order of `report`."""
    reports = pl.concat(_with_unknown_outcomes(_fields_of(piece)) for piece in data)
    reports = _with_unknown_outcomes(reports)
    order = reports.drop_in_place("report").to_numpy()
    if not (np.diff(order) > 0).all():
        reports = reports[np.argsort(order, kind="stable")]
    # A flag that is empty is false, but one that cannot be read is unknown.
    flags = bad_values.filter(
        pl.col("field").is_in([name for name, kind in reports.schema.items() if kind == pl.Boolean])
    )
    return reports.with_columns(
        reports[str(name)].clone().scatter(bad["report"], None) for (name,), bad in flags.group_by("field")
    )


def code_vaccines(pieces: Sequence[Piece]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The distinct vaccines under each of their names, and the rows of the reports' vaccines."""
    parts = [
        _all_columns(piece).select("report", *_NAMES, **VACCINE_FIELDS).cast({pl.String: pl.Categorical})
        for piece in pieces
    ]
    found = pl.concat(rows.group_by(_NAMES).len() for rows in parts).group_by(_NAMES).sum()
    found = found.filter(pl.any_horizontal(pl.col(_NAMES).is_not_null()))
    spelt = found.select(_usual_spelling(found, name) for name in _NAMES).select(**PRODUCT_NAMES)
    products = spelt.unique().sort(pl.all())
    codes = spelt.join(products.with_row_index("vaccine"), on=spelt.columns, nulls_equal=True, maintain_order="left")
    coded = found.select(*_NAMES, codes["vaccine"].cast(pl.Int32))
    coded_parts = (rows.join(coded, on=_NAMES, nulls_equal=True, maintain_order="left") for rows in parts)
    return products, pl.concat(rows.select("report", "vaccine", *VACCINE_FIELDS) for rows in coded_parts)


def highest_dose(vaccines: pl.DataFrame, reports: int) -> pl.Series:
    highest = np.full(reports, -1, np.int32)
    np.maximum.at(highest, vaccines["report"].to_numpy(), vaccines["vax_dose"].fill_null(-1).to_numpy())
    return pl.Series("dose", highest).replace(-1, None)


def term_rows(pieces: Sequence[Piece]) -> pl.DataFrame:
    slots = [piece.rows.select("report", term=slot).drop_nulls() for piece in pieces for slot in piece.columns]
    return pl.concat(slots, rechunk=False)


def bad_values_of(piece: Piece) -> list[pl.DataFrame]:
    """For each cell that could not be read, the fields that are unknown for it."""
    faults = piece.faults.join(_all_columns(piece), on="row", maintain_order="left")
    fields = REPORT_FIELDS if piece.kind == "DATA" else VACCINE_FIELDS | {"dose": VACCINE_FIELDS["vax_dose"]}
    return [
        faults.filter(pl.col("column").is_in(made_from.meta.root_names()), ~_SETTLED.get(name, pl.lit(False))).select(
            "report", field=pl.lit(name), message="message"
        )
        for name, made_from in fields.items()
    ]


def _all_columns(piece: Piece) -> pl.DataFrame:
    absent = {name: cell for name, cell in COLUMNS[piece.kind].items() if name not in piece.rows.columns}
    return piece.rows.with_columns(pl.lit(None, cell.dtype).alias(name) for name, cell in absent.items())


def _fields_of(piece: Piece) -> pl.DataFrame:
    fields = _all_columns(piece).select("report", pl.col("VAERS_ID").cast(pl.Int64), "ORDER", **REPORT_FIELDS)
    if piece.part:
        foreign = piece.part == FOREIGN
    else:
        foreign = (~fields["domestic"]).sum() > _FOREIGN_SHARE * fields["state"].count()
    return fields.with_columns(domestic=False) if foreign else fields


def _with_unknown_outcomes(fields: pl.DataFrame) -> pl.DataFrame:
    """An empty outcome means "no", unless so many reports have none that the columns must have been emptied."""
    if fields.height < _REPORTS_WITH_AN_OUTCOME or fields["serious"].any():
        return fields
    return fields.with_columns(pl.lit(None, pl.Boolean).alias(name.lower()) for name in ("serious", *OUTCOMES))


def _usual_spelling(found: pl.DataFrame, name: str) -> pl.Expr:
    counts = dict(found.drop_nulls(name).group_by(name).agg(pl.sum("len")).iter_rows())
    return pl.col(name).cast(pl.String).replace(usual_spellings(counts))
