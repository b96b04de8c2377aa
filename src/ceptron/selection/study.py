"""A table prepared for many fits: its folds, and fitting any estimator on some of its rows."""

import warnings
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import _safe_indexing

from ceptron.base.checks import check_real, check_whole
from ceptron.base.errors import CeptronError, CeptronWarning, count, listing
from ceptron.data.dataset import Dataset, RawRows, learn_dataset
from ceptron.data.sources import as_frame, as_matrix
from ceptron.estimators.base import MLP
from ceptron.evaluation import scoring, splits
from ceptron.evaluation.metrics import METRICS
from ceptron.evaluation.splits import Split
from ceptron.model.record import Score
from ceptron.model.target import Target
from ceptron.parallel.cluster import active_backend, share, spread
from ceptron.training.callbacks import Observer

Result = TypeVar("Result")


@dataclass(frozen=True)
class Study:
    X: Any
    y: Any
    # Of the targets, weights, groups and times; X may be anything that the estimator takes.
    data: Dataset
    seed: int

    @classmethod
    def of(
        cls, model: Any, X: Any, y: Any, sample_weight: Any, groups: Any, times: Any, seed: int
    ) -> "Study":
        check_whole("random_state", seed, least=0, most=2**32 - 1)
        frame = as_frame(X)
        X = (
            as_matrix(X)
            if frame is None
            else (frame.to_polars() if frame.implementation.is_pyarrow() else frame.to_native())
        )
        data = learn_dataset(
            RawRows(np.zeros((X.shape[0], 1)), y, sample_weight, groups, times),
            is_classifier(model),
        )
        share(study := cls(X, y, data, int(seed)))
        return study

    @property
    def task(self) -> str:
        return self.data.labels.task

    def folds(self, cv: Any, rows: np.ndarray | None = None) -> list[Split]:
        """`cv` is a number of folds, the share of one validation split, or a scikit-learn
        splitter.
        """
        data = self.data if rows is None else self.data.take(rows)
        if isinstance(cv, float):
            check_real("cv", cv, below=1, zero=False)
            return self._checked([splits.hold_out(data, cv, self.seed)])
        values, groups = data.y, data.groups
        if not hasattr(cv, "split"):
            check_whole("cv", cv, least=2)
            for noun, array in (
                ("time", data.times),
                ("group", groups),
                ("row", data.rows),
            ):
                if array is not None and (distinct := len(np.unique(array))) < cv + (
                    noun == "time"
                ):
                    raise CeptronError(
                        f"{cv} folds need more than the {count(distinct, noun)} here. "
                        "Use fewer folds."
                    )
            if data.all_times is not None:
                return self._checked(self._by_time(data, cv))
            stratified = (
                self.task == "classification" and np.bincount(values.astype(int)).max() >= cv
            )
            name = "Stratified" * bool(stratified) + "Group" * (groups is not None) + "KFold"
            cv = getattr(model_selection, name)(cv, shuffle=True, random_state=self.seed)
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "The least populated class"
            )  # `_checked` says so in our own words
            parts = [
                Split(data.rows[fitted], data.rows[held])
                for fitted, held in cv.split(data.rows, values, groups)
            ]
        return self._checked([part for part in parts if len(part[1])])

    def _by_time(self, data: Dataset, folds: int) -> list[Split]:
        if data.all_groups is not None:  # scikit-learn has no splitter for both
            return splits.folds(data, folds, self.seed)
        ticks, tick = np.unique(np.asarray(data.times), return_inverse=True)
        parts = model_selection.TimeSeriesSplit(folds).split(ticks)
        return [
            Split(data.rows[tick <= early[-1]], data.rows[np.isin(tick, late)])
            for early, late in parts
        ]

    def _checked(self, parts: list[Split]) -> list[Split]:
        if self.task == "classification":
            classes, values = self.data.labels.classes, self.data.all_y
            lacking = {
                classes[int(k)]
                for fitted, held in parts
                for k in np.setdiff1d(values[held], values[fitted])
            }
            if any(np.ptp(values[fitted]) == 0 for fitted, _ in parts):
                raise CeptronError(
                    f"A fold would train on only one class. Add rows of {listing(sorted(lacking))}."
                )
            if lacking:
                text = (
                    f"Some folds have no row of {listing(sorted(lacking))} to train on, so those "
                    "count as errors."
                )
                warnings.warn(text, CeptronWarning, stacklevel=4)
        return parts

    def targets(self, rows: np.ndarray) -> Any:
        labels, values = self.data.labels, self.data.all_y[rows]
        if self.task == "classification":
            return labels.class_array[values.astype(np.int64)]
        return values[:, 0] if labels.flat else values

    def fit(self, model: Any, rows: np.ndarray, **extra: Any) -> Any:
        """A fitted copy of `model`.

        Our own estimators get the groups and times too, for their inner splits.
        """
        model, data, targets = clone(model), self.data, self.targets(rows)
        per_row = {"sample_weight": data.all_weights}
        if isinstance(model, MLP):
            per_row |= {"groups": data.all_groups, "times": data.all_times}
            model.random_state = self.seed if model.random_state is None else model.random_state
            if as_frame(self.y) is not None or hasattr(self.y, "name"):  # keep the target's name
                targets = _safe_indexing(self.y, rows)
        extra |= {name: array[rows] for name, array in per_row.items() if array is not None}
        return model.fit(_safe_indexing(self.X, rows), targets, **extra)

    def estimate(self, model: Any, rows: np.ndarray) -> np.ndarray:
        """Rows x the probability of each of the table's classes or tags, or x the numbers."""
        X, labels = _safe_indexing(self.X, rows), self.data.labels
        if self.task != "classification":
            direct = (
                model.predict_proba
                if self.task == "multilabel" and isinstance(model, MLP)
                else model.predict
            )
            return np.asarray(direct(X), float).reshape(len(rows), -1)
        if not hasattr(model, "predict_proba"):
            return np.eye(len(labels.classes))[labels.read(model.predict(X)).astype(np.int64)]
        estimated = np.zeros((len(rows), len(labels.classes)))
        estimated[:, labels.read(model.classes_).astype(np.int64)] = model.predict_proba(X)
        return estimated

    def error(self, estimated: np.ndarray, rows: np.ndarray) -> float:
        held = self.data.take(rows)
        return METRICS[self.data.labels.task].mean_error(estimated, held.y, held.sample_weight)

    @property
    def error_name(self) -> str:
        return "RMSE" if self.task == "regression" else "error rate"

    def score(self, estimated: np.ndarray, rows: np.ndarray, method: str) -> Score:
        data, held = self.data, self.data.take(rows)
        guess = data.labels.means(data.y, data.sample_weight)
        target = Target(data.labels, "identity", "squared_error", 0 * guess, 0 * guess + 1, guess)
        method += splits.manner(data)
        return scoring.score(target, held, estimated, method)


# Hears of each fit, when the command wants to show progress.
OBSERVER: ContextVar[Observer | None] = ContextVar("observer", default=None)


def quietly(jobs: Sequence[Callable[[], Result]], n_jobs: int | None) -> list[Result]:
    """Run many fits in parallel.

    Their notices would repeat those of one fit many times over, so they are held back.
    """
    observer = OBSERVER.get() or Observer()
    observer.expect(len(jobs))

    def counted(job: Callable[[], Result]) -> Result:
        result = job()
        observer.finished()
        return result

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CeptronWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        return spread(
            jobs if active_backend() else [partial(counted, job) for job in jobs],
            n_jobs,
            observer.finished,
        )


def spell_size(size: Any) -> str:
    return "-".join(map(str, np.atleast_1d(size).astype(int))) or "linear"
