"""The nine heuristics and the output layers, each by its effect on simulated data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ceptron import CeptronError, MLPClassifier, MLPRegressor, Whiten
from ceptron.solvers import Backprop


def backprop(X, y, epochs=10, hidden=5, kind=MLPClassifier, own=None, **options):
    return kind(
        hidden, solver=Backprop(**own or {}), max_iter=epochs, tol=0, random_state=0, **options
    ).fit(X, y)


def error(model, X, y):
    return np.mean((model.raw_outputs(X) - np.eye(3)[y]) ** 2)


def test_on_line_updates_exploit_redundant_rows(blobs):
    X, y = np.tile(blobs[0], (8, 1)), np.tile(blobs[1], 8)
    on_line, mini, full = (
        error(backprop(X, y, 1, batch_size=size), X, y) for size in (1, 64, "full")
    )
    assert on_line < mini < full


def test_shuffling_rescues_a_table_sorted_by_class(blobs):
    X, y = (part[np.argsort(blobs[1])] for part in blobs)
    shuffled, plain = (
        backprop(X, y, 2, own={"shuffle": on}, learning_rate_init=1.0) for on in (True, False)
    )
    assert error(shuffled, X, y) < error(plain, X, y) / 2


@pytest.mark.parametrize("emphasis", ["difficult", "alternating"])
def test_emphasis_shifts_the_priors_unless_weighted_back(rng, emphasis):
    y = rng.random(2000) < 0.1
    X = rng.normal(y)[:, None]
    shifted, restored = (
        backprop(X, y, 30, own={"emphasis": emphasis, "reweight": on}).predict_proba(X)[:, 1].mean()
        for on in (False, True)
    )
    assert shifted > 0.2
    assert restored == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("activation", ["tanh", "relu", ["relu", "tanh", "tanh"]])
def test_bipolar_and_rectified_units_learn_sooner_in_depth(blobs, activation):
    quick, slow = (
        backprop(*blobs, 15, (12, 12, 12), activation=name) for name in (activation, "logistic")
    )
    assert error(quick, *blobs) < error(slow, *blobs) / 2


def test_a_target_margin_keeps_units_from_saturating():
    X, y = np.eye(3), np.arange(3)
    plain, inside = (
        backprop(X, y, 5000, own={"target_margin": m}, learning_rate_init=1.0) for m in (0, 0.1)
    )
    assert plain.raw_outputs(X).max() > 0.97
    assert_allclose(inside.raw_outputs(X), 0.1 + 0.8 * np.eye(3), atol=0.005)
    assert_allclose(inside.predict_proba(X), np.eye(3), atol=0.01)


def test_each_step_of_input_normalisation_helps(rng):
    common, y = rng.normal(size=(300, 1)), np.arange(300) % 3
    X = 50 + common + 0.05 * np.eye(3)[y] + rng.normal(0, 0.01, (300, 3))
    raw, standard, white = (
        backprop(X, y, 20, preprocessing=p).score(X, y) for p in (None, "standard", "whiten")
    )
    assert white > 0.95 > 0.7 > max(raw, standard)
    encoded = backprop(X, y, 1, preprocessing=Whiten(2))._model.encoders[0](X)
    assert_allclose(np.cov(encoded.T, bias=True), np.eye(2), atol=1e-9)
    with pytest.raises(CeptronError, match="n_components"):
        backprop(X, y, preprocessing=Whiten(4))


def test_small_starting_weights_avoid_saturation(blobs):
    small, large = (backprop(*blobs, own={"init_scale": scale}) for scale in (1, 50))
    assert error(small, *blobs) < error(large, *blobs) / 2
    start = backprop(*blobs, 1, 200, own={"init_scale": 0.5}, learning_rate_init=1e-12)
    assert_allclose([np.abs(w).max() for w in start.coefs_], 0.5 / np.sqrt([5, 200]), rtol=0.02)


def test_larger_rates_for_lower_layers_speed_a_deep_network(blobs):
    even, tilted = (
        backprop(*blobs, 15, (8, 8), own={"layer_rates": r}) for r in (None, (16, 4, 1))
    )
    assert error(tilted, *blobs) < error(even, *blobs) / 2


@pytest.mark.parametrize("solver", ["auto", "lbfgs", "lm"])
@pytest.mark.parametrize(
    ("options", "output", "low", "high"),
    [
        ({"bounds": (2, 8)}, "identity", 2, 8),
        ({"bounds": (2, 8), "output_activation": "logistic"}, "logistic", 2, 8),
        ({"bounds": (2, 8), "output_activation": "tanh"}, "tanh", 2, 8),
        ({"bounds": (2, None)}, "identity", 2, np.inf),
        ({"bounds": (None, 8), "output_activation": "exp"}, "exp", -np.inf, 8),
        ({"output_activation": "exp"}, "exp", 0, np.inf),
    ],
)
def test_outputs_stay_within_bounds_far_outside_the_data(solver, options, output, low, high):
    x = np.linspace(-1, 1, 60)[:, None]
    model = MLPRegressor(6, solver=solver, random_state=0, **options).fit(x, 5 + 2.5 * x[:, 0])
    far = model.predict([[-1e30], [-1e4], [1e4], [1e30]])
    assert model.out_activation_ == output
    assert model.score(x, 5 + 2.5 * x[:, 0]) > 0.97
    assert np.isfinite(far).all()
    assert low <= far.min() <= far.max() <= high
    with pytest.raises(CeptronError, match="bounded"):
        model.fit(x, 100 * x[:, 0])
