"""The default on real spectra beside tuned PLS, and a transfer between two instruments."""

import argparse
import copy
import json
import time
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from common import processor, table
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier, MLPRegressor

SPLITS, MOST_COMPONENTS, STANDARDS = 5, 25, 10


class Set(NamedTuple):
    X: pl.DataFrame
    y: np.ndarray
    groups: np.ndarray | None
    classify: bool

    @classmethod
    def read(cls, folder: Path, about: dict[str, Any]) -> "Set":
        frame = pl.read_csv(folder / f"{about['name']}.csv.gz", infer_schema_length=None)
        X = frame.drop(about["target"], about.get("group", ""), strict=False)
        classify, y = about["task"] == "classification", frame[about["target"]].to_numpy()
        groups = codes(frame[about["group"]].to_numpy()) if "group" in about else None
        return cls(X, codes(y) if classify else y.astype(float), groups, classify)

    @property
    def units(self) -> np.ndarray:
        return np.arange(len(self.y)) if self.groups is None else self.groups

    def split(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The training rows, and a quarter of the samples as test rows."""
        order = np.random.default_rng(seed).permutation(self.units.max() + 1)
        is_test = np.isin(self.units, order[: len(order) // 4])
        return np.flatnonzero(~is_test), np.flatnonzero(is_test)

    def error(self, predicted: np.ndarray, rows: np.ndarray) -> float:
        truth = self.y[rows]
        return (
            np.mean(predicted != truth) if self.classify else rmse(predicted, truth) / truth.std()
        )


def codes(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def rmse(predicted: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(predicted - truth))))


def pretreatments(x: np.ndarray) -> Iterator[np.ndarray]:
    normalised = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    for spectra, order in product((x, normalised), range(3)):
        yield savgol_filter(spectra, 15, 2, deriv=order) if order else spectra


def pls_by_size(
    data: Set, x: np.ndarray, fitted: np.ndarray, new: np.ndarray, most: int
) -> np.ndarray:
    """Sizes x the predictions for the rows `new`. Classes are told apart by LDA on the scores."""
    y = data.y[fitted]
    wanted = y[:, None] == np.arange(y.max() + 1) if data.classify else y
    pls = PLSRegression(most, scale=False).fit(x[fitted], wanted.astype(float))
    known, scores = pls.transform(x[fitted]), pls.transform(x[new])
    if not data.classify:
        return y.mean() + (scores * pls.y_loadings_).cumsum(axis=1).T
    return np.array(
        [
            LinearDiscriminantAnalysis().fit(known[:, :size], y).predict(scores[:, :size])
            for size in range(1, most + 1)
        ]
    )


def tuned_pls(data: Set, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """With the pre-treatment and the size that tenfold cross-validation likes best."""
    most, treated = (
        min(MOST_COMPONENTS, 2 * len(train) // 3),
        list(pretreatments(data.X.to_numpy())),
    )
    losses = np.zeros((len(treated), most))
    for fitted, held in GroupKFold(10, shuffle=True, random_state=0).split(
        train, groups=data.units[train]
    ):
        for loss, x in zip(losses, treated, strict=True):
            misses = pls_by_size(data, x, train[fitted], train[held], most) - data.y[train[held]]
            loss += (misses != 0 if data.classify else np.square(misses)).sum(axis=1)
    treatment, size = np.unravel_index(losses.argmin(), losses.shape)
    return pls_by_size(data, treated[treatment], train, test, most)[size]


def default(data: Set, train: np.ndarray, seed: int) -> Any:
    model = (MLPClassifier if data.classify else MLPRegressor)(random_state=seed, n_jobs=1)
    groups = None if data.groups is None else data.groups[train]
    return model.fit(data.X[train], data.y[train], groups=groups)


def compare(data: Set) -> np.ndarray:
    """Splits x our error, our own score, PLS's error, our CPU seconds and PLS's."""
    results = []
    for seed in range(SPLITS):
        train, test = data.split(seed)
        start = time.process_time()
        model = default(data, train, seed)
        ours, middle = data.error(model.predict(data.X[test]), test), time.process_time()
        theirs, end = data.error(tuned_pls(data, train, test), test), time.process_time()
        foreseen = model.validation_.error / (1 if data.classify else data.y[test].std())
        results.append([ours, foreseen, theirs, middle - start, end - middle])
    return np.array(results)


def transfers(old: Set, new: Set) -> dict[str, list[float]]:
    """The RMSE of each split's model. The standards are training samples, drawn at random."""
    errors: dict[str, list[float]] = {}
    for seed in range(SPLITS):
        train, test = old.split(seed)
        model = default(old, train, seed)
        cases = [("On its own instrument", model, old), ("On the other, as it is", model, new)]
        cases.append(("Trained on the other", default(new, train, seed), new))
        for some in np.random.default_rng(seed).permutation(train)[: 4 * STANDARDS].reshape(4, -1):
            moved = copy.copy(model).transfer(new.X[some], old.X[some])
            adapted = copy.copy(model).adapt(new.X[some], new.y[some])
            cases += [("After `transfer`", moved, new), ("After `adapt`", adapted, new)]
        for name, own, data in cases:
            errors.setdefault(name, []).append(rmse(own.predict(data.X[test]), data.y[test]))
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--transfer",
        nargs=2,
        default=["corn_m5", "corn_mp5"],
        metavar=("OLD", "NEW"),
        help="two sets of the same samples, if the folder has them",
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    listed = json.loads((options.folder / "datasets.json").read_text())
    sets = {about["name"]: Set.read(options.folder, about) for about in listed}
    MLPRegressor(1, solver="adam", max_iter=1).fit([[0], [1]], [0, 1])  # imports are not timed
    print(processor() + ".\n")

    rows, ratios = [], []
    with threadpool_limits(1):
        for name, data in sets.items():
            results = compare(data)
            ours, foreseen, theirs, seconds, their_seconds = results.mean(axis=0)
            ratio = (ours + 0.01) / (theirs + 0.01)
            ratios += [] if data.classify else [ratio]
            errors = [f"{ours:.3f}", f"{foreseen:.3f}", f"{theirs:.3f}", f"{ratio:.2f}"]
            times = [f"{seconds:.1f} ({results[:, 3].max():.1f})", f"{their_seconds:.1f}"]
            rows.append([name, "{} x {:,}".format(*data.X.shape), *errors, *times])
        header = [
            "Set",
            "Size",
            "Error",
            "Own score",
            "PLS",
            "Ratio",
            "CPU seconds (most)",
            "PLS's",
        ]
        table(header, rows)
        print(f"Geometric mean of the regressions' ratios: {np.exp(np.log(ratios).mean()):.3f}\n")

        if all(name in sets for name in options.transfer):
            found = transfers(*(sets[name] for name in options.transfer))
            table(
                ["{} to {}".format(*options.transfer), "RMSE", "Least", "Greatest"],
                (
                    [name, *(f"{one(errors):.3f}" for one in (np.mean, min, max))]
                    for name, errors in found.items()
                ),
            )


if __name__ == "__main__":
    main()
