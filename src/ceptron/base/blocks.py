"""Encoded rows, in the form that the kernels read."""

from dataclasses import dataclass

import numpy as np


def _plain(array: np.ndarray, dtype: type) -> np.ndarray:
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()


@dataclass(frozen=True)
class Block:
    """Some rows of a float32 table.

    `rows` picks them, so that the folds of one table share its memory.

    `targets` has one column per output, with NaN where none was measured, or is a vector of class
    numbers.
    """

    x: np.ndarray
    targets: np.ndarray | None
    weights: np.ndarray | None
    rows: np.ndarray

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        targets: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> "Block":
        """Convert and check the arrays. Kernels check no bounds, so every block is made here."""
        if rows is None:
            rows = np.arange(len(x))
        rows = np.require(rows, np.int64, ["C_CONTIGUOUS", "WRITEABLE"])
        targets, weights = (
            None if part is None else _plain(part, np.float32) for part in (targets, weights)
        )
        if x.ndim != 2 or any(
            part is not None and len(part) != len(x) for part in (targets, weights)
        ):
            raise ValueError(
                "A block needs a matrix of inputs, and one target and weight for each of its rows."
            )
        if rows.ndim != 1 or (len(rows) and not 0 <= rows.min() <= rows.max() < len(x)):
            raise ValueError("A block's row numbers must lie inside its table.")
        return cls(_plain(x, np.float32), targets, weights, rows)

    def pick(self, rows: np.ndarray) -> "Block":
        """Return a block of other rows of the same table."""
        return Block.of(self.x, self.targets, self.weights, rows)

    def row_weights(self) -> np.ndarray:
        """Return the sample weights of the picked rows, in float64."""
        if self.weights is None:
            return np.ones(len(self.rows))
        return self.weights[self.rows].astype(float)

    def wanted(self, width: int, coding: tuple[float, float]) -> np.ndarray:
        """Return the picked rows' targets in float64, with class numbers coded as (off, on)."""
        assert self.targets is not None
        targets = self.targets[self.rows].astype(float)
        if targets.ndim == 2:
            return targets
        off, on = coding
        return np.where(np.arange(width)[:, None] == targets, on, off).T

    def pieces(self, size: int) -> list["Block"]:
        """Split the picked rows into blocks of at most `size`."""
        if len(self.rows) <= size:
            return [self]
        return [
            self.pick(self.rows[first : first + size]) for first in range(0, len(self.rows), size)
        ]
