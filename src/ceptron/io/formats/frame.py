"""A table in memory: of polars, pandas or Arrow, or a matrix."""

import polars as pl

from ceptron.data.sources import Columns, Tabular
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.names import unique_names
from ceptron.io.options import Log


class Frame(TableFile):
    """A table whose text is typed as a file's is. Any index of pandas is left out."""

    typed = False

    def __init__(self, table: Tabular, log: Log) -> None:
        self.check_options(log.options, "a table in memory")
        self.table, self.log = table, log

    def read(self, verbatim: bool = False) -> Piece:
        if isinstance(self.table, pl.DataFrame | pl.LazyFrame):
            return Piece(self.table.lazy().collect())
        given = Columns(self.table)
        names = unique_names(given.names or [""] * given.source.shape[1], self.log)
        return Piece(
            pl.DataFrame([pl.Series(name, given.column(at)) for at, name in enumerate(names)])
        )
