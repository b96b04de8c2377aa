"""Holes: how far around their centre the training rows leave none.

The clusters see rows through a hard clip, which thins out the middle of any table. A row there is
unusual only if the rows really avoid the middle, as those on a ring or a curve do.
"""

import numpy as np

from ceptron.base.blending import LEAST_BLENDED, distinct_rows
from ceptron.data.profile import evenly
from ceptron.outliers.mahalanobis import Mahalanobis

RADII = np.linspace(0.1, 0.6, 6)  # of a typical row's; further out, the clusters are to be believed
POOL, PROBES = 600, 20  # rows, and made-up ones at each radius; they bound the time
HOLE = 1.75  # times a typical row's distance to its neighbours; a tenth of ordinary rows pass it
MOST_LEVELS = 10  # of a column that was set, and not measured


def filled_radius(gaussian: Mahalanobis, cells: np.ndarray) -> float:
    """Find the Mahalanobis distance within which made-up rows have neighbours as real ones do."""
    cells = distinct_rows(cells[evenly(np.arange(len(cells)), POOL)][:, gaussian.columns])
    if len(cells) <= LEAST_BLENDED:
        return 0.0
    x = gaussian.rescale(cells)
    rows = gaussian.whitened(x)
    radii = RADII * np.median(np.linalg.norm(rows, axis=1))

    mixtures = np.random.default_rng(0).standard_normal((PROBES, len(x)))
    lengths = np.linalg.norm(mixtures @ rows, axis=1, keepdims=True)
    probes = np.concatenate(np.multiply.outer(radii, mixtures @ x / np.maximum(lengths, 1e-300)))
    # A value between two of a few levels is no hole, so it counts as the nearer one.
    few = np.count_nonzero(np.diff(np.sort(x, axis=0), axis=0), axis=0) < MOST_LEVELS
    for column in np.flatnonzero(few):
        levels = np.unique(x[:, column])
        probes[:, column] = levels[np.searchsorted(levels[1:] + levels[:-1], 2 * probes[:, column])]

    own = _to_neighbour(rows[evenly(np.arange(len(rows)), 3 * PROBES)], rows, LEAST_BLENDED)
    found = _to_neighbour(gaussian.whitened(probes), rows, LEAST_BLENDED - 1)
    filled = (found.reshape(-1, PROBES) > HOLE * np.median(own)).mean(axis=1) <= 0.1
    return float(radii[np.logical_and.accumulate(filled)].max(initial=0))


def _to_neighbour(points: np.ndarray, rows: np.ndarray, rank: int) -> np.ndarray:
    """Measure the distance from each point to the row at this rank in nearness, from 0."""
    squares = np.partition(np.square(rows).sum(axis=1) - 2 * points @ rows.T, rank)[:, rank]
    return np.sqrt(np.maximum(squares + np.square(points).sum(axis=1), 0))
