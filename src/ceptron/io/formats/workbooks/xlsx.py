"""Excel's workbooks since 2007, as ECMA-376 describes them."""

import posixpath
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, partial
from itertools import accumulate
from zipfile import ZipFile

from ceptron.base import limits
from ceptron.io.formats.workbooks.cells import (
    UNSAVED,
    Cells,
    Fault,
    Meaning,
    Rows,
    Sheet,
    View,
    check_cells,
    dated,
    meaning_of,
)
from ceptron.io.formats.workbooks.parts import Attributes, Part, blocks_of

BOOK = "xl/workbook.xml"
LEAST_CELL = len("<c><v>1</v></c>")
_ESCAPED = re.compile(r"_x(00[0-9A-Fa-f]{2})_")  # a letter that XML cannot hold
_COMPUTED = re.compile(rb"f(?:>|[^<>]*/>)\s*<(?:\w+:)?v>(?!0?<)")  # a formula, and a value not 0
_SPAN = re.compile(r"([A-Z]+)(\d+):([A-Z]+)(\d+)")
TRUE = ("1", "true")


def sheets(archive: ZipFile) -> dict[str, Sheet]:
    from openpyxl.styles.numbers import BUILTIN_FORMATS

    # Some programs write the names of the parts in another case, or with backslashes.
    files = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    book = _Settings(archive, files[BOOK], files["xl/_rels/workbook.xml.rels"])
    targets, by_type = dict[str, str](), dict[str, str]()
    for one in book.found["Relationship"]:
        path = posixpath.normpath(posixpath.join("/xl", one["Target"].replace("\\", "/")))
        if name := files.get(path[1:].lower()):
            by_type[kind := one["Type"].rpartition("/")[2]] = name
            targets |= {one["Id"]: name} if kind == "worksheet" else {}

    strings = _Strings()
    if "sharedStrings" in by_type:
        strings.parse(archive, by_type["sharedStrings"])
    styles = _Settings(archive, *filter(None, [by_type.get("styles")])).found
    formats = BUILTIN_FORMATS | {
        int(one["numFmtId"]): one["formatCode"] for one in styles["numFmt"]
    }
    from_1904 = any(one.get("date1904") in TRUE for one in book.found["workbookPr"])
    meanings = {
        str(at): meaning_of(formats.get(int(one.get("numFmtId", 0)), ""), from_1904)
        for at, one in enumerate(styles["xf"])
    }
    stale = any(one.get("fullCalcOnLoad") in TRUE for one in book.found["calcPr"])
    return {
        one["name"]: Sheet(
            partial(_rows, archive, targets[one["id"]], strings.found, meanings, stale),
            one.get("state", "visible") != "visible",
        )
        for one in book.found["sheet"]
        if one.get("id") in targets
    }


def _rows(
    archive: ZipFile,
    name: str,
    strings: list[str],
    meanings: dict[str, Meaning],
    stale: bool,
    view: View,
) -> Iterator[tuple[int, Cells]]:
    """Yield a sheet's rows. A `stale` workbook asks to be computed when it is opened."""
    if archive.getinfo(name).file_size > LEAST_CELL * limits.SHEET_CELLS:
        for n_cells in accumulate(block.count(b"c>") for block in blocks_of(archive, name)):
            check_cells(n_cells)  # a hundred times sooner than parsing would show it
    # XlsxWriter computes nothing, and saves 0 as the value of each formula.
    zeros = cache(lambda: stale and not any(map(_COMPUTED.search, blocks_of(archive, name))))
    sheet = _Sheet(strings, meanings, view, zeros)
    for _ in sheet.steps(archive, name):
        yield from sheet.rows
        sheet.rows.clear()


class _Settings(Part):
    """The attributes of some elements, from the parts that describe the workbook."""

    def __init__(self, archive: ZipFile, *names: str) -> None:
        super().__init__()
        wanted = ("Relationship", "sheet", "workbookPr", "calcPr", "numFmt", "xf")
        self.found: dict[str, list[Attributes]] = {tag: [] for tag in wanted}
        self.within = ""
        for name in names:
            self.parse(archive, name)

    def start(self, tag: str, attributes: Attributes) -> None:
        tag = tag.rpartition(":")[2]
        if tag in ("numFmts", "cellXfs", "cellStyleXfs", "dxfs"):
            self.within = tag
        # Named and conditional styles use the same elements as those of the cells.
        elif tag in self.found and self.within not in ("cellStyleXfs", "dxfs"):
            own = {name.rpartition(":")[2]: value for name, value in attributes.items()}
            self.found[tag].append(own)


class _Strings(Part):
    """A text comes in runs, which its pronunciation may follow."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []
        self.runs: list[str] = []

    def start(self, tag: str, attributes: Attributes) -> None:
        self.text.clear()

    def end(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "t":
            self.runs.append("".join(self.text))
        elif tag == "rPh":
            self.runs.pop()
        elif tag == "si":
            self.found.append(self.joined())

    def joined(self) -> str:
        text, self.runs = "".join(self.runs), []
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text)


class _Sheet(_Strings):
    """A row or a cell that does not state its place follows the one before it."""

    def __init__(
        self,
        strings: list[str],
        meanings: dict[str, Meaning],
        view: View,
        zeros: Callable[[], bool],
    ) -> None:
        super().__init__()
        self.strings, self.meanings, self.view = strings, meanings, view
        self.zeros = zeros  # whether a formula's 0 only stands in for its value
        self.rows: Rows = []
        self.cells: Cells = {}
        self.cell: Attributes = {}
        self.row = self.column = -1
        self.columns: dict[str, int] = {}  # by their letters

    def start(self, tag: str, attributes: Attributes) -> None:
        self.text.clear()
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self.cell = attributes
            letters = attributes.get("r", "").rstrip("0123456789")
            if letters not in self.columns and letters:
                self.columns[letters] = _column(letters)
            self.column = self.columns.get(letters, self.column + 1)
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 2)) - 1, -1
            if attributes.get("hidden") in TRUE:
                self.view.hidden_rows.append(range(self.row, self.row + 1))
        elif tag == "f":  # until its value comes
            self.cells[self.column] = UNSAVED
        elif tag == "col" and attributes.get("hidden") in TRUE:
            self.view.hidden_columns.append(
                range(int(attributes["min"]) - 1, int(attributes["max"]))
            )
        elif tag == "mergeCell" and (span := _SPAN.fullmatch(attributes.get("ref", ""))):
            columns = range(_column(span[1]), _column(span[3]) + 1)
            self.view.merged.append((range(int(span[2]) - 1, int(span[4])), columns))

    def end(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "v":
            self._keep("".join(self.text), self.cell.get("t", "n"))
        elif tag == "is":
            self._keep(self.joined(), "str")
        elif tag == "row" and self.cells:
            self.rows.append((self.row, self.cells))
            self.cells = {}
        elif tag != "c":
            super().end(tag)

    def _keep(self, text: str, kind: str) -> None:
        if self.column in self.cells:  # it has a formula
            if (text == "0" and self.zeros()) or not (text or kind == "str"):
                return
            del self.cells[self.column]
        if not text:
            return
        value: object = text
        if kind == "n":
            try:
                value = self.meanings.get(self.cell.get("s", "0"), float)(float(text))
            except ValueError:  # some programs leave the type of a text out
                value = text
        elif kind == "s":
            value = self.strings[int(text)]
        elif kind == "e":
            value = Fault(text)
        elif kind == "b":
            value = text not in ("0", "false")
        elif kind == "d" and "-" in text:
            value = dated(datetime.fromisoformat(text))
        if value != "":
            self.cells[self.column] = value


def _column(letters: str) -> int:
    from openpyxl.utils import column_index_from_string

    return int(column_index_from_string(letters)) - 1
