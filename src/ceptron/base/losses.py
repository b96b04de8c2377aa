"""The losses by name. A name's position is its code in `kernels.losses`, which computes it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ceptron.base.activations import OUTPUT_ACTIVATIONS, Activation
from ceptron.base.quantiles import quantiles

LossName = Literal["log_loss", "squared_error", "absolute_error", "huber", "poisson", "quantile"]
# The engine also has Σ target · output, which makes each target the gradient to propagate.
EngineLoss = LossName | Literal["injected"]


@dataclass(frozen=True)
class Statistic:
    """What a regression loss estimates in place of the mean, at a level between 0 and 1.

    The level is the loss's parameter. Scores, baselines and selection all follow from this.
    """

    argument: str  # the estimator's, which sets the level
    metric: str  # the name of the mean of the costs
    costs: Callable[[np.ndarray, float], np.ndarray]  # of y − estimate, at a level
    of_columns: Callable[[np.ndarray, np.ndarray | None, np.ndarray], np.ndarray]  # as `quantiles`


@dataclass(frozen=True)
class Loss:
    outputs: tuple[Activation, ...] = OUTPUT_ACTIVATIONS  # those that it is defined on
    robust: bool = False  # it shrugs off outliers, so they must not set the targets' scale either
    parameter: float = 0.0  # the default of the one number that its kernel may read
    statistic: Statistic | None = None


def _pinball(excess: np.ndarray, level: float) -> np.ndarray:
    """See Koenker and Bassett (1978), "Regression Quantiles"."""
    return np.maximum(level * excess, (level - 1) * excess)


LOSSES: dict[LossName, Loss] = {
    "log_loss": Loss(("softmax", "logistic", "tanh")),
    "squared_error": Loss(),
    "absolute_error": Loss(robust=True),
    "huber": Loss(robust=True, parameter=1.0),  # the error at which it turns linear
    "poisson": Loss(("exp",)),
    "quantile": Loss(
        robust=True,
        parameter=0.5,
        statistic=Statistic("quantile", "pinball_loss", _pinball, quantiles),
    ),
}
