"""OpenDocument's workbooks, as LibreOffice saves them."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from zipfile import ZipFile

from ceptron.base import limits
from ceptron.io.formats.workbooks.cells import (
    UNSAVED,
    Cells,
    Fault,
    Percentage,
    Rows,
    Sheet,
    View,
    check_cells,
    dated,
)
from ceptron.io.formats.workbooks.parts import Attributes, Part

CELLS = ("table:table-cell", "table:covered-table-cell")
SPACES = {"text:s": " ", "text:tab": "\t", "text:line-break": "\n"}
MOST_SPACES = 100  # of a run of them, whose stated length could be any
_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:\d+")  # which older programs give no type of its own
_DURATION = re.compile(r"(-)?P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")


def sheets(archive: ZipFile) -> dict[str, Sheet]:
    content = _Content()
    content.parse(archive, "content.xml")
    return content.sheets


def _rows(rows: Rows, found: View, view: View) -> Iterator[tuple[int, Cells]]:
    vars(view).update(vars(found))
    return iter(rows)


class _Content(Part):
    """A row or a cell may stand for a million like it, which cost nothing if they are empty."""

    def __init__(self) -> None:
        super().__init__()
        self.sheets: dict[str, Sheet] = {}
        self.rows: Rows = []
        self.view, self.style, self.hiding_styles = View(), "", set[str]()
        self.cells: Cells = {}
        self.cell: Attributes = {}
        self.paragraphs: list[str] = []
        self.row = self.column = self.row_repeats = self.n_cells = 0

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag in CELLS:
            self.cell, self.paragraphs = attributes, []
            if "table:number-rows-spanned" in attributes:
                rows = _span(self.row, attributes, "rows-spanned")
                self.view.merged.append((rows, _span(self.column, attributes, "columns-spanned")))
        elif tag == "text:p":
            self.text.clear()
        elif tag in SPACES:
            self.text.append(SPACES[tag] * min(int(attributes.get("text:c", 1)), MOST_SPACES))
        elif tag == "table:table-row":
            self.cells, self.column = {}, 0
            self.row_repeats = int(attributes.get("table:number-rows-repeated", 1))
            if attributes.get("table:visibility", "visible") != "visible":
                self.view.hidden_rows.append(range(self.row, self.row + self.row_repeats))
        elif tag == "table:table-column":
            columns = _span(self.column, attributes, "columns-repeated")
            self.column = columns.stop
            if attributes.get("table:visibility", "visible") != "visible":
                self.view.hidden_columns.append(columns)
        elif tag == "table:table":
            self.rows, self.view, self.row, self.column = [], View(), 0, 0
            hidden = attributes.get("table:style-name") in self.hiding_styles
            sheet = Sheet(partial(_rows, self.rows, self.view), hidden)
            self.sheets.setdefault(attributes.get("table:name", ""), sheet)
        elif tag == "style:style":
            self.style = attributes.get("style:name", "")
        elif tag == "style:table-properties" and attributes.get("table:display") == "false":
            self.hiding_styles.add(self.style)

    def end(self, tag: str) -> None:
        if tag == "text:p":
            self.paragraphs.append("".join(self.text))
        elif tag == "office:annotation":  # a remark, which comes before the cell's own text
            self.paragraphs.clear()
        elif tag in CELLS:
            repeats = int(self.cell.get("table:number-columns-repeated", 1))
            if (value := _value(self.cell, self.paragraphs)) != "":
                self.n_cells += repeats * self.row_repeats
                check_cells(self.n_cells)
                limits.enforce(len(self.cells) + repeats, limits.COLUMNS, "columns", "Use fewer.")
                self.cells |= dict.fromkeys(range(self.column, self.column + repeats), value)
            self.column += repeats
        elif tag == "table:table-row":
            if self.cells:
                self.rows += ((self.row + at, self.cells) for at in range(self.row_repeats))
            self.row += self.row_repeats


def _span(start: int, attributes: Attributes, length: str) -> range:
    return range(start, start + int(attributes.get(f"table:number-{length}", 1)))


def _value(cell: Attributes, paragraphs: list[str]) -> object:
    kind, text = cell.get("office:value-type"), "\n".join(paragraphs)
    formula = "table:formula" in cell
    if "error" in (kind, cell.get("calcext:value-type")) or (formula and _ERROR.fullmatch(text)):
        return Fault(text or "#N/A")
    if formula and not kind and not paragraphs:
        return UNSAVED
    if kind in ("float", "currency", "percentage"):
        return (Percentage if kind == "percentage" else float)(cell["office:value"])
    if kind == "boolean":
        return cell["office:boolean-value"].lower() == "true"
    if kind == "date":
        return dated(datetime.fromisoformat(cell["office:date-value"]))
    if kind == "time" and (parts := _DURATION.fullmatch(cell["office:time-value"])):
        days, hours, minutes, seconds = (float(part or 0) for part in parts.groups()[1:])
        length = timedelta(days, seconds, minutes=minutes, hours=hours)
        return -length if parts[1] else length if length.days else (datetime.min + length).time()
    return cell.get("office:string-value") or text
