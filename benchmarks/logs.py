"""Soft sensors on two public logs, beside ridge regression and LightGBM on lagged rows."""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from common import processor, table
from lightgbm import LGBMRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from ceptron import MLPRegressor

WINDOW, SEEDS, TESTED = 30, 5, 0.3


def row(path: Path, end: float) -> list[str]:
    """Train on the start of the log, and test on the rows up to the share `end` of it."""
    log = pl.read_csv(path)
    X, y = log[:, :-1].to_numpy(), log[:, -1].to_numpy()
    cut, stop = int((end - TESTED) * len(y)), int(end * len(y))
    lagged = np.hstack([X[(np.arange(len(y)) - lag).clip(0)] for lag in range(WINDOW)])

    def error(model: object, inputs: np.ndarray) -> float:
        misses = model.fit(inputs[:cut], y[:cut]).predict(inputs[:stop])[cut:] - y[cut:stop]
        return np.sqrt(np.mean(misses**2)) / y[cut:stop].std()

    start = time.process_time()
    ours = [error(MLPRegressor(window=WINDOW, random_state=k, n_jobs=1), X) for k in range(SEEDS)]
    seconds = (time.process_time() - start) / SEEDS
    others = (
        error(MLPRegressor(random_state=0, n_jobs=1), X),
        error(make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 4, 15))), lagged),
        error(LGBMRegressor(n_jobs=1, verbose=-1), lagged),
    )
    name, tested = path.name.split(".")[0], f"{end - TESTED:.0%} to {end:.0%}"
    own = f"{np.mean(ours):.3f} ({min(ours):.2f} to {max(ours):.2f})"
    return [name, tested, own, *(f"{one:.2f}" for one in others), f"{seconds:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.csv.gz"))
    warnings.simplefilter("ignore")
    print(processor() + ".\n")
    heads = ["Log", "Rows tested", "Error", "With no window", "Ridge", "LightGBM", "CPU seconds"]
    with threadpool_limits(1):
        table(heads, [row(path, end) for path in paths for end in (1, 0.75)])


if __name__ == "__main__":
    main()
