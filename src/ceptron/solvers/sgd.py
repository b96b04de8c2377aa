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
        None means Glorot's bound, √(6 / (fan-in + fan-out)).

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
