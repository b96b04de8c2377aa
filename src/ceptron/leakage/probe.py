"""A quick stand-in for the model, to show before training what a split does to a score."""

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.data.dataset import Dataset
from ceptron.data.profile import evenly
from ceptron.evaluation import splits
from ceptron.evaluation.splits import Split
from ceptron.leakage.dependence import stretches
from ceptron.leakage.likeness import (
    MOST_COLUMNS,
    numbers_of,
    squared_distances,
    standardised,
    targets_of,
    whitening,
)

PROBE_ROWS = 320, 720  # between these it gets a quarter of the table, which bounds its time
FOLDS = 3  # as many as on later rows
FLATTERING = 1.25  # a ratio of squared errors, so 12% in the RMSE
NEGLIGIBLE = 0.02  # of the target's variance
LEAST_SHARE = 0.15  # of the rows, where evenly spread times give a third or more
NOISE = 0.1  # the ridge, beside kernels of unit variance


def flatters(data: Dataset, stricter: Dataset, rows: np.ndarray) -> bool:
    """Compare a quick model's errors under the two splits. `rows` stand in the stricter's order.

    A network is better at following a drift, so what later misses have in common counts too.
    """
    some = np.sort(stretches(rows, int(np.clip(len(rows) // 4, *PROBE_ROWS))))
    timed = stricter.all_times is not None
    if timed and not _can_forecast(stricter):
        return False
    data, stricter = data.take(some), stricter.take(some)
    if min(splits.independent_units(stricter).values()) < 2:
        return False
    probe = _Probe(data)
    folds = splits.forecasts(stricter) if timed else splits.folds(stricter, FOLDS, 0)
    usual, strict = probe.misses(splits.folds(data, FOLDS, 0)), probe.misses(folds)
    if np.square(strict).mean() > FLATTERING * np.square(usual).mean() + NEGLIGIBLE:
        return True
    if not timed or np.square(strict).mean() < NEGLIGIBLE:
        return False
    places = np.zeros(data.table.n_rows, np.int64)
    places[rows] = np.arange(len(rows))
    strict = strict[np.argsort(places[np.concatenate([fold.held for fold in folds])])]
    return bool((strict[1:] * strict[:-1]).mean() > (1 - 1 / FLATTERING) * np.square(strict).mean())


def _can_forecast(data: Dataset) -> bool:
    """Tell whether enough rows come before and after. Groups that last all along leave few."""
    try:
        folds = splits.forecasts(data)
    except CeptronError:
        return False
    n_fitted, n_held = len(folds[0].fitted), sum(len(fold.held) for fold in folds)
    return min(n_fitted, n_held) >= LEAST_SHARE * len(data.rows)


class _Probe:
    """Kernel ridge regression on the rows in use, which are few."""

    def __init__(self, data: Dataset) -> None:
        schema, self.rows = data.table.schema, data.rows
        numbers = numbers_of(data, data.rows)
        dates = standardised(data.table.of_columns(data.rows, schema.positions("date")))
        x = np.hstack([numbers, dates])
        squares, width = squared_distances(x), x.shape[1]
        for at in evenly(schema.positions("category"), MOST_COLUMNS):
            codes = data.column(at)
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
