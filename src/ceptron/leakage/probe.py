"""A quick stand-in for the model, to show before training what a split does to a score."""

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation.splits import Split
from ceptron.leakage.likeness import (
    MOST_COLUMNS,
    numbers_of,
    squared_distances,
    standardised,
    targets_of,
    whitening,
)

NOISE = 0.1  # the ridge, beside kernels of unit variance


class Probe:
    """Kernel ridge regression on the rows in use, which are few."""

    def __init__(self, data: Dataset) -> None:
        schema, self.rows = data.table.schema, data.rows
        numbers = numbers_of(data, data.rows)
        dates = standardised(data.table.of_columns(data.rows, schema.positions("date")))
        x = np.hstack([numbers, dates])
        squares, width = squared_distances(x), x.shape[1]
        for at in evenly(schema.positions("category"), MOST_COLUMNS):
            codes = data.table.of_columns(data.rows, [at])[:, 0]
            squares, width = squares + 2 * (codes[:, None] != codes), width + 1
        broad = np.exp(squares / np.float32(-2 * max(width, 1)))
        components = numbers @ whitening(numbers)
        linear = components @ components.T / max(components.shape[1], 1)
        self.kernel = 2 * broad + np.square(np.square(np.square(broad))) + linear
        self.y = targets_of(data, data.rows)

    def misses(self, folds: list[Split]) -> np.ndarray:
        """Give the misses of the held-out rows, one fold after another, in the targets' spread."""
        parts = []
        for fold in folds:
            fitted, held = (np.searchsorted(self.rows, rows) for rows in fold)
            kernel = self.kernel[np.ix_(fitted, fitted)] + NOISE * np.eye(len(fitted))
            weights = np.linalg.solve(kernel, self.y[fitted])
            parts.append(self.y[held] - self.kernel[np.ix_(held, fitted)] @ weights)
        return np.vstack(parts) / np.sqrt(np.square(self.y).mean() + 1e-300)
