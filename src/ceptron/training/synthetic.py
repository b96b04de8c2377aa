"""Made-up rows that lie among real ones, for a teacher to label."""

import numpy as np

from ceptron.preprocessing.step import Features

PIECE = 2000  # rows made at once
MOST_CANDIDATES = 600
OVERSHOOT = 0.25  # how far beyond a pair of rows a blend may lie
FEW_LEVELS = 3


def blended_rows(robust: Features, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each is a real row moved towards a similar one: along the line, or by taking some cells."""
    cells, places = robust.training.sample, robust.sample.astype(np.float32)
    numbers = robust.training.schema.positions("number", "date")
    norms = np.square(places).sum(axis=1)
    levels = 1 + (np.diff(np.sort(cells[:2000], axis=0), axis=0) > 0).sum(axis=0)
    gradual = np.isin(np.arange(cells.shape[1]), numbers) & (levels > FEW_LEVELS)
    # A spectrum with some channels of another's would be nothing like a real one.
    smooth = np.isin(np.arange(cells.shape[1]), robust.training.schema.channels)
    rows = np.empty((count, cells.shape[1]))
    for first in range(0, count, PIECE):
        # The nearest of a few candidates is a distant row, and the nearest of many is a close one.
        most = min(MOST_CANDIDATES, len(cells))
        others = rng.choice(len(cells), max(1, int(most ** rng.uniform(0.3, 1))), replace=False)
        own = rng.integers(len(cells), size=min(PIECE, count - first))
        distances = norms[others] - 2 * places[own] @ places[others].T
        distances[own[:, None] == others] = np.inf
        start, end = cells[own], cells[others[distances.argmin(axis=1)]]
        share = rng.uniform(-OVERSHOOT, 0.5, (len(own), 1))
        swapped = rng.random(start.shape, np.float32) < share
        along = (smooth | gradual & (rng.random((len(own), 1)) < 0.5)) & ~np.isnan(end)
        rows[first : first + len(own)] = np.where(
            along, start + share * (end - start), np.where(swapped, end, start)
        )
    return rows
