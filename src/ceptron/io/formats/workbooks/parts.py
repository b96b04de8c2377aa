"""The XML files within a zipped workbook, parsed as they are unpacked."""

from collections.abc import Iterator
from functools import partial
from xml.parsers import expat
from zipfile import ZipFile

from ceptron.base import limits
from ceptron.base.errors import CeptronError

Attributes = dict[str, str]
BLOCK_BYTES = 1 << 18  # few, since only the top of each sheet is read to choose one


def blocks_of(archive: ZipFile, name: str) -> Iterator[bytes]:
    """Unpack a part of a workbook a block at a time, within the limits."""
    info = archive.getinfo(name)
    limits.enforce_unpacked(info.file_size, info.compress_size)  # zipfile gives no more than that
    untagged = 0
    with archive.open(info) as file:
        for block in iter(partial(file.read, BLOCK_BYTES), b""):
            untagged = 0 if b"<" in block else untagged + len(block)
            if untagged > limits.LINE_BYTES:
                raise CeptronError(
                    f"One of its cells is past the limit of {limits.LINE_BYTES // 10**6} MB. Save "
                    "it again, without that cell."
                )
            yield block


class Part:
    """A parser that builds no tree, so that only what a subclass keeps takes memory."""

    def __init__(self) -> None:
        self.text: list[str] = []  # since a subclass last cleared it

    def start(self, tag: str, attributes: Attributes) -> None:
        pass

    def end(self, tag: str) -> None:
        pass

    def steps(self, archive: ZipFile, name: str) -> Iterator[None]:
        """Parse the file, and pause after each block."""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.CharacterDataHandler = self.text.append
        parser.EntityDeclHandler = _refuse_entity
        for block in blocks_of(archive, name):
            parser.Parse(block)
            yield
        parser.Parse(b"", True)
        yield

    def parse(self, archive: ZipFile, name: str) -> None:
        for _ in self.steps(archive, name):
            pass


def _refuse_entity(*_: object) -> None:
    raise ValueError("it defines XML entities, which could expand without bound")
