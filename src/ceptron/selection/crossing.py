"""k-fold cross-validation."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ceptron.evaluation.splits import Split
from ceptron.model.record import Score
from ceptron.parallel.cluster import sharing
from ceptron.selection.study import Study, quietly


def standard_error(errors: np.ndarray) -> np.ndarray:
    """Of the mean over the last axis. One split gives no estimate of it."""
    folds = errors.shape[-1]
    return (
        errors.std(axis=-1, ddof=1) / np.sqrt(folds) if folds > 1 else np.zeros(errors.shape[:-1])
    )


@dataclass(frozen=True, eq=False)
class CrossValidation:
    error_name: str  # "error rate" or "RMSE"
    errors: np.ndarray  # of each fold
    score: Score  # of all the out-of-fold predictions together
    folds: list[Split]  # the row numbers fitted and held out
    rows: (
        np.ndarray
    )  # those that have an out-of-fold prediction, in order: all, unless validation is by time
    predictions: np.ndarray
    probabilities: np.ndarray | None
    baseline: "CrossValidation | None" = None

    @property
    def error(self) -> float:
        """CV(M): the mean of the folds' errors."""
        return float(self.errors.mean())

    @property
    def standard_error(self) -> float:
        return float(standard_error(self.errors))

    def __repr__(self) -> str:
        text = (
            f"{self.error_name} {self.error:.4g} ± {self.standard_error:.2g} over "
            f"{len(self.folds)} folds"
        )
        if self.baseline is not None:
            gap = self.errors - self.baseline.errors
            text += (
                f"\nbaseline {self.baseline.error:.4g}; "
                f"difference {gap.mean():+.3g} ± {standard_error(gap):.2g}"
            )
        return f"{text}\n{self.score}"

    def plot(self, ax: Any = None) -> Any:
        from ceptron.plots import charts

        series = {"model": self.errors} | (
            {"baseline": self.baseline.errors} if self.baseline else {}
        )
        return charts.lines(ax, np.arange(len(self.errors)) + 1, series, "fold", self.error_name)


@sharing()
def cross_validate(
    model: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    times: Any = None,
    sample_weight: Any = None,
    baseline: Any = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> CrossValidation:
    """Fit `model` without each fold in turn, and predict that fold.

    `baseline` is any estimator, on the same folds.

    `cv` is a number of folds, the share of a single validation split, or a scikit-learn splitter.
    Folds are stratified by class, keep `groups` whole, and with `times` validate on later rows.
    """
    study = Study.of(model, X, y, sample_weight, groups, times, random_state)
    folds = study.folds(cv)
    result = _cross(study, model, folds, n_jobs)
    return (
        result
        if baseline is None
        else replace(result, baseline=_cross(study, baseline, folds, n_jobs))
    )


def _cross(study: Study, model: Any, folds: list[Split], n_jobs: int | None) -> CrossValidation:
    def one(fitted: np.ndarray, held: np.ndarray) -> np.ndarray:
        return study.estimate(study.fit(model, fitted), held)

    parts = quietly([partial(one, *fold) for fold in folds], n_jobs)
    errors = np.array(
        [study.error(part, held) for part, (_, held) in zip(parts, folds, strict=True)]
    )
    rows, first = np.unique(np.concatenate([held for _, held in folds]), return_index=True)
    estimated = np.concatenate(parts)[first]
    score = study.score(estimated, rows, "cross-validation")
    probabilities = None if study.task == "regression" else estimated
    return CrossValidation(
        study.error_name,
        errors,
        score,
        folds,
        rows,
        study.data.labels.decide(estimated),
        probabilities,
    )
