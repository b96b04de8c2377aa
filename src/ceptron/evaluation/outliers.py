"""The few training rows that lie far from the rest, and would blind the checks for unusual rows.

They shape no check. Where several depart in the same way, that is a rare state, and no fault.
"""

from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from ceptron.base.blending import LEAST_BLENDED, blended_quantiles, distinct_rows
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.model.mahalanobis import Mahalanobis
from ceptron.model.states import States
from ceptron.preprocessing.primitives import Rescale

LEAST_ROWS = 8  # fewer have no tail to speak of
MOST_SHARE = 0.15  # of the rows; any more are part of the distribution
USUAL = 0.8  # the quantile that gives a scale, just below those
GAP = 2.0  # between neighbours in rank, as a ratio; a light tail hardly ever has one
TAIL_POWER = 1.5  # puts the fence of a log-normal tail four deviations out
ROUNDS = 3  # since large faults hide smaller ones
MOST_STATES, MOST_COMPARED = 8, 500  # the second is of rows, each against each
AGREEMENT = 0.8  # the cosine between two rows' departures, in one state
LEAST_REACH, MOST_REACH = 0.25, 0.75  # of a state, in shifts; beyond 1 it would take in any row
STATE_AXES, MOST_VARIATIONS = 32, 2  # of the ordinary rows; of a state, besides its shift
FENCE_ROWS = 1000  # enough to place the 95th percentile of a column
ROWS_PER_SCATTER = 8  # so that seven rows may scatter by half of their shift
SIGNIFICANT = 3  # standard errors
SWITCH_SHARE = 0.1  # of the rows; a commoner value gets clusters enough of its own
MOST_SWITCHES = 4  # a table with more is sparse, and its rare values are its ordinary ones
LEAST_ON = 1e-3  # of a switch; far above what the other columns add to an ordinary row
SPAN = 4.0  # deviations of a state's own variation, which its few rows may understate

Bounds: TypeAlias = tuple[float, float]


class Screened(NamedTuple):
    far: np.ndarray  # rows
    states: States | None = None


def fence(sizes: np.ndarray) -> np.ndarray:
    """For each column of distances, that beyond which they no longer continue its tail."""
    if len(sizes) < LEAST_ROWS:
        return np.full(sizes.shape[1:], np.inf)
    ordered = np.sort(sizes, axis=0)
    half, most, nearly_all = ordered[(np.array([0.5, USUAL, 0.95]) * (len(sizes) - 1)).astype(int)]
    top = ordered[-1 - int(MOST_SHARE * len(sizes)) :]
    gap = GAP * (1 + 2 * LEAST_ROWS / len(sizes))  # a few rows have wide gaps by chance
    with np.errstate(all="ignore"):
        smooth = nearly_all * np.maximum((nearly_all / half) ** TAIL_POWER, gap)
        # More than a twentieth may be faults, and then a gap parts them from the tail.
        gaps = np.maximum(gap * top[:-1], most * np.square(most / half))
        first_gap = np.where(top[1:] > gaps, gaps, np.inf).min(axis=0, initial=np.inf)
    return np.where(half > 0, np.minimum(smooth, first_gap), np.inf)


def screen(data: Dataset, sample: np.ndarray, columns: np.ndarray, most_axes: int) -> Screened:
    """Wild cells are sought in all the rows; and with axes, rows off the subspace in a `sample`."""
    far = np.zeros(0, np.int64)
    if len(sample) < LEAST_ROWS or not len(columns):
        return Screened(far)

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
        return Screened(far[:0])
    if len(far) < LEAST_BLENDED:
        return Screened(far)
    compared = cells_of(evenly(far, MOST_COMPARED))
    with np.errstate(over="ignore"):  # any change in a constant column must stand out
        unit = np.fmax.reduce(np.abs(compared - center), initial=1e-290) / 1e6
    gaussian = _gaussian(ordinary, center, unit, STATE_AXES)
    explained = np.zeros(len(far), bool)
    if states := _states(distinct_rows(compared), gaussian, gaussian.rescale(ordinary)):
        states, farthest = replace(states, columns=columns), gaussian.distance(ordinary).max()
        distance = gaussian.distance_of(states.undone(columns))
        for span in data.table.spans(len(far)):
            explained[span] = distance(data.table.cells(far[span]))[:, 0] <= farthest
    return Screened(np.setdiff1d(far, of_far_classes(data, far[~explained])), states)


def _wild_rows(
    data: Dataset, columns: np.ndarray, cells: np.ndarray, center: np.ndarray
) -> np.ndarray:
    """Those with a cell beyond its column's fence. `cells` are a sample of those columns."""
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
    """From a sample's distances to each column's median, and the greatest in the whole table."""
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
    """Those whose class is mostly among them, and so is no fault."""
    if data.labels.task != "classification" or np.isnan(data.y).any():
        return far[:0]
    classes, sizes = np.unique(data.y, return_counts=True)
    own = np.searchsorted(classes, data.all_y[far])
    mostly = (2 * np.bincount(own, minlength=len(sizes)) > sizes) & (sizes >= LEAST_BLENDED)
    return far[mostly[own]]


def _gaussian(
    cells: np.ndarray, center: np.ndarray, unit: np.ndarray | float, most_axes: int
) -> Mahalanobis:
    """A column that is constant in these rows is measured in its `unit`."""
    with np.errstate(over="ignore"):
        spread = np.nansum(np.abs(cells - center) / len(cells), axis=0)
    rescale = Rescale(center, center, 1 / np.where(spread > 1e-300, spread, unit))
    return Mahalanobis.fit(cells, np.arange(len(center)), rescale, most_axes)


def _off_subspace(cells: np.ndarray, center: np.ndarray, most_axes: int) -> np.ndarray:
    """Which rows are far across the axes, or so far along them that one is theirs alone."""
    gaussian = _gaussian(cells, center, 1, most_axes)
    x = gaussian.rescale(cells)
    along = np.square(x @ gaussian.axes)
    leverage = np.minimum(along @ (1 / gaussian.variances[:-1]) / len(x), 1 - 1e-9)
    across = np.maximum(np.square(x).sum(axis=1) - along.sum(axis=1), 0) / gaussian.variances[-1]
    # As if the row were left out; the 1 is about what rounding or one column's noise would add.
    sizes = np.sqrt(1 + np.column_stack([len(x) * leverage / (1 - leverage), across]))
    return (sizes > fence(sizes)).any(axis=1) & ~np.isnan(cells).any(axis=1)


def _states(far: np.ndarray, gaussian: Mahalanobis, ordinary: np.ndarray) -> States | None:
    """Each is some of the `far` rows that depart in one direction, and by about as much."""
    x = gaussian.rescale(far)
    white = gaussian.whitened(x)
    headings = white / np.maximum(np.linalg.norm(white, axis=1, keepdims=True), 1e-300)
    ends = np.array([ordinary.min(axis=0), ordinary.max(axis=0)])
    usual = float(np.quantile(_lengths(ordinary, gaussian), USUAL))
    agree = headings @ headings.T > AGREEMENT
    found: list[tuple[np.ndarray, Bounds, int]] = []
    for _ in range(MOST_STATES):
        seed = agree.sum(axis=1).argmax()
        members = np.flatnonzero(agree[seed])
        if len(members) < LEAST_BLENDED:
            break
        agree[members] = agree[:, members] = False
        lengths = white[members] @ headings[seed]
        own = _directions(x[members[lengths < 2 * np.median(lengths)]], gaussian, ends, usual)
        found += [(direction, bounds, len(found)) for direction, bounds in own]
    if not found:
        return None
    directions, bounds, shifts = map(np.array, zip(*found, strict=True))
    weights = np.ascontiguousarray((_measure(directions, gaussian) * gaussian.scale).T)
    directions /= gaussian.scale
    return States(gaussian.columns, gaussian.center, directions, weights, bounds.T, shifts)


def _directions(
    x: np.ndarray, gaussian: Mahalanobis, ends: np.ndarray, usual: float
) -> list[tuple[np.ndarray, Bounds]]:
    """The shift of these scaled rows and the ways in which they vary, each with its bounds."""
    # If the columns that leave their range explain it, the others are best left as they are.
    mean = x.mean(axis=0)
    for shift in (np.where(mean == mean.clip(*ends), 0, mean), _significant(x, gaussian)):
        amounts = x @ _measure(shift, gaussian)
        rest = x - np.outer(amounts, shift)
        if np.median(_lengths(rest, gaussian)) <= usual:
            break
    # A few wild cells in one column agree loosely by chance, so a looser state needs more rows.
    if not shift.any() or len(x) < LEAST_BLENDED + int(ROWS_PER_SCATTER * amounts.std()):
        return []
    reach = float(np.clip(SIGNIFICANT * amounts.std(), LEAST_REACH, MOST_REACH))
    # A column that is otherwise constant is a switch, and half on is as good as on.
    switch = (np.abs(shift[ends[0] == ends[1]]) > 1).any()
    found = [(shift, (LEAST_ON if switch else 1 - reach, 1 + reach))]
    scores, lengths, _ = np.linalg.svd(gaussian.whitened(rest), full_matrices=False)
    noise = 1 + np.sqrt(x.shape[1] / len(x))  # the greatest deviation that ordinary rows would show
    for at in range(min(MOST_VARIATIONS, (len(x) - 1) // LEAST_BLENDED, len(lengths))):
        if lengths[at] * np.median(np.abs(scores[:, at])) > noise:  # not one row's alone
            found.append((scores[:, at] @ rest / np.sqrt(len(x)), (-SPAN, SPAN)))
    return found


def _lengths(x: np.ndarray, gaussian: Mahalanobis) -> np.ndarray:
    return np.linalg.norm(gaussian.whitened(x), axis=1)


def _measure(directions: np.ndarray, gaussian: Mahalanobis) -> np.ndarray:
    """The weights that tell how many of each a scaled row has, by generalised least squares."""
    white = gaussian.whitened(directions)
    squares = np.square(white).sum(axis=-1, keepdims=True)
    return gaussian.whitened(white) / np.maximum(squares, 1e-300)


def _significant(x: np.ndarray, gaussian: Mahalanobis) -> np.ndarray:
    """The mean of these scaled rows, without what the mean of ordinary ones might have too."""
    mean, errors = x.mean(axis=0), SIGNIFICANT * np.sqrt(gaussian.variances / len(x))
    along = mean @ gaussian.axes
    across = mean - gaussian.axes @ along
    along[np.abs(along) < errors[:-1]] = across[np.abs(across) < errors[-1]] = 0
    return gaussian.axes @ along + across
