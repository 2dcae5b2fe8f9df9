"""A whole release: its three kinds of table, joined on (VAERS_ID, ORDER) across all files into the case table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vaersmine.errors import VaersmineError
from vaersmine.names import usual_spellings
from vaersmine.parallel import in_parallel, parallel_map
from vaersmine.progress import announce, track
from vaersmine.sources.file_cache import FileCache
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.source import CaseTable
from vaersmine.sources.vaers.files import FOREIGN
from vaersmine.sources.vaers.layout import COLUMNS, MARKERS, OUTCOMES, PRODUCT_NAMES, REPORT_FIELDS, VACCINE_FIELDS
from vaersmine.sources.vaers.lost_rows import lost_rows, rows_without_a_report
from vaersmine.sources.vaers.pieces import Piece, keep_text_of, read_or_reuse
from vaersmine.sources.vaers.repeated_rows import lacks_columns, one_row_a_report, without_repeats

Keys = NDArray[np.int64]
_NO_BAD_VALUES = pl.DataFrame(schema={"report": pl.Int32, "field": pl.String, "message": pl.String})


def read_release(files: Mapping[str, InputFile], cache: FileCache, narratives: bool) -> CaseTable:
    pieces = _read_files(files, cache, narratives)
    announce("Joining reports, vaccines and terms")
    keys, rows_read = _keys_of_reports(pieces["DATA"]), _own_rows(pieces["DATA"])
    data = _distinct_rows(pieces.pop("DATA"), keys)
    for piece in data:
        keep_text_of(piece, cache)

    # Each kind's pieces are let go as soon as they are used, which bounds the memory.
    (products, vaccines, vaccine_faults), (terms, term_faults) = in_parallel(
        lambda: _vaccines(_distinct_rows(pieces.pop("VAX"), keys), data, keys, files),
        lambda: _terms(_distinct_rows(pieces.pop("SYMPTOMS"), keys), data, keys),
    )
    faults = [_Faults.of(data, []), vaccine_faults, term_faults]
    bad_values = pl.concat([_NO_BAD_VALUES, *(values for some in faults for values in (*some.lost, *some.unreadable))])
    reports = report_fields(data, bad_values)
    warnings = [lost["message"][0] for some in faults for lost in some.lost]
    if (unknown := reports["serious"].null_count() - bad_values.filter(field="serious")["report"].n_unique()) > 0:
        warnings.append(
            f"Seriousness is unknown for {unknown:,} of the {reports.height:,} reports: "
            "their files record no death, hospital stay or other outcome at all."
        )
    return CaseTable(
        reports=reports.with_columns(highest_dose(vaccines, len(keys))),
        products=products,
        vaccines=vaccines,
        terms=terms,
        repeated_rows=rows_read - _own_rows(data),
        bad_values=bad_values,
        unreadable_cells=dict(sorted(Counter(column for some in faults for column in some.columns).items())),
        warnings=warnings,
    )


@dataclass(frozen=True)
class _Faults:
    lost: list[pl.DataFrame]
    unreadable: list[pl.DataFrame]
    columns: list[str]  # That of each cell which cannot be read.

    @classmethod
    def of(cls, pieces: Sequence[Piece], lost: list[pl.DataFrame]) -> Self:
        faulty = [piece for piece in pieces if piece.faults.height]
        return cls(
            lost,
            [values for piece in faulty for values in bad_values_of(piece)],
            [column for piece in faulty for column in piece.faults.join(piece.rows, on="row", how="semi")["column"]],
        )


def _vaccines(
    vax: Sequence[Piece], data: Sequence[Piece], keys: Keys, files: Mapping[str, InputFile]
) -> tuple[pl.DataFrame, pl.DataFrame, _Faults]:
    if not len(keys):
        raise VaersmineError(f"{next(iter(files.values()))} has no reports. Download it again.")
    faults = _Faults.of(vax, lost_rows(data, "VAX", vax, len(keys)))
    return *code_vaccines(vax), faults


def _terms(symptoms: Sequence[Piece], data: Sequence[Piece], keys: Keys) -> tuple[pl.DataFrame, _Faults]:
    faults = _Faults.of([], lost_rows(data, "SYMPTOMS", symptoms, len(keys)))
    return term_rows(symptoms), faults


def _own_rows(data: Sequence[Piece]) -> int:
    """A merged table repeats a report for each of its vaccines and terms, which is no repeated row."""
    return sum(piece.rows.height for piece in data if not piece.merged)


def _read_files(files: Mapping[str, InputFile], cache: FileCache, narratives: bool) -> dict[str, list[Piece]]:
    def read(label: str) -> list[Piece]:
        return read_or_reuse(label, files[label], cache, narratives)

    largest_first = sorted(files, key=lambda label: -files[label].size)
    read_files = dict(zip(largest_first, track(parallel_map(read, largest_first), "Reading", of=files), strict=True))
    return {kind: [piece for label in files for piece in read_files[label] if piece.kind == kind] for kind in MARKERS}


def _keys(piece: Piece) -> Keys:
    keys: Keys = piece.rows["VAERS_ID"].to_numpy().astype(np.int64) * 2**31 + piece.rows["ORDER"].to_numpy()
    return keys


def _keys_of_reports(pieces: Sequence[Piece]) -> Keys:
    """Sorted, so that a report's number is its place among them."""
    whole = [_keys(piece) for piece in pieces if not piece.lacks]
    keys: Keys = np.sort(np.concatenate([np.empty(0, np.int64), *whole]), kind="stable")
    return np.compress(np.diff(keys, prepend=keys[:1] - 1) != 0, keys)


def _distinct_rows(pieces: Sequence[Piece], keys: Keys) -> list[Piece]:
    numbered = [_with_reports(piece, keys) for piece in pieces]
    distinct = without_repeats(numbered, len(keys))
    return [one_row_a_report(piece) if piece.kind == "DATA" else _without_keys(piece) for piece in distinct]


def _without_keys(piece: Piece) -> Piece:
    """`report` stands for them, in less memory."""
    return replace(piece, rows=piece.rows.drop("VAERS_ID", "ORDER", *([] if piece.faults.height else ["row"])))


def _with_reports(piece: Piece, keys: Keys) -> Piece:
    own = _keys(piece)
    report = np.searchsorted(keys, own).astype(np.int32)
    found = keys.take(report, mode="clip") == own if len(keys) else np.zeros(len(own), bool)
    if not found.all():
        raise lacks_columns(piece) if piece.kind == "DATA" else rows_without_a_report(piece, found)
    return replace(piece, rows=piece.rows.with_columns(report=report))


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
