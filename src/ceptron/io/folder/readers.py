"""The files of a folder, one at a time: as spectra, or as the readings of recordings."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError
from ceptron.data.schema import Missing
from ceptron.io.folder.template import UNLIKE, Fit, Template
from ceptron.io.formats import open_table
from ceptron.io.formats.base import TableFile
from ceptron.io.formats.curves import Curve, Trace
from ceptron.io.formats.delimited import Delimited
from ceptron.io.formats.exported_spectra import (
    Block,
    Exported,
    curves_in,
    spectra_of,
    stated_headings,
)
from ceptron.io.formats.instrument import InstrumentFile, expected
from ceptron.io.formats.spectra import Spectrum
from ceptron.io.infer import infer_types
from ceptron.io.layout.blocks import Heading, heading_of
from ceptron.io.layout.start import EMPTY
from ceptron.io.names import check_columns_units, columns_among
from ceptron.io.options import Log
from ceptron.io.source import Source

MOST_TEMPLATES = 4  # that are tried on a file, for a folder from several instruments
LARGEST_FILE = 1 << 20  # bytes; from here on polars is quicker, and the layout costs nothing

Content = TypeVar("Content")


class Reader(Generic[Content]):
    """Reads files that are written alike, so each matter is told once."""

    def __init__(self, log: Log) -> None:
        self.log, self._told = log, set[object]()
        # Each with how a file that fits it gives its content, or None if it is unlike after all.
        self.learned: list[tuple[Template, Callable[[Fit], Content | None]]] = []
        self.options = replace(log.options, categorical=(), numeric=(), recording=None)

    def read(self, path: Path) -> Content:
        source = Source(path, log := self.log_of_file())
        content = self._by_template(source) or self.afresh(open_table(source))
        self.log.decisions = log.decisions | self.log.decisions
        for notice in log.notices:
            if (matter := notice.facts.get("matter", notice)) not in self._told:
                self._told.add(matter)
                self.log.notices.append(notice.about(path.name))
        return content

    def log_of_file(self) -> Log:
        return Log(self.options)

    def afresh(self, file: TableFile) -> Content:
        raise NotImplementedError

    def learn(self, template: Template, content: Callable[[Fit], Content | None]) -> None:
        self.learned = [(template, content), *self.learned][:MOST_TEMPLATES]

    def _by_template(self, source: Source) -> Content | None:
        if not self.learned or len(data := source.read(LARGEST_FILE)) == LARGEST_FILE:
            return None
        for template, content in self.learned:
            with suppress(CeptronError, *UNLIKE):  # reading it afresh names any fault
                fit = template.fit(source.decode(data), source.log)
                if fit and (found := content(fit)):
                    return found
        return None


class SpectrumReader(Reader[list[Spectrum]]):
    def log_of_file(self) -> Log:
        """Start one that knows which column the model, or else the first file, had."""
        log = Log(self.options)
        log.dialect.axis, log.dialect.ordinate = expected(self.log)
        return log

    def afresh(self, file: TableFile) -> list[Spectrum]:
        file = file if isinstance(file, InstrumentFile) else Exported(file)
        spectra, own = file.spectra(), self.log.dialect
        if not (own.axis or own.ordinate):
            own.axis, own.ordinate = spectra[0].headings
        if isinstance(file, Exported) and len(file.blocks) == 1:
            [block] = file.blocks
            columns = {at: one for at, one in enumerate(block.cells) if one.count()}
            if template := Template.of(file.file, block.lines, columns):
                self.learn(template, partial(self._spectra, {}))
        return spectra

    def _spectra(self, choices: dict[object, list[Curve]], fit: Fit) -> list[Spectrum]:
        """Read a file that fits. `choices` has the curves that were read under the same names."""
        template, blanks = fit.template, Missing(tuple(self.options.missing))
        names, titles = heading_of(list(map(template.row, fit.above)), list(template.kinds))
        headings = dict(zip(template.kinds, names, strict=True))

        def trace(at: int) -> Trace:
            values = np.asarray(fit.column(at), float)
            return Trace(headings[at], np.where(blanks.among(values), np.nan, values), at + 1)

        stated = stated_headings(Heading(names, titles))
        curves = [
            one._replace(x=trace(one.x.number - 1), y=trace(one.y.number - 1))
            for one in choices.get(tuple(names), ())
        ]
        if not curves or not curves[0].x.runs_one_way:
            block = Block([trace(at) for at, own in template.kinds.items() if own is not str])
            choices[tuple(names)] = curves = curves_in([block], self.log_of_file())
        return spectra_of(curves, stated)


class Readings(NamedTuple):
    """One file of a recording, or of several takes."""

    frame: pl.DataFrame
    units: dict[str, str]
    gaps: list[int]


class ReadingsReader(Reader[Readings]):
    def log_of_file(self) -> Log:
        log = self.log
        keys = [*log.keys, *log.options.categories]
        return Log(self.options, log.known, keys, inputs=log.inputs, oriented=True)

    def afresh(self, file: TableFile) -> Readings:
        """Type a file, but for its dates, times and keys, which are typed for the folder."""
        cells, log = file.read().cells, file.log
        if cells.is_empty():
            raise CeptronError(EMPTY)
        check_columns_units(cells.columns, log.inputs, log)
        typed = infer_types(cells, log, file.typed, file.marks)
        keys = columns_among(cells.columns, log.keys)
        frame = typed.with_columns(
            cells[one.name] for one in typed if one.dtype.is_temporal() or one.name in keys
        )
        if not self.log.dialect.decimal:
            self.log.dialect = replace(log.dialect)
        found = Readings(frame, log.dialect.units, log.gaps)
        if isinstance(file, Delimited) and file.source.size < LARGEST_FILE:
            first, layout = file.lines_above + 1, file.layout
            template = Template.of(file, range(first, first + frame.height), dict(enumerate(frame)))
            if template and not template.n_below:
                top = file.top[layout.first - len(layout.heading)].number - 1
                self.learn(template, partial(_readings, found, template.above[top:]))
        return found


def _readings(like: Readings, heading: list[str], fit: Fit) -> Readings | None:
    if fit.above[len(fit.above) - len(heading) :] != heading:
        return None
    columns = {name: fit.column(at) for at, name in enumerate(like.frame.columns)}
    return Readings(pl.DataFrame(columns), like.units, [])
