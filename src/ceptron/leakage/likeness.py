"""How alike rows are, in their inputs and in their targets."""

from collections.abc import Sequence

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly

MOST_COLUMNS, MOST_COMPONENTS = 64, 24  # bound the time of a comparison
LEVELS = 20  # a column with fewer is set rather than measured, and makes rows equal by chance
MOST_DEVIATIONS = 5  # so that a wild cell does not set the scale of its column


def standardised(cells: np.ndarray) -> np.ndarray:
    """Scale each column to unit variance, with blanks at the mean and wild cells clipped."""
    x = np.asarray(cells, float)
    blank = np.isnan(x)
    if blank.any():
        x = np.where(blank, np.where(blank, 0, x / len(x)).sum(0) / (~blank).mean(0).clip(1e-9), x)
    x = x / np.abs(x).max(axis=0, initial=1e-300)  # so that no square overflows
    for _ in range(2):
        x -= x.mean(axis=0)
        x /= np.sqrt(np.einsum("ij,ij->j", x, x) / len(x)).clip(1e-15)
        if np.abs(x).max(initial=0) <= MOST_DEVIATIONS:
            break
        x = x.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
    return x


def numbers_of(data: Dataset, rows: np.ndarray, but: Sequence[int] = ()) -> np.ndarray:
    """Give these rows of the columns of numbers that vary, standardised."""
    positions = data.table.schema.positions("number")
    positions = evenly(np.setdiff1d(positions, but), MOST_COLUMNS)
    x = standardised(data.table.of_columns(rows, positions))
    return x[:, np.ptp(x, axis=0) > 1]


def are_measured(x: np.ndarray) -> np.ndarray:
    """Mark the columns that have many different values."""
    ordered = np.sort(x[:: 1 + len(x) // 300], axis=0)
    return (np.diff(ordered, axis=0) > 0).sum(axis=0) >= min(LEVELS, len(x) // 10)


def whitening(x: np.ndarray) -> np.ndarray:
    """Give the matrix that turns centred rows into their leading components, of unit variance.

    What spectra of one specimen share often lies in weak directions.
    """
    variances, axes = np.linalg.eigh(x.T @ x / len(x))
    strong = np.flatnonzero(variances > 1e-6 * variances.max(initial=0))
    strong = strong[-min(MOST_COMPONENTS, max(len(x) // 8, 2)) :]
    return axes[:, strong] / np.sqrt(variances[strong])


def squared_distances(x: np.ndarray) -> np.ndarray:
    x = (x - x.mean(axis=0)).astype(np.float32)
    norms = np.einsum("ij,ij->i", x, x)
    squares = x @ (-2 * x.T)
    squares += norms
    squares += norms[:, None]
    return squares


def distinct_rows(data: Dataset) -> np.ndarray:
    """Give the first row of each unit, in the table's order."""
    units = data.units
    return data.rows if units is None else data.rows[np.sort(np.unique(units, True)[1])]


def targets_of(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """Give the centred targets of these rows, with a column for each of the commoner classes."""
    y = data.all_y[rows]
    if y.ndim == 2:
        return standardised(y[:, :MOST_COLUMNS])
    classes, counts = np.unique(y, return_counts=True)
    members = y[:, None] == classes[np.argsort(-counts)[:MOST_COLUMNS]]
    return members - members.mean(axis=0)


def level_means(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Give levels x columns of means. The levels are numbered from 0, and none is empty."""
    order, sizes = np.argsort(levels, kind="stable"), np.bincount(levels)
    return np.add.reduceat(values[order], np.cumsum(sizes) - sizes) / sizes[:, None]


def intraclass_correlation(values: np.ndarray, levels: np.ndarray) -> float:
    """Give the share of the variance that rows of one level have in common. Chance gives 0."""
    n_free, total = len(levels) - levels.max() - 1, np.square(values - values.mean(axis=0)).sum()
    if not n_free or not total:
        return 0.0
    within = np.square(values - level_means(values, levels)[levels]).sum()
    return float(1 - within / n_free / (total / (len(levels) - 1)))


def likeness_within(x: np.ndarray, y: np.ndarray, levels: np.ndarray) -> float:
    """Measure how alike the inputs of each level are, beyond what their targets explain."""
    x = x - y @ np.linalg.lstsq(y, x, rcond=1e-6)[0]
    if not x.any():
        return 0.0
    return max(intraclass_correlation(own, levels) for own in (x, x @ whitening(x)))


def connected(links: np.ndarray, count: int) -> np.ndarray:
    """Number `count` things so that linked ones share a number. `links` is 2 x links."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), (count, count))
    return connected_components(graph, directed=False)[1]
