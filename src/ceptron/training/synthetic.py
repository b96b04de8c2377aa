"""Made-up rows that lie among real ones, for a teacher to label."""

import numpy as np

from ceptron.data.inputs import InputKind, kind_of
from ceptron.preprocessing.step import Features

PIECE, MOST_CANDIDATES = 2000, 600  # bound the matrix of distances from new rows to their partners
OVERSHOOT = 0.25  # how far beyond a pair of rows a blend may lie, so that the edges are taught too
FEW_LEVELS = 3  # a column with no more is a switch, which has no values in between


def smooth_columns(kind: InputKind) -> np.ndarray:
    """Give the user's own columns that vary only together, as a spectrum's channels do."""
    return np.intersect1d(kind.joint_columns, kind.given_columns)


def blended_rows(robust: Features, count: int, rng: np.random.Generator) -> np.ndarray:
    """Move real rows towards similar ones: along the line, or by taking some of their cells."""
    cells, places = robust.training.sample, robust.sample.astype(np.float32)
    numbers = robust.training.schema.positions("number", "date")
    norms = np.square(places).sum(axis=1)
    levels = 1 + (np.diff(np.sort(cells[:2000], axis=0), axis=0) > 0).sum(axis=0)
    gradual = np.isin(np.arange(cells.shape[1]), numbers) & (levels > FEW_LEVELS)
    # A spectrum with some channels of another's would be nothing like a real one.
    smooth = np.isin(np.arange(cells.shape[1]), smooth_columns(kind_of(robust.training.schema)))
    smooth[robust.training.schema.positions("sample")] = True  # and so would a trace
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
