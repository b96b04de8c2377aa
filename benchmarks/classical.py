"""The classical solvers against their yardsticks, on one core.

Takes the folder of public tables as its argument.
"""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from common import processor, race, table
from scipy.optimize import least_squares
from sklearn import neural_network
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from ceptron import CeptronError, MLPClassifier, MLPRegressor
from ceptron.solvers import Hybrid

RNG = np.random.default_rng(0)


def public(name: str) -> tuple[np.ndarray, np.ndarray]:
    frame = pl.read_csv(Path(sys.argv[1], f"{name}.csv.gz"), infer_schema_length=None).drop(
        "batch", strict=False
    )
    y = frame[:, -1].to_numpy()
    return scale(frame[:, :-1].to_numpy()), scale(y) if y.dtype == float else np.unique(
        y, return_inverse=True
    )[1]


def compare(job: str, yardstick: str, ours: partial, theirs: partial) -> list[str]:
    seconds = race({"ours": ours, "theirs": theirs}, 3)[0]
    ratio = seconds["theirs"] / seconds["ours"]
    return [
        job,
        yardstick,
        f"{seconds['ours'] * 1e3:.1f}",
        f"{seconds['theirs'] * 1e3:.0f}",
        f"{ratio:.1f}",
    ]


def epochs_to(
    loss: float, model: MLPClassifier | MLPRegressor, x: np.ndarray, y: np.ndarray
) -> int:
    reached = np.array(model.fit(x, y).loss_curve_) <= loss
    if not reached.any():
        raise SystemExit(f"{model} never reached {loss}")
    return int(reached.argmax()) + 1


def on_line() -> Iterator[list[str]]:
    x = RNG.standard_normal((2000, 60))
    y = (x @ RNG.standard_normal((60, 5))).argmax(1)
    shared = {
        "activation": "logistic",
        "max_iter": 5,
        "tol": 0,
        "alpha": 0,
        "learning_rate_init": 0.1,
    }
    ours = MLPClassifier(4, solver="backprop", preprocessing=None, **shared)
    theirs = neural_network.MLPClassifier(4, solver="sgd", batch_size=1, momentum=0, **shared)
    job = "On-line `backprop`, 60-4-5, 10,000 patterns"
    yield compare(
        job,
        "scikit-learn's SGD at batch size 1",
        partial(ours.fit, x, y),
        partial(theirs.fit, x, y),
    )


def hybrid() -> Iterator[list[str]]:
    x, y = public("gas_drift")
    shared = {"hidden_layer_sizes": 5, "tol": 0, "preprocessing": None, "random_state": 0}
    tried = {}
    for rate in 2.0 ** np.arange(-4, 3) / len(x):  # the yardstick gets its best rate
        rival = MLPClassifier(
            solver="backprop",
            batch_size="full",
            output_activation="identity",
            max_iter=1000,
            **shared,
        )
        try:
            tried[rival.set_params(learning_rate_init=rate).fit(x, y).loss_] = rival
        except CeptronError:
            continue
    for method in ("steepest", "lbfgs"):
        ours = MLPClassifier(solver=Hybrid(method=method), max_iter=300, **shared)
        ours.set_params(max_iter=epochs_to(min(tried), ours, x, y))
        job = f"`hybrid` ({method}), `gas_drift`, 128-5-6, to error {min(tried):.4f}"
        yardstick = "1,000 epochs of our batch `backprop`, at its best rate"
        yield compare(job, yardstick, partial(ours.fit, x, y), partial(tried[min(tried)].fit, x, y))


def marquardt() -> Iterator[list[str]]:
    x = np.linspace(0, 2 * np.pi, 200)[:, None]
    y, z, start = np.sin(x[:, 0]), scale(x), RNG.uniform(-0.74, 0.74, 31)

    def residuals(p: np.ndarray) -> np.ndarray:
        return np.tanh(z * p[:10] + p[10:20]) @ p[20:30] + p[30] - y

    class Reached(Exception):
        pass

    def watched(p: np.ndarray) -> np.ndarray:
        misses = residuals(p)
        if misses @ misses < len(y) * 1e-6:
            raise Reached
        return misses

    def until_reached() -> None:
        with contextlib.suppress(Reached):
            least_squares(watched, start, method="lm")

    ours = MLPRegressor(10, solver="lm", preprocessing=None)
    given = {
        "coef_init": [start[None, :10], start[20:30, None]],
        "intercept_init": [start[10:20], start[30:]],
    }
    errors = np.sqrt(2 * np.array(ours.fit(z, y, **given).loss_curve_))
    job = f"`lm`, 200 points of a sine, 10 tanh units, to its own stop (RMSE {errors[-1]:.0e})"
    yardstick = 'SciPy\'s `least_squares(method="lm")`, same start, to its own stop'
    yield compare(
        job,
        yardstick,
        partial(ours.fit, z, y, **given),
        partial(least_squares, residuals, start, method="lm"),
    )
    ours.set_params(max_iter=int(np.argmax(errors < 1e-3)) + 1)
    job, yardstick = "The same, cut off at RMSE 1e-3", "The same, cut off at RMSE 1e-3"
    yield compare(job, yardstick, partial(ours.fit, z, y, **given), partial(until_reached))


def lbfgs() -> Iterator[list[str]]:
    for name, kind in (("concrete", MLPRegressor), ("satimage", MLPClassifier)):
        x, y = (part.astype(np.float32) for part in public(name))
        theirs = getattr(neural_network, kind.__name__)(solver="lbfgs", random_state=0).fit(x, y)
        ours = kind(solver="lbfgs", preprocessing=None, tol=0, max_iter=600, random_state=0)
        ours.set_params(max_iter=epochs_to(theirs.loss_, ours, x, y))
        job = f"`lbfgs`, `{name}`, 100 units, to loss {theirs.loss_:.4f}"
        yield compare(
            job,
            "scikit-learn's, 200 iterations",
            partial(ours.fit, x, y),
            partial(theirs.fit, x, y),
        )


def growth() -> Iterator[list[str]]:
    for width in (21, 70, 222, 706):
        sizes = (width, width, width)
        weights = sum((inputs + 1) * units for inputs, units in pairwise(sizes))
        x = RNG.standard_normal((300, width)).astype(np.float32)
        epochs = max(2, 2_000_000 // weights)
        model = MLPRegressor(width, solver="backprop", max_iter=epochs, tol=0, preprocessing=None)
        seconds = race({"ours": partial(model.fit, x, x)}, 3)[0]["ours"] / (300 * epochs)
        yield [f"{weights:,}", f"{seconds * 1e6:.1f}", f"{seconds / weights * 1e9:.2f}"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(processor() + ".\n")
    with threadpool_limits(1):
        rows = (row for measure in (on_line, hybrid, marquardt, lbfgs) for row in measure())
        table(["Job", "Yardstick", "ms", "Yardstick's ms", "Times as fast"], rows)
        table(["Weights", "µs per on-line pattern", "ns per weight"], growth())
