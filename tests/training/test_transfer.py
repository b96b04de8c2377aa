"""Moving a model to another instrument. Both instruments are simulated."""

import copy
import warnings

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from runners import by_c, by_hand, by_onnx
from simulated import AXIS, amounts, framed, measure, rmse, share

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, distill, load


def second(truth, rng, axis=AXIS):
    """Off in wavelength, with a gain and a baseline that change along the axis."""
    along = (axis - axis[0]) / np.ptp(axis)
    return measure(truth, rng, axis, shift=3) * (0.85 + 0.2 * along) + 0.1 * along**2


@pytest.fixture(scope="module")
def trained():
    rng = np.random.default_rng(1)
    truth = amounts(70, rng)
    return MLPRegressor(random_state=0).fit(framed(measure(truth, rng)), share(truth))


@pytest.fixture
def model(trained):
    return copy.copy(trained)


@pytest.fixture
def standards(rng):
    truth = amounts(10, rng)
    return framed(second(truth, rng)), framed(measure(truth, rng))


def test_ten_standards_remove_most_of_the_error_and_the_intervals_hold(model, standards, rng):
    truth = amounts(300, rng)
    X, y = second(truth, rng), share(truth)
    before = rmse(model.predict(X), y)
    with warnings.catch_warnings(action="error"):
        assert model.transfer(*standards) is model
        after = rmse(model.predict(X), y)
    assert after < 0.2 * before
    low, high = model.predict_interval(X).T
    assert 0.75 < np.mean((low <= y) & (y <= high)) < 0.99
    told = model.settings_["transfer"]
    assert told["before"] == pytest.approx(before, rel=0.4)
    assert told["after"] < 2 * after
    assert model.validation_.method.endswith("before the transfer")


def test_a_transfer_to_the_same_instrument_does_no_harm(model, rng):
    truth, X = amounts(10, rng), measure(amounts(100, rng), rng)
    expected = model.predict(X)
    model.transfer(measure(truth, rng), measure(truth, rng))
    assert rmse(model.predict(X), expected) < 0.02 * expected.std()


def test_the_new_instrument_may_have_another_axis(model, rng):
    axis, truth = np.arange(1095, 1345, 1.5), amounts(110, rng)
    X, y = framed(second(truth, rng, axis), axis), share(truth)
    with pytest.warns(CeptronWarning, match="interpolated"):
        model.transfer(X[:10], framed(measure(truth[:10], rng)))
    assert rmse(model.predict(X[10:]), y[10:]) < 0.1 * y.std()


def test_doing_it_twice_or_in_a_chain_is_no_trap(model, standards, rng):
    truth = amounts(60, rng)
    X, y = second(truth, rng), share(truth)
    once = model.transfer(*standards).predict(X)
    assert_allclose(model.transfer(*standards).predict(X), once)
    third = 1.3 * measure(truth, rng, shift=-2) + 0.2
    assert rmse(model.transfer(third[:10], X[:10]).predict(third), y) < 0.12 * y.std()


def test_it_is_saved_exported_adapted_and_distilled(model, standards, rng, tmp_path):
    truth = amounts(60, rng)
    X, y = second(truth, rng), share(truth)
    model.transfer(*standards)
    assert rmse(distill(model, X, 40_000).predict(X), y) < 0.15 * y.std()
    assert rmse(copy.copy(model).adapt(X[:12], y[:12] + 1).predict(X), y + 1) < 0.12 * y.std()
    X[0, 50], X[1] = np.nan, 0.5
    with pytest.warns(CeptronWarning, match="flat in row 2"):
        expected = model.predict(X)
    model.save(tmp_path / "m")
    assert_array_equal(load(tmp_path / "m").predict(X), expected)
    model.export(tmp_path / "m.onnx")
    model.export(tmp_path / "m.c")
    for found in (by_onnx(tmp_path / "m.onnx", X)["prediction"], by_c(tmp_path / "m.c", X)):
        assert_allclose(found.ravel(), expected, atol=1e-4 * y.std(), rtol=1e-4)


def test_a_sensor_array_is_moved_sensor_by_sensor(run, rng, tmp_path):
    gas = np.arange(400) % 3
    old = (rng.normal(size=(400, 4)) + 5 * np.eye(3, 4)[gas]) * [1, 10, 100, 0.01]
    new = old * [0.3, 2.5, 1, 1] + [4, -30, 1500, 0]
    old, new = (
        pl.DataFrame(x, list("abcd")).with_columns(site=pl.lit("roof"), gas=gas) for x in (old, new)
    )
    old.write_csv("old.csv")
    run("train old.csv --out m --solver lbfgs --hidden 3 --missing -999 --seed 0")
    model = load("m")
    assert isinstance(model, MLPClassifier)
    assert model.score(new, gas) < 0.8
    assert model.transfer(new[:9], old[:9]).score(new, gas) > 0.98

    new = new.drop("gas")[:20]
    new[0, "b"] = -999
    for suffix, runner in ((".c", by_c), (".txt", by_hand)):
        model.export(path := tmp_path / f"m{suffix}")
        assert_allclose(runner(path, new), model.predict_proba(new), atol=1e-4)


def test_standards_that_do_not_pair_up_are_refused_and_nothing_is_lost(model, standards, rng):
    new, old = standards
    expected, holed, flat = model.predict(new), new.clone(), new.to_numpy().copy()
    holed[2, "1200"], flat[3] = None, 0
    for arguments, words in [
        ((new[:9], old), "do not pair up: the new instrument has 9 rows and the old one 10"),
        ((new.reverse(), old), "do not pair up: rows 1, 2, .* look like rows 10, 9,"),
        ((new, framed(measure(amounts(10, rng), rng))), "pair up"),
        ((new[:2], old[:2]), "at least 3 standards"),
        ((holed, old), "Standard 3 is blank in the column '1200'"),
        ((flat, old), "flat in row 4"),
        ((new[:, :60], old), "do not cover"),
    ]:
        with pytest.raises(CeptronError, match=words):
            model.transfer(*arguments)
    assert_array_equal(model.predict(new), expected)
    with pytest.warns(CeptronWarning, match="swapped"):
        model.transfer(old, new)


def test_the_command_pairs_the_standards_by_name(model, standards, run):
    new, old = (one.with_columns(sample=pl.Series(list("abcdefghij"))) for one in standards)
    model.save("m")
    new.write_csv("new.csv")
    old.reverse().write_csv("old.csv")
    line = "transfer m --new new.csv --old old.csv --out moved"
    result = run(f"{line} --json")
    assert result["after"] < 0.2 * result["before"]
    assert_allclose(load("moved").predict(new), model.transfer(*standards).predict(new), atol=1e-7)
    assert "Transferred to another instrument, on 10 standards" in run("inspect moved").stdout
    old[1:].write_csv("old.csv")
    assert "the sample 'a' is on only one" in run(line, fails=True)
