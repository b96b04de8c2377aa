"""Whether the printed score is the one that new samples get, where rows are not independent."""

import json
import warnings
from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import started, table
from dependent_rows import Case, real, simulated
from honesty import timed_fit
from joblib import delayed
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier, MLPRegressor

FLATTERED, FLOOR = 1.3, 0.01  # the floor is added to both errors, as in every ratio of errors
LEAST_COVERAGE = 0.8
FIGURES = ("printed", "true", "coverage", "cost")


def fitted(rows: pl.DataFrame, seed: int, **settings: Any) -> tuple[Any, float]:
    """The model, and what the checks for leaks added to its CPU time."""
    kind = MLPClassifier if rows[:, -1].dtype == pl.String else MLPRegressor
    model = kind(random_state=seed, n_jobs=1, **settings)
    return model, timed_fit(model, rows[:, :-1], rows[:, -1])["leaks"]


def one_draw(case: Case, seed: int, split: str) -> dict[str, Any]:
    """The printed and the true error, in the target's spread, and the coverage of 90%."""
    rows, training, test = case.draw(seed)
    X, truth = rows[test, :-1], rows[test, -1].to_numpy()
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for name in ("scipy.sparse.csgraph", "scipy.spatial"):  # so that no import is timed
            import_module(name)
        model, cost = fitted(rows[training], seed, split=split)
        score, predicted = model.validation_, model.predict(X)
        if isinstance(model, MLPClassifier):
            printed, true = score.error, np.mean(predicted != truth)
            covered = (model.predict_set(X) & (truth[:, None] == model.classes_)).any(axis=1)
        else:
            spread, (low, high) = rows[training, -1].std(), model.predict_interval(X).T
            printed = score.details.get("rmse", score.value) / spread
            true = np.sqrt(np.mean(np.square(predicted - truth))) / spread
            covered = (low <= truth) & (truth <= high)
    figures = printed, true, covered.mean(), cost
    return dict(zip(FIGURES, figures, strict=True), split=score.split)


def judged(case: Case, first: int, split: str) -> dict[str, Any]:
    runs = [one_draw(case, first + draw, split) for draw in range(case.draws)]
    means = {key: np.mean([run[key] for run in runs]) for key in FIGURES}
    splits = Counter(run["split"] for run in runs)
    ratio = (means["true"] + FLOOR) / (means["printed"] + FLOOR)
    return means | {"ratio": ratio, "split": " or ".join(dict(splits.most_common()))}


def splits_of(place: Path, about: dict[str, Any], seed: int) -> list[str]:
    """The splits of a table whose rows are shuffled, and then sorted by their target."""
    rows = pl.read_csv(place / f"{about['name']}.csv.gz", infer_schema_length=None)
    rows = rows.select(pl.exclude(about.get("group", ""), about["target"]), about["target"])
    if about["task"] == "classification":
        rows = rows.cast({about["target"]: pl.String})
    rows = rows[np.random.default_rng(seed).permutation(rows.height)]
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        orders = rows, rows.sort(about["target"], maintain_order=True)
        return [fitted(own, seed, effort="fast")[0].validation_.split for own in orders]


def summary(results: list[dict[str, Any]]) -> list[str]:
    flattered = sum(one["ratio"] > FLATTERED for one in results)
    coverages, costs = (np.array([one[key] for one in results]) for key in ("coverage", "cost"))
    return [
        f"{flattered} of {len(results)}",
        f"{np.exp(np.mean(np.log([one['ratio'] for one in results]))):.2f}",
        f"{coverages.mean():.0%}",
        f"{np.count_nonzero(coverages < LEAST_COVERAGE)} of {len(results)}",
        f"{np.mean(costs):.1%}, at most {max(costs):.0%}",
    ]


def main() -> None:
    folder, first, parallel = started(__doc__)

    cases = simulated() + real(folder)
    found, random = (
        parallel(delayed(judged)(case, first, split) for case in cases)
        for split in ("auto", "random")
    )
    table(
        ["Case", "Split", "Printed", "True", "Ratio", "Coverage", "At random: printed; true"],
        (
            [
                case.name,
                one["split"],
                *(f"{one[key]:.2f}" for key in ("printed", "true", "ratio")),
                f"{one['coverage']:.0%}",
                f"{other['printed']:.2f}; {other['true']:.2f}",
            ]
            for case, one, other in zip(cases, found, random, strict=True)
        ),
    )
    counted = [at for at, case in enumerate(cases) if not case.unseen_drift]
    parts = {
        "The half that the rules were made on": [found[at] for at in counted if at % 2 == 0],
        "The other half": [found[at] for at in counted if at % 2],
        "All": [found[at] for at in counted],
        'All, with `split="random"`': [random[at] for at in counted],
    }
    table(
        ["Cases", f"Ratio above {FLATTERED}", "Mean ratio", "Coverage", "Below 80%", "Cost"],
        ([name, *summary(own)] for name, own in parts.items()),
    )

    tables = [
        (place, about)
        for place in (folder, folder / "wide", folder / "spectra")
        for about in json.loads((place / "datasets.json").read_text())
        if place.name != "spectra" or "group" not in about
    ]
    chosen = np.array(parallel(delayed(splits_of)(*one, first) for one in tables))
    names = np.array([about["name"] for _, about in tables])
    table(
        ["Tables without repeats", "Not split at random", "Which"],
        (
            [order, f"{len(own)} of {len(names)}", ", ".join(own)]
            for order, splits in zip(("Shuffled", "Sorted by target"), chosen.T, strict=True)
            for own in [names[splits != "random"]]
        ),
    )


if __name__ == "__main__":
    main()
