"""Tables that come in pieces, and a fair sample of one."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import polars as pl

from ceptron.base import limits
from ceptron.base.errors import CeptronError
from ceptron.data.sources import Tabular

PIECE_CELLS = 2_000_000
SAMPLE_CELLS, SAMPLE_ROWS = 10_000_000, 500_000
SLACK = 1.5  # a table within this multiple of a sample's size is kept whole
WITNESSES = 5  # rows of each class that the sample has in any case
PREFETCH = "POLARS_ROW_GROUP_PREFETCH_SIZE"


def lazy_pieces(frame: pl.LazyFrame, rows: int | None = None) -> Iterator[pl.DataFrame]:
    """Pieces of exactly `rows` rows, but for the last."""
    patient = (
        PREFETCH not in os.environ
    )  # or else polars reads a gigabyte ahead; it has no argument for this
    try:
        rows = rows or max(16, PIECE_CELLS // max(len(frame.collect_schema()), 1))
        os.environ.setdefault(PREFETCH, "1")
        yield from frame.collect_batches(chunk_size=rows)
    except pl.exceptions.PolarsError as error:
        raise CeptronError(f"The table cannot be read: {str(error).splitlines()[0]}") from error
    finally:
        if patient:
            os.environ.pop(PREFETCH, None)


def pieces_of(X: Tabular) -> Iterable[Tabular]:
    return lazy_pieces(X) if isinstance(X, pl.LazyFrame) else [X]


@contextmanager
def renumbered(numbers: int | np.ndarray) -> Iterator[None]:
    """Make an error name a row of a piece as the whole table does.

    `numbers` has the number of each of the piece's rows, or of its first.
    """

    def in_table(found: re.Match[str]) -> str:
        at = int(found[1]) - 1
        return f"Row {1 + (numbers + at if isinstance(numbers, int) else numbers[at])}"

    try:
        yield
    except CeptronError as error:
        raise CeptronError(re.sub(r"^Row (\d+)", in_table, str(error))) from error


@dataclass(frozen=True)
class Sample:
    frame: pl.DataFrame
    numbers: np.ndarray  # of its rows in the whole table, rising
    total: int

    @property
    def whole(self) -> bool:
        return len(self.numbers) == self.total


def draw_sample(
    pieces: Iterable[pl.DataFrame], targets: Sequence[str], whole: bool = False
) -> Sample:
    """Each row draws a lot from its number alone, and the lowest lots stay.

    The first rows of each class always do.
    """
    kept, numbers, lots, total, bar = (
        list[pl.DataFrame](),
        list[np.ndarray](),
        list[np.ndarray](),
        0,
        1.0,
    )
    rng, size = np.random.default_rng(0), 0
    seen: dict[object, int] | None = {} if len(targets) == 1 else None

    def thin() -> None:
        nonlocal bar
        bar = min(bar, float(np.partition(np.concatenate(lots), size)[size]))
        for at, own in enumerate(lots):
            kept[at], numbers[at], lots[at] = (
                kept[at].filter(stays := own <= bar),
                numbers[at][stays],
                own[stays],
            )

    for piece in pieces:
        size, own = (
            int(np.clip(SAMPLE_CELLS // piece.width, 1000, SAMPLE_ROWS)),
            rng.random(piece.height),
        )
        if seen is not None:
            seen = _mark_witnesses(
                piece[targets[0]], seen, own, min(limits.CLASSES, size // WITNESSES // 4)
            )
        stays = own <= bar
        kept.append(piece.filter(stays))
        numbers.append(total + np.flatnonzero(stays))
        lots.append(own[stays])
        total += piece.height
        if not whole and sum(map(len, lots)) > SLACK * size:
            thin()
    if not total:
        raise CeptronError("The table is empty: it has no rows of data.")
    if bar < 1 and sum(map(len, lots)) > size:
        thin()
    return Sample(
        pl.concat(kept, how="vertical_relaxed", rechunk=True), np.concatenate(numbers), total
    )


def _mark_witnesses(
    labels: pl.Series, seen: dict[object, int], lots: np.ndarray, most: int
) -> dict[object, int] | None:
    """Give those rows the lowest lot.

    Returns None once there are too many labels for them to be classes.
    """
    rows = (
        labels.to_frame("label")
        .with_row_index()
        .group_by("label")
        .agg(pl.col("index").head(WITNESSES))
    )
    if max(len(seen), rows.height) > most or (labels.dtype.is_float() and (labels % 1 > 0).any()):
        return None
    for label, first in rows.iter_rows():
        lots[first[: max(0, WITNESSES - seen.get(label, 0))]] = 0
        seen[label] = seen.get(label, 0) + len(first)
    return seen
