"""The default recipe, its calibration and its coverage."""

import io

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor
from ceptron.features import rows


@pytest.mark.parametrize(("rows", "columns"), [(20, 1), (20, 300), (600, 1), (300, 1500)])
def test_it_learns_tables_of_any_shape(rng, rows, columns):
    level = rng.normal(size=rows + 200)
    X = level[:, None] + rng.normal(0, 0.05, (rows + 200, columns))
    assert MLPRegressor(random_state=0).fit(X[:rows], level[:rows]).score(X[rows:], level[rows:]) > 0.9


def test_the_ensemble_is_the_weighted_sum_of_its_members(blobs):
    model = MLPClassifier(random_state=0).fit(*blobs)
    shares = [kind["share"] / kind["members"] for kind in model.settings_["members"] for _ in range(kind["members"])]
    logs = [
        share * np.log(member.predict_proba(blobs[0])) for share, member in zip(shares, model.members_, strict=True)
    ]
    assert_allclose(model.raw_outputs(blobs[0]), softmax(sum(logs), axis=1), atol=0.005)
    assert model.members_[0].hidden_activations(blobs[0]).shape[1] == len(model.members_[0].coefs_[-1])
    for ask in (lambda: model.coefs_, lambda: model.hidden_activations(blobs[0])):
        with pytest.raises(AttributeError, match="members_"):
            ask()


@pytest.mark.parametrize("solver", ["auto", "adam"])
@pytest.mark.parametrize("count", [1, 2, 7])
def test_the_users_settings_are_obeyed(blobs, solver, count):
    told = {"activation": "tanh", "max_iter": 7, "n_members": count, "solver": solver, "random_state": 0}
    members = MLPClassifier((9, 4), **told).fit(*blobs).members_
    assert len({member.coefs_[1].tobytes() for member in members}) == len(members) == count
    assert {(member.coefs_[1].shape, member.n_iter_) for member in members} == {((9, 4), 7)}


@pytest.mark.parametrize(
    "change",
    [
        {"alpha": 3},
        {"dropout": 0.5},
        {"batch_size": 7},
        {"learning_rate_init": 0.1},
        {"calibration": False},
        {"preprocessing": "range"},
        {"validation_fraction": 0.4},
        {"n_init": 3},
        {"tol": 0.5},
        {"loss": "squared_error"},
    ],
)
def test_no_setting_is_ignored(blobs, change):
    plain, changed = (
        MLPClassifier(n_members=2, random_state=0, **c).fit(*blobs).predict_proba(blobs[0]) for c in ({}, change)
    )
    assert not np.array_equal(plain, changed)


def test_encoding_afresh_for_each_epoch_gives_the_same_model(blobs, monkeypatch):
    expected = MLPClassifier(random_state=0).fit(*blobs).predict_proba(blobs[0])
    monkeypatch.setattr(rows, "STORED_CELLS", 0)
    assert_array_equal(MLPClassifier(random_state=0).fit(*blobs).predict_proba(blobs[0]), expected)


@pytest.mark.parametrize("ordered", [False, True])
def test_an_exhausted_time_limit_still_gives_a_validated_model(blobs, ordered):
    with pytest.warns(CeptronWarning, match="time_limit"):
        model = MLPClassifier(time_limit=1e-6, random_state=0).fit(*blobs, times=np.arange(240) if ordered else None)
    assert (model.stop_reason_, model.n_iter_, len(model.members_)) == ("time_limit", 1, 1)
    assert model.predict_set(blobs[0]).shape == (240, 3)


@pytest.mark.parametrize("options", [{}, {"solver": "lbfgs", "hidden_layer_sizes": 20, "calibration": True}])
def test_probabilities_and_sets_are_calibrated(rng, options):
    X = rng.normal(size=(6000, 6))
    y = rng.random(6000) < expit(2 * X[:, 0] + X[:, 1] ** 2 - 1)
    model = MLPClassifier(random_state=0, **options).fit(X[:1500], y[:1500])
    X, y = X[1500:], y[1500:]
    said = model.predict_proba(X)[:, 1]
    assert np.mean([abs(said[band].mean() - y[band].mean()) for band in np.array_split(said.argsort(), 5)]) < 0.05
    for coverage in (0.7, 0.9):
        assert model.predict_set(X, coverage)[np.arange(4500), y * 1].mean() == pytest.approx(coverage, abs=0.04)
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
    assert pl.read_csv(io.StringIO(run("predict m t.csv --coverage 0.8").stdout)).columns[-1] == added
    assert run("evaluate m t.csv --coverage 0.8 --json")["coverage"]["achieved"] > 0.75


@pytest.mark.parametrize("options", [{}, {"solver": "lbfgs", "hidden_layer_sizes": 8, "alpha": 1}])
def test_adapt_corrects_an_offset_and_does_no_harm_without_one(rng, options):
    X = rng.normal(size=(900, 3))
    y = X[:, 0] + np.sin(X[:, 1]) + rng.normal(0, 0.1, 900)
    for offset, least in ((0, 0.97), (1.5, 0.9)):
        model = MLPRegressor(random_state=0, **options).fit(X[:500], y[:500])
        assert model.adapt(X[500:530], y[500:530] + offset).score(X[530:], y[530:] + offset) > least


def test_ten_rows_per_gas_undo_the_drift_of_a_real_nose(public_data):
    table = pl.read_csv(public_data / "gas_drift.csv.gz", infer_schema_length=None)
    early, late = table.filter(pl.col("batch") <= 4), table.filter(batch=9).sample(fraction=1, shuffle=True, seed=0)
    chosen = pl.int_range(pl.len()).over("gas") < 10
    model = MLPClassifier(random_state=0).fit(early.drop("batch", "gas"), early["gas"])
    few, rest = late.filter(chosen), late.filter(~chosen)
    assert model.score(rest, rest["gas"]) < 0.85
    assert model.adapt(few, few["gas"]).score(rest, rest["gas"]) > 0.9
