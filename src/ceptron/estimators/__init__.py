"""The scikit-learn estimators. They validate and delegate, and hold no mathematics."""

from typing import Any, TypeAlias

from sklearn.base import BaseEstimator

from ceptron.base.errors import CeptronError, Notice, warn
from ceptron.base.files import PathLike
from ceptron.data.dataset import validation_dataset
from ceptron.data.inputs import conform_inputs
from ceptron.data.sources import Tabular
from ceptron.estimators.adoption import adopt
from ceptron.estimators.base import MLP
from ceptron.estimators.classifier import MLPClassifier
from ceptron.estimators.novelty import NoveltyDetector
from ceptron.estimators.regressor import MLPRegressor
from ceptron.model.model import Model
from ceptron.parallel.threads import working
from ceptron.storage.file import load_model
from ceptron.training.arguments import RandomState, make_seed
from ceptron.training.callbacks import Callbacks
from ceptron.training.distilling import distill_model

Estimator: TypeAlias = MLPClassifier | MLPRegressor


def wrap(model: Model) -> Any:
    """Make the fitted estimator that holds this model."""
    if model.record.one_class:
        return NoveltyDetector._holding(model)
    return (MLPRegressor if model.labels.task == "regression" else MLPClassifier)._holding(model)


def load(path: PathLike) -> Estimator | NoveltyDetector:
    """Open a saved model. Loading runs no code from the file.

    Parameters
    ----------
    path : str or path
        A file from `save` or from the command, of this release or any earlier one.

    Returns
    -------
    MLPClassifier, MLPRegressor or NoveltyDetector
        Fitted, with the arguments that it was trained with.
    """
    return wrap(load_model(path))


def from_sklearn(fitted_mlp: BaseEstimator, X: Tabular = None) -> Estimator:
    """Adopt a network that scikit-learn has fitted. Its predictions stay the same.

    Parameters
    ----------
    fitted_mlp : sklearn.neural_network.MLPClassifier or MLPRegressor, or Pipeline
        A pipeline may have StandardScaler, RobustScaler, MinMaxScaler and MaxAbsScaler before it.
    X : array or dataframe of shape (n_samples, n_features), optional
        The training rows. With them, the model can fill blanks with typical values and tell when
        new rows have drifted.

    Returns
    -------
    MLPClassifier or MLPRegressor
    """
    model = adopt(fitted_mlp, X)
    warn(model.record.notices)
    return wrap(model)


def distill(
    model: Estimator,
    X: Tabular,
    max_bytes: int = 64_000,
    *,
    X_val: Tabular = None,
    y_val: Tabular = None,
    random_state: RandomState = 0,
) -> Estimator:
    """Train one small network to answer as `model` does.

    Parameters
    ----------
    model : MLPClassifier or MLPRegressor
        The fitted teacher.
    X : array or dataframe of shape (n_samples, n_features)
        Typical rows, such as those of training. They need no labels.
    max_bytes : int, default=64_000
        The most flash that the student's C export may take.
    X_val, y_val : optional
        Labelled rows that neither model has seen. They measure what the smaller size costs, and
        calibrate the student's sets and intervals. Without them the cost is estimated.
    random_state : int, Generator, RandomState or None, default=0
        Fixes the result.

    Returns
    -------
    MLPClassifier or MLPRegressor
        The student. Its `distillation_` has its size and its cost in accuracy.

    References
    ----------
    Buciluă, Caruana and Niculescu-Mizil (2006), "Model Compression".
    """
    if not isinstance(model, MLP | NoveltyDetector):
        raise CeptronError(
            f"distill needs a fitted ceptron estimator, not a {type(model).__name__}. See "
            "from_sklearn."
        )
    teacher, notices = model._model, list[Notice]()
    teacher.refuse_one_class("distilled")
    held = validation_dataset(X_val, y_val, teacher.schema, teacher.labels)
    table = conform_inputs(X, teacher.schema, notices)
    with working(model.n_jobs):
        student = distill_model(
            teacher, table, max_bytes, held, make_seed(random_state), Callbacks()
        )
    warn([*notices, *student.record.notices])
    return wrap(student)
