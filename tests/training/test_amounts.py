"""Targets that are never negative and crowd towards zero. The data is simulated."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from runners import by_c, by_onnx
from simulated import rmse
from sklearn.linear_model import PoissonRegressor

from ceptron import MLPRegressor, load

AMOUNTS = {
    "skewed": lambda x, rng: np.exp(1.5 * x + rng.normal(0, 0.3, len(x))),
    "counts": lambda x, rng: rng.poisson(np.exp(x - 1)),
    "zero-inflated": lambda x, rng: np.maximum(x + rng.normal(0, 0.3, len(x)), 0),
}


@pytest.mark.parametrize("name", AMOUNTS)
@pytest.mark.parametrize(
    "settings", [{}, {"bounds": (0, None)}, {"loss": "quantile", "quantile": 0.1}], ids=str
)
def test_no_prediction_is_negative_nor_any_end_of_an_interval(name, settings, rng):
    X = rng.normal(size=(500, 3))
    model = MLPRegressor(effort="fast", random_state=0, **settings).fit(
        X, AMOUNTS[name](X[:, 0], rng)
    )
    assert model.predict(3 * X).min() >= 0
    assert model.predict_interval(3 * X).min() == 0


def test_growth_by_factors_is_level_with_poisson_regression(rng):
    X = rng.normal(size=(3600, 5))
    y = np.exp(X[:, 0] + 0.5 * X[:, 1] + rng.normal(0, 0.3, 3600))
    ours, theirs = (
        rmse(model.fit(X[:600], y[:600]).predict(X[600:]), y[600:])
        for model in (MLPRegressor(random_state=0), PoissonRegressor(alpha=1e-4))
    )
    assert ours < 1.15 * theirs


@pytest.mark.parametrize("draw", ["uniform", "normal"])
def test_a_target_that_only_happens_to_be_positive_may_go_below_zero(draw, rng):
    X = rng.uniform(0, 1, (300, 1)) if draw == "uniform" else rng.normal(4, 1, (300, 1))
    assert MLPRegressor(effort="fast", random_state=0).fit(X, X[:, 0]).predict([[-1.0]])[0] < -0.5


def test_the_user_has_the_last_word(rng, run):
    X = rng.exponential(size=(200, 1))
    for settings in ({"bounds": (None, None)}, {"solver": "lbfgs", "hidden_layer_sizes": ()}):
        assert MLPRegressor(random_state=0, **settings).fit(X, X[:, 0]).predict([[-1.0]])[0] < -0.5
    pl.DataFrame({"x": X[:, 0], "y": X[:, 0]}).write_csv("t.csv")
    assert "--bounds none,none" in run("train t.csv --out m --seed 0 --effort fast").stdout
    assert load("m").predict([[-1.0]])[0] == 0
    lifted = run("train t.csv --out m --seed 0 --effort fast --bounds none,none")
    assert "never negative" not in lifted.stdout
    assert load("m").predict([[-1.0]])[0] < -0.5


def test_each_output_has_its_own_floor_in_the_exports_too(rng, tmp_path):
    X = rng.exponential(size=(200, 1))
    model = MLPRegressor(effort="fast", random_state=0).fit(X, np.column_stack([X, X - 1]))
    new = np.array([[-1.0], [2.0]])
    model.export(tmp_path / "m.onnx")
    model.export(tmp_path / "m.c")
    for found in (
        model.predict(new),
        by_onnx(tmp_path / "m.onnx", new)["prediction"],
        by_c(tmp_path / "m.c", new),
    ):
        assert_allclose(found, [[0, -2], [2, 1]], atol=0.1)


@pytest.mark.parametrize("how", ["adapt", "partial_fit"])
def test_later_negative_targets_lift_the_floor(how, rng):
    X = rng.exponential(size=(200, 1))
    model = MLPRegressor(effort="fast", random_state=0).fit(X, X[:, 0])
    assert getattr(model, how)(X[:40], X[:40, 0] - 2).predict([[-1.0]])[0] < -0.5
