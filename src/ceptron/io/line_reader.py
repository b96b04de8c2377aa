"""From lines, a few at a time, to a model's cells. A garbled line is counted and passed over."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, count, figure, listing, shorten
from ceptron.base.remedies import Remedy, escaped, remedy
from ceptron.data.columns import to_cells
from ceptron.data.recordings.sampling import greatest_reading
from ceptron.data.schema import Column, Schema
from ceptron.data.text import Text
from ceptron.io.line_layout import Fields, LineSplitter

GARBLED = math.inf
MARKED = re.compile(r"[-+]?\d*([.,])\d+([eE][-+]?\d+)?")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # or it has three decimals
PATIENCE = 10  # garbled lines in a row


class Run(NamedTuple):
    """Lines with no header between them, and of one recording."""

    numbers: np.ndarray  # of the lines, from 1
    cells: np.ndarray
    times: np.ndarray | None
    starts: bool  # a header or another key came before it


class _Line(NamedTuple):
    number: int
    text: str
    fields: Fields
    n_starts: int


class LineReader:
    def __init__(self, schema: Schema, targets: Sequence[str]) -> None:
        self.raw, self.recordings = schema.raw, schema.recordings
        self.splitter = LineSplitter(schema, targets)
        self.n_lines = self.n_read = self.n_garbled = 0
        self._greatest = greatest_reading(self.recordings) if self.recordings else 1e300
        self._key: str | None = None
        self._marks = Counter[str]()  # of the numbers so far that left no doubt of theirs
        self._n_starts = self._n_starts_read = self._garbled_before = 0

    def read(self, lines: list[str], notices: list[Notice]) -> Iterator[Run]:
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
            if not (line := line.strip("\ufeff\x1a ")).strip("\t;|, "):
                continue
            if splitter.takes_header(line):
                self._n_starts += 1
            elif fields := splitter.fields(line):
                self._n_starts += fields.key != self._key
                self._key = fields.key
                yield _Line(self.n_lines, line, fields, self._n_starts)
            else:
                self._pass_over(self.n_lines, line, notices)

    def _pass_over(self, number: int, line: str, notices: list[Notice]) -> None:
        self.n_garbled += 1
        text = f"Passed over line {number:,}, {shorten(line)!r}. Other such lines are only counted."
        notices.append(Notice("garbled line", text, facts={"line": number}))

    def _run(self, lines: list[_Line], notices: list[Notice]) -> Run | None:
        columns, rows = list(self.raw.columns), [line.fields.inputs for line in lines]
        clock = self.recordings.clock if self.recordings else None
        if timed := bool(clock and lines[0].fields.clock is not None):
            columns += filter(None, [clock])
            rows = [[*row, line.fields.clock] for row, line in zip(rows, lines, strict=True)]
        cells = np.array(
            [
                self._numbers(row, line.fields.separator, columns, notices)
                for row, line in zip(rows, lines, strict=True)
            ]
        )
        self._complete(cells, rows, columns, notices)
        inputs, times = cells[:, : len(self.raw.columns)], cells[:, -1] if timed else None
        good = ~(np.abs(cells) > self._greatest).any(axis=1) & ~np.isnan(inputs).all(axis=1)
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
        return Run(numbers[good], inputs[good], None if times is None else times[good], starts)

    def _assumptions(self, timed: bool) -> Iterator[Notice]:
        layout, own = self.splitter.layout, self.recordings
        if layout and not self.splitter.headed and self.raw.named:
            values = f"{count(len(layout.names), 'value')} are taken as {listing(layout.names, 20)}"
            yield Notice(f"{len(layout.names)} values", f"There is no header, so the {values}.")
        if own and own.clock and not timed:
            text = (
                f"The lines have no {own.clock.name!r}, so they are taken to come every "
                f"{figure(own.interval)} of it, as in training."
            )
            yield Notice("no clock", text)

    def _complete(
        self,
        cells: np.ndarray,
        rows: list[list[str | None]],
        columns: list[Column],
        notices: list[Notice],
    ) -> None:
        """What is no plain number is read as in any table."""
        others = np.isinf(cells)
        others[:, [at for at, one in enumerate(columns) if one.kind != "number"]] = True
        for at in np.flatnonzero(others.any(axis=0)).tolist():
            words = [rows[row][at] for row in np.flatnonzero(others[:, at])]
            cells[others[:, at], at] = (
                self.raw.constants[at]
                if None in words and at in self.raw.constants
                else self._converted(columns[at], words, notices)
            )
        if self.raw.missing.numbers:
            inputs = cells[:, : len(self.raw.columns)]
            applies = list(map(self.raw.missing.applies_to, self.raw.columns))
            inputs[self.raw.missing.among(inputs) & applies] = np.nan

    def _numbers(
        self, row: list[str | None], separator: str, columns: list[Column], notices: list[Notice]
    ) -> list[float]:
        """1.234 is thousands only by the model's own mark, and unless the lines show the other."""
        numbers, habits = list(map(_plain_number, row)), self.raw.habits
        if habits.decimal != "," and not habits.own_decimals and all(map(math.isfinite, numbers)):
            return numbers
        marked = {
            at: found[1]
            for at, word in enumerate(row)
            if word and columns[at].kind == "number" and (found := MARKED.fullmatch(word))
        }
        doubtful = {at for at in marked if GROUPED.fullmatch(row[at] or "")}
        self._marks.update(mark for at, mark in marked.items() if at not in doubtful)
        self._marks["."] += separator == ","
        for at, mark in marked.items():
            word, trained = row[at] or "", habits.own_decimals.get(columns[at].name, habits.decimal)
            if (
                at in doubtful
                and trained
                and mark != trained
                and self._marks[mark] <= self._marks[trained]
            ):
                numbers[at] = float(word.replace(mark, ""))
                text = (
                    f"{word} is read as {numbers[at]:.0f}: the model's decimal mark is {trained!r}."
                )
                notices.append(Notice("thousands", text))
                continue
            numbers[at] = float(word.replace(",", "."))
            if mark == "," != trained:
                text = "A comma in a number is read as its decimal mark."
                notices.append(Notice("decimal comma", text))
        return numbers

    def _converted(
        self, column: Column, words: list[str | None], notices: list[Notice]
    ) -> np.ndarray:
        """They are halved until each word that cannot be read stands alone."""
        text = Text.of(pl.Series(words, dtype=pl.String), column.categories)
        try:
            return np.asarray(
                to_cells(column, text.without(self.raw.missing.words), notices, self.raw.habits)
            )
        except CeptronError:
            if len(words) == 1:
                return np.array([GARBLED])
        halves = words[: len(words) // 2], words[len(words) // 2 :]
        return np.concatenate([self._converted(column, half, notices) for half in halves])


def _plain_number(word: str | None) -> float:
    try:
        return GARBLED if word is None or "_" in word else float(word)
    except ValueError:
        return GARBLED
