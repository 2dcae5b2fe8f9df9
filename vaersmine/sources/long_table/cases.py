"""From the rows of a long table to the case table."""

import polars as pl

from vaersmine.fields import REPORT_FIELDS, VACCINE_FIELDS
from vaersmine.names import quoted
from vaersmine.sources.file_cache import Shelf
from vaersmine.sources.long_table.header import EVENT, ID, KEYS, NARRATIVE, PRODUCT
from vaersmine.sources.long_table.rows import Rows
from vaersmine.sources.source import CaseTable

_BAD_VALUES = pl.Schema({"report": pl.Int32, "field": pl.String, "message": pl.String})
# Here an empty cell never means "no".
_EMPTY_IS_UNKNOWN = ("domestic", "recovered")


def to_case_table(rows: Rows, shelf: Shelf) -> CaseTable:
    frame = rows.frame
    ids = frame[ID].unique().sort()
    report = ids.search_sorted(frame[ID]).cast(pl.Int32).alias("report")
    products, vaccines = _code_products(frame, report)

    fields, disagreements = [], {}
    for name in frame.columns:
        if name not in (*KEYS, *VACCINE_FIELDS, NARRATIVE):
            values, disagreements[name] = _one_value_a_report(frame[name], report, ids)
            fields.append(values)
    unreadable = rows.faults.select(report=report.gather(rows.faults["row"]), field="column", message="message")
    bad_values = pl.concat(part.cast(_BAD_VALUES) for part in (unreadable, *disagreements.values()))
    reports = pl.DataFrame([ids, *(_completed(values, bad_values) for values in fields)])
    if "vax_dose" in vaccines.columns and "dose" not in reports.columns:
        highest = vaccines.group_by("report").agg(dose=pl.max("vax_dose"))
        reports = reports.with_columns(
            pl.repeat(None, len(ids), dtype=pl.Int32, eager=True).scatter(*highest).alias("dose")
        )
    if NARRATIVE in frame.columns:
        _store_narratives(frame, shelf)
    return CaseTable(
        reports=reports.with_columns(ORDER=pl.lit(1, pl.Int32)),
        products=products,
        vaccines=vaccines,
        terms=pl.DataFrame({"report": report, "term": frame[EVENT]}).drop_nulls(),
        bad_values=bad_values,
        unreadable_cells=dict(rows.faults["column"].value_counts().sort("column").iter_rows()),
        warnings=_warnings(rows, disagreements),
    )


def _code_products(frame: pl.DataFrame, report: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    names = frame[PRODUCT].drop_nulls().unique().cast(pl.String).sort()
    vaccine = frame[PRODUCT].cast(pl.Enum(names)).to_physical().cast(pl.Int32).alias("vaccine")
    rows = pl.DataFrame([report, vaccine, *(frame[name] for name in VACCINE_FIELDS if name in frame.columns)])
    return names.to_frame("name"), rows.drop_nulls("vaccine").unique(maintain_order=True)


def _one_value_a_report(column: pl.Series, report: pl.Series, ids: pl.Series) -> tuple[pl.Series, pl.DataFrame]:
    """Unknown where a report's rows disagree, and those reports as bad values. An empty cell disagrees with none."""
    given = pl.DataFrame({"report": report, "value": column}).drop_nulls().unique(maintain_order=True)
    differ = given["report"].is_duplicated()
    values = pl.DataFrame({"report": pl.int_range(len(ids), dtype=pl.Int32, eager=True)}).join(
        given.filter(~differ), on="report", how="left", maintain_order="left"
    )
    shown = pl.col("value").cast(pl.String).str.head(60).sort().head(2).str.join('" and "')
    clashes = given.filter(differ).group_by("report").agg(shown).sort("report")
    message = pl.format(
        'The rows of report {} disagree on {}: "{}". Give each report one value, or count without that field.',
        ids.gather(clashes["report"]),
        pl.lit(column.name),
        "value",
    )
    return values["value"].alias(column.name), clashes.select("report", field=pl.lit(column.name), message=message)


def _completed(values: pl.Series, bad_values: pl.DataFrame) -> pl.Series:
    """With what an empty cell stands for: an unknown sex is U, and beside only "yes" it is "no"."""
    if values.name == "sex":
        return values.fill_null("U")
    is_outcome = values.dtype == pl.Boolean and values.name in REPORT_FIELDS and values.name not in _EMPTY_IS_UNKNOWN
    if not (is_outcome and values.all()):
        return values
    return values.fill_null(False).scatter(bad_values.filter(field=values.name)["report"], None)


def _store_narratives(frame: pl.DataFrame, shelf: Shelf) -> None:
    """A report whose rows have several keeps them all."""
    distinct = frame.select(ID, NARRATIVE).unique()
    texts = distinct.group_by(ID).agg(pl.col(NARRATIVE).sort().str.join("\n\n").replace("", None)).sort(ID).to_arrow()
    with shelf.text_writer("table") as write:
        write({ID: texts[ID], NARRATIVE: texts[NARRATIVE]})


def _warnings(rows: Rows, disagreements: dict[str, pl.DataFrame]) -> list[str]:
    warnings = []
    if differing := {name: reports for name, reports in disagreements.items() if reports.height}:
        counts = ", ".join(f"{quoted([name])} for {reports.height:,}" for name, reports in differing.items())
        warnings.append(f"A field is unknown for the reports whose rows disagree on it: {counts}.")
    if rows.ids_in_several_parts:
        warnings.append(
            f"Reports with rows in more than one file or sheet: {rows.ids_in_several_parts:,}. Each counts once, with "
            "the products and events of all its rows. If these are versions of one table, give only one."
        )
    return warnings
