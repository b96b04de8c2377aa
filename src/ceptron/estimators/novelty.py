"""The estimator of one class."""

from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import Tags

from ceptron.base.errors import warn
from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.data.inputs import kind_holding
from ceptron.data.recordings.given import Windowing
from ceptron.data.sources import Tabular
from ceptron.estimators.fitted import HeldModel
from ceptron.model import predict
from ceptron.training.one_class import NOVELTY, fit_one_class


class NoveltyDetector(HeldModel, OutlierMixin, BaseEstimator):
    """Learn one class from its own samples alone, and tell whether new ones belong to it.

    It takes tables, spectra and recordings, and follows scikit-learn's outlier detectors.

    Parameters
    ----------
    false_alarms : float, default=0.05
        The share of new, genuine samples that it rejects. The limit is set on held-out ones.
    window, step : int, optional
        As for `MLPClassifier`. The rate is then that of single windows.

    Attributes
    ----------
    offset_ : float
        The `score_samples` below which a sample is rejected, which is -1.
    notices_ : list of str
        What training warned of.
    """

    def __init__(
        self, false_alarms: float = 0.05, *, window: int | None = None, step: int | None = None
    ) -> None:
        self.false_alarms, self.window, self.step = false_alarms, window, step

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(
        self, X: Tabular, y: object = None, sample_weight: Tabular = None, *, groups: Tabular = None
    ) -> Self:
        """Learn what genuine samples are like.

        Parameters
        ----------
        X : array or dataframe of shape (n_samples, n_features), or list of recordings
            Genuine samples only.
        y : None
            Not used.
        sample_weight : array of shape (n_samples,), optional
            How much each sample counts in the rate of false alarms. One of weight 0 is left out.
        groups : array of shape (n_samples,), optional
            The specimen of each, so that the rate holds for new specimens. Evident repeats are
            found without it.

        Returns
        -------
        self
        """
        X = kind_holding(X).indexable(X)
        zeros = np.zeros(X.shape[0] if hasattr(X, "shape") else len(X))
        raw, windowing = RawRows(X, zeros, sample_weight, groups), Windowing(self.window, self.step)
        data = learn_dataset(raw, False, windowing=windowing)
        data = replace(data, labels=replace(data.labels, names=(NOVELTY,)))
        self._fitted = fit_one_class(data, self.get_params())
        warn(self._fitted.record.notices)
        return self

    @property
    def offset_(self) -> float:
        """The `score_samples` below which a sample is rejected."""
        return -float(bool(self._model))

    def score_samples(self, X: Tabular) -> np.ndarray:
        """Give minus the novelty of each sample of `X`, which is its distance over the limit."""
        return -predict.logits_of_input(self._model, X, type(self).__name__, None)[:, 0]

    def decision_function(self, X: Tabular) -> np.ndarray:
        """Give how far each sample of `X` lies within the limit. It is negative if rejected."""
        return self.score_samples(X) - self.offset_

    def unusual(self, X: Tabular) -> np.ndarray:
        """Tell which samples of `X` are rejected."""
        return self.decision_function(X) < 0

    def predict(self, X: Tabular) -> np.ndarray:
        """Give 1 for each sample of `X` that is accepted, and -1 for each that is rejected."""
        return np.where(self.unusual(X), -1, 1)
