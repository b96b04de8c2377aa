"""Error against the number of rows, and against the size of the network."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from ceptron.base.checks import check_whole, refuse
from ceptron.base.errors import CeptronError
from ceptron.parallel.cluster import sharing
from ceptron.selection.crossing import standard_error
from ceptron.selection.study import Study, quietly, spell_size


def _table(first: str, names: Sequence[object], columns: dict[str, np.ndarray]) -> str:
    lines = [f"{first:>10}" + "".join(f"{title:>18}" for title in columns)]
    for at, name in enumerate(names):
        lines.append(
            f"{name!s:>10}" + "".join(f"{values[at]:>18.4g}" for values in columns.values())
        )
    return "\n".join(lines)


@dataclass(frozen=True, eq=False)
class LearningCurve:
    error_name: str
    rows: np.ndarray
    training_errors: np.ndarray
    validation_errors: np.ndarray
    standard_errors: np.ndarray  # of the validation errors

    def _series(self) -> dict[str, np.ndarray]:
        return {"validation": self.validation_errors, "training": self.training_errors}

    def __repr__(self) -> str:
        return f"The {self.error_name} by training rows\n" + _table(
            "rows", self.rows.tolist(), self._series()
        )

    def plot(self, ax: Any = None) -> Any:
        from ceptron.plots import charts

        return charts.lines(
            ax, self.rows, self._series(), "training rows", self.error_name, self.standard_errors
        )


@sharing()
def learning_curve(
    model: Any,
    X: Any,
    y: Any,
    shares: Sequence[float] = (0.1, 0.25, 0.5, 0.75, 1.0),
    *,
    cv: Any = 5,
    groups: Any = None,
    times: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> LearningCurve:
    """Training and validation error when fitting growing `shares` of each fold's training rows."""
    if not len(shares) or not all(0 < share <= 1 for share in shares):
        refuse("shares", shares, "numbers above 0 and at most 1")
    study = Study.of(model, X, y, sample_weight, groups, times, random_state)
    folds, data = study.folds(cv), study.data
    # One random order serves all shares, so each set of rows holds the smaller ones. A group
    # arrives whole.
    luck = np.random.default_rng(random_state).random(len(data.all_y))
    luck = luck if data.all_groups is None else luck[data.all_groups]

    def one(share: float, fitted: np.ndarray, held: np.ndarray) -> tuple[int, float, float]:
        order = fitted[np.argsort(luck[fitted], kind="stable")]
        picks = [np.arange(max(2, round(share * len(order))))]
        if (
            study.task == "classification"
        ):  # however small the share, it needs every class, and two groups or times to split
            picks.append(np.unique(data.all_y[order], return_index=True)[1])
        picks += [
            np.sort(np.unique(a[order], return_index=True)[1])[:2]
            for a in (data.all_groups, data.all_times)
            if a is not None
        ]
        rows = np.unique(order[np.concatenate(picks)])
        trained = study.fit(model, rows)
        return (
            len(rows),
            study.error(study.estimate(trained, rows), rows),
            study.error(study.estimate(trained, held), held),
        )

    results = np.array(
        quietly([partial(one, share, *fold) for share in shares for fold in folds], n_jobs)
    )
    rows, training, validation = results.reshape(len(shares), len(folds), 3).transpose(2, 0, 1)
    counts = rows.mean(axis=1).round().astype(np.int64)
    return LearningCurve(
        study.error_name, counts, training.mean(1), validation.mean(1), standard_error(validation)
    )


@dataclass(frozen=True, eq=False)
class BiasVariance:
    """For each size, on held-out rows: error = bias_and_noise + variance, in squared units of the
    target.
    """

    sizes: list[Any]
    error: np.ndarray
    variance: np.ndarray
    bias_and_noise: np.ndarray
    squared_bias: np.ndarray | None  # only with the true function
    noise: float | None

    def _series(self) -> dict[str, np.ndarray]:
        bias = (
            {"bias² + noise": self.bias_and_noise}
            if self.squared_bias is None
            else {"bias²": self.squared_bias}
        )
        return {"squared error": self.error, **bias, "variance": self.variance}

    def __repr__(self) -> str:
        ending = "Without the true function, bias² and noise cannot be told apart."
        ending = ending if self.noise is None else f"The noise is {self.noise:.4g}."
        return _table("hidden", list(map(spell_size, self.sizes)), self._series()) + "\n" + ending

    def plot(self, ax: Any = None) -> Any:
        from ceptron.plots import charts

        return charts.lines(
            ax, list(map(spell_size, self.sizes)), self._series(), "hidden units", "squared error"
        )


@sharing()
def bias_variance(
    model: Any,
    X: Any,
    y: Any,
    sizes: Sequence[Any] = (1, 2, 4, 8, 16, 32),
    *,
    n_resamples: int = 20,
    truth: Any = None,
    test_fraction: float = 0.3,
    groups: Any = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> BiasVariance:
    """Refit each size on bootstrap resamples, and split its squared error on held-out rows.

    `truth` is the noiseless target of each row, or a function of X that gives it. A classifier's
    error is that of its probabilities against 1-of-C targets, and its `truth` is the posteriors.
    """
    check_whole("n_resamples", n_resamples, least=2)
    study = Study.of(model, X, y, None, groups, None, random_state)
    [(training, test)], data = study.folds(float(test_fraction)), study.data
    observed = data.all_y[test]
    observed = (
        np.eye(len(data.labels.classes))[observed.astype(np.int64)]
        if observed.ndim == 1
        else observed
    )
    if truth is not None:
        truth = np.asarray(truth(X) if callable(truth) else truth, float)
        if truth.size != len(data.all_y) * observed.shape[1]:
            raise CeptronError(
                f"truth must have {observed.shape[1]} value(s) for each of the {len(data.all_y)} "
                "rows."
            )
        truth = truth.reshape(len(data.all_y), -1)[test]
    units = np.unique(
        training if data.all_groups is None else data.all_groups[training], return_inverse=True
    )[1]

    def one(size: Any, resample: int) -> np.ndarray:
        rng = np.random.default_rng([random_state, resample])
        draws = np.bincount(
            rng.integers(units.max() + 1, size=units.max() + 1), minlength=units.max() + 1
        )
        candidate = clone(model).set_params(
            hidden_layer_sizes=size, random_state=int(rng.integers(2**31))
        )
        return study.estimate(study.fit(candidate, training.repeat(draws[units])), test)

    fits = np.array(
        quietly([partial(one, size, n) for size in sizes for n in range(n_resamples)], n_jobs)
    )
    fits = fits.reshape(len(sizes), n_resamples, *observed.shape)
    mean = fits.mean(axis=1)

    def average(squares: np.ndarray) -> Any:
        return np.nanmean(np.where(np.isnan(observed), np.nan, squares), axis=(-2, -1))

    return BiasVariance(
        list(sizes),
        average(np.square(fits - observed)).mean(axis=1),
        average(fits.var(axis=1)),
        average(np.square(mean - observed)),
        None if truth is None else average(np.square(mean - truth)),
        None if truth is None else float(average(np.square(observed - truth))),
    )
