"""The layout of one text file, against which the next in its folder is checked.

Finding a layout takes a hundred times as long as parsing a small file. So a file that fits the
template of an earlier one is only parsed, and any other is read as if it stood alone.
"""

from contextlib import suppress
from dataclasses import dataclass
from operator import methodcaller
from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.io.formats.base import TableFile
from ceptron.io.formats.delimited import Delimited
from ceptron.io.layout.blocks import is_numbers
from ceptron.io.layout.rows import Row
from ceptron.io.layout.separators import cells_of
from ceptron.io.options import Log

KINDS: dict[object, type] = {pl.Int64: int, pl.Float64: float, pl.String: str}
UNLIKE = (ValueError, OverflowError)  # what a cell raises that is not of its column's kind


class Fit(NamedTuple):
    """A file that fits a template."""

    template: "Template"
    above: list[str]  # the lines above its data
    cells: list[str]  # row after row

    def column(self, at: int) -> np.ndarray | list[str]:
        """Parse a column. It raises ValueError if that is not as plain as the template's."""
        template = self.template
        kind, cells = template.kinds[at], self.cells[at :: template.width]
        if kind is str:
            return cells
        if kind is float and template.decimal != ".":
            if "." in (joined := "\n".join(cells)):
                raise ValueError("another decimal mark")
            cells = joined.replace(",", ".").split("\n") if template.decimal else cells
        values: np.ndarray = np.fromiter(map(kind, cells), kind, len(cells))
        if not np.isfinite(values).all():
            raise ValueError("a failed reading")
        return values


@dataclass(frozen=True)
class Template:
    separator: str
    decimal: str
    above: list[str]  # the lines above the data
    n_below: int
    width: int
    kinds: dict[int, type]  # by position; the other columns are empty

    @classmethod
    def of(
        cls, file: TableFile, numbers: range, columns: dict[int, pl.Series]
    ) -> "Template | None":
        """Learn it from a file with these `columns` in these lines, unless it is not so plain."""
        kinds = {at: KINDS.get(one.dtype, object) for at, one in columns.items()}
        if not isinstance(file, Delimited) or not numbers or object in kinds.values():
            return None
        lines = _lines(file.source.text())
        width = len(_cells(lines[numbers.start - 1], file.separator))
        above, n_below = lines[: numbers.start - 1], len(lines) - numbers[-1]
        own = cls(file.separator, file.log.dialect.decimal or "", above, n_below, width, kinds)
        # It must give what the reader gave, or it could not be trusted with other files.
        with suppress(*UNLIKE):
            if width > max(kinds) and (fit := own.fit(file.source.text(), file.log)):
                numeric = (at for at in columns if kinds[at] is not str)
                if all(np.array_equal(fit.column(at), columns[at].to_numpy()) for at in numeric):
                    return own
        return None

    def fit(self, text: str, log: Log) -> Fit | None:
        """Split a file, if it has as many other lines, and the same columns between them."""
        lines, width, separator = _lines(text), self.width, self.separator
        first, end = len(self.above), len(lines) - self.n_below
        body = lines[first:end] if end > first + 1 else []
        around = [*lines[max(first - 1, 0) : first], *lines[end : end + 1]]
        unlike = (self.row(line) for line in around if line not in self.above)
        if not body or any(is_numbers(row, log) for row in unlike):
            return None
        if separator == " ":
            widths = set(map(len, map(str.split, body)))
        else:
            widths = {1 + gaps for gaps in set(map(methodcaller("count", separator), body))}
        joined = separator.join(body)
        if widths != {width} or '"' in joined:
            return None
        cells = _cells(joined, separator)
        if any("".join(cells[at::width]).strip() for at in range(width) if at not in self.kinds):
            return None
        return Fit(self, lines[:first], cells)

    def row(self, line: str) -> Row:
        return cells_of(line, self.separator) if line.strip() else []


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n").split("\n")


def _cells(text: str, separator: str) -> list[str]:
    return text.split(None if separator == " " else separator)
