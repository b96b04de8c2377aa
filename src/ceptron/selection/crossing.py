"""k-fold cross-validation."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator

from ceptron.data.dataset import RawRows
from ceptron.data.sources import Tabular
from ceptron.evaluation import splits
from ceptron.evaluation.scoring import score
from ceptron.evaluation.splits import Split
from ceptron.model.record import Score
from ceptron.parallel.cluster import sharing
from ceptron.plots import Axes, charts
from ceptron.plots.display import Displayed
from ceptron.selection.study import Folding, Study, standard_error
from ceptron.training.cross_fitting import CrossFit, FoldFit


@dataclass(frozen=True, eq=False)
class CrossValidation(Displayed):
    """The result of `cross_validate`.

    Attributes
    ----------
    error_name : str
        Such as "error rate" or "RMSE".
    errors : ndarray of shape (n_folds,)
        Each fold's.
    score : Score
        Of all the out-of-fold predictions together.
    folds : list of (ndarray, ndarray)
        The row numbers that each fold fitted and held out.
    rows : ndarray
        Those that have an out-of-fold prediction, in order: all, unless validation is by time.
    predictions, probabilities : ndarray
        Out of fold, for `rows`. A regression has no probabilities.
    baseline : CrossValidation or None
        The same for the baseline.
    """

    error_name: str
    errors: np.ndarray
    score: Score
    folds: list[Split]
    rows: np.ndarray
    predictions: np.ndarray
    probabilities: np.ndarray | None
    baseline: "CrossValidation | None" = None

    @property
    def error(self) -> float:
        """CV(M): the mean of the folds' errors."""
        return float(self.errors.mean())

    @property
    def standard_error(self) -> float:
        """The standard error of `error`."""
        return float(standard_error(self.errors))

    def __repr__(self) -> str:
        lines = [
            f"{self.error_name} {self.error:.4g} ± {self.standard_error:.2g} over "
            f"{len(self.folds)} folds"
        ]
        if self.baseline is not None:
            gap = self.errors - self.baseline.errors
            lines.append(
                f"baseline {self.baseline.error:.4g}; difference {gap.mean():+.3g} ± "
                f"{standard_error(gap):.2g}"
            )
        return "\n".join([*lines, str(self.score)])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each fold's error on the matplotlib axes `ax`, or on new ones."""
        series = {"model": self.errors}
        if self.baseline is not None:
            series["baseline"] = self.baseline.errors
        return charts.lines(ax, np.arange(len(self.errors)) + 1, series, "fold", self.error_name)


@sharing()
def cross_validate(
    model: BaseEstimator,
    X: Tabular,
    y: Tabular,
    *,
    cv: Folding = 5,
    groups: Tabular = None,
    times: Tabular = None,
    sample_weight: Tabular = None,
    baseline: BaseEstimator | None = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> CrossValidation:
    """Fit a model without each fold in turn, and predict that fold.

    Parameters
    ----------
    model : estimator
        Ours, or any with scikit-learn's interface. It is copied, and stays as it is.
    X, y
        The rows and their targets, as for `fit`.
    cv : int, float or scikit-learn splitter, default=5
        A number of folds, or the share of a single validation split. Both are stratified by class.
    groups : array of shape (n_samples,), optional
        Rows that share a value stay in one fold.
    times : array of shape (n_samples,), optional
        With these, each fold trains on the rows before it.
    sample_weight : array of shape (n_samples,), optional
        How much each row counts, in the fits and in the errors.
    baseline : estimator, optional
        Another model, to be judged on the same folds.
    n_jobs : int, optional
        Threads. None takes the free cores.
    random_state : int, default=0
        Fixes the folds, and the fits of an estimator of ours that has no seed of its own.

    Returns
    -------
    CrossValidation

    References
    ----------
    Stone (1974), "Cross-Validatory Choice and Assessment of Statistical Predictions".
    """
    study = Study.of(model, RawRows(X, y, sample_weight, groups, times), random_state, cv)
    folds = study.folds(cv)

    def learner(model: BaseEstimator, k: int, fold: Split) -> FoldFit[None]:
        return FoldFit(None, study.fit_fold(model, fold).held_outputs)

    models = [model] if baseline is None else [model, baseline]
    results = study.cross_fit([partial(learner, one) for one in models], folds, n_jobs)
    own, *others = (_summary(study, result) for result in results)
    return replace(own, baseline=others[0]) if others else own


def _summary(study: Study, result: CrossFit[None]) -> CrossValidation:
    errors, folds = study.fold_errors(result), list(result.folds)
    rows, first = np.unique(result.held_rows, return_index=True)
    estimates, held = result.held_outputs[first], study.data.take(rows)
    pooled = score(study.target, held, estimates, "cross-validation" + splits.manner(held))
    probabilities = None if held.labels.task == "regression" else estimates
    predictions = held.labels.decide(estimates)
    return CrossValidation(
        study.error_name, errors, pooled, folds, rows, predictions, probabilities
    )
