"""Parquet, with what pandas adds to it: an index, periods, and zones that are only an offset."""

import json
import re
from collections.abc import Iterator
from datetime import datetime

import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError, listing
from ceptron.data.streams import lazy_pieces, polars_setting
from ceptron.io.formats.base import Piece, TableFile
from ceptron.io.formats.parquet_sizes import row_group_sizes
from ceptron.io.source import Source, parsing

COMPRESSION = 4  # about how many bytes of text one of Parquet stands for
ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
# A period of pandas counts these from the start of 1970.
_PERIODS = {"Y-DEC": "y", "A-DEC": "y", "Q-DEC": "q", "M": "mo", "W-SUN": "w", "D": "d", "h": "h"}
_PERIODS |= {"H": "h", "min": "m", "T": "m", "s": "s", "S": "s", "ms": "ms", "us": "us"}


class Parquet(TableFile):
    options = ("transpose", "ordinate")

    @staticmethod
    def recognises(source: Source) -> bool:
        return source.read(4) == b"PAR1"

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        content = source.plain_path or source.read()
        with parsing("Parquet"):
            self.groups = row_group_sizes(content)
        limits.enforce_unpacked(max(self.groups, default=0), source.stored_size, held=False)
        with parsing("Parquet"), polars_setting(ANY_ZONE):
            table = pl.scan_parquet(content, glob=False)
            types = table.collect_schema()
            written = json.loads(pl.read_parquet_metadata(content).get("pandas", "{}"))
            index = [name for name in written.get("index_columns", ()) if isinstance(name, str)]
            dates = [one for name in types if (one := _as_dates(name, types[name])) is not None]
            self.names = self._arranged(types.names(), index)
            self.table = table.with_columns(dates) if dates else table
            if self.names != types.names():
                self.table = self.table.select(pl.selectors.by_name(self.names))

    def _arranged(self, names: list[str], index: list[str]) -> list[str]:
        """Put an index first, as naming the rows, or leave it out if it has no name."""
        used = set(
            self.log.known.names if self.log.known else ()
        )  # a model may have it as an input
        unnamed = [name for name in names if _UNNAMED_INDEX.fullmatch(name) and name not in used]
        if unnamed:
            self.log.decide("index of pandas", f"left out {listing(unnamed)}", instead="Naming it")
        first = [name for name in index if name in names and name not in unnamed]
        self.log.identifiers += first
        return first + [name for name in names if name not in first and name not in unnamed]

    def read(self, verbatim: bool = False) -> Piece:
        limits.enforce_unpacked(sum(self.groups), self.source.stored_size)
        with parsing("Parquet"), polars_setting(ANY_ZONE):
            return Piece(self.table.collect())

    def streams(self, least_bytes: int) -> bool:
        with parsing("Parquet"), polars_setting(ANY_ZONE):
            cells = self.table.select(pl.len()).collect().item() * len(self.names)
        return cells > 0 and max(COMPRESSION * self.source.size, 8 * cells) >= least_bytes

    @property
    def columns(self) -> list[str]:
        return self.names

    def pieces(self, verbatim: bool = False) -> Iterator[Piece]:
        with polars_setting(ANY_ZONE):
            yield from map(Piece, lazy_pieces(self.table))


def _as_dates(name: str, dtype: pl.DataType) -> pl.Expr | None:
    if isinstance(dtype, pl.Datetime) and re.match(r"[-+]\d", dtype.time_zone or ""):
        return pl.col(name).cast(pl.Int64).cast(pl.Datetime(dtype.time_unit))  # in UTC
    if not isinstance(dtype, pl.Extension) or dtype.ext_name() != "pandas.period":
        return None
    frequency = json.loads(dtype.ext_metadata() or "{}")["freq"].lstrip("0123456789")
    if frequency not in _PERIODS:
        raise CeptronError(
            f"Column {name!r} holds periods of {frequency!r}. Save it as dates, with pandas' "
            "to_timestamp()."
        )
    origin = datetime(1969, 12, 22) if frequency == "W-SUN" else datetime(1970, 1, 1)
    offset = pl.col(name).ext.storage().cast(pl.String) + _PERIODS[frequency]
    return pl.lit(origin).dt.offset_by(offset).alias(name)
