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

    def with_gains(self, columns: np.ndarray, gains: np.ndarray) -> "Transfer":
        """Also multiply some other columns. The map must have no band of neighbours."""
        if not len(columns):
            return self
        order = np.argsort(both := np.append(self.columns, columns))

        def longer(values: np.ndarray) -> np.ndarray:
            return np.concatenate([values, np.zeros((len(columns), *values.shape[1:]))])[order]

        band = np.concatenate([self.band, gains[:, None] - 1])[order]
        center, offset, left, right = map(
            longer, (self.center, self.offset, self.left, self.right.T)
        )
        return Transfer(both[order], center, offset, band, left, right.T)


def windows(count: int, width: int) -> np.ndarray:
    """List, for each of `count` columns, the `width` that lie nearest to it."""
    return (np.arange(count) - width // 2).clip(0, count - width)[:, None] + np.arange(width)
