"""The steps that scale each column by itself. Users ask for them by name."""

from dataclasses import dataclass

import numpy as np

from ceptron.base.primitives import Node, Rescale
from ceptron.base.quantiles import IQR_PER_DEVIATION
from ceptron.preprocessing.step import Features, Step

SOFTNESS = 3.0  # the size that the smooth clip approaches, as in RealMLP


@dataclass
class StandardScaler(Step):
    """Scale each column to a mean of 0 and a standard deviation of 1."""

    _name, _by_column = "standard", True

    def _describe(self, features: Features) -> Node:
        moments = features.statistics.moments
        return _scaled(features, moments.mean, moments.mean, moments.deviation)


@dataclass
class RangeScaler(Step):
    """Scale each column to the range from −1 to 1."""

    _name, _by_column = "range", True

    def _describe(self, features: Features) -> Node:
        mean, _, low, high = features.statistics.moments
        return _scaled(features, mean, low / 2 + high / 2, high / 2 - low / 2)


@dataclass
class RobustScaler(Step):
    """Scale by the median and the interquartile range, with a smooth clip (as in RealMLP, 2024)."""

    _name, _by_column = "robust", True

    def _describe(self, features: Features) -> Node:
        lower, median, upper = features.statistics.quartiles
        deviation = features.statistics.moments.deviation
        spread = np.where(upper > lower, (upper - lower) / IQR_PER_DEVIATION, deviation)
        return _scaled(features, median, median, spread, SOFTNESS)


def _scaled(
    features: Features,
    fill: np.ndarray,
    center: np.ndarray,
    spread: np.ndarray,
    softness: float = 0.0,
) -> Node:
    # A spread at the level of rounding is no signal, and would be magnified into noise.
    varies = spread > np.maximum(1e-14 * np.abs(center), 1e-300)
    # A constant column is multiplied by zero, unless later rows may yet vary it.
    scale = 1 / np.maximum(np.abs(center), 1) if features.provisional else np.zeros(len(center))
    np.divide(1, spread, out=scale, where=varies)
    return Node(Rescale(fill, center, scale, softness), features.unfilled)
