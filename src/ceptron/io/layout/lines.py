"""Where a model's columns stand in a single line, with no table around it to go by."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ceptron.base.errors import CeptronError, listing
from ceptron.data.inputs import InputKind
from ceptron.data.matching import find_named, locate_names
from ceptron.data.numbers import looks_numeric, stands_for_number
from ceptron.data.schema import UNSEEN
from ceptron.data.spelling import loosely
from ceptron.data.units import bare, check_units
from ceptron.io.layout.expected import known_names_in, measured_axis, names_the_model, usual_names
from ceptron.io.layout.header import states_unit
from ceptron.io.layout.printed import Labelled, labelled_values
from ceptron.io.layout.rows import Row
from ceptron.io.layout.separators import SEPARATORS, cells_of, find_separator, separator_of_header
from ceptron.io.names import with_units
from ceptron.io.options import Log, ReadOptions

NOISE = re.compile(r"^[\x00-\x08\ufffd]+")  # which a board may send as it starts
MOST_LAYOUTS = 100  # of labelled lines that are kept, since each garbled one may have another


class Places(NamedTuple):
    """The positions of what a model needs, among columns of these names."""

    names: tuple[str, ...]
    inputs: list[int]
    clock: int
    key: int  # of the column that tells samples apart


class Fields(NamedTuple):
    """The cells at those places. None stands for a column that is absent."""

    inputs: list[str | None]
    clock: str | None
    key: str | None
    separator: str = ""  # if they are known by position


class LineSplitter:
    """Places the columns by a header, by a line's own labels, or by the lines' usual width."""

    def __init__(self, kind: InputKind, targets: Sequence[str]) -> None:
        self.raw, self.keys = kind.schema.raw, kind.key_names
        self.clock = clock = [kind.clock[0].name] if kind.clock else []
        self.headed = False
        self._by_names: dict[tuple[tuple[str, str], ...], Places | None] = {}
        self.places: Places | None = None  # of the last line that was taken by position
        self._log = Log(ReadOptions(), self.raw, inputs=[*clock, *self.raw.names])
        self._started = False
        self._header, self._separators = "", SEPARATORS
        self._votes = Counter[int]()
        self._by_width: dict[int, Places] = {}
        timed = [*clock, *self.raw.names]
        as_trained = [name for name in self._log.trained.names if name in timed]
        for names in (*usual_names(self._log), as_trained, timed, [*timed, *targets]):
            with suppress(CeptronError):
                self._by_width.setdefault(len(names), self._placed(names))

    @property
    def expected(self) -> str:
        """What a line should hold, in words."""
        names = self.places.names if self.places else [*self.clock, *self.raw.names]
        return f"{len(names)} values: {listing(names, 20)}"

    def takes_header(self, line: str) -> bool:
        """Take a line as the header, if it is one.

        Before any values, one that lacks a column is an error. Later it is a garbled line.
        """
        if line == self._header:
            return True
        if (self._started and not any(map(str.isalpha, line))) or self._by_labels(line):
            return False
        if self._takes_units(text := NOISE.sub("", line)):
            return True
        separator = separator_of_header([text], self._log)
        separator = separator or ("," if self._started else find_separator([text]))
        cells = _cells(text, separator)
        cells = cells[:-1] if cells[-1:] == [""] else cells  # a sketch may end each with a comma
        if not self._is_header(cells):
            return False
        try:
            self.places = self._placed(cells)
        except CeptronError as error:
            if self._started and error.notice.code != "other unit":
                return False
            raise
        self._header, self._separators, self.headed, self._started = line, separator, True, True
        self._by_width, self._votes = {len(cells): self.places}, Counter()
        return True

    def fields(self, line: str) -> Fields | None:
        """Pick the model's cells from a line, or return None if it does not fit."""
        found = self._by_labels(line) or self._by_position(line)
        self._started |= found is not None
        return found

    def _takes_units(self, line: str) -> bool:
        """Take a line that has the header's units, and refuse any that are not the model's."""
        if not self.headed or not self.places:
            return False
        names, cells = self.places.names, _cells(line, self._separators)
        worded = any(map(states_unit, cells)) and not any(map(looks_numeric, cells))
        if len(cells) < len(names) or not worded:
            return False
        self._check_units(dict(zip(names, map(bare, cells), strict=False)))
        return True

    def _check_units(self, given: dict[str, str]) -> None:
        check_units(self.raw.units_of(self._log.inputs), given, self._log.trained.names)

    def is_part(self, line: str) -> bool:
        """Tell a line with some values of a reading, whose others have lines of their own."""
        return any(loosely(one.name) in self._log.known_names for one in labelled_values(line))

    def _is_header(self, cells: Row) -> bool:
        """Judge as in a file. But names that are numbers could be values, so must come first."""
        named = known_names_in(cells, self._log) > 0
        if self._started:
            return named and not any(map(looks_numeric, cells))
        axis = measured_axis(cells, self._log) or ()
        return named or 2 * len(axis) > len(cells) or names_the_model(cells, self._log)

    def _placed(self, names: Sequence[str]) -> Places:
        names = with_units(list(names), [""] * len(names), self._log)
        self._check_units(dict.fromkeys(names, ""))
        clock, key = (
            next((at for at in locate_names(wanted, names, self.raw.names) if at != UNSEEN), UNSEEN)
            for wanted in (self.clock, self.keys)
        )
        return Places(tuple(names), find_named(self.raw, list(names)), clock, key)

    def _by_labels(self, line: str) -> Fields | None:
        values = labelled_values(line) if self.raw.named else []
        places = self._labelled_places(values) if values else None
        return places and _picked([one.value for one in values], places)

    def _labelled_places(self, values: list[Labelled]) -> Places | None:
        if (named := tuple((one.name, one.unit) for one in values)) not in self._by_names:
            if len(self._by_names) > MOST_LAYOUTS:
                self._by_names.clear()
            self._check_units(dict(named))
            names = with_units([name for name, _ in named], [unit for _, unit in named], self._log)
            self._by_names[named] = None
            with suppress(CeptronError):
                self._by_names[named] = self._placed(names)
        return self._by_names[named]

    def _by_position(self, line: str) -> Fields | None:
        for separator in self._separators:
            tried = separator in line or separator == self._separators[-1]
            if tried and (places := self._places_for(cells := _cells(line, separator))):
                return _picked(cells, places, separator)
        return None

    def _places_for(self, cells: Row) -> Places | None:
        """Go by the commonest width, since a line that was cut short may have another usual one."""
        widths = [len(cells)] if not cells or cells[-1] else [len(cells) - 1, len(cells)]
        fitting = [width for width in widths if width in self._by_width]
        if not fitting:
            return None
        width = max(fitting, key=self._votes.__getitem__)
        places = self._by_width[width]
        if places is not self.places and not self._is_plausible(cells, places):
            return None
        self._votes[width] += 1
        if self.places and self._votes[width] < self._votes[len(self.places.names)]:
            return None
        self.places = places
        return places

    def _is_plausible(self, cells: Row, places: Places) -> bool:
        placed = zip(self.raw.columns, places.inputs, strict=True)
        numbers = [cells[at] for column, at in placed if column.kind == "number" and at != UNSEEN]
        fitting = [one for one in numbers if looks_numeric(one) or stands_for_number(one)]
        return 2 * len(fitting) >= len(numbers)


def _cells(line: str, separator: str) -> Row:
    return [cell.strip() for cell in cells_of(line, separator)]


def _picked(cells: Row, places: Places, separator: str = "") -> Fields:
    given: list[str | None] = [*cells, None]  # which UNSEEN picks
    inputs = [given[at] for at in places.inputs]
    return Fields(inputs, given[places.clock], given[places.key], separator)
