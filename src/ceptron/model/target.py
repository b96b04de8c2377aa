"""How targets are coded for the output layer, and how its outputs are read back."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError
from ceptron.base.units import EXP_CEILING
from ceptron.data.labels import Labels
from ceptron.data.profile import quantiles
from ceptron.preprocessing.columns import IQR_PER_DEVIATION

FLOOR = 1e-7  # the probability of a class whose output is zero
CERTAINTY = 1e-15  # how close a tag's probability may come to 0 or 1
RANGES = {"logistic": (0.0, 1.0), "tanh": (-1.0, 1.0), "softmax": (0.0, 1.0)}


@dataclass(frozen=True, eq=False)
class Target:
    """value = offset + scale · output, where a class's value is 1 if the row has it and 0
    if not.
    """

    labels: Labels
    activation: str
    loss: str
    offset: np.ndarray  # one per output unit
    scale: np.ndarray
    guess: (
        np.ndarray
    )  # the mean value of each class, tag or number in training; NaN in an adopted model
    bounds: tuple[float, float] = (-np.inf, np.inf)

    @property
    def width(self) -> int:
        return len(self.offset)

    @property
    def single(self) -> bool:
        """Two classes share one output unit."""
        return self.labels.task == "classes" and self.width == 1

    @cached_property
    def unscaled(self) -> bool:
        return not self.offset.any() and bool((self.scale == 1).all())

    @cached_property
    def normalised(self) -> bool:
        """The outputs are the classes' probabilities as they stand."""
        return self.activation == "softmax" and self.unscaled

    def inner_bounds(self, dtype: Any) -> tuple[float, float]:
        """The bounds in a narrower type, rounded inwards so that they still hold."""
        low, high = np.array(self.bounds, dtype)
        return (
            float(np.nextafter(low, high) if float(low) < self.bounds[0] else low),
            float(np.nextafter(high, low) if float(high) > self.bounds[1] else high),
        )

    @property
    def coding(self) -> tuple[float, float]:
        """The outputs wanted for the wrong classes and for the right one."""
        return -self.offset[0] / self.scale[0], (1 - self.offset[0]) / self.scale[0]

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Targets for a `Block`.

        Class numbers stay as they are where one coding serves every class.
        """
        if values.ndim == 1:
            if not self.single and not np.ptp(self.scale):
                return values.astype(np.float32)
            values = values[:, None] if self.single else values[:, None] == np.arange(self.width)
        return ((values - self.offset) / self.scale).clip(-1e30, 1e30).astype(np.float32)

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        """The numbers, or a probability for each class or tag."""
        values = outputs if self.unscaled else self.offset + self.scale * outputs
        if self.labels.task == "numbers":
            return values if self.bounds == (-np.inf, np.inf) else values.clip(*self.bounds)
        if self.labels.task == "tags":
            return values.clip(CERTAINTY, 1 - CERTAINTY)
        if self.single:
            return np.concatenate([1 - values, values], axis=1).clip(0, 1)
        if self.normalised:
            return values
        # Outputs at or below zero keep their order, so the largest output always wins.
        values = np.maximum(values, FLOOR / (1 - np.minimum(values, 0)))
        return values / values.sum(axis=1, keepdims=True)

    def informed(self, values: np.ndarray, weights: np.ndarray | None) -> "Target":
        """With a guess from these rows, if it has none of its own."""
        if not np.isnan(self.guess).any():
            return self
        known = values >= 0 if self.labels.task == "classes" else slice(None)
        return replace(
            self,
            guess=mean_values(
                self.labels, values[known], None if weights is None else weights[known]
            ),
        )

    def guess_scores(self) -> np.ndarray:
        """The output scores of a network that always guesses."""
        output = ((self.guess[1:] if self.single else self.guess) - self.offset) / self.scale
        if self.activation == "identity":
            return output
        if self.activation in ("softmax", "exp"):
            return np.log(output.clip(1e-6, np.exp(EXP_CEILING)))
        low, high = RANGES[self.activation]
        share = ((output - low) / (high - low)).clip(1e-6, 1 - 1e-6)
        return np.log(share / (1 - share)) / (high - low)


def mean_values(labels: Labels, values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    if labels.task == "classes":
        counts = np.bincount(values.astype(np.int64), weights, minlength=len(labels.classes))
        return counts / counts.sum()
    weights = np.ones(len(values)) if weights is None else weights
    return weights @ np.nan_to_num(values) / np.maximum(weights @ ~np.isnan(values), 1e-300)


def class_target(
    labels: Labels, guess: np.ndarray, activation: str, loss: str, width: int, margin: float
) -> Target:
    """The targets lie `margin` inside the output's range. Softmax targets must still sum to 1."""
    low, high = RANGES.get(activation, (0.0, 1.0))
    off, on = low + margin / (width - 1 if activation == "softmax" else 1), high - margin
    scale = np.full(width, 1 / (on - off))
    return Target(labels, activation, loss, -off * scale, scale, guess)


def number_target(
    labels: Labels,
    values: np.ndarray,
    weights: np.ndarray | None,
    activation: str,
    loss: str,
    bounds: tuple[float, float],
    rescale: bool,
) -> Target:
    guess = mean_values(labels, values, weights)
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    low, high = bounds
    if activation == "exp" and bounds == (-np.inf, np.inf):
        low = 0.0
    elif activation == "softmax" or (
        activation in RANGES and not rescale and bounds == (-np.inf, np.inf)
    ):
        low, high = RANGES[activation]
    if (outside := (least < low) | (most > high)).any():
        at = int(outside.argmax())
        raise CeptronError(
            f"The target {labels.names[at]!r} runs from {least[at]:g} to {most[at]:g}, but its "
            f"output is bounded by {low:g} and {high:g}. "
            "Correct the values, or change bounds, output_activation or "
            "loss."
        )

    offset, scale = np.zeros_like(guess), np.ones_like(guess)
    if activation in RANGES:
        # With no stated bound, leave room beyond the data: a saturating unit never reaches its
        # limit.
        room = np.where(most > least, (most - least) / 8, 1)
        bottom, top = (
            np.where(low > -np.inf, low, least - room),
            np.where(high < np.inf, high, most + room),
        )
        scale = (top - bottom) / np.ptp(RANGES[activation])
        offset = bottom - scale * RANGES[activation][0]
    elif activation == "exp":
        offset += low if low > -np.inf else high
        scale = np.where(
            rescale & (guess != offset), guess - offset, 1.0 if low > -np.inf else -1.0
        )
    elif rescale:
        unit = np.where(most > least, most - least, 1)
        offset, spread = (
            guess,
            unit * np.sqrt(mean_values(labels, np.square((values - guess) / unit), weights)),
        )
        if loss in (
            "huber",
            "absolute_error",
        ):  # outliers must not set the scale on which they are judged
            lower, offset, upper = quantiles(values, weights, np.array([0.25, 0.5, 0.75]))
            spread = np.where(upper > lower, (upper - lower) / IQR_PER_DEVIATION, spread)
        scale = np.where(most > least, spread, np.where(offset == 0, 1, np.abs(offset)))
    return Target(labels, activation, loss, offset, scale, guess, (float(low), float(high)))
