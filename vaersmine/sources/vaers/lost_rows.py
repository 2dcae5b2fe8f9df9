"""Files that were cut off, filtered or left behind: rows without a report, and reports without rows."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vaersmine.errors import VaersmineError
from vaersmine.sources.vaers.pieces import Piece

# Real releases lack a vaccine or a term for a scattered few reports, and never for a long run at the end.
_MANY_LACKING, _FEWEST_LACKING, _LAST_LACKING = 0.02, 10, 50
# In published files over half of the reports that fill a row of terms have another, and most infants several vaccines.
_FEWEST_FULL_ROWS, _FEWEST_INFANTS = 200, 500
_ITEMS = {"VAX": "vaccine", "SYMPTOMS": "term"}


def rows_without_a_report(piece: Piece, found: NDArray[np.bool_]) -> VaersmineError:
    row, case, order = piece.rows.select("row", "VAERS_ID", "ORDER").row(int(np.argmin(found)))
    data = f"{piece.part}VAERSDATA.csv" if piece.part else "The DATA file"
    cause = (
        f"{data} looks filtered or cut off, or is from another release. Use the files as they were published: "
        "to leave reports out, set reports.where"
        if found.any()
        else f"{data} is missing, or has none of its reports. Give all three files of each year"
    )
    return VaersmineError(
        f"{piece.place(row)}: report {case} (ORDER {order}) is in no DATA file; rows like it: {(~found).sum():,}. "
        f"{cause}."
    )


def lost_rows(data: Sequence[Piece], kind: str, pieces: Sequence[Piece], reports: int) -> list[pl.DataFrame]:
    """As bad values, the reports of each DATA file in which too many have no vaccine, or no term."""
    has_item, has_rows_in = np.zeros(reports, bool), np.full(reports, -1, np.int32)
    for number, piece in enumerate(pieces):
        names = [name for name in piece.columns if kind == "SYMPTOMS" or name == "VAX_NAME"]
        filled = piece.rows.select(pl.col("report").filter(pl.any_horizontal(False, pl.col(names).is_not_null())))
        has_rows_in[piece.rows["report"].to_numpy()], has_item[filled["report"].to_numpy()] = number, True
    lost = [rows for piece in pieces if (rows := _lost_second_rows(piece, data, reports)) is not None]
    for piece, name, own in _files_of_reports(data):
        lacking = own[~has_item[own]]
        if not len(lacking):
            continue
        files = has_rows_in[np.sort(own)]
        if files.max() < 0:
            raise VaersmineError(
                f"{piece.part}VAERS{kind}.csv is missing beside {piece.name}{name.removeprefix(piece.file.name)}, "
                "or has none of its reports. "
                "Give all three files of each year."
            )
        usual, last = pieces[int(np.bincount(files[files >= 0]).argmax())], int(np.argmax(files[::-1] >= 0))
        # A file cut at the end of a row, or in its last field, still parses. Its last reports give it away.
        cut_off = last >= _LAST_LACKING or (last and name == piece.file.name and usual.file.unended_line())
        if cut_off or (len(lacking) >= _FEWEST_LACKING and len(lacking) > _MANY_LACKING * len(own)):
            message = (
                f"{usual.file.name} looks cut off or filtered: {len(lacking):,} of the {len(own):,} reports of "
                f"{name} have no {_ITEMS[kind]}. Use the files as they were published: to study some of the "
                "reports, set reports.only_products or reports.where."
            )
            lost.append(pl.DataFrame({"report": lacking, "field": f"{_ITEMS[kind]}s", "message": message}))
    return lost


def _lost_second_rows(piece: Piece, data: Sequence[Piece], reports: int) -> pl.DataFrame | None:
    """A spreadsheet's "remove duplicates" leaves one row for each ID. That shows in the reports that need several."""
    own = piece.rows["report"].to_numpy()
    if piece.lacks or not (np.diff(own) > 0 if piece.rows["report"].is_sorted() else np.bincount(own) < 2).all():
        return None
    if piece.kind == "SYMPTOMS":
        needing = piece.rows.drop_nulls(piece.columns)["report"].to_numpy()
        fewest, which = _FEWEST_FULL_ROWS, "that fill a row"
    else:
        is_infant = np.zeros(reports, bool)
        for part in data:
            is_infant[part.rows.filter(pl.coalesce("AGE_YRS", "CAGE_YR") < 2)["report"].to_numpy()] = True
        needing, fewest, which = own[is_infant[own]], _FEWEST_INFANTS, "of children under 2"
    if len(needing) < fewest:
        return None
    message = (
        f'{piece.file.name} has one row for each report, as "remove duplicates" leaves it: none of the '
        f"{len(needing):,} reports {which} has a second row, so {_ITEMS[piece.kind]}s were lost. "
        "Use the file as it was published."
    )
    return pl.DataFrame({"report": needing, "field": f"{_ITEMS[piece.kind]}s", "message": message})


def _files_of_reports(data: Sequence[Piece]) -> Iterator[tuple[Piece, str, NDArray[np.int32]]]:
    """Where years were joined, each is judged by itself too, since a whole year may be under 2% of them."""
    for piece in (piece for piece in data if piece.rows.height):
        yield piece, piece.file.name, piece.rows["report"].to_numpy()
        if not piece.part:
            years = piece.rows.select("report", pl.col("RECVDATE").dt.year()).partition_by("RECVDATE", as_dict=True)
            for (year,), rows in years.items():
                if len(years) > 1 and rows.height >= _FEWEST_LACKING:
                    yield piece, f"{piece.file.name} in {year}", rows["report"].to_numpy()
