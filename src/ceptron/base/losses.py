"""The losses by name. A name's position is its code in `kernels.losses`, which computes it.

The command's help lists them and their arguments, so this file loads no NumPy until it computes.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from numpy import ndarray

    from ceptron.base.activations import Activation

LossName = Literal["log_loss", "squared_error", "absolute_error", "huber", "poisson", "quantile"]
# The engine also has Σ target · output, which makes each target the gradient to propagate.
EngineLoss = LossName | Literal["injected"]
LEAST_PROBABILITY = 1e-7  # about what float32 can tell from certainty


@dataclass(frozen=True)
class Statistic:
    """What a regression loss estimates in place of the mean, at a level between 0 and 1.

    The level is the loss's parameter. Its flag, scores, baselines and selection follow from this.
    """

    argument: str  # the estimator's, which sets the level
    help: str  # of that argument's flag and control
    metric: str  # the name of the mean of the costs
    costs: Callable[[ndarray, float], ndarray]  # of y − estimate, at a level
    of_columns: Callable[[ndarray, ndarray | None, ndarray], ndarray]  # of values, weights, levels


@dataclass(frozen=True)
class Loss:
    """What training needs to know of a loss, besides its kernel."""

    only_on: tuple[Activation, ...] = ()  # output activations, unless any will do
    robust: bool = False  # it shrugs off outliers, so they must not set the targets' scale either
    parameter: float = 0.0  # the default of the one number that its kernel may read
    statistic: Statistic | None = None

    @property
    def outputs(self) -> tuple[Activation, ...]:
        """The output activations on which the loss is defined."""
        from ceptron.base.activations import OUTPUT_ACTIVATIONS

        return self.only_on or OUTPUT_ACTIVATIONS


def _pinball(excess: ndarray, level: float) -> ndarray:
    """Give the pinball loss of Koenker and Bassett (1978), "Regression Quantiles"."""
    return excess * (level - (excess < 0))


def _quantiles(values: ndarray, weights: ndarray | None, levels: ndarray) -> ndarray:
    from ceptron.base.quantiles import quantiles

    return quantiles(values, weights, levels)


LOSSES: dict[LossName, Loss] = {
    "log_loss": Loss(("softmax", "logistic", "tanh")),
    "squared_error": Loss(),
    "absolute_error": Loss(robust=True),
    "huber": Loss(robust=True, parameter=1.0),  # the error at which it turns linear
    "poisson": Loss(("exp",)),
    "quantile": Loss(
        robust=True,
        parameter=0.5,
        statistic=Statistic(
            "quantile",
            "The share of true values that should lie below the prediction of a quantile loss.",
            "pinball_loss",
            _pinball,
            _quantiles,
        ),
    ),
}


class LossArgument(NamedTuple):
    """An argument of the estimators that belongs to one loss."""

    name: str
    loss: LossName
    default: float
    help: str


LOSS_ARGUMENTS = {
    own.argument: LossArgument(own.argument, name, loss.parameter, own.help)
    for name, loss in LOSSES.items()
    if (own := loss.statistic)
}
