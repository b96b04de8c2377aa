"""Finding the table within rows of text cells: titles above it, its header, a row of units, notes
below it.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from unicodedata import normalize

from ceptron.base import limits
from ceptron.base.errors import CeptronError, count, listing, shorten
from ceptron.data import dates
from ceptron.data.columns import locate
from ceptron.data.schema import UNSEEN
from ceptron.data.text import BLANK_NUMBERS
from ceptron.io.numbers import looks_numeric
from ceptron.io.options import Log

Row = list[str]
TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")


@dataclass(frozen=True)
class Layout:
    names: list[str]  # "" where the header has none
    first: int  # the position of the first row of data
    header: Row | None


def filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _is_value(cell: str) -> bool:
    return looks_numeric(cell) or bool(
        re.match(dates.DATE, cell.lower()) or re.match(dates.TIME, cell.lower())
    )


def _kinds(row: Row, body: list[Row], log: Log) -> tuple[list[int], list[int]]:
    """Of the columns where `body` has values: those where `row` has a word, and those where it has
    a value too.
    """
    words, values, blanks = (
        list[int](),
        list[int](),
        {*BLANK_NUMBERS, *(word.lower() for word in log.options.missing)},
    )
    for at, cell in enumerate(row[:300]):
        below = [
            other[at].strip()
            for other in body[:30]
            if at < len(other) and other[at].strip().lower() not in blanks
        ]
        if (
            below
            and 2 * sum(map(_is_value, below)) >= len(below)
            and cell.strip().lower() not in blanks
        ):
            (values if _is_value(cell.strip()) else words).append(at)
    return words, values


def _is_scale(row: Row, columns: list[int]) -> bool:
    """Whether these cells rise or fall throughout, as wavelengths do."""
    try:
        steps = [b - a for a, b in pairwise(float(row[at].replace(",", ".")) for at in columns)]
    except ValueError:
        return False
    return len(steps) >= 2 and (min(steps) > 0 or max(steps) < 0)


def _is_header(row: Row, body: list[Row], log: Log) -> bool | None:
    """None if it cannot be told."""
    if log.known and log.habit("header") is not False and log.known.named:
        found = sum(at != UNSEEN for at in locate(log.known.names, [cell.strip() for cell in row]))
        if 2 * found > len(log.known.names):
            return True
    if not body:
        return not any(map(_is_value, filled(row)))
    words, values = _kinds(row, body, log)
    columns = [
        [other[at].strip() for other in body if at < len(other)] for at in range(min(len(row), 300))
    ]
    recurs = [
        row[at].strip() in column
        for at, column in enumerate(columns)
        if at not in (*words, *values) and row[at].strip()
    ]
    if not values:
        return bool(words) or not any(recurs)
    if len(words) >= len(values):
        return True
    scale = _is_scale(row, values)
    if scale and not any(recurs):
        others = [_is_scale(other, values) for other in body[:30] if len(other) > values[-1]]

        def stands_out(at: int) -> bool:
            own, *rest = (
                float(cell.replace(",", "."))
                for cell in (row[at], *columns[at])
                if re.fullmatch(r"-?\d+([.,]\d+)?", cell.strip()) or cell is row[at]
            )
            return bool(rest) and not 2 * min(rest) - max(rest) <= own <= 2 * max(rest) - min(rest)

        counts = [row[at].strip() for at in values] in (
            [str(at + base) for at in values] for base in (0, 1)
        )
        if (
            words
            or (counts and not any(others))
            or (len(body) >= 5 and 2 * sum(map(stands_out, values)) > len(values))
        ):
            return True
        if len(values) >= 8 and not any(others):
            return None
    return None if words else False


def _start(rows: list[Row], width: int, typical: int, log: Log) -> int:
    """The position of the header, or of the first row of data."""

    def whole(row: Row) -> bool:
        cells = filled(row)
        return (
            len(row) >= typical
            and not filled(row[width:])
            and bool(cells)
            and (2 * len(cells) > typical or _is_value(cells[0]))
        )

    def all_words(at: int) -> bool:
        words, values = _kinds(rows[at], rows[at + 1 :], log)
        return whole(rows[at]) and bool(words) and not values

    start = next(
        (
            at
            for at, row in enumerate(rows)
            if whole(row)
            and not (row[0].startswith("#") and at + 1 < len(rows) and all_words(at + 1))
        ),
        0,
    )
    # Lines of settings above a gap can be as wide as the table itself.
    for at in range(start + 1, min(len(rows), 40)):
        if (
            not filled(rows[at - 1])
            and rows[at] != rows[start]
            and all_words(at)
            and _kinds(rows[at], rows[at + 1 :], log)[0][1:]
        ):
            return at
    return start


def find_layout(rows: list[Row], log: Log) -> Layout:
    options, given = log.options, log.options.skip or 0
    used = [row for row in rows[given:] if filled(row)]
    if not used:
        raise CeptronError(
            "The table is empty: it has no rows of data. Check that it is the right file."
        )
    width = Counter(map(len, used[::-1])).most_common(1)[0][0]
    limits.enforce(
        width, limits.COLUMNS, "columns", "Check the separator, or select columns first."
    )
    typical = sorted(len(filled(row)) for row in used if len(row) == width)[
        sum(len(r) == width for r in used) // 2
    ]
    start = (
        rows.index(used[0], given)
        if options.skip is not None
        else _start(rows, width, typical, log)
    )
    row, body = rows[start], [other for other in rows[start + 1 :] if filled(other)]

    header = _is_header(row, body, log) if options.header is None else options.header
    if header is None:
        raise CeptronError(
            f"Row {start + 1} ({listing(filled(row), 4)}) could be column names or data. "
            "Say which with --header or "
            "--no-header (in Python, header=True or False)."
        )
    above = rows[start - 1] if start > given else []
    if not header and options.header is None and 2 * len(filled(above)) > max(typical, 2):
        if len(above) != width - 1:
            raise CeptronError(
                f"Row {start} has {len(above)} fields, but the rows below it have {width}. "
                "Correct it, or pass over it "
                f"with --skip {start}."
            )
        start, row, header = (
            start - 1,
            ["", *above],
            True,
        )  # R leaves the column of row names out of the header
    titles = [filled(other)[0] for other in rows[:start] if filled(other)]
    outcome = (
        f"passed over {count(start, 'row')}, from {shorten(titles[0])!r}" if titles else "none"
    )
    log.decide("title", outcome, "--skip N", notice=bool(titles) and options.skip is None)
    log.decide(
        "header",
        f"row {start + 1}" if header else "none, so the columns are numbered",
        "--header, --no-header",
    )
    log.habits["header"] = header
    if not header:
        return Layout([""] * width, start, None)

    units = options.units
    if units is None and len(body) > 1:
        words, values = _kinds(body[0], body[1:], log)
        ruled = not "".join(body[0]).strip(
            "-–=_ "
        )  # dashes for "no unit", or a line under the header
        units = not values and (
            ruled or len(words) > 1 or any(body[0][at].strip()[0] in "[(°" for at in words)
        )
    log.decide(
        "row of units",
        f"left out {listing(filled(body[0]), 4)}" if units and body else "none",
        "--units, --no-units",
        bool(units) and options.units is None,
    )
    first = rows.index(body[0], start + 1) + 1 if units and body else start + 1
    names = [normalize("NFC", " ".join(cell.split())) for cell in (*row, *[""] * width)][
        : width if not filled(row[width:]) else len(row)
    ]
    return Layout([names[0].removeprefix("# "), *names[1:]], first, row)


def is_footer(row: Row, width: int) -> bool:
    cells = filled(row)
    return cells[0].lower().rstrip(":") in TOTALS or (
        len(cells) == 1 < width - 1
        and row[0].strip() != ""
        and not _is_value(cells[0])
        and (len(row) < width or " " in cells[0])
    )
