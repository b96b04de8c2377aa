import numpy as np
import polars as pl
import pytest
import twin
from numpy.testing import assert_allclose

from ceptron import MLPRegressor
from ceptron.base.blocks import Block
from ceptron.hints import Invariance, Monotonic
from ceptron.kernels.optimiser import Pairs
from ceptron.model.engines import engine_for

HINTED = [
    {"solver": "lbfgs"},
    {"solver": "adam", "learning_rate_init": 0.01, "max_iter": 400, "tol": 0},
]


@pytest.mark.parametrize(
    "options", [*HINTED, {"solver": "backprop", "activation": "tanh", "max_iter": 200}]
)
def test_an_invariance_hint_removes_a_sensor_gain(rng, options):
    X = rng.uniform(1, 2, (80, 3))
    y, gain = (
        X[:, 0] / X.sum(axis=1),
        Invariance(lambda rows, rng: rows * rng.uniform(0.5, 2, (len(rows), 1))),
    )
    plain, hinted = (
        MLPRegressor(16, hints=h, random_state=0, **options).fit(X, y) for h in (None, [gain])
    )
    assert 1 - hinted.score(1.8 * X, y) < (1 - plain.score(1.8 * X, y)) / 2


@pytest.mark.parametrize("options", HINTED)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_monotonic_hint_removes_wiggles(rng, options, sign):
    X, grid = (
        pl.DataFrame({"dose": np.linspace(0, 1, 40)}),
        pl.DataFrame({"dose": np.linspace(0, 1, 200)}),
    )
    y = sign * (
        X["dose"].to_numpy() + 0.3 * np.sin(12 * X["dose"].to_numpy()) + rng.normal(0, 0.05, 40)
    )
    plain, hinted = (
        sign * MLPRegressor(30, hints=hints, random_state=0, **options).fit(X, y).predict(grid)
        for hints in (None, [Monotonic("dose", increasing=sign > 0)])
    )
    fall, hinted_fall = (np.max(np.maximum.accumulate(curve) - curve) for curve in (plain, hinted))
    assert hinted_fall < fall / 10
    assert np.ptp(hinted) > 0.5


def test_the_hint_penalty_has_the_gradient_that_it_claims(rng):
    network = twin.random_network(rng, (3, 5, 2), ("tanh", "identity"))
    x, t, pairs = rng.normal(size=(8, 3)), rng.normal(size=(8, 2)), rng.normal(size=(4, 2, 3))
    engine = engine_for(network, loss="squared_error")
    engine.hint(Pairs(pairs, np.broadcast_to([[3, -99, 99], [2, -99, 0]], (4, 2, 3))))

    def objective(flat):
        moved = network.with_flat(flat)
        rise = moved.forward(pairs[:, 1]) - moved.forward(pairs[:, 0])
        return twin.mean_loss(moved, x, t, "squared_error") + np.mean(
            1.5 * rise[:, 0] ** 2 + rise[:, 1].clip(max=0) ** 2
        )

    value, gradient = engine.gradient([Block.of(x, t)])
    assert value == pytest.approx(objective(network.flat()), rel=1e-5)
    assert_allclose(gradient, twin.differences(objective, network.flat()), atol=1e-5)
