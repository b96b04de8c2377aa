"""Choosing a size, timed beside scikit-learn's search.

Takes the folder of public tables as its argument.
"""

import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from common import processor, race, table
from sklearn import neural_network
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from ceptron import MLPClassifier
from ceptron.selection import select_model

FOLDER, SIZES, EPOCHS = (
    Path(sys.argv[1]),
    [(units,) for units in (2, 4, 8, 16, 32, 64, 100, 128)],
    30,
)


def timings() -> Iterator[list[str]]:
    frame = pl.read_csv(FOLDER / "satimage.csv.gz")
    X, y = frame[:, :-1].to_numpy(), frame[:, -1].to_numpy()
    peer = make_pipeline(
        StandardScaler(), neural_network.MLPClassifier(max_iter=EPOCHS, n_iter_no_change=EPOCHS)
    )
    search = GridSearchCV(peer, {"mlpclassifier__hidden_layer_sizes": SIZES}, cv=5)
    ours = MLPClassifier(solver="adam", max_iter=EPOCHS, tol=0, n_jobs=1)
    test = select_model(ours, X, y, SIZES[:1]).test_rows
    rest = (
        np.delete(X, test, axis=0),
        np.delete(y, test),
    )  # the peer searches on the rows that we search on
    with threadpool_limits(1):
        seconds = race(
            {
                "ours": partial(select_model, ours, X, y, SIZES, n_jobs=1),
                "peer": partial(search.fit, *rest),
            },
            1,
        )[0]
    yield _row(
        f"`select_model` on `satimage`: 8 sizes, 5 folds, {EPOCHS} epochs, one core",
        "`GridSearchCV`",
        seconds,
    )


def _row(job: str, yardstick: str, seconds: dict[str, float]) -> list[str]:
    return [
        job,
        yardstick,
        f"{seconds['ours']:.1f}",
        f"{seconds['peer']:.1f}",
        f"{seconds['peer'] / seconds['ours']:.1f}",
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(processor() + ".\n")
    table(["Job", "Yardstick", "Seconds", "Yardstick's", "Times as fast"], timings())
