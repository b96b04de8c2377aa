"""Telling a row of names or units from a row of data, by how it differs from the rows below it."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ceptron.data.axis import find_axis
from ceptron.data.columns import locate
from ceptron.data.dates import looks_like_date
from ceptron.data.schema import UNSEEN, Schema
from ceptron.data.text import BLANK_NUMBERS
from ceptron.io.numbers import looks_numeric
from ceptron.io.options import Log

Row = list[str]
COMPARED_COLUMNS = 300
COMPARED_ROWS = 30


def filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def is_value(cell: str) -> bool:
    return looks_numeric(cell) or looks_like_date(cell)


class Contrast(NamedTuple):
    """The columns that hold numbers or dates below a row, by what the row itself has there."""

    words: list[int]
    values: list[int]


def contrast(row: Row, body: list[Row], log: Log) -> Contrast:
    blanks = BLANK_NUMBERS | {word.lower() for word in log.options.missing}
    found = Contrast([], [])
    for at, cell in enumerate(map(str.strip, row[:COMPARED_COLUMNS])):
        below = [one for one in _column(body[:COMPARED_ROWS], at) if one.lower() not in blanks]
        if below and 2 * sum(map(is_value, below)) >= len(below) and cell.lower() not in blanks:
            (found.values if is_value(cell) else found.words).append(at)
    return found


def is_header(row: Row, body: list[Row], log: Log) -> bool | None:
    """Whether `row` names the columns of `body`. None if it cannot be told."""
    row = [cell.strip() for cell in row]
    if log.known and log.known.named and log.trained.header is not False:
        found = sum(at != UNSEEN for at in locate(log.known.names, row))
        if 2 * found > len(log.known.names):
            return True
        if _spans_known_axis(row, log.known):
            return True
    if not body:
        return not any(map(is_value, filled(row)))
    words, values = contrast(row, body, log)
    if words and len(words) >= len(values):
        return True
    recurs = any(  # as a category does, and a name does not
        cell and at not in words and at not in values and cell in _column(body, at)
        for at, cell in enumerate(row[:COMPARED_COLUMNS])
    )
    if not values:
        return not recurs
    if recurs or not _is_axis(row, values):
        return None if words else False
    return bool(words) or _is_numeric_header(row, body, values)


def _spans_known_axis(row: Row, known: Schema) -> bool:
    """Whether it names the channels of a model's spectrum, though at other places."""
    wanted, axis = known.axis, find_axis(row)
    if not wanted or not axis or not wanted.measured or not axis.measured:
        return False
    inside = (axis.positions.min() <= wanted.positions) & (wanted.positions <= axis.positions.max())
    return inside.mean() > 0.5 and np.abs(np.diff(axis.positions)).max() < 4 * axis.step


def is_units(row: Row, body: list[Row], log: Log) -> bool:
    """Whether `row`, the first below the header, holds units or only rules the header off."""
    words, values = contrast(row, body, log)
    ruled = not "".join(row).strip("-–=_ ")
    bracketed = any(row[at].strip().startswith(("[", "(", "°")) for at in words)
    return not values and (ruled or bracketed or len(words) > 1)


def _is_numeric_header(row: Row, body: list[Row], values: list[int]) -> bool | None:
    """For a row of numbers that rise or fall throughout."""
    comparable = [other for other in body[:COMPARED_ROWS] if len(other) > values[-1]]
    alone = not any(_is_axis(other, values) for other in comparable)
    counts = any(all(row[at] == str(at + base) for at in values) for base in (0, 1))
    if alone and counts:
        return True
    outliers = sum(_is_outlier(row[at], _column(body, at)) for at in values)
    if len(body) >= 5 and 2 * outliers > len(values):
        return True
    return None if alone and len(values) >= 8 else False


def _column(rows: list[Row], at: int) -> list[str]:
    return [row[at].strip() for row in rows if at < len(row)]


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))


def _is_axis(row: Row, columns: list[int]) -> bool:
    """Whether these cells rise or fall throughout, as wavelengths do."""
    try:
        steps = [after - before for before, after in pairwise(_number(row[at]) for at in columns)]
    except ValueError:
        return False
    return len(steps) >= 2 and (min(steps) > 0 or max(steps) < 0)


def _is_outlier(cell: str, column: list[str]) -> bool:
    """Whether the cell lies further from the column's numbers than their range is wide."""
    others = [_number(other) for other in column if re.fullmatch(r"-?\d+([.,]\d+)?", other)]
    if not others:
        return False
    low, high = min(others), max(others)
    return not 2 * low - high <= _number(cell) <= 2 * high - low
