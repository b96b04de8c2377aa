"""Each solver against something independent: a naive loop, a closed form, a known minimum."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import twin
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import norm
from sklearn.base import clone
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks
from twin import EXEMPT

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, load
from ceptron.diagnostics import trace
from ceptron.evaluation.unusual import bare_reference
from ceptron.solvers import LBFGS, SGD, Adam, Backprop, Bayes, Hybrid, LevenbergMarquardt
from ceptron.solvers.least_squares import solve_output_layer

KINDS = [Adam, SGD, Backprop, Hybrid, LBFGS, LevenbergMarquardt, Bayes]
XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


# Each solver meets the contract in one task. tests/crossings pairs it with the others.
@parametrize_with_checks(
    [
        kind(5, solver=solver, max_iter=20, random_state=0)
        for kind, solver in zip(
            (MLPClassifier, MLPRegressor) * 2, ("backprop", "lbfgs", "hybrid", "lm"), strict=True
        )
    ],
    expected_failed_checks=lambda _: EXEMPT,
)
def test_scikit_learn_checks(estimator, check, monkeypatch):
    # No solver has a part in the checks for unusual rows. tests/estimators fits them on this data.
    monkeypatch.setattr(
        "ceptron.training.fit.with_reference",
        lambda model, data, **_: replace(model, reference=bare_reference(data)),
    )
    check(estimator)


def naive_changes(weights, biases, x, d, rate):
    signals = [x]
    for w, b in zip(weights, biases, strict=True):
        signals.append(expit(signals[-1] @ w + b))
    deltas = [(d - signals[-1]) * signals[-1] * (1 - signals[-1])]
    for w, y in zip(weights[:0:-1], signals[-2:0:-1], strict=True):
        deltas.insert(0, y * (1 - y) * (w @ deltas[0]))
    changes = [rate * np.outer(y, delta) for y, delta in zip(signals, deltas, strict=False)]
    return signals[1:], deltas, changes + [rate * delta for delta in deltas]


@pytest.mark.parametrize("sizes", [(4, 3), (4, 5, 3), (4, 9, 2, 17, 3)])
@pytest.mark.parametrize(("batch", "momentum"), [(1, 0), (1, 0.7), (4, 0), ("full", 0.5)])
def test_backprop_equals_a_naive_loop(rng, sizes, batch, momentum):
    X, y, start = (
        rng.normal(size=(11, 4)),
        np.arange(11) % 3,
        twin.random_network(rng, sizes, ["logistic"] * (len(sizes) - 1)),
    )
    solver = Backprop(shuffle=False, momentum=momentum)
    model = MLPClassifier(
        solver=solver, batch_size=batch, learning_rate_init=0.5, max_iter=2, preprocessing=None
    )
    model.fit(X, y, coef_init=start.weights, intercept_init=start.biases)

    layers, size = len(sizes) - 1, 11 if batch == "full" else batch
    parameters, moves = [*start.weights, *start.biases], [0] * 2 * layers
    for first in [*range(0, 11, size)] * 2:
        rows = range(first, min(first + size, 11))
        changes = [
            naive_changes(parameters[:layers], parameters[layers:], X[r], np.eye(3)[y[r]], 0.5)[2]
            for r in rows
        ]
        moves = [momentum * move + sum(parts) for move, *parts in zip(moves, *changes, strict=True)]
        parameters = [value + move for value, move in zip(parameters, moves, strict=True)]
    for ours, expected in zip(model.coefs_ + model.intercepts_, parameters, strict=True):
        assert_allclose(ours, expected, atol=2e-6)


def test_one_row_and_its_trace(rng):
    start, x, d = (
        twin.random_network(rng, (2, 2, 2), ["logistic"] * 2),
        np.array([0.3, 0.8]),
        np.array([0.1, 0.9]),
    )
    given = {"coef_init": start.weights, "intercept_init": start.biases}
    model = MLPRegressor(
        solver="backprop",
        output_activation="logistic",
        learning_rate_init=0.5,
        max_iter=1,
        preprocessing=None,
    ).fit([x], [d], **given)
    traced = trace(model, x, d, **given)
    signals, deltas, changes = naive_changes(start.weights, start.biases, x, d, 0.5)
    assert_allclose(traced.activations, signals, atol=1e-7)
    assert_allclose(traced.deltas, deltas, atol=1e-7)
    assert_allclose(traced.weight_changes, changes[:2], atol=1e-7)
    assert_allclose(model.coefs_, np.add(start.weights, changes[:2]), atol=1e-6)
    assert traced.error == pytest.approx(((d - signals[-1]) ** 2).sum() / 2, rel=1e-5)
    assert f"{deltas[0][0]:.5f}"[:-1] in repr(traced)


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_every_solver_finds_the_least_squares_line(rng, kind):
    X, weights = rng.normal(size=(60, 3)), rng.uniform(0.5, 2, 60)
    y = X @ [1, -2, 0.5] + 3 + rng.normal(size=60)
    steps = (
        {"batch_size": "full", "learning_rate_init": 0.005 if kind is Backprop else 0.03}
        if kind._incremental
        else {}
    )
    model = MLPRegressor(
        (), solver=kind(), alpha=5, preprocessing=None, max_iter=800, tol=0, random_state=0, **steps
    )
    expected = Ridge(5).fit(X, y, weights)
    assert_allclose(model.fit(X, y, weights).coefs_[0][:, 0], expected.coef_, atol=2e-3)
    assert model.intercepts_[0][0] == pytest.approx(expected.intercept_, abs=2e-3)
    assert model.n_iter_ == 800


@pytest.mark.parametrize("solver", ["backprop", "hybrid", "lbfgs", "lm"])
def test_two_hidden_units_solve_xor(solver):
    rate = {"learning_rate_init": 1.0} if solver == "backprop" else {}
    model = MLPClassifier(
        2, activation="logistic", solver=solver, n_init=8, max_iter=2000, random_state=0, **rate
    )
    assert_allclose(model.fit(*XOR).predict_proba(XOR[0])[:, 1], XOR[1], atol=0.1)
    assert MLPClassifier((), solver=solver, random_state=0).fit(*XOR).score(*XOR) < 1


def test_least_squares_outputs_approach_the_posteriors(rng):
    means, priors = np.array([-1.5, 0, 2]), np.array([0.5, 0.3, 0.2])

    def draw(rows):
        y = rng.choice(3, rows, p=priors)
        return rng.normal(means[y])[:, None], y

    X, y = draw(40_000)
    joint = priors * norm.pdf(X, means)
    posteriors = joint / joint.sum(axis=1, keepdims=True)
    models = [
        MLPClassifier(4, solver="hybrid", random_state=0).fit(*draw(rows))
        for rows in (60, 600, 20_000)
    ]
    gaps = [np.sqrt(np.mean((model.raw_outputs(X) - posteriors) ** 2)) for model in models]
    assert gaps[0] > gaps[1] > gaps[2] < 0.015
    assert 1 - models[-1].score(X, y) == pytest.approx(
        np.mean(posteriors.argmax(axis=1) != y), abs=0.003
    )


@pytest.mark.parametrize("method", ["steepest", "lbfgs"])
@pytest.mark.parametrize("equalise", [False, True])
def test_hybrid_outputs_are_the_pseudo_inverse(blobs, method, equalise):
    X, y = blobs[0][:200], np.minimum(blobs[1], np.arange(240) % 7)[:200]
    solver = Hybrid(method=method, equalise_classes=equalise)
    model = MLPClassifier((6, 4), solver=solver, max_iter=15, random_state=0).fit(X, y)
    H, T = model.hidden_activations(X), np.eye(3)[y] / (np.sqrt(np.bincount(y)) if equalise else 1)
    fitted = (H - H.mean(0)) @ np.linalg.pinv(H - H.mean(0)) @ (T - T.mean(0)) + T.mean(0)
    assert_allclose(model.raw_outputs(X), fitted, atol=2e-4)
    assert (np.diff(model.loss_curve_) < 0).all()
    assert_allclose(model.predict_proba(X).mean(0), np.bincount(y) / 200, atol=0.05)


def test_the_solve_survives_saturated_duplicate_and_unmeasured_columns(rng):
    H, T, weights = rng.random((90, 3)), rng.normal(size=(90, 2)), rng.random(90)
    H = np.column_stack([H, H[:, 0], np.ones(90), 1 - 6e-8 * (rng.random(90) < 0.5)])
    T[60::2, 1] = np.nan
    layer = solve_output_layer(
        [(H[rows], T[rows], weights[rows]) for rows in np.split(np.arange(90), 3)], 0.0
    )
    assert np.abs(layer).max() < 5
    for k, known in enumerate(~np.isnan(T.T)):
        expected = Ridge(0).fit(H[known, :3], T[known, k], weights[known]).predict(H[:, :3])
        assert_allclose(H @ layer[:-1, k] + layer[-1, k], expected, atol=1e-6)


def test_hybrid_steps_along_the_gradient_of_the_reduced_error(rng):
    X, T, start = (
        rng.normal(size=(40, 3)),
        rng.normal(size=(40, 2)),
        twin.random_network(rng, (3, 4, 2), ["tanh", "identity"]),
    )

    def reduced(flat):
        H = np.column_stack([np.tanh(X @ flat.reshape(3, 4) + start.biases[0]), np.ones(40)])
        return np.linalg.lstsq(H, T)[1].sum()

    model = MLPRegressor(
        solver=Hybrid(decorrelate=False), activation="tanh", max_iter=1, preprocessing=None
    )
    move = (
        model.fit(X, T, coef_init=start.weights, intercept_init=start.biases).coefs_[0]
        - start.weights[0]
    ).ravel()
    gradient = twin.differences(reduced, start.weights[0].ravel())
    assert_allclose(move / np.linalg.norm(move), -gradient / np.linalg.norm(gradient), atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_lm_fits_a_sine(seed):
    x = np.linspace(0, 2 * np.pi, 200)[:, None]
    model = MLPRegressor(10, solver="lm", random_state=seed).fit(x, np.sin(x[:, 0]))
    assert np.sqrt(np.mean((model.predict(x) - np.sin(x[:, 0])) ** 2)) < 1e-3


def test_lm_never_holds_the_whole_jacobian(rng):
    X = rng.normal(size=(60_000, 3)).astype(np.float32)
    model = MLPRegressor(60, solver="lm", max_iter=1, preprocessing=None).fit(X[:50], X[:50, 0])
    tracemalloc.start()
    model.fit(X, X[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60_000 * 301 * 8 / 4


@pytest.mark.parametrize("solver", ["lm", "bayes"])
def test_a_network_too_large_for_the_matrix_is_refused(blobs, solver):
    with pytest.raises(CeptronError, match="lbfgs"):
        MLPClassifier((300, 300), solver=solver).fit(*blobs)


def test_bayes_on_a_line_is_bayesian_ridge(rng):
    X = rng.normal(size=(30, 12))
    y = X @ rng.normal(0, 0.4, 12) + rng.normal(size=30)
    model = MLPRegressor((), solver="bayes", preprocessing=None, random_state=0).fit(X, y)
    ones = np.column_stack([X, np.ones(30)])
    peer = BayesianRidge(fit_intercept=False, tol=1e-9).fit(ones, y)
    assert_allclose(model.coefs_[0][:, 0], peer.coef_[:-1], atol=2e-3)
    assert model.effective_parameters_ == pytest.approx(
        13 - peer.lambda_ * np.trace(peer.sigma_), abs=0.02
    )


@pytest.mark.parametrize("seed", range(5))
def test_bayes_gives_the_same_smooth_fit_at_any_size(seed):
    rng, grid = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 40)[:, None]
    y = np.sin(grid[:, 0]) + rng.normal(0, 0.2, 40)
    small, large = (
        MLPRegressor(units, solver="bayes", random_state=seed).fit(grid, y) for units in (10, 40)
    )
    assert np.std(large.predict(grid) - np.sin(grid[:, 0])) < 0.13
    assert np.std(large.predict(grid) - small.predict(grid)) < 0.05
    # Of 31 and of 121 weights.
    assert abs(small.effective_parameters_ - large.effective_parameters_) < 3


def test_one_decay_per_input_switches_off_noise(rng):
    X = rng.normal(size=(120, 6))
    y = np.sin(2 * X[:, 0]) + X[:, 1] ** 2 / 2 + rng.normal(0, 0.1, 120)
    decays = MLPRegressor(6, solver=Bayes(per_input=True), random_state=0).fit(X, y).input_decays_
    assert decays[2:].min() > 30 * decays[:2].max()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("own", "options", "reason"),
    [
        ({"gradient_tol": 0.1}, {}, "small_gradient"),
        ({"change_tol": 0.003}, {}, "small_change"),
        ({"validation_goal": 0.3}, {}, "validation_goal"),
        (
            {},
            {"early_stopping": True, "tol": 0.05, "n_iter_no_change": 2},
            "early_stopping small_gradient",
        ),
        ({}, {"max_iter": 3}, "max_iter"),
        ({}, {"time_limit": 1e-9}, "time_limit"),
        ({}, {"tol": 0.01}, "no_improvement small_gradient"),
    ],
)
def test_each_stopping_criterion_says_that_it_fired(blobs, kind, own, options, reason):
    X, y = blobs
    model = MLPClassifier(
        4, solver=kind(**own), **{"max_iter": 5000, "tol": 0, "random_state": 0} | options
    )
    history = model.fit(X[:180], y[:180], X_val=X[180:], y_val=y[180:]).history_
    assert model.stop_reason_ in reason.split()
    curves = {
        "gradient_tol": history.get("gradient_norm"),
        "change_tol": np.abs(np.diff(history["train_loss"])),
        "validation_goal": history["validation_loss"],
    }
    for name, threshold in own.items():
        assert curves[name][-1] <= threshold < min(curves[name][:-1], default=np.inf)


@pytest.mark.parametrize("solver", ["adam", "sgd", "backprop", "hybrid"])
@pytest.mark.parametrize("kind", [MLPClassifier, MLPRegressor])
@pytest.mark.filterwarnings("error:.*no better than guessing")
def test_a_huge_rate_is_recovered_from_or_named(blobs, solver, kind):
    try:
        score = (
            kind(8, solver=solver, learning_rate_init=1e3, random_state=0).fit(*blobs).score(*blobs)
        )
    except (CeptronError, CeptronWarning) as problem:
        assert "1000" in str(problem)
    else:
        assert score > 0.8


@pytest.mark.parametrize(
    ("solver", "name", "value"),
    [
        *[(solver, "dropout", 0.1) for solver in ("hybrid", "lbfgs", "lm")],
        ("lbfgs", "batch_size", 10),
        ("lbfgs", "learning_rate_init", 0.1),
        ("bayes", "alpha", 0.1),
        ("lm", "loss", "log_loss"),
        ("hybrid", "output_activation", "softmax"),
    ],
)
def test_a_setting_that_a_solver_cannot_honour_is_an_error(blobs, solver, name, value):
    with pytest.raises(CeptronError, match=name):
        MLPClassifier(solver=solver, **{name: value}).fit(*blobs)


@pytest.mark.parametrize("kind", KINDS)
def test_every_solver_saves_continues_and_ignores_the_thread_count(blobs, tmp_path, kind):
    model = MLPClassifier(
        3, solver=kind(), n_init=3, max_iter=20, tol=0, warm_start=True, random_state=0, n_jobs=2
    )
    model.fit(*blobs).save(tmp_path / "m")
    assert clone(model).set_params(n_jobs=1).fit(*blobs).loss_curve_ == model.loss_curve_
    assert load(tmp_path / "m").fit(*blobs).loss_curve_ == model.fit(*blobs).loss_curve_
    assert model.n_iter_ == 40
    assert hasattr(model, "partial_fit") == kind._incremental
