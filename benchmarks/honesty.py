"""Whether scores, warnings and flags can be believed, on the public tables."""

import json
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl
from common import started, table
from joblib import delayed
from runs import make, split
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier
from ceptron.diagnostics import suspects

WARNINGS = {
    "duplicates",
    "split",
    "restated target",
    "row numbers",
    "left out",
    "suspect rows",
    "unscored classes",
    "too few to tell",
}
# Everything that a default fit does for these checks, by the name under which it is called.
CHECKS = (
    "ceptron.training.fit.without_leaks",
    "ceptron.training.cleaning.univariate_outliers",
    "ceptron.training.cleaning.with_reference",
    "ceptron.evaluation.suspects.multivariate_outliers",
    "ceptron.evaluation.judge.held_out_suspects",
)
WRONG, TOP, LEARNABLE = 0.02, 0.04, 0.3
SHIFT = 2  # deviations of the target


def new_gas(folder: Path, gas: str, seed: int) -> tuple[float, float]:
    """The shares flagged: of a gas that training lacked, and of test rows of the others."""
    frame = pl.read_csv(folder / "gas_drift.csv.gz").drop("batch")
    known = frame.filter(pl.col("gas") != gas)
    test, train = np.split(np.random.default_rng(seed).permutation(len(known)), [len(known) // 4])
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        model = MLPClassifier(random_state=seed, n_jobs=1)
        model.fit(known[train].drop("gas"), known[train, "gas"])
        return model.unusual(frame.filter(gas=gas)).mean(), model.unusual(known[test]).mean()


def timed_fit(model: Any, X: Any, y: np.ndarray) -> dict[str, float]:
    """What all checks, and those for leaks, add to the fit's CPU time, as shares of the rest."""
    spent = dict.fromkeys(CHECKS, 0.0)

    def clocked(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            start = time.process_time()
            result = function(*arguments, **keywords)
            spent[name] += time.process_time() - start
            return result

        return call

    with ExitStack() as patches:
        for name in CHECKS:
            patches.enter_context(patch(name, clocked(name, resolve_name(name))))
        start = time.process_time()
        model.fit(X, y)
    rest = time.process_time() - start - sum(spent.values())
    return {"cost": sum(spent.values()) / rest, "leaks": spent[CHECKS[0]] / rest}


def spoiled(y: np.ndarray, classes: bool, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """With some labels changed to another class, or some numbers shifted; and which."""
    rng = np.random.default_rng(seed)
    rows = rng.choice(len(y), max(1, round(WRONG * len(y))), replace=False)
    y = y.copy() if classes else y.astype(float)
    if classes:
        y[rows] = [rng.choice(np.setdiff1d(y, [own])) for own in y[rows]]
    else:
        y[rows] += rng.choice([-SHIFT, SHIFT], len(rows)) * y.std()
    return y, rows


def healthy(folder: Path, about: dict[str, Any], seed: int) -> dict[str, Any]:
    X, X_test, y, truth = split(folder, about, seed)
    model, classes = make("balanced", about, seed), about["task"] == "classification"
    with warnings.catch_warnings(record=True) as caught, threadpool_limits(1):
        warnings.simplefilter("always")
        warm_up = np.arange(60)  # so that imports are not timed
        MLPClassifier(n_jobs=1).fit(warm_up[:, None], warm_up % 2)
        result = {"table": about["name"], **timed_fit(model, X, y)}
        caught.clear()
        predicted = model.predict(X_test)
        warned = {one.code for one in model._model.record.notices} & WARNINGS
        if any("nothing like" in str(one.message) for one in caught):
            warned.add("unusual")
        result["warnings"] = warned
        result["flagged"] = model.unusual(X_test).mean()

        # The test score has noise of its own, which adds to the interval's in quadrature.
        if classes:
            tested = np.mean(predicted == truth)
            noise, error = np.sqrt(tested * (1 - tested) / len(truth)), 1 - tested
        else:
            squares = np.square(predicted - truth)
            tested = np.sqrt(squares.mean())
            noise, error = squares.std() / np.sqrt(len(truth)) / 2 / tested, tested / truth.std()
        score = model.validation_
        reach = score.high - score.value if tested > score.value else score.value - score.low
        result["holds"] = abs(tested - score.value) <= np.hypot(reach, 1.96 * noise)
        result["error"] = error

        if error < 1.5 * LEARNABLE:  # which tables count is known only after all their splits
            y, wrong = spoiled(y, classes, seed)
            top = suspects(model.fit(X, y), X, y).rows[: round(TOP * len(y))]
            result["found"] = np.isin(wrong, top).mean()
    return result


def by_table(runs: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for name in dict.fromkeys(run["table"] for run in runs):
        own = [run for run in runs if run["table"] == name]
        means = {
            key: np.mean([run[key] for run in own])
            for key in ("cost", "leaks", "flagged", "holds", "error")
        }
        if means["error"] < LEARNABLE:
            means["found"] = np.mean([run["found"] for run in own if "found" in run])
        yield {"table": name, "warnings": set().union(*(run["warnings"] for run in own)), **means}


def main() -> None:
    folder, first, parallel = started(__doc__)

    gases = pl.read_csv(folder / "gas_drift.csv.gz")["gas"].unique().sort().to_list()
    shares = np.array(parallel(delayed(new_gas)(folder, gas, first) for gas in gases))
    rows = zip([*gases, "Mean"], [*shares, shares.mean(axis=0)], strict=True)
    table(
        ["Gas left out", "Its rows flagged", "Other test rows flagged"],
        ([gas, f"{own:.0%}", f"{others:.1%}"] for gas, (own, others) in rows),
    )

    runs = parallel(
        delayed(healthy)(place, about, first + repeat)
        for place in (folder, folder / "wide")
        for about in json.loads((place / "datasets.json").read_text())
        for repeat in range(3 if about["rows"] < 3000 else 1)
    )
    tables, keys = list(by_table(runs)), ("holds", "flagged", "found", "cost", "leaks")
    table(
        [
            "Table",
            "Interval holds",
            "Test rows flagged",
            "Wrong labels found",
            "Cost",
            "Of leaks",
            "Warnings",
        ],
        (
            [
                one["table"],
                *(f"{one[key]:.1%}" if key in one else "" for key in keys),
                ", ".join(sorted(one["warnings"])),
            ]
            for one in tables
        ),
    )
    holds, flagged, found, cost, leaks = (
        [one[key] for one in tables if key in one] for key in keys
    )
    n_warned = sum(bool(one["warnings"]) for one in tables)
    table(
        ["Over the tables", "Result", "Target"],
        [
            ["The 95% interval holds the test score", f"{np.mean(holds):.0%}", "85%"],
            ["Tables with a warning on any split", f"{n_warned} of {len(tables)}", "One in ten"],
            ["Test rows flagged as unusual", f"{np.mean(flagged):.1%}", ""],
            [f"Wrong labels found, on {len(found)} tables", f"{np.mean(found):.0%}", "50%"],
            ["Cost of the checks", f"{np.mean(cost):.1%}, at most {max(cost):.1%}", "10%"],
            ["Of those for leaks", f"{np.mean(leaks):.1%}, at most {max(leaks):.1%}", "10%"],
        ],
    )


if __name__ == "__main__":
    main()
