"""The scikit-learn estimators. They validate and delegate, and hold no mathematics."""

from ceptron.base.files import PathLike
from ceptron.estimators.classifier import MLPClassifier
from ceptron.estimators.regressor import MLPRegressor
from ceptron.model.model import Model
from ceptron.storage.file import load_model

__all__ = ["MLPClassifier", "MLPRegressor", "load"]


def wrap(model: Model) -> MLPClassifier | MLPRegressor:
    return (MLPRegressor if model.target.labels.task == "numbers" else MLPClassifier)._holding(model)


def load(path: PathLike) -> MLPClassifier | MLPRegressor:
    """Open a saved model as a fitted estimator. Loading runs no code from the file."""
    return wrap(load_model(path))
