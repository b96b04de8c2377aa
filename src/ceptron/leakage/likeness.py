"""How alike rows are, in their inputs and in their targets."""

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly

MOST_COLUMNS = 200  # bounds the time of a comparison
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


def numbers_of(data: Dataset, rows: np.ndarray, but: int = -1) -> np.ndarray:
    """Give these rows of the columns of numbers that vary, standardised."""
    positions = data.table.schema.positions("number")
    positions = evenly(positions[positions != but], MOST_COLUMNS)
    x = standardised(data.table.cells(rows)[:, positions])
    return x[:, x.max(axis=0, initial=0) > 0.5]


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
