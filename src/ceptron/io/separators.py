"""Splitting lines of text into cells, and finding the character that separates them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ceptron.base.errors import CeptronError
from ceptron.io.header import filled
from ceptron.io.layout import Line
from ceptron.io.numbers import looks_numeric

# Added to the share of cells that are numbers. Commas and spaces also occur within cells, so they
# must make a better case. The earlier wins a tie.
PRIORS = {"\t": 0.35, ";": 0.35, "|": 0.35, ",": 0.0, " ": -0.3}
MOST_QUOTED_LINES = 50


def split(
    lines: Iterable[str], separator: str, first: int = 1, strict: bool = True
) -> Iterator[Line]:
    """Rows of cells, numbered from `first`. Unless `strict`, a faulty line simply ends them."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for row in reader:
            if strict and reader.line_num - done - 1 > MOST_QUOTED_LINES:
                raise csv.Error("a quoted cell never ends")
            yield Line(first + done, row)
            done = reader.line_num
    except csv.Error as error:
        if strict:
            raise CeptronError(
                f"Line {first + done} cannot be read: {error}. Check its quotation marks."
            ) from error


class _Merit(NamedTuple):
    even: bool  # it gives most rows one width
    numeric: float


def _merit(lines: list[str], separator: str) -> _Merit:
    rows = [row for _, row in split(lines, separator, strict=False) if filled(row)][-40:]
    if not rows:
        return _Merit(False, 0)
    [(width, agreeing)] = Counter(map(len, reversed(rows))).most_common(1)
    cells = [cell for row in rows if len(row) == width for cell in filled(row)[:50]]
    spaced = separator == " "
    if width == 1 or (spaced and any(";" in cell or "|" in cell for cell in cells)):
        return _Merit(False, 0)
    even = agreeing / len(rows) > (0.8 if spaced else 0.4)
    return _Merit(even, sum(map(looks_numeric, cells)) / len(cells) + PRIORS[separator])


def find_separator(lines: list[str]) -> str:
    """The one that gives even rows, and then the most numbers: 1,5;2,5 is not three columns."""
    name, *below = lines or [""]
    one_name = "," not in name and len(name.split()) == 1
    if one_name and all(re.fullmatch(r"\s*(-?\d+(,\d+)?)?\s*", line) for line in below):
        return ";"  # one column of decimal commas
    merits = {separator: _merit(lines, separator) for separator in PRIORS}
    best = max(merits, key=merits.__getitem__)
    return best if merits[best].even else ","
