"""A LazyFrame and the other arguments of `fit`, in pieces side by side."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import polars as pl

from ceptron.base.errors import CeptronError
from ceptron.data import streams
from ceptron.data.sources import as_array, as_frame, from_array

PARTS = ("X", "y", "sample_weight", "groups", "times")


class LazyArguments:
    """Each of the others is the name of a column of X, another LazyFrame, or values in memory.

    In a piece, a column is named for its part too, as "y:odor".
    """

    def __init__(self, X: pl.LazyFrame, *others: Any) -> None:
        columns = X.collect_schema().names()
        self.frames, named = list[pl.LazyFrame](), dict[str, list[str]]()
        if others[0] is None:
            raise CeptronError("Training requires y to be passed, but the target y is None.")
        for part, given in zip(PARTS[1:], others, strict=True):
            names = [given] if isinstance(given, str) else given if isinstance(given, list) else []
            if (
                names
                and len(names) < len(columns)
                and all(isinstance(one, str) and one in columns for one in names)
            ):
                named[part] = names
            elif isinstance(given, str):
                raise CeptronError(f"{part} names the column {given!r}, which the table lacks.")
            elif given is not None:
                frame = given if isinstance(given, pl.LazyFrame) else _in_memory(given, part).lazy()
                self.frames.append(frame.select(pl.all().name.prefix(f"{part}:")))
        named["X"] = [
            name for name in columns if not any(name in names for names in named.values())
        ]
        own = (
            pl.nth(columns.index(name)).alias(f"{part}:{name}")
            for part, names in named.items()
            for name in names
        )
        self.frames.append(X.select(own))
        self.columns = [name for frame in self.frames for name in frame.collect_schema()]

    def pieces(self) -> Iterator[pl.DataFrame]:
        rows = max(16, streams.PIECE_CELLS // len(self.columns))
        for parts in zip_longest(*(streams.lazy_pieces(frame, rows) for frame in self.frames)):
            if len({None if part is None else part.height for part in parts}) > 1:
                raise CeptronError(
                    "Found input variables with inconsistent numbers of samples. "
                    "Give one y per row."
                )
            yield pl.DataFrame([column for part in parts for column in part])

    def sample(self, whole: bool) -> streams.Sample:
        return streams.draw_sample(
            self.pieces(), [name for name in self.columns if name.startswith("y:")], whole
        )

    def arguments(self, piece: pl.DataFrame) -> tuple[Any, ...]:
        """X, y, the weights, the groups and the times."""
        X, *others = (
            pl.DataFrame(
                [
                    one.alias(one.name[len(part) + 1 :])
                    for one in piece
                    if one.name.startswith(f"{part}:")
                ]
            )
            for part in PARTS
        )
        return X, *(
            frame if frame.width > 1 else frame.to_series() if frame.width else None
            for frame in others
        )


def _in_memory(given: Any, part: str) -> pl.DataFrame:
    if isinstance(given, pl.Series | pl.DataFrame):
        return pl.DataFrame(given)
    if not (array := as_array(given)).ndim:
        raise CeptronError(f"With a LazyFrame, {part} needs one value for each row.")
    columns = array.reshape(len(array), -1).T
    names = (
        [getattr(given, "name", None) or "y"]
        if len(columns) == 1
        else [f"y{at}" for at in range(len(columns))]
    )
    if (frame := as_frame(given)) is not None:
        names = frame.columns
    return pl.DataFrame(
        {str(name): from_array(column) for name, column in zip(names, columns, strict=True)}
    )
