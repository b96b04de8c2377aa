"""Encoded rows, in the form that the kernels read."""

from dataclasses import dataclass

import numpy as np


def _plain(array: np.ndarray, dtype: type) -> np.ndarray:
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])


@dataclass(frozen=True)
class Block:
    """Some rows of a float32 table. `rows` picks them, so that the folds of one table share its memory.

    `targets` has one column per output, with NaN where none was measured, or is a vector of class numbers.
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
        """Convert and check the arrays. The kernels check no bounds, so every block is made here."""
        rows = np.arange(len(x)) if rows is None else np.require(rows, np.int64, ["C_CONTIGUOUS", "WRITEABLE"])
        targets, weights = (None if part is None else _plain(part, np.float32) for part in (targets, weights))
        if x.ndim != 2 or any(part is not None and len(part) != len(x) for part in (targets, weights)):
            raise ValueError("A block needs a matrix of inputs, and one target and weight for each of its rows.")
        if rows.ndim != 1 or (len(rows) and not 0 <= rows.min() <= rows.max() < len(x)):
            raise ValueError("A block's row numbers must lie inside its table.")
        return cls(_plain(x, np.float32), targets, weights, rows)

    def pick(self, rows: np.ndarray) -> "Block":
        return Block.of(self.x, self.targets, self.weights, rows)
