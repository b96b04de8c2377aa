"""Adam."""

from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.checks import check_real
from ceptron.kernels.optimiser import Optimiser
from ceptron.solvers.base import Problem
from ceptron.solvers.stochastic import Stochastic


@dataclass(kw_only=True)
class Adam(Stochastic):
    """Stochastic gradient descent in which each parameter finds its own step size.

    With g the mean gradient of batch t::

        m ← beta_1 · m + (1 − beta_1) · g
        v ← beta_2 · v + (1 − beta_2) · g²
        w ← w − rate · √(1 − beta_2ᵗ) / (1 − beta_1ᵗ) · m / (√v + epsilon)

    The rate is the estimator's `learning_rate_init`, which is 0.001 by default. Without an
    `init_scale`, Glorot's bound on the starting weights is narrowed by up to a half in wide layers.

    Parameters
    ----------
    beta_1 : float, default=0.9
        The decay of the gradient's running mean m, from 0 to below 1.
    beta_2 : float, default=0.999
        The decay of the squared gradient's running mean v, from 0 to below 1.
    epsilon : float, default=1e-8
        Keeps the step finite where v is near 0.

    References
    ----------
    Kingma and Ba (2015), "Adam: A Method for Stochastic Optimization", ICLR.
    """

    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8

    _name = "adam"
    _defaults = Stochastic._defaults | {"learning_rate_init": 0.001}

    def _check(self) -> None:
        super()._check()
        check_real("beta_1", self.beta_1, below=1)
        check_real("beta_2", self.beta_2, below=1)
        check_real("epsilon", self.epsilon, zero=False)

    def _bound(self, inputs: int, units: int) -> float:
        # Adam's steps do not shrink with the signal, so a wide layer sheds a small start sooner.
        shrink = 1 if self.init_scale else np.clip(8 / min(inputs, units), 1 / 4, 1) ** 0.5
        return super()._bound(inputs, units) * shrink

    def _optimiser(self, problem: Problem) -> Optimiser:
        return replace(
            super()._optimiser(problem),
            rule="adam",
            momentum=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
        )
