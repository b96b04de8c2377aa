"""The solvers as objects, for the settings that belong to just one of them.

`MLPClassifier(solver="backprop")` is short for `MLPClassifier(solver=Backprop())`, and
`Backprop(momentum=0.9)` changes one of its settings.
"""

from ceptron.solvers.adam import Adam
from ceptron.solvers.backprop import Backprop
from ceptron.solvers.bayes import Bayes
from ceptron.solvers.hybrid import Hybrid
from ceptron.solvers.lbfgs import LBFGS
from ceptron.solvers.marquardt import LevenbergMarquardt
from ceptron.solvers.sgd import SGD

__all__ = ["LBFGS", "SGD", "Adam", "Backprop", "Bayes", "Hybrid", "LevenbergMarquardt"]
