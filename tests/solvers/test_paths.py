"""The closed-form paths against scikit-learn, one fit at a time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge

from ceptron.solvers.paths import PENALTIES, linear_paths


def problem(rng, rows, columns):
    x = rng.normal(size=(rows, columns)).cumsum(axis=1)
    y = x @ rng.normal(size=(columns, 2)) + rng.normal(size=(rows, 2))
    return x - x.mean(axis=0), y - y.mean(axis=0)


@pytest.mark.parametrize(("rows", "columns"), [(80, 12), (25, 60)])
def test_each_point_of_the_paths_is_scikit_learn_s(rows, columns, rng):
    x, y = problem(rng, rows, columns)
    paths = linear_paths(x.T @ x, x.T @ y, pls_sizes=10)
    for output, path in enumerate(paths):
        ridges = [
            Ridge(share * np.square(x).sum(), solver="svd").fit(x, y[:, output]).coef_
            for share in PENALTIES
        ]
        pls = [
            PLSRegression(size, scale=False).fit(x, y[:, output]).coef_[0] for size in range(1, 11)
        ]
        assert_allclose(path, [*ridges, *pls], atol=1e-6)


def test_problems_side_by_side_do_not_disturb_one_another(rng):
    problems = [problem(rng, 30, 6) for _ in range(3)]
    xx, xy = np.array([x.T @ x for x, _ in problems]), np.array([x.T @ y for x, y in problems])
    xx[1] *= 1e12
    alone = [linear_paths(own_xx, own_xy, 6) for own_xx, own_xy in zip(xx, xy, strict=True)]
    assert_allclose(linear_paths(xx, xy, 6), alone, rtol=1e-8)


def test_pls_stops_at_least_squares_when_the_columns_run_out(rng):
    x, y = problem(rng, 40, 3)
    x = np.column_stack([x, x[:, 0], np.zeros(40)])
    last = linear_paths(x.T @ x, x.T @ y, pls_sizes=5)[:, -1]
    assert_allclose(last.T, np.linalg.pinv(x) @ y, atol=1e-8)
    assert not linear_paths(np.zeros((2, 2)), np.zeros((2, 1)), 2).any()
