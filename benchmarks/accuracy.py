"""Accuracy at the defaults on the public tables, against stored or rerun peers."""

import argparse
import json
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import processor, table
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier, MLPRegressor

PEERS = {
    "sklearn": "scikit-learn",
    "lightgbm": "LightGBM",
    "catboost": "CatBoost",
    "realmlp": "RealMLP",
}


def make(tool: str, about: dict[str, Any], seed: int) -> Any:
    classify = about["task"] == "classification"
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
    return (MLPClassifier if classify else MLPRegressor)(random_state=seed, n_jobs=1)


def split(
    folder: Path, about: dict[str, Any], seed: int, tool: str
) -> tuple[Any, Any, np.ndarray, np.ndarray]:
    frame = pl.read_csv(folder / f"{about['name']}.csv.gz", infer_schema_length=None)
    X, y = (
        frame.drop(about["target"], about.get("group", ""), strict=False),
        frame[about["target"]].to_numpy(),
    )
    if tool != "ceptron":  # the peers need their blanks filled, or named
        X = X.with_columns(pl.col(pl.String).fill_null("blank"))
        X = (X.fill_null(strategy="mean") if tool == "realmlp" else X).to_pandas()
        X = X.astype(dict.fromkeys(about["categorical"], "category"))
    test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
    rows = X if tool == "ceptron" else X.iloc
    return rows[train], rows[test], y[train], y[test]


def run(folder: Path, about: dict[str, Any], seed: int, tool: str) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    (X_train, X_test, y_train, truth), model = (
        split(folder, about, seed, tool),
        make(tool, about, seed),
    )
    if tool == "ceptron":
        MLPRegressor(1, solver="adam", max_iter=1).fit(
            [[0], [1]], [0, 1]
        )  # imports are not timed for any tool
    with threadpool_limits(1):
        start = time.process_time()
        predicted = np.ravel(model.fit(X_train, y_train).predict(X_test))
        result = {"table": about["name"], "model": tool, "cpu_seconds": time.process_time() - start}
    if about["task"] == "regression":
        result["error"] = np.sqrt(np.mean((predicted - truth) ** 2)) / truth.std()
        if tool == "ceptron":
            low, high = model.predict_interval(X_test).T
            result["coverage"] = np.mean((low <= truth) & (truth <= high))
        return result
    right = truth[:, None] == np.asarray(model.classes_)
    result["error"] = np.mean(predicted != truth)
    result["log_loss"] = -np.log(
        (model.predict_proba(X_test) * right).sum(axis=1).clip(1e-7)
    ).mean()
    if tool == "ceptron":
        result["coverage"] = (model.predict_set(X_test) & right).any(axis=1).mean()
    return result


def means(runs: list[dict[str, Any]], tool: str, measure: str) -> dict[str, float]:
    by_table = defaultdict(list)
    for one in runs:
        if one["model"] == tool and one.get(measure) is not None:
            by_table[one["table"]].append(one[measure])
    return {name: float(np.mean(values)) for name, values in sorted(by_table.items())}


def ratio(runs: list[dict[str, Any]], peer: str, measure: str) -> str:
    ours, theirs, floor = (
        means(runs, "ceptron", measure),
        means(runs, peer, measure),
        0.01 * (measure != "cpu_seconds"),
    )
    logs = [
        np.log((ours[name] + floor) / (theirs[name] + floor)) for name in ours if name in theirs
    ]
    return f"{np.exp(np.mean(logs)):.3f}" if logs else ""


def per_table(runs: list[dict[str, Any]], peers: list[str]) -> Iterator[list[str]]:
    errors = [means(runs, peer, "error") for peer in peers]
    for name, error in means(runs, "ceptron", "error").items():
        best = min(each[name] for each in errors)
        cells = [f"{value:.4f}" for value in (error, *(each[name] for each in errors))]
        coverage, seconds = (
            means(runs, "ceptron", measure)[name] for measure in ("coverage", "cpu_seconds")
        )
        yield [
            name,
            *cells,
            f"{(error + 0.01) / (best + 0.01):.2f}",
            f"{coverage:.1%}",
            f"{seconds:.1f}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", help="a subset of the tables")
    parser.add_argument(
        "--rerun", nargs="+", choices=["catboost", "realmlp"], help="run these peers here"
    )
    parser.add_argument("--first-seed", type=int, default=0, help="for fresh splits; needs --rerun")
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    if options.first_seed and not options.rerun:
        parser.error("the stored results are for the first seed 0")
    tables = json.loads((options.folder / "datasets.json").read_text())
    jobs = [
        delayed(run)(options.folder, about, options.first_seed + repeat, tool)
        for about in tables
        if about["name"] in (options.tables or [about["name"]])
        for repeat in range(3 if about["rows"] < 3000 else 1)
        for tool in ["ceptron", *(options.rerun or [])]
    ]
    runs, peers = Parallel(options.processes, batch_size=1)(jobs), options.rerun or list(PEERS)
    if not options.rerun:
        runs += map(json.loads, (options.folder / "peers.jsonl").read_text().splitlines())
    names = [PEERS[peer] for peer in peers]
    print(processor() + ".\n")
    table(
        ["Error", "ceptron", *names, "Ratio to the best", "Coverage", "CPU seconds"],
        per_table(runs, peers),
    )
    measures = {"error": "Error", "log_loss": "Log loss", "cpu_seconds": "CPU time"}
    table(
        ["Ratio to", *names],
        ([title, *(ratio(runs, peer, key) for peer in peers)] for key, title in measures.items()),
    )
    print(
        "Mean coverage of 90% sets and intervals: "
        f"{np.mean(list(means(runs, 'ceptron', 'coverage').values())):.1%}."
    )


if __name__ == "__main__":
    main()
