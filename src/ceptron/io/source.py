"""The bytes of a file or of standard input, unzipped, and their text."""

import codecs
import gzip
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import polars as pl

from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike, read_bytes
from ceptron.io.options import Log

HEAD_BYTES = 1 << 20
HEAD_LINES = 40  # at least, however wide the table
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
GZIP_SIGNATURE = b"\x1f\x8b"
COMPRESSION = 4  # about how many bytes of text a compressed byte stands for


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
            f"It cannot be read as {what}: {cause}. Save it again, or state --format."
        ) from error


def decode(data: bytes, log: Log) -> str:
    import chardet

    options = log.options
    data = data.rstrip(b"\x1a")  # DOS ends a file with Ctrl-Z
    encoding = options.encoding or (
        chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)["encoding"]
        or "utf-8"
    )
    with suppress(UnicodeError):
        text = data.decode(encoding, "replace" if options.skip_bad_lines else "strict")
        if options.skip_bad_lines or "\0" not in text[:4096]:
            log.decide("encoding", codecs.lookup(encoding).name, "--encoding")
            return text.lstrip("\ufeff").rstrip("\x1a")
    raise CeptronError(
        f"It is not text in {options.encoding or 'UTF-8, UTF-16 or Windows-1252'}. Save it as CSV "
        "in UTF-8, or state --encoding. If only some lines are garbled, --skip-bad-lines leaves "
        "them out."
    )


def lines_of(text: str) -> io.StringIO:
    """Any kind of line end will do."""
    return io.StringIO(text, newline=None)


class Head(NamedTuple):
    """The first lines of a text file."""

    text: str
    complete: bool  # they are all that it has
    divisible: bool  # the file can be cut into lines before it is decoded


class Source:
    """A file, or standard input if the path is "-". What cannot be read twice is held in memory."""

    def __init__(self, path: PathLike, log: Log) -> None:
        self.log = log
        self.name = str(Path(path))
        self.stored: Path | bytes
        if os.fspath(path) == "-":
            self.name = "Standard input"
            self.stored = sys.stdin.buffer.read()
        else:
            self.stored = Path(path).absolute() if os.path.isfile(path) else read_bytes(path)
        start = self.stored if isinstance(self.stored, bytes) else read_bytes(path, 2)
        self.zipped = start.startswith(GZIP_SIGNATURE)

    @property
    def plain_path(self) -> Path | None:
        """Where another library can read the content for itself, if anywhere."""
        return None if self.zipped or isinstance(self.stored, bytes) else self.stored

    @property
    def size(self) -> int:
        """Of the content, roughly."""
        size = len(self.stored) if isinstance(self.stored, bytes) else self.stored.stat().st_size
        return COMPRESSION * size if self.zipped else size

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        file = io.BytesIO(self.stored) if isinstance(self.stored, bytes) else self.stored.open("rb")
        with file, parsing("gzip" if self.zipped else "a file"):
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if self.zipped else file

    def read(self, most: int = -1) -> bytes:
        with self.open() as file:
            return file.read(most)

    @cached_property
    def head(self) -> Head:
        """All of the text if it is short, is UTF-16, or ends its lines as old Macs did."""
        with self.open() as file:
            data = file.read(HEAD_BYTES)
            lacking = HEAD_LINES + (self.log.options.skip or 0) - data.count(b"\n")
            data += b"".join(islice(file, max(1, lacking)))
            divisible = b"\0" not in data and (
                b"\r" not in data or data.count(b"\r") == data.count(b"\r\n")
            )
            if not divisible:
                data += file.read()
            complete = not file.read(1)
        return Head(decode(data, self.log), complete, divisible)

    def text(self) -> str:
        return self.head.text if self.head.complete else decode(self.read(), self.log)
