"""Writing worksheets, with numbers as numbers and text as text."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from vaersmine.outputs.table_files import visible_texts
from vaersmine.phrases import visible

# The rows of a worksheet as XML (ECMA-376, sheetData), made a column at a time.
#
# XlsxWriter takes 8 µs a cell, which for the lists of a full release is longer than scoring them. So it writes all the
# rest of the workbook, with blank cells where the rows belong, and the rows are put in afterwards.


_LONGEST_TEXT = 32_767
_DAYS_BEFORE_1970 = 25_569
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\ufffe": "_xFFFE_", "\uffff": "_xFFFF_"}


def rows_as_xml(rows: pl.DataFrame, styles: Sequence[pl.Series], heights: pl.Series) -> bytes:
    """The rows under a header. `styles` has the index of each cell's format. Text is only ever written as text."""
    number = pl.int_range(2, rows.height + 2, eager=True).cast(pl.String)
    height = pl.format('" ht="{}" customHeight="1"', heights).fill_null('"')
    cells = []
    for at, (column, style) in enumerate(zip(rows, styles, strict=True)):
        before, value, after = _content(column)
        cell = pl.concat_str(
            pl.lit(f'<c r="{xl_col_to_name(at)}'), number, pl.lit('" s="'), style, pl.lit(before), value, pl.lit(after)
        )
        cells.append(cell)
    lines = pl.concat_str(pl.lit('<row r="'), number, height, pl.lit(">"), *cells, pl.lit("</row>"), ignore_nulls=True)
    return str(pl.select(lines.str.join()).item()).encode()


def with_rows(book: bytes, rows_of_sheets: Mapping[int, tuple[int, bytes]]) -> bytes:
    """For each sheet, counted from 1: the number of its rows, and their XML, which replaces what is in their place."""
    parts = {f"xl/worksheets/sheet{sheet}.xml": rows for sheet, rows in rows_of_sheets.items()}
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for member in old.infolist():
            content = old.read(member)
            if member.filename in parts:
                height, xml = parts[member.filename]
                blanks = re.search(rb'(?=<row r="2").*?<row r="%d".*?</row>' % (height + 1), content, re.DOTALL)
                assert blanks
                content = b"".join([content[: blanks.start()], xml, content[blanks.end() :]])
            new.writestr(member, content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return file.getvalue()


def _content(column: pl.Series) -> tuple[str, pl.Series, str]:
    """A null value leaves the cell out."""
    if column.dtype == pl.String:
        texts = visible_texts(column).str.head(_LONGEST_TEXT)
        # A spreadsheet would read _x0041_ as an escaped A.
        escaped = texts.str.replace_all("_(x[0-9A-Fa-f]{4})", "_x005F_$1").str.replace_many(_ESCAPES)
        return '" t="inlineStr"><is><t xml:space="preserve">', escaped, "</t></is></c>"
    if column.dtype == pl.Boolean:
        return '" t="b"><v>', column.cast(pl.Int8), "</v></c>"
    if column.dtype == pl.Date:
        column = column.cast(pl.Int32) + _DAYS_BEFORE_1970
    elif column.dtype.is_float():
        column = column.set(~column.is_finite().fill_null(True), None)
    return '"><v>', column, "</v></c>"


_WIDEST_NAME, _WIDEST_PROSE = 40, 110
_LINE_HEIGHT, _TALLEST_ROW = 15, 409  # In points.
_FILLED = 0.95  # Of a column's width, by the letters of wrapped text.
_NO_CLOCK = datetime(1980, 1, 1)
_FORMULA_STARTS = ("=", "+", "-", "@", "{=")
_STYLES: dict[str, dict[str, Any]] = {
    "header": {"bold": True, "bg_color": "#E3EBF2", "bottom": 1},
    "note": {"italic": True},
    "prose": {"text_wrap": True},
    "text": {},
    "lead": {"bold": True, "text_wrap": True},
    "count": {"num_format": "#,##0"},
    "rank": {"num_format": "0", "bold": True, "align": "center"},
    "folded": {"num_format": "0", "font_color": "#808080", "align": "center"},
    "score": {"num_format": "#,##0.00"},
    "small": {"num_format": "[=0]0;[<0.01]0.0E+00;#,##0.00"},
    "date": {"num_format": "yyyy-mm-dd"},
    "few": {"num_format": '"† "0', "bg_color": "#FDEBC8"},
    "year": {"num_format": '"‡ "#,##0.00', "bg_color": "#FDEBC8"},
}
_NAMES = list(_STYLES)


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: pl.DataFrame
    meanings: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()  # Under the rows, and again on the About sheet.
    marks: Mapping[str, Mapping[str, pl.Series]] = field(default_factory=dict)  # By column and style: for which rows.
    wrapped: Mapping[str, int] = field(default_factory=dict)  # Columns of text that is read in full, with their widths.
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Columns that the reader fills in.
    printed: int | None = None  # Only so many columns are printed, on the width of one page.


class WorkbookWriter:
    """Every cell is written by its type. XlsxWriter's plain `write` guesses, and takes some text for formulas."""

    def __init__(self, title: str) -> None:
        self._file = io.BytesIO()
        self._book = xlsxwriter.Workbook(self._file, {"in_memory": True})
        self._book.set_properties({"title": title, "created": _NO_CLOCK})
        # Each style, then each again with the prefix that keeps text from turning into a formula when it is edited.
        self._formats = [
            self._book.add_format({"valign": "top", "quote_prefix": quoted} | style)
            for quoted in (False, True)
            for style in _STYLES.values()
        ]
        self._lists: dict[int, tuple[Sheet, list[pl.Series]]] = {}

    def add_list(self, content: Sheet) -> None:
        sheet, rows = self._book.add_worksheet(content.name), content.rows
        for at, column in enumerate(rows):
            self._text(sheet, 0, at, column.name, "header")
            # Excel shows this when the header is selected.
            hint = {"validate": "any", "input_message": visible(content.meanings.get(column.name, column.name))[:250]}
            sheet.data_validation(0, at, 0, at, hint)
            sheet.set_column(at, at, content.wrapped.get(column.name) or _width(column))
            if (choices := content.choices.get(column.name)) and rows.height:
                sheet.data_validation(1, at, rows.height, at, {"validate": "list", "source": list(choices)})
        if rows.height:
            styles = [_styles(column, content) for column in rows]
            self._keep_room_for(sheet, rows, styles)
            self._lists[len(self._book.worksheets())] = content, styles
        sheet.autofilter(0, 0, rows.height, rows.width - 1)
        sheet.freeze_panes(1, rows.columns.index("EVENT") + 1 if "PRODUCT" in rows.columns else 0)
        sheet.set_landscape()
        sheet.repeat_rows(0)
        if content.printed:
            sheet.print_area(0, 0, rows.height, content.printed - 1)
            sheet.fit_to_pages(1, 0)
        # An empty row keeps the notes out of sorting and filtering.
        for row, note in enumerate(content.notes, start=rows.height + 2):
            self._text(sheet, row, 0, note, "note")

    def add_prose(self, name: str, header: list[str], rows: Sequence[tuple[str, ...]]) -> None:
        sheet = self._book.add_worksheet(name)
        for at, texts in enumerate(zip(header, *rows, strict=True)):
            sheet.set_column(at, at, min(max(map(len, texts)) + 2, _WIDEST_PROSE if at else _WIDEST_NAME))
            for row, text in enumerate(texts):
                self._text(sheet, row, at, text, "prose" if row else "header")
        sheet.freeze_panes(1, 0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

    def finish(self) -> bytes:
        self._book.close()
        indexes = pl.Series([style.xf_index for style in self._formats], dtype=pl.Int64)
        filled = {
            sheet: (
                one.rows.height,
                rows_as_xml(one.rows, [indexes.gather(column) for column in styles], _heights(one, styles)),
            )
            for sheet, (one, styles) in self._lists.items()
        }
        return with_rows(self._file.getvalue(), filled)

    def _keep_room_for(self, sheet: Any, rows: pl.DataFrame, styles: list[pl.Series]) -> None:
        """Blanks give the sheet its size, and each format that the rows use an index."""
        sheet.write_blank(rows.height, 0, None, self._formats[0])
        used = sorted({position for column in styles for position in column.unique()})
        for at, position in enumerate(used):
            row, column = divmod(at, rows.width)
            sheet.write_blank(row + 1, column, None, self._formats[position])

    def _text(self, sheet: Any, row: int, at: int, text: str, style: str) -> None:
        text, position = visible(text), _NAMES.index(style)
        if text.startswith("<r>") and text.endswith("</r>"):
            # Some versions of XlsxWriter pass such a string through as XML. In pieces, it is escaped.
            sheet.write_rich_string(row, at, text[0], text[1], text[2:], self._formats[position])
        else:
            quoted = text.lstrip().startswith(_FORMULA_STARTS)
            sheet.write_string(row, at, text, self._formats[position + quoted * len(_NAMES)])


def _styles(column: pl.Series, content: Sheet) -> pl.Series:
    """Each cell's position among the writer's formats."""
    if column.dtype.is_float():
        positive = not (column < 0).any()
        usual = "small" if positive and (column < 0.01).any() else "score"
    elif column.dtype.is_integer():
        usual = "count"
    else:
        usual = "date" if column.dtype == pl.Date else "prose" if column.name in content.wrapped else "text"
    styles = pl.repeat(_NAMES.index(usual), len(column), dtype=pl.UInt32, eager=True)
    for style, marked in content.marks.get(column.name, {}).items():
        styles = styles.set(marked.fill_null(False), _NAMES.index(style))
    if column.dtype == pl.String:
        starts = column.str.strip_chars_start()
        quoted = pl.select(pl.any_horizontal(starts.str.starts_with(start) for start in _FORMULA_STARTS)).to_series()
        styles += quoted.fill_null(False).cast(pl.UInt32) * len(_NAMES)
    return styles


def _heights(content: Sheet, styles: Sequence[pl.Series]) -> pl.Series:
    """Null for a row of one line. LibreOffice does not make room for wrapped text by itself."""
    wrapping = [at for at, style in enumerate([*_STYLES.values()] * 2) if style.get("text_wrap")]
    lines = pl.repeat(1, content.rows.height, eager=True)
    for column, style in zip(content.rows, styles, strict=True):
        if width := content.wrapped.get(column.name):
            needed = (column.str.len_chars() / (_FILLED * width)).ceil() * style.is_in(wrapping)
            lines = pl.select(pl.max_horizontal(lines, needed)).to_series()
    return (lines * _LINE_HEIGHT).clip(upper_bound=_TALLEST_ROW).set(lines == 1, None)


def _width(column: pl.Series) -> int:
    """The header needs room for its filter button."""
    longest = column.str.len_chars().max() if column.dtype == pl.String else None
    return min(max(len(column.name) + 5, longest + 3 if isinstance(longest, int) else 10), _WIDEST_NAME)
