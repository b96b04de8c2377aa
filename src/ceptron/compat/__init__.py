"""scikit-learn's own MLPs, trained on our kernels: `from ceptron.compat import MLPClassifier`.

Arguments, checks, starting weights, fitted attributes and prediction are inherited. Only the
training loops are ours. They draw the same random numbers, so a seeded fit follows scikit-learn's
to float32 rounding.
"""

import numpy as np
from sklearn import neural_network

from ceptron.compat.training import Inputs, Samples, fit_by_batches, fit_by_lbfgs
from ceptron.parallel.threads import working

__all__ = ["MLPClassifier", "MLPRegressor"]


class _OnKernels:
    """The two methods to which scikit-learn's `fit` and `partial_fit` hand their checked rows.

    After the rows come its own buffers, which the kernels do not need.
    """

    def _fit_lbfgs(
        self, X: Inputs, y: np.ndarray, sample_weight: np.ndarray | None, *rest: object
    ) -> None:
        with working(None):
            fit_by_lbfgs(self, Samples(X, y, sample_weight))

    def _fit_stochastic(
        self, X: Inputs, y: np.ndarray, sample_weight: np.ndarray | None, *rest: object
    ) -> None:
        *_, incremental = rest
        with working(None):
            fit_by_batches(self, Samples(X, y, sample_weight), bool(incremental))


class MLPClassifier(_OnKernels, neural_network.MLPClassifier):
    """`sklearn.neural_network.MLPClassifier`, trained on ceptron's kernels.

    Its arguments, attributes and methods are scikit-learn's. For tables with text or blanks, and
    for an ensemble that needs no tuning, use `ceptron.MLPClassifier`.

    Parameters
    ----------
    hidden_layer_sizes : sequence of int, default=(100,)
        The units of each hidden layer.
    activation : {"relu", "tanh", "logistic", "identity"}, default="relu"
        The activation of the hidden layers.
    solver : {"adam", "sgd", "lbfgs"}, default="adam"
        `ceptron.solvers` gives each one's equations and source.
    alpha : float, default=0.0001
        The L2 penalty on the weights.
    batch_size : int or "auto", default="auto"
        The rows of one step of "adam" or "sgd". "auto" is 200, or all of them if there are fewer.
    learning_rate : {"constant", "invscaling", "adaptive"}, default="constant"
        The schedule of "sgd". "adaptive" divides the rate by 5 whenever progress stalls.
    learning_rate_init : float, default=0.001
        The first rate of "adam" or "sgd".
    power_t : float, default=0.5
        With "invscaling", the rate falls as this power of the number of rows seen.
    max_iter : int, default=200
        The most epochs, or iterations of "lbfgs".
    shuffle : bool, default=True
        Present the rows in a new order in each epoch.
    random_state : int or RandomState, optional
        Seeds the starting weights, the shuffles and the validation split.
    tol : float, default=0.0001
        The least improvement that counts; for "lbfgs", the largest gradient that counts as zero.
    verbose : bool, default=False
        Print each epoch's loss.
    warm_start : bool, default=False
        Let `fit` go on from the weights of the last fit.
    momentum : float, default=0.9
        The momentum of "sgd".
    nesterovs_momentum : bool, default=True
        Whether that momentum is Nesterov's.
    early_stopping : bool, default=False
        Stop "adam" or "sgd" by the score on held-out rows, and keep the best weights.
    validation_fraction : float, default=0.1
        The share of the rows that early stopping holds out.
    beta_1 : float, default=0.9
        The decay of Adam's first moments.
    beta_2 : float, default=0.999
        The decay of Adam's second moments.
    epsilon : float, default=1e-8
        Keeps Adam's step finite.
    n_iter_no_change : int, default=10
        How many epochs may pass without an improvement of `tol`.
    max_fun : int, default=15000
        The most evaluations of the loss by "lbfgs".
    """


class MLPRegressor(_OnKernels, neural_network.MLPRegressor):
    """`sklearn.neural_network.MLPRegressor`, trained on ceptron's kernels.

    Its arguments, attributes and methods are scikit-learn's. For tables with text or blanks, and
    for an ensemble that needs no tuning, use `ceptron.MLPRegressor`.

    Parameters
    ----------
    loss : {"squared_error", "poisson"}, default="squared_error"
        The loss. With "poisson" the output is exponential.
    hidden_layer_sizes : sequence of int, default=(100,)
        The units of each hidden layer.
    activation : {"relu", "tanh", "logistic", "identity"}, default="relu"
        The activation of the hidden layers.
    solver : {"adam", "sgd", "lbfgs"}, default="adam"
        `ceptron.solvers` gives each one's equations and source.
    alpha : float, default=0.0001
        The L2 penalty on the weights.
    batch_size : int or "auto", default="auto"
        The rows of one step of "adam" or "sgd". "auto" is 200, or all of them if there are fewer.
    learning_rate : {"constant", "invscaling", "adaptive"}, default="constant"
        The schedule of "sgd". "adaptive" divides the rate by 5 whenever progress stalls.
    learning_rate_init : float, default=0.001
        The first rate of "adam" or "sgd".
    power_t : float, default=0.5
        With "invscaling", the rate falls as this power of the number of rows seen.
    max_iter : int, default=200
        The most epochs, or iterations of "lbfgs".
    shuffle : bool, default=True
        Present the rows in a new order in each epoch.
    random_state : int or RandomState, optional
        Seeds the starting weights, the shuffles and the validation split.
    tol : float, default=0.0001
        The least improvement that counts; for "lbfgs", the largest gradient that counts as zero.
    verbose : bool, default=False
        Print each epoch's loss.
    warm_start : bool, default=False
        Let `fit` go on from the weights of the last fit.
    momentum : float, default=0.9
        The momentum of "sgd".
    nesterovs_momentum : bool, default=True
        Whether that momentum is Nesterov's.
    early_stopping : bool, default=False
        Stop "adam" or "sgd" by the score on held-out rows, and keep the best weights.
    validation_fraction : float, default=0.1
        The share of the rows that early stopping holds out.
    beta_1 : float, default=0.9
        The decay of Adam's first moments.
    beta_2 : float, default=0.999
        The decay of Adam's second moments.
    epsilon : float, default=1e-8
        Keeps Adam's step finite.
    n_iter_no_change : int, default=10
        How many epochs may pass without an improvement of `tol`.
    max_fun : int, default=15000
        The most evaluations of the loss by "lbfgs".
    """
