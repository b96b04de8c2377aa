"""Weighted quantiles of columns with blanks."""

import numpy as np

IQR_PER_DEVIATION = 1.349  # of a normal distribution


def quantiles(values: np.ndarray, weights: np.ndarray | None, levels: np.ndarray) -> np.ndarray:
    """Return levels x columns of values that occur, blanks aside. A weight of 2 repeats its row."""
    if weights is None:
        ordered = np.sort(values, axis=0)
        counts = len(values) - np.isnan(ordered).sum(axis=0)
        ranks = np.ceil(np.outer(levels, counts) - 1e-9).astype(np.int64) - 1
    else:
        order = np.argsort(values, axis=0)
        ordered = np.take_along_axis(values, order, axis=0)
        mass = np.cumsum(np.where(np.isnan(ordered), 0, weights[order]), axis=0)
        ranks = np.array([np.searchsorted(own, own[-1] * (levels - 1e-12)) for own in mass.T]).T
    return np.nan_to_num(np.take_along_axis(ordered, ranks.clip(0), axis=0).astype(float))
