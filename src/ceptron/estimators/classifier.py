"""The classifier."""

import warnings
from typing import Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from ceptron.base.checks import check_flag
from ceptron.base.errors import CeptronError, listing, warning_of_notices
from ceptron.base.remedies import escaped, remedy
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.labels import factorise
from ceptron.data.sources import Tabular, as_array
from ceptron.estimators.base import MLP, learns_incrementally, with_shared_docstring
from ceptron.evaluation.conformal import prediction_sets
from ceptron.evaluation.metrics import metric_of
from ceptron.model.model import Model


@with_shared_docstring
class MLPClassifier(ClassifierMixin, MLP):
    """A multilayer perceptron for two classes, many classes or several labels at once.

    Its arguments and attributes are those of `MLP`, and `help` on this class lists them.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from ceptron import MLPClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MLPClassifier(random_state=0).fit(X, y)
    >>> model.validation_.value > 0.9
    True
    >>> model.predict(X[:2])
    array([0, 0])
    """

    _classifies = True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of the columns of `predict_proba`."""
        labels = self._model.labels
        one_of_many = labels.task == "classification"
        return labels.class_array.copy() if one_of_many else np.array(labels.classes)

    def _dataset(self, raw: RawRows, previous: Model | None, classes: Tabular = None) -> Dataset:
        if isinstance(raw.y, np.ndarray) and raw.y.shape[1:] == (1,):
            text = (
                "A column-vector y was passed when a 1d array was expected. It is read as "
                "y.ravel()."
            )
            warnings.warn(text, DataConversionWarning, stacklevel=3)
        return super()._dataset(raw, previous, classes)

    @available_if(learns_incrementally)
    def partial_fit(
        self, X: Tabular, y: Tabular, classes: Tabular = None, sample_weight: Tabular = None
    ) -> Self:
        """Train for one epoch on these rows. The first call fixes the preprocessing.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        classes : array of shape (n_classes,), optional
            Every class that will ever come. The first call needs it.

        Returns
        -------
        self
        """
        if not self.__sklearn_is_fitted__():
            if classes is None and as_array(y).shape[1:] in ((), (1,)):
                advice = (
                    "{classes} must be passed on the first call to partial_fit. List every label."
                )
                raise CeptronError(remedy(advice), code="missing setting")
        elif classes is not None:
            listed, _ = factorise(as_array(classes))
            if tuple(listed) != self._model.labels.classes:
                known = escaped(listing(self.classes_.tolist()))
                advice = f"{{classes}} is not the same as on the first call, which had {known}."
                raise CeptronError(remedy(advice), code="changed setting")
        return self._partial_fit(RawRows(X, y, sample_weight), classes)

    def predict_proba(self, X: Tabular) -> np.ndarray:
        """Give the probability of each class or label.

        Parameters
        ----------
        X : array or dataframe of shape (n_samples, n_features)
            Raw rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return self._estimates(X)

    def predict_log_proba(self, X: Tabular) -> np.ndarray:
        """Give the logarithm of `predict_proba`.

        Parameters
        ----------
        X : array or dataframe of shape (n_samples, n_features)
            Raw rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        with np.errstate(divide="ignore"):
            return np.log(self._estimates(X))

    def predict_set(self, X: Tabular, coverage: float = 0.9, per_class: bool = False) -> np.ndarray:
        """Give the smallest sets of classes that hold the true one often enough.

        Parameters
        ----------
        X : array or dataframe of shape (n_samples, n_features)
            Raw rows.
        coverage : float, default=0.9
            The least share of each class's rows whose set should hold their class. It is
            approximate, and holds only without drift.
        per_class : bool, default=False
            Whether to go by each class's own held-out rows alone. A class with too few of them to
            vouch for the coverage is then in every set.

        Returns
        -------
        boolean ndarray of shape (n_samples, n_classes)
            A set always holds the predicted class.

        References
        ----------
        Sadinle, Lei and Wasserman (2019), "Least Ambiguous Set-Valued Classifiers with Bounded
        Error Levels".
        """
        check_flag("per_class", per_class)
        with warning_of_notices() as notices:
            return prediction_sets(self._model, self._estimates(X), coverage, notices, per_class)

    def score(self, X: Tabular, y: Tabular, sample_weight: Tabular = None) -> float:
        """Give the share of rows that are predicted right, in every label.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. Blank targets are left out, and an unknown class counts as an error.

        Returns
        -------
        float
        """
        data, estimates = self._labelled(RawRows(X, y, sample_weight))
        right = metric_of(self._model.target).row_errors(estimates, data.y) == 0
        return float(np.average(right, weights=data.sample_weight))
