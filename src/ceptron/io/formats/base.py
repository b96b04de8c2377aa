"""What a format provides: named columns of cells, whole or in pieces."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from ceptron.data.schema import DecimalMark
from ceptron.io.formats.grid import spell
from ceptron.io.layout.rows import Line
from ceptron.io.options import LAYOUT_OPTIONS, ReadOptions, conflict
from ceptron.io.source import Source, parsing


@dataclass(frozen=True)
class Piece:
    """Some rows of a table, or all of them, before their types are inferred."""

    cells: pl.DataFrame
    original: pl.DataFrame | None = None  # as the file spells them, if `cells` does not


class TableFile(ABC):
    """A file in one format. Only `recognises` and `read` are needed."""

    options: ClassVar[tuple[str, ...]] = ()  # the fields of `ReadOptions` that are its own
    typed: ClassVar[bool] = True  # it declares the types of its columns, so text is meant as text
    marks: Mapping[str, DecimalMark] = {}  # of the columns of text that it has parsed itself

    def __init__(self, source: Source) -> None:
        self.source = source
        self.log = source.log

    @staticmethod
    def recognises(source: Source) -> bool:
        """Tell whether the content starts as this format does."""
        return False

    @classmethod
    def check_options(cls, options: ReadOptions, name: str) -> None:
        """Refuse the options of other formats. `name` is this one's, for the message."""
        off = dict.fromkeys(("transpose", "skip_bad_lines", "keep_hidden", "takes"), False)
        idle = {"format": name, **off}
        for option in ("format", "sheet", "keep_hidden", "separator", "encoding", *LAYOUT_OPTIONS):
            stated = getattr(options, option)
            if stated not in (None, idle.get(option)) and option not in cls.options:
                raise conflict(
                    f"It is read as {name}, where {{{option}}} has no meaning. Leave that out."
                )

    @abstractmethod
    def read(self, verbatim: bool = False) -> Piece:
        """Read all rows. With `verbatim`, keep the file's own spelling too."""

    def streams(self, least_bytes: int) -> bool:
        """Tell whether the file can be read in pieces, and is as large as that much text."""
        return False

    @property
    def columns(self) -> list[str]:
        """The names of the columns, if those can be had without reading the rows."""
        return []

    @property
    def top(self) -> list[Line]:
        """The first of its `lines`, if the format leaves it open how they are arranged."""
        return []

    def lines(self) -> Iterator[Line]:
        """Yield every row as text, with the names and any titles, for another arrangement."""
        cells = self.read().cells
        yield Line(1, cells.columns)
        with parsing("a table"):  # a date may be beyond Python's range
            rows = cells.rows()
        for number, row in enumerate(rows, 2):
            yield Line(number, list(map(spell, row)))

    def pieces(self, verbatim: bool = False) -> Iterator[Piece]:
        """Yield the same rows as `read` gives, a few at a time."""
        yield self.read(verbatim)

    def uniform_pieces(self) -> Iterator[pl.DataFrame]:
        """Yield pieces in which no column is numbers in one and text in another, for a sample."""
        return (piece.cells for piece in self.pieces())


class Arranged(TableFile):
    """A file of any format, whose lines are no plain table with a row for each sample."""

    typed = False

    def __init__(self, file: TableFile) -> None:
        super().__init__(file.source)
        self.file = file

    @staticmethod
    def suits(file: TableFile) -> bool:
        """Tell whether a file is arranged in this way."""
        return False
