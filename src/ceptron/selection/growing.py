"""Universal approximation in practice: widen one hidden layer until it fits."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, get_args

import numpy as np
from sklearn.base import clone

from ceptron.base.checks import check_choice, check_real, check_whole
from ceptron.base.errors import CeptronError, Notice, warn
from ceptron.base.remedies import remedy
from ceptron.data.dataset import RawRows
from ceptron.data.sources import Tabular
from ceptron.estimators.base import MLP
from ceptron.parallel.cluster import sharing
from ceptron.plots import Axes, charts
from ceptron.plots.display import Displayed
from ceptron.selection.running import run_fits
from ceptron.selection.study import Study

Measure = Literal["sum", "mean", "max"]
# For an exact fit of a smooth function: no penalty, and training until nothing more is gained.
PLAIN = {"solver": "lbfgs", "activation": "tanh", "alpha": 0, "max_iter": 1000, "tol": 1e-7}


@dataclass(frozen=True, eq=False)
class Growth(Displayed):
    """The result of `grow`. Its errors are on the training rows, so they say nothing of new ones.

    Attributes
    ----------
    met : bool
        Whether the error fell below `epsilon`.
    epsilon, measure
        As they were given.
    units, error, model
        Of the first network that met `epsilon`, or else of the best.
    sizes : list of int
        The widths that were tried.
    errors : ndarray of shape (n_sizes,)
        The error at each.
    """

    met: bool
    epsilon: float
    measure: Measure
    units: int
    error: float
    sizes: list[int]
    errors: np.ndarray
    model: MLP

    def __repr__(self) -> str:
        outcome = (
            "was met"
            if self.met
            else f"was NOT met with up to {self.sizes[-1]} units; the best came"
        )
        error = f"{self.measure} |F − G| = {self.error:.4g}"
        return f"ε = {self.epsilon:g} {outcome} with {self.units} hidden units: {error}"

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the error at each width on the matplotlib axes `ax`, or on new ones."""
        series = {
            f"{self.measure} |F − G|": self.errors,
            "ε": np.full(len(self.sizes), self.epsilon),
        }
        return charts.lines(ax, self.sizes, series, "hidden units", "training error", log=True)


class _Fit(NamedTuple):
    error: float
    model: MLP


@sharing()
def grow(
    model: MLP,
    X: Tabular,
    y: Tabular,
    epsilon: float,
    *,
    measure: Measure = "sum",
    max_units: int = 64,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> Growth:
    """Widen one hidden layer until its outputs lie within `epsilon` of the targets.

    Each width is trained both afresh and from the last one's weights. A warning says so if
    `epsilon` is never met.

    Parameters
    ----------
    model : MLPClassifier or MLPRegressor
        It has the other settings. Here `solver="auto"` stands for L-BFGS on tanh units.
    X, y
        The rows and their targets, as for `fit`.
    epsilon : float
        The error to get below.
    measure : {"sum", "mean", "max"}, default="sum"
        How the rows' values of |target − output| make the error.
    max_units : int, default=64
        The widest layer to try.
    n_jobs, random_state
        As for `cross_validate`.

    Returns
    -------
    Growth

    References
    ----------
    Cybenko (1989), "Approximation by Superpositions of a Sigmoidal Function".
    """
    check_real("epsilon", epsilon, zero=False)
    check_choice("measure", measure, get_args(Measure))
    check_whole("max_units", max_units)
    if not isinstance(model, MLP):
        raise CeptronError("grow needs one of ceptron's estimators.")
    if model.solver == "auto":
        model = clone(model).set_params(
            **{name: value for name, value in PLAIN.items() if getattr(model, name) == "auto"}
        )
    study = Study.of(model, RawRows(X, y), random_state, cv=None)
    rng = np.random.default_rng(random_state)
    rows = study.data.rows

    def fit(candidate: MLP, **start: object) -> _Fit:
        trained = study.fit(candidate, rows, throwaway=False, **start)
        misses = np.abs(study.estimate(trained, rows) - study.observed(rows))
        if study.classifies and misses.shape[1] == 2:  # one function, not two
            misses = misses[:, 1:]
        return _Fit(float(getattr(np, f"nan{measure}")(misses)), trained)

    sizes: list[int] = []
    fits: list[_Fit] = []
    units = 0
    while units < max_units and not (fits and fits[-1].error < epsilon):
        units = min(max_units, units + max(1, units // 4))
        candidate = clone(model).set_params(hidden_layer_sizes=units)
        jobs = [partial(fit, candidate)]
        if fits and model.n_members in ("auto", 1):
            start = _widened(fits[-1].model, units, rng)
            jobs.append(partial(fit, clone(candidate).set_params(n_init=1), **start))
        sizes.append(units)
        fits.append(min(run_fits(jobs, n_jobs), key=lambda one: one.error))

    errors = np.array([one.error for one in fits])
    best = int(errors.argmin())
    error, winner = fits[best]
    growth = Growth(error < epsilon, epsilon, measure, sizes[best], error, sizes, errors, winner)
    if not growth.met:
        advice = remedy("Raise {max_units}, {max_iter} or {epsilon}.")
        warn([Notice("not met", f"{growth}.", advice, {"error": error})])
    return growth


def _widened(trained: MLP, units: int, rng: np.random.Generator) -> dict[str, list[np.ndarray]]:
    """Start the same function with more units, which have random inputs and no say yet."""
    first, second = trained.coefs_
    biases, output_biases = trained.intercepts_
    new = rng.normal(size=(len(first) + 1, units - len(biases))) / np.sqrt(len(first))
    return {
        "coef_init": [np.hstack([first, new[:-1]]), np.pad(second, ((0, new.shape[1]), (0, 0)))],
        "intercept_init": [np.append(biases, new[-1]), output_biases],
    }
