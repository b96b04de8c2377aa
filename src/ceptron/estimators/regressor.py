"""The regressor."""

from typing import Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from ceptron.base.errors import warning_of_notices
from ceptron.data.dataset import RawRows
from ceptron.data.sources import Tabular
from ceptron.estimators.base import MLP, learns_incrementally
from ceptron.evaluation.conformal import prediction_intervals


class MLPRegressor(RegressorMixin, MLP):
    """A multilayer perceptron for one number or several.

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
        "identity", "exp", "logistic", "tanh" or "softmax". By default "identity", or "exp" for the
        Poisson loss.
    loss : str, default="auto"
        "squared_error" (the default), "absolute_error", "huber", "quantile" or "poisson" for
        counts. Huber's turns linear one robust standard deviation from the target. Unless a loss is
        named, the ensemble fits a target that spans many powers of ten by its logarithm.
    quantile : float, default=0.5
        With `loss="quantile"`: the share of true values that should lie below the prediction. The
        model is then scored by the pinball loss.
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
        For a classifier only.
    calibration : bool, default="auto"
        Calibrate the predictions of an ensemble, and the intervals, on held-out rows. A named
        solver needs this for `validation_` too, and it costs further fits. [False]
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
        Limits that no prediction passes, with None for an open end. Without them, the ensemble
        keeps a target that looks like an amount from going negative; (None, None) lifts that.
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

    References
    ----------
    Rumelhart, Hinton and Williams (1986), "Learning Representations by Back-Propagating Errors".

    Holzmüller, Grinsztajn and Steinwart (2024), "Better by Default: Strong Pre-Tuned MLPs and
    Boosted Trees on Tabular Data".

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from ceptron import MLPRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = MLPRegressor(random_state=0).fit(X, y)
    >>> model.validation_.value < model.validation_.guess
    True
    >>> model.predict_interval(X[:3]).shape
    (3, 2)
    """

    _classifies = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    @available_if(learns_incrementally)
    def partial_fit(self, X: Tabular, y: Tabular, sample_weight: Tabular = None) -> Self:
        """Train for one epoch on these rows. The first call fixes the preprocessing.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        self
        """
        return self._partial_fit(RawRows(X, y, sample_weight))

    def predict_interval(self, X: Tabular, coverage: float = 0.9) -> np.ndarray:
        """Give intervals that hold the true value often enough.

        Parameters
        ----------
        X : array or dataframe of shape (n_samples, n_features)
            Raw rows.
        coverage : float, default=0.9
            The share of true values that should lie inside. It is approximate, and holds only
            without drift.

        Returns
        -------
        ndarray of shape (n_samples, 2) or (n_samples, n_targets, 2)
            The low and the high end.

        References
        ----------
        Lei, G'Sell, Rinaldo, Tibshirani and Wasserman (2018), "Distribution-Free Predictive
        Inference for Regression".
        """
        with warning_of_notices() as notices:
            intervals = prediction_intervals(self._model, self._estimates(X), coverage, notices)
        return intervals[:, 0] if self._model.labels.flat else intervals

    def score(self, X: Tabular, y: Tabular, sample_weight: Tabular = None) -> float:
        """Give R², averaged over the targets.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. Blank targets are left out.

        Returns
        -------
        float
        """
        data, estimates = self._labelled(RawRows(X, y, sample_weight))
        weights, each = data.sample_weight, []
        for truth, estimate in zip(data.y.T, estimates.T, strict=True):
            known = ~np.isnan(truth)
            if known.any():
                own = None if weights is None else weights[known]
                each.append(r2_score(truth[known], estimate[known], sample_weight=own))
        return float(np.mean(each))
