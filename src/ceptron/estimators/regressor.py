"""The regressor."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.metaestimators import available_if

from ceptron.estimators.base import MLP, learns_incrementally
from ceptron.evaluation.conformal import prediction_intervals


class MLPRegressor(RegressorMixin, MLP):
    """A multilayer perceptron for one number or several.

    `X` is an array, a list of rows, a sparse matrix or any dataframe, with numbers, text, booleans,
    dates and blanks. By default every setting is chosen from the data. A named `solver` trains one
    plain network as told. docs/estimators.md describes each argument.
    """

    _classifies = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    @available_if(learns_incrementally)
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train for one epoch on these rows. The first call fixes the preprocessing."""
        return self._partial_fit(X, y, sample_weight)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Rows x (low, high), or rows x targets x (low, high): about `coverage` of true values lie
        inside.

        The coverage is approximate, and holds only without drift.
        """
        intervals = self._cover(prediction_intervals, X, coverage)
        return intervals[:, 0] if self._model.target.labels.flat else intervals

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the targets. Blank targets are left out."""
        estimated, values, weights = self._judged(X, y, sample_weight)
        scores = [
            r2_score(
                truth[known],
                estimate[known],
                sample_weight=None if weights is None else weights[known],
            )
            for truth, estimate, known in zip(
                values.T, estimated.T, ~np.isnan(values.T), strict=True
            )
            if known.any()
        ]
        return float(np.mean(scores))
