"""Two threads against one, on simulated tables."""

import time
import warnings
from functools import partial

import numpy as np
from common import processor, race, table

from ceptron import MLPClassifier
from ceptron.parallel import cluster
from ceptron.parallel.threads import run_all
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


def serial_share(name: str) -> list[str]:
    """Time the stages in which members train side by side, and project by Amdahl's law."""
    stages = []

    def timed(jobs: list, n_jobs: int) -> list:
        start = time.perf_counter()
        results = run_all(jobs, n_jobs)
        stages.append((len(jobs), time.perf_counter() - start))
        return results

    cluster.run_all = timed
    whole = race({"": partial(JOBS[name], 1)}, 1)[0][""]
    cluster.run_all = run_all
    serial = whole - sum(seconds for _, seconds in stages)
    bounds = (whole / (serial + sum(s / min(n, cores) for n, s in stages)) for cores in (2, 16))
    jobs = ", ".join(str(n) for n, _ in stages)
    return [name, f"{serial / whole:.0%}", jobs, *(f"{one:.1f}" for one in bounds)]


def machine() -> float:
    """Measure what a second thread gives to matrix products that share nothing."""
    square = np.ones((400, 400), np.float32)
    jobs = [lambda: [(square @ square)[0, 0] for _ in range(200)]] * 2
    seconds = race({threads: partial(run_all, jobs, threads) for threads in (1, 2)})[0]
    return seconds[1] / seconds[2]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(f"{processor()}. Separate matrix products are {machine():.2f} times as fast on two.\n")
    table(
        ["Job", "Seconds on one thread", "Times as fast on two", "The same model"],
        map(measure, JOBS),
    )
    heads = ["Job", "Serial", "Fits in each stage", "At most, on 2 cores", "On 16"]
    table(heads, map(serial_share, list(JOBS)[:2]))
