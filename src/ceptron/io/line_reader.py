"""From lines, a few at a time, to a model's cells. A garbled line is counted and passed over."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.base.errors import Notice, count, figure, listing, shorten
from ceptron.base.remedies import Remedy, escaped, remedy
from ceptron.data.columns import to_cells
from ceptron.data.inference import Inference, Typed, Untyped
from ceptron.data.inputs import kind_of
from ceptron.data.numbers import mark_shown
from ceptron.data.schema import Column, DecimalMark, Schema
from ceptron.data.text import BLANK, Text
from ceptron.io.layout.lines import Fields, LineSplitter
from ceptron.io.layout.printed import labelled_values, without_prefix
from ceptron.io.layout.separators import SEPARATORS

GARBLED = math.inf  # in place of a cell that cannot be read
PATIENCE = 10  # garbled lines in a row, after which the user is told what is expected


class Run(NamedTuple):
    """Lines with no header between them, and of one recording."""

    numbers: np.ndarray  # of the lines, from 1
    cells: np.ndarray
    times: np.ndarray | None
    starts: bool  # a header or another key came before it
    key: str | None  # the name of the recording, if the lines have one


class _Line(NamedTuple):
    number: int
    text: str
    fields: Fields
    n_starts: int


class LineReader:
    """Reads the lines of one stream, and counts them."""

    def __init__(self, schema: Schema, targets: Sequence[str]) -> None:
        self.raw, self.kind = schema.raw, kind_of(schema)
        self.splitter = LineSplitter(self.kind, targets)
        self.n_lines = self.n_read = self.n_garbled = 0
        self._key: str | None = None
        self._parts: dict[int, str] = {}  # by number, the lines of a reading that is not yet whole
        self._mark: DecimalMark | None = None  # the first decimal mark that a line showed
        self._n_starts = self._n_starts_read = self._garbled_before = 0

    def read(self, lines: list[str], notices: list[Notice]) -> Iterator[Run]:
        """Read the next lines."""
        split = list(self._split(lines, notices))
        for _, group in groupby(split, lambda one: (one.n_starts, one.fields.clock is None)):
            if run := self._run(list(group), notices):
                yield run
        if self.n_garbled - self._garbled_before >= PATIENCE:
            notices.append(Notice("garbled lines", "No line can be read.", self.advice))

    @property
    def advice(self) -> Remedy:
        """What to do when no line can be read."""
        return remedy(
            f"The model expects {escaped(self.splitter.expected)}. Send those in each line, or a "
            "header first. If the text itself is garbled, check {baud} for a port, or {encoding}."
        )

    def _split(self, lines: list[str], notices: list[Notice]) -> Iterator[_Line]:
        splitter = self.splitter
        for line in lines:
            self.n_lines += 1
            if not (line := without_prefix(line.strip("\ufeff\x1a "))).strip(SEPARATORS):
                self._n_starts += self.raw.dialect.takes
                continue
            if splitter.takes_header(line):
                self._n_starts += 1
            elif fields := splitter.fields(line) or self._with_parts(line, notices):
                self._drop_parts(notices)
                self._n_starts += fields.key != self._key
                self._key = fields.key
                yield _Line(self.n_lines, line, fields, self._n_starts)
            elif self.n_lines not in self._parts:
                self._pass_over(self.n_lines, line, notices)

    def _with_parts(self, line: str, notices: list[Notice]) -> Fields | None:
        """Gather the values of several lines, until the model has all of its inputs."""
        if not self.splitter.is_part(line):
            return None
        if _name_in(line) in map(_name_in, self._parts.values()):
            self._drop_parts(notices)
        self._parts[self.n_lines] = line
        if fields := self.splitter.fields("\t".join(self._parts.values())):
            self._parts.clear()
        return fields

    def _drop_parts(self, notices: list[Notice]) -> None:
        for number, line in self._parts.items():
            self._pass_over(number, line, notices)
        self._parts.clear()

    def _pass_over(self, number: int, line: str, notices: list[Notice]) -> None:
        self.n_garbled += 1
        text = f"Passed over line {number:,}, {shorten(line)!r}. Other such lines are only counted."
        notices.append(Notice("garbled line", text, facts={"line": number}))

    def _run(self, lines: list[_Line], notices: list[Notice]) -> Run | None:
        columns, rows = list(self.raw.columns), [line.fields.inputs for line in lines]
        timed = lines[0].fields.clock is not None
        if timed and self.kind.clock:
            columns.append(self.kind.clock[0])
            rows = [[*row, line.fields.clock] for row, line in zip(rows, lines, strict=True)]
        cells = self._cells(rows, columns, lines[0].fields.separator, notices)
        inputs, times = cells[:, : len(self.raw.columns)], cells[:, -1] if timed else None
        garbled = (np.abs(cells) > self.kind.greatest_input).any(axis=1)
        good = ~garbled & ~np.isnan(inputs).all(axis=1)
        if times is not None:
            good &= ~np.isnan(times)
        for at in np.flatnonzero(~good):
            self._pass_over(lines[at].number, lines[at].text, notices)
        if not good.any():
            return None

        notices += self._assumptions(timed)
        starts, self._n_starts_read = lines[0].n_starts > self._n_starts_read, lines[0].n_starts
        self.n_read, self._garbled_before = self.n_read + int(good.sum()), self.n_garbled
        numbers = np.array([line.number for line in lines])
        times = None if times is None else times[good]
        return Run(numbers[good], inputs[good], times, starts, lines[0].fields.key)

    def _assumptions(self, timed: bool) -> Iterator[Notice]:
        places = self.splitter.places
        if places and not self.splitter.headed and self.raw.named:
            values = f"{count(len(places.names), 'value')} are taken as {listing(places.names, 20)}"
            facts = {"matter": f"{len(places.names)} values", "columns": list(places.names)}
            yield Notice("no header", f"There is no header, so the {values}.", facts=facts)
        if self.kind.clock and not timed:
            clock, interval = self.kind.clock
            text = (
                f"The lines have no {clock.name!r}, so they are taken to come every "
                f"{figure(interval)} of it, as in training."
            )
            yield Notice("no clock", text)

    def _cells(
        self,
        rows: list[list[str | None]],
        columns: list[Column],
        separator: str,
        notices: list[Notice],
    ) -> np.ndarray:
        """Parse the plain numbers, and leave all other cells to the inference of any table."""
        raw, trained = self.raw, self.raw.dialect
        amounts = [at for at, column in enumerate(columns) if column.kind == "number"]
        if self._mark is None:
            marks = (mark_shown(row[at] or "") for row in rows for at in amounts)
            self._mark = next(filter(None, marks), None)
        usual = self._mark or trained.decimal or "."
        plain: list[DecimalMark | None] = [None] * len(columns)
        for at in amounts:
            plain[at] = trained.own_decimals.get(columns[at].name, usual)
        cells = np.array([list(map(_plain_number, row, plain)) for row in rows])

        others, untyped = np.isinf(cells), {}
        for at in np.flatnonzero(others.any(axis=0)).tolist():
            column, words = columns[at], [rows[row][at] for row in np.flatnonzero(others[:, at])]
            if None in words and at in raw.constants:
                cells[others[:, at], at] = raw.constants[at]
            else:
                text = Text.of(pl.Series(words, dtype=pl.String), column.categories)
                untyped[at] = Untyped(column.name, text.without(raw.missing.words), column, True)
        if untyped:
            inference = Inference(trained, separator=separator)
            typed = inference.types(list(untyped.values()), {"": self._mark} if self._mark else {})
            notices += (replace(one, remedy=None) for one in inference.log.notices)
            for (at, given), own in zip(untyped.items(), typed, strict=True):
                cells[others[:, at], at] = _or_garbled(columns[at], given.text, own, notices)
        if raw.missing.numbers:
            inputs = cells[:, : len(raw.columns)]
            applies = list(map(raw.missing.applies_to, raw.columns))
            inputs[raw.missing.among(inputs) & applies] = np.nan
        return cells


def _name_in(line: str) -> str:
    return labelled_values(line)[0].name


def _or_garbled(column: Column, text: Text, typed: Typed, notices: list[Notice]) -> np.ndarray:
    cells = np.array(to_cells(column, typed.values, notices), float)
    if typed.fault:
        cells[np.isnan(cells) & (text.filled.codes != BLANK)] = GARBLED
    return cells


def _plain_number(word: str | None, mark: DecimalMark | None) -> float:
    """Parse a number that has this decimal mark or none. Without a mark, parse nothing."""
    if word is None or mark is None or "_" in word or (mark == "," and "." in word):
        return GARBLED
    try:
        return float(word if mark == "." else word.replace(",", "."))
    except ValueError:
        return GARBLED
