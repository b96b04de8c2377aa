"""Whether a classifier's outputs behave as posterior probabilities."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ceptron.base.activations import ACTIVATIONS
from ceptron.base.errors import CeptronError
from ceptron.base.remedies import remedy
from ceptron.data.labels import Task
from ceptron.data.sources import Tabular
from ceptron.diagnostics.subjects import Subject, dataset_of, has_targets, model_of
from ceptron.model import predict
from ceptron.model.target import Target
from ceptron.plots import Axes, charts
from ceptron.plots.display import Displayed

ROWS_PER_BIN = 40  # on average, which gives a share to within about 0.08
LEAST_SHOWN = 5  # rows of a bin; the share of fewer says nothing


class Reliability(NamedTuple):
    """A reliability diagram, by bin of probability."""

    confidence: np.ndarray  # the mean stated probability
    frequency: np.ndarray  # the share that came true
    error: float  # the expected calibration error: their mean gap over the rows

    def plot(self, ax: Axes | None) -> Axes:
        labels = "stated probability", "share that came true"
        return charts.shares(ax, self.confidence, self.frequency, *labels, "o-")


def reliability(task: Task, estimates: np.ndarray, y: np.ndarray) -> Reliability:
    """Bin the stated probabilities. With over two classes, they are those of the predicted one."""
    if task == "multilabel":
        stated, true = estimates[~np.isnan(y)], y[~np.isnan(y)]
    elif estimates.shape[1] == 2:
        stated, true = estimates[:, 1], y == 1
    else:
        stated, true = estimates.max(axis=1), estimates.argmax(axis=1) == y
    n_bins = np.clip(len(stated) // ROWS_PER_BIN, 3, 10)
    bins = np.minimum((stated * n_bins).astype(int), n_bins - 1)
    sizes, expected, observed = (np.bincount(bins, weights) for weights in (None, stated, true))
    shown = sizes >= min(LEAST_SHOWN, sizes.max())
    error = float(np.abs(expected - observed).sum() / len(stated))
    return Reliability(expected[shown] / sizes[shown], observed[shown] / sizes[shown], error)


@dataclass(frozen=True, eq=False)
class PosteriorCheck(Displayed):
    """What `posterior_check` returns.

    The outputs are taken on the scale of probabilities, before any clipping or calibration.

    Attributes
    ----------
    sums : ndarray of shape (n_rows,)
        Of each row's outputs.
    sum_is_informative : bool
        Whether this kind of output layer can fail to sum to 1 when it should.
    note : str
        How to read the sums.
    lowest, highest : float
        The extremes of the outputs.
    share_outside : float
        The share of the outputs outside [0, 1].
    calibration_error : float or None
        The expected calibration error of `predict_proba`, if targets were given.
    said, found : ndarray of shape (n_bins,)
        The reliability diagram: the mean stated probability, and the share that came true.
    """

    sums: np.ndarray
    sum_is_informative: bool
    note: str
    lowest: float
    highest: float
    share_outside: float
    calibration_error: float | None
    said: np.ndarray
    found: np.ndarray

    def __repr__(self) -> str:
        text = (
            f"Outputs sum to {self.sums.mean():.3f} on average, "
            f"from {self.sums.min():.3f} to {self.sums.max():.3f}.\n{self.note}\n"
            f"They run from {self.lowest:.3f} to {self.highest:.3f}, "
            f"and {self.share_outside:.1%} lie outside [0, 1]."
        )
        if self.calibration_error is not None:
            text += (
                f"\nProbabilities are off by {self.calibration_error:.3f} on average; "
                "judge that on unfitted rows."
            )
        return text

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the reliability diagram on `ax`, or on new axes, and return the axes."""
        if self.calibration_error is None:
            text = "The calibration plot needs the true classes."
            raise CeptronError(text, remedy("Pass {y} to posterior_check."), "no targets")
        return Reliability(self.said, self.found, self.calibration_error).plot(ax)


def posterior_check(model: Subject, X: Tabular, y: Tabular = None) -> PosteriorCheck:
    """Check that a classifier's outputs sum to 1, stay in [0, 1] and come true as often as stated.

    Parameters
    ----------
    model : MLPClassifier
        A fitted estimator.
    X : table of shape (n_rows, n_columns)
        The rows to check on. For calibration they should be rows that the model has not fitted.
    y : array-like, optional
        Their classes or labels. Calibration is measured only with them.

    Returns
    -------
    PosteriorCheck

    References
    ----------
    Richard and Lippmann (1991), "Neural network classifiers estimate Bayesian a posteriori
    probabilities".
    Guo, Pleiss, Sun and Weinberger (2017), "On calibration of modern neural networks".
    """
    model = model_of(model)
    data = dataset_of(model, X, y)
    target, task = model.target, model.labels.task
    if task == "regression":
        text = "A regressor's outputs are not probabilities."
        raise CeptronError(text, remedy("Check its predict_interval instead."), "no classes")
    logits = predict.logits(model, data.table, data.rows)
    outputs = target.offset + target.scale * ACTIVATIONS[target.activation](logits)
    confidence = frequency = np.zeros(0)
    error = None
    if has_targets(data):
        estimates = predict.from_logits(target, model.calibration, logits)
        confidence, frequency, error = reliability(task, estimates, data.y)
    caveat = _caveat_on_sums(target)
    return PosteriorCheck(
        sums=outputs.sum(axis=1),
        sum_is_informative=caveat is None,
        note=caveat or "A sum far from 1 shows a poorly trained network.",
        lowest=float(outputs.min()),
        highest=float(outputs.max()),
        share_outside=float(np.mean((outputs < 0) | (outputs > 1))),
        calibration_error=error,
        said=confidence,
        found=frequency,
    )


def _caveat_on_sums(target: Target) -> str | None:
    if target.labels.task == "multilabel" or target.single:
        return "The sum says nothing: these outputs are separate probabilities."
    if target.activation == "softmax":
        return "The sum says nothing: softmax outputs sum to 1 however poor the network."
    if target.activation == "identity":
        return (
            "The sum says little: linear outputs sum to 1 as soon as that layer fits by least "
            "squares, even on untrained hidden units."
        )
    return None
