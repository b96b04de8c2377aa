"""One class against fakes, a class that training never met, and the choice of eight wavelengths."""

import argparse
import json
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from common import processor, table
from joblib import Parallel, delayed
from spectra import SPLITS, Set

from ceptron import MLPClassifier, MLPRegressor, NoveltyDetector
from ceptron.selection import select_inputs

LEAST_CLASSES, MOST_LEFT_OUT, LEAST_ROWS, MOST_ROWS = 5, 6, 15, 4000
SEPARATE, WAVELENGTHS = 0.95, 8  # the accuracy from which classes count as well separated


def listed(folder: Path) -> Iterator[tuple[dict, pl.DataFrame]]:
    for about in json.loads((folder / "datasets.json").read_text()):
        yield about, pl.read_csv(folder / f"{about['name']}.csv.gz", infer_schema_length=None)


def one_class(folder: Path) -> None:
    """Each split trains on two thirds of the genuine rows."""
    rows, shares = [], []
    for about, frame in listed(folder / "authenticity"):
        X, genuine = frame.drop(about["target"]), (frame[about["target"]] == about["genuine"])
        genuine, own = genuine.to_numpy(), []
        for seed in range(SPLITS):
            order = np.random.default_rng(seed).permutation(np.flatnonzero(genuine))
            train = np.isin(np.arange(len(X)), order[: len(order) * 2 // 3])
            rejected = NoveltyDetector().fit(X.filter(train)).unusual(X)
            own.append([1 - rejected[genuine & ~train].mean(), rejected[~genuine].mean()])
        shares.append(np.mean(own, axis=0))
        rows.append([about["name"], train.sum(), *map("{:.0%}".format, shares[-1])])
    rows.append(["Mean", "", *map("{:.0%}".format, np.mean(shares, axis=0))])
    table(["Set", "Training rows", "Genuine accepted", "Fakes rejected"], rows)


def without_class(X: pl.DataFrame, y: np.ndarray, name: object, seed: int) -> list[float]:
    warnings.simplefilter("ignore")
    known = np.random.default_rng(seed).permutation(np.flatnonzero(y != name))
    train, test = np.split(known, [min(MOST_ROWS, 3 * len(known) // 4)])
    model = MLPClassifier(random_state=seed, n_jobs=1, split="random").fit(X[train], y[train])
    flagged = model.unusual(X.filter(y == name)).mean()
    return [model.score(X[test], y[test]), flagged, model.unusual(X[test]).mean()]


def new_class(folder: Path) -> None:
    rows, separate = [], []
    for about, frame in (*listed(folder), *listed(folder / "wide")):
        y = frame[about["target"]].to_numpy()
        names, sizes = np.unique(y, return_counts=True)
        if about["task"] != "classification" or len(names) < LEAST_CLASSES:
            continue
        X = frame.drop(about["target"], about.get("group", ""), strict=False)
        jobs = enumerate(names[sizes >= LEAST_ROWS][:MOST_LEFT_OUT])
        found = np.array(Parallel(-1)(delayed(without_class)(X, y, one, k) for k, one in jobs))
        accuracy, flagged, alarms = found.mean(axis=0)
        separate += [[flagged, alarms]] * int(accuracy >= SEPARATE)
        figures = f"{flagged:.0%} ({found[:, 1].min():.0%})", f"{alarms:.1%}"
        rows.append([about["name"], f"{accuracy:.0%}", *figures])
    table(["Table", "Accuracy", "New class flagged (least)", "False alarms"], rows)
    print("Where classes separate well: {:.0%} flagged, at {:.1%}.\n".format(*np.mean(separate, 0)))


def forward(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Least squares on the channels that forward selection takes."""
    rest, left, chosen = x - x.mean(axis=0), y - y.mean(), []
    for _ in range(WAVELENGTHS):
        sizes = np.square(rest).sum(axis=0)
        gains = np.square(left @ rest) / np.where(sizes > 1e-12 * x.var(axis=0), sizes, np.inf)
        chosen.append(best := gains.argmax())
        unit = rest[:, best] / np.sqrt(sizes[best])
        rest, left = rest - np.outer(unit, unit @ rest), left - unit * (unit @ left)
    mean = x[:, chosen].mean(axis=0)
    return (new[:, chosen] - mean) @ np.linalg.lstsq(x[:, chosen] - mean, y)[0] + y.mean()


def few(data: Set, seed: int) -> list[float]:
    warnings.simplefilter("ignore")
    (train, test), model = data.split(seed), MLPRegressor(random_state=seed, n_jobs=1)
    groups = None if data.groups is None else data.groups[train]
    found = select_inputs(model, data.X[train], data.y[train], WAVELENGTHS, groups=groups)
    peer = forward(data.X[train].to_numpy(), data.y[train], data.X[test].to_numpy())
    ours = data.error(found.model.predict(data.X[test][found.columns]), test)
    return [ours, found.score.error / data.y[test].std(), data.error(peer, test)]


def few_wavelengths(folder: Path) -> None:
    rows, ratios = [], []
    for about, _ in listed(folder / "spectra"):
        if not (data := Set.read(folder / "spectra", about)).classify:
            found = np.mean(Parallel(-1)(delayed(few)(data, seed) for seed in range(SPLITS)), 0)
            ratios.append((found[0] + 0.01) / (found[2] + 0.01))
            rows.append([about["name"], *map("{:.3f}".format, found), f"{ratios[-1]:.2f}"])
    table(["Set", "Error", "Own score", "Forward selection", "Ratio"], rows)
    print(f"Geometric mean of the ratios: {np.exp(np.log(ratios).mean()):.2f}")


def main() -> None:
    parts = {"one-class": one_class, "new-class": new_class, "wavelengths": few_wavelengths}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(processor() + ".\n")
    for name in [options.only] if options.only else parts:
        parts[name](options.folder)


if __name__ == "__main__":
    main()
