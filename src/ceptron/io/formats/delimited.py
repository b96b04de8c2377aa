"""Rows of text: CSV, TSV, and columns separated by spaces.

The head of the file describes it: its separator, its layout, and which columns are plain numbers.
The rows are then read in chunks, of which a file that is read whole has one. polars splits a
regular chunk, and the csv module any other.
"""

import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl

from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError, Notice
from ceptron.base.remedies import remedy
from ceptron.data import numbers
from ceptron.data.schema import DecimalMark
from ceptron.data.text import BLANK_WORDS, Text
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.infer import numbers_in_piece
from ceptron.io.layout.body import read_body, without_closing
from ceptron.io.layout.rows import Line, is_value
from ceptron.io.layout.separators import MOST_QUOTED_LINES, separated, split
from ceptron.io.layout.start import Layout, find_layout
from ceptron.io.layout.tally import Tally
from ceptron.io.names import columns_among, name_columns, with_names
from ceptron.io.options import LAYOUT_OPTIONS, Log
from ceptron.io.plain import find_plain_numbers
from ceptron.io.source import BLOCK_BYTES, LONG_LINE, Source, line_blocks, lines_of

SAMPLE_ROWS = 500  # that show which columns are plain numbers
LEAST_SAMPLE_ROWS = 20  # fewer show too little, and such a file is read whole
PIECE_BYTES = BLOCK_BYTES
TAIL_LINES = 60  # the last chunk has at least these, and so all of any footer
_QUOTED = re.compile(rb'"[^"]*"')


@dataclass(frozen=True)
class Chunk:
    """Whole lines of the file."""

    content: bytes | Path  # UTF-8, or the file itself
    first_line: int = 1
    skip: int = 0  # lines at its start that are no rows
    last: bool = True

    @contextmanager
    def rows(self) -> Iterator[BinaryIO]:
        content = self.content
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
            deque(islice(file, self.skip), maxlen=0)
            yield file


class Sample(NamedTuple):
    """What the first rows show of the columns."""

    names: dict[str, str]  # by position; empty if they cannot tell
    plain: dict[str, numbers.Style]  # by position; the columns that polars parses
    decimal: DecimalMark | None  # of those
    marks: dict[str, DecimalMark]  # the same, by name
    notices: list[Notice]  # about the names
    units: dict[str, str]  # by name


class Delimited(TableFile):
    options = ("separator", "encoding", *LAYOUT_OPTIONS)
    typed = False

    @staticmethod
    def recognises(source: Source) -> bool:
        return True

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        if source.head.cut:
            raise CeptronError(LONG_LINE)
        head = source.head.text
        self.separator, lines = separated(lines_of(head), self.log)
        self._top = list(islice(lines, SAMPLE_ROWS + (self.log.options.skip or 0)))
        # polars knows neither runs of spaces nor spaces before a quotation mark.
        padded = self.separator == " " or f"{self.separator} " in head
        self.lenient = bool(self.log.options.skip_bad_lines)
        self.regular = self.separator.isascii() and not padded and not self.lenient

    @property
    def top(self) -> list[Line]:
        return self._top

    def lines(self) -> Iterator[Line]:
        return separated(lines_of(self.source.text()), self.log)[1]

    @cached_property
    def layout(self) -> Layout:
        return find_layout([row.cells for row in self.top], self.log)

    @property
    def lines_above(self) -> int:
        body = self.top[self.layout.first :]
        return body[0].number - 1 if body else len(self.source.head.text)

    @cached_property
    def sample(self) -> Sample:
        """What the head shows of the columns. A fault in it is found before the rest is read."""
        if len(self.top) <= LEAST_SAMPLE_ROWS:
            return Sample({}, {}, None, {}, [], {})
        return _sample(self.top[self.layout.first : -1], self.layout, self.separator, self.log)

    def read(self, verbatim: bool = False) -> Piece:
        large = not self.source.head.complete
        is_utf8 = self.log.decisions["encoding"].outcome in ("utf-8", "utf-8-sig")
        path = self.source.plain_path if large and is_utf8 else None
        chunk = Chunk(path or self.source.text().encode(), skip=self.lines_above)
        piece = self._split(chunk, verbatim, Tally(len(self.layout.names)), quickly=large)
        return _named(piece, name_columns(piece.cells, self.layout, self.log))

    def streams(self, least_bytes: int) -> bool:
        large = self.source.size >= least_bytes
        return large and self.source.head.divisible and bool(self.sample.names)

    @property
    def columns(self) -> list[str]:
        return list(self.sample.names.values())

    def pieces(self, verbatim: bool = False) -> Iterator[Piece]:
        self.log.notices += self.sample.notices
        self.log.dialect.units = self.sample.units
        earlier = Tally(len(self.layout.names))
        for chunk in self._chunks():
            piece = self._split(chunk, verbatim, earlier)
            for column in piece.cells:
                if column.name not in self.sample.names and Text.of(column).words:
                    raise CeptronError(
                        f"Column {int(column.name) + 1} has no name, and no cells near the top. "
                        "Name it."
                    )
            if piece.cells.height:
                yield _named(piece, self.sample.names)

    def uniform_pieces(self) -> Iterator[pl.DataFrame]:
        """Make a word among numbers a blank. It is an error when the rows are used."""
        names, decimal = self.sample.names, self.sample.decimal or "."
        stated = columns_among(self.columns, self.log.options.numeric)
        for piece in self.pieces():
            columns = dict(zip(names, piece.cells, strict=True))
            for at, style in self.sample.plain.items():
                if columns[at].dtype == pl.String:
                    text, name = Text.of(columns[at]), names[at]
                    if text.filled.are_codes and name not in stated:
                        raise CeptronError(
                            f"Column {name!r} starts with plain numbers, but further down some "
                            "have a leading zero, as codes do.",
                            remedy(
                                "Say which they are, with {categorical} or {numeric}.",
                                categorical=[name],
                                numeric=[name],
                            ),
                            "leading zeros",
                            column=name,
                        )
                    values = numbers_in_piece(name, text, decimal, self.log)
                    columns[at] = numbers.narrow(values, style)
            yield pl.DataFrame(list(columns.values()))

    def _chunks(self) -> Iterator[Chunk]:
        tail = TAIL_LINES + (self.log.options.footer or 0)
        line = 1 + self.lines_above
        data = b""
        with self.source.open() as file:
            deque(islice(file, self.lines_above), maxlen=0)
            for more in line_blocks(file, PIECE_BYTES):
                data += more
                if end := _end_of_rows(data, tail):
                    yield Chunk(self._to_utf8(data[:end]), line, last=False)
                    line += data.count(b"\n", 0, end)
                    data = data[end:]
        yield Chunk(self._to_utf8(data.rstrip(b"\x1a")), line)

    def _to_utf8(self, data: bytes) -> bytes:
        return data if data.isascii() else self.source.decode(data).encode()

    def _split(self, chunk: Chunk, verbatim: bool, earlier: Tally, quickly: bool = True) -> Piece:
        if quickly and self.regular and self._has_full_lines(chunk):
            cells = self._split_regular(chunk, self.sample.plain)
            if cells is not None and not chunk.last:
                earlier.add(cells)
            elif cells is not None:
                cells = without_closing(cells, earlier, self.log) if cells.height else None
            if cells is not None:
                self.marks = self.sample.marks
                original = self._split_regular(chunk, {}) if verbatim else None
                spelled = None if original is None else original[: cells.height]
                return Piece(pl.DataFrame(list(map(self._narrowed, cells))), spelled)
        text = self.source.text() if isinstance(chunk.content, Path) else chunk.content.decode()
        lines = islice(lines_of(text), chunk.skip, None)
        rows = split(lines, self.separator, chunk.first_line + chunk.skip, self.lenient)
        return Piece(read_body(rows, self.layout, self.log, chunk.last, earlier))

    def _narrowed(self, column: pl.Series) -> pl.Series:
        parsed = column.dtype != pl.String
        return numbers.narrow(column, self.sample.plain[column.name]) if parsed else column

    def _has_full_lines(self, chunk: Chunk) -> bool:
        """Tell whether polars may split it, which would pad each of a million empty lines."""
        n_bytes = n_lines = 0
        with chunk.rows() as file:
            for block in line_blocks(file):
                n_bytes += len(block)
                n_lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        return n_lines * len(self.layout.names) <= 2 * n_bytes

    def _misparsed(self, chunk: Chunk, frame: pl.DataFrame, style: numbers.Style) -> bool:
        """Tell whether polars took 007 for a whole number, or a point for a decimal comma.

        It did if the chunk has more of those than the columns of text do.
        """
        start = rf'(?m)(?:^|\x{ord(self.separator):02x})[" ]*'
        pattern = start + r"0\d" if style == "whole" else r"\."
        with chunk.rows() as file:
            blocks = (pl.Series([block.decode("latin-1")]) for block in line_blocks(file))
            found = sum(block.str.count_matches(pattern).sum() for block in blocks)
        texts = (column for column in frame if column.dtype == pl.String)
        return found > 0 and found > sum(one.str.count_matches(pattern).sum() for one in texts)

    def _split_regular(self, chunk: Chunk, plain: dict[str, numbers.Style]) -> pl.DataFrame | None:
        """Split by polars, which parses the `plain` columns too, unless the rows need more care."""
        frame = self._read_csv(chunk, plain)
        if frame is None or self._repeats_header(frame):
            return None
        for style in set(plain.values()) - {"."}:
            if self._misparsed(chunk, frame, style):
                return self._split_regular(
                    chunk, {at: plain[at] for at in plain if plain[at] != style}
                )
        if _blanks(frame.to_series(-1)).any():  # polars pads short rows, and keeps empty ones
            height, empty = frame.height, _empty_rows(frame)
            frame = frame.filter(~empty)
            if self._count_empty_lines(chunk) != height - frame.height:
                return None
            # Below a gap, the numbers of another table's header would pass for data.
            if height > frame.height and any(map(is_value, self.layout.names)):
                return None
            self.log.gaps = sorted(set((~empty).cum_sum().filter(empty)) - {frame.height})
        return frame

    def _read_csv(self, chunk: Chunk, plain: dict[str, numbers.Style]) -> pl.DataFrame | None:
        schema = {at: pl.Float64 if at in plain else pl.String for at in self.layout.positions}
        # Watching for the spellings of a blank slows polars by half, so that is the second try.
        # NA is last, since it may be a code unless it stands among numbers too.
        usual = [
            word for word in BLANK_WORDS if word not in self.log.not_missing
        ] + self.log.missing
        for blanks in (None, [word for word in usual if word != "NA"], usual):
            with suppress(pl.exceptions.PolarsError):
                return pl.read_csv(
                    chunk.content,
                    glob=False,
                    has_header=False,
                    skip_lines=chunk.skip,
                    separator=self.separator,
                    schema=schema,
                    decimal_comma=self.sample.decimal == ",",
                    null_values=blanks,
                )
        return None

    def _repeats_header(self, frame: pl.DataFrame) -> bool:
        """Tell whether the header recurs. A name among plain numbers has stopped polars already."""
        for name, column in zip(next(iter(self.layout.heading), ()), frame, strict=False):
            if name and column.dtype == pl.String:
                return (column == name).any()
        return False

    def _count_empty_lines(self, chunk: Chunk) -> int | None:
        """Count the empty lines, or return None if any other has too few cells."""
        separator = self.separator.encode()
        needed = len(self.layout.names) - 1
        empty = 0
        with chunk.rows() as file:
            for line in file:
                unquoted = _QUOTED.sub(b"-", line) if b'"' in line else line
                if not line.lstrip(separator + b'\r\n" '):
                    empty += 1
                elif unquoted.count(separator) < needed:
                    return None
        return empty


def _sample(rows: list[Line], layout: Layout, separator: str, given: Log) -> Sample:
    log = given.scratch()
    cells = read_body(rows, layout, log.scratch())  # whose notices the whole file repeats
    names = name_columns(cells, layout, log)
    keys = columns_among(list(names.values()), log.keys)
    found = find_plain_numbers(cells := with_names(cells, names), log, keys)
    # Only the whole of a column shows whether it has 1.10 beside 1.1.
    styles = {
        name: one.style
        for name, one in found.items()
        if not (one.dotted and _may_be_codes(cells[name], one.values))
    }
    shown = {style for style in styles.values() if style != "whole"}
    decimal = shown.pop() if len(shown) == 1 else log.options.decimal
    usable: set[numbers.Style | None] = {decimal}
    # Unless the mark is a point, 1.234 further down a column of whole numbers may be 1234.
    if decimal == "." or (not decimal and not shown and separator == ","):
        usable.add("whole")
    plain = {at: styles[name] for at, name in names.items() if styles.get(name, "") in usable}
    marks = {name: own for name, own in styles.items() if own == decimal and own != "whole"}
    return Sample(names, plain, decimal, marks, log.notices, log.dialect.units)


def _may_be_codes(cells: pl.Series, values: pl.Series) -> bool:
    rows = zip(cells.to_list(), values.to_list(), strict=True)
    return numbers.are_dotted_counts(cell for cell, value in rows if value is not None)


def _blanks(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return column.str.strip_chars().fill_null("") == ""
    return column.is_null()


def _empty_rows(frame: pl.DataFrame) -> pl.Series:
    empty = pl.repeat(True, frame.height, eager=True)
    for column in frame:
        if not (empty := empty & _blanks(column)).any():
            break
    return empty


def _end_of_rows(data: bytes, tail: int) -> int:
    """Find where to cut: at least `tail` lines before the end, and outside quotation marks."""
    end = len(data)
    for passed in range(tail + MOST_QUOTED_LINES):
        end = data.rfind(b"\n", 0, end)
        if end < 0 or (passed >= tail and (b'"' not in data or data.count(b'"', 0, end) % 2 == 0)):
            break
    return end + 1


def _named(piece: Piece, names: dict[str, str]) -> Piece:
    original = None if piece.original is None else with_names(piece.original, names)
    return Piece(with_names(piece.cells, names), original)
