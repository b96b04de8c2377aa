"""Explanations, against Shapley's definition and closed forms. All data is simulated."""

import sys
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from simulated import AXIS, CENTRES, amounts, framed, measure

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, load
from ceptron.diagnostics import explain
from ceptron.diagnostics.attribution.explainer import Explainer
from ceptron.model import predict
from ceptron.preprocessing import MSC, SNV, Crop, Detrend, SavitzkyGolay, Whiten
from ceptron.preprocessing.step import Step

SMALL = {"solver": "lbfgs", "max_iter": 40, "random_state": 0}


def shapley(function, row, background, orders):
    """Each column's mean gain, as the columns take the row's values in these orders."""
    gains = np.zeros((len(row), *function(background).shape[1:]))
    for order in orders:
        steps = np.argsort(order) < np.arange(len(row) + 1)[:, None]
        mixed = np.where(steps[:, None], row, background).reshape(-1, len(row))
        worth = np.array([own.mean(axis=0) for own in np.split(function(mixed), len(steps))])
        gains[list(order)] += np.diff(worth, axis=0)
    return gains / len(orders)


def interacting(rows, width, rng):
    X = rng.normal(size=(rows, width))
    X[:, 1] += X[:, 0]
    return X, X[:, 0] * X[:, 2] + np.sin(2 * X[:, 1]) + X[:, 3]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_few_columns_get_their_exact_shapley_values(classes, rng):
    X, y = interacting(300, 4, rng)
    if classes:
        model = MLPClassifier(effort="fast", random_state=0)
        y = np.digitize(y, [0, 1][: classes - 1])
    else:
        model = MLPRegressor(effort="fast", random_state=0)
    model.fit(X, y)
    function = model.predict_proba if classes else model.predict
    found = explain(model, X[:3], background=X[3:20])
    orders = list(permutations(range(4)))
    assert_allclose(
        found.values, [shapley(function, row, X[3:20], orders) for row in X[:3]], atol=2e-5
    )
    assert_allclose(found.base, function(X[3:20]).mean(axis=0))


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_more_columns_come_close_to_them(classes, rng):
    X, y = interacting(1000, 10, rng)
    y = np.digitize(y, [0, 1, 2][: classes - 1]) if classes else y
    model = (MLPClassifier if classes else MLPRegressor)(effort="fast", random_state=0).fit(X, y)
    function = model.predict_proba if classes else model.predict
    orders = [rng.permutation(10) for _ in range(8)]
    orders += [order[::-1] for order in orders]
    sampled = np.array([shapley(function, row, X[20:100], orders) for row in X[:12]])
    found = explain(model, X[:12])
    assert np.corrcoef(found.values.ravel(), sampled.ravel())[0, 1] > 0.9
    assert set(list(found.importances)[:4]) == {"x0", "x1", "x2", "x3"}


@pytest.mark.parametrize("width", [3, 30])
@pytest.mark.parametrize("steps", ["auto", Whiten(3)])
def test_a_linear_model_gets_its_closed_form(width, steps, rng):
    X = rng.normal(size=(200, width)) * np.geomspace(1e-3, 1e4, width) + 7
    y = (X / X.std(axis=0)) @ rng.normal(size=(width, 2))
    model = MLPRegressor((), preprocessing=steps, **SMALL).fit(X, y)
    steps = np.diag(X.std(axis=0))
    slopes = (model.predict(X[0] + steps) - model.predict(X[:1])) / X.std(axis=0)[:, None]
    found = explain(model, X[:9])
    assert_allclose(found.values, (X[:9] - X.mean(axis=0))[:, :, None] * slopes, atol=1e-4)
    assert_allclose(found.base, model.predict(X).mean(axis=0), atol=1e-4)


@dataclass
class ByPeak(Step):
    """Divides each row by its greatest value."""

    def _describe(self, features):
        return features.x / features.x.max()


def wide(table, rng):
    noise = pl.DataFrame(rng.normal(size=(len(table), 5)))
    return table.hstack(noise).with_columns(batch=rng.integers(90, size=len(table)).astype(str))


def secant_cases(name, mixed, rng):
    held = amounts(60, rng)
    spectra = framed(measure(held, rng)).with_columns(heat=rng.normal(size=60))
    holed = spectra.with_columns(pl.when(pl.int_range(60) % 7 > 0).then(pl.col("1150", "1152")))
    X, amount = wide(mixed.drop("level", "odor"), rng), np.exp(mixed["level"].to_numpy() / 3)
    steps = [Crop(1110, 1320), SavitzkyGolay(7, 2, 1), SNV(), Detrend(1)]
    return {
        "table": (MLPClassifier(), X, mixed["site"]),
        "two classes": (MLPClassifier(effort="fast"), X, mixed["odor"]),
        "labels": (MLPClassifier(effort="fast"), X, np.column_stack([amount > 1, amount > 2])),
        "least squares": (MLPClassifier(4, solver="hybrid", max_iter=9), X, mixed["site"]),
        "amount": (MLPRegressor(bounds=(0, None), effort="fast"), X, amount),
        "bounded": (MLPRegressor(4, bounds=(0, 20), activation="tanh", **SMALL), X, amount),
        "spectra": (MLPRegressor(), holed, held[:, :2]),
        "steps": (MLPRegressor(4, preprocessing=steps, **SMALL), holed, held[:, 1]),
        "scatter": (MLPRegressor(4, preprocessing=MSC(), **SMALL), spectra, held[:, 1]),
        "maximum": (
            MLPRegressor(4, preprocessing=ByPeak(), **SMALL),
            spectra[:, 20:60],
            held[:, 1],
        ),
    }[name]


@pytest.mark.parametrize(
    "name",
    [
        "table",
        "two classes",
        "labels",
        "least squares",
        "amount",
        "bounded",
        "spectra",
        "steps",
        "scatter",
        "maximum",
    ],
)
def test_secants_leave_nothing_over_through_any_operation(name, mixed, rng):
    """Before `explain` shares out the rounding, which would hide a wrong rule."""
    estimator, X, y = secant_cases(name, mixed, rng)
    model = estimator.set_params(random_state=0).fit(X, y)._model
    table = predict.read_rows(model, X[:16], [])
    cells, estimates = table.cells(slice(None)), predict.estimates(model, table)
    outputs = np.tile(np.arange(estimates.shape[1]), (8, 1))
    parts = Explainer(model, cells[8:]).parts(cells[:8], outputs)
    wanted = estimates[:8] - estimates[8:].mean(axis=0)
    assert_allclose(parts.sum(axis=1), wanted, atol=1e-4 * np.abs(parts).sum(axis=1).max())
    assert np.abs(wanted).max() > 0.05


def test_each_part_goes_to_its_own_raw_column(mixed, rng):
    X = wide(mixed.drop("level", "odor"), rng)
    model = MLPRegressor(random_state=0).fit(X, mixed["level"])
    found = explain(model, X)
    assert found.columns == tuple(X.columns)
    assert_allclose(found.values.sum(axis=1) + found.base, model.predict(X), atol=1e-9)
    terms = [2 * X["volts"], 3 * (X["site"] == "roof").cast(float), X["heated"].cast(float)]
    for at, term in enumerate(terms):
        miss = found.values[:, at] - term.to_numpy()
        assert miss.std() < 0.12
    assert np.abs(found.values[:, 3:]).mean() < 0.03
    assert_allclose(explain(model, X[5:6]).values, found.values[5:6], atol=1e-5)


def test_copies_of_a_column_share_the_credit(rng):
    """Shuffling one of them changes no answer, so that method sees nothing."""
    y = np.arange(90) % 3
    X = np.hstack([y[:, None] + rng.normal(0, 0.03, (90, 40)), rng.normal(size=(90, 5))])
    X = X[:, order := rng.permutation(45)]
    found = explain(MLPClassifier(random_state=0).fit(X, y), X)
    sizes = np.abs(found.values).mean(axis=(0, 2))
    assert sizes[order < 40].sum() > 0.35
    assert sizes[order < 40].sum() > 10 * sizes[order >= 40].sum()


def test_a_spectrum_s_importance_lies_on_the_band_of_its_target(rng):
    held = amounts(80, rng)
    X = framed(measure(held, rng, scatter=0.002, noise=0.003))
    found = explain(MLPRegressor(random_state=0).fit(X, held[:, 3]), X)
    low, high = map(float, repr(found).splitlines()[1].split()[:3:2])
    assert abs((low + high) / 2 - CENTRES[3]) < 16
    ax = found.plot()
    assert ax.get_xlim() == (AXIS[0], AXIS[-1])
    x, height = ax.collections[0].get_paths()[0].vertices.T
    assert abs(x[height.argmax()] - CENTRES[3]) < 16


@pytest.mark.parametrize("window", [None, 10])
def test_a_recording_has_a_part_for_each_sensor(window, rng):
    y = np.arange(45) % 3
    X = rng.normal(0, 0.3, (45, 30, 4))
    X[:, :, 2] += y[:, None]
    X = [pl.DataFrame(one, list("abcd"), orient="row") for one in X]
    model = MLPClassifier(window=window, random_state=0).fit(X, y)
    found = explain(model, X[:6])
    assert found.values.shape == (6, 4, 3)
    assert_allclose(found.values.sum(axis=1) + found.base, model.predict_proba(X[:6]), atol=1e-9)
    assert next(iter(found.importances)) == "c"
    assert_allclose(found.data, [one.mean().row(0) for one in X[:6]], atol=0.1)


def test_the_background_is_like_the_training_rows_and_none_of_them(rng):
    X = np.column_stack([rng.lognormal(size=(400, 6)), rng.random(400) < 0.05]).repeat(2, axis=0)
    weights = np.where(X[:, 0] > 1, 5.0, 1.0)
    model = MLPRegressor(effort="fast", random_state=0).fit(X[:300], X[:300, 0], weights[:300])
    background = model._model.reference.background
    assert_allclose(background.mean(axis=0), np.average(X[:300], 0, weights[:300]))
    assert (X.min(axis=0) <= background).all() and (background <= X.max(axis=0)).all()
    assert np.abs(background[:, None] - X).max(axis=2).min() > 1e-3


def test_models_without_a_background_of_their_own(rng):
    X = rng.normal(3, 1, (400, 9))
    bare = MLPRegressor((), preprocessing=None, **SMALL).fit(X, X[:, 0])
    assert_allclose(explain(bare, X[:1]).values[0, 0], X[0, 0] - X[:, 0].mean(), atol=0.2)

    streamed = MLPRegressor().partial_fit(X, X[:, 0])
    with pytest.raises(CeptronError, match="background="):
        explain(streamed, X[:1])
    with pytest.warns(CeptronWarning, match="compared with one another"):
        found = explain(streamed, X)
    assert_allclose(found.values.sum(axis=1) + found.base, streamed.predict(X))
    with pytest.raises(CeptronError, match=r"background has no rows|empty"):
        explain(streamed, X, background=X[:0])


def test_it_converts_to_shap_s_own_class(mixed, monkeypatch):
    shap = pytest.importorskip("shap")
    X = mixed.drop("level", "odor")
    for estimator, target in ((MLPRegressor, "level"), (MLPClassifier, "odor")):
        found = explain(estimator(3, **SMALL).fit(X, mixed[target]), X[:20])
        theirs = found.to_shap()
        assert isinstance(theirs, shap.Explanation)
        assert_allclose(theirs.values, found.values)
        theirs = theirs[:, :, "smoke"] if target == "odor" else theirs
        ax = shap.plots.waterfall(theirs[0], show=False)
        assert f"{X['site'][0]} = site" in [label.get_text() for label in ax.get_yticklabels()]
        shap.plots.beeswarm(theirs, show=False)
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(CeptronError, match="pip install shap"):
        found.to_shap()


def test_the_command_writes_what_python_gives(run, mixed):
    table = mixed.drop("level").rename({"volts": "base"})
    table = table.insert_column(0, pl.Series("sample", [f"=s{row}" for row in range(300)]))
    table.write_csv("t.csv")
    table[:9].write_csv("new.csv")
    table[9:30].write_csv("controls.csv")
    run("train t.csv --out m --effort fast --seed 0")
    model, names = load("m"), table.columns[1:-1]

    assert "largest parts" in run("explain m new.csv --out p.csv").stdout
    lines = pl.read_csv("p.csv")
    assert lines.columns == ["row", "sample", "class", "probability", "unusual", "base_2", *names]
    assert lines["sample"][0] == "'=s0"
    assert lines["class"].to_list() == list(model.predict(table[:9]))
    assert_allclose(lines["probability"], model.predict_proba(table[:9]).max(axis=1))
    assert_allclose(lines.select("base_2", *names).sum_horizontal(), lines["probability"])
    assert run("explain m new.csv").stdout == Path("p.csv").read_text()

    every = run("explain m new.csv --all-classes --background controls.csv --json")
    found = explain(model, table[:9], background=table[9:30])
    values = np.array([every["parts"][name] for name in names]).reshape(len(names), 9, 2)
    assert_allclose(values.transpose(1, 0, 2), found.values, atol=1e-6)
    assert every["importances"] == pytest.approx(found.importances, abs=1e-6)


def test_the_command_asks_for_a_background_where_the_model_has_none(run, rng):
    table = pl.DataFrame(rng.normal(size=(60, 3)), list("abc"))
    MLPRegressor((4,), solver="adam").partial_fit(table, table["a"]).save("m")
    table.write_csv("all.csv")
    table[:2].write_csv("two.csv")
    assert "--background" in run("explain m two.csv", fails=True)
    assert "compared with one another" in run("explain m all.csv").stderr
    assert (
        "--background" not in run("explain m two.csv --background all.csv --out parts.csv").stderr
    )
    assert len(pl.read_csv("parts.csv")) == 2
