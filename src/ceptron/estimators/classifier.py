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
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.labels import factorise
from ceptron.data.sources import Tabular, as_array
from ceptron.estimators.base import MLP, learns_incrementally
from ceptron.evaluation.conformal import prediction_sets
from ceptron.evaluation.metrics import metric_of
from ceptron.model.model import Model


class MLPClassifier(ClassifierMixin, MLP):
    """A multilayer perceptron for two classes, many classes or several labels at once.

    By default it trains an ensemble whose settings are chosen from the data, and scores it on rows
    that it did not fit. A named `solver` trains one plain network as told. An argument left at
    "auto" is then given the value in brackets below, unless docs/solvers.md lists another for that
    solver. A setting that cannot be honoured is an error.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default="auto"
        The units of each hidden layer, or () for a linear model. [(100,)]
    activation : str or sequence of str, default="auto"
        Of the hidden units: "relu", "tanh", "logistic", "identity", "silu" or "squareplus"; one, or
        one for each layer. ["relu"]
    output_activation : str, default="auto"
        "softmax", "logistic", "tanh", "exp" or "identity". By default "softmax" for many classes,
        and otherwise "logistic".
    loss : str, default="auto"
        "log_loss", "squared_error", "absolute_error", "huber" or "poisson". By default "log_loss",
        where the outputs allow it.
    quantile : float, default=0.5
        For a regressor only.
    solver : str or object from `ceptron.solvers`, default="auto"
        "auto" is the ensemble. The named solvers are "adam", "sgd", "backprop", "hybrid", "lbfgs",
        "lm" (Levenberg-Marquardt) and "bayes". An object also has the solver's own settings.
    alpha : float, default="auto"
        The L2 penalty on the weights, as in scikit-learn. [1e-4 for most solvers]
    batch_size : int or "full", default="auto"
        The rows behind each step. [200 for "adam" and "sgd"]
    learning_rate_init : float, default="auto"
        The size of a step. [0.001 for "adam", 0.01 for "sgd"]
    max_iter : int, default="auto"
        The most epochs. [200 for most solvers]
    tol : float, default="auto"
        The least improvement of the loss that counts. With 0 and no early stopping, every epoch
        runs. [1e-4 for most solvers]
    early_stopping : bool, default="auto"
        Stop when the loss on held-out rows stops improving, and restore the best weights. [False]
    validation_fraction : float, default="auto"
        The share of rows that a network holds out. [0.1, with early stopping]
    n_iter_no_change : int, default="auto"
        The epochs to wait for an improvement. [10]
    dropout : float, default="auto"
        The share of hidden units left out at each step. [0]
    class_weight : dict or "balanced", default=None
        How much the rows of each class count in the loss. "balanced" makes the classes count
        equally.
    calibration : bool, default="auto"
        Calibrate the probabilities and the prediction sets on held-out rows. A named solver needs
        this for `validation_` too, and it costs further fits. [False]
    n_members : int, default="auto"
        The networks in the ensemble. [1]
    n_init : int, default=1
        Random restarts of each network, of which the best is kept.
    preprocessing : str, step, list of those, or None, default="auto"
        Steps that transform the numeric columns, in order. A step is "standard", "robust" (median,
        interquartile range and a smooth clip), "range" (−1 to 1), "whiten", or an object from
        `ceptron.preprocessing`, such as `SNV()`. The ensemble recognises a spectrum, and chooses
        its pre-treatment. None only fills blanks and encodes categories. ["standard"]
    bounds : (low, high), default=None
        For a regressor only.
    hints : list of objects from `ceptron.hints`, default=None
        Prior knowledge, such as that the output rises with some column.
    time_limit : float, default=None
        Seconds after which training ends.
    n_jobs : int, default=None
        Threads. None takes the free cores. The model does not depend on it.
    warm_start : bool, default=False
        Whether `fit` continues the last fit, with its preprocessing and its optimiser's state.
    random_state : int, Generator, RandomState or None, default=None
        Fixes the result. NumPy's global generator is never used.
    verbose : bool, int or "bar", default=False
        Print the loss after each epoch, or show a progress bar. In a notebook, the default ensemble
        shows the bar for either.
    keep_suspects : bool, default=False
        Train even on rows with a slipped decimal point. Otherwise `solver="auto"` leaves them out,
        and names them in a warning.
    window : int, optional
        For recordings: learn from every stretch of this many readings, so that the model can
        answer as readings arrive. `predict` still gives one answer for each recording.
    step : int, optional
        The readings from one window to the next. By default, half a window.
    effort : {"fast", "balanced"}, default="balanced"
        How much the default recipe spends. "fast" takes about a third of the time, for about 4%
        more error. It is scored and calibrated just the same.

    Attributes
    ----------
    validation_ : Score
        On rows that were not fitted, with its interval, beside a dummy baseline and a linear model.
    settings_ : dict
        Every setting as it was used.
    notices_ : list of str
        What training warned of.
    members_ : list of estimators
        The ensemble's networks.
    coefs_, intercepts_ : list of ndarray
        The weights and biases of a model of one network.
    loss_curve_, history_, n_iter_, stop_reason_
        How training went.
    classes_ : ndarray
        The labels, in the order of the columns of `predict_proba`.

    References
    ----------
    Rumelhart, Hinton and Williams (1986), "Learning Representations by Back-Propagating Errors".

    Holzmüller, Grinsztajn and Steinwart (2024), "Better by Default: Strong Pre-Tuned MLPs and
    Boosted Trees on Tabular Data".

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
        return (
            labels.class_array.copy()
            if labels.task == "classification"
            else np.array(labels.classes)
        )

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
                raise CeptronError(
                    "classes must be passed on the first call to partial_fit. List every label."
                )
        elif classes is not None:
            listed, _ = factorise(as_array(classes))
            if tuple(listed) != self._model.labels.classes:
                known = listing(self.classes_.tolist())
                raise CeptronError(
                    f"classes is not the same as on the first call, which had {known}."
                )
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
