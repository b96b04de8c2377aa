"""What the classifier and the regressor share."""

from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning

from ceptron.base.errors import CeptronError, CeptronWarning, Notice, warn
from ceptron.base.files import PathLike
from ceptron.data.lazy import LazyArguments
from ceptron.data.streams import lazy_pieces, renumbered
from ceptron.data.table import Table
from ceptron.estimators.fitted import FittedAttributes
from ceptron.export import export_model
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.model.network import FUNCTIONS
from ceptron.model.shortcut import quick_scores
from ceptron.parallel.cluster import active_backend
from ceptron.solvers.base import Solver
from ceptron.storage.file import save_model
from ceptron.training import fine_tuning
from ceptron.training.data import (
    Data,
    Extras,
    conform_data,
    judging_data,
    learn_data,
    weigh_classes,
)
from ceptron.training.fit import fit_model
from ceptron.training.loop import Observer
from ceptron.training.settings import SOLVERS, from_plain, make_settings
from ceptron.training.streaming import with_spill


class NotConvergedWarning(CeptronWarning, ConvergenceWarning):
    """Filters for either base class catch it."""


class _Printer(Observer):
    def epoch(self, number: int, share: float, curves: dict[str, list[float]]) -> None:
        validation = (
            f", validation loss = {curves['validation_loss'][-1]:.8f}"
            if "validation_loss" in curves
            else ""
        )
        print(f"Iteration {number}, loss = {curves['loss'][-1]:.8f}{validation}")


def learns_incrementally(estimator: Any) -> bool:
    solver = (
        SOLVERS.get(estimator.solver) if isinstance(estimator.solver, str) else estimator.solver
    )
    if isinstance(solver, Solver | type) and not getattr(solver, "_incremental", True):
        raise AttributeError(
            "partial_fit needs a solver that learns from batches: auto, adam, sgd or backprop."
        )
    return True


class MLP(FittedAttributes, BaseEstimator):
    _classifies: ClassVar[bool]
    # Without these, a search that routes metadata would keep the groups from the splits made inside
    # `fit`.
    __metadata_request__fit: ClassVar = {"groups": True, "times": True}

    def __init__(
        self,
        hidden_layer_sizes: Any = "auto",
        *,
        activation: Any = "auto",
        output_activation: str = "auto",
        loss: str = "auto",
        solver: Any = "auto",
        alpha: float | str = "auto",
        batch_size: int | str = "auto",
        learning_rate_init: float | str = "auto",
        max_iter: int | str = "auto",
        tol: float | str = "auto",
        early_stopping: bool | str = "auto",
        validation_fraction: float | str = "auto",
        n_iter_no_change: int | str = "auto",
        dropout: float | str = "auto",
        class_weight: Any = None,
        calibration: bool | str = "auto",
        n_members: int | str = "auto",
        n_init: int = 1,
        preprocessing: Any = "auto",
        bounds: tuple[float | None, float | None] | None = None,
        hints: Any = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        warm_start: bool = False,
        random_state: Any = None,
        verbose: bool | int = False,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.output_activation = output_activation
        self.loss = loss
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate_init = learning_rate_init
        self.max_iter = max_iter
        self.tol = tol
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.dropout = dropout
        self.class_weight = class_weight
        self.calibration = calibration
        self.n_members = n_members
        self.n_init = n_init
        self.preprocessing = preprocessing
        self.bounds = bounds
        self.hints = hints
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.warm_start = warm_start
        self.random_state = random_state
        self.verbose = verbose

    @classmethod
    def _holding(cls, model: Model) -> Self:
        estimator = cls(
            **{name: from_plain(value) for name, value in model.record.settings.items()}
        )
        estimator._fitted = model
        return estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        times: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        coef_init: Any = None,
        intercept_init: Any = None,
    ) -> Self:
        """Train on the rows of `X`.

        Every split made inside keeps each of the `groups`, or each tie in `times`, on one side;
        with `times` it validates on later rows. `X_val` and `y_val` are validation rows of your
        own. `coef_init` and `intercept_init` are starting weights, laid out like `coefs_` and
        `intercepts_`.

        A polars LazyFrame is streamed. `y`, the weights, groups and times may then be names of its
        columns.
        """
        if (X_val is None) != (y_val is None):
            raise CeptronError("X_val and y_val belong together. Pass both, or neither.")
        previous = self._fitted if self.warm_start and self.__sklearn_is_fitted__() else None
        if isinstance(X, pl.LazyFrame):
            lazy = LazyArguments(X, y, sample_weight, groups, times)
            sample = lazy.sample(
                whole=bool(active_backend())
            )  # a cluster cannot reach a temporary file
            X, *others = lazy.arguments(sample.frame)
            with renumbered(sample.numbers):
                data = self._data(previous, X, *others)
            data = (
                data
                if sample.whole
                else with_spill(data, sample, map(lazy.arguments, lazy.pieces()))
            )
        else:
            data = self._data(previous, X, y, sample_weight, groups, times)
        validation = (
            None if X_val is None else conform_data(data.table.schema, data.labels, X_val, y_val)
        )
        return self._train(data, Extras(validation, coef_init, intercept_init, previous, source=X))

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Self:
        previous = self._fitted if self.__sklearn_is_fitted__() else None
        data = self._data(previous, X, y, sample_weight, classes=classes)
        return self._train(data, Extras(previous=previous, partial=True, source=X))

    def _data(self, previous: Model | None, X: Any, y: Any, *per_row: Any, **declared: Any) -> Data:
        if previous is None:
            return learn_data(X, y, self._classifies, *per_row, **declared)
        return conform_data(
            previous.schema, previous.target.labels, X, y, *per_row, reader=type(self).__name__
        )

    def _train(self, data: Data, extras: Extras) -> Self:
        settings = make_settings({name: getattr(self, name) for name in _ARGUMENTS})
        self._fitted = fit_model(data, settings, extras, _Printer() if self.verbose else None)
        warn(self._fitted.record.notices, {"not converged": NotConvergedWarning})
        return self

    def adapt(self, X: Any, y: Any) -> Self:
        """Recalibrate the fitted model on a few newly labelled rows, as after sensor drift, without
        its old rows.

        The networks are tuned on the new rows for as long as cross-validation on them supports, and
        sets and intervals are calibrated anew. Include rows of every class.
        """
        data = weigh_classes(self._data(self._model, X, y), self.class_weight)
        self._fitted = fine_tuning.adapt(self._model, data, self.n_jobs)
        warn(self._fitted.record.notices)
        return self

    @property
    def members_(self) -> list[Self]:
        """Each network of the ensemble as a fitted estimator of its own, without calibration."""
        model = self._model
        return [self._holding(model.alone(member)) for member in model.members]

    def _cover(self, make: Any, X: Any, coverage: float) -> np.ndarray:
        notices: list[Notice] = []
        result = make(self._model, self._estimates(X), coverage, notices)
        warn(notices)
        return result

    def _read(self, X: Any) -> Table:
        notices: list[Notice] = []
        table = predict.read_rows(self._model, X, notices, type(self).__name__)
        warn(notices)
        return table

    def _scores(self, X: Any) -> np.ndarray:
        if (quick := quick_scores(self._model, X)) is not None:
            return quick
        if not isinstance(X, pl.LazyFrame):
            return predict.scores(self._model, self._read(X), n_jobs=self.n_jobs)
        parts, notices, first = [np.zeros((0, self._model.target.width))], list[Notice](), 0
        for piece in lazy_pieces(X):
            with renumbered(range(first, first := first + len(piece))):
                table = predict.read_rows(self._model, piece, notices, type(self).__name__)
            parts.append(predict.scores(self._model, table, n_jobs=self.n_jobs))
        warn(dict.fromkeys(notices))
        return np.concatenate(parts)

    def _estimates(self, X: Any) -> np.ndarray:
        return predict.from_scores(self._model.target, self._model.calibration, self._scores(X))

    def _judged(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The estimates, targets and weights of the labelled rows."""
        data = judging_data(self._model, X, y, sample_weight, type(self).__name__)
        warn(data.notices)
        return (
            predict.estimates(self._model, data.table, data.rows),
            data.used(data.values),
            data.used(data.weights),
        )

    def predict(self, X: Any) -> np.ndarray:
        """The predicted class, labels or numbers of each row."""
        return predict.answers(self._model, self._scores(X))

    def raw_outputs(self, X: Any) -> np.ndarray:
        """Rows x output units, before any rescaling, clipping, renormalising or calibration."""
        return FUNCTIONS[self._model.target.activation](self._scores(X))

    def hidden_activations(self, X: Any, layer: int = -1) -> np.ndarray:
        """Rows x the units of a hidden layer, from raw input.

        Layers count from 0, or back from -1.
        """
        member = self._only_member("hidden_activations")
        layers = len(member.network.sizes) - 2
        if not isinstance(layer, int | np.integer) or not -layers <= layer < layers:
            raise CeptronError(f"There is no hidden layer {layer!r}: the network has {layers}.")
        return predict.layer_outputs(
            self._model, [(1.0, member)], self._read(X), int(layer) % layers
        )

    def save(self, path: PathLike) -> None:
        """Write the model to one file, which `ceptron.load` and the command open."""
        save_model(self._model, path)

    def export(self, path: PathLike) -> None:
        """Write the whole model, from raw inputs to prediction, as `.onnx`, as `.c` or as a formula
        in `.txt`.
        """
        warn(export_model(self._model, path))


_ARGUMENTS = MLP._get_param_names()
