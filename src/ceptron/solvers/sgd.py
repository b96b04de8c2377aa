"""Stochastic gradient descent with momentum."""

from dataclasses import dataclass, replace

from ceptron.base.checks import check_flag, check_real
from ceptron.kernels.optimiser import Optimiser, Rule
from ceptron.solvers.base import Problem
from ceptron.solvers.stochastic import Stochastic


@dataclass(kw_only=True)
class SGD(Stochastic):
    """Stochastic gradient descent with momentum.

    With g the mean gradient of a batch::

        velocity ← momentum · velocity − rate · g
        w ← w + velocity                          (classical)
        w ← w + momentum · velocity − rate · g    (Nesterov)

    The rate is the estimator's `learning_rate_init`, which is 0.01 by default.

    Parameters
    ----------
    momentum : float, default=0.9
        The share of the velocity that lasts from one step to the next, from 0 to below 1.
    nesterov : bool, default=True
        Whether each step looks one velocity ahead.

    References
    ----------
    Sutskever, Martens, Dahl and Hinton (2013), "On the importance of initialization and momentum in
    deep learning", ICML.
    """

    momentum: float = 0.9
    nesterov: bool = True

    _name = "sgd"
    _defaults = Stochastic._defaults | {"learning_rate_init": 0.01}

    def _check(self) -> None:
        super()._check()
        check_real("momentum", self.momentum, below=1)
        check_flag("nesterov", self.nesterov)

    def _optimiser(self, problem: Problem) -> Optimiser:
        rule: Rule = "nesterov" if self.nesterov else "momentum"
        return replace(super()._optimiser(problem), rule=rule, momentum=self.momentum)
