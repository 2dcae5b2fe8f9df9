"""Printing a frame as a table that fits the terminal, or as CSV or JSON."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

import polars as pl
from rich.cells import cell_len
from rich.text import Text

from vaersmine.commands.terminal.console import emit, out, reader_has_left, say, tell
from vaersmine.outputs.pair_names import event_name, product_name
from vaersmine.outputs.text_tables import object_to_csv, object_to_json, to_csv, to_json
from vaersmine.phrases import number, visible

Columns = Mapping[str, Sequence[str]]
_GAP, _INDENT = 2, "  "
# Optional figures leave this much room for the names. With less than the least, a grid is not worth having.
_ROOM_FOR_NAMES, _LEAST_FOR_NAMES = 28, 16


def show_grid(names: Columns, figures: Columns, notes: Sequence[str] = (), left: Collection[str] = ()) -> None:
    """Columns of names, then of figures, which are flush right unless in `left`. Each note goes under its row.

    Names that do not fit side by side are stacked. Where the figures alone are too wide, each row is a paragraph.
    """
    names, figures = _harmless(names), _harmless(figures)
    room = out.width - width_of(figures)
    if width_of(names) - _GAP <= room:
        header, *rows = _side_by_side({**names, **figures}, {*names, *left})
    elif names and room >= _LEAST_FOR_NAMES:
        header, *rows = _stacked(names, figures, left, room, repeat=any(notes))
    else:
        header, *rows = _as_paragraphs({**names, **figures})
    if header:
        rule = ("-" if out.options.ascii_only else "─") * max(cell_len(line) for row in (header, *rows) for line in row)
        out.print(Text("\n".join(header), "bold"), Text(rule), sep="\n", soft_wrap=True)
    for lines, note in zip(rows, notes, strict=False):
        lines += [_INDENT * 2 + line for line in _folded(visible(note), out.width - 2 * len(_INDENT)) if note]
    if rows:
        out.print(Text("\n".join(line for lines in rows for line in lines)), soft_wrap=True)


def has_room(names: Columns, figures: Columns) -> bool:
    """Whether these figures leave the names readable."""
    return width_of(figures) + min(width_of(names) - _GAP, _ROOM_FOR_NAMES) <= out.width


def width_of(columns: Columns) -> int:
    return sum(max(map(cell_len, [header, *cells])) + _GAP for header, cells in columns.items())


def _side_by_side(columns: Columns, left: Collection[str]) -> list[list[str]]:
    """The lines of the header and of each row, as from the two layouts below."""
    return [[line.rstrip()] for line in _aligned(columns, left)]


def _stacked(names: Columns, figures: Columns, left: Collection[str], room: int, repeat: bool) -> Iterator[list[str]]:
    """The last name goes beside the figures, under the others. Those are left out while they stay the same."""
    indent, before = _INDENT if len(names) > 1 else "", None
    room = min(room, len(indent) + width_of(dict(list(names.items())[-1:])) - _GAP)
    rows = [list(names), *zip(*names.values(), strict=True)]
    for (*above, last), numbers in zip(rows, _aligned(figures, left) or [""] * len(rows), strict=True):
        lines = _folded(" / ".join(above), out.width) if above and (repeat or above != before) else []
        first, *rest = _folded(last, room - len(indent), hanging=True)
        lines.append(f"{_padded(indent + first, room + _GAP)}{numbers}".rstrip())
        before = above
        yield lines + [indent + line for line in rest]


def _as_paragraphs(columns: Columns) -> Iterator[list[str]]:
    yield []
    label = max(map(cell_len, columns)) + _GAP
    for at, cells in enumerate(zip(*columns.values(), strict=True)):
        lines = [""] if at else []
        for header, cell in zip(columns, cells, strict=True):
            first, *rest = _folded(cell, out.width - label)
            lines += [_padded(header, label) + first, *(" " * label + line for line in rest)]
        yield lines


def _aligned(columns: Columns, left: Collection[str]) -> list[str]:
    padded = []
    for header, cells in columns.items():
        width = width_of({header: cells}) - _GAP
        padded.append([_padded(cell, width, header in left) for cell in [header, *cells]])
    return [(" " * _GAP).join(cells) for cells in zip(*padded, strict=True)]


def _padded(text: str, width: int, flush_left: bool = True) -> str:
    space = " " * (width - cell_len(text))
    return text + space if flush_left else space + text


def _folded(text: str, width: int, hanging: bool = False) -> list[str]:
    """With `hanging`, later lines are set in, so that they do not read as rows of their own."""
    if cell_len(text) <= width and "\n" not in text:
        return [text]
    indent = _INDENT if hanging else ""
    first, *rest = (line.plain.rstrip() for line in Text(text).wrap(out, max(width - len(indent), 2), overflow="fold"))
    return [first, *(indent + line for line in rest)]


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
