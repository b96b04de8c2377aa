"""Encoded rows, as blocks that can be iterated again."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ceptron.base.blocks import Block
from ceptron.data.profile import evenly
from ceptron.data.shuffling import block_rows, row_blocks
from ceptron.data.table import Table
from ceptron.parallel.threads import ahead
from ceptron.preprocessing.encoder import Encoder

STORED_CELLS = 10_000_000  # a larger encoding is made again for each epoch, a block at a time


class EncodedRows(Protocol):
    """Encoded rows, as the kernels take them."""

    @property
    def count(self) -> int: ...

    def blocks(self, key: int | None = None) -> Iterable[Block]:
        """Give every row once. With a `key`, the rows go to the blocks at random."""

    def sample(self, most: int) -> Block:
        """Pick up to `most` rows, spread over all of them."""


def encoded(table: Table, encoder: Encoder, rows: np.ndarray | None = None) -> np.ndarray:
    """Encode some rows of a table, or all of them, in float32."""
    count = table.n_rows if rows is None else len(rows)
    x = np.empty((count, encoder.width), np.float32)
    for span in table.spans(count, encoder.width):
        x[span] = encoder.program(table.cells(span if rows is None else rows[span]))
    return x


@dataclass(frozen=True)
class StoredRows:
    """Rows that are encoded already: one block."""

    block: Block

    @property
    def count(self) -> int:
        return len(self.block.rows)

    def blocks(self, key: int | None = None) -> Iterable[Block]:
        return (self.block,)

    def sample(self, most: int) -> Block:
        return self.block.pick(evenly(self.block.rows, most))


@dataclass(frozen=True)
class LazyRows:
    """Rows that would be too large encoded all at once."""

    source: "EncodedTable"
    rows: np.ndarray

    @property
    def count(self) -> int:
        return len(self.rows)

    def blocks(self, key: int | None = None) -> Iterable[Block]:
        return ahead(
            self.source.block(self.rows[picks])
            for picks in row_blocks(self.count, self.source.encoder.width, key)
        )

    def sample(self, most: int) -> Block:
        return self.source.block(
            evenly(self.rows, min(most, 2 * block_rows(self.source.encoder.width)))
        )


class EncodedTable:
    """A table seen through one encoder.

    Its folds share one float32 copy, made when it is first needed.

    There is no copy if the table will do as it is, or is large.
    Cross-fitted `statistics`, one row for each of the table's, replace the encoder's last outputs.
    """

    def __init__(
        self,
        table: Table,
        encoder: Encoder,
        targets: np.ndarray | None,
        weights: np.ndarray | None,
        statistics: np.ndarray | None = None,
    ) -> None:
        self.statistics = statistics
        self.table, self.encoder, self.targets, self.weights = table, encoder, targets, weights
        self._stored: Block | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return EncodedTable, (self.table, self.encoder, self.targets, self.weights, self.statistics)

    def rows(self, rows: np.ndarray) -> EncodedRows:
        """Serve some rows, from the stored copy if there can be one."""
        with self._lock:
            if self._stored is None and (x := self._whole()) is not None:
                self._stored = Block.of(x, self.targets, self.weights, rows)
        return LazyRows(self, rows) if self._stored is None else StoredRows(self._stored.pick(rows))

    def block(self, rows: np.ndarray) -> Block:
        """Encode some rows now, with their targets and weights."""
        targets, weights = (
            None if part is None else part[rows] for part in (self.targets, self.weights)
        )
        return Block.of(self._encoded(rows), targets, weights)

    def _encoded(self, rows: np.ndarray | None = None) -> np.ndarray:
        x = encoded(self.table, self.encoder, rows)
        if self.statistics is not None:
            own = self.statistics if rows is None else self.statistics[rows]
            x[:, -own.shape[1] :] = own
        return x

    def _whole(self) -> np.ndarray | None:
        table, source = self.table, self.table.source
        width = self.encoder.width
        small = table.n_rows <= (2 * block_rows(width) if table.sparse else STORED_CELLS // width)
        ready = isinstance(source, np.ndarray) and (
            small or (source.dtype == np.float32 and source.flags.c_contiguous)
        )
        if ready and self.encoder.leaves_unchanged(table):
            return source
        return self._encoded() if small else None
