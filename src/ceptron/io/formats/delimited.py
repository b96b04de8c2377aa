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
from typing import BinaryIO

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice
from ceptron.base.remedies import remedy
from ceptron.data import numbers
from ceptron.data.schema import DecimalMark
from ceptron.data.text import BLANK_WORDS, Text
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.layout.body import is_footer, read_body
from ceptron.io.layout.rows import Line, is_value
from ceptron.io.layout.separators import MOST_QUOTED_LINES, separated, split
from ceptron.io.layout.start import find_layout
from ceptron.io.names import columns_among, name_columns, with_names
from ceptron.io.options import LAYOUT_OPTIONS
from ceptron.io.plain import find_plain_numbers
from ceptron.io.source import BLOCK_BYTES, LONG_LINE, Source, decode, line_blocks, lines_of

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
        rows = list(islice(lines, SAMPLE_ROWS + (self.log.options.skip or 0)))
        self.layout = find_layout([row.cells for row in rows], self.log)
        body = rows[self.layout.first :]
        self.lines_above = body[0].number - 1 if body else len(head)
        # polars knows neither runs of spaces nor spaces before a quotation mark.
        padded = self.separator == " " or f"{self.separator} " in head
        self.lenient = bool(self.log.options.skip_bad_lines)
        self.regular = self.separator.isascii() and not padded and not self.lenient
        self.decimal: DecimalMark | None = None  # of the plain numbers
        self.names: dict[str, str] = {}  # by position; empty if the head cannot tell
        self.plain: dict[str, numbers.Style] = {}  # by position; the columns that polars parses
        self.notices: list[Notice] = []  # about those names
        if len(rows) > LEAST_SAMPLE_ROWS:
            self._find_plain_numbers(body[:-1])  # a fault in the head is found before the rest

    @classmethod
    def lines(cls, source: Source) -> Iterator[Line]:
        return separated(lines_of(source.text()), source.log)[1]

    def _find_plain_numbers(self, rows: list[Line]) -> None:
        log = self.log.scratch()
        sample = read_body(rows, self.layout, log.scratch())  # whose notices the whole file repeats
        names = name_columns(sample, self.layout, log)
        keys = columns_among(list(names.values()), log.keys)
        plain = find_plain_numbers(sample := with_names(sample, names), log, keys)
        # Only the whole of a column shows whether it has 1.10 beside 1.1.
        styles = {
            name: found.style
            for name, found in plain.items()
            if not (found.dotted and _may_be_codes(sample[name], found.values))
        }
        shown = {style for style in styles.values() if style != "whole"}
        decimal = shown.pop() if len(shown) == 1 else log.options.decimal
        usable: set[numbers.Style | None] = {decimal}
        # Unless the mark is a point, 1.234 further down a column of whole numbers may be 1234.
        if decimal == "." or (not decimal and not shown and self.separator == ","):
            usable.add("whole")
        self.plain = {
            at: styles[name] for at, name in names.items() if styles.get(name, "") in usable
        }
        self.decimal = decimal
        self.marks = {
            name: style for name, style in styles.items() if style == decimal and style != "whole"
        }
        self.names = names
        self.notices = log.notices

    def read(self, verbatim: bool = False) -> Piece:
        large = not self.source.head.complete
        is_utf8 = self.log.decisions["encoding"].outcome in ("utf-8", "utf-8-sig")
        path = self.source.plain_path if large and is_utf8 else None
        chunk = Chunk(path or self.source.text().encode(), skip=self.lines_above)
        piece = self._split(chunk, verbatim, quickly=large)
        return _named(piece, name_columns(piece.cells, self.layout, self.log))

    def streams(self, least_bytes: int) -> bool:
        large = self.source.size >= least_bytes
        return large and self.source.head.divisible and bool(self.names)

    @property
    def columns(self) -> list[str]:
        return list(self.names.values())

    def pieces(self, verbatim: bool = False) -> Iterator[Piece]:
        self.log.notices += self.notices
        for chunk in self._chunks():
            piece = self._split(chunk, verbatim)
            for column in piece.cells:
                if column.name not in self.names and Text.of(column).words:
                    raise CeptronError(
                        f"Column {int(column.name) + 1} has no name, and no cells near the top. "
                        "Name it."
                    )
            if piece.cells.height:
                yield _named(piece, self.names)

    def uniform_pieces(self) -> Iterator[pl.DataFrame]:
        """Make a word among numbers a blank. It is an error when the rows are used."""
        stated = columns_among(self.columns, self.log.options.numeric)
        for piece in self.pieces():
            columns = dict(zip(self.names, piece.cells, strict=True))
            for at, style in self.plain.items():
                if columns[at].dtype == pl.String:
                    text = Text.of(columns[at])
                    if text.filled.are_codes and self.names[at] not in stated:
                        raise CeptronError(
                            f"Column {self.names[at]!r} starts with plain numbers, but further "
                            "down some have a leading zero, as codes do.",
                            remedy(
                                "Say which they are, with {categorical} or {numeric}.",
                                categorical=[self.names[at]],
                                numeric=[self.names[at]],
                            ),
                            "leading zeros",
                            column=self.names[at],
                        )
                    values = text.by_row(numbers.parse_text(text, self.decimal or "."))
                    column = pl.Series(self.names[at], values, nan_to_null=True)
                    columns[at] = numbers.narrow(column, style)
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
        return data if data.isascii() else decode(data, self.log.scratch()).encode()

    def _split(self, chunk: Chunk, verbatim: bool, quickly: bool = True) -> Piece:
        if quickly and self.regular and self._has_full_lines(chunk):
            cells = self._split_regular(chunk, self.plain)
            if cells is not None:
                return Piece(cells, self._split_regular(chunk, {}) if verbatim else None)
        text = self.source.text() if isinstance(chunk.content, Path) else chunk.content.decode()
        lines = islice(lines_of(text), chunk.skip, None)
        rows = split(lines, self.separator, chunk.first_line + chunk.skip, self.lenient)
        return Piece(read_body(rows, self.layout, self.log, chunk.last))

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
            height, frame = frame.height, _without_empty_rows(frame)
            if self._count_empty_lines(chunk) != height - frame.height:
                return None
            # Below a gap, the numbers of another table's header would pass for data.
            if height > frame.height and any(map(is_value, self.layout.names)):
                return None
        if chunk.last:
            if self.log.options.footer or frame.is_empty():
                return None
            last_row = ["" if cell is None else str(cell) for cell in frame.row(-1)]
            if is_footer(last_row, frame.width):
                return None
            self.log.decide("footer", "none", footer=...)
        return pl.DataFrame([numbers.narrow(one, plain.get(one.name, ".")) for one in frame])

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
                    decimal_comma=self.decimal == ",",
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


def _may_be_codes(cells: pl.Series, values: pl.Series) -> bool:
    rows = zip(cells.to_list(), values.to_list(), strict=True)
    return numbers.are_dotted_counts(cell for cell, value in rows if value is not None)


def _blanks(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return column.str.strip_chars().fill_null("") == ""
    return column.is_null()


def _without_empty_rows(frame: pl.DataFrame) -> pl.DataFrame:
    empty = pl.repeat(True, frame.height, eager=True)
    for column in frame:
        if not (empty := empty & _blanks(column)).any():
            return frame
    return frame.filter(~empty)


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
