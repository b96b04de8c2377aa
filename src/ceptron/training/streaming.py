"""Training data that is larger than memory: a sample to hold, and all of it in a temporary file."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import polars as pl

from ceptron.base.cluster import active_backend
from ceptron.base.errors import CeptronError, Notice, count
from ceptron.features.labels import refuse_unseen
from ceptron.features.profile import Profile
from ceptron.features.spill import Spill, SpillFile
from ceptron.inference.scoring import labelled
from ceptron.tables import text
from ceptron.tables.sources import as_array, as_frame, from_array
from ceptron.tables.streams import PIECE_CELLS, Sample, draw_sample, lazy_pieces, renumbered
from ceptron.tables.table import conform_table
from ceptron.training.data import Data, check_complete, read_times, read_weights

Arguments = tuple[Any, Any, Any, Any, Any]  # X, y, weights, groups and times
MOST_ROUNDING = 1e-4  # of a column's spread; beyond it, the file holds float64
PARTS = ("y", "sample_weight", "groups", "times")


def with_spill(data: Data, sample: Sample, pieces: Iterable[Arguments]) -> Data:
    """`data` is the `sample`, and `pieces` are all the rows of the table, in order."""
    file, places, first, blank = SpillFile(_record_type(data)), np.full(len(sample.numbers), -1), 0, 0
    for X, y, weights, groups, times in pieces:
        with renumbered(range(first, first + len(X))):
            table, values = conform_table(X, data.table.schema, []), data.labels.read(y)
            refuse_unseen(data.labels, values, y)
            records, use = np.empty(table.n_rows, file.dtype), labelled(values)
            records["values"], blank = values, blank + int((~use).sum())
            for span in table.spans():
                with np.errstate(over="ignore"):  # the encoders hold an infinity at their limit
                    records["cells"][span] = table.cells(span)
            if weights is not None:
                records["weight"] = read_weights(weights, table.n_rows)
                use &= records["weight"] > 0
            if groups is not None:
                words = text.spell(groups).str.to_lowercase()
                check_complete("groups", words.is_null().to_numpy())
                records["group"] = words.hash().to_numpy()
            if times is not None:
                records["time"] = read_times(times, table.n_rows)
        own = slice(*np.searchsorted(sample.numbers, [first, first + table.n_rows]))
        rows = sample.numbers[own] - first
        places[own] = np.where(use[rows], file.count + np.cumsum(use)[rows] - 1, -1)
        file.append(records if use.all() else records[use])
        first += table.n_rows
    if first != sample.total:
        raise CeptronError("The table changed while it was read. Let whatever writes it finish, and try again.")
    notices = [notice for notice in data.notices if notice.kind != "blank targets"]
    notices += [Notice("blank targets", f"Left out {count(blank, 'row')} with a blank target.")] * bool(blank)
    return replace(data, spill=Spill(file, places), rows=data.rows[places[data.rows] >= 0], notices=tuple(notices))


def _record_type(data: Data) -> np.dtype:
    profile = Profile(data.table, data.rows[:: 1 + len(data.rows) // 5000], None)
    lower, middle, upper = profile.quartiles
    size, spread = (
        np.abs(profile.extremes).max(axis=0),
        np.where(upper > lower, upper - lower, np.ptp(profile.extremes, axis=0)),
    )
    blurred = (spread > 0) & ((2.0**-24 * np.abs(middle) > MOST_ROUNDING * spread) | (size > 1e30) | (size < 1e-30))
    precise = blurred.any() or len(data.table.schema.positions("date"))
    fields = [("cells", "f8" if precise else "f4", (len(size),)), ("values", "f8", data.values.shape[1:])]
    given = (("weight", "f8", data.weights), ("group", "u8", data.groups), ("time", "f8", data.times))
    return np.dtype(fields + [(name, kind, ()) for name, kind, array in given if array is not None])


class LazyArguments:
    """A LazyFrame and the other arguments of `fit`, in pieces side by side.

    Each of the others is the name of one of its columns, another LazyFrame, or values in memory.
    """

    def __init__(self, X: pl.LazyFrame, *others: Any) -> None:
        self.X, self.others, columns = X, dict[str, Any](), X.collect_schema().names()
        self.own: dict[str, list[str]] = {}
        for part, given in zip(PARTS, others, strict=False):
            names = [given] if isinstance(given, str) else given if isinstance(given, list) else []
            if names and len(names) < len(columns) and all(isinstance(name, str) and name in columns for name in names):
                self.own[part] = names
            elif isinstance(given, str):
                raise CeptronError(f"{part} names the column {given!r}, which the table lacks.")
            elif given is not None:
                self.others[part] = given if isinstance(given, pl.LazyFrame) else _in_memory(given, part).lazy()
        if "y" not in self.own | self.others:
            raise CeptronError("Training requires y to be passed, but the target y is None.")
        self.features = [name for name in columns if not any(name in names for names in self.own.values())]
        # In a piece, the others' columns have a prefix that no name of a feature has.
        self.prefixes = {part: "\0" * (1 + max(name.count("\0") for name in columns)) + part for part in self.others}
        for part, frame in self.others.items():
            self.own[part] = [self.prefixes[part] + name for name in frame.collect_schema().names()]

    def pieces(self) -> Iterator[pl.DataFrame]:
        rows = max(16, PIECE_CELLS // len(self.features))
        others = (frame.select(pl.all().name.prefix(self.prefixes[part])) for part, frame in self.others.items())
        for parts in zip_longest(*(lazy_pieces(frame, rows) for frame in (self.X, *others))):
            if len({None if part is None else part.height for part in parts}) > 1:
                raise CeptronError("Found input variables with inconsistent numbers of samples. Give one y per row.")
            yield pl.DataFrame([column for part in parts for column in part])

    def sample(self) -> Sample:
        """A cluster's workers cannot reach a temporary file, so for them it is the whole table."""
        return draw_sample(self.pieces(), self.own["y"], whole=active_backend() is not None)

    def arguments(self, piece: pl.DataFrame) -> Arguments:
        def part(name: str) -> Any:
            columns = [
                piece[one].alias(one.removeprefix(self.prefixes.get(name, ""))) for one in self.own.get(name, ())
            ]
            return None if not columns else columns[0] if len(columns) == 1 else pl.DataFrame(columns)

        return piece[self.features], part("y"), part("sample_weight"), part("groups"), part("times")


def _in_memory(given: Any, part: str) -> pl.DataFrame:
    if isinstance(given, pl.Series | pl.DataFrame):
        return pl.DataFrame(given)
    frame, array = as_frame(given), as_array(given)
    if not array.ndim:
        raise CeptronError(f"With a LazyFrame, {part} needs one value for each row.")
    columns = array.reshape(len(array), -1).T
    own = getattr(given, "name", None) or "y"
    names = (
        frame.columns if frame is not None else [own] if len(columns) == 1 else [f"y{at}" for at in range(len(columns))]
    )
    return pl.DataFrame({str(name): from_array(column) for name, column in zip(names, columns, strict=True)})
