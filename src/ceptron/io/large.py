"""Reading a large text or Parquet file in pieces, with the same result as reading it whole."""

import gzip
import io
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike, read_bytes
from ceptron.data import text
from ceptron.data.schema import Schema
from ceptron.data.streams import lazy_pieces
from ceptron.io import delimited, formats, numbers
from ceptron.io.direct import Plan, is_rectangular, plan_reading, with_integers, without_empty_rows
from ceptron.io.options import Log, ReadOptions
from ceptron.io.read import (
    HEAD_BYTES,
    Reading,
    declare_format,
    decode,
    name_columns,
    read_file,
    settled,
    text_format,
)

PIECE_BYTES = 1 << 24
PREDICTION_BYTES = 1 << 22  # of text; a larger file is predicted piece by piece
TAIL_LINES = 60  # the end of a file, where a footer may be, is read closely
PACKING = {
    "text": 1,
    "gzip": 4,
    "parquet": 4,
}  # about how many bytes of text one byte of the file stands for


@dataclass(frozen=True)
class Piece:
    cells: pl.DataFrame  # named, with only the plain numbers parsed
    original: pl.DataFrame | None = None  # as the file spells them


@dataclass(frozen=True)
class ParquetFile:
    path: PathLike
    log: Log

    @property
    def columns(self) -> list[str]:
        return pl.scan_parquet(os.fspath(self.path), glob=False).collect_schema().names()

    def pieces(self, verbatim: bool = False) -> Iterator[Piece]:
        return map(Piece, lazy_pieces(pl.scan_parquet(os.fspath(self.path), glob=False)))

    def sample_pieces(self) -> Iterator[pl.DataFrame]:
        return (piece.cells for piece in self.pieces())

    def settle(self, piece: Piece, log: Log) -> Reading:
        return settled(piece.cells, log, typed=True)


@dataclass(frozen=True)
class TextFile:
    path: PathLike
    log: Log
    zipped: bool
    plan: Plan
    names: dict[str, str]  # of the columns that are kept, by position

    @property
    def columns(self) -> list[str]:
        return list(self.names.values())

    def _chunks(self) -> Iterator[tuple[int, bytes, bool]]:
        """(the number of its first line, whole rows, whether they are the last)"""
        with (
            formats.parsing("gzip" if self.zipped else "text"),
            (gzip.open if self.zipped else open)(self.path, "rb") as file,
        ):
            line, data = 1 + len(list(islice(file, self.plan.skip))), b""
            tail = TAIL_LINES + (self.log.options.footer or 0)
            while more := file.read(PIECE_BYTES):
                data, end = data + more, len(data) + len(more)
                for passed in range(
                    tail + 50
                ):  # further back, if that line break lies within quotation marks
                    end = max(data.rfind(b"\n", 0, end), 0)
                    if passed >= tail and (b'"' not in data or data.count(b'"', 0, end) % 2 == 0):
                        break
                if end:
                    yield line, data[: end + 1], False
                    line, data = line + data.count(b"\n", 0, end + 1), data[end + 1 :]
            yield line, data, True

    def pieces(self, verbatim: bool = False) -> Iterator[Piece]:
        for line, data, last in self._chunks():
            if not data.isascii():
                data = decode(data, Log(self.log.options)).encode()
            data = data.removeprefix(b"\xef\xbb\xbf")
            cells = None if last else self._quickly(data, self.plan)
            original = (
                self._quickly(data, self.plan.as_text()) if verbatim and cells is not None else None
            )
            if cells is None:
                rows = delimited.split(
                    io.StringIO(data.decode().rstrip("\x1a"), newline=None),
                    self.plan.separator,
                    first=line,
                )
                cells = original = delimited.body(rows, self.plan.layout, self.log, ends=last)
            if cells.height:
                yield Piece(
                    self._named(cells),
                    self._named(original) if verbatim and original is not None else None,
                )

    def _quickly(self, data: bytes, plan: Plan) -> pl.DataFrame | None:
        """None if these rows need closer reading."""
        header = plan.layout.header
        if not self.plan.regular or data.startswith(b"#") or b"\n#" in data:
            return None
        if (frame := plan.read(data)) is None:
            return None
        if frame[:, -1].has_nulls() and not is_rectangular(
            io.BytesIO(data), plan.separator, frame.width
        ):
            return None
        if (
            header
            and set(self.plan.schema.values()) == {pl.String}
            and (frame[:, 0] == header[0]).any()
        ):
            return None
        return without_empty_rows(frame)

    def _named(self, cells: pl.DataFrame) -> pl.DataFrame:
        for column in cells.drop(*self.names):
            if text.tidy(column.cast(pl.String)).count():
                raise CeptronError(
                    f"Column {int(column.name) + 1} has no name, and no cells near the top. "
                    "Name it."
                )
        return cells.select(*self.names).rename(self.names)

    def sample_pieces(self) -> Iterator[pl.DataFrame]:
        """With the same types throughout.

        A word among numbers is a blank here, and an error when the rows are used.
        """
        numeric = [name for at, name in self.names.items() if self.plan.schema[at] != pl.String]
        for piece in self.pieces():
            words = (piece.cells[name] for name in numeric if piece.cells[name].dtype == pl.String)
            mark = "," if self.plan.comma else "."
            yield piece.cells.with_columns(
                numbers.parse(text.tidy(column), mark).alias(column.name) for column in words
            )

    def settle(self, piece: Piece, log: Log) -> Reading:
        log.habits |= {
            key: value for key, value in self.log.habits.items() if key not in log.habits
        }
        whole = [self.names[at] for at in self.plan.whole if at in self.names]
        reading = settled(with_integers(piece.cells, whole), log)
        return reading if piece.original is None else replace(reading, original=piece.original)


LargeFile = ParquetFile | TextFile


def readings(
    path: PathLike, options: ReadOptions, known: Schema, verbatim: bool
) -> Iterator[Reading]:
    """A file to predict, in one piece or in many."""
    if (large := open_large(path, Log(options, known), PREDICTION_BYTES)) is None:
        yield read_file(path, options, known, verbatim)
        return
    try:
        for piece in large.pieces(verbatim):
            yield large.settle(piece, Log(options, known, notices=list(large.log.notices)))
    except CeptronError as error:
        raise CeptronError(f"{path}: {error}") from error


def open_large(path: PathLike, log: Log, least_bytes: int) -> LargeFile | None:
    """None if the file is smaller than that much text, or of a kind that can only be read whole."""
    if not os.path.isfile(path):
        return None
    start = read_bytes(path, HEAD_BYTES)
    kind = "parquet" if start[:4] == b"PAR1" else "gzip" if start[:2] == b"\x1f\x8b" else "text"
    size = os.path.getsize(path) * PACKING[kind]
    with suppress(
        CeptronError, OSError, EOFError, pl.exceptions.PolarsError
    ):  # reading it whole will name the fault
        if kind == "parquet":
            frame = pl.scan_parquet(os.fspath(path), glob=False)
            size = max(
                size, 8 * frame.select(pl.len()).collect().item() * len(frame.collect_schema())
            )
            return (
                ParquetFile(path, log)
                if size >= least_bytes and declare_format(kind, log) == kind
                else None
            )
        if size >= least_bytes:
            return _open_text(path, log, kind == "gzip")
    return None


def _open_text(path: PathLike, log: Log, zipped: bool) -> TextFile | None:
    with (gzip.open if zipped else open)(path, "rb") as file:
        start = file.read(HEAD_BYTES)
        if b"\n" in start:  # the rest of that line, and enough lines even of a wide table
            start += b"".join(islice(file, max(1, 100 - start.count(b"\n"))))
    if b"\n" not in start or b"\0" in start or start.count(b"\r") > start.count(b"\r\n"):
        return None
    head = decode(start, log)
    if (
        declare_format(text_format(head), log) != "text"
        or (found := plan_reading(head, log)) is None
    ):
        return None
    plan, sample = found
    return TextFile(path, log, zipped, plan, name_columns(sample, plan.layout, log))
