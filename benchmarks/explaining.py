"""Explanations beside shap's permutation explainer, and the report beside the default fit.

Takes the folder of public tables as its argument. All cores.
"""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from common import processor, race, table

from ceptron import MLPClassifier, MLPRegressor, diagnostics

FOLDER, ROWS = Path(sys.argv[1]).resolve(), 100
TABLES = {"satimage": MLPClassifier, "spambase": MLPClassifier, "concrete": MLPRegressor}


def explained(name: str) -> list[str]:
    """Both at their defaults. shap gets 100 training rows as its background, as it advises."""
    import shap

    frame = pl.read_csv(FOLDER / f"{name}.csv.gz", infer_schema_length=None)
    frame = frame[np.random.default_rng(0).permutation(len(frame))]
    X, y, n_test = frame[:, :-1].to_numpy().astype(float), frame[:, -1], len(frame) // 4
    model = TABLES[name](random_state=0).fit(X[n_test:], y[n_test:])
    function = getattr(model, "predict_proba", model.predict)
    peer = shap.PermutationExplainer(function, X[n_test : n_test + 100], seed=0)
    peer(X[:2], silent=True)  # it compiles on first use
    seconds, results = race(
        {
            "ours": partial(diagnostics.explain, model, X[:ROWS]),
            "peer": partial(peer, X[:ROWS], silent=True),
        },
        2,
    )
    ours, theirs = (results[tool].values.ravel() for tool in ("ours", "peer"))
    return [
        name,
        f"{seconds['ours']:.2f}",
        f"{seconds['peer']:.1f}",
        f"{seconds['peer'] / seconds['ours']:.0f}",
        f"{np.corrcoef(ours, theirs)[0, 1]:.3f}",
    ]


def reported_tables() -> Iterator[tuple[str, pl.DataFrame]]:
    for name in ("enose_uma", "satimage", "adult"):
        frame = pl.read_csv(FOLDER / f"{name}.csv.gz", infer_schema_length=None)
        yield name, frame.drop("group", strict=False)
    rng = np.random.default_rng(0)
    for rows in (300, 3000):
        X = rng.normal(size=(rows, 2000))
        y = X[:, :5].sum(axis=1) + rng.normal(size=rows)
        yield f"Simulated, {rows:,} x 2,000", pl.DataFrame(X.round(4)).with_columns(y=y)
    spectra = X[:400].cumsum(axis=1).cumsum(axis=1) / 1000
    frame = pl.DataFrame(spectra.round(5), list(map(str, range(500, 2500))), orient="row")
    yield "Simulated spectra, 400 x 2,000", frame.with_columns(y=spectra[:, 900] - spectra[:, 800])
    classes = np.arange(8000) % 1000
    X = rng.normal(size=(1000, 20))[classes] + rng.normal(0, 0.5, (8000, 20))
    names = pl.Series([f"class {k}" for k in classes])
    yield "Simulated, 8,000 rows of 1,000 classes", pl.DataFrame(X.round(4)).with_columns(y=names)


def reported(name: str, frame: pl.DataFrame) -> list[str]:
    """Whole commands, on three quarters of the rows and on the rest."""
    with tempfile.TemporaryDirectory() as scratch:
        frame = frame[np.random.default_rng(0).permutation(len(frame))]
        frame[len(frame) // 4 :].write_csv(Path(scratch, "train.csv"))
        frame[: len(frame) // 4].write_csv(Path(scratch, "new.csv"))
        run = partial(subprocess.run, cwd=scratch, check=True, capture_output=True)
        commands = {
            "train": "train train.csv --out m --seed 0",
            "own": "report m train.csv --out r.html",
            "new": "report m new.csv --out r.html",
        }
        seconds, _ = race(
            {
                key: partial(run, [sys.executable, "-m", "ceptron", *line.split()])
                for key, line in commands.items()
            },
            1,
        )
    return [name, *(f"{seconds[key]:.1f}" for key in commands)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(processor() + ".\n")
    table(["Table", "Seconds", "shap's", "Times as fast", "Correlation"], map(explained, TABLES))
    header = ["Table", "`train`, seconds", "`report` on its rows", "`report` on new rows"]
    table(header, (reported(*one) for one in reported_tables()))
