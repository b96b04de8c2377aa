"""The identities of the theory, and each diagnostic on a plain network and on the ensemble."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.stats import ks_2samp
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ceptron import CeptronError, MLPClassifier, MLPRegressor, diagnostics
from ceptron.solvers import Hybrid


@pytest.fixture(scope="module")
def wine():
    return load_wine(return_X_y=True)


@pytest.mark.parametrize("equalise", [False, True])
def test_the_discriminant_identities(wine, equalise):
    X, y = wine
    solver = Hybrid(equalise_classes=equalise)
    model = MLPClassifier(3, solver=solver, max_iter=3, random_state=0).fit(X, y)
    result = diagnostics.discriminant(model, X, y)
    H = model.hidden_activations(X)
    counts = np.bincount(y)
    T = np.eye(3)[y] / (np.sqrt(counts) if equalise else 1)
    offsets = np.array([H[y == k].mean(axis=0) for k in range(3)]) - H.mean(axis=0)
    conventional = offsets.T * counts @ offsets
    assert_allclose(result.total_scatter, np.cov(H.T) * (len(y) - 1))
    assert_allclose(
        result.between_scatter, conventional if equalise else offsets.T * counts**2 @ offsets
    )
    assert_allclose(result.conventional_between_scatter, conventional)
    assert result.criterion == pytest.approx(
        np.trace(result.between_scatter @ np.linalg.pinv(result.total_scatter))
    )
    error = ((model.raw_outputs(X) - T) ** 2).sum() / 2
    assert error == pytest.approx(
        (((T - T.mean(axis=0)) ** 2).sum() - result.criterion) / 2, rel=1e-4
    )
    assert sum(result.class_shares.values()) == pytest.approx(1)


def test_the_criterion_rises_as_the_error_falls(wine):
    model = MLPClassifier(2, solver="hybrid", max_iter=12, tol=0, n_init=3).fit(*wine)
    result = diagnostics.discriminant(model, *wine, per_epoch=True)
    assert_allclose(
        (result.ceiling - result.per_epoch) / 2 / 178, model.loss_curve_, rtol=1e-3, atol=1e-6
    )
    assert result.plot(what="epochs").get_xlabel() == "epoch"


def test_the_linear_view_is_lda(wine):
    model = MLPClassifier(2, solver="hybrid").fit(*wine)
    ours = diagnostics.discriminant(model, *wine).linear_points
    theirs = LinearDiscriminantAnalysis().fit_transform(*wine)
    assert_allclose(np.abs(np.corrcoef(ours.T, theirs.T)[:2, 2:]), np.eye(2), atol=1e-6)


def test_the_output_sum_is_trusted_only_where_it_can_fail(wine):
    def check(solver, epochs):
        model = MLPClassifier(4, solver=solver, max_iter=epochs, random_state=0).fit(*wine)
        return diagnostics.posterior_check(model, *wine)

    linear, softmax, raw = (check(solver, 1) for solver in ("hybrid", "adam", "backprop"))
    trained = check("backprop", 300)
    assert [one.sum_is_informative for one in (linear, softmax, raw)] == [False, False, True]
    assert_allclose([linear.sums, softmax.sums], 1, atol=1e-4)
    assert linear.share_outside > 0.1 > softmax.share_outside
    assert np.abs(raw.sums - 1).mean() > 2 * np.abs(trained.sums - 1).mean()
    assert raw.calibration_error > trained.calibration_error


@pytest.mark.parametrize("columns", [2, 3])
def test_a_line_shatters_one_more_point_than_its_dimension(blobs, columns):
    X, y = blobs[0][:, :columns], blobs[1] == 0
    result = diagnostics.capacity(MLPClassifier((), solver="lbfgs").fit(X, y), X, y)
    assert result.vc_lower == result.vc_upper == result.weights == columns + 1
    assert result.shattering[columns + 1] == 1 > min(result.shattering.values())
    assert columns > 2 or result.shattering[4] == 14 / 16


def test_hidden_units_add_capacity_and_void_the_bound(blobs):
    X, y = blobs[0][:, :2], blobs[1] == 0
    model = MLPClassifier(12, solver="lbfgs", activation="tanh", random_state=0).fit(X[:60], y[:60])
    result = diagnostics.capacity(model, X[60:], y[60:], max_points=8)
    assert result.shattering[8] > 0.9
    assert result.measured_gap == pytest.approx(
        model.score(X[:60], y[:60]) - model.score(X[60:], y[60:])
    )
    assert "promises nothing" in repr(result)


@pytest.mark.parametrize("columns", [4, 600])
def test_sensitivity_recovers_a_linear_rule(rng, columns):
    X = rng.normal(size=(1500, columns))
    model = MLPRegressor((), solver="lbfgs").fit(X, y := 3 * X[:, 2] - X[:, -1])
    result = diagnostics.sensitivity(model, X, y)
    assert list(result.importances)[:2] == ["x2", f"x{columns - 1}"]
    assert_allclose(
        list(result.importances.values())[:3], np.sqrt(2) * np.array([3, 1, 0]), atol=0.3
    )
    response = result.responses["x2"]
    assert np.polyfit(response.values, response.outputs[:, 0], 1)[0] == pytest.approx(3, abs=0.01)


def test_drift_is_the_kolmogorov_smirnov_distance(rng):
    def draw(shift):
        return np.column_stack(
            [rng.normal(shift, size=900), rng.integers(0, 3, 900), rng.exponential(size=900)]
        )

    X, moved = draw(0), draw(1)
    model = MLPRegressor((), solver="lbfgs").fit(X, X[:, 0])
    assert not any(diagnostics.drift(model, draw(0)[:rows]).drifted for rows in (1, 10, 100, 900))
    result = diagnostics.drift(model, moved)
    assert result.columns == ["x0"]
    assert result.distances["x0"] == pytest.approx(
        ks_2samp(X[:, 0], moved[:, 0]).statistic, abs=0.04
    )


def test_regions_are_the_predictions_on_a_grid(blobs):
    model = MLPClassifier(5, solver="lbfgs", random_state=0).fit(blobs[0][:, :2], blobs[1])
    result = diagnostics.regions(model, blobs[0][:, :2], resolution=20)
    grid = np.stack(np.meshgrid(result.x, result.y), axis=-1).reshape(-1, 2)
    assert (result.grid.ravel() == model.predict(grid)).all()


@pytest.mark.parametrize(
    "options", [{"solver": "lbfgs", "hidden_layer_sizes": 6}, {"n_members": 3}]
)
@pytest.mark.parametrize("target", ["odor", "level", "multilabel"])
def test_each_diagnostic_works_or_says_why_not(mixed, options, target):
    X = mixed.drop("odor", "level")
    labels = mixed.select("heated", high=pl.col("level") > 2)
    y = labels if target == "multilabel" else mixed[target]
    estimator = MLPRegressor if target == "level" else MLPClassifier
    model = estimator(random_state=0, **options).fit(X, y)
    results = [
        diagnostics.capacity(model, X, y, max_points=2),
        diagnostics.drift(model, X),
        model.unusual(X, distances=True),
    ]
    results += [
        check(model, X, y)
        for check in (diagnostics.discriminant, diagnostics.sensitivity, diagnostics.regions)
    ]
    if target == "level":
        with pytest.raises(CeptronError, match="not probabilities"):
            diagnostics.posterior_check(model, X, y)
    else:
        results.append(diagnostics.posterior_check(model, X, y))
    for result in results:
        assert 20 < len(repr(result)) < 1500
        assert result.plot(Figure().subplots()).has_data()
    if "n_members" in options:
        with pytest.raises(CeptronError, match="named solver"):
            diagnostics.discriminant(model, X, y, per_epoch=True)


def test_every_kind_of_member_can_be_traced_and_diagnosed(blobs):
    X, y = blobs
    ensemble = MLPClassifier(6, max_iter=2, random_state=0).fit(X, y)
    with pytest.raises(CeptronError, match="members_"):
        diagnostics.trace(ensemble, X[0], y[0])
    kinds = ensemble.settings_["members"]
    assert len(kinds) > 1
    for last in np.cumsum([kind["members"] for kind in kinds]) - 1:
        member = ensemble.members_[last]
        probabilities = member.predict_proba(X[:1])[0]
        result = diagnostics.trace(member, X[0], y[0])
        assert_allclose(result.activations[-1], probabilities, atol=1e-6)
        assert_allclose(result.deltas[-1], np.eye(3)[y[0]] - probabilities, atol=1e-5)
        assert result.error == pytest.approx(-np.log(probabilities[y[0]]), abs=1e-5)
        assert diagnostics.capacity(member, max_points=2).shattering == {2: 1}
        assert_allclose(diagnostics.posterior_check(member, X).sums, 1)


def test_matplotlib_is_loaded_only_to_draw():
    code = "import sys, ceptron.report.page; print({'matplotlib', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
