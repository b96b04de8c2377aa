import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, load
from ceptron.selection import bias_variance, cross_validate, grow, learning_curve, select_model
from ceptron.solvers import LevenbergMarquardt

SMALL = MLPClassifier(4, solver="lbfgs", alpha=1, max_iter=30, random_state=0)


@pytest.fixture
def sine(rng):
    x = rng.uniform(0, 2 * np.pi, (150, 1))
    return x, np.sin(x[:, 0]) + rng.normal(0, 0.3, 150)


def test_cross_validation_equals_scikit_learns(blobs):
    X, y, splitter = (
        pd.DataFrame(blobs[0]),
        np.array(list("abc"))[blobs[1]],
        KFold(4, shuffle=True, random_state=1),
    )
    result = cross_validate(SMALL, X, y, cv=splitter, baseline=LogisticRegression(), n_jobs=2)
    assert_array_equal(result.predictions, cross_val_predict(SMALL, X, y, cv=splitter))
    assert_allclose(
        result.baseline.errors, 1 - cross_val_score(LogisticRegression(), X, y, cv=splitter)
    )
    assert result.score.value == pytest.approx(1 - result.error)
    assert "baseline" in repr(result)
    assert len(result.plot().lines) == 2


@pytest.mark.parametrize("by", [(), ("groups",), ("times",), ("groups", "times")])
def test_folds_are_stratified_grouped_or_by_time(blobs, by):
    specimen = np.arange(240) // 6
    for fitted, held in cross_validate(SMALL, *blobs, **dict.fromkeys(by, specimen)).folds:
        assert np.ptp(np.bincount(blobs[1][held])) <= 1
        assert bool(set(specimen[fitted]) & set(specimen[held])) == (not by)
        assert (fitted.max() < held.min()) == ("times" in by)


def test_awkward_folds_get_a_message(blobs):
    X, y = blobs
    with pytest.raises(CeptronError, match="3 groups"):
        cross_validate(SMALL, X, y, groups=np.arange(240) // 80)
    with pytest.warns(CeptronWarning, match="no row of 9"):
        assert cross_validate(SMALL, X, np.append(9, y[1:])).probabilities.shape == (240, 4)
    with pytest.warns(CeptronWarning, match="only 3 of the 5 folds"):
        cross_validate(SMALL, X, y, times=np.arange(240).clip(40, 45) + np.arange(240) // 150)
    with pytest.raises(CeptronError, match="only one class"):
        cross_validate(SMALL, X, np.arange(240) == 0)


def test_selection_by_least_error_and_by_parsimony(sine):
    model, sizes = MLPRegressor(solver="lbfgs", activation="tanh", alpha=0.1), [(), 3, 6, 12, 24]
    least, frugal = (
        select_model(model, *sine, sizes, rule=rule) for rule in ("least_error", "parsimony")
    )
    assert least.best == least.errors.argmin() > 0
    assert frugal.best_params == {"hidden_layer_sizes": 3}
    assert frugal.weights.tolist() == [2, 10, 19, 37, 73]
    assert_array_equal(select_model(model, *sine, sizes, n_jobs=1).errors, least.errors)
    assert "chosen by parsimony" in repr(frugal)
    assert least.plot().get_xticklabels()[0].get_text() == "linear"


def test_test_rows_take_no_part_in_the_choice(sine):
    (x, y), grid = sine, {"alpha": [0.01, 1], "hidden_layer_sizes": [2, 5]}
    first = select_model(MLPRegressor(solver="lbfgs"), x, y, grid, cv=0.2)
    y[first.test_rows] += 10
    second = select_model(MLPRegressor(solver="lbfgs"), x, y, grid, cv=0.2)
    assert_array_equal(first.errors, second.errors)
    assert second.score.value > 9 > 1 > first.score.value


def test_the_models_that_a_search_returns_know_an_unusual_row(sine):
    network = MLPRegressor(solver="lbfgs", max_iter=20)
    for found in (select_model(network, *sine, [1, 3]), grow(network, *sine, epsilon=5)):
        assert found.model.unusual([[3.0], [30.0]]).tolist() == [False, True]


def test_a_candidate_that_diverges_loses(sine):
    result = select_model(MLPRegressor(8, solver="sgd"), *sine, {"learning_rate_init": [1e3, 0.01]})
    assert (result.best, result.errors[0]) == (1, np.inf)


def test_the_learning_curves_of_a_linear_fit_follow_theory(rng):
    X = rng.normal(size=(1000, 20))
    curve = learning_curve(LinearRegression(), X, X[:, 0] + rng.normal(size=1000), (0.05, 0.2, 1))
    assert curve.rows.tolist() == [40, 160, 800]
    assert_allclose(curve.training_errors**2, 1 - 21 / curve.rows, rtol=0.3)
    assert_allclose(curve.validation_errors**2, 1 + 21 / (curve.rows - 22), rtol=0.3)
    assert curve.plot().get_xlabel() == "training rows"


def test_bias_falls_and_variance_rises_with_size(sine):
    model = MLPRegressor(solver=LevenbergMarquardt(init_scale=4), max_iter=100)
    result = bias_variance(model, *sine, [(), 3, 20], n_resamples=12, truth=lambda x: np.sin(x))
    assert_allclose(result.error, result.bias_and_noise + result.variance)
    assert result.squared_bias[0] > 5 * result.squared_bias[1]
    assert result.variance[2] > 2 * result.variance[1]
    assert result.noise == pytest.approx(0.09, rel=0.4)
    assert "cannot be told apart" in repr(bias_variance(model, *sine, [2], n_resamples=2))
    assert len(result.plot().lines) == 3


def test_growth_meets_epsilon_or_says_that_it_did_not():
    x = np.linspace(0, 1, 50)[:, None]
    y = 0.5 + 0.4 * np.sin(9 * x[:, 0])
    result = grow(MLPRegressor(solver="lm", activation="logistic", bounds=(0, 1)), x, y, 0.1)
    assert np.abs(result.model.predict(x) - y).sum() == pytest.approx(result.error)
    assert result.met
    assert result.error < 0.1 < result.errors[:-1].min()
    with pytest.warns(CeptronWarning, match="NOT met"):
        assert not grow(MLPRegressor(), x, y, 0.01, max_units=2).met


def test_the_select_command(run, mixed):
    mixed.write_csv("t.csv")
    result = run(
        "select t.csv --ignore level --out m --seed 0 --try alpha=0.1,1 --json --sizes", "0 4,3"
    )
    assert len(result["candidates"]) == 4
    assert result["score"]["rows"] == 60
    assert load("m").score(mixed, mixed["odor"]) > 0.9
    assert run("evaluate m t.csv --json")["score"]["rows"] == 300
    assert "groups" in run("select t.csv --group site --out m", fails=True)
