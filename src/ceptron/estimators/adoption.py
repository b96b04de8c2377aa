"""Adopting a network that scikit-learn has fitted."""

from typing import Any

import numpy as np
from sklearn import neural_network, preprocessing
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from ceptron.base.errors import CeptronError, Notice
from ceptron.data.labels import Labels, learn_labels
from ceptron.data.profile import Profile
from ceptron.data.schema import Column, Schema
from ceptron.data.table import conform_table
from ceptron.model.model import History, Member, Model, Record
from ceptron.model.network import Network
from ceptron.model.reference import Reference
from ceptron.model.target import Target
from ceptron.preprocessing.encoder import Encoder, Scaled
from ceptron.solvers import LBFGS, SGD, Adam
from ceptron.training.settings import make_settings


def adopt(fitted: Any, X: Any) -> Model:
    steps = [step for _, step in fitted.steps] if isinstance(fitted, Pipeline) else [fitted]
    *scalers, mlp = (step for step in steps if step not in (None, "passthrough"))
    if not isinstance(mlp, neural_network.MLPClassifier | neural_network.MLPRegressor):
        raise CeptronError(
            "from_sklearn takes scikit-learn's MLPClassifier or MLPRegressor, alone or after "
            f"scalers in a Pipeline, not a {type(mlp).__name__} from {type(mlp).__module__}. "
            "Of a search, pass best_estimator_."
        )
    if not hasattr(mlp, "coefs_"):
        raise CeptronError(f"This {type(mlp).__name__} is not fitted yet. Call its fit first.")
    hidden = [mlp.activation] * (len(mlp.coefs_) - 1)
    weights, biases = (tuple(map(np.array, arrays)) for arrays in (mlp.coefs_, mlp.intercepts_))
    network = Network(weights, biases, (*hidden, mlp.out_activation_))
    width, names = network.n_inputs, getattr([*scalers, mlp][0], "feature_names_in_", None)
    schema = (
        Schema.numbered(width)
        if names is None
        else Schema(tuple(Column(str(name)) for name in names), True)
    )

    center, scale = np.zeros(width), np.ones(width)
    for scaler in scalers:
        own_center, own_scale = _affine(scaler)
        center, scale = center + own_center / scale, scale * own_scale
    curve = getattr(mlp, "loss_curve_", [])  # lbfgs keeps only its last loss, and no count of rows
    fill, reference, rows = center, None, mlp.t_ // len(curve) if curve else 0
    if X is not None:
        table = conform_table(X, schema, [])
        profile = Profile(table, np.arange(table.n_rows), None)
        fill, reference, rows = profile.moments.mean, Reference.of(profile), table.n_rows

    notices: list[Notice] = []
    settings = make_settings(_arguments(mlp, network, bool(scalers), notices))
    losses = np.array(
        curve or [np.nan] * (getattr(mlp, "n_iter_", 1) - 1) + [getattr(mlp, "loss_", np.nan)],
        float,
    )
    losses *= (
        network.sizes[-1] if mlp.loss == "squared_error" else 1
    )  # their mean over the outputs is our sum
    member = Member(network, History({"loss": losses, "train_loss": losses}, "scikit-learn"))
    record = Record(settings.given, settings.chosen(), rows, tuple(notices))
    encoder = Encoder((Scaled(np.arange(width), fill, center, scale),))
    return Model(schema, _target(mlp, network.sizes[-1]), (encoder,), (member,), reference, record)


def _affine(scaler: Any) -> tuple[Any, Any]:
    """(center, scale), such that the scaler gives (x − center) · scale."""
    match type(scaler):
        case preprocessing.StandardScaler:
            return (
                scaler.mean_ if scaler.with_mean else 0,
                1 / scaler.scale_ if scaler.with_std else 1,
            )
        case preprocessing.RobustScaler:
            return (
                scaler.center_ if scaler.with_centering else 0,
                1 / scaler.scale_ if scaler.with_scaling else 1,
            )
        case preprocessing.MinMaxScaler if not scaler.clip:
            return -scaler.min_ / scaler.scale_, scaler.scale_
        case preprocessing.MaxAbsScaler if not getattr(scaler, "clip", False):
            return 0, 1 / scaler.scale_
    raise CeptronError(
        f"The pipeline's step {scaler!r} cannot be adopted; "
        "only StandardScaler, RobustScaler, MinMaxScaler and "
        "MaxAbsScaler can, without clipping. Adopt the MLP alone, and transform its rows yourself."
    )


def _target(mlp: Any, width: int) -> Target:
    names = ("y",) if width == 1 else tuple(f"y{at}" for at in range(width))
    if not is_classifier(mlp):
        labels = Labels("numbers", names, width == 1)
    elif width > 1 and mlp.out_activation_ == "logistic":
        labels = Labels("tags", names, False, tuple(range(width)), "int64")
    else:
        labels = learn_labels(mlp.classes_, True)[0]
        if len(mlp.classes_) < 2 or not np.array_equal(labels.class_array, mlp.classes_):
            raise CeptronError(
                "The model needs two classes or more, without blank labels or stray spaces. "
                "Refit it."
            )
    unknown = np.full(
        len(labels.classes) or width, np.nan
    )  # scikit-learn keeps no record of the targets' means
    return Target(labels, mlp.out_activation_, mlp.loss, np.zeros(width), np.ones(width), unknown)


def _arguments(mlp: Any, network: Network, scaled: bool, notices: list[Notice]) -> dict[str, Any]:
    """Those of our estimator that trains on as `mlp` would."""
    arguments = {
        name: getattr(mlp, name)
        for name in ("activation", "loss", "alpha", "max_iter", "tol", "warm_start")
    }
    arguments |= {
        "hidden_layer_sizes": network.sizes[1:-1],
        "preprocessing": "standard" if scaled else None,
    }
    arguments["random_state"] = (
        mlp.random_state if isinstance(mlp.random_state, int | np.integer) else None
    )
    if mlp.solver == "lbfgs":
        return arguments | {"solver": LBFGS()}
    arguments |= {name: getattr(mlp, name) for name in ("batch_size", "learning_rate_init")}
    arguments["n_iter_no_change"] = int(min(mlp.n_iter_no_change, mlp.max_iter))
    if mlp.early_stopping:
        arguments |= {"early_stopping": True, "validation_fraction": mlp.validation_fraction}
    if mlp.solver == "adam":
        return arguments | {
            "solver": Adam(
                shuffle=mlp.shuffle, beta_1=mlp.beta_1, beta_2=mlp.beta_2, epsilon=mlp.epsilon
            )
        }
    if mlp.learning_rate != "constant":
        text = (
            "Further training uses a constant rate; "
            f"learning_rate={mlp.learning_rate!r} is in ceptron.compat only."
        )
        notices.append(Notice("adoption", text))
    return arguments | {
        "solver": SGD(shuffle=mlp.shuffle, momentum=mlp.momentum, nesterov=mlp.nesterovs_momentum)
    }
