"""scikit-learn's rate schedules and stopping rules, around our engine.

The messages are those that programs filter.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split

from ceptron.base.blocks import Block
from ceptron.data.schema import Schema
from ceptron.data.sources import as_matrix
from ceptron.data.table import Table
from ceptron.kernels.optimiser import CHUNK, FIRST_MOMENTS, SECOND_MOMENTS, Optimiser
from ceptron.model.engines import engine_for
from ceptron.model.network import Network
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.primitives import Node, Rescale, cells_node
from ceptron.preprocessing.rows import EncodedTable

LEAST_RATE = 1e-6  # where the adaptive schedule gives up


class _Bench:
    """An estimator's network and rows, on an engine."""

    def __init__(
        self, mlp: Any, X: Any, y: np.ndarray, weights: np.ndarray | None, chunk: int = CHUNK
    ) -> None:
        hidden = [mlp.activation] * (len(mlp.coefs_) - 1)
        self.mlp, self.count = mlp, X.shape[0]
        self.network = Network(
            tuple(mlp.coefs_), tuple(mlp.intercepts_), (*hidden, mlp.out_activation_)
        )
        self.engine = engine_for(self.network, chunk=chunk, loss=mlp.loss)
        # scikit-learn reports the mean squared error over the outputs, but descends on their sum.
        self.loss_unit = y.shape[1] if mlp.loss == "squared_error" else 1
        zeros = np.zeros(X.shape[1])
        table = Table(Schema.numbered(len(zeros)), self.count, as_matrix(X))
        self._encoded = EncodedTable(
            table,
            Encoder(Node(Rescale.filling(zeros), cells_node(np.arange(len(zeros))))),
            y,
            weights,
        )

    def blocks(self, order: np.ndarray) -> Iterable[Block]:
        return self._encoded.rows(order).blocks()

    def publish(self, flat: np.ndarray) -> None:
        """Into the estimator's own arrays, which keep their type."""
        network = self.network.with_flat(flat)
        for own, new in zip(
            self.mlp.coefs_ + self.mlp.intercepts_, network.weights + network.biases, strict=True
        ):
            own[...] = new


def fit_by_lbfgs(mlp: Any, X: Any, y: np.ndarray, weights: np.ndarray | None) -> None:
    bench = _Bench(mlp, X, y, weights)
    decays = (
        mlp.alpha / (bench.count if weights is None else weights.sum()) * bench.network.penalised()
    )
    rows = np.arange(bench.count)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        bench.engine.write(flat)
        loss, gradient = bench.engine.gradient(bench.blocks(rows))
        pull = decays * flat
        return min(
            np.inf, loss / bench.loss_unit + 0.5 * float((pull * flat).sum())
        ), gradient + pull

    limits = {"maxiter": mlp.max_iter, "maxfun": mlp.max_fun, "gtol": mlp.tol}
    with np.errstate(over="ignore", invalid="ignore"):
        start = bench.network.flat().astype(float)
        result = minimize(objective, start, jac=True, method="L-BFGS-B", options=limits)
    found = bench.network.with_flat(result.x)
    mlp.coefs_, mlp.intercepts_ = list(found.weights), list(found.biases)
    mlp.n_iter_, mlp.loss_ = min(result.nit, mlp.max_iter), result.fun
    # A line search that fails after some progress has reached the resolution of float32, and that
    # is convergence.
    if result.status == 1 or (result.status and not result.nit and not mlp.warm_start):
        text = (
            f"lbfgs failed to converge after {mlp.n_iter_} iteration(s) "
            f"(status={result.status}):\n{result.message}\n\nIncrease the number of iterations "
            f"(max_iter={mlp.max_iter}), or scale the data."
        )
        warnings.warn(text, ConvergenceWarning, stacklevel=6)


@dataclass
class _Descent:
    """What one call of `partial_fit` leaves for the next."""

    optimiser: Optimiser
    learning_rate: float
    step: int = 0
    moments: dict[int, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, mlp: Any) -> "_Descent":
        if mlp.solver == "adam":
            optimiser = Optimiser("adam", 0, 1, mlp.beta_1, mlp.beta_2, mlp.epsilon)
        else:
            optimiser = Optimiser(
                "nesterov" if mlp.nesterovs_momentum else "momentum", 0, 1, mlp.momentum
            )
        return cls(optimiser, float(mlp.learning_rate_init))


def fit_by_batches(
    mlp: Any, X: Any, y: np.ndarray, weights: np.ndarray | None, incremental: bool
) -> None:
    if mlp.early_stopping and incremental:
        raise ValueError("partial_fit does not support early_stopping=True")
    if not (incremental and isinstance(getattr(mlp, "_optimizer", None), _Descent)):
        mlp._optimizer = _Descent.of(mlp)
    held = None, None, None
    if mlp.early_stopping:
        (X, y, weights), held = _split(mlp, X, y, weights)
    batch = 200 if mlp.batch_size == "auto" else int(mlp.batch_size)
    if batch > X.shape[0] and mlp.batch_size != "auto":
        warnings.warn(
            "Got `batch_size` less than 1 or larger than sample size. It is going to be clipped",
            stacklevel=6,
        )
    bench, descent = _Bench(mlp, X, y, weights, batch := min(batch, X.shape[0])), mlp._optimizer
    engine, order = bench.engine, np.arange(bench.count)
    engine.step = descent.step
    for section, values in descent.moments.items():
        engine.write(values, section)

    mlp.n_iter_ = 0
    try:
        while True:
            if mlp.shuffle:
                order = order[mlp._random_state.permutation(len(order))]
            engine.configure(
                replace(descent.optimiser, rate=descent.learning_rate, batch=batch, alpha=mlp.alpha)
            )
            loss, penalty = engine.train(bench.blocks(order), None)
            mlp.n_iter_, mlp.t_, mlp.loss_ = (
                mlp.n_iter_ + 1,
                mlp.t_ + bench.count,
                loss / bench.loss_unit + penalty,
            )
            mlp.loss_curve_.append(mlp.loss_)
            if mlp.verbose:
                print(f"Iteration {mlp.n_iter_}, loss = {mlp.loss_:.8f}")
            if mlp.early_stopping:
                bench.publish(engine.read())
            mlp._update_no_improvement_count(mlp.early_stopping, *held)
            if _reschedule(mlp, descent) or incremental:
                break
            if mlp.n_iter_ == mlp.max_iter:
                text = (
                    f"Stochastic Optimizer: Maximum iterations ({mlp.max_iter}) reached and the "
                    "optimization "
                )
                warnings.warn(text + "hasn't converged yet.", ConvergenceWarning, stacklevel=6)
                break
    except KeyboardInterrupt:
        warnings.warn("Training interrupted by user.", stacklevel=6)
    descent.step = engine.step
    descent.moments = {section: engine.read(section) for section in (FIRST_MOMENTS, SECOND_MOMENTS)}
    if mlp.early_stopping:
        mlp.coefs_, mlp.intercepts_ = mlp._best_coefs, mlp._best_intercepts
    else:
        bench.publish(engine.read())


def _split(mlp: Any, X: Any, y: np.ndarray, weights: np.ndarray | None) -> tuple[Any, Any]:
    """(X, y, weights) to fit, and the same to validate on, where y is labels again."""
    strata = y if is_classifier(mlp) and y.shape[1] == 1 else None
    parts = train_test_split(
        np.arange(len(y)),
        test_size=mlp.validation_fraction,
        random_state=mlp._random_state,
        stratify=strata,
    )
    if len(parts[1]) < 2:
        raise ValueError(
            "The validation set is too small. "
            "Increase 'validation_fraction' or the size of your dataset."
        )
    fitted, held = (
        [X[rows], y[rows], None if weights is None else weights[rows]] for rows in parts
    )
    if is_classifier(mlp):
        held[1] = mlp._label_binarizer.inverse_transform(held[1])
    return fitted, held


def _reschedule(mlp: Any, descent: _Descent) -> bool:
    """Set the next epoch's rate, and return whether to stop instead."""
    schedule = mlp.learning_rate if mlp.solver == "sgd" else "constant"
    if schedule == "invscaling":
        descent.learning_rate = mlp.learning_rate_init / (mlp.t_ + 1) ** mlp.power_t
    if mlp._no_improvement_count <= mlp.n_iter_no_change:
        return False
    stops = schedule != "adaptive" or descent.learning_rate <= LEAST_RATE
    outcome = "Learning rate too small. Stopping." if schedule == "adaptive" else "Stopping."
    if not stops:
        descent.learning_rate /= 5
        mlp._no_improvement_count, outcome = (
            0,
            f"Setting learning rate to {descent.learning_rate:f}",
        )
    if mlp.verbose:
        watched = "Validation score" if mlp.early_stopping else "Training loss"
        wait = f"{mlp.n_iter_no_change} consecutive epochs"
        print(f"{watched} did not improve more than tol={mlp.tol:f} for {wait}. {outcome}")
    return stops
