"""The search for rare states among the training rows that lie far from the rest."""

from typing import TypeAlias

import numpy as np

from ceptron.base.blending import LEAST_BLENDED
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.outliers.rare_states import States
from ceptron.outliers.tails import USUAL

MOST_STATES, MOST_VARIATIONS = 8, 2  # they bound the size; the second is of each, besides its shift
AGREEMENT = 0.8  # the cosine between two rows' departures, in one state
LEAST_REACH, MOST_REACH = 0.25, 0.75  # of a state, in shifts; beyond 1 it would take in any row
ROWS_PER_SCATTER = 8  # so that seven rows may scatter by half of their shift
SIGNIFICANT = 3  # standard errors
LEAST_ON = 1e-3  # of a switch; far above what the other columns add to an ordinary row
SPAN = 4.0  # deviations of a state's own variation, which its few rows may understate

Bounds: TypeAlias = tuple[float, float]


def find_states(far: np.ndarray, gaussian: Mahalanobis, ordinary: np.ndarray) -> States | None:
    """Find sets of the `far` rows that depart in one direction, and by about as much."""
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
    """Find the shift of these scaled rows and the ways in which they vary, each with its bounds."""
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
    """Find weights that tell how many of each direction a row has, by generalised least squares."""
    white = gaussian.whitened(directions)
    squares = np.square(white).sum(axis=-1, keepdims=True)
    return gaussian.whitened(white) / np.maximum(squares, 1e-300)


def _significant(x: np.ndarray, gaussian: Mahalanobis) -> np.ndarray:
    """Average these scaled rows, and drop what the mean of ordinary ones might have too."""
    mean, errors = x.mean(axis=0), SIGNIFICANT * np.sqrt(gaussian.variances / len(x))
    along = mean @ gaussian.axes
    across = mean - gaussian.axes @ along
    along[np.abs(along) < errors[:-1]] = across[np.abs(across) < errors[-1]] = 0
    return gaussian.axes @ along + across
