import copy
import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor

pytestmark = pytest.mark.usefixtures("unrendered")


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
    for coverage in (0.9, 0.95):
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
    assert model.validation_.guess == pytest.approx(y[:1500].std(), rel=0.02)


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
        pl.read_csv(io.StringIO(run("predict m t.csv --coverage 0.8").stdout)).columns[-2] == added
    )
    assert run("evaluate m t.csv --coverage 0.8 --json")["coverage"]["achieved"] > 0.75


def one_in_25(rng, rows):
    X = rng.normal(size=(rows, 3))
    return X, np.where(X[:, 0] + rng.normal(size=rows) > 2.45, "fault", "fine")


@pytest.mark.parametrize("per_class", [False, True])
def test_a_set_always_has_the_prediction(per_class, blobs, rng):
    X, y = blobs
    model, new = MLPClassifier(effort="fast", random_state=0).fit(X, y), rng.normal(1, 2, (500, 5))
    for coverage in (0.1, 0.9):
        assert model.predict_set(new, coverage, per_class)[np.arange(500), model.predict(new)].all()


def test_intervals_count_rows_by_their_weights(rng):
    X, noisy = rng.normal(size=(1000, 2)), np.arange(1000) % 10 == 0
    y = X[:, 0] + rng.normal(size=1000) * np.where(noisy, 1, 0.1)
    model = MLPRegressor(random_state=0).fit(X, y, sample_weight=np.where(noisy, 900, 1))
    assert np.ptp(model.predict_interval(X), axis=1).mean() == pytest.approx(2 * 1.645, rel=0.25)


@pytest.mark.parametrize("how", ["fit", "partial_fit"])
@pytest.mark.parametrize("solver", ["auto", "adam"])
def test_intervals_are_refused_after_more_training_until_they_are_sized_anew(solver, how, rng):
    X = rng.normal(size=(2500, 2))
    y = X[:, 0] + rng.normal(size=2500) * np.where(np.arange(2500) < 300, 0.05, 1)
    model = MLPRegressor(solver=solver, calibration=True, random_state=0).fit(X[:300], y[:300])
    getattr(model.set_params(warm_start=True, calibration="auto"), how)(X[300:400], y[300:400])
    with pytest.raises(CeptronError, match=r"trained further\. Call adapt"):
        model.predict_interval(X)
    models = [copy.deepcopy(model).adapt(X[400:700], y[400:700])]
    if solver == "auto":
        models.append(model.fit(X[300:400], y[300:400], X_val=X[400:700], y_val=y[400:700]))
    for sized in models:
        low, high = sized.predict_interval(X[700:]).T
        assert np.mean((low <= y[700:]) & (y[700:] <= high)) == pytest.approx(0.9, abs=0.05)


def test_a_rare_class_is_covered(run, rng):
    model = MLPClassifier(n_members=5, random_state=0).fit(*one_in_25(rng, 3000))
    X, y = one_in_25(rng, 6000)
    sets = model.predict_set(X)
    covered = {name: sets[y == name, at].mean() for at, name in enumerate(model.classes_)}
    assert covered["fault"] == pytest.approx(0.9, abs=0.08)
    assert covered["fine"] > 0.9
    assert sets.sum(axis=1).mean() < 1.4

    model.save("m")
    pl.DataFrame(X).with_columns(y=y).write_csv("t.csv")
    found = run("evaluate m t.csv --json")
    assert found["coverage"]["by_class"] == pytest.approx(covered)
    assert not found["notices"]
    written = run("predict m t.csv --per-class --json")["prediction_set"]
    assert ["fault" in names for names in written] == model.predict_set(X, 0.9, True)[:, 0].tolist()
    pl.DataFrame(X).with_columns(y=rng.permutation(y)).write_csv("other.csv")
    assert "neglect 'fault'" in run("evaluate m other.csv").stderr
    run("report m t.csv --out r.html")
    assert "In its own 90% set" in Path("r.html").read_text(encoding="utf-8")


def test_a_class_of_too_few_rows_is_in_every_set(blobs):
    X, y = blobs
    model = MLPClassifier(n_members=25, max_iter=5).fit(X, np.where(np.arange(240) < 5, 3, y))
    with pytest.warns(CeptronWarning, match="Too few rows of 3 .* Each needs 9"):
        assert model.predict_set(X, per_class=True)[:, 3].all()


def test_numbers_have_no_sets_for_each_class(run, mixed):
    mixed.write_csv("t.csv")
    run("train t.csv --target level --n-members 1 --out m")
    for command in ("predict", "evaluate"):
        assert "predicts numbers" in run(f"{command} m t.csv --per-class", fails=True)
