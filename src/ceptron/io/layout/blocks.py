"""The block of numbers in an instrument's export, whatever settings stand above and below it."""

import re
from collections import Counter
from typing import NamedTuple

from ceptron.data.headings import axis_meaning
from ceptron.data.units import bare
from ceptron.io.layout.header import as_number, states_unit
from ceptron.io.layout.rows import COMPARED_COLUMNS, Row, filled, is_value, is_word, resized
from ceptron.io.options import Log

MOST_GARBLED = 2  # lines in a row, across which an axis may go on
WIDEST_JUMP = 10  # steps of the axis, across those


def is_numbers(row: Row, log: Log) -> bool:
    """Tell a row of data, which starts with a value and has few words."""
    cells = filled(row[:COMPARED_COLUMNS])
    if not cells or not is_value(cells[0]):
        return False
    return 2 * sum(is_word(cell, log) for cell in cells[1:8]) <= len(cells[:8])


def find_blocks(rows: list[Row], log: Log) -> list[range]:
    """Find the longest run of rows of data, and any others of at least half its length."""
    runs: list[list[int]] = []
    n_others = 0  # rows since the last of data
    for at, row in enumerate(rows):
        if not is_numbers(row, log):
            n_others += bool(filled(row)) and not row[0].startswith("#")
            continue
        restarts = runs and at > runs[-1][-1] + 1 and row[0] == rows[runs[-1][0]][0]
        if not runs or n_others or restarts:
            runs.append([])
        runs[-1].append(at)
        n_others = 0
    for later in reversed(range(1, len(runs))):
        if _goes_on(rows, runs[later - 1], runs[later]):  # so that a garbled line is named
            runs[later - 1] += runs.pop(later)
    longest = max(map(len, runs), default=0)
    return [_trimmed(rows, run) for run in runs if 2 * len(run) >= max(longest, 4)]


def _goes_on(rows: list[Row], run: list[int], later: list[int]) -> bool:
    between = sum(bool(filled(row)) for row in rows[run[-1] + 1 : later[0]])
    pair = run[-2:] if len(run) > 1 else later[:2]
    last, first, *ends = (as_number(filled(rows[at])[0]) for at in (run[-1], later[0], *pair))
    step = ends[-1] - ends[0]
    return between <= MOST_GARBLED and step != 0 and 0 < (first - last) / step <= WIDEST_JUMP


def _trimmed(rows: list[Row], run: list[int]) -> range:
    """Leave out numbers at the top that are no points, such as their count or the date."""
    [(width, _)] = Counter(len(rows[at]) for at in run).most_common(1)
    while len(run) > 2 and (len(rows[run[0]]) < width or not filled(rows[run[0]])[1:]):
        if len(rows[run[0]]) >= width and _goes_on(rows, run[:1], run[1:]):  # its value is blank
            break
        run = run[1:]
    return range(run[0], run[-1] + 1)


class Heading(NamedTuple):
    """What stands above a block."""

    names: list[str]  # of each column, with its unit; or "" if it has none
    titles: list[Row]  # the filled rows above those


def heading_of(above: list[Row], used: list[int]) -> Heading:
    """Find the names of the columns at the `used` positions, in the rows above their numbers."""
    titles, parts = [row for row in above if filled(row)], list[Row]()
    while titles and len(parts) < 2 and (cells := _over(titles[-1], used)):
        if parts and not _are_units(parts[0]):
            break
        parts.insert(0, cells)
        titles.pop()
    if len(parts) == 2:
        units = (f" ({unit})" if (unit := bare(cell)) else "" for cell in parts[1])
        parts = [[name + unit for name, unit in zip(parts[0], units, strict=True)]]
    return Heading(parts[0] if parts else [""] * len(used), titles)


def _over(row: Row, used: list[int]) -> Row | None:
    """Place the cells of a row over the columns, unless it is a title or a setting."""
    cells = filled([re.sub(r"^\s*(#|% )", "", cell) for cell in row])  # it may be a comment
    if len(cells) != len(used):
        spare = len(cells) > len(used) and axis_meaning(cells[0]).units  # names of empty columns
        cells = [resized(row, used[-1] + 1)[at].strip() for at in used]
        if (len(filled(cells)) != len(filled(row)) and not spare) or 2 * len(filled(cells)) <= len(
            used
        ):
            return None
    first = filled(cells)[0]
    numbered = any(map(is_value, filled(cells))) and not axis_meaning(first).units
    return None if numbered or first.endswith((":", "=")) else cells


def _are_units(cells: Row) -> bool:
    return 2 * sum(states_unit(cell) or not bare(cell) for cell in cells) >= len(cells)
