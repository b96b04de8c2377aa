"""Error against the number of rows, and against the size of the network."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from ceptron.base.checks import check_whole, refuse
from ceptron.base.errors import CeptronError
from ceptron.base.remedies import remedy
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.sources import Tabular
from ceptron.evaluation.splits import Split
from ceptron.parallel.cluster import sharing
from ceptron.plots import Axes, charts
from ceptron.plots.display import Displayed
from ceptron.selection.study import Folding, LayerSizes, Study, spell_size, standard_error
from ceptron.training.cross_fitting import FoldFit


def _table(first: str, names: Iterable[object], columns: dict[str, np.ndarray]) -> str:
    lines = [f"{first:>10}" + "".join(f"{title:>18}" for title in columns)]
    for at, name in enumerate(names):
        lines.append(
            f"{name!s:>10}" + "".join(f"{values[at]:>18.4g}" for values in columns.values())
        )
    return "\n".join(lines)


@dataclass(frozen=True, eq=False)
class LearningCurve(Displayed):
    """The result of `learning_curve`. Each array has one value for each share.

    Attributes
    ----------
    error_name : str
        Such as "error rate" or "RMSE".
    rows : ndarray
        How many were fitted.
    training_errors, validation_errors : ndarray
        Means over the folds.
    standard_errors : ndarray
        The standard errors of the validation errors.
    """

    error_name: str
    rows: np.ndarray
    training_errors: np.ndarray
    validation_errors: np.ndarray
    standard_errors: np.ndarray

    def _series(self) -> dict[str, np.ndarray]:
        return {"validation": self.validation_errors, "training": self.training_errors}

    def __repr__(self) -> str:
        return f"The {self.error_name} by training rows\n" + _table(
            "rows", self.rows, self._series()
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw both errors on the matplotlib axes `ax`, or on new ones."""
        return charts.lines(
            ax, self.rows, self._series(), "training rows", self.error_name, self.standard_errors
        )


@sharing()
def learning_curve(
    model: BaseEstimator,
    X: Tabular,
    y: Tabular,
    shares: Sequence[float] = (0.1, 0.25, 0.5, 0.75, 1.0),
    *,
    cv: Folding = 5,
    groups: Tabular = None,
    times: Tabular = None,
    sample_weight: Tabular = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> LearningCurve:
    """Find the training and the validation error for growing numbers of rows.

    Parameters
    ----------
    model, X, y
        As for `cross_validate`.
    shares : sequence of float, default=(0.1, 0.25, 0.5, 0.75, 1.0)
        Of each fold's training rows. A larger set of rows holds the smaller ones.
    cv, groups, times, sample_weight, n_jobs, random_state
        As for `cross_validate`.

    Returns
    -------
    LearningCurve

    References
    ----------
    Cortes, Jackel, Solla, Vapnik and Denker (1993), "Learning Curves: Asymptotic Values and Rate of
    Convergence".
    """
    if not len(shares) or not all(0 < share <= 1 for share in shares):
        refuse("shares", shares, "numbers above 0 and at most 1")
    study = Study.of(model, RawRows(X, y, sample_weight, groups, times), random_state, cv)
    folds, data = study.folds(cv), study.data
    turns = np.random.default_rng(random_state).random(data.table.n_rows)
    if data.all_groups is not None:  # a group arrives whole
        turns = turns[data.all_groups]

    def learner(share: float, k: int, fold: Split) -> FoldFit[tuple[int, float]]:
        queue = data.take(fold.fitted[np.argsort(turns[fold.fitted], kind="stable")])
        rows = _first_rows(queue, share)
        trained, estimates = study.fit_fold(model, Split(rows, fold.held))
        return FoldFit((len(rows), study.error(study.estimate(trained, rows), rows)), estimates)

    results = study.cross_fit([partial(learner, share) for share in shares], folds, n_jobs)
    rows, training = np.mean([one.kept for one in results], axis=1).T
    errors = np.array([study.fold_errors(one) for one in results])
    counts = rows.round().astype(np.int64)
    return LearningCurve(
        study.error_name, counts, training, errors.mean(axis=1), standard_error(errors)
    )


def _first_rows(queue: Dataset, share: float) -> np.ndarray:
    """Take this share from the front, with at least every class, and two groups or times."""
    picks = [np.arange(max(2, round(share * len(queue.rows))))]
    if queue.labels.task == "classification":
        picks.append(np.unique(queue.y, return_index=True)[1])
    for wholes in (queue.groups, queue.times):
        if wholes is not None:
            _, firsts = np.unique(wholes, return_index=True)
            picks.append(np.sort(firsts)[:2])
    return np.unique(queue.rows[np.concatenate(picks)])


@dataclass(frozen=True, eq=False)
class BiasVariance(Displayed):
    """The result of `bias_variance`, on held-out rows and in squared units of the target.

    Attributes
    ----------
    sizes : list
        The hidden layers that were tried.
    error, variance, bias_and_noise : ndarray of shape (n_sizes,)
        error = bias_and_noise + variance.
    squared_bias : ndarray of shape (n_sizes,) or None
        Only with the true function.
    noise : float or None
        Only with the true function.
    """

    sizes: list[LayerSizes]
    error: np.ndarray
    variance: np.ndarray
    bias_and_noise: np.ndarray
    squared_bias: np.ndarray | None
    noise: float | None

    def _series(self) -> dict[str, np.ndarray]:
        bias = {"bias² + noise": self.bias_and_noise}
        if self.squared_bias is not None:
            bias = {"bias²": self.squared_bias}
        return {"squared error": self.error, **bias, "variance": self.variance}

    def __repr__(self) -> str:
        table = _table("hidden", map(spell_size, self.sizes), self._series())
        if self.noise is None:
            return f"{table}\nWithout the true function, bias² and noise cannot be told apart."
        return f"{table}\nThe noise is {self.noise:.4g}."

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the parts of the error on the matplotlib axes `ax`, or on new ones."""
        names = list(map(spell_size, self.sizes))
        return charts.lines(ax, names, self._series(), "hidden units", "squared error")


@sharing()
def bias_variance(
    model: BaseEstimator,
    X: Tabular,
    y: Tabular,
    sizes: Sequence[LayerSizes] = (1, 2, 4, 8, 16, 32),
    *,
    n_resamples: int = 20,
    truth: ArrayLike | Callable[[Tabular], ArrayLike] | None = None,
    test_fraction: float = 0.3,
    groups: Tabular = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> BiasVariance:
    """Refit each size on bootstrap resamples, and split its squared error into bias and variance.

    A classifier's error is that of its probabilities against one-hot targets.

    Parameters
    ----------
    model, X, y
        As for `cross_validate`.
    sizes : sequence, default=(1, 2, 4, 8, 16, 32)
        The values of `hidden_layer_sizes` to try.
    n_resamples : int, default=20
        The fits of each size.
    truth : array or callable, optional
        The noiseless target of each row, or a function of `X` that gives it. For a classifier it is
        the posterior probabilities.
    test_fraction : float, default=0.3
        The share of rows on which the errors are measured.
    groups, n_jobs, random_state
        As for `cross_validate`. Groups are resampled whole.

    Returns
    -------
    BiasVariance

    References
    ----------
    Geman, Bienenstock and Doursat (1992), "Neural Networks and the Bias/Variance Dilemma".
    """
    check_whole("n_resamples", n_resamples, least=2)
    study = Study.of(model, RawRows(X, y, groups=groups), random_state, test_fraction)
    [(training, test)] = study.folds(float(test_fraction))
    observed, n_rows = study.observed(test), study.data.table.n_rows
    if truth is not None:
        truth = np.asarray(truth(X) if callable(truth) else truth, float)
        if truth.size != n_rows * observed.shape[1]:
            rule = (
                f"{{truth}} must have {observed.shape[1]} value(s) for each of the {n_rows} rows."
            )
            raise CeptronError(remedy(rule), code="bad setting")
        truth = truth.reshape(n_rows, -1)[test]
    wholes = study.data.take(training).groups
    units, unit_of_row = np.unique(training if wholes is None else wholes, return_inverse=True)

    def learner(size: LayerSizes, resample: int, fold: Split) -> FoldFit[None]:
        rng = np.random.default_rng([random_state, resample])
        draws = np.bincount(rng.integers(len(units), size=len(units)), minlength=len(units))
        candidate = clone(model).set_params(
            hidden_layer_sizes=size, random_state=int(rng.integers(2**31))
        )
        drawn = fold._replace(fitted=fold.fitted.repeat(draws[unit_of_row]))
        return FoldFit(None, study.fit_fold(candidate, drawn).held_outputs)

    def average(squares: np.ndarray) -> np.ndarray:
        return np.nanmean(np.where(np.isnan(observed), np.nan, squares), axis=(-2, -1))

    folds = [Split(training, test)] * n_resamples
    results = study.cross_fit([partial(learner, size) for size in sizes], folds, n_jobs)
    fits = np.reshape(
        [one.held_outputs for one in results], (len(sizes), n_resamples, *observed.shape)
    )
    mean = fits.mean(axis=1)
    return BiasVariance(
        list(sizes),
        average(np.square(fits - observed)).mean(axis=1),
        average(fits.var(axis=1)),
        average(np.square(mean - observed)),
        None if truth is None else average(np.square(mean - truth)),
        None if truth is None else float(average(np.square(observed - truth))),
    )
