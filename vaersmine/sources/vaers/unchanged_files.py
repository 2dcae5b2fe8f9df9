"""A new release leaves most years as they were. Such a file is taken from the previous run, and not parsed again."""

from collections.abc import Sequence

import polars as pl
import pyarrow.parquet as pq

from vaersmine.sources.file_cache import Shelf
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.typed_columns import FAULTS
from vaersmine.sources.vaers.files import part_of
from vaersmine.sources.vaers.header import kinds_in
from vaersmine.sources.vaers.pieces import Piece, read_pieces, text_name


def read_or_reuse(label: str, file: InputFile, shelf: Shelf, narratives: bool) -> list[Piece]:
    """Without narratives there is too little to spare, so nothing is stored."""
    # Hashed now in any case, so that input larger than memory comes from the disk only once.
    unchanged, name = file.digest() == shelf.earlier_content.get(label), label.removesuffix(".csv")
    if not (narratives and part_of(label) and name.isalnum()):
        return read_pieces(label, file, shelf, narratives)
    if unchanged and (piece := _earlier_piece(name, label, file, shelf)):
        return [piece]
    pieces = read_pieces(label, file, shelf, narratives)
    # Only what is as VAERS publishes it, since its rows then say all there is to know of it.
    if len(pieces) == 1 and pieces[0].height and not pieces[0].lacks and pieces[0].faults.is_empty():
        path = shelf.parsed.new_path(name)
        path.parent.mkdir(exist_ok=True)
        rows = pieces[0].rows.drop("row", *([] if pieces[0].has_order else ["ORDER"]))
        rows.rechunk().write_ipc(path, compression="lz4")
    return pieces


def _earlier_piece(name: str, label: str, file: InputFile, shelf: Shelf) -> Piece | None:
    stored = shelf.parsed.earlier(name)
    if stored is None:
        return None
    rows, text = pl.read_ipc(stored.read_bytes()), text_name(label)
    (kind,) = kinds_in(rows.columns)
    if kind == "DATA":
        stored_text = shelf.text.earlier(text)
        if stored_text is None or pq.read_metadata(stored_text).num_rows != rows.height:
            return None  # Rows that repeated another file's were taken out of it.
        shelf.text.keep(text)
    shelf.parsed.keep(name)

    def places(rows: Sequence[int]) -> list[str]:
        return read_pieces(label, file, shelf, narratives=False)[0].places(rows)

    has_order = "ORDER" in rows.columns
    return Piece(
        kind=kind,
        name=str(file),
        part=part_of(label),
        rows=(rows if has_order else rows.with_columns(ORDER=pl.lit(1, pl.Int32))).with_row_index("row"),
        faults=pl.DataFrame(schema=FAULTS),
        lacks=[],
        has_order=has_order,
        merged=False,
        text=text,
        height=rows.height,
        file=file,
        places=places,
    )
