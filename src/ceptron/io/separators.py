"""Splitting lines of text into cells, and finding the character that separates them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from ceptron.base import limits
from ceptron.base.errors import CeptronError
from ceptron.base.remedies import remedy
from ceptron.io.header import Row, filled, is_value, known_names_in
from ceptron.io.layout import LAYOUT_ROWS, TITLE_ROWS, Line, preamble_end
from ceptron.io.options import Log, override

# Added to the shares of rows that are even and of cells that are values. Commas and spaces also
# occur within cells, so they must make a better case. The earlier wins a tie.
PRIORS = {"\t": 0.35, ";": 0.35, "|": 0.35, ",": 0.0, " ": -0.3}
MOST_QUOTED_LINES = 50
SAMPLE_LETTERS = 20_000  # of a line, that show whether it is a header


def separated(lines: Iterator[str], log: Log) -> tuple[str, Iterator[Line]]:
    """A file's separator, and its lines as that splits them."""
    options = log.options
    top = list(islice(lines, LAYOUT_ROWS + (options.skip or 0))) or [""]
    for line in top:
        _check_width(line)
    stated = re.fullmatch(r'"?sep=(.)"?[,;\t]*\n?', top[0], re.IGNORECASE)  # as Excel has it
    if stated:
        top[0] = "\n"
    below = top[preamble_end(top) if options.skip is None else options.skip :]
    given = options.separator or (stated and stated[1].replace('"', ""))
    separator = given or _of_known_header(top, log) or _find_separator(below)
    log.separator = separator
    spelled = {"\t": "tab", " ": "runs of spaces"}.get(separator, repr(separator))
    log.decide("separator", spelled, override(separator=...))
    return separator, split(chain(top, lines), separator, singly=bool(options.skip_bad_lines))


def _check_width(line: str) -> None:
    """Before each separator is tried on it, which would take long."""
    if len(line) > limits.COLUMNS:
        gaps = max(map(line.rstrip("\t;|, \n").count, "\t;|,")) or len(line.split()) - 1
        if gaps > limits.COLUMNS:  # each column may have a decimal comma
            advice = "Check the line ends, or select columns first."
            limits.enforce(gaps + 1, limits.COLUMNS, "columns", advice)


def split(
    lines: Iterable[str], separator: str, first: int = 1, singly: bool = False
) -> Iterator[Line]:
    """Rows of cells, numbered from `first`. Read `singly`, a stray quote spoils only its line."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    if singly:
        for number, line in enumerate(lines, first):
            try:
                yield from split([line], separator, number)
            except CeptronError:
                yield Line(number, [line])
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for row in reader:
            if reader.line_num - done - 1 > MOST_QUOTED_LINES:
                raise csv.Error("a quoted cell never ends")
            yield Line(first + done, row)
            done = reader.line_num
    except csv.Error as error:
        raise CeptronError(
            f"Line {first + done} cannot be read: {error}.",
            remedy(
                "Check its quotation marks, or leave such lines out with {skip_bad_lines}.",
                skip_bad_lines=True,
            ),
            "bad line",
            line=first + done,
        ) from error


def _of_known_header(lines: list[str], log: Log) -> str | None:
    """The one by which a line names a model's columns, since a short file has no even rows."""
    if not log.known_names:
        return None
    starts = [line[:SAMPLE_LETTERS] for line in lines[:TITLE_ROWS]]
    found = {
        separator: max(
            known_names_in(row, log) * (len(row) > 1)
            for _, row in split(starts, separator, singly=True)
        )
        for separator in PRIORS
    }
    return max(found, key=found.__getitem__) if any(found.values()) else None


class _Merit(NamedTuple):
    even: bool  # it gives most rows one width
    score: float


def _merit(lines: list[str], separator: str) -> _Merit:
    rows: list[Row] = []
    with suppress(CeptronError):  # the lines above a faulty one will do
        for _, row in split(lines, separator):
            rows += [row] if any(map(str.strip, row)) else []
    rows = rows[-40:]
    if not rows:
        return _Merit(False, 0)
    [(width, agreeing)] = Counter(map(len, reversed(rows))).most_common(1)
    cells = [cell for row in rows if len(row) == width for cell in filled(row[:200])[:50]]
    spaced = separator == " "
    if width == 1 or (spaced and any(";" in cell or "|" in cell for cell in cells)):
        return _Merit(False, 0)
    even, values = agreeing / len(rows), sum(map(is_value, cells)) / len(cells)
    return _Merit(even > (0.8 if spaced else 0.4), even + values + PRIORS[separator])


def _find_separator(lines: list[str]) -> str:
    """The one that gives even rows, and then the most values: 1,5;2,5 is not three columns."""
    name, *below = lines or [""]
    one_name = "," not in name and len(name.split()) == 1
    if one_name and all(re.fullmatch(r"\s*(-?\d+(,\d+)?)?\s*", line) for line in below):
        return ";"  # one column of decimal commas
    merits = {separator: _merit(lines, separator) for separator in PRIORS}
    best = max(merits, key=merits.__getitem__)
    return best if merits[best].even else ","
