"""The default on twelve public sets of recordings, beside MiniRocket, and pruned for an Uno."""

import argparse
import json
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from common import processor, table
from recordings import Split, of_length, read
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier, distill
from ceptron.export import write_export
from ceptron.export.c.boards import UNO

SEEDS, UNO_BYTES = 3, 31_000


def timed(model: object, train: Split, test: Split) -> tuple[float, float]:
    """The error, and the CPU seconds of the fit."""
    start = time.process_time()
    model.fit(*train)
    seconds = time.process_time() - start
    return np.mean(model.predict(test.X) != test.y), seconds


def compared(train: Split, test: Split, seed: int) -> list[float]:
    from aeon.classification.convolution_based import MiniRocketClassifier

    length = int(np.median(list(map(len, train.X))))
    stretched = (Split(of_length(X, length, stretch=True), y) for X, y in (train, test))
    ours = timed(MLPClassifier(random_state=seed, n_jobs=1), train, test)
    return [*ours, *timed(MiniRocketClassifier(random_state=seed), *stretched)]


def pruned(train: Split, test: Split) -> tuple[float, list[str]]:
    """The error of a model for an Uno, and its cells of the table."""
    small = distill(MLPClassifier(random_state=0).fit(*train), train.X, max_bytes=UNO_BYTES)
    with tempfile.TemporaryDirectory() as folder:
        memory = write_export(small._model, Path(folder, "m.c")).memory
    error, filters = np.mean(small.predict(test.X) != test.y), small._model.filters
    assert memory.fits(UNO)
    return error, [f"{error:.3f}", str(filters.width if filters else 0), f"{memory.ram:,}"]


def mean_ratio(ours: np.ndarray, theirs: np.ndarray, floor: float = 0.01) -> str:
    return f"{np.exp(np.mean(np.log((ours + floor) / (theirs + floor)))):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--uno", action="store_true", help="also prune each model")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(processor() + ".\n")
    rows, results, small, buffers = [], [], [], []
    for at, name in enumerate(json.loads((options.folder / "datasets.json").read_text())):
        train, test = (read(options.folder / f"{name}_{one}.csv.gz") for one in ("train", "test"))
        with threadpool_limits(1):
            compared(train, test, 0) if at == 0 or train.X[0].shape[1] > 1 else None  # it compiles
            results.append(np.mean([compared(train, test, seed) for seed in range(SEEDS)], axis=0))
        error, seconds, rival, rival_seconds = results[-1]
        size = "{} x {} x {}".format(len(train.y), *train.X[0].shape)
        rows.append(
            [name, size, f"{error:.3f}", f"{rival:.3f}", f"{seconds:.2f}", f"{rival_seconds:.2f}"]
        )
        if options.uno:
            error, cells = pruned(train, test)
            small.append(error)
            buffers.append(4 * np.median([np.size(one) for one in train.X]))
            rows[-1] += cells
    heads = [
        "Set",
        "Recordings x readings x sensors",
        "Error",
        "MiniRocket's",
        "CPU seconds",
        "MiniRocket's",
    ]
    table(heads + ["On an Uno", "Its filters", "Its RAM"] * options.uno, rows)
    errors, seconds, rivals, rival_seconds = np.transpose(results)
    halves = " and ".join(mean_ratio(errors[k::2], rivals[k::2]) for k in (0, 1))
    print(f"Error / MiniRocket's: {mean_ratio(errors, rivals)}; in the two halves, {halves}.")
    print(f"CPU time / MiniRocket's: {mean_ratio(seconds, rival_seconds, 0)}.")
    if options.uno:
        small, fit = np.array(small), np.array(buffers) <= UNO.ram
        print(f"On an Uno: {mean_ratio(small, rivals)}; for the {fit.sum()} sets whose ", end="")
        print(f"readings fit its RAM, {mean_ratio(small[fit], rivals[fit])}.")


if __name__ == "__main__":
    main()
