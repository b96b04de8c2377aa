"""scikit-learn's rate schedules and stopping rules, around our engine.

The messages are scikit-learn's, since programs filter them.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split

from ceptron.base.blocks import Block
from ceptron.base.primitives import Node, Rescale, cells_node
from ceptron.data.schema import Schema
from ceptron.data.sources import as_matrix
from ceptron.data.table import Table
from ceptron.kernels.optimiser import CHUNK, Optimiser, Rule, Section
from ceptron.model.engines import engine_for
from ceptron.model.network import Network
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.rows import EncodedTable

MLP = Any  # scikit-learn's estimator, whose private attributes the loops share with it
Inputs: TypeAlias = np.ndarray | csr_matrix

AUTO_BATCH = 200  # scikit-learn's "auto"
LEAST_RATE = 1e-6  # where its adaptive schedule gives up
USERS_FRAME = 6  # the stack level of the call of `fit`, for warnings


class Samples(NamedTuple):
    X: Inputs
    y: np.ndarray  # rows x outputs
    sample_weight: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Samples":
        sample_weight = None if self.sample_weight is None else self.sample_weight[rows]
        return Samples(self.X[rows], self.y[rows], sample_weight)


class _Binding:
    """An estimator's network and rows, on an engine."""

    def __init__(self, mlp: MLP, samples: Samples, chunk: int = CHUNK) -> None:
        X, y, sample_weight = samples
        hidden = [mlp.activation] * (len(mlp.coefs_) - 1)
        activations = (*hidden, mlp.out_activation_)
        self.network = Network(tuple(mlp.coefs_), tuple(mlp.intercepts_), activations)
        self.engine = engine_for(self.network, chunk=chunk, loss=mlp.loss)
        # scikit-learn reports the mean squared error over the outputs, but descends on their sum.
        self.loss_unit = y.shape[1] if mlp.loss == "squared_error" else 1
        n_rows, n_columns = X.shape
        table = Table(Schema.numbered(n_columns), n_rows, as_matrix(X))
        cells = cells_node(np.arange(n_columns))
        unchanged = Encoder(Node(Rescale.filling(np.zeros(n_columns)), cells))
        self._encoded = EncodedTable(table, unchanged, y, sample_weight)

    def blocks(self, order: np.ndarray) -> Iterable[Block]:
        return self._encoded.rows(order).blocks()

    def publish(self, mlp: MLP) -> None:
        """Copy the engine's parameters into the estimator's own arrays, which keep their type."""
        network = self.network.with_flat(self.engine.read())
        trained = network.weights + network.biases
        for own, new in zip(mlp.coefs_ + mlp.intercepts_, trained, strict=True):
            own[...] = new


def fit_by_lbfgs(mlp: MLP, samples: Samples) -> None:
    """Train by SciPy's L-BFGS-B, as scikit-learn does, with the engine's gradient."""
    binding = _Binding(mlp, samples)
    rows = np.arange(len(samples.y))
    weight_sum = len(rows) if samples.sample_weight is None else samples.sample_weight.sum()
    decays = mlp.alpha / weight_sum * binding.network.penalised()

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        binding.engine.write(parameters)
        loss, gradient = binding.engine.gradient(binding.blocks(rows))
        decay = decays * parameters
        value = loss / binding.loss_unit + 0.5 * float((decay * parameters).sum())
        return np.inf if np.isnan(value) else value, gradient + decay

    start = binding.network.flat().astype(float)
    options = {"maxiter": mlp.max_iter, "maxfun": mlp.max_fun, "gtol": mlp.tol}
    with np.errstate(over="ignore", invalid="ignore"):
        result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    network = binding.network.with_flat(result.x)
    mlp.coefs_ = list(network.weights)
    mlp.intercepts_ = list(network.biases)
    mlp.n_iter_ = min(result.nit, mlp.max_iter)
    mlp.loss_ = result.fun

    # A line search that fails after some progress has converged to the resolution of float32.
    progressed = result.nit or mlp.warm_start
    if result.status == 1 or (result.status and not progressed):
        warnings.warn(
            f"lbfgs failed to converge after {mlp.n_iter_} iteration(s) "
            f"(status={result.status}):\n{result.message}\n\nIncrease the number of iterations "
            f"(max_iter={mlp.max_iter}), or scale the data.",
            ConvergenceWarning,
            stacklevel=USERS_FRAME,
        )


@dataclass
class _Descent:
    """What one call of `partial_fit` leaves for the next."""

    optimiser: Optimiser  # its rate and batch are set for each epoch
    learning_rate: float
    step: int = 0
    moments: dict[Section, np.ndarray] = field(default_factory=dict)


def _new_descent(mlp: MLP) -> _Descent:
    if mlp.solver == "adam":
        optimiser = Optimiser("adam", 0, 1, mlp.beta_1, mlp.beta_2, mlp.epsilon)
    else:
        rule: Rule = "nesterov" if mlp.nesterovs_momentum else "momentum"
        optimiser = Optimiser(rule, 0, 1, mlp.momentum)
    return _Descent(optimiser, float(mlp.learning_rate_init))


def fit_by_batches(mlp: MLP, samples: Samples, incremental: bool) -> None:
    """Train by Adam or SGD: one epoch if `incremental`, or else until a rule stops it."""
    if mlp.early_stopping and incremental:
        raise ValueError("partial_fit does not support early_stopping=True")
    if not (incremental and isinstance(getattr(mlp, "_optimizer", None), _Descent)):
        mlp._optimizer = _new_descent(mlp)
    descent: _Descent = mlp._optimizer
    validation: Iterable[object] = (None, None, None)
    if mlp.early_stopping:
        samples, validation = _hold_out(mlp, samples)
    order = np.arange(len(samples.y))
    batch = _batch_size(mlp, len(order))
    binding = _Binding(mlp, samples, batch)
    engine = binding.engine
    engine.step = descent.step
    for section, values in descent.moments.items():
        engine.write(values, section)

    mlp.n_iter_ = 0
    try:
        while True:
            if mlp.shuffle:
                order = order[mlp._random_state.permutation(len(order))]
            rate = descent.learning_rate
            engine.configure(replace(descent.optimiser, rate=rate, batch=batch, alpha=mlp.alpha))
            loss, penalty = engine.train(binding.blocks(order), None)
            mlp.n_iter_ += 1
            mlp.t_ += len(order)
            mlp.loss_ = loss / binding.loss_unit + penalty
            mlp.loss_curve_.append(mlp.loss_)
            if mlp.verbose:
                print(f"Iteration {mlp.n_iter_}, loss = {mlp.loss_:.8f}")
            if mlp.early_stopping:
                binding.publish(mlp)
            mlp._update_no_improvement_count(mlp.early_stopping, *validation)
            if _reschedule(mlp, descent) or incremental:
                break
            if mlp.n_iter_ == mlp.max_iter:
                warnings.warn(
                    f"Stochastic Optimizer: Maximum iterations ({mlp.max_iter}) reached and the "
                    "optimization hasn't converged yet.",
                    ConvergenceWarning,
                    stacklevel=USERS_FRAME,
                )
                break
    except KeyboardInterrupt:
        warnings.warn("Training interrupted by user.", stacklevel=USERS_FRAME)

    descent.step = engine.step
    for section in (Section.FIRST_MOMENTS, Section.SECOND_MOMENTS):
        descent.moments[section] = engine.read(section)
    if mlp.early_stopping:
        mlp.coefs_ = mlp._best_coefs
        mlp.intercepts_ = mlp._best_intercepts
    else:
        binding.publish(mlp)


def _batch_size(mlp: MLP, n_rows: int) -> int:
    if mlp.batch_size == "auto":
        return min(AUTO_BATCH, n_rows)
    if mlp.batch_size > n_rows:
        warnings.warn(
            "Got `batch_size` less than 1 or larger than sample size. It is going to be clipped",
            stacklevel=USERS_FRAME + 1,
        )
    return min(int(mlp.batch_size), n_rows)


def _hold_out(mlp: MLP, samples: Samples) -> tuple[Samples, Samples]:
    """Split off the rows to validate on, and turn their classes into labels again."""
    y = samples.y
    fitted, held = train_test_split(
        np.arange(len(y)),
        test_size=mlp.validation_fraction,
        random_state=mlp._random_state,
        stratify=y if is_classifier(mlp) and y.shape[1] == 1 else None,
    )
    if len(held) < 2:
        raise ValueError(
            "The validation set is too small. "
            "Increase 'validation_fraction' or the size of your dataset."
        )
    validation = samples.take(held)
    if is_classifier(mlp):
        validation = validation._replace(y=mlp._label_binarizer.inverse_transform(validation.y))
    return samples.take(fitted), validation


def _reschedule(mlp: MLP, descent: _Descent) -> bool:
    """Set the next epoch's rate, and return whether to stop instead."""
    schedule = mlp.learning_rate if mlp.solver == "sgd" else "constant"
    if schedule == "invscaling":
        descent.learning_rate = mlp.learning_rate_init / (mlp.t_ + 1) ** mlp.power_t
    if mlp._no_improvement_count <= mlp.n_iter_no_change:
        return False
    stops = schedule != "adaptive" or descent.learning_rate <= LEAST_RATE
    if stops:
        outcome = "Learning rate too small. Stopping." if schedule == "adaptive" else "Stopping."
    else:
        descent.learning_rate /= 5
        mlp._no_improvement_count = 0
        outcome = f"Setting learning rate to {descent.learning_rate:f}"
    if mlp.verbose:
        watched = "Validation score" if mlp.early_stopping else "Training loss"
        print(
            f"{watched} did not improve more than tol={mlp.tol:f} for {mlp.n_iter_no_change} "
            f"consecutive epochs. {outcome}"
        )
    return stops
