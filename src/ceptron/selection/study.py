"""A table prepared for many fits: its folds, and fitting any estimator on some of its rows."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import _safe_indexing

from ceptron.base.checks import check_real, check_whole
from ceptron.base.errors import CeptronError, Notice, count, listing, warn
from ceptron.base.losses import LossName
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset, RawRows, learn_dataset
from ceptron.data.inputs import WHOLE, kind_holding
from ceptron.data.recordings.given import Recording, Windowing
from ceptron.data.sources import Tabular, as_frame
from ceptron.estimators.base import MLP
from ceptron.estimators.classifier import MLPClassifier
from ceptron.evaluation import splits
from ceptron.evaluation.metrics import metric_of
from ceptron.evaluation.splits import Split
from ceptron.leakage import without_leaks
from ceptron.leakage.leak import OVERRULE
from ceptron.model.target import Target
from ceptron.parallel.cluster import share
from ceptron.selection.running import run_fits
from ceptron.training.arguments import make_settings
from ceptron.training.cross_fitting import CrossFit, FoldFit, Kept, Learner, cross_fit
from ceptron.training.outputs import make_target
from ceptron.training.settings import Settings

Folding: TypeAlias = int | float | BaseCrossValidator
LayerSizes: TypeAlias = int | Sequence[int]


@dataclass(frozen=True)
class Study:
    """The rows of one call of a function of `selection`."""

    X: Tabular  # anything that the estimator takes
    y: Tabular
    data: Dataset  # of the targets, weights, groups and times
    target: Target  # what a score needs of one, for any library's estimator
    seed: int

    @classmethod
    def of(cls, model: BaseEstimator, raw: RawRows, seed: int, cv: Folding | None) -> "Study":
        """Read the targets, and find what the splits must honour, if `cv` leaves them to us."""
        check_whole("random_state", seed, least=0, most=2**32 - 1)
        X = raw.X if isinstance(raw.X, Recording) else kind_holding(raw.X).indexable(raw.X)
        rows = X.readings if isinstance(X, Recording) else X
        n_samples = rows.shape[0] if hasattr(rows, "shape") else len(rows)
        data = learn_dataset(raw._replace(X=np.zeros((n_samples, 1))), is_classifier(model))
        ours = cv is not None and not hasattr(cv, "split")
        split = ours and getattr(model, "split", "auto") != "random"
        windowing = Windowing(model.window, model.step) if isinstance(model, MLP) else WHOLE
        if kind_holding(X, windowing) is not kind_holding(X):  # a log, whose order is known
            data = learn_dataset(raw, is_classifier(model), windowing=windowing)
        else:
            with suppress(CeptronError):  # another library's estimator may take what ours cannot
                found = without_leaks(
                    learn_dataset(raw, is_classifier(model)), split, columns=split
                )
                data = replace(found, table=data.table, notices=_split_notices(found, model))
                warn(data.notices)
        zeros = np.zeros(len(data.labels.outputs))
        loss, level = judging_loss(model)
        target = Target(
            data.labels, "identity", loss, zeros, zeros + 1, zeros + np.nan, level=level
        )
        if data.labels.task == "regression":  # judged on the scales that the model's own score has
            chooses = isinstance(model, MLP) and model.solver == model.loss == "auto"
            target = make_target(data, Settings({}, 0, loss=None if chooses else loss, level=level))
        study = cls(X, raw.y, data, target.with_baseline(data.y, data.sample_weight), int(seed))
        share(study)
        return study

    @property
    def classifies(self) -> bool:
        """Whether each row has one class."""
        return self.data.labels.task == "classification"

    @property
    def error_name(self) -> str:
        """The name of the error, such as "RMSE"."""
        return metric_of(self.target).error_name

    def folds(self, cv: Folding, rows: np.ndarray | None = None) -> list[Split]:
        """Split these rows, or all, as the user's `cv` says."""
        data = self.data if rows is None else self.data.take(rows)
        if isinstance(cv, float):
            check_real("cv", cv, below=1, zero=False)
            folds = [splits.hold_out(data, cv, self.seed)]
        elif hasattr(cv, "split"):
            parts = cv.split(data.rows, data.y, data.groups)
            folds = [
                Split(data.rows[fitted], data.rows[held]) for fitted, held in parts if len(held)
            ]
        else:
            folds = _k_folds(data, cv, self.seed)
        if self.classifies:
            _check_classes(data, folds)
        return folds

    def cross_fit(
        self, learners: Iterable[Learner[Kept]], folds: list[Split], n_jobs: int | None
    ) -> list[CrossFit[Kept]]:
        """Fit every learner on every fold, in parallel."""
        return cross_fit(learners, folds, partial(run_fits, n_jobs=n_jobs))

    def fit_fold(self, model: BaseEstimator, fold: Split) -> FoldFit[BaseEstimator]:
        """Fit a copy of `model` that will only be scored, and estimate the held-out rows."""
        trained = self.fit(model, fold.fitted, throwaway=True)
        return FoldFit(trained, self.estimate(trained, fold.held))

    def fold_errors(self, result: CrossFit[Kept]) -> np.ndarray:
        """Give the error on each fold, which is infinite where there is no fit."""
        errors = np.full(len(result.folds), np.inf)
        for k, fit in result.fits.items():
            errors[k] = self.error(fit.held_outputs, result.folds[k].held)
        return errors

    def fit(
        self, model: BaseEstimator, rows: np.ndarray, throwaway: bool = False, **parameters: object
    ) -> BaseEstimator:
        """Fit a copy of `model`. Ours get the groups and times too, for their inner splits."""
        given, used = self._with_history(rows)
        rows = np.where(used, given, rows[0])  # any target will do for a row that has no weight
        model, data, labels = clone(model), self.data.take(rows), self.data.labels
        if self.classifies:
            y = labels.class_array[data.y.astype(np.int64)]
        else:
            y = data.y[:, 0] if labels.flat else data.y
        per_row = {"sample_weight": data.sample_weight}
        if not used.all():
            per_row["sample_weight"] = used * (
                1 if data.all_weights is None else data.sample_weight
            )
        if isinstance(model, MLP):
            model._throwaway = throwaway
            per_row |= {"groups": data.groups, "times": None if data.kind.memory else data.times}
            if model.random_state is None:
                model.random_state = self.seed
            if as_frame(self.y) is not None or hasattr(self.y, "name"):  # keep the target's name
                y = _safe_indexing(self.y, rows)
        parameters |= {name: array for name, array in per_row.items() if array is not None}
        return model.fit(self._inputs(given), y, **parameters)

    def _inputs(self, rows: np.ndarray) -> Tabular:
        if isinstance(self.X, Recording):  # a log, with what the user said of its columns
            return self.X._replace(readings=self.X.readings[rows])
        return _safe_indexing(self.X, rows)

    def _with_history(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """List the rows that an estimator needs for these, and mark these among them."""
        if not (memory := self.data.kind.memory):
            return rows, np.ones(len(rows), bool)
        given = np.arange(max(rows.min() - memory, 0), rows.max() + 1)
        return given, np.isin(given, rows)

    def observed(self, rows: np.ndarray) -> np.ndarray:
        """Give the targets in the shape of estimates, so with a column for each class."""
        y = self.data.all_y[rows]
        return self._one_hot(y) if self.classifies else y

    def estimate(self, model: BaseEstimator, rows: np.ndarray) -> np.ndarray:
        """Give rows x the probability of each of the table's classes or labels, or x numbers."""
        given, _ = self._with_history(rows)
        estimates = self._estimates(model, given)
        return estimates if given is rows else estimates[rows - given[0]]

    def _estimates(self, model: BaseEstimator, rows: np.ndarray) -> np.ndarray:
        X, labels = self._inputs(rows), self.data.labels
        if labels.task == "multilabel" and isinstance(model, MLPClassifier):
            return model.predict_proba(X)
        if not self.classifies:
            return np.asarray(model.predict(X), float).reshape(len(rows), -1)
        if not hasattr(model, "predict_proba"):
            return self._one_hot(labels.read(model.predict(X)))
        estimates = np.zeros((len(rows), len(labels.classes)))
        estimates[:, labels.read(model.classes_).astype(np.int64)] = model.predict_proba(X)
        return estimates

    def error(self, estimates: np.ndarray, rows: np.ndarray) -> float:
        """Give the error of these estimates for these rows."""
        held = self.data.take(rows)
        return metric_of(self.target).mean_error(estimates, held.y, held.sample_weight)

    def _one_hot(self, codes: np.ndarray) -> np.ndarray:
        return (codes[:, None] == np.arange(len(self.data.labels.classes))).astype(float)


def _split_notices(data: Dataset, model: BaseEstimator) -> tuple[Notice, ...]:
    """Tell of the folds alone, since the columns reach the estimator as they are."""
    text = f"The rows are not independent, so they were held out {splits.manner(data)[2:]}."
    advice = OVERRULE if isinstance(model, MLP) else remedy("A splitter as {cv} overrules that.")
    return tuple(
        Notice(one.code, text, advice, one.facts) if one.code == "split" else one
        for one in data.notices
        if one.code in ("duplicates", "split")
    )


def judging_loss(model: BaseEstimator) -> tuple[LossName, float | None]:
    """Give the loss and level to judge by: the model's own, if it does not estimate the mean."""
    if isinstance(model, MLP) and not is_classifier(model):
        settings = make_settings(model.get_params(deep=False) | {"random_state": 0})
        if settings.loss and settings.level:
            return settings.loss, settings.level
    return "squared_error", None


def _k_folds(data: Dataset, k: int, seed: int) -> list[Split]:
    check_whole("cv", k, least=2)
    for noun, units in reversed(splits.independent_units(data).items()):
        needed = k + 1 if noun == "time" else k  # the earliest is never held out
        if units < needed:
            raise CeptronError(
                f"{k} folds need more than the {count(units, noun)} here.",
                remedy("Use fewer folds, with {cv}.", cv=...),
                "too many folds",
                count=units,
            )
    folds = splits.folds(data, k, seed, history=1 / (k + 1))
    if len(folds) < k:
        text = f"So many rows share a time that they make only {len(folds)} of the {k} folds."
        warn([Notice("folds", text)])
    return folds


def _check_classes(data: Dataset, folds: list[Split]) -> None:
    y = data.all_y
    codes = np.unique(
        np.concatenate([np.setdiff1d(y[fold.held], y[fold.fitted]) for fold in folds])
    )
    lacking = listing(data.labels.classes[int(code)] for code in codes)
    if any(np.ptp(y[fold.fitted]) == 0 for fold in folds):
        raise CeptronError(f"A fold would train on only one class. Add rows of {lacking}.")
    if lacking:
        text = f"Some folds have no row of {lacking} to train on, so those count as errors."
        warn([Notice("folds", text)])


def standard_error(errors: np.ndarray) -> np.ndarray:
    """Give the standard error of the mean over the last axis, or 0 for a single split."""
    folds = errors.shape[-1]
    return (
        errors.std(axis=-1, ddof=1) / np.sqrt(folds) if folds > 1 else np.zeros(errors.shape[:-1])
    )


def spell_size(size: LayerSizes) -> str:
    """Spell hidden layers as in "64-32"."""
    return "-".join(map(str, np.atleast_1d(size).astype(int))) or "linear"
