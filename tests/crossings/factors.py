"""The features that are crossed. A new feature adds a level to `FACTORS`, and meets all the others.

The data is simulated: every target follows from two hidden causes, which the columns reveal.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from pairwise import pair
from runners import by_c, by_hand, by_onnx

from ceptron import MLPClassifier, MLPRegressor, Whiten
from ceptron.preprocessing import SNV, Crop, Despike, Detrend, SavitzkyGolay

GROUP_SIZE = 3
LEAST_SQUARES = ("lm", "bayes", "hybrid")  # the solvers that take no other loss


@dataclass(frozen=True)
class Task:
    estimator: Callable
    target: Callable[[np.ndarray], np.ndarray]  # from the causes, rows x 2


@dataclass(frozen=True)
class Export:
    suffix: str
    run: Callable  # (path, X) -> probabilities or numbers


def three_gases(causes):
    directions = np.array([[1, -0.5, -0.5], [0, 0.87, -0.87]])
    return np.array(["air", "ethanol", "smoke"])[np.argmax(causes @ directions, axis=1)]


def array(causes, rng):
    """Four channels that mix the causes, and are off centre."""
    mixing = np.array([[1, 0.3, -0.5, 0], [0.2, -1, 0.5, 0]])
    return 0.5 + causes @ mixing + rng.normal(0, [0.1, 0.1, 0.3, 1], (len(causes), 4))


def frame(causes, rng):
    """Numbers, blanks, categories and dates. Only the category tells the second cause's sign."""
    rows = len(causes)
    first, second = causes.T
    sites = np.array(["cellar", "hall", "yard", "roof"])
    return pl.DataFrame(
        {
            "volts": first + rng.normal(0, 0.1, rows),
            "site": sites[np.digitize(second, [-0.7, 0, 0.7])],
            "damp": np.where(rng.random(rows) < 0.15, np.nan, np.abs(second)),
            "heated": rng.random(rows) < 0.5,
            "day": np.datetime64("2024-01-01") + rng.integers(0, 90, rows).astype("m8[D]"),
        }
    ).fill_nan(None)


def spectrum(causes, rng):
    """Two bands on a fixed one, with a gain for each row, beside a column of another kind."""
    axis = np.arange(1100, 1340, 10)
    bands = np.exp(-np.square((axis - np.array([[1150], [1220], [1290]])) / 30))
    spectra = np.column_stack([causes, np.full(len(causes), 12)]) @ bands
    spectra = spectra * rng.normal(1, 0.01, (len(causes), 1)) + rng.normal(0, 0.05, spectra.shape)
    table = pl.DataFrame(spectra, list(map(str, axis)), orient="row")
    return table.with_columns(heat=rng.normal(size=len(causes)))


def recordings(causes, rng):
    """Rows x readings x two sensors. The causes set how far one rises and how the other swings."""
    along = np.linspace(0, 1, 12)[:, None]
    shapes = np.hstack([1 - np.exp(-4 * along), np.sin(6 * along)])
    return 3 + (4 + causes[:, None]) * shapes + rng.normal(0, 0.1, (len(causes), *shapes.shape))


def named(solver, **settings):
    """A network that is small enough for every solver to train in a moment."""
    return {"solver": solver, "hidden_layer_sizes": 5, "max_iter": 40} | settings


def onnx_estimates(path, X):
    outputs = by_onnx(path, X)
    return outputs["probabilities" if "probabilities" in outputs else "prediction"]


FACTORS = {
    "solver": {
        "auto": {"n_members": 6},
        "fast": {"effort": "fast"},
        "adam": named("adam", learning_rate_init=0.02, batch_size=32),
        "sgd": named("sgd", batch_size=16),
        "lbfgs": named("lbfgs", alpha=1.0),
        "lm": named("lm", alpha=1.0, max_iter=15),
        "bayes": named("bayes", max_iter=15),
        "hybrid": named("hybrid"),
        "backprop": named("backprop"),
    },
    "task": {
        "binary": Task(MLPClassifier, lambda causes: causes.sum(axis=1) > 0.3),
        "multiclass": Task(MLPClassifier, three_gases),
        "multilabel": Task(MLPClassifier, lambda causes: (causes > 0).astype(int)),
        "regression": Task(MLPRegressor, lambda causes: 3 + causes @ [2, 1]),
        "multioutput": Task(MLPRegressor, lambda causes: [3, -2] + causes * [1, 2]),
        "decades": Task(MLPRegressor, lambda causes: np.exp(causes @ [2, 1])),
        "quantile": Task(
            partial(MLPRegressor, loss="quantile", quantile=0.7), lambda causes: 3 + causes @ [2, 1]
        ),
    },
    "preprocessing": {
        "auto": "auto",
        "robust": "robust",
        "range": "range",
        "whiten": Whiten(3),
        "chain": ["robust", Whiten(3), "range"],
        "none": None,
        "spectral": [Crop(1110, 1320), Despike(), SavitzkyGolay(5, 2, 0), SNV(), Detrend(0)],
    },
    # The arguments of `fit` that describe the rows.
    "rows": {
        "alike": (),
        "weights": ("sample_weight",),
        "groups": ("groups",),
        "times": ("times",),
        "repeats": ("repeats",),  # which nothing names
        "weights+groups": ("sample_weight", "groups"),
    },
    "table": {"array": array, "frame": frame, "spectrum": spectrum, "recordings": recordings},
    "calibration": {"default": "auto", "calibrated": True},
    "storage": {"in_memory": False, "reloaded": True},
    # What happens to the fitted model, in order. It may be saved and loaded before each step.
    "afterwards": {
        "kept": (),
        "continued": ("continue",),
        "adapted": ("adapt",),
        "distilled": ("distill",),
        "distilled+adapted": ("distill", "adapt"),
        "transferred": ("transfer",),
    },
    "export": {
        "onnx": Export(".onnx", onnx_estimates),
        "c": Export(".c", by_c),
        "formula": Export(".txt", by_hand),
    },
}

# Pairs that make no sense together. A pair that ceptron refuses also has a test of its message.
EXCLUDED = [
    pair(preprocessing="spectral", table="array"),
    pair(preprocessing="spectral", table="frame"),
    pair(preprocessing="spectral", table="recordings"),
    pair(export="formula", table="recordings"),
    pair(preprocessing="none", table="recordings"),  # whose features have all kinds of scale
    pair(preprocessing="none", table="spectrum"),  # nor from channels far from zero
    pair(afterwards="transferred", table="frame"),  # standards have no blanks
    pair(preprocessing="none", table="frame"),  # no network learns from unscaled dates
    *(pair(task="quantile", solver=name) for name in LEAST_SQUARES),
    # Only the default takes the logarithm.
    pair(task="decades", preprocessing="none"),
    *(pair(task="decades", solver=name) for name in [*FACTORS["solver"]][2:]),
]
