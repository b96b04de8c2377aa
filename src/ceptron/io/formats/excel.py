"""Workbooks: Excel's, old and new, and OpenDocument's."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

from ceptron.base import limits
from ceptron.base.errors import CeptronError, listing
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.grid import Number, read_grid, spell
from ceptron.io.header import Row, filled, is_value, known_names_in
from ceptron.io.infer import Dialect
from ceptron.io.layout import LAYOUT_OPTIONS, LAYOUT_ROWS, TITLE_ROWS, Line
from ceptron.io.names import find_column
from ceptron.io.options import Log
from ceptron.io.source import Source, parsing

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PERCENT = re.compile(r'(?:[^"\\%]|"[^"]*"|\\.)*%')  # a format's own sign, and no quoted one


class Excel(TableFile):
    options = ("sheet", *LAYOUT_OPTIONS)
    dialect = Dialect()

    @staticmethod
    def recognises(source: Source) -> bool:
        if source.read(4) == ZIP:
            return bool(re.search(rb"xl/workbook|opendocument\.spreadsheet", source.read()))
        return source.read(4) == OLE

    def read(self, verbatim: bool = False) -> Piece:
        return Piece(*read_grid(list(self.lines(self.source)), self.log))

    @classmethod
    def lines(cls, source: Source) -> Iterator[Line]:
        from python_calamine import CalamineWorkbook, SheetTypeEnum

        data, log = source.read(), source.log
        with parsing("an Excel workbook"):
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            names = [one.name for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
            name = _chosen_sheet(book, names, log)
            rows = _rows(book.get_sheet_by_name(name))
            shown = _percentages(data, name) if b"xl/workbook.xml" in data else set()
            if shown and log.trained.fractions:
                log.tell(
                    "reading", "This model is of an earlier release, so a cell of 12% is 0.12."
                )
            elif shown:
                _scale(rows, shown)
        return (Line(number, row) for number, row in enumerate(rows, 1))


def _rows(sheet: Any, most: int | None = None) -> list[Row]:
    if sheet.end:
        remedy = "Delete the empty rows and columns, or save it as CSV."
        limits.enforce((sheet.end[0] + 1) * (sheet.end[1] + 1), limits.CELLS, "cells", remedy)
    return [list(map(spell, row)) for row in sheet.to_python(skip_empty_area=False, nrows=most)]


def _chosen_sheet(book: Any, names: list[str], log: Log) -> str:
    """As stated; or the first that names a model's columns; or the first that is not notes."""
    if log.options.sheet is not None:
        try:
            tables = [find_column(names, str(log.options.sheet), "--sheet")]
        except CeptronError:
            raise CeptronError(
                f"There is no sheet {log.options.sheet!r}. Choose one of {listing(names, 12)}."
            ) from None
    elif len(names) == 1:
        tables = names
    else:
        tops = {name: _rows(book.get_sheet_by_name(name), LAYOUT_ROWS) for name in names}
        tops = {name: [row for row in rows if filled(row)] for name, rows in tops.items()}
        sizes = {name: sum(len(filled(row)) for row in rows) for name, rows in tops.items()}

        def rank(name: str) -> tuple[bool, bool]:
            named = any(known_names_in(row, log) for row in tops[name][:TITLE_ROWS])
            return not named, sizes[name] < max(sizes.values()) and _are_notes(tops[name])

        tables = sorted([name for name in names if len(tops[name]) > 1] or names, key=rank)
    log.decide("sheet", f"{tables[0]!r}, of {listing(names)}", "--sheet", notice=len(tables) > 1)
    return tables[0]


def _are_notes(rows: list[Row]) -> bool:
    """Prose, a list of settings, or a list of the variables: none has two columns of numbers."""
    columns = [filled(list(cells)) for cells in zip(*(row[:50] for row in rows), strict=True)]
    return sum(2 * sum(map(is_value, cells)) >= len(rows) for cells in columns) < 2


def _scale(rows: list[Row], shown: set[tuple[int, int]]) -> None:
    """Spell those cells as they are shown. Further down, a column goes on as it ended."""
    lowest = {at: number for number, at in sorted(shown)}
    for at, end in lowest.items():
        plain_below = any(isinstance(row[at], Number) for row in rows[end + 1 : LAYOUT_ROWS])
        for number, row in enumerate(rows):
            inferred = number >= LAYOUT_ROWS and not plain_below
            if isinstance(row[at], Number) and (inferred or (number, at) in shown):
                row[at] = Number(f"{100 * float(row[at]):.15g}%")


def _percentages(data: bytes, sheet: str) -> set[tuple[int, int]]:
    """The row and the column of each number near the top that is shown as a percentage.

    calamine gives no formats, and openpyxl would take ten times as long over all the cells.
    """
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        return {
            (cell.row - 1, cell.column - 1)
            for row in book[sheet].iter_rows(max_row=LAYOUT_ROWS)
            for cell in row
            if isinstance(cell.value, int | float) and _PERCENT.match(cell.number_format or "")
        }
