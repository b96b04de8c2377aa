"""The rows that head a table: one or more of names, and then any of units."""

from collections import Counter
from itertools import pairwise
from typing import Any
from unicodedata import normalize

from ceptron.base.errors import CeptronError, listing
from ceptron.base.remedies import remedy
from ceptron.data.spelling import loosely
from ceptron.data.units import bare
from ceptron.io.layout.header import (
    REMEMBERED_UNITS,
    contrast,
    is_second_axis,
    is_units,
    states_unit,
)
from ceptron.io.layout.rows import Row, filled, is_value, resized
from ceptron.io.options import Log

MOST_ROWS = 4  # of names, unless it is stated; and of units


def find_name_rows(rows: list[Row], start: int, width: int, log: Log) -> range:
    """Find the rows of names, given that `start` is one of them."""
    floor, single = log.options.skip or 0, range(start, start + 1)

    def spans(count: int) -> list[range]:
        """List the runs of so many filled rows that include `start`, the lowest first."""
        tops = range(start, max(floor, start - count + 1) - 1, -1)
        found = (range(top, top + count) for top in tops if top + count < len(rows))
        return [span for span in found if all(filled(rows[at]) for at in span)]

    def ends_in_data(span: range) -> bool:
        last, body = rows[span[-1]], rows[span.stop :]
        return span[-1] > start and bool(contrast(last, body, log).values)

    def known(span: range) -> int:
        return len(log.known_names.intersection(map(loosely, names_of(rows, span, width, log))))

    if stated := log.options.header_rows:
        if not (choices := spans(stated)):
            raise CeptronError(
                f"It does not start with {stated} rows of names and then data.",
                remedy("Lower {header_rows}."),
                "short header",
            )
        return next((span for span in choices if not ends_in_data(span)), choices[0])
    if log.known and log.known_names:
        if known(single) >= len(log.known.names):
            return single
        several = (span for count in range(2, MOST_ROWS + 1) for span in spans(count))
        if known(best := max([single, *several], key=known)):
            return best
    for span in spans(2):
        upper, lower = (resized(rows[at], width) for at in span)
        if _group_columns(upper, lower, upper_first=span[0] == start):
            names = filled(names_of(rows, span, width, log))
            if len(set(names)) == len(names):
                return span
    return single


def _group_columns(upper: Row, lower: Row, upper_first: bool) -> bool:
    """Tell whether one row names groups of the other's columns, as merged cells do."""
    if not filled(upper) or any(map(is_value, filled(lower))):
        return False
    pairs = [(above.strip(), below.strip()) for above, below in zip(upper, lower, strict=True)]
    headed = [below for above, below in pairs if above and below]
    repeats = len(set(headed)) < len(headed)
    if not upper_first:
        return repeats
    first = next(at for at, (above, _) in enumerate(pairs) if above)
    gaps = any(below and not above for above, below in pairs[first:])
    return gaps or (repeats and len(set(filled(upper))) < len(filled(upper)))


def names_of(rows: list[Row], span: range, width: int, log: Log) -> list[str]:
    """Join the cells above each column into its name, which is "" if there are none."""
    top, body = rows[span[0]], rows[span.stop :]
    parts = [top, *(rows[at] for at in span[1:] if not is_second_axis(rows[at], top, body, log))]
    width = max(len(row) if filled(row[width:]) else width for row in parts)
    *uppers, last = ([cell.strip() for cell in resized(row, width)] for row in parts)
    times = Counter(filled(last) if uppers else ())
    least = min(2, max(times.values(), default=1))  # where names repeat, those are the groups' own
    for upper in uppers:
        if any(left == right != "" for left, right in pairwise(upper)):
            continue  # its names are written out, so a gap is no merged cell
        for at in range(1, width):
            if not upper[at] and times[last[at]] >= least:
                upper[at] = upper[at - 1]
    joined = (" ".join(" ".join(cells).split()) for cells in zip(*uppers, last, strict=True))
    first, *others = (normalize("NFC", name) for name in joined)
    return [first.removeprefix("# "), *others]


def count_unit_rows(header: Row, position: int, body: list[Row], log: Log) -> int:
    """Count the rows of units at the top of `body`, which has no empty rows."""
    stated = log.options.units
    count = 1 if stated and body else 0
    while stated is not False and count < min(MOST_ROWS, len(body) - 1):
        row, below = body[count], body[count + 1 :]
        if not is_units(row, below, log) and not is_second_axis(row, header, below, log):
            break
        count += 1
    cells = [filled(row)[:REMEMBERED_UNITS] for row in body[:count]]
    log.dialect.unit_cells = tuple(dict.fromkeys(cell for row in cells for cell in row))
    outcome = "; ".join(listing(filled(row), 4) for row in body[:count])
    notice = count > (1 if stated else 0)
    overrides: dict[str, Any] = {"units": (True, False)}
    if count and not any(map(states_unit, log.dialect.unit_cells)):  # they may be the names
        overrides |= {"skip": (position + 1,)}
    outcome = f"read {outcome} as units, and not as data" if count else "none"
    log.decide("row of units", outcome, notice, **overrides)
    return count


def units_of(rows: list[Row], width: int) -> list[str]:
    """Give each column its unit, or "", from the likeliest of the rows below the names."""
    row = max(rows, key=lambda own: sum(map(states_unit, own[:REMEMBERED_UNITS])), default=[])
    return ["" if is_value(cell) else bare(cell) for cell in resized(row, width)]
