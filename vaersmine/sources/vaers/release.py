"""A whole release: the three kinds of table, joined on (VAERS_ID, ORDER) across all files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vaersmine.errors import VaersmineError
from vaersmine.parallel import in_parallel, parallel_map
from vaersmine.progress import announce, track
from vaersmine.sources.file_cache import FileCache
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.source import CaseTable
from vaersmine.sources.vaers import case_fields
from vaersmine.sources.vaers.header import MARKERS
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
    reports = case_fields.report_fields(data, bad_values)
    warnings = [lost["message"][0] for some in faults for lost in some.lost]
    if (unknown := reports["serious"].null_count() - bad_values.filter(field="serious")["report"].n_unique()) > 0:
        warnings.append(
            f"Seriousness is unknown for {unknown:,} of the {reports.height:,} reports: "
            "their files record no death, hospital stay or other outcome at all."
        )
    return CaseTable(
        reports=reports.with_columns(case_fields.highest_dose(vaccines, len(keys))),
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
            [values for piece in faulty for values in case_fields.bad_values_of(piece)],
            [column for piece in faulty for column in piece.faults.join(piece.rows, on="row", how="semi")["column"]],
        )


def _vaccines(
    vax: Sequence[Piece], data: Sequence[Piece], keys: Keys, files: Mapping[str, InputFile]
) -> tuple[pl.DataFrame, pl.DataFrame, _Faults]:
    if not len(keys):
        raise VaersmineError(f"{next(iter(files.values()))} has no reports. Download it again.")
    faults = _Faults.of(vax, lost_rows(data, "VAX", vax, len(keys)))
    return *case_fields.code_vaccines(vax), faults


def _terms(symptoms: Sequence[Piece], data: Sequence[Piece], keys: Keys) -> tuple[pl.DataFrame, _Faults]:
    faults = _Faults.of([], lost_rows(data, "SYMPTOMS", symptoms, len(keys)))
    return case_fields.term_rows(symptoms), faults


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
