"""Finding where a table starts among rows of text cells, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ceptron.base import limits
from ceptron.base.errors import CeptronError, count, listing, shorten
from ceptron.base.remedies import remedy
from ceptron.data.axis import LEAST_CHANNELS
from ceptron.data.numbers import looks_numeric
from ceptron.io.layout.expected import known_names_in
from ceptron.io.layout.header import contrast, is_header, is_title
from ceptron.io.layout.heading import count_unit_rows, find_name_rows, names_of, units_of
from ceptron.io.layout.rows import LAYOUT_ROWS, TITLE_ROWS, Row, filled, is_value
from ceptron.io.options import Log

EMPTY = "The table is empty: it has no rows of data. Check that it is the right file."
REMARKS = re.compile(r"(?i)(comment|remark|note)s?")  # a last column, which rows may lack
# The last line of an instrument's preamble starts like one of these.
PREAMBLE_ENDS = (
    r"[*>\[<#=]+ *end.of.header *[*<\]>#=]",  # LabVIEW
    r"[*>\[<#=]+ *(begin[a-z ]*)?data *[*<\]>#=]",  # Ocean Optics and others
    r'"?TOA5\b',  # Campbell
)
_MARKER = re.compile("|".join(PREAMBLE_ENDS), re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where a table's data starts, and what its columns are called."""

    names: list[str]  # "" where the header has none
    first: int  # the position of the first row of data
    heading: list[Row]  # the rows of names and units, as the file spells them
    sample: list[Row]  # the first rows of data
    needed: int  # cells in a row; it may lack the others
    units: Sequence[str] = ()  # of each column, or "", if a row gives them

    @property
    def positions(self) -> list[str]:
        """What the columns are called until they are given their names."""
        return [str(at) for at in range(len(self.names))]


def preamble_end(lines: Iterable[str]) -> int | None:
    """Find the position below the last marker that comes before any line of numbers."""
    end = None
    for at, line in enumerate(lines):
        words = re.split(r"[\s;,]+", line[:200].strip())[:5]
        if len(words) > 1 and all(map(looks_numeric, words)):
            break
        end = at + 1 if _MARKER.match(line) else end
    return end


def find_layout(rows: list[Row], log: Log) -> Layout:
    """Find the layout from the first rows of a file."""
    options = log.options
    rows = rows[: (options.skip or 0) + LAYOUT_ROWS]
    skip = _announced_start(rows, log) if options.skip is None else options.skip
    used = [at for at in range(skip or 0, len(rows)) if any(map(str.strip, rows[at]))]
    if not used:
        raise CeptronError(EMPTY)
    [(width, _)] = Counter(len(rows[at]) for at in reversed(used)).most_common(1)
    limits.enforce(
        width, limits.COLUMNS, "columns", "Check the separator, or select columns first."
    )
    usual_cells = sorted(len(filled(rows[at])) for at in used if len(rows[at]) == width)
    usual = usual_cells[len(usual_cells) // 2]  # cells that a row of the table has filled

    start = _find_start(rows, width, usual, log) if skip is None else used[0]
    has_header = _has_header(rows[start], start, [rows[at] for at in used if at > start], log)
    above = rows[start - 1] if start > (skip or 0) else []
    if _is_cut(above, rows[start], log):
        above = []
    if not has_header and options.header is None and 2 * len(filled(above)) > max(usual, 2):
        if len(above) != width - 1:
            raise CeptronError(
                f"Row {start} has {len(above)} fields, but the rows below it have {width}.",
                remedy("Correct it, or pass over it with {skip}.", skip=start),
                "bad header",
                line=start,
            )
        start, has_header = start - 1, True
        rows[start] = ["", *above]  # R leaves the column of row names out of the header

    if not has_header:
        _log_start(rows, range(start, start), log)
        return Layout([""] * width, start, [], [rows[at] for at in used if at >= start], width)
    span = find_name_rows(rows, start, width, log)
    if skip is None and options.units is None and not options.header_rows:
        span = _below_titles(rows, span, [at for at in used if at >= span.stop], log)
    _log_start(rows, span, log)
    below = [at for at in used if at >= span.stop]
    units = below[: count_unit_rows(rows[span[0]], span[-1], [rows[at] for at in below], log)]
    names = names_of(rows, span, width, log)
    needed = max(at + 1 for at in range(len(names)) if names[at] or not at)
    if needed == width + 1 and REMARKS.fullmatch(names[width]):
        needed = width
    heading, sample = ([rows[at] for at in own] for own in ([*span, *units], below[len(units) :]))
    first, stated = max([span[-1], *units]) + 1, units_of(heading[len(span) :], len(names))
    return Layout(names, first, heading, sample, needed, stated)


def _is_cut(line: Row, below: Row, log: Log) -> bool:
    """Tell the end of a line of numbers, with which a capture may start, from a short header."""
    short = len(line) == len(below) - 1 or bool(log.options.skip_bad_lines)
    return short and len(line) < LEAST_CHANNELS and all(map(is_value, [*line, below[0]]))


def _below_titles(rows: list[Row], span: range, below: list[int], log: Log) -> range:
    """Move from a row that was taken for the names to the real ones, if it is only a title."""
    while len(span) == 1 and len(below) > 2:
        at, *below = below
        body = [rows[one] for one in below]
        if not is_title(rows[span[0]], rows[at], body, log):
            break
        span = range(at, at + 1)
    return span


def _announced_start(rows: list[Row], log: Log) -> int | None:
    """Find the row that names a model's columns, or the one below an instrument's preamble."""
    found = [known_names_in(row, log) for row in rows[:TITLE_ROWS]]
    if any(found):
        at = found.index(max(found))
        if all(len(filled(row)) <= len(rows[at]) for row in rows[at + 1 : at + 2]):
            return at
    return preamble_end(" ".join(row[:5]) for row in rows)


def _find_start(rows: list[Row], width: int, usual: int, log: Log) -> int:

    def fits_table(row: Row) -> bool:
        cells, beyond = filled(row), filled(row[width:])
        if not cells or len(row) < usual or (beyond and not REMARKS.fullmatch(" ".join(beyond))):
            return False
        return 2 * len(cells) > usual or is_value(cells[0])

    def names_in(at: int) -> int:
        """Count the words that a row has above numbers, if it fits the table and has no number."""
        if at >= len(rows) or not fits_table(rows[at]):
            return 0
        words, values = contrast(rows[at], rows[at + 1 :], log)
        return 0 if values else len(words)

    def is_comment(at: int) -> bool:
        return rows[at][0].startswith("#") and names_in(at + 1) > 0

    def is_setting(at: int) -> bool:
        """Tell such as "Gain:, 2, 4", unless the rows of the table end their first cells so too."""
        colons = [row[0].strip().endswith(":") for row in rows[at:] if row]
        return colons[0] and not colons[-1] and not names_in(at) > 1

    def is_data(row: Row) -> bool:
        """Tell a row of data from a setting, which has its name first and then a value or two."""
        values = [is_value(cell) for cell in filled(row[:8])]
        return sum(values) > 2 or (len(values) > 1 and values[0]) or sum(values) == 2 == usual - 1

    fitting = (at for at, row in enumerate(rows) if fits_table(row))
    start = next((at for at in fitting if not is_comment(at) and not is_setting(at)), 0)
    # Lines of settings above a gap can be as wide as the table itself.
    for at in range(start + 1, min(len(rows), TITLE_ROWS)):
        if not filled(rows[at - 1]) and rows[at] != rows[start] and names_in(at) > 1:
            data_rows = sum(map(is_data, rows[start:at]))
            return start if data_rows >= max(3, (at - start) / 2) else at
    return start


def _has_header(row: Row, position: int, body: list[Row], log: Log) -> bool:
    stated = True if log.options.header_rows else log.options.header
    header = is_header(row, body, log) if stated is None else stated
    if header is None:
        raise CeptronError(
            f"Row {position + 1} ({listing(filled(row), 4)}) could be column names or data.",
            remedy("Say which with {header}.", header=(True, False)),
            "ambiguous header",
            line=position + 1,
        )
    return header


def _log_start(rows: list[Row], header: range, log: Log) -> None:
    titles = [cell for row in rows[: header.start] for cell in filled(row)]
    outcome = "none"
    if titles:
        outcome = f"passed over {count(header.start, 'row')}, from {shorten(titles[0])!r}"
    log.decide("title", outcome, notice=bool(titles) and log.options.skip is None, skip=...)
    if len(header) > 1:
        outcome = f"joined the names in rows {header.start + 1} to {header.stop}"
        log.decide("header", outcome, notice=not log.options.header_rows, header_rows=...)
    else:
        outcome = f"row {header.stop}" if header else "none, so the columns are numbered"
        log.decide("header", outcome, header=(True, False), header_rows=...)
    log.dialect.header = bool(header)
