"""A map from another instrument's readings to those of the instrument that trained the model."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Transfer:
    """The map x + offset + band(u) + u · left · right, where u = x − center, or 0 for a blank."""

    columns: np.ndarray  # of the table
    center: np.ndarray
    offset: np.ndarray
    band: np.ndarray  # columns x window: the weights of each column's neighbours
    left: np.ndarray  # columns x rank
    right: np.ndarray  # rank x columns

    def __call__(self, x: np.ndarray) -> np.ndarray:
        u = np.nan_to_num(x - self.center)
        result = x + self.offset + u @ self.left @ self.right
        for neighbours, weights in zip(windows(*self.band.shape).T, self.band.T, strict=True):
            result += u[:, neighbours] * weights
        return result


def windows(count: int, width: int) -> np.ndarray:
    """List, for each of `count` columns, the `width` that lie nearest to it."""
    return (np.arange(count) - width // 2).clip(0, count - width)[:, None] + np.arange(width)
