"""Adopting a network that scikit-learn has fitted."""

from typing import TypeAlias

import numpy as np
from sklearn import neural_network, preprocessing
from sklearn.base import BaseEstimator, is_classifier
from sklearn.pipeline import Pipeline

from ceptron.base.errors import CeptronError, Notice
from ceptron.base.primitives import Node, Rescale, cells_node
from ceptron.data.dataset import Dataset
from ceptron.data.labels import Labels, learn_labels
from ceptron.data.schema import Column, Schema
from ceptron.data.sources import Tabular
from ceptron.data.table import conform_table
from ceptron.evaluation.unusual import fit_reference
from ceptron.leakage.training_rows import with_row_hashes
from ceptron.model.model import History, Member, Model
from ceptron.model.network import Network
from ceptron.model.record import Record
from ceptron.model.target import Target
from ceptron.preprocessing.encoder import Encoder
from ceptron.solvers.adam import Adam
from ceptron.solvers.lbfgs import LBFGS
from ceptron.solvers.sgd import SGD
from ceptron.training.arguments import make_settings

TheirMLP: TypeAlias = neural_network.MLPClassifier | neural_network.MLPRegressor


def adopt(fitted: BaseEstimator, X: Tabular) -> Model:
    """Make a model of scikit-learn's network, with any scalers before it."""
    steps = [step for _, step in fitted.steps] if isinstance(fitted, Pipeline) else [fitted]
    steps = [step for step in steps if step not in (None, "passthrough")]
    *scalers, mlp = steps
    if not isinstance(mlp, TheirMLP):
        raise CeptronError(
            "from_sklearn takes scikit-learn's MLPClassifier or MLPRegressor, alone or after "
            f"scalers in a Pipeline, not a {type(mlp).__name__} from {type(mlp).__module__}. Of a "
            "search, pass best_estimator_."
        )
    if not hasattr(mlp, "coefs_"):
        raise CeptronError(f"This {type(mlp).__name__} is not fitted yet. Call its fit first.")

    activations = [mlp.activation] * (len(mlp.coefs_) - 1) + [mlp.out_activation_]
    network = Network(
        tuple(map(np.array, mlp.coefs_)), tuple(map(np.array, mlp.intercepts_)), tuple(activations)
    )
    width, schema = network.n_inputs, Schema.numbered(network.n_inputs)
    if hasattr(steps[0], "feature_names_in_"):
        schema = Schema(tuple(Column(str(name)) for name in steps[0].feature_names_in_), named=True)

    center, scale = np.zeros(width), np.ones(width)
    for scaler in scalers:
        own_center, own_scale = _center_and_scale(scaler)
        center, scale = center + own_center / scale, scale * own_scale
    curve = getattr(mlp, "loss_curve_", [])  # lbfgs keeps only its last loss, and no count of rows
    target, fill, reference = _target(mlp), center, None
    n_rows = mlp.t_ // len(curve) if curve else 0
    if X is not None:
        table = conform_table(X, schema, [])
        data = Dataset.unlabelled(table, target.labels)
        fill, reference, n_rows = data.profile().moments.mean, fit_reference(data, 0), table.n_rows
    encoder = Encoder(Node(Rescale(fill, center, scale), cells_node(np.arange(width))))

    notices: list[Notice] = []
    arguments = _arguments(mlp, notices) | {
        "hidden_layer_sizes": network.sizes[1:-1],
        "preprocessing": "standard" if scalers else None,
    }
    settings = make_settings(arguments)
    record = Record(settings.given, settings.chosen(), n_rows, tuple(notices))
    member = Member(network, _history(mlp, curve))
    model = Model(schema, target, (encoder,), (member,), reference, record)
    return model if X is None else with_row_hashes(model, data)


def _center_and_scale(scaler: BaseEstimator) -> tuple[np.ndarray | float, np.ndarray | float]:
    """Give the terms with which the scaler computes (x − center) · scale."""
    match type(scaler):
        case preprocessing.StandardScaler:
            center = scaler.mean_ if scaler.with_mean else 0
            return center, 1 / scaler.scale_ if scaler.with_std else 1
        case preprocessing.RobustScaler:
            center = scaler.center_ if scaler.with_centering else 0
            return center, 1 / scaler.scale_ if scaler.with_scaling else 1
        case preprocessing.MinMaxScaler if not scaler.clip:
            return -scaler.min_ / scaler.scale_, scaler.scale_
        case preprocessing.MaxAbsScaler if not getattr(scaler, "clip", False):
            return 0, 1 / scaler.scale_
    raise CeptronError(
        f"The pipeline's step {scaler!r} cannot be adopted; only StandardScaler, RobustScaler, "
        "MinMaxScaler and MaxAbsScaler can, without clipping. Adopt the MLP alone, and transform "
        "its rows yourself."
    )


def _history(mlp: TheirMLP, curve: list[float]) -> History:
    unrecorded = [np.nan] * (getattr(mlp, "n_iter_", 1) - 1)
    losses = np.array(curve or [*unrecorded, getattr(mlp, "loss_", np.nan)], float)
    if mlp.loss == "squared_error":  # their mean over the outputs is our sum
        losses *= len(mlp.intercepts_[-1])
    return History({"loss": losses, "train_loss": losses}, "scikit-learn")


def _target(mlp: TheirMLP) -> Target:
    width = len(mlp.intercepts_[-1])
    names = ("y",) if width == 1 else tuple(f"y{at}" for at in range(width))
    if not is_classifier(mlp):
        labels = Labels("regression", names, width == 1)
    elif width > 1 and mlp.out_activation_ == "logistic":
        labels = Labels("multilabel", names, False, tuple(range(width)), "int64")
    else:
        labels, _ = learn_labels(mlp.classes_, classify=True)
        if len(mlp.classes_) < 2 or not np.array_equal(labels.class_array, mlp.classes_):
            raise CeptronError(
                "The model needs two classes or more, without blank labels or stray spaces. "
                "Refit it."
            )
    baseline = np.full(len(labels.outputs), np.nan)  # scikit-learn keeps no record of it
    return Target(labels, mlp.out_activation_, mlp.loss, np.zeros(width), np.ones(width), baseline)


def _arguments(mlp: TheirMLP, notices: list[Notice]) -> dict[str, object]:
    """Give the arguments with which our estimator trains on as `mlp` would."""
    shared = ["activation", "loss", "alpha", "max_iter", "tol", "warm_start"]
    seed = mlp.random_state if isinstance(mlp.random_state, int | np.integer) else None
    arguments: dict[str, object] = {"random_state": seed, "solver": LBFGS()}
    if mlp.solver != "lbfgs":
        shared += ["batch_size", "learning_rate_init"]
        if mlp.early_stopping:
            shared += ["early_stopping", "validation_fraction"]
        arguments["n_iter_no_change"] = int(min(mlp.n_iter_no_change, mlp.max_iter))
    if mlp.solver == "adam":
        arguments["solver"] = Adam(
            shuffle=mlp.shuffle, beta_1=mlp.beta_1, beta_2=mlp.beta_2, epsilon=mlp.epsilon
        )
    if mlp.solver == "sgd":
        arguments["solver"] = SGD(
            shuffle=mlp.shuffle, momentum=mlp.momentum, nesterov=mlp.nesterovs_momentum
        )
        if mlp.learning_rate != "constant":
            text = (
                f"Further training uses a constant rate; learning_rate={mlp.learning_rate!r} is "
                "in ceptron.compat only."
            )
            notices.append(Notice("adoption", text))
    return arguments | {name: getattr(mlp, name) for name in shared}
