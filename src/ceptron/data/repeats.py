"""Recognising rows that are copies, or near copies, of one another."""

import numpy as np

from ceptron.data.profile import Profile
from ceptron.data.table import Table

NEIGHBOURS = 30
JUMP = 3.0  # from one neighbour's distance to the next, at the edge of a cluster
MOST_ROWS = 20_000


def fingerprints(cells: np.ndarray) -> np.ndarray:
    """A hash of each row, from which it cannot be rebuilt."""
    with np.errstate(over="ignore"):
        floats = np.where(np.isnan(cells), 0.123, cells + 0.0).astype(np.float32)
    factors = np.cumprod(np.full(cells.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    return (floats.view(np.uint32).astype(np.uint64) @ factors).view(np.int64)


def repeat_share(table: Table, rows: np.ndarray) -> float:
    """The share of rows in a tight cluster of a few, well apart from others, as repeats are."""
    cells = Profile(table, rows[:MOST_ROWS]).sample
    ordered = np.sort(cells[:: max(1, len(cells) // 500)], axis=0)
    levels = (np.diff(ordered, axis=0) > 0).sum(axis=0)
    # Columns of a few levels make equal rows by chance.
    x = cells[:, levels >= min(20, len(cells) // 10)][:, :200]
    if x.shape[1] < 2 or len(x) < 30:
        return 0.0
    x = np.nan_to_num((x - np.nanmean(x, axis=0)) / (np.nanstd(x, axis=0) + 1e-300))
    probes = np.linspace(0, len(x) - 1, min(len(x), 100)).astype(int)
    norms = np.square(x).sum(axis=1)
    squares = norms[probes, None] + norms - 2 * x[probes] @ x.T
    kept = min(NEIGHBOURS, len(x) // 8) + 1  # each row is its own nearest
    nearest = np.sort(np.partition(squares, kept, axis=1)[:, :kept], axis=1)
    distances = np.sqrt(nearest[:, 1:].clip(1e-9))
    jumps = distances[:, 1:] / distances[:, :-1]
    return float(np.mean(jumps.max(axis=1) > JUMP))
