"""Columns of many categories, against scikit-learn's target encoding. The data is simulated."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from runners import by_c, by_onnx
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from ceptron import CeptronWarning, MLPClassifier, MLPRegressor, distill, load
from ceptron.data import streams
from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.training.outputs import make_target
from ceptron.training.settings import Settings
from ceptron.training.statistics import TargetStatistics


def shops(rng, rows, categories, effect=1.0):
    shop, x = rng.integers(categories, size=rows), rng.normal(size=rows)
    y = effect * rng.normal(size=categories)[shop] + 0.5 * x + rng.normal(0, 0.3, rows)
    return pl.DataFrame({"shop": [f"s{one}" for one in shop], "x": x}), y


def peer(linear):
    encoded = make_column_transformer((TargetEncoder(), ["shop"]), remainder="passthrough")
    return make_pipeline(encoded, linear)


@pytest.mark.parametrize(
    "ours",
    [
        MLPRegressor(random_state=0),
        MLPClassifier(random_state=0),
        MLPRegressor(8, solver="adam", max_iter=40, random_state=0),
    ],
    ids=["numbers", "classes", "named solver"],
)
def test_800_categories_are_level_with_target_encoding(ours, rng):
    X, y = shops(rng, 8000, 800)
    classify = isinstance(ours, MLPClassifier)
    y = np.digitize(y, [-0.5, 0.5]) if classify else y
    found, theirs = (
        model.fit(X[:6000].to_pandas(), y[:6000]).score(X[6000:].to_pandas(), y[6000:])
        for model in (ours, peer(LogisticRegression() if classify else LinearRegression()))
    )
    assert found > theirs - 0.025  # the peer also knows the shops of under three rows
    if ours.solver == "auto":
        own = ours.validation_.value if classify else ours.validation_.details["r2"]
        assert found - 0.06 < own < found + 0.02


def test_no_row_s_statistic_knows_its_own_target(rng):
    X, y = shops(rng, 600, 100)
    fitted = np.arange(500)

    def statistics(y):
        data = learn_dataset(RawRows(X, y), classify=False)
        target = make_target(data, Settings({}, 0))
        return TargetStatistics(data, target, 64, seed=0).cross_fitted(fitted)[:, 0]

    honest, shuffled = statistics(y), np.append(y[:500], rng.permutation(y[500:]))
    assert np.corrcoef(honest, y)[0, 1] > 0.7
    assert_allclose(statistics(shuffled), honest, atol=1e-6)
    unrelated = rng.permutation(y)
    assert np.mean(statistics(unrelated) * unrelated) < 0.02 < 0.5 < np.mean(honest * y)


@pytest.mark.parametrize("grouped", [False, True])
def test_categories_that_tell_nothing_of_new_rows_do_no_harm(grouped, rng):
    X, y = shops(rng, 1500, 300, effect=float(grouped))
    groups = X["shop"] if grouped else None
    with_them, without = (
        MLPRegressor(effort="fast", random_state=0).fit(own, y, groups=groups).validation_.value
        for own in (X, X.drop("shop"))
    )
    assert with_them == pytest.approx(without, rel=0.03)


def test_new_and_blank_categories_and_the_model_s_whole_life(rng, tmp_path):
    X, y = shops(rng, 1500, 150)
    model = MLPRegressor(effort="fast", random_state=0).fit(X, y)
    new = pl.concat([X[:30], pl.DataFrame({"shop": ["elsewhere", None], "x": [1.0, 1.0]})])
    with pytest.warns(CeptronWarning, match="never saw"):
        expected = model.predict(new)
    assert_allclose(expected[-2:], y.mean() + 0.5, atol=0.2)
    model.save(tmp_path / "m")
    assert_array_equal(load(tmp_path / "m").predict(new), expected)
    model.export(tmp_path / "m.onnx")
    model.export(tmp_path / "m.c")
    for found in (by_onnx(tmp_path / "m.onnx", new)["prediction"], by_c(tmp_path / "m.c", new)):
        assert_allclose(found.ravel(), expected, atol=1e-4)
    assert distill(model, X, 6000).score(X, y) > 0.85


def test_rows_on_disk_get_them_too(rng, monkeypatch):
    monkeypatch.setattr(streams, "SAMPLE_ROWS", 2000)
    X, y = shops(rng, 9000, 300)
    model = MLPRegressor(n_members=2, random_state=0).fit(
        X[:8000].with_columns(y=y[:8000]).lazy(), "y"
    )
    assert model.score(X[8000:], y[8000:]) > 0.85
