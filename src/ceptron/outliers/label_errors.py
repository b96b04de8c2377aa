"""Label errors: rows whose target a model's estimates contradict.

See Brodley and Friedl (1999), "Identifying Mislabeled Training Data".
"""

import math
from collections.abc import Callable

import numpy as np

from ceptron.base.errors import figure
from ceptron.base.losses import LEAST_PROBABILITY
from ceptron.data.dataset import Dataset
from ceptron.outliers.suspect import Suspect
from ceptron.outliers.univariate import LEAST_ROWS, isolated

ODDS = 0.15  # of the given class against the likeliest, below which it is suspect
DEVIATIONS = 3.5  # of the misses at that prediction; the usual bound of a robust z-score
LEAST_MISS = 0.005  # of the target's spread, however exact the other rows are
ROWS_PER_BAND, MOST_BANDS = 100, 8  # of predictions, so that each band has a steady median
DOMINANT, ALONE = 0.2, 0.75  # of the squared error: for a few misses, and for one


def label_errors(
    data: Dataset, estimates: np.ndarray, transformed: Callable[[np.ndarray], np.ndarray]
) -> list[Suspect]:
    """Find the rows that the estimates contradict. Numbers are compared once `transformed`."""
    labels, y, positions = data.labels, data.y, data.positions(data.rows).tolist()
    influential = np.zeros(len(y), bool)
    if labels.task == "classification":
        given = np.where(y >= 0, estimates[np.arange(len(y)), y.astype(np.int64)], 0)
        odds = (given / estimates.max(axis=1)).clip(LEAST_PROBABILITY)
        scores = np.log(odds)[:, None] / math.log(ODDS)
    elif labels.task == "multilabel":
        given = np.abs(1 - y - estimates).clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        scores = np.nan_to_num(np.log(given / (1 - given)) / math.log(ODDS))
    else:
        pairs = list(zip(*(transformed(own).T for own in (estimates, y)), strict=True))
        scores = np.column_stack([_deviations(*pair) for pair in pairs]) / DEVIATIONS
        influential = np.any([_dominant(*pair) for pair in pairs], axis=0) & (
            scores.max(axis=1) > 1.5
        )

    def reason(at: int) -> str:
        output = scores[at].argmax()
        if labels.task == "classification":
            own = repr(labels.classes[int(y[at])]) if y[at] >= 0 else "with an unknown class"
            rival = estimates[at].argmax()
            return f"labelled {own}, but {estimates[at, rival]:.0%} like {labels.classes[rival]!r}"
        spell = figure if labels.task == "regression" else "{:.2g}".format
        return (
            f"{labels.names[output]!r} is {spell(y[at, output])}, where the model expects "
            f"{spell(estimates[at, output])}"
        )

    worst = scores.max(axis=1)
    return [
        Suspect(positions[at], float(worst[at]), reason(at), bool(influential[at]))
        for at in np.flatnonzero(worst > 1).tolist()
    ]


def _deviations(estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Measure each miss in robust deviations of the misses at about that prediction."""
    known, deviations = np.flatnonzero(~np.isnan(y)), np.zeros(len(y))
    if not len(known) or not np.ptp(y[known]):
        return deviations
    known = known[np.argsort(estimates[known])]
    misses = y[known] - estimates[known]
    misses = np.abs(misses - np.median(misses))
    least = max(np.median(misses) / 2, LEAST_MISS * np.abs(y[known] - np.median(y[known])).mean())
    bands = np.array_split(misses, np.clip(len(known) // ROWS_PER_BAND, 1, MOST_BANDS))
    deviations[known] = np.concatenate([own / max(1.48 * np.median(own), least) for own in bands])
    return deviations


def _dominant(estimates: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Find the few misses that stand apart from all others, if they are much of the squared error.

    One within the target's own spread may be a hard row. So may a far value that the model mostly
    expects.
    """
    known, found = ~np.isnan(y), np.zeros(len(y), bool)
    if not known.any():
        return found
    misses = np.abs(y - estimates)[known]
    squares = np.square(misses / misses.max(initial=1e-300))
    distances = np.abs(y[known] - np.median(y[known]))
    # One such row also misleads the networks that fit it, and so lengthens the others' tail.
    apart = isolated(misses) | ((squares > ALONE * squares.sum()) & (len(misses) >= LEAST_ROWS))
    apart &= misses > np.maximum(1.48 * np.median(distances), distances / 2)
    found[known] = apart & (squares[apart].sum() > DOMINANT * squares.sum())
    return found
