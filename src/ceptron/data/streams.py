"""Tables that come in pieces, and a fair sample of one."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError
from ceptron.data.row_errors import row_error
from ceptron.data.sources import Tabular

PIECE_CELLS = 2_000_000  # bounds the memory of a piece
SAMPLE_CELLS = 10_000_000  # these two bound the memory of the sample
SAMPLE_ROWS = 500_000
SLACK = 1.5  # a table within this multiple of a sample's size is kept whole
CLASS_ROWS = 5  # of each class, that the sample has in any case
PREFETCH = "POLARS_ROW_GROUP_PREFETCH_SIZE"


def piece_rows(width: int) -> int:
    return max(16, PIECE_CELLS // max(width, 1))


@contextmanager
def polars_setting(variable: str) -> Iterator[None]:
    """Set a variable of the environment to 1 meanwhile, unless the user has set it."""
    was_set = variable in os.environ
    os.environ.setdefault(variable, "1")
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(variable, None)


def lazy_pieces(frame: pl.LazyFrame, rows: int | None = None) -> Iterator[pl.DataFrame]:
    """Yield pieces of exactly `rows` rows, but for the last."""
    try:
        with polars_setting(PREFETCH):  # or it reads a gigabyte ahead
            rows = rows or piece_rows(len(frame.collect_schema()))
            yield from frame.collect_batches(chunk_size=rows)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise CeptronError(f"The table cannot be read: {str(error).splitlines()[0]}") from error


def pieces_of(X: Tabular, whole: bool = False) -> Iterable[Tabular]:
    if not isinstance(X, pl.LazyFrame):
        return [X]
    return [X.collect()] if whole else lazy_pieces(X)


@contextmanager
def renumbered(numbers: int | np.ndarray) -> Iterator[None]:
    """Make an error name a row of a piece as the whole table does.

    `numbers` has the position of each of the piece's rows, or of its first.
    """
    try:
        yield
    except CeptronError as error:
        facts = dict(error.notice.facts)
        if "fault" not in facts or "place" in facts:  # a recording counts its own rows
            raise
        at = facts.pop("row") - 1
        at = numbers + at if isinstance(numbers, int) else numbers[at]
        raise row_error(at, remedy=error.notice.remedy, **facts) from error


@dataclass(frozen=True)
class Sample:
    """Some rows of a table of `total` rows."""

    frame: pl.DataFrame
    numbers: np.ndarray  # of its rows in the whole table, rising
    total: int

    @property
    def whole(self) -> bool:
        return len(self.numbers) == self.total


class _Kept(NamedTuple):
    frame: pl.DataFrame
    numbers: np.ndarray
    keys: np.ndarray

    def up_to(self, threshold: float) -> "_Kept":
        stays = self.keys <= threshold
        return _Kept(self.frame.filter(stays), self.numbers[stays], self.keys[stays])


def draw_sample(
    pieces: Iterable[pl.DataFrame], targets: Sequence[str], whole: bool = False
) -> Sample:
    """Draw a reservoir sample: each row gets a random key, and those with the lowest stay.

    A key depends on the row's number alone. The first rows of each class always stay.
    """
    rng = np.random.default_rng(0)
    kept: list[_Kept] = []
    classes: Counter[object] | None = Counter() if len(targets) == 1 else None
    total = size = 0
    threshold = 1.0

    def thin(beyond: float) -> None:
        nonlocal threshold
        if sum(len(part.keys) for part in kept) > beyond:
            keys = np.concatenate([part.keys for part in kept])
            threshold = np.partition(keys, size)[size]
            for at, part in enumerate(kept):
                kept[at] = part.up_to(threshold)

    for piece in pieces:
        size = int(np.clip(SAMPLE_CELLS // piece.width, 1000, SAMPLE_ROWS))
        keys = rng.random(piece.height)
        if classes is not None:
            most = min(limits.CLASSES, size // CLASS_ROWS // 4)
            classes = _keep_classes(piece[targets[0]], classes, keys, most)
        kept.append(_Kept(piece, total + np.arange(piece.height), keys).up_to(threshold))
        total += piece.height
        if not whole:
            thin(beyond=SLACK * size)
    if not total:
        raise CeptronError("The table is empty: it has no rows of data.")
    if threshold < 1:
        thin(beyond=size)
    frame = pl.concat([part.frame for part in kept], how="vertical_relaxed", rechunk=True)
    return Sample(frame, np.concatenate([part.numbers for part in kept]), total)


def _keep_classes(
    labels: pl.Series, seen: Counter[object], keys: np.ndarray, most: int
) -> Counter[object] | None:
    """Give the first rows of each class the lowest key. None once the labels prove no classes."""
    groups = labels.to_frame("label").with_row_index().group_by("label")
    firsts = groups.agg(pl.col("index").head(CLASS_ROWS))
    if max(len(seen), firsts.height) > most:
        return None
    for label, rows in firsts.iter_rows():
        keys[rows[: max(0, CLASS_ROWS - seen[label])]] = 0
        seen[label] += len(rows)
    return seen
