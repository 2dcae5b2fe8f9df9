"""Printing a frame as a table that fits the terminal, or as CSV or JSON."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import chain
from typing import Any

import polars as pl
from rich.cells import cell_len
from rich.table import Column

from vaersmine.commands.terminal.console import (
    emit,
    grid_lines,
    out,
    reader_has_left,
    say,
    show_labelled,
    show_lines,
    tell,
)
from vaersmine.outputs.table_files import object_to_csv, object_to_json, to_csv, to_json
from vaersmine.outputs.wording import event_name, product_name
from vaersmine.phrases import number, visible

Columns = Mapping[str, Sequence[str]]
_GAP = _INDENT = 2
# Optional figures leave this much room for the names. With less than the least, a grid is not worth having.
_ROOM_FOR_NAMES, _LEAST_FOR_NAMES = 28, 16


def show_grid(names: Columns, figures: Columns, notes: Sequence[str] = (), left: Collection[str] = ()) -> None:
    """Columns of names, then of figures, which are flush right unless in `left`. Each note goes under its row.

    Names that do not fit side by side are stacked. Where the figures alone are too wide, each row is a paragraph.
    """
    names, figures = _harmless(names), _harmless(figures)
    room, stacked = out.width - width_of(figures), dict[str, list[str]]()
    if width_of(names) - _GAP > room:
        if not names or room < _LEAST_FOR_NAMES:
            return _show_paragraphs(names | figures, notes)
        stacked, names = dict(list(names.items())[:-1]), dict(list(names.items())[-1:])
    columns, indent = names | figures, _INDENT if stacked else 0
    layout = [
        Column(
            width=min(width_of({name: cells}) - _GAP, room - indent if name in names else out.width),
            justify="left" if name in names or name in left else "right",
        )
        for name, cells in columns.items()
    ]
    columns |= {name: [_hanging(cell, room - indent) for cell in cells] for name, cells in names.items()}
    headings = [" / ".join(stacked), *map(" / ".join, zip(*stacked.values(), strict=True))]
    rows = [grid_lines(layout, row, indent) for row in (list(columns), *zip(*columns.values(), strict=True))]
    for at, row in enumerate(rows):
        if stacked and (at == 0 or any(notes) or headings[at] != headings[at - 1]):
            row[:0] = grid_lines([Column()], [headings[at]])
    rule = ("-" if out.options.ascii_only else "─") * max(cell_len(line) for row in rows for line in row)
    for row, note in zip(rows[1:], notes, strict=False):
        row += grid_lines([Column()], [note], 2 * _INDENT) if note else []
    show_lines(rows[0], "bold")
    show_lines([rule, *chain(*rows[1:])])


def _hanging(name: str, width: int) -> str:
    """A name's later lines are set in, so that they do not read as rows of their own."""
    if cell_len(name) <= width:
        return name
    return f"\n{' ' * _INDENT}".join(grid_lines([Column(width=width - _INDENT)], [name]))


def _show_paragraphs(columns: Columns, notes: Sequence[str]) -> None:
    for at, row in enumerate(zip(*columns.values(), strict=True)):
        show_lines([""] if at else [])
        show_labelled([*zip(columns, row, strict=True), *(("", note) for note in notes[at : at + 1] if note)])


def has_room(names: Columns, figures: Columns) -> bool:
    """Whether these figures leave the names readable."""
    return width_of(figures) + min(width_of(names) - _GAP, _ROOM_FOR_NAMES) <= out.width


def width_of(columns: Columns) -> int:
    return sum(max(map(cell_len, [header, *cells])) + _GAP for header, cells in columns.items())


def _harmless(columns: Columns) -> dict[str, list[str]]:
    return {visible(name): [" ".join(visible(cell).split()) for cell in cells] for name, cells in columns.items()}


ROWS_IN_A_TABLE = 25
MORE = "--limit N shows more, and --format csv all."
_WIDEST_CELL = 28


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def print_rows(rows: pl.DataFrame, limit: int | None, columns: Sequence[str] | None = None, if_empty: str = "") -> None:
    """The first rows as a plain table. It has all the columns, unless `columns` chooses some."""
    if rows.is_empty():
        say(if_empty)
        return
    shown = rows.head(ROWS_IN_A_TABLE if limit is None else limit)
    show_table(shown, columns or rows.columns)
    say_cut_short(shown.height, rows.height)


def remark(text: str, format: Format) -> None:
    """Words that go with an answer: under a table, or on stderr where stdout holds CSV or JSON."""
    (say if format == Format.table else tell)(text)


def stream_rows(batches: Iterable[pl.DataFrame], format: Format) -> None:
    """One CSV or one JSON array, holding a batch at a time. For a CSV to have a header, give at least an empty one."""
    before = b"["
    for at, batch in enumerate(batches):
        if format == Format.csv:
            emit(to_csv(batch, header=not at))
        elif not batch.is_empty():
            emit(before + to_json(batch).rstrip()[1:-1])
            before = b","
        if reader_has_left():
            return
    if format == Format.json:
        emit(b"[]\n" if before == b"[" else b"]\n")


def print_object(facts: Mapping[str, Any], format: Format) -> None:
    """An answer that is one JSON object, or one row of a CSV."""
    emit(object_to_json(facts) if format == Format.json else object_to_csv(facts))


def show_table(rows: pl.DataFrame, columns: Sequence[str], optional: Sequence[str] = ()) -> None:
    """Those of `columns` that the rows have. The `optional` among them are shown in that order, while they fit.

    PRODUCT, EVENT and any text at the start are the names. Other long text, such as WHY, goes under its row.
    """
    cells = {name: _cells(rows, name, columns) for name in columns if name in rows.columns}
    texts = [name for name in cells if rows.schema[name] in (pl.String, pl.List(pl.String))]
    names = {
        name: cells[name]
        for at, name in enumerate(texts)
        if name in ("PRODUCT", "EVENT") or texts[: at + 1] == list(cells)[: at + 1]
    }
    long = [name for name in texts if name not in names and width_of({name: cells[name]}) > _WIDEST_CELL]
    figures = {name: cells[name] for name in cells if name not in (*names, *long, *optional)}
    for name in optional:
        if name in cells and name not in (*names, *long) and has_room(names, figures | {name: cells[name]}):
            figures[name] = cells[name]
    notes = [
        "\n".join(
            (f"{name}: " if len(long) > 1 else "") + cells[name][at] for name in long if rows[name][at] is not None
        )
        for at in range(rows.height)
    ]
    show_grid(names, {name: figures[name] for name in cells if name in figures}, notes, left=texts)


def say_cut_short(shown: int, total: int, where_rest: str = MORE) -> None:
    if shown < total:
        say(f"Showing {shown:,} of {total:,}. {where_rest}")


def figures_of(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> dict[str, list[str]]:
    """For `show_grid`."""
    return {name: [cell(row[name]) for row in rows] for name in columns}


def cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return "; ".join(map(cell, value))
    return number(value) if value is None or isinstance(value, int | float) else str(value)


def _cells(rows: pl.DataFrame, name: str, shown: Sequence[str]) -> list[str]:
    """A name carries its kind, unless that has a column of its own."""
    if name in ("PRODUCT", "EVENT") and f"{name}_KIND" in rows.columns and f"{name}_KIND" not in shown:
        return [(product_name if name == "PRODUCT" else event_name)(row) for row in rows.iter_rows(named=True)]
    if name in ("VAERS_ID", "year"):  # Labels, which take no thousands separator.
        return [cell(value) for value in rows[name].cast(pl.String)]
    return [cell(value) for value in rows[name].to_list()]
