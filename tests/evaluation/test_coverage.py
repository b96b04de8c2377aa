import io

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor


@pytest.mark.parametrize(
    "options", [{}, {"solver": "lbfgs", "hidden_layer_sizes": 20, "calibration": True}]
)
def test_probabilities_and_sets_are_calibrated(rng, options):
    X = rng.normal(size=(6000, 6))
    y = rng.random(6000) < expit(2 * X[:, 0] + X[:, 1] ** 2 - 1)
    model = MLPClassifier(random_state=0, **options).fit(X[:1500], y[:1500])
    X, y = X[1500:], y[1500:]
    said = model.predict_proba(X)[:, 1]
    assert (
        np.mean(
            [abs(said[band].mean() - y[band].mean()) for band in np.array_split(said.argsort(), 5)]
        )
        < 0.05
    )
    for coverage in (0.7, 0.9):
        assert model.predict_set(X, coverage)[np.arange(4500), y * 1].mean() == pytest.approx(
            coverage, abs=0.04
        )
    assert model.validation_.low - 0.02 < model.score(X, y) < model.validation_.high + 0.02


def test_intervals_cover_and_follow_the_noise(rng):
    X = rng.uniform(1, 5, (5000, 2))
    y = X[:, 0] ** 2 * rng.normal(1, 0.1, 5000)
    model = MLPRegressor(random_state=0).fit(X[:1500], y[:1500])
    low, high = model.predict_interval(X[1500:]).T
    inside = (low <= y[1500:]) & (y[1500:] <= high)
    for part in (X[1500:, 0] < 3, X[1500:, 0] >= 3):
        assert inside[part].mean() == pytest.approx(0.9, abs=0.04)
    line = cross_val_predict(LinearRegression(), X[:1500], y[:1500])
    assert model.validation_.linear == pytest.approx(np.std(line - y[:1500]), rel=0.03)
    assert model.validation_.guess == pytest.approx(y[:1500].std())


def test_coverage_that_cannot_be_given_is_said(blobs):
    with pytest.raises(CeptronError, match="calibration=True"):
        MLPClassifier(solver="adam", max_iter=2).fit(*blobs).predict_set(blobs[0])
    model = MLPClassifier(random_state=0).fit(*blobs)
    with pytest.raises(CeptronError, match="coverage"):
        model.predict_set(blobs[0], 90)
    with pytest.warns(CeptronWarning, match="Too few rows"):
        assert model.predict_set(blobs[0], 0.9999).all()


@pytest.mark.parametrize(("target", "added"), [("odor", "prediction_set"), ("level", "upper")])
def test_the_command_writes_sets_and_intervals(run, mixed, target, added):
    mixed.write_csv("t.csv")
    assert run(f"train t.csv --target {target} --out m --json")["score"]["linear"] is not None
    assert (
        pl.read_csv(io.StringIO(run("predict m t.csv --coverage 0.8").stdout)).columns[-1] == added
    )
    assert run("evaluate m t.csv --coverage 0.8 --json")["coverage"]["achieved"] > 0.75
