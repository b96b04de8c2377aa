"""How good some estimates are, with an interval and beside the dummy baseline."""

import math
from functools import partial

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.evaluation.metrics import Metric, metric_of
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.model.record import Score
from ceptron.model.target import Target

Z = 1.96  # for a 95% interval


def evaluate(model: Model, data: Dataset, method: str = "given rows") -> Score:
    return score(model.target, data, predict.estimates(model, data.table, data.rows), method)


def score(
    target: Target,
    held: Dataset,
    estimates: np.ndarray,
    method: str,
    linear: np.ndarray | None = None,
) -> Score:
    """`estimates` are those of the rows in use, and `linear` are a linear model's."""
    metric, y, weights = metric_of(target), held.y, held.sample_weight
    dummy = np.broadcast_to(target.with_baseline(y, weights).baseline, estimates.shape)
    mean, error = mean_and_error(metric.row_errors(estimates, y), held)
    if held.labels.task == "regression":
        low, high = metric.from_mean(max(mean - Z * error, 0)), metric.from_mean(mean + Z * error)
        details = _regression_details(held, estimates)
        if target.statistic:
            below = np.where(np.isnan(y), np.nan, y <= estimates)
            details["share_below"] = float(held.labels.means(below, weights).mean())
    else:
        low, high = _wilson_interval(1 - mean, error, held)
        details = _classification_details(metric, held, estimates, dummy)

    def value(error: float) -> float:
        return 1 - error if metric.name == "accuracy" else error

    own, guess = value(metric.from_mean(mean)), value(metric.mean_error(dummy, y, weights))
    linear_value = None if linear is None else value(metric.mean_error(linear, y, weights))
    return Score(
        metric.name,
        own,
        low,
        high,
        guess,
        len(y),
        method,
        linear_value,
        details,
    )


def mean_and_error(values: np.ndarray, held: Dataset) -> tuple[float, float]:
    """The rows' weighted mean, and its standard error. Rows of one group count together."""
    weights, groups = held.sample_weight, held.groups
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    mean = float(np.average(values, weights=weights))
    parts = shares * (values - mean)
    if groups is not None:
        parts = np.bincount(np.unique(groups, return_inverse=True)[1], parts)
    return mean, float(np.sqrt(parts @ parts * len(parts) / max(len(parts) - 1, 1)))


def _wilson_interval(accuracy: float, error: float, held: Dataset) -> tuple[float, float]:
    """Wilson's (1927), for as many independent rows as would give this standard error."""
    variance = max(accuracy * (1 - accuracy), 0)
    if error > 1e-12:
        n = min(variance / error**2, held.y.size)
    else:
        n = len(held.rows if held.groups is None else np.unique(held.groups))
    middle = (accuracy + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * math.sqrt(variance / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return max(middle - half, 0.0), min(middle + half, 1.0)


def _classification_details(
    metric: Metric, held: Dataset, estimates: np.ndarray, dummy: np.ndarray
) -> dict[str, float]:
    y, weights = held.y, held.sample_weight
    details = {
        "log_loss": float(np.average(metric.row_losses(estimates, y), weights=weights)),
        "guess_log_loss": float(np.average(metric.row_losses(dummy, y), weights=weights)),
    }
    if held.labels.task == "classification":
        right = estimates.argmax(axis=1) == y
        details["balanced_accuracy"] = float(np.mean([right[y == k].mean() for k in np.unique(y)]))
    return details


def _regression_details(held: Dataset, estimates: np.ndarray) -> dict[str, float]:
    y, means = held.y, partial(held.labels.means, weights=held.sample_weight)
    squares, variances = means(np.square(estimates - y)), means(np.square(y - means(y)))
    details = {"mae": float(means(np.abs(estimates - y)).mean())}
    if (variances > 0).all():
        details["r2"] = float(np.mean(1 - squares / variances))
    if len(squares) > 1:  # targets may differ in unit, which makes the joint figure hard to read
        for name, square in zip(held.labels.names, squares, strict=True):
            details[f"rmse of {name}"] = math.sqrt(square)
    return details
