"""A spectrum as its instrument's program exports it: settings, an axis, and columns of values."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, count, listing, shorten
from ceptron.base.remedies import remedy
from ceptron.data.axis import LEAST_CHANNELS
from ceptron.data.headings import Headings, axis_meaning, ordinate_meaning
from ceptron.data.schema import Dialect
from ceptron.io.formats.base import Arranged, Piece, TableFile
from ceptron.io.formats.curves import (
    Curve,
    Trace,
    chosen_curves,
    curves_of,
    tell_choice,
)
from ceptron.io.formats.grid import read_grid
from ceptron.io.formats.instrument import InstrumentFile
from ceptron.io.formats.spectra import Spectrum, tabulate
from ceptron.io.infer import infer_types
from ceptron.io.layout.blocks import Heading, find_blocks, heading_of
from ceptron.io.layout.expected import names_the_model
from ceptron.io.layout.rows import TITLE_ROWS, Line, Row, filled, resized
from ceptron.io.layout.start import EMPTY
from ceptron.io.options import Log

MOST_COLUMNS = 40  # of one spectrum's file, with all that its result was computed from
# Settings that state the units of the axis and of the values, as "XUNITS,NANOMETERS" does.
_UNIT = r"(?:[ _-]?(?:axis|units?|mode|label|type))+\b[ \t:=]*"
STATED = (
    rf"^\W*x{_UNIT}(?P<x>.+)",
    rf"^\W*y{_UNIT}(?P<y>.+)",
    r"^#GR\n(?P<x>.+)\n(?P<y>.+)",  # PerkinElmer
    r"^#AxisUnit\[1\]= *(?P<x>.+)",  # Horiba
)
NO_SPECTRUM = remedy(
    "Move other files out of the folder, name a file of targets with {join}, or state "
    "{separator}, {skip} or {footer}.",
    join=...,
)


class Block(NamedTuple):
    """Columns of numbers, with what stands above them."""

    traces: list[Trace]
    heading: Heading = Heading([], [])
    lines: range = range(0)  # their numbers in the file, if they were found as a block
    cells: pl.DataFrame = pl.DataFrame()  # all the columns, with their types


class Exported(Arranged, InstrumentFile):
    """A table of any format that holds one spectrum, or its repeats."""

    @staticmethod
    def suits(file: TableFile) -> bool:
        """Go by what is stated, or tell a narrow file that a model of spectra is given."""
        log, known = file.log, file.log.known
        if log.options.ordinate is not None:
            return not log.options.transpose
        if not known or log.oriented or len(known.axis or known.channels) < LEAST_CHANNELS:
            return False
        rows = [line.cells for line in file.top]
        if log.options.transpose or known.dialect.transposed or len(rows) < LEAST_CHANNELS:
            return False
        if max(map(len, rows)) > MOST_COLUMNS or not (blocks := find_blocks(rows, log)):
            return False
        used = used_columns(rows[blocks[0].start : blocks[0].stop])
        if any(names_the_model(row, log) for row in rows[:TITLE_ROWS]):
            return False
        names = heading_of(rows[: blocks[0].start], used).names
        headed = any(ordinate_meaning(name).units for name in names)
        as_trained = bool(known.dialect.axis or known.dialect.ordinate)
        return len(used) == 2 or (len(used) < len(known.names) and (headed or as_trained))

    def __init__(self, file: TableFile) -> None:
        super().__init__(file)
        self.blocks: list[Block] = []  # as they were last read

    def read(self, verbatim: bool = False) -> Piece:
        name = self.source.stored.name if isinstance(self.source.stored, Path) else "-"
        spectra = [replace(one, names={"file": name} | one.names) for one in self.spectra()]
        return tabulate(spectra, self.log)

    def spectra(self) -> list[Spectrum]:
        self.blocks = read_blocks(self.file, self.log) or [whole_table(self.file)]
        return spectra_of(curves_in(self.blocks, self.log), stated_headings(self.blocks[0].heading))


def curves_in(blocks: list[Block], log: Log) -> list[Curve]:
    """Choose the curves to read among the columns of some blocks."""
    curves = []
    for number, block in enumerate(blocks, 1):
        if len(block.traces) < 2:
            raise _no_spectrum(block)
        titles = block.heading.titles
        title = " ".join(filled(titles[-1])) if titles else f"block {number}"
        curves += curves_of(block.traces, log, title if blocks[1:] else "")
    chosen = chosen_curves(curves, log)
    tell_choice(chosen, curves, log)
    return [one._replace(picked=len(chosen) == 1 < len(curves)) for one in chosen]


def spectra_of(curves: list[Curve], stated: Headings) -> list[Spectrum]:
    return [one.spectrum({"spectrum": one.name} if curves[1:] else {}, stated) for one in curves]


def stated_headings(heading: Heading) -> Headings:
    """Find the units among the settings, or in a line of names that its spaces have split."""
    lines = [" ".join(filled(row)) for row in heading.titles]
    matches = (own for one in STATED for own in re.finditer(f"(?im){one}", "\n".join(lines)))
    found = {key: text for own in matches for key, text in own.groupdict().items()}
    last = lines[-1] if lines and not any(heading.names) else ""
    both = last if not re.search(r"[:=]|\d\d", last) and axis_meaning(last).units else ""
    axis, ordinate = found.get("x", both), found.get("y", both)
    return Headings(
        axis if axis_meaning(axis).units else "",
        ordinate if ordinate_meaning(ordinate).units else "",
    )


def _no_spectrum(block: Block) -> CeptronError:
    words = next((one for one in block.cells if one.dtype == pl.String and one.count()), None)
    cause = "It has an axis, but no values." if block.traces else "It has no numbers."
    if words is not None:
        cause = f"It holds {listing(words.drop_nulls().head(1))}, where a spectrum has numbers."
    return CeptronError(cause, NO_SPECTRUM, "no spectrum")


def used_columns(rows: list[Row]) -> list[int]:
    """List the positions at which any of some rows has a cell."""
    return sorted({at for row in rows for at, cell in enumerate(row) if cell.strip()})


def read_blocks(
    file: TableFile, log: Log, most: int | None = None, ragged: bool = False
) -> list[Block]:
    """Read the blocks of numbers in a file, or in its first lines. Only `ragged` rows may be short.

    There are none if the user states a header, and so makes it a plain table.
    """
    options = log.options
    lines = list(islice((most and file.top) or file.lines(), options.skip, None))[:most]
    if options.footer and most is None:
        ends = [at for at, line in enumerate(lines) if filled(line.cells)]
        lines = lines[: ends[-options.footer :][0]] if ends else []
    rows = [line.cells for line in lines]
    stated = any(one is not None for one in (options.header, options.header_rows, options.units))
    if (stated and not ragged) or not (spans := find_blocks(rows, log)):
        return []
    blocks, end = [], 0
    for span in spans:
        used = used_columns(rows[span.start : span.stop])
        cells = _typed(lines[span.start : span.stop], used[-1] + 1, ragged, log)
        heading = heading_of(rows[end : span.start], used)
        numbers = range(lines[span.start].number, lines[span[-1]].number + 1)
        blocks.append(Block(_traces(cells[:, used], heading, used), heading, numbers, cells))
        end = span.stop
    _tell_passed("title", blocks[0].heading.titles, log, "skip")
    _tell_passed("footer", [row for row in rows[end:] if filled(row)], log, "footer")
    return blocks


def _tell_passed(matter: str, rows: list[Row], log: Log, option: str) -> None:
    outcome = "none"
    if rows:
        outcome = f"passed over {count(len(rows), 'row')}, from {shorten(filled(rows[0])[0])!r}"
    overrides: dict[str, Any] = {option: ...}
    log.decide(matter, outcome, bool(rows) and getattr(log.options, option) is None, **overrides)


def _typed(lines: list[Line], width: int, ragged: bool, log: Log) -> pl.DataFrame:
    """Read lines of data as any table's are, below a header that numbers the columns."""
    plain = {"skip": 0, "header": None, "header_rows": 1, "units": False, "footer": 0}
    cells = {"missing": log.missing, "categorical": (), "numeric": ()}
    options = replace(log.options, **plain, **cells)  # type: ignore[arg-type]
    own = replace(log, options=options, known=None, keys=(), decisions={}, dialect=Dialect())
    rows = [Line(at, resized(row, width)) for at, row in lines] if ragged else lines
    header = Line(0, [f"column_{at + 1}" for at in range(width)])
    typed = infer_types(read_grid([header, *rows], own)[0], own)
    log.dialect.decimal = own.dialect.decimal
    return typed


def whole_table(file: TableFile) -> Block:
    """Read a file whose layout is stated, or is no block of numbers, as a plain table."""
    log = file.log
    if (given := file.read().cells).is_empty():
        raise CeptronError(EMPTY)
    cells = infer_types(given, log, file.typed, file.marks)
    units, headed = log.dialect.units, log.dialect.header is not False
    names = [f"{one} ({units[one]})" if one in units else one * headed for one in cells.columns]
    return Block(_traces(cells, Heading(names, []), list(range(cells.width))), cells=cells)


def _traces(cells: pl.DataFrame, heading: Heading, positions: list[int]) -> list[Trace]:
    """Keep the columns of numbers. A few words among those are a fault."""
    traces = []
    for column, name, at in zip(cells, heading.names, positions, strict=True):
        if column.dtype == pl.String:
            words = column.filter(column.cast(pl.Float64, strict=False).is_null()).drop_nulls()
            if 0 < 2 * len(words) <= column.count():
                held = listing(words.head(1))
                cause = f"Its column {name or at + 1!r} holds {held}, where a spectrum has numbers."
                raise CeptronError(cause, NO_SPECTRUM, "no spectrum")
        elif column.dtype.is_numeric() and column.count():
            traces.append(Trace(name, np.array(column.cast(pl.Float64), float), at + 1))
    return traces
