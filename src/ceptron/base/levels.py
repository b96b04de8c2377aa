"""Sums and means of the rows that share a level. Levels are numbered from 0, and none is empty."""

import numpy as np


def level_sums(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Add rows x columns up into levels x columns."""
    order, sizes = np.argsort(levels, kind="stable"), np.bincount(levels)
    return np.add.reduceat(values[order], np.cumsum(sizes) - sizes)


def level_means(
    values: np.ndarray, levels: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Average rows x columns into levels x columns."""
    weighted = values if weights is None else values * weights[:, None]
    return level_sums(weighted, levels) / np.bincount(levels, weights)[:, None]
