"""Files that were cut off, filtered or left behind: rows without a report, and reports without rows."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vaersmine.errors import VaersmineError
from vaersmine.sources.files.cut_off import unended_line
from vaersmine.sources.vaers.pieces import Piece

# Real releases lack a vaccine or a term for a scattered few reports, and never for a long run at the end.
_MANY_LACKING, _FEWEST_LACKING, _LAST_LACKING = 0.02, 10, 50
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
    lost = []
    for piece, name, own in _files_of_reports(data):
        lacking = own[~has_item[own]]
        if not len(lacking):
            continue
        files = has_rows_in[np.sort(own)]
        if files.max() < 0:
            raise VaersmineError(
                f"{piece.part}VAERS{kind}.csv is missing beside {name}, or has none of its reports. "
                "Give all three files of each year."
            )
        usual, last = pieces[int(np.bincount(files[files >= 0]).argmax())], int(np.argmax(files[::-1] >= 0))
        # A file cut at the end of a row, or in its last field, still parses. Its last reports give it away.
        cut_off = last >= _LAST_LACKING or (last and name == piece.name and unended_line(usual.file))
        if cut_off or (len(lacking) >= _FEWEST_LACKING and len(lacking) > _MANY_LACKING * len(own)):
            message = (
                f"{usual.name} looks cut off or filtered: {len(lacking):,} of the {len(own):,} reports of "
                f"{name} have no {_ITEMS[kind]}. Use the files as they were published: to study some of the "
                "reports, set reports.only_products or reports.where."
            )
            lost.append(pl.DataFrame({"report": lacking, "field": f"{_ITEMS[kind]}s", "message": message}))
    return lost


def _files_of_reports(data: Sequence[Piece]) -> Iterator[tuple[Piece, str, NDArray[np.int32]]]:
    """Where years were joined, each is judged by itself too, since a whole year may be under 2% of them."""
    for piece in (piece for piece in data if piece.rows.height):
        yield piece, piece.name, piece.rows["report"].to_numpy()
        if not piece.part:
            years = piece.rows.select("report", pl.col("RECVDATE").dt.year()).partition_by("RECVDATE", as_dict=True)
            for (year,), rows in years.items():
                if len(years) > 1 and rows.height >= _FEWEST_LACKING:
                    yield piece, f"{piece.name} in {year}", rows["report"].to_numpy()
