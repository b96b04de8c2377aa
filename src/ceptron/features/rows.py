"""Encoded rows, as blocks that can be iterated again."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ceptron.base.blocks import Block
from ceptron.features.encoder import KERNEL_ROWS, Encoder
from ceptron.features.profile import evenly
from ceptron.tables.table import Table

LAZY_BLOCK_CELLS = 1 << 22


class Rows(Protocol):
    @property
    def count(self) -> int: ...

    def blocks(self, key: int | None = None) -> Iterable[Block]:
        """Every row once. With a `key`, rows are dealt to the blocks at random."""

    def sample(self, most: int) -> Block:
        """Some of the rows, spread over all of them."""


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
    """Rows that would be too large encoded all at once, as sparse ones are."""

    source: "EncodedTable"
    rows: np.ndarray

    @property
    def count(self) -> int:
        return len(self.rows)

    def blocks(self, key: int | None = None) -> Iterable[Block]:
        rows = self.rows if key is None else np.random.default_rng(key).permutation(self.rows)
        size = max(16, LAZY_BLOCK_CELLS // self.source.encoder.width)
        return (self.source.block(rows[first : first + size]) for first in range(0, len(rows), size))

    def sample(self, most: int) -> Block:
        return self.source.block(evenly(self.rows, min(most, max(16, LAZY_BLOCK_CELLS // self.source.encoder.width))))


class EncodedTable:
    """A table seen through one encoder. Its folds share one float32 copy, or none if the table will do as it is."""

    def __init__(self, table: Table, encoder: Encoder, targets: np.ndarray | None, weights: np.ndarray | None) -> None:
        self.table, self.encoder, self.targets, self.weights = table, encoder, targets, weights
        self._stored = None
        if not table.sparse or table.n_rows * encoder.width <= LAZY_BLOCK_CELLS:
            self._stored = Block.of(self._encode(None), targets, weights)

    def rows(self, rows: np.ndarray) -> Rows:
        return LazyRows(self, rows) if self._stored is None else StoredRows(self._stored.pick(rows))

    def block(self, rows: np.ndarray) -> Block:
        targets, weights = (None if part is None else part[rows] for part in (self.targets, self.weights))
        return Block.of(self._encode(rows), targets, weights)

    def _encode(self, rows: np.ndarray | None) -> np.ndarray:
        source, count = self.table.source, self.table.n_rows if rows is None else len(rows)
        if rows is None and isinstance(source, np.ndarray) and self.encoder.passes(self.table):
            return source
        x = np.empty((count, self.encoder.width), np.float32)
        for span in self.table.spans(count, self.encoder.width):
            cells = self.table.cells(span if rows is None else rows[span])
            if self.table.n_rows < KERNEL_ROWS:
                x[span] = self.encoder(cells)
            else:
                self.encoder.write(cells, x[span])
        return x
