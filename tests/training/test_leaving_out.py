"""The closed forms for few rows, against fits that really leave rows out."""

import numpy as np
import pytest
from simulated import AXIS, amounts, framed, measure
from sklearn.linear_model import Ridge

from ceptron import MLPRegressor, load
from ceptron.training.linear.leaving_out import RidgePaths, groups_by_size
from ceptron.training.linear.relevance import relevances


@pytest.mark.parametrize("width", [4, 40])
@pytest.mark.parametrize("grouped", [False, True])
def test_left_out_residuals_and_coefficients_are_exact(width, grouped, rng):
    x, y = 3 + rng.normal(size=(2, 15, width)), rng.normal(size=(15, 2))
    weights, units = rng.uniform(0.2, 1, 15), rng.integers(6, size=15) if grouped else np.arange(15)
    paths = RidgePaths(x, y, weights)
    found = paths.left_out(groups_by_size(units))[1, :, 4].T / np.sqrt(weights)[:, None]
    ridge = Ridge(paths.penalties[4, 0] * paths.total[1, 0, 0])
    for held in units == np.unique(units)[:, None]:
        expected = y[held] - ridge.fit(x[1, ~held], y[~held], weights[~held]).predict(x[1, held])
        assert found[held] == pytest.approx(expected, abs=1e-6)
    shares = np.zeros((2, 2, len(paths.penalties)))
    shares[1, :, 4] = 1
    assert paths.coefficients(shares)[1] == pytest.approx(ridge.fit(x[1], y, weights).coef_.T)


def test_the_evidence_is_that_of_a_gaussian(rng):
    x, y = rng.normal(size=(1, 12, 5)), rng.normal(size=(12, 1))
    paths, centred = RidgePaths(x, y, np.ones(12)), x[0] - x[0].mean(axis=0)
    covariance = np.eye(12) + centred @ centred.T / (paths.penalties[3, 0] * paths.total[0, 0, 0])
    misses = y[:, 0] - y.mean()
    expected = (
        np.log(misses @ np.linalg.solve(covariance, misses)) + np.linalg.slogdet(covariance)[1] / 11
    )
    assert paths.surprise()[0, 0, 3] == pytest.approx(expected)


def test_relevances_find_two_narrow_bands(rng):
    x = rng.normal(size=(1, 70, 200))
    y = x[0, :, 40:43].sum(axis=1, keepdims=True) - x[0, :, 150:153].sum(axis=1, keepdims=True)
    [scales] = relevances(x, y, np.ones(70))
    assert scales[[41, 151]].min() > 5 * np.median(scales)


@pytest.mark.filterwarnings("ignore::ceptron.CeptronWarning")
def test_random_units_follow_a_bend_and_the_file_keeps_only_what_is_used(rng, tmp_path):
    def bent(n):
        held = amounts(n, rng)
        return framed(measure(held, rng), AXIS), np.sin(5 * held[:, 0] / held[:, 1])

    model, (X, _) = MLPRegressor(random_state=0).fit(*bent(200)), bent(200)
    shares = {one["inputs"]: one["share"] for one in model.settings_["members"]}
    assert shares["random units"] > 0.1
    assert model.validation_.value < 0.7 * model.validation_.linear
    assert max(one.network.n_inputs for one in model._model.members) < 8 * 512
    model.save(tmp_path / "m")
    assert (load(tmp_path / "m").predict(X) == model.predict(X)).all()
