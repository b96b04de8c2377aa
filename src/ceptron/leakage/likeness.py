"""How alike rows are, in their inputs and in their targets."""

from collections.abc import Sequence

import numpy as np

from ceptron.base.levels import level_means
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly

MOST_COLUMNS, MOST_COMPONENTS = 64, 24  # bound the time of a comparison
LEVELS = 20  # a column with fewer is set rather than measured, and makes rows equal by chance
MOST_CELLS, LEAST_COLUMNS = 1_000_000, 8  # a long table is compared in fewer columns
SORTED_ROWS = 200  # enough to tell the ends and the steps of a column


def standardised(cells: np.ndarray) -> np.ndarray:
    """Scale each column to unit variance, with blanks at the mean and wild cells clipped."""
    x = cells / np.fmax.reduce(np.abs(cells), axis=0, initial=1e-300)  # so that nothing overflows
    if (blank := np.isnan(x)).any():
        x = np.where(blank, np.nansum(x, axis=0) / (~blank).sum(axis=0).clip(1), x)
    ordered = _ordered(x)
    low, high = ordered[len(ordered) // 25], ordered[-1 - len(ordered) // 25]
    reach = np.where(high > low, high - low, 2)
    x = x.clip(low - reach, high + reach)
    x -= x.mean(axis=0)
    x /= np.sqrt(np.einsum("ij,ij->j", x, x) / len(x)).clip(1e-15)
    return x


def _ordered(x: np.ndarray) -> np.ndarray:
    return np.sort(x[evenly(np.arange(len(x)), SORTED_ROWS)], axis=0)


def numbers_of(data: Dataset, rows: np.ndarray, but: Sequence[int] = ()) -> np.ndarray:
    """Give these rows of the columns of numbers that vary, standardised."""
    positions = data.table.schema.positions("number")
    width = int(np.clip(MOST_CELLS // len(rows), LEAST_COLUMNS, MOST_COLUMNS))
    positions = evenly(np.setdiff1d(positions, but), width)
    x = standardised(data.table.of_columns(rows, positions))
    return x[:, np.ptp(x, axis=0) > 1]


def are_measured(x: np.ndarray) -> np.ndarray:
    """Mark the columns that have many different values."""
    return (np.diff(_ordered(x), axis=0) > 0).sum(axis=0) >= min(LEVELS, len(x) // 10)


def least_steps(x: np.ndarray) -> np.ndarray:
    """Give the least difference in each column, which for rounded values is their grid."""
    steps = np.diff(_ordered(x), axis=0)
    return np.where(steps > 0, steps, 1).min(axis=0)


def residuals(values: np.ndarray, causes: np.ndarray) -> np.ndarray:
    """Take from centred values what a straight line in the causes explains."""
    return values - causes @ np.linalg.lstsq(causes, values, rcond=1e-6)[0]


def whitening(x: np.ndarray) -> np.ndarray:
    """Give the matrix that turns centred rows into their leading components, of about one size.

    What spectra of one specimen share often lies in weak directions. Those that are hardly stronger
    than the ones left out are noise, and stay small.
    """
    variances, axes = np.linalg.eigh(x.T @ x / len(x))
    first = max(len(variances) - min(MOST_COMPONENTS, max(len(x) // 8, 2)), 0)
    noise = 10 * variances[:first].max(initial=0) + 1e-6 * variances.max(initial=0) + 1e-300
    sizes = variances[first:].clip(0) + noise
    return axes[:, first:] / np.sqrt(sizes * (variances[first:] / sizes).max(initial=1e-9))


def squared_distances(x: np.ndarray) -> np.ndarray:
    x = (x - x.mean(axis=0)).astype(np.float32)
    norms = np.einsum("ij,ij->i", x, x)
    squares = x @ (-2 * x.T)
    squares += norms
    squares += norms[:, None]
    return squares


def originals(data: Dataset) -> np.ndarray:
    """Give for each row in use the first row of its unit."""
    if (units := data.units) is None:
        return data.rows
    _, firsts, codes = np.unique(units, return_index=True, return_inverse=True)
    return data.rows[firsts[codes]]


def distinct_rows(data: Dataset) -> np.ndarray:
    return data.rows[originals(data) == data.rows]


def targets_of(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """Give the centred targets of these rows, with a column for each of the commoner classes."""
    y = data.all_y[rows]
    if y.ndim == 2:
        return standardised(y[:, :MOST_COLUMNS])
    classes, counts = np.unique(y, return_counts=True)
    members = y[:, None] == classes[np.argsort(-counts)[:MOST_COLUMNS]]
    return members - members.mean(axis=0)


def intraclass_correlation(values: np.ndarray, levels: np.ndarray) -> float:
    """Give the share of the variance that rows of one level have in common. Chance gives 0."""
    n_free, total = len(levels) - levels.max() - 1, np.square(values - values.mean(axis=0)).sum()
    if not n_free or not total:
        return 0.0
    within = np.square(values - level_means(values, levels)[levels]).sum()
    return float(1 - within / n_free / (total / (len(levels) - 1)))


def likeness_within(x: np.ndarray, y: np.ndarray, levels: np.ndarray) -> float:
    """Measure how alike the inputs of each level are, beyond what their targets explain."""
    if not x.any():
        return 0.0

    def in_any_view(x: np.ndarray) -> float:
        return max(intraclass_correlation(own, levels) for own in (x, x @ whitening(x)))

    # Taking out a target that differs by level can itself make the rest differ by level.
    return min(in_any_view(x), in_any_view(residuals(x, y)))


def connected(links: np.ndarray, count: int) -> np.ndarray:
    """Number `count` things so that linked ones share a number. `links` is 2 x links."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), (count, count))
    return connected_components(graph, directed=False)[1]
