"""Workbooks: Excel's, old and new, and OpenDocument's."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from zipfile import ZipFile

from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError, Notice, count, listing, shorten
from ceptron.base.remedies import escaped, remedy
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.formats.grid import Number, read_grid, spell
from ceptron.io.formats.workbooks import ods, xls, xlsx
from ceptron.io.formats.workbooks.cells import Cells, Percentage, Sheet, check_cells
from ceptron.io.layout.expected import known_names_in
from ceptron.io.layout.rows import LAYOUT_ROWS, TITLE_ROWS, Line, Row, filled, is_value
from ceptron.io.names import find_column
from ceptron.io.options import LAYOUT_OPTIONS, Log
from ceptron.io.source import Source, parsing

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
EMPTY_COLUMNS = 26  # that keep their places in any case, as a margin or for unused inputs


class Excel(TableFile):
    options = ("sheet", *LAYOUT_OPTIONS)
    typed = False

    @staticmethod
    def recognises(source: Source) -> bool:
        if source.read(4) == ZIP:
            return bool(re.search(rb"xl.workbook\.xml|opendocument\.spreadsheet", source.read()))
        return source.read(4) == OLE

    def read(self, verbatim: bool = False) -> Piece:
        return Piece(*read_grid(self._lines, self.log))

    @property
    def top(self) -> list[Line]:
        return self._lines[: (self.log.options.skip or 0) + LAYOUT_ROWS]

    def lines(self) -> Iterator[Line]:
        return iter(self._lines)

    @cached_property
    def _lines(self) -> list[Line]:
        data, log = self.source.read(), self.log
        with parsing("an Excel workbook"):
            archive = None if data.startswith(OLE) else ZipFile(io.BytesIO(data))
            if archive is None:
                reader, sheets = "xls", xls.sheets(data)
            elif "content.xml" in archive.namelist():
                reader, sheets = "ods", ods.sheets(archive)
            else:
                reader, sheets = "xlsx", xlsx.sheets(archive)
            rows = _without_strays(_counted(sheets[_chosen_sheet(sheets, log)]()), log)
        # A model that was trained on no percentages has learned such cells as fractions.
        trained = log.trained
        fractions = trained.fractions or (
            reader != "xlsx" and bool(trained.names) and not trained.percentages
        )
        if fractions and any(Percentage in map(type, cells.values()) for _, cells in rows):
            log.tell(Notice("fractions", "Training had no percentages, so a cell of 12% is 0.12."))
        return list(_laid_out(rows, (log.options.skip or 0) + LAYOUT_ROWS, fractions))


def _counted(rows: Iterable[tuple[int, Cells]]) -> list[tuple[int, Cells]]:
    kept, n_cells = [], 0
    for row in rows:
        kept.append(row)
        check_cells(n_cells := n_cells + len(row[1]))
    return kept


def _without_strays(rows: list[tuple[int, Cells]], log: Log) -> list[tuple[int, Cells]]:
    """Leave out lone cells far below a table of several columns, as a slip of the keys makes."""
    end = len(rows)
    while end and len(rows[end - 1][1]) == 1:
        end -= 1
    for at in range(end, len(rows)) if end and log.options.footer is None else ():
        number, cells = rows[at]
        if number - rows[at - 1][0] > LAYOUT_ROWS:
            example = f"{shorten(spell(*cells.values()))!r} in row {number + 1:,}"
            outcome = (
                f"left out {count(len(rows) - at, 'cell')} far below the table, from {example}"
            )
            log.decide("stray cells", outcome, notice=True, footer=0)
            return rows[:at]
    return rows


def _laid_out(rows: list[tuple[int, Cells]], top: int, fractions: bool = False) -> Iterator[Line]:
    """Yield lines of one width. Below the `top` rows, one empty line stands for any number."""
    used = sorted(set().union(*(cells for _, cells in rows)))
    dense = used and used[-1] < 2 * len(used) + EMPTY_COLUMNS
    columns = range(used[-1] + 1) if dense else used
    check_cells(len(rows) * len(used))
    expected = 0
    for number, cells in rows:
        for empty in range(expected, min(number, max(top, expected + 1))):
            yield Line(empty + 1, [""] * len(columns))
        yield Line(number + 1, [_spelled(cells.get(at), fractions) for at in columns])
        expected = number + 1


def _spelled(cell: object, fractions: bool) -> str:
    if isinstance(cell, Percentage) and not fractions:
        return Number(f"{100 * cell:.15g}%")
    return spell(cell)


def _chosen_sheet(sheets: dict[str, Sheet], log: Log) -> str:
    names = list(sheets)
    if not names:
        raise CeptronError("It has no sheet of cells. Check that it is the right file.")
    if log.options.sheet is not None:
        try:
            tables = [find_column(names, str(log.options.sheet), "sheet")]
        except CeptronError:
            raise CeptronError(
                f"There is no sheet {log.options.sheet!r}.",
                remedy(f"Choose one of {escaped(listing(names, 12))} with {{sheet}}.", sheet=...),
                "no such sheet",
                sheets=names,
            ) from None
    elif len(names) == 1:
        tables = names
    else:
        tops = {name: _top(sheet) for name, sheet in sheets.items()}
        sizes = {name: sum(len(filled(row)) for row in rows) for name, rows in tops.items()}

        def rank(name: str) -> tuple[bool, bool]:
            named = any(known_names_in(row, log) for row in tops[name][:TITLE_ROWS])
            return not named, sizes[name] < max(sizes.values()) and _are_notes(tops[name])

        tables = sorted([name for name in names if len(tops[name]) > 1] or names, key=rank)
    log.decide("sheet", f"{tables[0]!r}, of {listing(names)}", notice=len(tables) > 1, sheet=...)
    return tables[0]


def _top(sheet: Sheet) -> list[Row]:
    lines = _laid_out(list(islice(sheet(), LAYOUT_ROWS)), 0)
    return [line.cells for line in lines if filled(line.cells)]


def _are_notes(rows: list[Row]) -> bool:
    """Tell prose and lists of settings or variables from a table, with its columns of numbers."""
    columns = [filled(list(cells)) for cells in zip(*(row[:50] for row in rows), strict=True)]
    return sum(2 * sum(map(is_value, cells)) >= len(rows) for cells in columns) < 2
