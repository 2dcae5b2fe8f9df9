"""From the rows of a long table to the case table."""

from collections.abc import Sequence

import polars as pl

from vaersmine.errors import VaersmineError
from vaersmine.fields import REPORT_FIELDS, VACCINE_FIELDS
from vaersmine.names import quoted, usual_spellings
from vaersmine.sources.file_cache import FileCache
from vaersmine.sources.files.cells import BLANKS
from vaersmine.sources.long_table.files import EVENT, ID, KEYS, NARRATIVE, PRODUCT
from vaersmine.sources.long_table.rows import Rows
from vaersmine.sources.source import CaseTable

_BAD_VALUES = pl.Schema({"report": pl.Int32, "field": pl.String, "message": pl.String})
_MANY_LISTS = 0.05
# Here an empty cell never means "no".
_EMPTY_IS_UNKNOWN = ("domestic", "recovered")


def to_case_table(rows: Rows, split: Sequence[str] | None, cache: FileCache) -> CaseTable:
    frame = rows.frame
    ids = frame[ID].unique().sort()
    report = ids.search_sorted(frame[ID]).cast(pl.Int32).alias("report")
    if "vax_dose" not in frame.columns and "dose" in frame.columns and _goes_with_the_product(frame, "dose"):
        frame = frame.rename({"dose": "vax_dose"})
    own = [name for name in frame.columns if name not in (*KEYS, *REPORT_FIELDS, NARRATIVE)]
    of_product = [name for name in own if name in VACCINE_FIELDS or _goes_with_the_product(frame, name)]
    products, vaccines = _code_products(_split_lists(frame.select(report, PRODUCT, *of_product), PRODUCT, split))

    fields, disagreements = [], {}
    for name in frame.columns:
        if name not in (*KEYS, *of_product, NARRATIVE):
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
        _store_narratives(frame, cache)
    return CaseTable(
        reports=reports.with_columns(ORDER=pl.lit(1, pl.Int32)),
        products=products,
        vaccines=vaccines,
        terms=_split_lists(frame.select(report, EVENT), EVENT, split).rename({EVENT: "term"}),
        bad_values=bad_values,
        unreadable_cells=dict(rows.faults["column"].value_counts().sort("column").iter_rows()),
        warnings=_warnings(rows, disagreements),
    )


def _goes_with_the_product(frame: pl.DataFrame, name: str) -> bool:
    """Whether a column differs within reports, and mostly not within their products, as a drug's role does."""
    given = frame.select(ID, PRODUCT, name).drop_nulls(name).unique()

    def differing(*within: str) -> int:
        distinct = given.select(*within, name).unique()
        return distinct.filter(distinct.select(within).is_duplicated())[ID].n_unique()

    in_reports = differing(ID)
    return in_reports > 0 and 2 * differing(ID, PRODUCT) < in_reports


def _split_lists(rows: pl.DataFrame, key: str, marks: Sequence[str] | None) -> pl.DataFrame:
    """Give each product or event of a cell a row of its own. Without `marks`, refuse cells that look like lists."""
    rows = rows.drop_nulls(key)
    cells = rows[key].value_counts(name="cells").cast({key: pl.String})
    if marks is None:
        _refuse_lists(cells, key)
    if not (marks := [mark for mark in marks or () if mark]):
        return rows
    parts = cells.select(pl.col(key).cast(pl.Categorical), part=_parts(key, marks)).explode("part")
    parts = parts.filter(~pl.col("part").is_in(BLANKS))
    split = rows.join(parts, on=key, maintain_order="left")
    return split.with_columns(pl.col("part").cast(pl.Categorical).alias(key)).drop("part")


def _parts(key: str, marks: Sequence[str]) -> pl.Expr:
    return pl.col(key).str.replace_many(list(marks), ["\0"]).str.split("\0").list.eval(pl.element().str.strip_chars())


def _refuse_lists(cells: pl.DataFrame, key: str) -> None:
    for mark in ";|,":
        alone = _parts(key, [mark]).list.eval(pl.element().is_in(cells[key].implode()))
        # Many a single name has a comma, so there every part must also occur alone.
        lists = cells.filter(pl.col(key).str.contains(mark, literal=True))
        lists = lists.filter(alone.list.all() if mark == "," else alone.list.any())
        if int(lists["cells"].sum()) > _MANY_LISTS * int(cells["cells"].sum()):
            raise VaersmineError(
                f'The {key.strip()} column seems to hold lists, such as "{lists[key].sort()[0][:80]}". Set '
                f'ingest.table.split = "{mark}" to read each part by itself, or = "" to keep the cells whole.'
            )


def _code_products(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    spelling = usual_spellings(dict(rows[PRODUCT].value_counts().iter_rows()), keep_spacing=True)
    names = sorted(set(spelling.values()))
    code_of = {name: code for code, name in enumerate(names)}
    codes = {written: code_of[name] for written, name in spelling.items()}
    vaccine = pl.col(PRODUCT).cast(pl.String).replace_strict(codes, return_dtype=pl.Int32)
    coded = rows.with_columns(vaccine).rename({PRODUCT: "vaccine"})
    return pl.DataFrame({"name": names}, {"name": pl.String}), coded.unique(maintain_order=True)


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


def _store_narratives(frame: pl.DataFrame, cache: FileCache) -> None:
    """A report whose rows have several keeps them all."""
    distinct = frame.select(ID, NARRATIVE).unique()
    texts = distinct.group_by(ID).agg(pl.col(NARRATIVE).sort().str.join("\n\n").replace("", None)).sort(ID).to_arrow()
    with cache.text_writer("table") as write:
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
