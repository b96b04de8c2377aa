"""Time and peak memory at the defaults on a simulated table of 1,000,000 x 50, beside CatBoost.

All cores.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from common import processor, table

ROWS, TEST_ROWS, COLUMNS = 1_000_000, 20_000, 50


def measure(tool: str) -> list[str]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((ROWS + TEST_ROWS, COLUMNS))
    y = (
        X[:, :10].sum(axis=1) / 3
        + X[:, 10] * X[:, 11]
        + np.sin(2 * X[:, 12])
        + rng.normal(0, 0.5, len(X))
        > 0
    )
    if tool == "CatBoost":
        from catboost import CatBoostClassifier

        model = CatBoostClassifier(verbose=False, allow_writing_files=False, random_state=0)
    else:
        from ceptron import MLPClassifier

        model = MLPClassifier(random_state=0)
    start = time.perf_counter()
    model.fit(X[:ROWS], y[:ROWS].astype(int))
    seconds, peak = (
        time.perf_counter() - start,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
    )
    return [
        tool,
        f"{seconds:.0f}",
        f"{peak:.2f}",
        f"{1 - model.score(X[ROWS:], y[ROWS:].astype(int)):.4f}",
    ]


if __name__ == "__main__":
    print(processor() + ".\n")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        table(
            ["Tool", "Seconds", "Peak GB, with the float64 table", "Error"],
            pool.map(measure, ["ceptron", "CatBoost"]),
        )
