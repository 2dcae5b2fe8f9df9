"""The rows of the user's file of decisions, as a spreadsheet saves it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vaersmine.columns import DECISIONS
from vaersmine.errors import VaersmineError
from vaersmine.names import fold
from vaersmine.sources.files.cells import parse_whole_number
from vaersmine.sources.files.input_files import loose_file
from vaersmine.sources.files.input_table import InputTable
from vaersmine.sources.files.open_tables import tables_in
from vaersmine.sources.files.typed_columns import read_as_text

_NEEDED = ("PRODUCT", "EVENT", "DECISION")
_COLUMNS = (*_NEEDED, "SUBSET", "PRODUCT_KIND", "EVENT_KIND", "N", "NOTE")
# Our own CSVs put one before text that a spreadsheet would take for a formula.
_OUR_APOSTROPHE = re.compile(r"^'\s*(?=[^\w\s])")
_ROW_IN_A_CELL = re.compile(rf"[,;\t]({'|'.join(DECISIONS)})([,;\t]|\r?$)", re.IGNORECASE | re.MULTILINE)
# A count has no decimals, so these can only be thousands.
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’\s]\d{3})+")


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
    note: str | None = None


def read_decision_rows(path: Path) -> list[DecisionRow]:
    """The rows that have a decision, from every sheet that has the three columns."""
    tables = tables_in(loose_file(path), _is_header)
    if not tables:
        raise VaersmineError(
            f"report.decisions: {path} has no header with the columns PRODUCT, EVENT and DECISION. "
            "Add those that it lacks, or start from a copy of findings.csv."
        )
    return [row for table in tables for section in table.sections(_read_section) for row in section]


def _column_name(cell: str) -> str:
    return fold(cell).upper().replace(" ", "_")


def _is_header(cells: Sequence[str]) -> bool:
    return set(_NEEDED) <= set(map(_column_name, cells))


def _read_section(table: InputTable) -> list[DecisionRow]:
    table.tidy_first()
    table.rows_may_end_early = True
    header = list(map(_column_name, table.header))
    if twice := [name for name in _COLUMNS if header.count(name) > 1]:
        raise VaersmineError(f"{table} has two columns named {twice[0]}. Rename or remove one.")
    cells, places = read_as_text(table)
    rows = []
    for row, place in zip(cells.iter_rows(named=True), places, strict=True):
        filled = {_column_name(name): _OUR_APOSTROPHE.sub("", cell) for name, cell in row.items() if cell}
        if any(_ROW_IN_A_CELL.search(cell.partition("\n")[2]) for cell in filled.values()):
            raise VaersmineError(f"{place}: a cell runs on into the rows below. Close its quote.")
        if "DECISION" in filled:
            rows.append(_parsed({name: cell for name, cell in filled.items() if name in _COLUMNS}, place))
    return rows


def _parsed(cells: Mapping[str, str], place: str) -> DecisionRow:
    if fold(cells["DECISION"]) not in DECISIONS:
        raise VaersmineError(
            f'{place}: "{cells["DECISION"]}" is no decision. Write known, refuted or monitor, or leave it empty. '
            "Other words go under NOTE."
        )
    if missing := [name for name in _NEEDED if name not in cells]:
        raise VaersmineError(f"{place} has a decision but no {missing[0]}. Fill it in, or remove the decision.")
    texts = {name.lower(): cell for name, cell in cells.items() if name != "N"} | {"decision": fold(cells["DECISION"])}
    return DecisionRow(place, n=_count(cells["N"], place) if "N" in cells else None, **texts)


def _count(text: str, place: str) -> int:
    try:
        if (count := parse_whole_number(re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text)) >= 0:
            return count
    except ValueError:
        pass
    raise VaersmineError(f'{place}: N is "{text}", which is no number of reports. Correct it, or leave it empty.')
