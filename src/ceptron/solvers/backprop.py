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
    changes, where `Adam` and `SGD` take the mean.

    Parameters
    ----------
    momentum : float, default=0.0
        The share of a weight's last change that is added to its next, from 0 to below 1.
    shuffle : bool, default=True
        Present the rows in a new random order in each epoch.
    schedule : {"constant", "cosine"}, default="constant"
        With "cosine", the rate warms up and then falls to zero over `max_iter` epochs.
    emphasis : {"difficult", "alternating"}, optional
        Present rows with large errors more often, or let the classes take turns. Either shifts the
        class priors.
    reweight : bool, default=False
        Weight emphasised rows down by how often they are presented, which restores the priors.
    layer_rates : sequence of float, optional
        A multiple of the learning rate for each layer, from the input up.
    gradient_tol : float, optional
        Stop once the Euclidean norm of the gradient over all the rows is below this.
    change_tol : float, optional
        Stop once the mean training loss changes by less than this in one epoch.
    validation_goal : float, optional
        Stop once the validation loss is at most this. It needs `early_stopping` or `X_val`.
    target_margin : float, default=0.0
        Move class targets this far inside the output's range, as from 0 and 1 to 0.1 and 0.9, so
        that units do not saturate. Below 0.5.
    init_scale : float, optional
        A value s draws the starting weights within ± s / √fan-in.
        None means s = 1.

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
        return OutputLayer(activation, loss)

    def _default_rate(self, network: Network, batch: int) -> float:
        # An unbounded output is stable only while rate · Σ input² < 2, summed over the batch.
        bounded = network.activations[-1] in ("logistic", "tanh", "softmax")
        rate = 0.1 if bounded else min(0.03, 0.3 / network.sizes[-2])
        return rate * min(1, FULL_RATE_BATCH / batch)

    def _optimiser(self, problem: Problem) -> Optimiser:
        return replace(super()._optimiser(problem), momentum=self.momentum, summed=True)
