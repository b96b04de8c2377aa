"""A LazyFrame and the other arguments of `fit`, in pieces side by side."""

from collections.abc import Iterator
from itertools import zip_longest

import polars as pl

from ceptron.base.errors import CeptronError
from ceptron.data import streams
from ceptron.data.dataset import RawRows
from ceptron.data.labels import NO_TARGET, default_names
from ceptron.data.sources import Tabular, as_array, as_frame, from_array


class LazyArguments:
    """The arguments of `fit`, of which all but X name its columns, are lazy too, or are in memory.

    In a piece, a column is named for its argument too, as "y:odor".
    """

    def __init__(self, raw: RawRows) -> None:
        if raw.y is None:
            raise CeptronError(NO_TARGET)
        columns = raw.X.collect_schema().names()
        self.frames: list[pl.LazyFrame] = []
        named: dict[str, list[str]] = {}
        for argument, given in zip(raw._fields[1:], raw[1:], strict=True):
            names = [given] if isinstance(given, str) else given
            if _are_some_of(names, columns):
                named[argument] = names
            elif isinstance(given, str):
                raise CeptronError(f"{argument} names the column {given!r}, which the table lacks.")
            elif given is not None:
                self.frames.append(
                    _lazy(given, argument).select(pl.all().name.prefix(f"{argument}:"))
                )
        taken = set().union(*named.values())
        named["X"] = [name for name in columns if name not in taken]
        own = (
            pl.nth(columns.index(name)).alias(f"{argument}:{name}")
            for argument, names in named.items()
            for name in names
        )
        self.frames.append(raw.X.select(own))
        self.columns = [name for frame in self.frames for name in frame.collect_schema()]

    def _frames(self) -> Iterator[pl.DataFrame]:
        rows = streams.piece_rows(len(self.columns))
        for parts in zip_longest(*(streams.lazy_pieces(frame, rows) for frame in self.frames)):
            if any(part is None or part.height != parts[0].height for part in parts):
                raise CeptronError(
                    "Found input variables with inconsistent numbers of samples. "
                    "Give one y per row."
                )
            yield pl.DataFrame([column for part in parts for column in part])

    def pieces(self) -> Iterator[RawRows]:
        return map(self.arguments, self._frames())

    def sample(self, whole: bool) -> streams.Sample:
        targets = [name for name in self.columns if name.startswith("y:")]
        return streams.draw_sample(self._frames(), targets, whole)

    def arguments(self, piece: pl.DataFrame) -> RawRows:
        """Take the columns of a piece, or of the sample, apart again."""
        columns: dict[str, list[pl.Series]] = {"X": []}
        for column in piece:
            argument, _, name = column.name.partition(":")
            columns.setdefault(argument, []).append(column.alias(name))
        arguments = {
            argument: own[0] if len(own) == 1 and argument != "X" else pl.DataFrame(own)
            for argument, own in columns.items()
        }
        return RawRows(**arguments)


def _are_some_of(names: Tabular, columns: list[str]) -> bool:
    if not isinstance(names, list) or not 0 < len(names) < len(columns):
        return False
    return all(isinstance(name, str) and name in columns for name in names)


def _lazy(given: Tabular, argument: str) -> pl.LazyFrame:
    if isinstance(given, pl.LazyFrame):
        return given
    if isinstance(given, pl.Series | pl.DataFrame):
        return pl.DataFrame(given).lazy()
    array = as_array(given)
    if not array.ndim:
        raise CeptronError(f"With a LazyFrame, {argument} needs one value for each row.")
    columns = array.reshape(len(array), -1).T
    frame = as_frame(given)
    if frame is not None:
        names = frame.columns
    elif len(columns) == 1 and getattr(given, "name", None):
        names = [given.name]
    else:
        names = default_names(len(columns))
    return pl.LazyFrame(dict(zip(map(str, names), map(from_array, columns), strict=True)))
