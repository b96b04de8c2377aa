"""Each of several targets is fitted and judged as if it were alone. The data is simulated."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from simulated import rmse
from sklearn.linear_model import Ridge

from ceptron import CeptronWarning, MLPClassifier, MLPRegressor, load
from ceptron.selection import cross_validate


def process(rng, rows, n_noisy=1):
    """A smooth target in small units, and then noisy ones in large units."""
    X = rng.uniform(-2, 2, (rows, 4))
    smooth = 0.01 * (np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2])
    noisy = 1000 * (X[:, 3:] + rng.normal(0, 2, (rows, n_noisy)))
    return X, np.column_stack([smooth, noisy])


@pytest.mark.parametrize(
    ("n_noisy", "settings"),
    [(1, {}), (1, {"effort": "fast", "time_limit": 600}), (11, {"effort": "fast"})],
    ids=str,
)
def test_a_smooth_target_is_as_good_beside_noisy_ones_as_alone(n_noisy, settings, rng):
    (X, y), (X_new, y_new) = process(rng, 600, n_noisy), process(rng, 2000, n_noisy)
    model = MLPRegressor(random_state=0, **settings).fit(X, y)
    together, (low, high) = model.predict(X_new), np.moveaxis(model.predict_interval(X_new), -1, 0)
    for at, own in enumerate(list(model.validation_.targets.values())[:2]):
        alone = MLPRegressor(random_state=0, **settings).fit(X, y[:, at])
        error = rmse(together[:, at], y_new[:, at])
        assert error < 1.2 * rmse(alone.predict(X_new), y_new[:, at])
        assert 0.7 < own.value / alone.validation_.value < 1.3
        assert 0.84 < np.mean(((low <= y_new) & (y_new <= high))[:, at]) < 0.99


@pytest.mark.parametrize("how", ["fit", "adapt"])
def test_noise_does_not_spoil_the_smooth_one_later_either(how, rng):
    (X, y), (X_new, y_new) = process(rng, 600), process(rng, 1000)
    model = MLPRegressor(effort="fast", random_state=0, warm_start=True).fit(X, y)
    before = rmse(model.predict(X_new)[:, 0], y_new[:, 0])
    getattr(model, how)(*process(rng, 300))
    assert rmse(model.predict(X_new)[:, 0], y_new[:, 0]) < 1.3 * before


def test_no_score_depends_on_the_unit_of_another_target(rng):
    X, y = process(rng, 200)
    first, second = (
        MLPRegressor(effort="fast", random_state=0).fit(X, y * [1, unit]).validation_
        for unit in (1, 2.0**-30)
    )
    assert second.value == pytest.approx(first.value)
    assert second.targets["y0"] == first.targets["y0"]
    assert second.targets["y1"].value == pytest.approx(2.0**-30 * first.targets["y1"].value)
    first, second = (cross_validate(Ridge(), X, y * [1, unit]).score for unit in (1, 2.0**-30))
    assert second.value == pytest.approx(first.value)


def test_the_command_prints_each_and_no_joint_figure(run, rng):
    X, y = process(rng, 200)
    y[::7, 0] = np.nan
    pl.DataFrame(np.hstack([X, y]), [*"abcd", "strain", "load"]).fill_nan(None).write_csv("t.csv")
    printed = run("train t.csv --target strain --target load --out m --seed 0").stdout
    assert [line.split()[0] for line in printed.splitlines() if "RMSE" in line] == [
        "strain:",
        "load:",
    ]
    assert load("m").validation_.targets["strain"].rows == 171
    scores = run("evaluate m t.csv --json")["score"]["targets"]
    misses = load("m").predict(X) - y
    assert_allclose([one["rmse"] for one in scores.values()], np.nanmean(misses**2, axis=0) ** 0.5)


@pytest.mark.usefixtures("unrendered")
def test_one_target_that_drifts_is_named_though_another_is_noisier(run, rng):
    for name, shift in (("t.csv", 0), ("later.csv", 0.015)):
        X, y = process(rng, 300)
        pl.DataFrame(np.hstack([X, y + shift]), [*"abcd", "strain", "load"]).write_csv(name)
    run("train t.csv --target strain --target load --out m --seed 0 --effort fast")
    found = run("evaluate m later.csv --json")
    assert "covered in 'strain'" in found["notices"][-1]
    assert found["coverage"]["by_target"]["load"]["achieved"] > 0.84
    assert "The RMSE of 'strain' is" in run("report m later.csv --out r.html").stdout
    assert "elative RMSE" not in Path("r.html").read_text(encoding="utf-8")


def test_a_label_that_cannot_be_learned_is_named_and_does_not_cool_the_others(rng):
    X = rng.normal(size=(1400, 3))
    y = np.column_stack([X[:, 0] > 0, rng.random(1400) < 0.5])
    with pytest.warns(CeptronWarning, match="For 'y1', the model does no better than guessing"):
        model = MLPClassifier(effort="fast", random_state=0).fit(X[:400], y[:400])
    clear, random = np.abs(model.predict_proba(X[400:]) - 0.5).mean(axis=0)
    assert clear > 0.46
    assert random < 0.06


def test_every_target_has_a_network_however_short_the_time(rng):
    X, y = process(rng, 300)
    model = MLPRegressor(time_limit=1e-3, random_state=0).fit(X, y)
    total = sum(np.broadcast_to(one.stacking_weight, 2) for one in model._model.members)
    assert_allclose(total, 1)
