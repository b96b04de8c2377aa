"""The textbook delta rule."""

from dataclasses import dataclass
from typing import Any, ClassVar

from ceptron.base.activations import Activation
from ceptron.base.checks import check_real
from ceptron.base.losses import LossName
from ceptron.data.labels import Labels
from ceptron.model.network import Network
from ceptron.solvers.base import Problem, Run
from ceptron.solvers.stochastic import Stochastic, StochasticRun


@dataclass(kw_only=True)
class Backprop(Stochastic):
    """Back-propagation of e = ½ Σ (d − y)²: each weight moves by rate · δ · input + momentum · its
    last move.

    It is on-line unless `batch_size` is set. A batch **sums** its patterns' changes, where Adam and
    SGD take the mean.
    """

    momentum: float = 0.0

    _name: ClassVar = "backprop"
    _defaults: ClassVar[dict[str, Any]] = Stochastic._defaults | {
        "activation": "logistic",
        "alpha": 0.0,
        "batch_size": 1,
        "tol": 1e-6,
        "n_iter_no_change": 50,
        "max_iter": 1000,
    }

    def _check(self) -> None:
        super()._check()
        check_real("momentum", self.momentum, below=1)

    def _bound(self, inputs: int, units: int) -> float:
        return (self.init_scale or 1.0) / inputs**0.5

    def _output_layer(
        self, labels: Labels, activation: Activation | None, loss: LossName | None, bounded: bool
    ) -> tuple[Activation | None, LossName | None]:
        if labels.task != "regression" and loss in (None, "squared_error"):
            activation = activation or "logistic"
        return activation, loss or "squared_error"

    def _default_rate(self, network: Network, batch: int) -> float:
        # An unbounded output is stable only while rate · Σ input² < 2, summed over the batch.
        bounded = network.activations[-1] in ("logistic", "tanh", "softmax")
        return (0.1 if bounded else min(0.03, 0.3 / network.sizes[-2])) * min(1, 8 / batch)

    def _start(self, problem: Problem) -> Run:
        return StochasticRun(
            problem, self, self._optimiser(problem, "momentum", momentum=self.momentum, summed=True)
        )
