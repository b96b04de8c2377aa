"""scikit-learn's own MLPs, trained on our kernels: `from ceptron.compat import MLPClassifier,
MLPRegressor`.

Arguments, checks, starting weights, fitted attributes and prediction are inherited. Only the
training loops are ours. They draw the same random numbers, so a seeded fit follows scikit-learn's
to float32 rounding.
"""

from typing import Any

from sklearn import neural_network

from ceptron.compat.training import fit_by_batches, fit_by_lbfgs
from ceptron.parallel.threads import working

__all__ = ["MLPClassifier", "MLPRegressor"]


class _OnKernels:
    """The two methods to which scikit-learn's `fit` and `partial_fit` hand their checked rows."""

    def _fit_lbfgs(self, X: Any, y: Any, sample_weight: Any, *workspace: Any) -> None:
        with working(None):
            fit_by_lbfgs(self, X, y, sample_weight)

    def _fit_stochastic(self, X: Any, y: Any, sample_weight: Any, *workspace: Any) -> None:
        with working(None):
            fit_by_batches(self, X, y, sample_weight, incremental=workspace[-1])


class MLPClassifier(_OnKernels, neural_network.MLPClassifier):
    """`sklearn.neural_network.MLPClassifier`, trained on ceptron's kernels. scikit-learn documents
    its arguments.
    """


class MLPRegressor(_OnKernels, neural_network.MLPRegressor):
    """`sklearn.neural_network.MLPRegressor`, trained on ceptron's kernels. scikit-learn documents
    its arguments.
    """
