"""Choosing the output layer and the loss from the target."""

from dataclasses import replace

import numpy as np

from ceptron.base.errors import CeptronError, listing
from ceptron.base.units import LOSSES
from ceptron.model.target import Target, class_target, mean_values, number_target
from ceptron.training.data import Data
from ceptron.training.settings import UNBOUNDED, Settings


def make_target(data: Data, settings: Settings, units: int | None = None) -> Target:
    """`units` is the size of an output layer that the user supplied."""
    labels, values, weights = data.labels, data.used(data.values), data.used(data.weights)
    activation, loss = settings.output_activation, settings.loss
    solver = settings.solver
    margin = solver.target_margin if solver else 0.0
    if solver is not None:
        activation, loss = solver._output_layer(labels, activation, loss, bool(settings.bounds))
    if labels.task == "numbers":
        if margin:
            raise CeptronError(
                "target_margin applies to classes. For numbers, widen the bounds instead."
            )
        bounds = settings.bounds or UNBOUNDED
        closed = int(np.isfinite(bounds).sum())
        activation = activation or (
            "exp" if loss == "poisson" else ("identity", "exp", "logistic")[closed]
        )
        loss = loss or "squared_error"
        _check_pair(activation, loss)
        if activation == "softmax" and values.shape[1] < 2:
            raise CeptronError(
                "A softmax output needs several targets that sum to 1. "
                "Choose another output_activation."
            )
        if loss == "poisson" and bounds[0] == -np.inf:
            bounds = (0.0, bounds[1])
        return number_target(
            labels, values, weights, activation, loss, bounds, settings.preprocessing is not None
        )

    if settings.bounds:
        raise CeptronError("bounds applies to regression only. Leave it out, or predict numbers.")
    binary = labels.task == "classes" and len(labels.classes) == 2
    separate = labels.task == "tags" or (binary and units != 2)
    activation = activation or (
        "exp" if loss == "poisson" else "logistic" if separate else "softmax"
    )
    loss = loss or ("log_loss" if activation in LOSSES["log_loss"] else "squared_error")
    _check_pair(activation, loss)
    if activation == "softmax" and labels.task == "tags":
        raise CeptronError(
            "Softmax outputs sum to 1, so they cannot give several labels at once. Use 'logistic'."
        )
    single = (
        binary
        and activation != "softmax"
        and (units == 1 or (units is None and activation == "logistic"))
    )
    guess = mean_values(labels, values, weights)
    target = class_target(labels, guess, activation, loss, 1 if single else len(guess), margin)
    if solver is not None and solver._equalises_classes():  # targets of 1/√N_k
        total = len(values) if weights is None else weights.sum()
        return replace(target, scale=np.sqrt(np.maximum(guess * total, 1e-12)))
    return target


def _check_pair(activation: str, loss: str) -> None:
    if activation not in LOSSES[loss]:
        raise CeptronError(
            f"loss={loss!r} is not defined on {activation!r} outputs. "
            "Set output_activation to one of "
            f"{listing(LOSSES[loss])}, or choose another loss."
        )
