"""Parquet."""

from collections.abc import Iterator

import polars as pl

from ceptron.data.streams import lazy_pieces
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.source import COMPRESSION, Source, parsing


class Parquet(TableFile):
    @staticmethod
    def recognises(source: Source) -> bool:
        return source.read(4) == b"PAR1"

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.source.plain_path or self.source.read(), glob=False)

    def read(self, verbatim: bool = False) -> Piece:
        with parsing("Parquet"):
            return Piece(self._scan().collect())

    def streams(self, least_bytes: int) -> bool:
        with parsing("Parquet"):
            table = self._scan()
            cells = table.select(pl.len()).collect().item() * len(table.collect_schema())
        return cells > 0 and max(COMPRESSION * self.source.size, 8 * cells) >= least_bytes

    @property
    def columns(self) -> list[str]:
        return self._scan().collect_schema().names()

    def pieces(self, verbatim: bool = False) -> Iterator[Piece]:
        return map(Piece, lazy_pieces(self._scan()))
