"""Where a model's columns stand in a single line, with no table around it to go by."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ceptron.base.errors import CeptronError, listing
from ceptron.data.axis import find_axis
from ceptron.data.columns import locate, loosely
from ceptron.data.matching import find_named, locate_names
from ceptron.data.numbers import looks_numeric
from ceptron.data.schema import UNSEEN, Schema
from ceptron.io.recordings import key_names

SEPARATORS = "\t;|, "  # the later ones also occur within cells
# As in gas1:512 for Arduino's plotter, gas1=512, or a record of JSON.
PAIR = re.compile(r'([^\W\d][^:=,;|\t"]{0,80})"?\s*[:=]\s*(?:"([^"]*)"|((?:[^\s,;|}]|,(?=\d))*))')
NOISE = re.compile(r"^[\x00-\x08\ufffd]+")  # which a board may send as it starts


class Layout(NamedTuple):
    names: tuple[str, ...]
    inputs: list[int]  # the positions of the model's columns
    clock: int
    key: int  # of the column that tells recordings apart


class Fields(NamedTuple):
    inputs: list[str | None]  # None for a constant column that is absent
    clock: str | None
    key: str | None
    separator: str = ""  # if they are known by position


class LineSplitter:
    """A header places the columns. Without one, the usual width of the lines does."""

    def __init__(self, schema: Schema, targets: Sequence[str]) -> None:
        self.schema, self.raw = schema, schema.raw
        clock = schema.recordings and schema.recordings.clock
        self.clock = [clock.name] if clock else []
        self.keys = key_names(schema) if schema.recordings else []
        self.headed = False
        self.layout: Layout | None = None  # of the last line that was taken by position
        self._header, self._separators = "", SEPARATORS
        self._worded = {key for key in map(loosely, self.raw.names) if isinstance(key, str)}
        self._votes = Counter[int]()
        self._by_width: dict[int, Layout] = {}
        for names in self._usual_names(targets):
            with suppress(CeptronError):
                self._by_width.setdefault(len(names), self._placed(names))

    def _usual_names(self, targets: Sequence[str]) -> Iterator[Sequence[str]]:
        habits, inputs = self.raw.habits, self.raw.names
        yield from (habits.names, habits.names_without_targets)
        yield [name for name in habits.names if name in [*self.clock, *inputs]]
        yield from (inputs, [*self.clock, *inputs], [*self.clock, *inputs, *targets])

    @property
    def expected(self) -> str:
        names = self.layout.names if self.layout else [*self.clock, *self.raw.names]
        return f"{len(names)} values: {listing(names, 20)}"

    def _placed(self, names: Sequence[str]) -> Layout:
        clock, key = (
            next((at for at in locate_names(wanted, names, self.raw.names) if at != UNSEEN), UNSEEN)
            for wanted in (self.clock, self.keys)
        )
        return Layout(tuple(names), find_named(self.raw, list(names)), clock, key)

    def takes_header(self, line: str) -> bool:
        """Before any values, one that lacks a column is an error. Later it is a garbled line."""
        if line == self._header:
            return True
        if self.layout and not any(map(str.isalpha, line)):
            return False
        for separator in SEPARATORS:
            cells = _without_last_blank(_cells(NOISE.sub("", line), separator))
            if self._name_columns(cells):
                try:
                    self.layout = self._placed(cells)
                except CeptronError:
                    if self.layout:
                        return False
                    raise
                self._header, self._separators, self.headed = line, separator, True
                self._by_width, self._votes = {len(cells): self.layout}, Counter()
                return True
        return False

    def _name_columns(self, cells: list[str]) -> bool:
        """Names that are numbers, as of a spectrum, could be values, so they must come first."""
        known = self._worded.intersection(map(loosely, cells))
        if 2 * len(known) >= len(self.raw.columns) and not any(map(looks_numeric, cells)):
            return True
        if self.layout or not self.raw.named:
            return False
        axis = find_axis(cells) if self.raw.axis and self.raw.axis.measured else None
        return bool(axis and axis.measured and 2 * len(axis.columns) > len(cells)) or (
            UNSEEN not in locate(self.raw.names, cells)
        )

    def fields(self, line: str) -> Fields | None:
        """None if the line does not fit."""
        if self.raw.named and (":" in line or "=" in line) and (pairs := PAIR.findall(line)):
            with suppress(CeptronError):
                layout = self._placed([name.strip() for name, _, _ in pairs])
                return _picked([quoted or bare for _, quoted, bare in pairs], layout)
        for separator in self._separators:
            if (separator in line or separator == self._separators[-1]) and (
                found := self._by_position(_cells(line, separator))
            ):
                return found._replace(separator=separator)
        return None

    def _by_position(self, cells: list[str]) -> Fields | None:
        """A line that was cut short may have another usual width, so the commonest one counts."""
        widths = [len(cells)] if not cells or cells[-1] else [len(cells) - 1, len(cells)]
        fitting = [width for width in widths if width in self._by_width]
        if not fitting:
            return None
        width = max(fitting, key=self._votes.__getitem__)
        layout = self._by_width[width]
        if layout is not self.layout and not self._is_plausible(cells, layout):
            return None
        self._votes[width] += 1
        if self.layout and self._votes[width] < self._votes[len(self.layout.names)]:
            return None
        self.layout = layout
        return _picked(cells, layout)

    def _is_plausible(self, cells: list[str], layout: Layout) -> bool:
        placed = zip(self.raw.columns, layout.inputs, strict=True)
        numbers = [cells[at] for column, at in placed if column.kind == "number" and at != UNSEEN]
        return 2 * sum(map(looks_numeric, numbers)) >= len(numbers)


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line:
        with suppress(csv.Error):
            [cells] = csv.reader([line], delimiter=separator, skipinitialspace=True)
            return [cell.strip() for cell in cells]
    return line.split() if separator == " " else [cell.strip() for cell in line.split(separator)]


def _without_last_blank(cells: list[str]) -> list[str]:
    """A sketch often prints a separator after every value."""
    return cells[:-1] if cells and not cells[-1] else cells


def _picked(cells: list[str], layout: Layout) -> Fields:
    given: list[str | None] = [*cells, None]  # which UNSEEN picks
    return Fields([given[at] for at in layout.inputs], given[layout.clock], given[layout.key])
