"""Choosing the output layer, the loss and the targets' coding."""

from dataclasses import replace
from functools import partial

import numpy as np

from ceptron.base.activations import Activation
from ceptron.base.errors import CeptronError, listing
from ceptron.base.losses import LOSSES, LossName
from ceptron.base.quantiles import IQR_PER_DEVIATION, quantiles
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset
from ceptron.model.target import RANGES, UNBOUNDED, Target
from ceptron.training.settings import Settings, refuse_together

# Between the 5th and the 95th percentile. Beyond it, a miss of 1% of the large values is ten
# times the small ones. With fewer rows, those percentiles are single values.
LOG_RATIO, LEAST_LOG_ROWS = 1000, 12


def make_target(data: Dataset, settings: Settings, units: int | None = None) -> Target:
    """Choose the output layer and the loss. `units` is the size of a layer that the user gave."""
    activation, loss, solver = settings.output_activation, settings.loss, settings.solver
    if solver is not None:
        activation, loss = solver._output_layer(data.labels, activation, loss)
    if activation is None and loss == "poisson":
        activation = "exp"
    settings = replace(settings, output_activation=activation, loss=loss)
    if data.labels.task == "regression":
        return _regression_target(data, settings)
    return _classification_target(data, settings, units)


def _classification_target(data: Dataset, settings: Settings, units: int | None) -> Target:
    if settings.bounds:
        refuse_together("{bounds} applies to regression only. Leave it out, or predict numbers.")
    if settings.level:
        advice = "{loss} applies to regression only. Choose another loss, or predict numbers."
        refuse_together(advice, loss=settings.loss)
    labels, solver, weights = data.labels, settings.solver, data.loss_weight
    binary = labels.task == "classification" and len(labels.classes) == 2
    separate = labels.task == "multilabel" or (binary and units != 2)
    activation = settings.output_activation or ("logistic" if separate else "softmax")
    loss = settings.loss or ("log_loss" if activation in RANGES else "squared_error")
    _check_pair(activation, loss)
    if activation == "softmax" and labels.task == "multilabel":
        refuse_together(
            "Softmax outputs sum to 1, so they cannot give several labels at once. Use "
            "{output_activation}.",
            output_activation="logistic",
        )

    baseline = labels.means(data.y, weights)
    one_unit = activation == "logistic" if units is None else units == 1 and activation != "softmax"
    width = 1 if binary and one_unit else len(baseline)
    # The targets lie a margin inside the output's range. Softmax targets must still sum to 1.
    margin = solver.target_margin if solver else 0.0
    low, high = RANGES.get(activation, (0.0, 1.0))
    off, on = low + margin / (width - 1 if activation == "softmax" else 1), high - margin
    scale = np.full(width, 1 / (on - off))
    target = Target(labels, activation, loss, -off * scale, scale, baseline)
    if data.class_weights is not None:
        target = replace(target, unweighted=labels.means(data.y, data.sample_weight))
    if solver is not None and solver._equalises_classes():  # targets of 1/√N_k
        total = len(data.rows) if weights is None else weights.sum()
        return replace(target, scale=np.sqrt(np.maximum(baseline * total, 1e-12)))
    return target


def _regression_target(data: Dataset, settings: Settings) -> Target:
    if settings.solver and settings.solver.target_margin:
        refuse_together("{target_margin} applies to classes. For numbers, widen {bounds} instead.")
    # Bounds only clip. An output unit that saturates would bend the fit far inside them too.
    activation, loss = settings.output_activation or "identity", settings.loss or "squared_error"
    y, weights, rescale = data.y, data.loss_weight, settings.steps != []
    _check_pair(activation, loss)
    if activation == "softmax" and y.shape[1] < 2:
        refuse_together(
            "A softmax output needs several targets that sum to 1. Choose another "
            "{output_activation}."
        )

    low, high = _bounds(activation, loss, settings.bounds or UNBOUNDED, rescale)
    least, most = np.fmin.reduce(y), np.fmax.reduce(y)
    for at in np.flatnonzero((least < low) | (most > high)):
        raise CeptronError(
            f"The target {data.labels.names[at]!r} runs from {least[at]:g} to {most[at]:g}, but "
            f"its output is bounded by {low:g} and {high:g}.",
            remedy("Correct the values, or change {bounds}, {output_activation} or {loss}."),
            "target out of bounds",
            column=data.labels.names[at],
        )

    unasked = not (settings.solver or settings.loss or settings.output_activation) and rescale
    logarithmic = np.array([unasked and _spans_decades(own) for own in y.T])
    # bounds=(None, None) is no bound, but it is the user's word on the matter.
    lifted = -np.inf < low < 0 or (settings.given.get("bounds") and (low, high) == UNBOUNDED)
    may_crowd = settings.solver is None and not lifted
    amounts = _look_like_amounts(y) & ~logarithmic & may_crowd
    y = np.log(y, out=y.copy(), where=logarithmic)
    least, most, mean = np.fmin.reduce(y), np.fmax.reduce(y), data.labels.means(y, weights)
    offset, scale = np.zeros_like(mean), np.ones_like(mean)
    if activation in RANGES:
        # A saturating unit never reaches its limit, so an open end leaves room beyond the data.
        room = np.where(most > least, (most - least) / 8, 1)
        bottom = np.where(low > -np.inf, low, least - room)
        top = np.where(high < np.inf, high, most + room)
        floor, ceiling = RANGES[activation]
        scale = (top - bottom) / (ceiling - floor)
        offset = bottom - scale * floor
    elif activation == "exp":
        edge, direction = (low, 1.0) if low > -np.inf else (high, -1.0)
        offset += edge
        scale = np.where(rescale & (mean != edge), mean - edge, direction)
    elif rescale:
        offset, spread = mean, _deviations(data, y)
        if LOSSES[loss].robust:
            lower, offset, upper = quantiles(y, weights, np.array([0.25, 0.5, 0.75]))
            spread = np.where(upper > lower, (upper - lower) / IQR_PER_DEVIATION, spread)
        scale = np.where(most > least, spread, np.where(offset == 0, 1, np.abs(offset)))
    spreads = None
    if len(mean) > 1:
        spreads = np.where(most > least, _deviations(data, y), np.where(mean, np.abs(mean), 1))
    target = Target(
        data.labels,
        activation,
        loss,
        offset,
        scale,
        np.full(len(mean), np.nan),
        (low, high),
        settings.level,
        amounts=tuple(amounts.tolist()) if amounts.any() else (),
        logarithmic=tuple(logarithmic.tolist()) if logarithmic.any() else (),
        spreads=spreads,
    )
    return target.with_baseline(data.y, weights)


def _deviations(data: Dataset, y: np.ndarray) -> np.ndarray:
    """Give the weighted standard deviation of each column of `y`."""
    means = partial(data.labels.means, weights=data.loss_weight)
    ranges = np.fmax.reduce(y) - np.fmin.reduce(y)
    unit = np.where(ranges > 0, ranges, 1)  # so that the squares cannot overflow
    return unit * np.sqrt(means(np.square((y - means(y)) / unit)))


def _spans_decades(y: np.ndarray) -> bool:
    """Tell whether the values are positive, and spread over many powers of ten.

    Values that merely come near zero, as the square of an input does, have a long tail of low
    logarithms: a skewness of −1.5 to −2. Their errors do not shrink with them.
    """
    y = y[~np.isnan(y)]
    if len(y) < LEAST_LOG_ROWS or y.min() <= 0:
        return False
    logs = np.log(y)
    low, high = np.quantile(logs, [0.05, 0.95])
    if high - low < np.log(LOG_RATIO):
        return False
    return bool(np.mean(((logs - logs.mean()) / logs.std()) ** 3) > -1)


def _look_like_amounts(y: np.ndarray) -> np.ndarray:
    """Tell which columns are never negative and crowd towards zero, as counts do.

    Values that merely happen to be positive, as the temperatures of a mild month, are spread evenly
    or about a middle. From 0 evenly, the deviation is 0.58 of the mean and the skewness is 0.
    """
    y = y / np.fmax.reduce(np.abs(y), initial=1e-300)
    mean, deviation = np.nanmean(y, axis=0), np.nanstd(y, axis=0)
    skewness = np.nanmean(((y - mean) / np.maximum(deviation, 1e-12)) ** 3, axis=0)
    zeros = (y == 0).sum(axis=0) / np.isfinite(y).sum(axis=0)
    crowded = (deviation > 0.8 * mean) | ((deviation > 0.4 * mean) & (skewness > 0.6))
    return (np.fmin.reduce(y) >= 0) & (deviation > 0) & (crowded | (zeros >= 0.05))


def _bounds(
    activation: Activation, loss: LossName, stated: tuple[float, float], rescale: bool
) -> tuple[float, float]:
    """Give the user's bounds, or those that the output layer implies."""
    low, high = stated
    if low == -np.inf and (loss == "poisson" or (activation == "exp" and high == np.inf)):
        return 0.0, high
    if activation == "softmax" or (activation in RANGES and not rescale and stated == UNBOUNDED):
        return RANGES[activation]
    return stated


def _check_pair(activation: Activation, loss: LossName) -> None:
    if activation not in LOSSES[loss].outputs:
        refuse_together(
            f"{{loss}} is not defined on {activation!r} outputs. Set {{output_activation}} to one "
            f"of {listing(LOSSES[loss].outputs)}, or choose another loss.",
            loss=loss,
        )
