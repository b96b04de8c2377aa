"""The default model on simulated tables, on one thread: predictions, files and growth."""

import os
import resource
import tempfile
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from common import processor, race, table
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier, MLPRegressor, diagnostics

CALLS = 500  # of one row


def simulated(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, columns))
    level = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + (x[:, 3] > 0.5) + x[:, 4:].mean(axis=1)
    return x, level + rng.normal(0, 0.3, rows)


def beside_lightgbm(folder: Path) -> Iterator[list[str]]:
    from lightgbm import LGBMRegressor

    def fitted(rows: int, columns: int) -> list:
        tools = MLPRegressor(random_state=0, n_jobs=1), LGBMRegressor(n_jobs=1, verbose=-1)
        return [one.fit(*simulated(rows, columns)) for one in tools]

    def row(job: str, ours: float, theirs: float) -> list[str]:
        return [job, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}"]

    models, new = fitted(5000, 24), simulated(200_000, 24)[0]
    singles = {one: lambda one=one: [one.predict(x[None]) for x in new[:CALLS]] for one in models}
    yield row("One row, µs", *(1e6 * own / CALLS for own in race(singles)[0].values()))
    whole = {one: lambda one=one: one.predict(new) for one in models}
    yield row("200,000 rows, ms", *(1e3 * own for own in race(whole)[0].values()))
    ours, theirs = fitted(10_000, 20)
    ours.save(folder / "m")
    theirs.booster_.save_model(folder / "g")
    yield row("The file for 10,000 x 20, kB", *(os.path.getsize(folder / n) / 1e3 for n in "mg"))


def grown(rows: int) -> list[str]:
    """Fit and predict, in a process of its own for its peak memory."""
    warnings.simplefilter("ignore")
    model = MLPRegressor(random_state=0, n_jobs=1).fit(*simulated(300, 20))
    (X, y), before, cells = simulated(rows, 20), peak(), [f"{rows:,}"]
    for job in (lambda: model.fit(X, y), lambda: model.predict(X)):
        start = time.process_time()
        with threadpool_limits(1):
            job()
        cells.append(f"{time.process_time() - start:.2f}")
    return [*cells, f"{before:.0f}", f"{peak() - before:.0f}"]


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def awkward(name: str) -> list[str]:
    """Time one job that once was slow, in a process of its own."""
    warnings.simplefilter("ignore")
    rng, settings = np.random.default_rng(0), {"random_state": 0, "n_jobs": 1}
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        if name == "Windows of 10, in 60 recordings of 20,000 x 3":
            X = [rng.normal(0, 1 + at % 2 / 2, (20_000, 3)) for at in range(60)]
            start = time.process_time()
            MLPClassifier(window=10, **settings).fit(X, np.arange(60) % 2)
            return [name, f"{time.process_time() - start:.1f} s, and a peak of {peak():.0f} MB"]
        X, y = simulated(*AWKWARD[name])
        if "channels" in name:
            bands = np.exp(-np.square((np.linspace(0, 1, X.shape[1]) - rng.random((4, 1))) / 0.1))
            X = X[:, :4] @ bands + X / 500
        model = MLPRegressor(**settings).fit(X, y)
        start = time.process_time()
        if "explain" in name:
            diagnostics.explain(model, X[:1000])
            return [name, f"{time.process_time() - start:.1f} ms a row"]
        if "export" in name:
            model.export(Path(folder, "m.c"))
            return [name, f"{time.process_time() - start:.1f} s"]
        model.save(Path(folder, "m"))
        return [name, f"{os.path.getsize(Path(folder, 'm')) / 1e6:.0f} MB"]


AWKWARD = {
    "`explain` on 20 columns": (5000, 20),
    "The C export of 5,000 columns": (200, 5000),
    "Windows of 10, in 60 recordings of 20,000 x 3": (),
    "The file for 100 rows of 50,000 columns": (100, 50_000),
    "The file for 100 spectra of 20,000 channels": (100, 20_000),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.environ["OMP_NUM_THREADS"] = "1"  # for the processes below
    print(processor() + ".\n")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        heads = ["Rows of 20 columns", "Fit, s", "Predict, s", "MB before", "MB more at the peak"]
        table(heads, pool.map(grown, [10_000, 100_000, 1_000_000]))
        table(["Job", "Cost"], pool.map(awkward, AWKWARD))
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        table(["", "ceptron", "LightGBM", "Ratio"], beside_lightgbm(Path(folder)))
