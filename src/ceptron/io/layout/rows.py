"""Rows of text cells, and what a single cell looks like."""

from typing import NamedTuple

from ceptron.data.dates import looks_like_date
from ceptron.data.numbers import looks_numeric, stands_for_number
from ceptron.data.text import BLANK_NUMBERS
from ceptron.io.options import Log

Row = list[str]
# These bound the work of finding a layout, however large the table.
LAYOUT_ROWS = 200  # that are looked at
TITLE_ROWS = 40  # among which a header is sought, below settings that look like a table
COMPARED_COLUMNS = 300  # of each row


class Line(NamedTuple):
    """A row with its place in the file."""

    number: int  # from 1
    cells: Row


def filled(row: Row) -> list[str]:
    """List the cells that hold something, without stray spaces."""
    return list(filter(None, map(str.strip, row)))


def resized(row: Row, width: int) -> Row:
    """Cut a row to a width, or pad it with empty cells."""
    return (row + [""] * width)[:width]


def is_value(cell: str) -> bool:
    """Tell whether a cell looks like a number or a date."""
    return looks_numeric(cell) or looks_like_date(cell)


def is_word(cell: str, log: Log) -> bool:
    """Tell whether a cell is neither a number, a date nor a blank."""
    cell = cell.strip()
    blank = cell.lower() in BLANK_NUMBERS or cell in log.missing
    return not (is_value(cell) or blank or stands_for_number(cell))
