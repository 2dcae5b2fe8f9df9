"""Rows that repeat another file's count once, and rows that differ from it are refused."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.typed_columns import FLAG
from vaersmine.sources.vaers.layout import COLUMNS
from vaersmine.sources.vaers.pieces import Piece

# A spreadsheet rewrites lots that look like numbers, and no count rests on these.
_NOT_COMPARED = ("VAX_LOT", "VAX_ROUTE", "VAX_SITE")


def without_repeats(pieces: Sequence[Piece], reports: int) -> list[Piece]:
    """Of pieces of one kind, each report's rows are taken from the likeliest original alone."""
    _refuse_two_releases(pieces)
    ranked = sorted(pieces, key=lambda p: (bool(p.lacks), not p.part, p.merged, -len(p.columns), -p.rows.height))
    owner = np.full(reports, -1, np.int32)
    for number, piece in reversed(list(enumerate(ranked))):
        if not piece.lacks:
            owner[piece.rows["report"].to_numpy()] = number
    kept = []
    for number, piece in enumerate(ranked):
        owners = owner[piece.rows["report"].to_numpy()]
        others = np.unique(owners[owners != number])
        for other in others:
            if other < 0:
                raise lacks_columns(piece)
            _refuse_differences(replace(piece, rows=piece.rows.filter(owners == other)), ranked[other])
        kept.append(replace(piece, rows=piece.rows.filter(owners == number)) if len(others) else piece)
    return sorted(kept, key=lambda piece: (piece.rows["report"].head(1).to_list(), piece.name))


def one_row_a_report(piece: Piece) -> Piece:
    """A piece of DATA without its repeated rows. A report that is there twice with other values is refused."""
    reports = piece.rows["report"].to_numpy()
    if (np.diff(reports) > 0).all() or piece.rows["report"].n_unique() == len(reports):
        return piece
    distinct = piece.rows.unique(["report", *piece.columns], keep="first", maintain_order=True)
    twice = distinct.filter(pl.col("report").is_duplicated())
    if not twice.is_empty():
        one = twice.filter(pl.col("report") == pl.col("report").first())
        raise VaersmineError(
            f"Report {one['VAERS_ID'][0]} is there twice with different values, in "
            f"{' and '.join(piece.places(one['row'].to_list()[:2]))}. "
            "Use the files of one release, with their ORDER column if they have one."
        )
    return replace(piece, rows=distinct)


def lacks_columns(piece: Piece) -> VaersmineError:
    return VaersmineError(
        f"{piece.name} lacks the column {', '.join(piece.lacks)}, and has reports that no whole file has. "
        "Use the file as VAERS published it."
    )


def _refuse_two_releases(pieces: Sequence[Piece]) -> None:
    """A release deletes and adds reports, so one year's own file must not pass for an extract of another's."""
    for one, other in combinations((piece for piece in pieces if piece.part and not piece.lacks), 2):
        if one.part == other.part and one.file is not other.file and not (one.merged or other.merged):
            own, others = (_reports_of(file, pieces) for file in (one, other))
            if not np.array_equal(own, others):
                raise VaersmineError(
                    f"{one.name} and {other.name} are different versions of one file, perhaps from two releases. "
                    "Keep one of them."
                )


def _reports_of(piece: Piece, pieces: Sequence[Piece]) -> np.ndarray:
    return np.unique(np.concatenate([one.rows["report"].to_numpy() for one in pieces if one.file is piece.file]))


def _refuse_differences(repeat: Piece, original: Piece) -> None:
    rows, known = _comparable(repeat), _comparable(original)
    shared = [name for name in rows.columns if name in known.columns and name not in ("row", *_NOT_COMPARED)]
    # Without ORDER, a row may be that of any of the case's reports.
    on = [name for name in shared if repeat.has_order or name not in ("report", "ORDER")]
    differing = rows.join(known.select(on), on=on, how="anti", nulls_equal=True, maintain_order="left")
    if not differing.is_empty():
        row, report, case = differing.select("row", "report", "VAERS_ID").row(0)
        raise VaersmineError(
            f"Report {case} has different values in {repeat.place(row)} and "
            f"{original.place(original.rows.filter(report=report)['row'][0])}. The files may be from two releases, "
            "or one was edited. Keep one of them."
        )


def _comparable(piece: Piece) -> pl.DataFrame:
    keys = ["row", "report", "VAERS_ID", "ORDER"]
    if piece.kind == "SYMPTOMS":
        return pl.concat(piece.rows.select(*keys, term=slot).drop_nulls() for slot in piece.columns)
    # The rows of a merged table are empty where the join found no vaccine.
    rows = piece.rows.filter(pl.any_horizontal(pl.col(piece.columns).is_not_null()))
    # One copy may say "no" where the other's flag is empty.
    return rows.with_columns(
        pl.col(name).fill_null(False) for name in piece.columns if COLUMNS[piece.kind][name] == FLAG
    )
