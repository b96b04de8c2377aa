"""The bytes of a file or of standard input, unzipped, and their text."""

import codecs
import gzip
import io
import os
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import polars as pl

from ceptron.base import limits
from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike
from ceptron.base.remedies import remedy
from ceptron.io.encodings import PROBED_BYTES, encoding_of, telling_word
from ceptron.io.options import Log

HEAD_BYTES = 1 << 20  # bounds the work of describing a file; a smaller one is read at once
HEAD_LINES = 40  # at least, however wide the table
GZIP_SIGNATURE = b"\x1f\x8b"
BLOCK_BYTES = 1 << 23  # enough for the calls to cost nothing, and less than the longest line
SPOOLED_BYTES = 1 << 26  # of a pipe, that need no temporary file
LONG_LINE = (
    f"One of its lines is past the limit of {limits.LINE_BYTES // 10**6} MB. Check that it is a "
    "table, with a line for each row."
)
_WITHIN_LETTERS = bytes(range(128, 256))  # of UTF-8


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Translate a library's own errors for a damaged file."""
    try:
        yield
    except CeptronError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise CeptronError(
            f"It cannot be read as {what}: {cause}.",
            remedy("Save it again, or state {format}.", format=...),
            "damaged file",
        ) from error


def lines_of(text: str) -> io.StringIO:
    """Split text at any kind of line end."""
    return io.StringIO(text, newline=None)


def line_blocks(file: BinaryIO, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """Yield whole lines, about `size` bytes at a time, which must be less than a line's limit."""
    while block := file.read(size):
        begun = len(block) - block.rfind(b"\n") - 1
        rest = file.readline(limits.LINE_BYTES + 1)
        if begun + len(rest) > limits.LINE_BYTES:
            raise CeptronError(LONG_LINE)
        yield block + rest


class Head(NamedTuple):
    """The first lines of a text file."""

    text: str
    complete: bool  # they are all that it has
    divisible: bool  # the file can be cut into lines before it is decoded
    cut: bool = False  # the last of them goes on past the limit


class _Unzipped(io.RawIOBase):
    """A gzip stream that stops as soon as it has outgrown the bytes that it came from."""

    def __init__(self, packed: BinaryIO) -> None:
        self.packed, self.content = packed, gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self.content.readinto(memoryview(buffer)[:BLOCK_BYTES])
        limits.enforce_unpacked(self.content.tell(), self.packed.tell(), held=False)
        return size


def _held(file: BinaryIO) -> bytes:
    """Read all of a pipe. It waits on disk, so that an endless one is refused in little memory."""
    with tempfile.SpooledTemporaryFile(SPOOLED_BYTES) as spool:
        while block := file.read(BLOCK_BYTES):
            limits.enforce_unpacked(size := spool.tell() + len(block), size)
            spool.write(block)
        spool.seek(0)
        return spool.read()


class Source:
    """A file, or standard input if the path is "-". What cannot be read twice is held in memory."""

    def __init__(self, path: PathLike, log: Log) -> None:
        self.log, self.encoding = log, log.options.encoding  # None while all has been ASCII
        self.stored: Path | bytes = Path(path).absolute()
        try:
            if os.fspath(path) == "-":
                self.stored = _held(sys.stdin.buffer)
            else:
                with open(path, "rb") as file:
                    self.stored = self.stored if os.path.isfile(path) else _held(file)
        except OSError as error:
            raise CeptronError(
                f"It cannot be opened: {error.strerror}. Check the name and the folder."
            ) from error
        with self._stored() as stored:
            self.zipped = stored.read(2) == GZIP_SIGNATURE

    @property
    def plain_path(self) -> Path | None:
        """Where another library can read the content for itself, if anywhere."""
        return None if self.zipped or isinstance(self.stored, bytes) else self.stored

    @property
    def stored_size(self) -> int:
        return len(self.stored) if isinstance(self.stored, bytes) else self.stored.stat().st_size

    @cached_property
    def size(self) -> int:
        """The bytes of the content, estimated from its start if that is long and zipped."""
        if not self.zipped:
            return self.stored_size
        size = 0
        with self._stored() as packed, parsing("gzip"):
            file = _Unzipped(packed)
            while block := file.read(BLOCK_BYTES):
                size += len(block)
                if BLOCK_BYTES < size <= limits.EXPANSION * packed.tell():
                    return size * self.stored_size // packed.tell()
        return size

    def _stored(self) -> BinaryIO:
        return io.BytesIO(self.stored) if isinstance(self.stored, bytes) else self.stored.open("rb")

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with self._stored() as file, parsing("gzip" if self.zipped else "a file"):
            yield io.BufferedReader(_Unzipped(file)) if self.zipped else file

    def read(self, most: int = -1) -> bytes:
        if self.zipped and most < 0:
            self._measure()
        with self.open() as file:
            return file.read(most)

    def _measure(self) -> None:
        """Check its size before all is unzipped into memory, so that a refusal takes none."""
        limits.enforce_unpacked(self.size, self.size)
        with self.open() as file:
            for size in accumulate(map(len, iter(partial(file.read, BLOCK_BYTES), b""))):
                limits.enforce_unpacked(size, size)

    def decode(self, data: bytes) -> str:
        """Decode some of the content, as is stated or as its first part that is not ASCII shows."""
        log, lenient = self.log, self.log.options.skip_bad_lines
        data = data.rstrip(b"\x1a")  # DOS ends a file with Ctrl-Z
        encoding = self.encoding or encoding_of(data, log.trained.encoding)
        with suppress(UnicodeError):
            text = data.decode(encoding, "replace" if lenient else "strict")
            if lenient or "\0" not in text[:PROBED_BYTES]:
                self._note_encoding(codecs.lookup(encoding).name, text)
                return text.lstrip("\ufeff").rstrip("\x1a")
        raise CeptronError(
            f"It is not text in {self.encoding or 'Unicode or a common code page'}.",
            remedy(
                "Save it as CSV in UTF-8, or state {encoding}. If only some lines are garbled, "
                "{skip_bad_lines} leaves them out.",
                encoding=...,
                skip_bad_lines=True,
            ),
            "bad encoding",
        )

    def _note_encoding(self, name: str, text: str) -> None:
        log, code_page = self.log, not name.startswith("utf")
        if code_page and not self.encoding:
            outcome = f"read as {name}, which gives {telling_word(text)!r}"
            log.decide("encoding", outcome, notice=True, encoding=...)
        log.decide("encoding", name, encoding=...)
        log.dialect.encoding = name if code_page else None
        if name != "utf-8" or not text.isascii():
            self.encoding = name

    @cached_property
    def head(self) -> Head:
        """The first lines; or all, if it is short, is UTF-16, or ends its lines as old Macs did."""
        with self.open() as file:
            parts = [file.read(HEAD_BYTES)]
            lacking = HEAD_LINES + (self.log.options.skip or 0) - parts[0].count(b"\n")
            for _ in range(max(1, lacking)):
                parts.append(line := file.readline(limits.LINE_BYTES))
                if not line.endswith(b"\n"):
                    break
            if len(line) == limits.LINE_BYTES and b"\n" not in line and b"\r" not in line:
                start = self.decode(parts[0].rstrip(_WITHIN_LETTERS))
                return Head(start, complete=False, divisible=False, cut=True)
            data, complete = b"".join(parts), not file.read(1)
        divisible = b"\0" not in data and (
            b"\r" not in data or data.count(b"\r") == data.count(b"\r\n")
        )
        if not divisible and not complete:
            data, complete = self.read(), True
        return Head(self.decode(data), complete, divisible)

    def text(self, long_lines: bool = False) -> str:
        """Decode all of the content. Only with `long_lines` may a line be past the limit."""
        if self.head.complete:
            return self.head.text
        if self.zipped:
            self._measure()
        if not long_lines:
            with self.open() as file:
                deque(line_blocks(file), maxlen=0)
        with self.open() as file:
            data = file.read()
        return self.decode(data)
