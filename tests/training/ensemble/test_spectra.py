"""The default on simulated spectra: what it recognises, chooses, says and achieves."""

import warnings

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from runners import by_c, by_onnx
from simulated import AXIS, amounts, framed, measure, rmse, share
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV

from ceptron import CeptronWarning, MLPClassifier, MLPRegressor, distill, load
from ceptron.data.channels import recognised_channels
from ceptron.data.profile import Profile
from ceptron.data.table import learn_table


def channels(X):
    table = learn_table(X, [])
    axis = recognised_channels(Profile(table, np.arange(table.n_rows)))
    return axis and axis.columns.tolist()


def test_a_spectrum_is_recognised_by_its_axis_or_its_smoothness(rng):
    X, other = measure(amounts(40, rng), rng), rng.normal(20, 5, (40, 2))
    everything, holed = list(range(120)), np.where(rng.random(X.shape) < 0.01, np.nan, X)
    for same in (X, X * 1e-12, X * 1e12, holed, X.astype(np.float32), pl.DataFrame(X)):
        assert channels(same) == everything
    assert channels(framed(rng.normal(size=X.shape))) == everything
    assert channels(np.column_stack([X, other])) == everything
    assert channels(np.column_stack([other[:, 0], X, other[:, 1]])) == list(range(1, 121))
    names = [f"{a}{b}" for a in "abcdefghijkl" for b in "mnopqrstuv"]
    assert channels(pl.DataFrame(X, names).with_columns(site=pl.lit("a"))) == everything


def test_other_tables_are_not(rng):
    noise = rng.normal(size=(200, 300))
    for X in (
        noise,
        noise[:, :1] + 0.01 * noise,  # all columns alike, in no order
        noise + 100 * np.arange(300),  # only their means are smooth
        noise * np.logspace(0, 6, 300),
        (noise > 2).astype(float),
        np.ones((50, 100)),
        np.full((50, 100), np.nan),
        measure(amounts(40, rng), rng)[:, rng.permutation(120)],
        load_digits().data,
        load_breast_cancer().data,
    ):
        assert channels(X) is None


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    truth = amounts(360, rng)
    X, y = measure(truth, rng, scatter=0.15), share(truth)
    with warnings.catch_warnings(action="error"):  # few rows are usual for spectra
        return MLPRegressor(random_state=0).fit(X[:50], y[:50]), X, y


def test_it_beats_tuned_pls_and_says_what_it_chose(fitted):
    model, X, y = fitted
    pls = GridSearchCV(PLSRegression(scale=False), {"n_components": range(1, 12)}).fit(
        X[:50], y[:50]
    )
    error = rmse(model.predict(X[50:]), y[50:])
    assert error < 0.7 * rmse(pls.predict(X[50:]), y[50:])
    assert 0.6 < model.validation_.value / error < 1.7
    chosen = model.settings_["spectrum"]
    assert chosen["channels"] == 120
    assert sum(own for name, own in chosen["pretreatments"].items() if "snv" in name) > 0.9


def test_it_is_saved_exported_and_distilled_as_any_model_is(fitted, tmp_path):
    model, X, y = fitted
    expected = model.predict(X)
    model.save(tmp_path / "m")
    assert_array_equal(load(tmp_path / "m").predict(X), expected)
    assert_allclose(model.predict(np.tile(X, (6, 1)))[:360], expected, atol=1e-4 * y.std())
    model.export(tmp_path / "m.onnx")
    model.export(tmp_path / "m.c")
    for found in (by_onnx(tmp_path / "m.onnx", X)["prediction"], by_c(tmp_path / "m.c", X)):
        assert_allclose(found.ravel(), expected, atol=1e-4 * y.std())
    student = distill(model, X[:50], 16_000)
    assert rmse(student.predict(X[50:]), expected[50:]) < 0.1 * y.std()


def test_sixty_rows_of_overlapping_bands_are_level_with_ridge(rng):
    bands = np.exp(-np.square((np.linspace(0, 1, 400) - rng.uniform(0.2, 0.8, (6, 1))) / 0.1))
    truth = rng.random((560, 6))
    X, y = truth @ bands + rng.normal(0, 0.01, (560, 400)), truth[:, 0]
    ours, ridge = (
        rmse(model.fit(X[:60], y[:60]).predict(X[60:]), y[60:])
        for model in (MLPRegressor(random_state=0), RidgeCV(np.logspace(-6, 2, 30)))
    )
    assert ours < 1.1 * ridge


def test_choosing_among_a_thousand_candidates_does_not_flatter_noise():
    gains = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = measure(amounts(40, rng), rng, noise=0.01)
        with pytest.warns(CeptronWarning, match="no better than guessing"):
            score = (
                MLPRegressor(effort="fast", random_state=seed)
                .fit(X, rng.normal(size=40))
                .validation_
            )
        gains.append([score.value / score.guess, score.linear / score.guess])
    assert np.mean(gains, axis=0).min() > 0.97


def test_classes_in_triplicate(rng):
    kind = np.arange(90) % 3
    truth = amounts(90, rng) * [1, 0.05, 1, 1] + np.outer(kind, [0, 0.2, 0, 0])
    X, y, groups = measure(truth.repeat(3, axis=0), rng), kind.repeat(3), np.arange(270) // 3
    model = MLPClassifier(random_state=0).fit(X[:108], y[:108], groups=groups[:108])
    assert model.score(X[108:], y[108:]) > 0.97
    assert model.validation_.linear > 0.95


def test_other_columns_count_and_useless_ones_do_little_harm(rng):
    truth = amounts(300, rng)
    heat, site = rng.normal(25, 3, 300), rng.choice(["a", "b", "c"], 300)
    junk = {f"junk {name}": rng.normal(size=300) for name in "abcd"}
    X = framed(measure(truth, rng)).with_columns(heat=heat, site=site, **junk)
    y = share(truth) + 0.02 * heat + 0.1 * (site == "b")
    assert MLPRegressor(random_state=0).fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.99


def test_bounds_cost_a_spectrum_little(fitted):
    model, X, y = fitted
    for bounds in ((0, None), (0, 1)):
        bounded = MLPRegressor(bounds=bounds, random_state=0).fit(X[:50], y[:50])
        assert rmse(bounded.predict(X[50:]), y[50:]) < 1.5 * rmse(model.predict(X[50:]), y[50:])


def test_the_command_tells_the_choice_and_refuses_a_table_with_no_target(run, rng):
    truth = amounts(40, rng)
    table = framed(measure(truth, rng, scatter=0.15))
    table.write_csv("bare.csv")
    assert "--join" in run("train bare.csv --out m", fails=True)
    table.with_columns(y=share(truth)).write_csv("t.csv")
    for line in ("train t.csv --out m --seed 0", "inspect m"):
        printed = run(line).stdout
        assert f"as a spectrum, from '{AXIS[0]:g}' to '{AXIS[-1]:g}'" in printed
        assert "chosen inside the folds: SNV" in printed


@pytest.mark.parametrize("rows", [2, 3, 9])
@pytest.mark.parametrize("alike", [False, True])
def test_very_few_or_identical_spectra_still_give_finite_answers(rows, alike, rng):
    truth = amounts(rows, rng)
    X = framed(measure(truth[:1].repeat(rows, axis=0)) if alike else measure(truth, rng))
    brief = {"effort": "fast", "random_state": 0}  # a long spectrum has the same members at either
    assert np.isfinite(MLPRegressor(**brief).fit(X, share(truth)).predict(X)).all()
    assert np.isfinite(MLPClassifier(**brief).fit(X, np.arange(rows) % 2).predict_proba(X)).all()


def test_a_blank_channel_barely_changes_the_answer(fitted):
    model, X, y = fitted
    holed = X[:120].copy()
    np.fill_diagonal(holed, np.nan)
    with pytest.warns(CeptronWarning, match="blank"):
        assert np.abs(model.predict(holed) - model.predict(X[:120])).max() < 0.02 * y.std()


def test_a_setting_that_keeps_out_a_better_linear_member_is_named(rng):
    truth = amounts(40, rng)
    with pytest.warns(CeptronWarning, match="linear model does better.*n_members"):
        MLPRegressor(n_members=5, random_state=0).fit(measure(truth, rng, scatter=0), truth[:, 0])
