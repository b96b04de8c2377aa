"""Telling a row of names or units from a row of data, by how it differs from the rows below it."""

import math
import re
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple, get_args

from ceptron.data.numbers import plainly, stands_for_number
from ceptron.data.schema import UNSEEN, DecimalMark
from ceptron.data.spelling import locate
from ceptron.data.text import BLANK_NUMBERS
from ceptron.data.units import bare, is_unit, unit_in
from ceptron.io.layout.expected import names_the_model
from ceptron.io.layout.rows import COMPARED_COLUMNS, Row, filled, is_value
from ceptron.io.options import Log

COMPARED_ROWS = 30  # below a row, which bounds the work
REMEMBERED_UNITS = 20  # cells of a row, by which a model knows it again


class Contrast(NamedTuple):
    """The columns that hold numbers or dates below a row, by what the row itself has there."""

    words: list[int]
    values: list[int]


def contrast(row: Row, body: list[Row], log: Log) -> Contrast:
    """Compare a row with the columns of numbers or dates below it."""
    blanks = BLANK_NUMBERS | {word.lower() for word in log.missing}
    found = Contrast([], [])
    for at, cell in enumerate(map(str.strip, row[:COMPARED_COLUMNS])):
        if cell.lower() in blanks or stands_for_number(cell):  # <2 may be a name or a value
            continue
        below = [one for one in _column(body[:COMPARED_ROWS], at) if one.lower() not in blanks]
        if below and 2 * sum(is_value(one) or stands_for_number(one) for one in below) >= len(
            below
        ):
            (found.values if is_value(cell) else found.words).append(at)
    return found


def is_header(row: Row, body: list[Row], log: Log) -> bool | None:
    """Tell whether `row` names the columns of `body`, or return None if that is in doubt."""
    row = [cell.strip() for cell in row]
    if names_the_model(row, log):
        return True
    words, values = contrast(row, body, log)
    if words and len(words) >= len(values):
        return True
    if log.trained.header is False and not values:
        return False
    if not body:
        return not any(map(is_value, filled(row)))
    recurs = any(  # as a category does, and a name does not
        cell and at not in words and at not in values and cell in _column(body, at)
        for at, cell in enumerate(row[:COMPARED_COLUMNS])
    )
    if not values:
        return not recurs
    if recurs or not _is_axis(row, values):
        return None if words else False
    return bool(words) or _is_numeric_header(row, body, values)


def is_units(row: Row, body: list[Row], log: Log) -> bool:
    """Tell whether `row`, just below the header, holds units or only rules the header off."""
    if set(filled(row)[:REMEMBERED_UNITS]) <= set(log.trained.unit_cells):
        return True
    words, values = contrast(row, body, log)
    ruled = not "".join(row).strip("-–=_ ")
    return not values and (ruled or len(words) > 1 or any(states_unit(row[at]) for at in words))


def states_unit(cell: str) -> bool:
    """Tell whether a cell is a known unit, or anything in brackets."""
    return cell.strip().startswith(("[", "(", "°")) or is_unit(cell.strip())


def is_title(row: Row, below: Row, body: list[Row], log: Log) -> bool:
    """Tell whether a row of words is a title, since the one `below` has names and no units."""
    upper, lower = filled(row), filled(below)
    words, values = contrast(below, body, log)
    if values or not words or len(set(lower)) < max(len(upper), *map(len, map(filled, body[:5]))):
        return False
    named = [UNSEEN not in locate(log.targets, own) for own in (upper, lower) if log.targets]
    if any(named):
        return not named[0]
    if _recurs(below, body):  # so it is data, with a word such as "control" among numbers
        return False
    units = [cell for cell in lower if states_unit(cell) or not bare(cell)]
    if 2 * len(units) >= len(lower) or not all(len(one) == 1 and one.isalpha() for one in units):
        return False  # a single letter may be a name, as N and K are
    if any(cell.endswith(":") or is_value(cell) for cell in upper):
        return True
    # Codes such as q1 are often explained in a second row.
    coded = sum(bool(re.search(r"[\d_]|^[A-Z]{1,3}$", cell)) for cell in upper)
    phrases = [len(cell.split()) for cell in lower]
    explained = 2 * coded >= len(upper) or max(phrases) > 3 or min(phrases) > 1
    names_text = len(words) < len(lower[:COMPARED_COLUMNS])  # which has no unit
    return not explained and (names_text or any(unit_in(cell).unit for cell in lower))


def _recurs(row: Row, body: list[Row]) -> bool:
    """Tell whether a row has a word that its column repeats, as S1 does S2, and no header would."""
    rows = [
        [re.sub(r"\d+", "0", cell) for cell in own[:COMPARED_COLUMNS]]
        for own in [row, *body[:COMPARED_ROWS]]
    ]
    return any(cell.strip() in filled(_column(rows[1:], at)) for at, cell in enumerate(rows[0]))


def is_second_axis(row: Row, header: Row, body: list[Row], log: Log) -> bool:
    """Tell whether `row` gives the header's axis in another unit, as wavenumbers below nm."""
    values = contrast(row, body, log).values
    if not values or len(header) <= values[-1]:
        return False
    return _is_axis(header, values) and _is_axis(row, values) and _stands_apart(row, body, values)


def _is_numeric_header(row: Row, body: list[Row], values: list[int]) -> bool | None:
    comparable = [other for other in body[:COMPARED_ROWS] if len(other) > values[-1]]
    alone = not any(_is_axis(other, values) and other[1:] != row[1:] for other in comparable)
    counts = any(all(row[at] == str(at + base) for at in values) for base in (0, 1))
    if (alone and counts) or _stands_apart(row, body, values):
        return True
    return None if alone and len(values) >= 8 else False


def _stands_apart(row: Row, body: list[Row], values: list[int]) -> bool:
    body = body[min(2, max(0, len(body) - 5)) :]  # its first rows may be axes too
    body = body[: max(5, len(body) - 1)]  # and its last may hold totals
    outliers = sum(_is_outlier(row[at], _column(body, at)) for at in values)
    return len(body) >= 5 and 2 * outliers > len(values)


def _column(rows: list[Row], at: int) -> list[str]:
    return [row[at].strip() for row in rows if at < len(row)]


def as_number(cell: str) -> float:
    """Read a number in any spelling, or as NaN. A lone comma is a decimal mark."""
    with suppress(ValueError):
        return float(cell.replace(",", "."))
    for mark in get_args(DecimalMark):
        with suppress(ValueError):
            return float(plainly(cell, mark))
    return math.nan


def _is_axis(row: Row, columns: list[int]) -> bool:
    pairs = list(pairwise(as_number(row[at]) for at in columns))
    return len(pairs) >= 2 and (all(a < b for a, b in pairs) or all(a > b for a, b in pairs))


def _is_outlier(cell: str, column: list[str]) -> bool:
    """Tell whether a cell lies further from the column's numbers than their range is wide."""
    others = list(filter(math.isfinite, map(as_number, column)))
    if not others:
        return False
    low, high = min(others), max(others)
    return not 2 * low - high <= as_number(cell) <= 2 * high - low
