"""Universal approximation in practice: widen one hidden layer until it fits."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from ceptron.base.checks import check_choice, check_real, check_whole
from ceptron.base.errors import CeptronError, CeptronWarning
from ceptron.estimators.base import MLP
from ceptron.parallel.cluster import sharing
from ceptron.selection.study import Study, quietly

MEASURES: dict[str, Any] = {"sum": np.nansum, "mean": np.nanmean, "max": np.nanmax}


@dataclass(frozen=True, eq=False)
class Growth:
    met: bool
    epsilon: float
    measure: str
    units: int
    error: float  # on the training rows, so it says nothing about new ones
    sizes: list[int]
    errors: np.ndarray
    model: Any  # the first that met epsilon, or else the best

    def __repr__(self) -> str:
        outcome = (
            "was met"
            if self.met
            else f"was NOT met with up to {self.sizes[-1]} units; the best came"
        )
        return (
            f"ε = {self.epsilon:g} {outcome} with {self.units} hidden units: {self.measure} |F − "
            f"G| = {self.error:.4g}"
        )

    def plot(self, ax: Any = None) -> Any:
        from ceptron.plots import charts

        series = {
            f"{self.measure} |F − G|": self.errors,
            "ε": np.full(len(self.sizes), self.epsilon),
        }
        return charts.lines(ax, self.sizes, series, "hidden units", "training error", log=True)


@sharing()
def grow(
    model: Any,
    X: Any,
    y: Any,
    epsilon: float,
    *,
    measure: str = "sum",
    max_units: int = 64,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> Growth:
    """Widen one hidden layer until Σ |target − output| over these rows is below `epsilon`, or say
    that it never was.

    `measure` may be "mean" or "max" in place of the sum. Each width is trained both afresh and from
    the last one's weights. `model` gives the other settings; `solver="auto"` stands for L-BFGS on
    tanh units.
    """
    check_real("epsilon", epsilon, zero=False)
    check_choice("measure", measure, MEASURES)
    check_whole("max_units", max_units)
    if not isinstance(model, MLP):
        raise CeptronError("grow needs one of ceptron's estimators.")
    if model.solver == "auto":
        plain = {"solver": "lbfgs", "activation": "tanh", "alpha": 0, "max_iter": 1000, "tol": 1e-7}
        model = clone(model).set_params(
            **{name: value for name, value in plain.items() if getattr(model, name) == "auto"}
        )
    study, rng = (
        Study.of(model, X, y, None, None, None, random_state),
        np.random.default_rng(random_state),
    )
    rows, wanted = study.data.rows, study.data.y
    if wanted.ndim == 1:
        wanted = np.eye(len(study.data.labels.classes))[wanted.astype(np.int64)]

    def one(candidate: MLP, start: dict[str, Any]) -> tuple[float, Any]:
        trained = study.fit(candidate, rows, **start)
        misses = np.abs(study.estimate(trained, rows) - wanted)
        two_classes = (
            study.task == "classification" and wanted.shape[1] == 2
        )  # one function, not two
        return float(MEASURES[measure](misses[:, 1:] if two_classes else misses)), trained

    sizes: list[int] = []
    fits: list[tuple[float, Any]] = []
    while not fits or (fits[-1][0] >= epsilon and sizes[-1] < max_units):
        sizes.append(min(max_units, sizes[-1] + max(1, sizes[-1] // 4)) if sizes else 1)
        candidate = clone(model).set_params(hidden_layer_sizes=sizes[-1])
        jobs = [partial(one, candidate, {})]
        if fits and model.n_members in ("auto", 1):
            jobs.append(
                partial(
                    one,
                    clone(candidate).set_params(n_init=1),
                    _widened(fits[-1][1], sizes[-1], rng),
                )
            )
        fits.append(min(quietly(jobs, n_jobs), key=lambda fit: fit[0]))
    errors = np.array([error for error, _ in fits])
    best = int(errors.argmin())
    growth = Growth(
        bool(errors[best] < epsilon),
        epsilon,
        measure,
        sizes[best],
        errors[best],
        sizes,
        errors,
        fits[best][1],
    )
    if not growth.met:
        warnings.warn(
            f"{growth}. Raise max_units, max_iter or epsilon.", CeptronWarning, stacklevel=2
        )
    return growth


def _widened(trained: Any, units: int, rng: np.random.Generator) -> dict[str, Any]:
    """The same function with more units: the new ones have random inputs and, so far, no say."""
    (first, second), (biases, output_biases) = trained.coefs_, trained.intercepts_
    new = rng.normal(size=(len(first) + 1, units - len(biases))) / np.sqrt(len(first))
    return {
        "coef_init": [np.hstack([first, new[:-1]]), np.pad(second, ((0, new.shape[1]), (0, 0)))],
        "intercept_init": [np.append(biases, new[-1]), output_biases],
    }
