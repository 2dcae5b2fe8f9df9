"""One VAERS file as typed rows of DATA, VAX or SYMPTOMS: parsed, or taken from the previous run if it is unchanged."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import pyarrow.parquet as pq
from pyarrow import feather

from vaersmine.errors import VaersmineError
from vaersmine.sources.file_cache import FileCache
from vaersmine.sources.files.csv_table import InputTable
from vaersmine.sources.files.input_files import InputFile
from vaersmine.sources.files.tables import sections_in
from vaersmine.sources.files.typed_columns import (
    FAULTS,
    ID,
    WHOLE_NUMBER,
    Cell,
    TypedColumns,
    read_columns,
    refuse_a_cut_name,
)
from vaersmine.sources.vaers.files import LAYOUT, kinds_under, part_of
from vaersmine.sources.vaers.layout import (
    COLUMNS,
    NAME,
    ORDER,
    TERM,
    TEXT_COLUMNS,
    bare,
    is_id,
    is_order,
    is_term,
    kinds_in,
    lacking_columns,
    without_filled_zeros,
)

# All pieces are in memory at once. IDs have at most nine digits.
_COMPACT: dict[Any, Any] = {pl.Int64: pl.Int32, pl.String: pl.Categorical}


@dataclass(frozen=True)
class Piece:
    """The rows of one kind under one header. A merged table gives a piece of each kind."""

    kind: str
    name: str  # For messages.
    part: str  # A year or FOREIGN, where it is that part's own file.
    rows: pl.DataFrame  # row, VAERS_ID, ORDER, and those columns of its kind that it has.
    faults: pl.DataFrame
    lacks: list[str]  # With any, it can only be an extract of other files.
    has_order: bool
    merged: bool
    text: str  # The name of its free text on the cache.
    height: int  # Of the table as it was read.
    file: InputFile
    places: Callable[[Sequence[int]], list[str]]

    @property
    def columns(self) -> list[str]:
        return [name for name in self.rows.columns if name not in ("row", "report", "VAERS_ID", "ORDER")]

    def place(self, row: int) -> str:
        return self.places([row])[0]


def read_pieces(label: str, file: InputFile, cache: FileCache, narratives: bool) -> list[Piece]:
    pieces: list[Piece] = []
    for table in sections_in(file, LAYOUT):
        text = "_".join(filter(None, [text_name(label), str(len(pieces) or "")]))
        if not (kinds := kinds_under(table.header, file)):
            continue
        typed = _read_table(table, kinds, cache if narratives and "DATA" in kinds else None, text)
        _refuse_other_ids(table, typed.frame)
        for column in typed.frame:
            if is_term(column.name) or COLUMNS["VAX"].get(column.name) == NAME:
                refuse_a_cut_name(table, column)
        rows = _with_one_order(typed.frame.cast(_COMPACT).with_row_index("row"))
        for kind in kinds:
            own = [name for name in rows.columns if name in COLUMNS[kind] or (kind == "SYMPTOMS" and is_term(name))]
            piece = Piece(
                kind=kind,
                name=str(table),
                part=part_of(label),
                rows=rows.select("row", "VAERS_ID", "ORDER", *own),
                faults=typed.faults.filter(pl.col("column").is_in(own)),
                lacks=lacking_columns(kind, table.header),
                has_order="ORDER" in typed.frame.columns,
                merged=len(kinds) > 1,
                text=text,
                height=typed.frame.height,
                file=file,
                places=table.places,
            )
            pieces.append(piece)
    return pieces


def keep_text_of(piece: Piece, cache: FileCache) -> None:
    """Of the piece's text, only that of the rows which it still has."""
    kept = np.zeros(piece.height, bool)
    kept[piece.rows["row"].to_numpy()] = True
    cache.keep_text_rows(piece.text, kept)


def _read_table(table: InputTable, kinds: Sequence[str], cache: FileCache | None, text: str) -> TypedColumns:
    known = {"VAERS_ID": ID} | {name: cell for kind in kinds for name, cell in COLUMNS[kind].items()}
    published = {bare(name): name for name in [*known, *TEXT_COLUMNS]}
    columns: dict[str, tuple[int, Cell]] = {}
    texts: dict[str, int] = {}
    orders = 0
    for place, name in enumerate(published.get(bare(cell), bare(cell)) for cell in table.header):
        if len(kinds) > 1 and is_order(name):
            orders += 1
            columns["ORDER" if orders == 1 else f"ORDER {orders}"] = place, ORDER
        elif len(kinds) > 1 and is_id(name) and "VAERS_ID" in columns:
            columns[f"VAERS_ID {place}"] = place, WHOLE_NUMBER
        elif name in columns:
            raise VaersmineError(f"{table} has the column {name} twice. Remove one.")
        elif name in known:
            columns[name] = place, known[name]
        elif is_term(name) and "SYMPTOMS" in kinds:
            columns[name] = place, TERM
        elif name in TEXT_COLUMNS:
            texts[TEXT_COLUMNS[name]] = place
        elif name == "ORDER":
            columns[name] = place, ORDER
    keys = [name for name in ("VAERS_ID", "ORDER") if name in columns]
    columns = {name: columns[name] for name in keys} | columns  # A fault in a key is the first to tell of.
    with cache.text_writer(text) if cache else nullcontext() as keep_text:
        return without_filled_zeros(table, read_columns(table, columns, keys, texts if cache else None, keep_text))


def _refuse_other_ids(table: InputTable, rows: pl.DataFrame) -> None:
    """A join may keep each table's VAERS_ID. Where they differ, the tables were only laid side by side."""
    for ids in rows.select(pl.col("^VAERS_ID .*$")):
        if len(differing := (ids != rows["VAERS_ID"]).arg_true()):
            raise VaersmineError(
                f"{table.places([differing[0]])[0]}: the row has two values of VAERS_ID. Join the tables on that "
                "column, or give the three files."
            )


def _with_one_order(rows: pl.DataFrame) -> pl.DataFrame:
    """A join on VAERS_ID alone pairs a report with its follow-ups' rows. Only those of the same ORDER belong."""
    if "ORDER" not in rows.columns:
        return rows.with_columns(ORDER=pl.lit(1, pl.Int32))
    others = [name for name in rows.columns if name.startswith("ORDER ")]
    return rows.filter((pl.col(name) == pl.col("ORDER")).fill_null(True) for name in others) if others else rows


def text_name(label: str) -> str:
    number = "".join(filter(str.isdigit, label.partition("VAERS")[2]))
    merged = "" if "VAERSDATA" in label else "merged"
    return "_".join(filter(None, [part_of(label) or "reports", merged, number and f"file{number}"]))


def read_or_reuse(label: str, file: InputFile, cache: FileCache, narratives: bool) -> list[Piece]:
    """Without narratives there is too little to spare, so nothing is stored."""
    name, earlier = label.removesuffix(".csv"), cache.earlier_content.get(label)
    if not (narratives and part_of(label) and name.isalnum()):
        return read_pieces(label, file, cache, narratives)
    if earlier and earlier == file.digest() and (piece := _earlier_piece(name, label, file, cache)):
        return [piece]
    pieces = read_pieces(label, file, cache, narratives)
    # Only what is as VAERS publishes it, since its rows then say all there is to know of it.
    if len(pieces) == 1 and pieces[0].height and not pieces[0].lacks and pieces[0].faults.is_empty():
        path = cache.parsed.new_path(name)
        path.parent.mkdir(exist_ok=True)
        rows = pieces[0].rows.drop("row", *([] if pieces[0].has_order else ["ORDER"]))
        feather.write_feather(rows.rechunk().to_arrow(), path, "zstd", compression_level=1, chunksize=rows.height)
    return pieces


def _earlier_piece(name: str, label: str, file: InputFile, cache: FileCache) -> Piece | None:
    stored = cache.parsed.earlier(name)
    if stored is None:
        return None
    rows, text = pl.read_ipc(stored.read_bytes()), text_name(label)
    (kind,) = kinds_in(rows.columns)
    if kind == "DATA":
        stored_text = cache.text.earlier(text)
        if stored_text is None or pq.read_metadata(stored_text).num_rows != rows.height:
            return None  # Rows that repeated another file's were taken out of it.
        cache.text.keep(text)
    cache.parsed.keep(name)

    def places(rows: Sequence[int]) -> list[str]:
        return read_pieces(label, file, cache, narratives=False)[0].places(rows)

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
