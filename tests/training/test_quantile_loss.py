"""The quantile loss against known quantiles. Its gradient is checked with the kernels."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import mean_pinball_loss

from ceptron import CeptronError, MLPClassifier, MLPRegressor, distill, load
from ceptron.selection import cross_validate, select_model
from ceptron.solvers.adam import Adam

NAMED = {"hidden_layer_sizes": 12, "activation": "tanh", "random_state": 0}


def simulated(rng, n, level):
    """x, y and y's true quantile. The noise is skewed, and grows with x."""
    x = rng.uniform(0, 3, (n, 2))
    center, spread = np.sin(2 * x[:, 0]), 0.2 + 0.3 * x[:, 1]
    return x, center + spread * rng.exponential(size=n), center + spread * stats.expon.ppf(level)


def quantile_model(level, **settings):
    return MLPRegressor(loss="quantile", quantile=level, **{"random_state": 0} | settings)


@pytest.mark.parametrize("level", [0.1, 0.5, 0.9])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"solver": Adam(schedule="cosine"), "learning_rate_init": 0.03, "tol": 0, **NAMED},
        {"solver": "lbfgs", **NAMED},
    ],
    ids=["auto", "adam", "lbfgs"],
)
def test_it_finds_the_true_conditional_quantile(level, settings, rng):
    (x, y, _), (new_x, new_y, truth) = simulated(rng, 2000, level), simulated(rng, 10_000, level)
    predicted = quantile_model(level, **settings).fit(x, y).predict(new_x)
    assert np.mean(new_y <= predicted) == pytest.approx(level, abs=0.03)
    ours, best = (mean_pinball_loss(new_y, own, alpha=level) for own in (predicted, truth))
    assert ours < 1.08 * best


@pytest.mark.parametrize("bounds", [None, (None, 30)])
def test_noisy_columns_do_not_pull_the_ensemble_towards_the_median(bounds, rng):
    X = rng.normal(size=(6000, 15))
    y = X[:, 0] + rng.normal(size=6000)
    model = quantile_model(0.9, bounds=bounds, n_members=8, hidden_layer_sizes=32).fit(
        X[:1500], y[:1500]
    )
    assert np.mean(y[1500:] <= model.predict(X[1500:])) == pytest.approx(0.9, abs=0.025)


@pytest.mark.parametrize("bounds", [None, (-5, None), (None, 30), (-5, 30)])
def test_without_inputs_it_is_the_weighted_quantile_within_any_bounds(bounds, rng):
    y, weights = rng.exponential(size=(500, 2)) * [1, 2], rng.integers(0, 4, 500)
    y[:100, 1] = np.nan
    model = quantile_model(0.8, solver="lbfgs", hidden_layer_sizes=(), bounds=bounds, tol=1e-7)
    [predicted] = model.fit(np.zeros((500, 1)), y, weights).predict([[0]])
    low, high = np.nanquantile(y.repeat(weights, axis=0), [0.79, 0.81], axis=0)
    assert (low <= predicted).all()
    assert (predicted <= high).all()


def test_it_is_scored_by_its_own_loss(rng):
    (x, y, _), (new_x, new_y, _) = simulated(rng, 300, 0.9), simulated(rng, 200, 0.9)
    model = quantile_model(0.9, n_members=1).fit(x, y, X_val=new_x, y_val=new_y)
    score, predicted = model.validation_, model.predict(new_x)
    constant = np.full(200, np.quantile(y, 0.9, method="inverted_cdf"))
    assert score.value == pytest.approx(mean_pinball_loss(new_y, predicted, alpha=0.9), rel=1e-5)
    assert score.guess == pytest.approx(mean_pinball_loss(new_y, constant, alpha=0.9))
    assert score.details["share_below"] == pytest.approx(np.mean(new_y <= predicted), abs=0.006)
    assert score.low < score.value < score.high
    assert "pinball loss" in repr(score)
    assert not model.notices_


def test_selection_judges_it_by_its_own_loss(rng):
    x, y, _ = simulated(rng, 300, 0.9)
    model = quantile_model(0.9, solver="lbfgs", hidden_layer_sizes=3, max_iter=30)
    result = cross_validate(model, x, y)
    assert result.error_name == "pinball loss"
    assert result.error == pytest.approx(mean_pinball_loss(y, result.predictions, alpha=0.9))
    assert select_model(model, x, y, [(), 3]).score.metric == "pinball_loss"
    with pytest.raises(CeptronError, match="cannot be compared"):
        select_model(model, x, y, {"quantile": [0.5, 0.9]})


def test_it_stays_a_quantile_when_saved_distilled_and_adapted(rng, tmp_path):
    (x, y, _), (new_x, new_y, _) = simulated(rng, 1000, 0.85), simulated(rng, 3000, 0.85)
    quantile_model(0.85, n_members=4).fit(x, y).save(tmp_path / "m")
    student = distill(load(tmp_path / "m"), x, 2000)
    assert student.distillation_.metric == "pinball loss"
    assert np.mean(new_y <= student.predict(new_x)) == pytest.approx(0.85, abs=0.05)
    student.adapt(x[:400], y[:400] + 1)
    assert np.mean(new_y + 1 <= student.predict(new_x)) == pytest.approx(0.85, abs=0.06)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (quantile_model(0), "above 0 and below 1"),
        (quantile_model(90), "above 0 and below 1"),
        (quantile_model("0.9"), "above 0 and below 1"),
        (quantile_model(0.9, solver="lm"), "lbfgs"),
        (quantile_model(0.9, solver="hybrid"), "lbfgs"),
        (MLPRegressor(quantile=0.9), "no effect without loss='quantile'"),
        (MLPClassifier(loss="quantile"), "regression only"),
    ],
)
def test_what_cannot_be_honoured_is_refused(model, words, blobs):
    with pytest.raises(CeptronError, match=words):
        model.fit(*blobs)


@pytest.mark.parametrize("solver", ["auto", "adam"])
def test_the_level_cannot_change_in_further_training(solver, blobs):
    model = quantile_model(0.9, solver=solver, max_iter=2, n_members=1, warm_start=True)
    assert model.fit(*blobs).fit(*blobs).settings_["quantile"] == 0.9
    with pytest.raises(CeptronError, match="quantile cannot change"):
        model.set_params(quantile=0.5).fit(*blobs)


@pytest.mark.usefixtures("unrendered")
def test_the_commands(run, rng):
    x, y, _ = simulated(rng, 400, 0.9)
    pl.DataFrame(x).with_columns(y=y).write_csv("t.csv")
    printed = run(
        "train t.csv --loss quantile --quantile 0.9 --seed 0 --effort fast --out m --report r.html"
    ).stdout
    assert "pinball loss" in printed
    assert "No problem found" in printed
    assert run("evaluate m t.csv --json")["score"]["share_below"] == pytest.approx(0.9, abs=0.05)
