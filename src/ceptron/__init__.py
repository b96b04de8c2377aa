"""Multilayer perceptrons for tables, spectra and sensor arrays."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ceptron.base.errors import CeptronError, CeptronWarning
from ceptron.base.release import RELEASE

if TYPE_CHECKING:
    from ceptron.estimators import (
        MLPClassifier,
        MLPRegressor,
        NoveltyDetector,
        distill,
        from_sklearn,
        load,
    )
    from ceptron.io.read import read_table
    from ceptron.io.recordings import read_recordings
    from ceptron.preprocessing.whiten import Whiten

__version__ = RELEASE
__all__ = [
    "CeptronError",
    "CeptronWarning",
    "MLPClassifier",
    "MLPRegressor",
    "NoveltyDetector",
    "Whiten",
    "distill",
    "from_sklearn",
    "load",
    "read_recordings",
    "read_table",
]

# Imported on first use, so that the command starts without loading scikit-learn.
_HOMES = {
    "MLPClassifier": "estimators",
    "MLPRegressor": "estimators",
    "NoveltyDetector": "estimators",
    "Whiten": "preprocessing.whiten",
    "distill": "estimators",
    "from_sklearn": "estimators",
    "load": "estimators",
    "read_recordings": "io.recordings",
    "read_table": "io.read",
}
_MODULES = ("compat", "diagnostics", "hints", "preprocessing", "selection", "solvers", "workflow")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"ceptron.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"ceptron.{name}")
    raise AttributeError(f"module 'ceptron' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
