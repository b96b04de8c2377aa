"""The solvers as objects, for settings that belong to just one of them:
`solver=Backprop(momentum=0.9)`.
"""

from ceptron.solvers.backprop import Backprop
from ceptron.solvers.hybrid import Hybrid
from ceptron.solvers.lbfgs import LBFGS
from ceptron.solvers.marquardt import Bayes, LevenbergMarquardt
from ceptron.solvers.stochastic import SGD, Adam

__all__ = ["LBFGS", "SGD", "Adam", "Backprop", "Bayes", "Hybrid", "LevenbergMarquardt"]
