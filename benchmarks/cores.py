"""Two threads against one, on simulated tables."""

import warnings
from functools import partial

import numpy as np
from common import processor, race, table

from ceptron import MLPClassifier
from ceptron.selection import cross_validate


def simulated(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns), np.float32)
    return X, (
        np.tanh(X @ rng.standard_normal((columns, 12)) / 3) @ rng.standard_normal((12, 4))
    ).argmax(axis=1)


def fit(X: np.ndarray, y: np.ndarray, n_jobs: int, **settings: object) -> np.ndarray:
    return MLPClassifier(random_state=0, n_jobs=n_jobs, **settings).fit(X, y).predict_proba(X[:100])


def cross(X: np.ndarray, y: np.ndarray, n_jobs: int, **settings: object) -> np.ndarray:
    return cross_validate(MLPClassifier(**settings), X, y, n_jobs=n_jobs).probabilities


ADAM = {"solver": "adam", "tol": 0, "max_iter": 20}
JOBS = {
    "The default ensemble, 10,000 x 20": partial(fit, *simulated(10_000, 20)),
    "The default ensemble, 1,000 x 20": partial(fit, *simulated(1000, 20)),
    "Five folds of the default ensemble, 1,000 x 20": partial(cross, *simulated(1000, 20)),
    "Five folds of 64-128-128-4, 12,800 rows": partial(
        cross, *simulated(12_800, 64), hidden_layer_sizes=(128, 128), **ADAM
    ),
    "One network, 128-256-256-256-4": partial(
        fit,
        *simulated(12_800, 128),
        hidden_layer_sizes=(256,) * 3,
        batch_size=256,
        **ADAM | {"max_iter": 6},
    ),
    "One network, 128-1024-1024-4": partial(
        fit,
        *simulated(12_800, 128),
        hidden_layer_sizes=(1024,) * 2,
        batch_size=256,
        **ADAM | {"max_iter": 2},
    ),
}


def measure(name: str) -> list[str]:
    seconds, results = race({threads: partial(JOBS[name], threads) for threads in (1, 2)}, 3)
    return [
        name,
        f"{seconds[1]:.1f}",
        f"{seconds[1] / seconds[2]:.2f}",
        "yes" if (results[1] == results[2]).all() else "NO",
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(processor() + ".\n")
    table(
        ["Job", "Seconds on one thread", "Times as fast on two", "The same model"],
        map(measure, JOBS),
    )
