"""How good some estimates are, with an interval and beside guessing."""

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.model.model import Score
from ceptron.model.target import Target, mean_values

Z = 1.96  # for a 95% interval
LEAST_PROBABILITY = 1e-7


def labelled(values: np.ndarray) -> np.ndarray:
    """Which rows have a target."""
    return ~np.isnan(values) if values.ndim == 1 else ~np.isnan(values).all(axis=1)


def row_errors(task: str, estimated: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row: the share of wrong answers, or the mean squared miss."""
    if task == "classes":
        return (estimated.argmax(axis=1) != values).astype(float)
    misses = (estimated > 0.5) - values if task == "tags" else estimated - values
    return np.nanmean(np.square(misses), axis=1)


def mean_error(
    task: str, estimated: np.ndarray, values: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """The share of wrong answers, or the root mean squared error."""
    mean = float(np.average(row_errors(task, estimated, values), weights=weights))
    return mean**0.5 if task == "numbers" else mean


def row_log_losses(task: str, estimated: np.ndarray, values: np.ndarray) -> np.ndarray:
    if task == "classes":  # a class that the model does not know has no probability
        truth = np.where(values >= 0, estimated[np.arange(len(values)), values.astype(np.int64)], 0)
        return -np.log(truth.clip(LEAST_PROBABILITY))
    return -np.nanmean(np.log(np.abs(1 - values - estimated).clip(LEAST_PROBABILITY)), axis=1)


def mean_and_error(
    values: np.ndarray, weights: np.ndarray, groups: np.ndarray | None
) -> tuple[float, float]:
    """A weighted mean and its standard error.

    Rows of one group are not independent, so they count together.
    """
    shares = weights / weights.sum()
    mean = float(shares @ values)
    parts = shares * (values - mean)
    if groups is not None:
        parts = np.bincount(np.unique(groups, return_inverse=True)[1], parts)
    return mean, float(np.sqrt(parts @ parts * len(parts) / max(len(parts) - 1, 1)))


def metric_of(task: str, mean_error: float) -> float:
    return float(np.sqrt(mean_error)) if task == "numbers" else 1 - mean_error


def score(
    target: Target,
    estimated: np.ndarray,
    values: np.ndarray,
    method: str,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> Score:
    task, known = target.labels.task, labelled(values)
    if not known.any():
        raise CeptronError(
            "No row has a value for the target, so nothing can be scored. "
            "Fill in the target column."
        )
    estimated, values = estimated[known], values[known]
    weights = np.ones(len(values)) if weights is None else weights[known]
    guessed = np.broadcast_to(target.informed(values, weights).guess, estimated.shape)
    mean, error = mean_and_error(
        row_errors(task, estimated, values), weights, None if groups is None else groups[known]
    )
    guess = float(np.average(row_errors(task, guessed, values), weights=weights))

    if task == "numbers":
        low, high = np.sqrt(max(mean - Z * error, 0)), np.sqrt(mean + Z * error)
        details = _number_details(target, estimated, values, weights)
    else:
        # Wilson's interval, for as many independent rows as would give this standard error.
        count: float = len(values) if groups is None else len(np.unique(groups[known]))
        count = min(mean * (1 - mean) / error**2, values.size) if error > 1e-12 else count
        middle = (1 - mean + Z**2 / (2 * count)) / (1 + Z**2 / count)
        half = (
            Z
            * np.sqrt(max(mean * (1 - mean), 0) / count + Z**2 / (4 * count**2))
            / (1 + Z**2 / count)
        )
        low, high = max(middle - half, 0), min(middle + half, 1)
        details = {
            name: float(np.average(row_log_losses(task, probabilities, values), weights=weights))
            for name, probabilities in (("log_loss", estimated), ("guess_log_loss", guessed))
        }
        if task == "classes":
            right = estimated.argmax(axis=1) == values
            details["balanced_accuracy"] = float(
                np.mean([right[values == k].mean() for k in np.unique(values)])
            )
    metric = "rmse" if task == "numbers" else "accuracy"
    value = metric_of(task, mean)
    return Score(
        metric,
        value,
        float(low),
        float(high),
        metric_of(task, guess),
        len(values),
        method,
        None,
        details,
    )


def _number_details(
    target: Target, estimated: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> dict[str, float]:
    def means(cells: np.ndarray) -> np.ndarray:
        return mean_values(target.labels, cells, weights)

    squares, variances = (
        means(np.square(estimated - values)),
        means(np.square(values - means(values))),
    )
    details = {"mae": float(means(np.abs(estimated - values)).mean())}
    if (variances > 0).all():
        details["r2"] = float(np.mean(1 - squares / variances))
    if len(squares) > 1:  # targets may differ in unit, which makes the joint figure hard to read
        details |= {
            f"rmse of {name}": float(v)
            for name, v in zip(target.labels.names, np.sqrt(squares), strict=True)
        }
    return details
