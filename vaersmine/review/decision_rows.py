"""The rows of the user's file of decisions, as a spreadsheet saves it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vaersmine.columns import DECISIONS
from vaersmine.errors import VaersmineError
from vaersmine.names import fold
from vaersmine.sources.files.cells import column_name, parse_count
from vaersmine.sources.files.csv_table import InputTable, Layout
from vaersmine.sources.files.input_files import loose_file
from vaersmine.sources.files.tables import sections_in
from vaersmine.sources.files.typed_columns import TEXT, read_columns

_COUNTS = ("N", "REPORTS")
_NEEDED = ("PRODUCT", "EVENT", "DECISION")
_COLUMNS = (*_NEEDED, "SUBSET", "PRODUCT_KIND", "EVENT_KIND", "N", "REPORTS", "NOTE")
# Our own CSVs put one before text that a spreadsheet would take for a formula.
_OUR_APOSTROPHE = re.compile(r"^'\s*(?=[^\w\s])")


@dataclass(frozen=True)
class DecisionRow:
    place: str  # The file and row, for messages.
    product: str
    event: str
    decision: str
    subset: str | None = None
    product_kind: str | None = None
    event_kind: str | None = None
    n: int | None = None
    reports: int | None = None  # Of the product, when it had `n`.
    note: str | None = None


def read_decision_rows(path: Path, name: str | None = None) -> list[DecisionRow]:
    """The rows that have a decision, from every sheet that has the three columns.

    Messages call the file `name`, since warnings reach the page and must hold no path.
    """
    tables = [
        _read_section(table, name or path.name)
        for table in sections_in(loose_file(path), Layout(_is_header, pads_short_rows=True))
    ]
    if not tables:
        raise VaersmineError(
            f"report.decisions: {path} has no header with the columns PRODUCT, EVENT and DECISION. "
            "Add those that it lacks, or start from a copy of findings.csv."
        )
    return [row for rows in tables for row in rows]


def _is_header(cells: Sequence[str]) -> bool:
    return set(_NEEDED) <= set(map(column_name, cells))


def _read_section(table: InputTable, file_name: str) -> list[DecisionRow]:
    header = list(map(column_name, table.header))
    if twice := [name for name in _COLUMNS if header.count(name) > 1]:
        raise VaersmineError(f"{table} has two columns named {twice[0]}. Rename or remove one.")
    # Every column is read, since a quote may be left open in any.
    columns = {name: (header.index(name), TEXT) for name in ("DECISION", *header) if name}
    cells = read_columns(table, columns, row_words=DECISIONS).frame
    rows = []
    for row, line in zip(cells.iter_rows(named=True), table.lines(range(cells.height)), strict=True):
        filled = {name: _OUR_APOSTROPHE.sub("", cell) for name, cell in row.items() if cell and name in _COLUMNS}
        if "DECISION" in filled:
            rows.append(_parsed(filled, f"{file_name}{table.sheet}, {line}"))
    return rows


def _parsed(cells: Mapping[str, str], place: str) -> DecisionRow:
    if fold(cells["DECISION"]) not in DECISIONS:
        raise VaersmineError(
            f'{place}: "{cells["DECISION"]}" is no decision. Write known, refuted or monitor, or leave it empty. '
            "Other words go under NOTE."
        )
    if missing := [name for name in _NEEDED if name not in cells]:
        raise VaersmineError(f"{place} has a decision but no {missing[0]}. Fill it in, or remove the decision.")
    texts = {name.lower(): cell for name, cell in cells.items() if name not in _COUNTS}
    n, reports = (_count(cells[name], name, place) if name in cells else None for name in _COUNTS)
    return DecisionRow(place, n=n, reports=reports, **texts | {"decision": fold(cells["DECISION"])})


def _count(text: str, column: str, place: str) -> int:
    with suppress(ValueError):
        return parse_count(text)
    raise VaersmineError(
        f'{place}: {column} is "{text}", which is no number of reports. Correct it, or leave it empty.'
    )
