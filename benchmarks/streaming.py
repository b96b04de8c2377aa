"""A simulated table, sorted by class and streamed, beside the same rows shuffled in memory."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import processor, table
from polars.io.plugins import register_io_source

COLUMNS, PIECE, TEST_SEED = 50, 100_000, 10**6
NAMES = [f"x{at}" for at in range(COLUMNS)]
SETTINGS = {"default": {}, "adam": {"solver": "adam", "max_iter": 3, "tol": 0}}


def piece(seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((PIECE, COLUMNS), np.float32)
    signal = (
        X[:, :10].sum(axis=1) / 3
        + X[:, 10] * X[:, 11]
        + np.sin(2 * X[:, 12])
        + rng.normal(0, 0.5, PIECE)
    )
    return X, np.digitize(signal, [-0.7, 0.7])


def write(path: str, rows: int, settings: dict) -> dict:
    def frames(*_: object) -> object:
        for label in range(3):
            for X, y in map(piece, range(rows // PIECE)):
                yield pl.DataFrame(X[y == label], NAMES).with_columns(y=pl.lit(label, pl.Int64))

    source = register_io_source(frames, schema=dict.fromkeys(NAMES, pl.Float32) | {"y": pl.Int64})
    source.sink_csv(path, float_precision=4) if path.endswith(".csv") else source.sink_parquet(path)
    return {}


def in_memory(path: str, rows: int, settings: dict) -> dict:
    X, y = np.empty((rows, COLUMNS), np.float32), np.empty(rows, np.int8)
    for seed in range(rows // PIECE):
        X[seed * PIECE :][:PIECE], y[seed * PIECE :][:PIECE] = piece(seed)
    return _fit(settings, X, y)


def lazily(path: str, rows: int, settings: dict) -> dict:
    return _fit(settings, (pl.scan_csv if path.endswith(".csv") else pl.scan_parquet)(path), "y")


def _fit(settings: dict, X: object, y: object) -> dict:
    from ceptron import MLPClassifier

    start = time.perf_counter()
    model = MLPClassifier(random_state=0, **settings).fit(X, y)
    return {"seconds": time.perf_counter() - start, "accuracy": model.score(*piece(TEST_SEED))}


def measured(*command: object) -> dict:
    """In a process of its own, for its peak memory."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        output, (_, status, usage) = child.stdout.read(), os.wait4(child.pid, 0)
    assert status == 0, command
    return {
        "seconds": time.perf_counter() - start,
        "peak": usage.ru_maxrss * 1024 / 1e9,
    } | json.loads(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    parser.add_argument("--settings", choices=SETTINGS, default="default")
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    settings = SETTINGS[options.settings]
    if options.step:
        print(json.dumps(globals()[options.step[0]](options.step[1], options.rows, settings)))
        return
    with tempfile.TemporaryDirectory() as folder:
        path, model = Path(folder, f"table.{options.format}"), Path(folder, "model")

        def step(name: str) -> dict:
            return measured(__file__, *sys.argv[1:], "--step", name, path)

        step("write")
        results = {"`fit` on the array": step("in_memory")}
        if settings:  # the command would fit a named solver twice, to score it
            results["`fit` on a LazyFrame"] = step("lazily")
        flags = [
            word
            for name, value in settings.items()
            for word in (f"--{name.replace('_', '-')}", value)
        ]
        trained = measured(
            "-m", "ceptron", "train", path, "--out", model, "--seed", 0, *flags, "--json"
        )
        predicted = measured(
            "-m",
            "ceptron",
            "predict",
            model,
            path,
            "--out",
            Path(folder, f"out.{options.format}"),
            "--json",
        )
        from ceptron import load

        results["`ceptron train`"] = trained | {"accuracy": load(model).score(*piece(TEST_SEED))}
    print(
        f"{processor()}. {options.rows:,} x {COLUMNS}, {options.rows * COLUMNS * 4 / 1e9:.1f} GB "
        "as float32.\n"
    )
    base = results["`fit` on the array"]["seconds"]
    rows = [
        [
            name,
            f"{r['seconds']:.0f}",
            f"{base / r['seconds']:.0%}",
            f"{r['peak']:.2f}",
            f"{r['accuracy']:.4f}",
        ]
        for name, r in results.items()
    ]
    rows.append(
        ["`ceptron predict`", f"{predicted['seconds']:.0f}", "", f"{predicted['peak']:.2f}", ""]
    )
    table(["Job", "Seconds", "Speed", "Peak GB", "Accuracy"], rows)


if __name__ == "__main__":
    main()
