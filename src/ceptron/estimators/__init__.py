"""The scikit-learn estimators. They validate and delegate, and hold no mathematics."""

from typing import Any

from ceptron.base.errors import CeptronError, Notice, warn
from ceptron.base.files import PathLike
from ceptron.data.table import conform_table
from ceptron.estimators.adoption import adopt
from ceptron.estimators.base import MLP
from ceptron.estimators.classifier import MLPClassifier
from ceptron.estimators.regressor import MLPRegressor
from ceptron.model.model import Model
from ceptron.parallel.threads import working
from ceptron.storage.file import load_model
from ceptron.training.data import conform_data
from ceptron.training.distilling import distill_model
from ceptron.training.loop import Watch
from ceptron.training.settings import make_settings


def wrap(model: Model) -> MLPClassifier | MLPRegressor:
    return (MLPRegressor if model.target.labels.task == "numbers" else MLPClassifier)._holding(
        model
    )


def load(path: PathLike) -> MLPClassifier | MLPRegressor:
    """Open a saved model as a fitted estimator. Loading runs no code from the file."""
    return wrap(load_model(path))


def from_sklearn(fitted_mlp: Any, X: Any = None) -> MLPClassifier | MLPRegressor:
    """Adopt a fitted scikit-learn MLP, or a Pipeline of scalers that ends in one.

    The predictions stay the same.

    With the training rows `X`, the model can also fill blanks with typical values and tell when
    rows have drifted.
    """
    model = adopt(fitted_mlp, X)
    warn(model.record.notices)
    return wrap(model)


def distill(
    model: Any,
    X: Any,
    max_bytes: int = 64_000,
    *,
    X_val: Any = None,
    y_val: Any = None,
    random_state: Any = 0,
) -> MLPClassifier | MLPRegressor:
    """One network that answers as `model` does, and whose C export takes at most `max_bytes` of
    flash.

    `X` holds typical rows, such as those of training, and needs no labels. The result's
    `distillation_` says what the smaller size costs: measured on `X_val` and `y_val` if neither
    model has seen those rows, or else estimated.
    """
    if not isinstance(model, MLP):
        raise CeptronError(
            f"distill needs a fitted ceptron estimator, not a {type(model).__name__}. "
            "See from_sklearn."
        )
    if (X_val is None) != (y_val is None):
        raise CeptronError("X_val and y_val belong together. Pass both, or neither.")
    teacher, notices = model._model, list[Notice]()
    table = conform_table(X, teacher.schema, notices)
    held = (
        None if X_val is None else conform_data(teacher.schema, teacher.target.labels, X_val, y_val)
    )
    seed = make_settings({"random_state": random_state}).seed
    with working(model.n_jobs):
        student = distill_model(teacher, table, max_bytes, held, seed, Watch())
    warn([*notices, *student.record.notices])
    return wrap(student)
