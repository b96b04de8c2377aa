"""The classifier."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.metaestimators import available_if

from ceptron.base.errors import CeptronError, listing
from ceptron.data.labels import factorise
from ceptron.data.sources import as_array
from ceptron.estimators.base import MLP, learns_incrementally
from ceptron.evaluation.conformal import prediction_sets
from ceptron.evaluation.scoring import row_errors
from ceptron.model.model import Model
from ceptron.training.data import Data


class MLPClassifier(ClassifierMixin, MLP):
    """A multilayer perceptron for two classes, many classes or several labels at once.

    `X` is an array, a list of rows, a sparse matrix or any dataframe, with numbers, text, booleans,
    dates and blanks. By default every setting is chosen from the data. A named `solver` trains one
    plain network as told. docs/estimators.md describes each argument.
    """

    _classifies = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of the columns of `predict_proba`."""
        labels = self._model.target.labels
        return labels.class_array.copy() if labels.task == "classes" else np.array(labels.classes)

    def _data(self, previous: Model | None, X: Any, y: Any, *per_row: Any, **declared: Any) -> Data:
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            text = (
                "A column-vector y was passed when a 1d array was expected. "
                "It is read as y.ravel()."
            )
            warnings.warn(text, DataConversionWarning, stacklevel=3)
        return super()._data(previous, X, y, *per_row, **declared)

    @available_if(learns_incrementally)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Train for one epoch on these rows.

        The first call needs all the `classes`, and fixes the preprocessing.
        """
        if not self.__sklearn_is_fitted__():
            if classes is None and as_array(y).shape[1:] in ((), (1,)):
                raise CeptronError(
                    "classes must be passed on the first call to partial_fit. List every label."
                )
        elif classes is not None and factorise(as_array(classes))[0] != list(
            self._model.target.labels.classes
        ):
            raise CeptronError(
                "classes is not the same as on the first call, which had "
                f"{listing(self.classes_.tolist())}."
            )
        return self._partial_fit(X, y, sample_weight, classes)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows x classes: the probability of each."""
        return self._estimates(X)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self._estimates(X))

    def predict_set(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Boolean rows x classes: the smallest sets that hold the true class in about `coverage` of
        rows.

        A set is empty where no class is likely enough. The coverage is approximate, and holds only
        without drift.
        """
        return self._cover(prediction_sets, X, coverage)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are predicted right, in every label.

        Blank targets are left out.
        """
        estimated, values, weights = self._judged(X, y, sample_weight)
        return float(
            np.average(
                row_errors(self._model.target.labels.task, estimated, values) == 0, weights=weights
            )
        )
