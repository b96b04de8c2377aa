"""Finding the table among rows of text cells: its titles, header, units, body and footer."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError, count, listing, shorten
from ceptron.io.header import Row, contrast, filled, is_header, is_units, is_value
from ceptron.io.options import Log

LAYOUT_OPTIONS = ("skip", "header", "units", "footer")
LAYOUT_ROWS = 200  # that show the layout
FOOTER_ROWS = 50  # at most, unless it is stated
BATCH_CELLS = 1_000_000
TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
EMPTY = "The table is empty: it has no rows of data. Check that it is the right file."


class Line(NamedTuple):
    number: int  # in the file, from 1
    cells: Row


@dataclass(frozen=True)
class Layout:
    names: list[str]  # "" where the header has none
    first: int  # the position of the first row of data
    header: Row | None  # as the file spells it

    @property
    def positions(self) -> list[str]:
        """What the columns are called until they are given their names."""
        return [str(at) for at in range(len(self.names))]


def find_layout(rows: list[Row], log: Log) -> Layout:
    """Where the table starts among the first rows of a file, and what its columns are called."""
    options = log.options
    skip = options.skip or 0
    rows = rows[: skip + LAYOUT_ROWS]
    used = [at for at in range(skip, len(rows)) if filled(rows[at])]
    if not used:
        raise CeptronError(EMPTY)
    [(width, _)] = Counter(len(rows[at]) for at in reversed(used)).most_common(1)
    remedy = "Check the separator, or select columns first."
    limits.enforce(width, limits.COLUMNS, "columns", remedy)
    usual_cells = sorted(len(filled(rows[at])) for at in used if len(rows[at]) == width)
    usual = usual_cells[len(usual_cells) // 2]  # cells that a row of the table has filled

    start = _find_start(rows, width, usual, log) if options.skip is None else used[0]
    below = [at for at in used if at > start]
    body = [rows[at] for at in below]
    header = rows[start] if _has_header(rows[start], start, body, log) else None
    above = rows[start - 1] if start > skip else []
    if header is None and options.header is None and 2 * len(filled(above)) > max(usual, 2):
        if len(above) != width - 1:
            raise CeptronError(
                f"Row {start} has {len(above)} fields, but the rows below it have {width}. "
                f"Correct it, or pass over it with --skip {start}."
            )
        header = ["", *above]  # R leaves the column of row names out of the header
        start -= 1

    _log_start(rows[:start], header is not None, log)
    if header is None:
        return Layout([""] * width, start, None)
    first = below[0] + 1 if _has_units(body, log) else start + 1
    return Layout(_names(header, width), first, header)


def _find_start(rows: list[Row], width: int, usual: int, log: Log) -> int:
    """The position of the header, or of the first row of data."""

    def fits_table(row: Row) -> bool:
        cells = filled(row)
        if not cells or len(row) < usual or filled(row[width:]):
            return False
        return 2 * len(cells) > usual or is_value(cells[0])

    def names_in(at: int) -> int:
        """How many words a row has above numbers, if it fits the table and has no number."""
        if at >= len(rows) or not fits_table(rows[at]):
            return 0
        words, values = contrast(rows[at], rows[at + 1 :], log)
        return 0 if values else len(words)

    def is_comment(at: int) -> bool:
        return rows[at][0].startswith("#") and names_in(at + 1) > 0

    start = next((at for at, row in enumerate(rows) if fits_table(row) and not is_comment(at)), 0)
    # Lines of settings above a gap can be as wide as the table itself.
    for at in range(start + 1, min(len(rows), 40)):
        if not filled(rows[at - 1]) and rows[at] != rows[start] and names_in(at) > 1:
            return at
    return start


def _has_header(row: Row, position: int, body: list[Row], log: Log) -> bool:
    header = is_header(row, body, log) if log.options.header is None else log.options.header
    if header is None:
        raise CeptronError(
            f"Row {position + 1} ({listing(filled(row), 4)}) could be column names or data. "
            "Say which with --header or --no-header (in Python, header=True or False)."
        )
    return header


def _log_start(above: list[Row], has_header: bool, log: Log) -> None:
    titles = [cell for row in above for cell in filled(row)]
    outcome = "none"
    if titles:
        outcome = f"passed over {count(len(above), 'row')}, from {shorten(titles[0])!r}"
    log.decide("title", outcome, "--skip N", notice=bool(titles) and log.options.skip is None)
    outcome = f"row {len(above) + 1}" if has_header else "none, so the columns are numbered"
    log.decide("header", outcome, "--header, --no-header")
    log.habits.header = has_header


def _has_units(body: list[Row], log: Log) -> bool:
    stated = log.options.units
    if stated is None:
        units = len(body) > 1 and is_units(body[0], body[1:], log)
    else:
        units = stated and len(body) > 0
    outcome = f"left out {listing(filled(body[0]), 4)}" if units else "none"
    log.decide("row of units", outcome, "--units, --no-units", notice=units and stated is None)
    return units


def _names(header: Row, width: int) -> list[str]:
    if not filled(header[width:]):
        header = _resized(header, width)
    first, *others = (normalize("NFC", " ".join(cell.split())) for cell in header)
    return [first.removeprefix("# "), *others]


def _resized(row: Row, width: int) -> Row:
    return (row + [""] * width)[:width]


def is_footer(row: Row, width: int) -> bool:
    """Whether a row at the end of a table holds totals or a note."""
    first, *others = filled(row) or [""]
    if first.lower().rstrip(":") in TOTALS:
        return True
    lone_word = width > 2 and not others and row[0].strip() != "" and not is_value(first)
    return lone_word and (len(row) < width or " " in first)


def read_body(lines: Iterable[Line], layout: Layout, log: Log, last: bool = True) -> pl.DataFrame:
    """Rows below the header, as columns of text. Only the `last` of a file can end in a footer."""
    width = len(layout.names)
    held = FOOTER_ROWS + (log.options.footer or 0)
    batch_rows = FOOTER_ROWS + BATCH_CELLS // width
    frames: list[pl.DataFrame] = []
    batch: list[Line] = []
    for line in lines:
        row = line.cells
        if not any(map(str.strip, row)) or row == layout.header:  # joined files repeat it
            continue
        if len(row) < width and row[0].startswith("#"):
            continue
        batch.append(line)
        if len(batch) > batch_rows + held:
            frames.append(_to_frame(batch[:-held], layout))
            batch = batch[-held:]
    frames.append(_to_frame(_without_footer(batch, width, log) if last else batch, layout))
    return pl.concat(frames)


def _without_footer(lines: list[Line], width: int, log: Log) -> list[Line]:
    stated = log.options.footer
    end = len(lines)
    if stated is None:
        rows = (at for at in reversed(range(end)) if not is_footer(lines[at].cells, width))
        end = next(rows, end - 1) + 1
    else:
        end = max(0, end - stated)
    footer = lines[end:]
    outcome = "none"
    if footer:
        example = shorten(filled(footer[0].cells)[0])
        outcome = f"left out {count(len(footer), 'row')}, from {example!r}"
    log.decide("footer", outcome, "--footer N", notice=bool(footer) and stated is None)
    return lines[:end]


def _to_frame(lines: list[Line], layout: Layout) -> pl.DataFrame:
    width = len(layout.names)
    rows = [line.cells if len(line.cells) == width else _mend(line, layout) for line in lines]
    return pl.DataFrame(rows, dict.fromkeys(layout.positions, pl.String), orient="row")


def _mend(line: Line, layout: Layout) -> Row:
    """A row of another width will do, if it only lacks unnamed cells or adds empty ones."""
    width, row = len(layout.names), line.cells
    lacks_cells = len(row) < width and (not layout.header or any(layout.names[len(row) :]))
    if lacks_cells or filled(row[width:]):
        raise CeptronError(
            f"Line {line.number} has {count(len(row), 'field')}, but the table has "
            f"{count(width, 'column')}. Correct that line, quote cells that hold the separator, "
            "or state it with --separator."
        )
    return _resized(row, width)
