"""Text from a serial monitor: a time before each line, or a name before each value."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from ceptron.base import limits
from ceptron.base.errors import CeptronError, listing
from ceptron.data.numbers import looks_numeric
from ceptron.data.units import are_one_unit
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.formats.grid import read_grid
from ceptron.io.layout.printed import Labelled, labelled_values, without_prefix
from ceptron.io.layout.rows import LAYOUT_ROWS, Line
from ceptron.io.layout.separators import separated
from ceptron.io.options import LAYOUT_OPTIONS, Log, conflict
from ceptron.io.source import Source, lines_of

PROBED_LINES = 12  # at the end of a file's head, where its settings or a board's greeting are over
PROBED_LETTERS = 50_000  # bounds the work for a wide table
USUAL = 0.9  # of the records; one that lacks a name that so many have was cut short

Record = dict[str, Labelled]


class Monitor(TableFile):
    """Garbled lines are usual here, so they are left out and listed unless the user says not to."""

    options = ("separator", "encoding", *LAYOUT_OPTIONS)
    typed = False

    @staticmethod
    def recognises(source: Source) -> bool:
        lines = _top(source)
        last = lines[-PROBED_LINES:]
        stamped = 2 * sum(without_prefix(line) != line for line in last) > len(last)
        return stamped or _are_labelled(lines)

    def read(self, verbatim: bool = False) -> Piece:
        stated, lines = self.log.options, map(without_prefix, lines_of(self.source.text()))
        options = replace(stated, skip_bad_lines=stated.skip_bad_lines is not False)
        log = replace(self.log, options=options)
        if _are_labelled(list(map(without_prefix, _top(self.source)))):
            for option in ("separator", "header", "header_rows", "units"):
                if getattr(stated, option) is not None:
                    raise conflict(f"Each line names its values, so leave {{{option}}} out.")
            rows = _tabulated(islice(enumerate(lines, 1), stated.skip, None), log)
        else:
            rows = list(separated(lines, log)[1])
        piece = Piece(*read_grid(rows, log))
        self.log.gaps, self.log.separator = log.gaps, log.separator
        return piece


def _top(source: Source) -> list[str]:
    lines = islice(lines_of(source.head.text[:PROBED_LETTERS]), LAYOUT_ROWS)
    return list(filter(None, map(str.strip, lines)))


def _record(line: str) -> Record:
    """Read a line that starts with a name, and has no number besides its values."""
    if not (values := labelled_values(line)):
        return {}
    parts = iter("".join(part for one in values for part in one))
    covered = all(digit in parts for digit in re.findall(r"\d", line))
    leads = re.sub(r"^\W+", "", line).startswith(values[0].name) or values[0].name == "column_1"
    return {one.name: one for one in values if covered and leads}


def _are_labelled(lines: list[str]) -> bool:
    """Tell readings from an instrument's settings, which do not recur and have a table below."""

    def mostly(some: list[str]) -> bool:
        values = ([one.value for one in _record(line).values()] for line in some)
        n_labelled = sum(any(map(looks_numeric, own)) for own in values)
        return 2 * n_labelled > sum(any(map(str.isdigit, line)) for line in some) > 0

    if not mostly(last := lines[-PROBED_LINES:]) or _heads(lines[0], lines[-1]):
        return False
    names = Counter(name for line in last for name in _record(line))
    return (max(names.values()) > 1 or len(names) > 1 == len(lines)) and mostly(lines)


def _heads(first: str, line: str) -> bool:
    """Tell the header of a table in which some cells only look labelled, as C18:1 does."""
    n_named = max(1, len(labelled_values(line)))
    even = any(first.count(mark) == line.count(mark) >= n_named for mark in ",;\t")
    return even and not labelled_values(first)


def _records(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str, Record]]:
    """Gather the values of several lines, until a name recurs or another line comes between."""
    open_record: Record = {}
    for number, line in lines:
        own = _record(line := line.strip())
        if own and open_record and open_record.keys().isdisjoint(own):
            open_record |= own
        else:
            open_record = own
            yield number, line, own


def _tabulated(lines: Iterable[tuple[int, str]], log: Log) -> list[Line]:
    """Make a header, any row of units, and a row for each record. Set `log` to read those."""
    found = list(_records(lines))  # a record is whole only once the next has begun
    times = Counter(name for _, _, record in found for name in record)
    most = max(times.values(), default=0)
    usual = {name for name in times if times[name] >= USUAL * most}
    records = [record for _, _, record in found if record and usual <= record.keys()]
    times = Counter(name for record in records for name in record)
    fullest = max(records, key=lambda record: sum(map(times.__getitem__, record)), default={})
    chance = min(1, len(records) / 2)  # a name that comes once is garbled, or of a greeting
    names = [name for name in dict.fromkeys([*fullest, *times]) if times[name] > chance]
    limits.enforce_table(len(records), len(names), "Give each line the same names.")
    units = [_unit_of(name, records) for name in names]
    rows, started = [Line(0, names), *[Line(0, units)] * any(units)], False
    repeats = Counter(line for _, line, record in found if not record)
    for number, line, record in found:
        if record and usual <= record.keys():
            cells = [record[name].value if name in record else "" for name in names]
            rows.append(Line(number, cells))
            started = True
        elif not line:
            rows.append(Line(number, []))
        # A greeting, or a rule after each record, holds no reading.
        elif any(map(str.isdigit, line)) or (started and 2 * repeats[line] < len(records)):
            rows.append(Line(number, [line] * (len(names) + 1)))  # so that it cannot fit
    log.options = replace(log.options, skip=0, header_rows=1, units=any(units))
    return rows


def _unit_of(name: str, records: list[Record]) -> str:
    units = list(dict.fromkeys(own[name].unit for own in records if name in own and own[name].unit))
    if not all(are_one_unit(units[0], other) for other in units[1:]):
        raise CeptronError(
            f"{name!r} comes in several units: {listing(units)}. Print it in one.",
            code="mixed units",
            units=units,
        )
    return units[0] if units else ""
