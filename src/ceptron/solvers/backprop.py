"""The textbook delta rule."""

from dataclasses import dataclass, replace

from ceptron.base.activations import Activation
from ceptron.base.checks import check_real
from ceptron.base.losses import LossName
from ceptron.data.labels import Labels
from ceptron.kernels.optimiser import Optimiser
from ceptron.model.network import Network
from ceptron.solvers.base import OutputLayer, Problem
from ceptron.solvers.stochastic import Stochastic

FULL_RATE_BATCH = 8  # the default rate falls in proportion once a batch sums more rows than this


@dataclass(kw_only=True)
class Backprop(Stochastic):
    """Back-propagation as the textbooks have it: the generalised delta rule.

    It descends on each pattern's error e = ½ Σ (d − y)², with logistic units by default::

        Δw ← rate · δ · input + momentum · Δw,   where δ = −∂e / ∂(the unit's logit)

    It is on-line unless the estimator's `batch_size` is set. A batch **sums** its patterns'
    changes, where `Adam` and `SGD` take the mean. `init_scale` is 1 by default.

    Parameters
    ----------
    momentum : float, default=0.0
        The share of a weight's last change that is added to its next, from 0 to below 1.

    References
    ----------
    Rumelhart, Hinton and Williams (1986), "Learning representations by back-propagating errors",
    Nature 323.
    """

    momentum: float = 0.0

    _name = "backprop"
    _defaults = Stochastic._defaults | {
        "activation": "logistic",
        "alpha": 0.0,
        "batch_size": 1,
        "tol": 1e-6,
        "n_iter_no_change": 50,
        "max_iter": 1000,
    }
    _default_init_scale = 1.0
    _least_patterns = 40_000  # on XOR, small weights take some thousands of epochs to part

    def _check(self) -> None:
        super()._check()
        check_real("momentum", self.momentum, below=1)

    def _output_layer(
        self, labels: Labels, activation: Activation | None, loss: LossName | None
    ) -> OutputLayer:
        loss = loss or "squared_error"
        if labels.task != "regression" and loss == "squared_error":
            activation = activation or "logistic"
        return activation, loss

    def _default_rate(self, network: Network, batch: int) -> float:
        # An unbounded output is stable only while rate · Σ input² < 2, summed over the batch.
        bounded = network.activations[-1] in ("logistic", "tanh", "softmax")
        rate = 0.1 if bounded else min(0.03, 0.3 / network.sizes[-2])
        return rate * min(1, FULL_RATE_BATCH / batch)

    def _optimiser(self, problem: Problem) -> Optimiser:
        return replace(super()._optimiser(problem), momentum=self.momentum, summed=True)
