"""Trimming: the few training rows that lie far from the rest, and would blind the checks.

They shape no check. Where several depart in the same way, that is a rare state, and no fault.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ceptron.base.blending import LEAST_BLENDED, blended_quantiles, distinct_rows
from ceptron.base.primitives import Rescale
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.outliers.rare_states import States
from ceptron.outliers.state_search import find_states
from ceptron.outliers.tails import GAP, LEAST_ROWS, MOST_SHARE, USUAL, fence

ROUNDS = 3  # since large faults hide smaller ones
MOST_COMPARED = 500  # far rows, each against each, in the search for states
STATE_AXES = 32  # of the ordinary rows, against which a state departs
FENCE_ROWS = 1000  # enough to place the 95th percentile of a column
SWITCH_SHARE = 0.1  # of the rows; a commoner value gets clusters enough of its own
MOST_SWITCHES = 4  # a table with more is sparse, and its rare values are its ordinary ones


class Trimmed(NamedTuple):
    far: np.ndarray  # rows
    states: States | None = None


def trim(data: Dataset, sample: np.ndarray, columns: np.ndarray, most_axes: int) -> Trimmed:
    """Find the rows with a wild cell; and with axes, those of a `sample` off its subspace."""
    far = np.zeros(0, np.int64)
    if len(sample) < LEAST_ROWS or not len(columns):
        return Trimmed(far)

    def cells_of(rows: np.ndarray) -> np.ndarray:
        return data.table.cells(rows)[:, columns].astype(float, copy=False)

    cells = cells_of(sample)
    some = cells[evenly(np.arange(len(cells)), FENCE_ROWS)]
    [center] = blended_quantiles(some, np.array([0.5]))
    far = _wild_rows(data, columns, some, center)
    dense = np.mean(some != center, axis=0) > 1 - USUAL  # the others have no scale to judge by
    for _ in range(ROUNDS if most_axes and dense.any() else 0):
        left = ~np.isin(sample, far)
        found = sample[left][_off_subspace(cells[left][:, dense], center[dense], most_axes)]
        if not len(found) or len(found) + np.count_nonzero(~left) > MOST_SHARE * len(sample):
            break
        far = np.union1d(far, found)
    ordinary = cells[~np.isin(sample, far)]
    if not len(far) or len(distinct_rows(ordinary)) < LEAST_BLENDED:  # or a summary would be a row
        return Trimmed(far[:0])
    if len(far) < LEAST_BLENDED:
        return Trimmed(far)
    compared = cells_of(evenly(far, MOST_COMPARED))
    with np.errstate(over="ignore"):  # any change in a constant column must stand out
        unit = np.fmax.reduce(np.abs(compared - center), initial=1e-290) / 1e6
    gaussian = _gaussian(ordinary, center, unit, STATE_AXES)
    explained = np.zeros(len(far), bool)
    if states := find_states(distinct_rows(compared), gaussian, gaussian.rescale(ordinary)):
        states, farthest = replace(states, columns=columns), gaussian.measure(ordinary).max()
        distance = gaussian.distance_of(states.undone(columns))
        for span in data.table.spans(len(far)):
            explained[span] = distance(data.table.cells(far[span]))[:, 0] <= farthest
    return Trimmed(np.setdiff1d(far, of_far_classes(data, far[~explained])), states)


def _wild_rows(
    data: Dataset, columns: np.ndarray, cells: np.ndarray, center: np.ndarray
) -> np.ndarray:
    """Find the rows with a cell beyond its column's fence. `cells` are a sample of the columns."""
    wild = np.zeros(len(data.rows), bool)
    with np.errstate(over="ignore", invalid="ignore"):
        reached = np.abs(np.array(data.profile().extremes)[:, columns] - center).max(axis=0)
        fences = _column_fences(np.abs(cells - center), reached)
        passed = np.flatnonzero(reached > fences)
        for span in data.table.spans(len(wild)) if len(passed) else ():
            x = data.table.cells(data.rows[span])[:, columns[passed]]
            wild[span] = (np.abs(x - center[passed]) > fences[passed]).any(axis=1)
    return data.rows[wild & (wild.mean() <= MOST_SHARE)]


def _column_fences(sizes: np.ndarray, reached: np.ndarray) -> np.ndarray:
    """Place fences by a sample's distances to each median, and the greatest in the whole table."""
    n_known = len(sizes) - np.isnan(sizes).sum(axis=0)
    sizes = np.where(np.isnan(sizes), 0, sizes)
    fences, counts = fence(sizes), np.count_nonzero(sizes, axis=0)
    # A column that mostly has one value is judged by its others, if one lies far above their mean.
    lopsided = np.isinf(fences) & (reached * counts > GAP**2 * sizes.sum(axis=0))
    for column in np.flatnonzero(lopsided & (counts >= LEAST_ROWS)):
        fences[column] = GAP**2 * fence(sizes[sizes[:, column] > 0, column])
    # Among many long tails some pass their own fences, so the row must stand out as well.
    usual = np.sort(sizes, axis=0)[int(USUAL * len(sizes))]
    outermost = (sizes[:, usual > 0] / usual[usual > 0]).max(axis=1, initial=0)
    fences = np.fmax(fences, fence(outermost) * usual)
    # A column that seldom leaves its value, and then for much the same one, is a switch.
    rare = (counts <= SWITCH_SHARE * n_known) & (n_known >= LEAST_ROWS)
    least = np.where(sizes[:, rare] > 0, sizes[:, rare], np.inf).min(axis=0, initial=np.inf)
    rare[rare] = (counts[rare] < LEAST_BLENDED) | (sizes[:, rare].max(axis=0) < GAP * least)
    if np.count_nonzero(counts[rare]) <= MOST_SWITCHES:
        fences[rare] = 0
    return fences


def of_far_classes(data: Dataset, far: np.ndarray) -> np.ndarray:
    """Pick the far rows whose class is mostly among them, and so is no fault."""
    if data.labels.task != "classification" or np.isnan(data.y).any():
        return far[:0]
    classes, sizes = np.unique(data.y, return_counts=True)
    own = np.searchsorted(classes, data.all_y[far])
    mostly = (2 * np.bincount(own, minlength=len(sizes)) > sizes) & (sizes >= LEAST_BLENDED)
    return far[mostly[own]]


def _gaussian(
    cells: np.ndarray, center: np.ndarray, unit: np.ndarray | float, most_axes: int
) -> Mahalanobis:
    """Fit a Gaussian, in which a column that is constant in these rows is measured in `unit`."""
    with np.errstate(over="ignore"):
        spread = np.nansum(np.abs(cells - center) / len(cells), axis=0)
    rescale = Rescale(center, center, 1 / np.where(spread > 1e-300, spread, unit))
    return Mahalanobis.of(cells, np.arange(len(center)), rescale, most_axes)


def _off_subspace(cells: np.ndarray, center: np.ndarray, most_axes: int) -> np.ndarray:
    """Tell which rows are far across the axes, or so far along them that one is theirs alone."""
    gaussian = _gaussian(cells, center, 1, most_axes)
    x = gaussian.rescale(cells)
    along = np.square(x @ gaussian.axes)
    leverage = np.minimum(along @ (1 / gaussian.variances[:-1]) / len(x), 1 - 1e-9)
    across = np.maximum(np.square(x).sum(axis=1) - along.sum(axis=1), 0) / gaussian.variances[-1]
    # As if the row were left out; the 1 is about what rounding or one column's noise would add.
    sizes = np.sqrt(1 + np.column_stack([len(x) * leverage / (1 - leverage), across]))
    return (sizes > fence(sizes)).any(axis=1) & ~np.isnan(cells).any(axis=1)
