"""One tool on one split of a public table, on one thread."""

import time
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier, MLPRegressor

LEVELS = ("fast", "balanced")


def make(tool: str, about: dict[str, Any], seed: int) -> Any:
    classify = about["task"] == "classification"
    if tool == "lightgbm":
        from lightgbm import LGBMClassifier, LGBMRegressor

        return (LGBMClassifier if classify else LGBMRegressor)(
            random_state=seed, n_jobs=1, verbose=-1
        )
    if tool == "catboost":
        from catboost import CatBoostClassifier, CatBoostRegressor

        options = {
            "cat_features": about["categorical"],
            "verbose": False,
            "allow_writing_files": False,
        }
        return (CatBoostClassifier if classify else CatBoostRegressor)(
            random_state=seed, thread_count=1, **options
        )
    if tool == "realmlp":
        from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

        return (RealMLP_TD_Classifier if classify else RealMLP_TD_Regressor)(
            random_state=seed, n_threads=1, device="cpu"
        )
    return (MLPClassifier if classify else MLPRegressor)(effort=tool, random_state=seed, n_jobs=1)


def split(
    folder: Path, about: dict[str, Any], seed: int, tool: str = "balanced"
) -> tuple[Any, Any, np.ndarray, np.ndarray]:
    frame = pl.read_csv(folder / f"{about['name']}.csv.gz", infer_schema_length=None)
    X, y = (
        frame.drop(about["target"], about.get("group", ""), strict=False),
        frame[about["target"]].to_numpy(),
    )
    if tool not in LEVELS:  # the peers need their blanks filled, or named
        X = X.with_columns(pl.col(pl.String).fill_null("blank"))
        X = (X.fill_null(strategy="mean") if tool == "realmlp" else X).to_pandas()
        X = X.astype(dict.fromkeys(about["categorical"], "category"))
        if tool == "lightgbm":  # which refuses some characters in a name
            X.columns = [f"x{at}" for at in range(X.shape[1])]
    test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
    rows = X if tool in LEVELS else X.iloc
    return rows[train], rows[test], y[train], y[test]


@cache
def warm_up(tool: str) -> None:
    """Imports and loading are not timed for any tool."""
    x = np.random.default_rng(0).random((2100, 3))
    for task in ("classification", "regression"):
        model = make(tool, {"task": task, "categorical": []}, 0)
        model.fit(x, (x[:, 0] > 0.5) * 1).predict(x)


def class_measures(model: Any, X: Any, right: np.ndarray) -> dict[str, Any]:
    """`right` is rows x classes: whether each row has each."""
    sets, said = model.predict_set(X), model.predict_proba(X)
    classes = [
        {
            "name": str(name),
            "rows": len(own),
            "found": int(own.sum()),
            "expected": float(chances.sum()),
            "variance": float(chances @ (1 - chances)),
            "covered": int(inside[own].sum()),
        }
        for name, own, chances, inside in zip(model.classes_, right.T, said.T, sets.T, strict=True)
    ]
    return {"coverage": sets[right].sum() / len(right), "classes": classes}


def run(folder: Path, about: dict[str, Any], seed: int, tool: str) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    X_train, X_test, y_train, truth = split(folder, about, seed, tool)
    model = make(tool, about, seed)
    warm_up(tool)
    with threadpool_limits(1):
        start = time.process_time()
        predicted = np.ravel(model.fit(X_train, y_train).predict(X_test))
        result = {"table": about["name"], "model": tool, "cpu_seconds": time.process_time() - start}
    if about["task"] == "regression":
        result["error"] = np.sqrt(np.mean((predicted - truth) ** 2)) / truth.std()
        if tool in LEVELS:
            low, high = model.predict_interval(X_test).T
            result["coverage"] = np.mean((low <= truth) & (truth <= high))
        return result
    right = truth[:, None] == np.asarray(model.classes_)
    result["error"] = np.mean(predicted != truth)
    result["log_loss"] = -np.log(
        (model.predict_proba(X_test) * right).sum(axis=1).clip(1e-7)
    ).mean()
    if tool in LEVELS:
        result |= class_measures(model, X_test, right)
    return result


def side_by_side(
    folder: Path, about: dict[str, Any], seed: int, peers: list[str]
) -> list[dict[str, Any]]:
    return [run(folder, about, seed, tool) for tool in (*LEVELS, *peers)]
