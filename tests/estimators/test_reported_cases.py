"""Situations that users of other MLP tools report, each with its right outcome.

All but iris are simulated.
"""

import contextlib
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, load
from ceptron.training.callbacks import Observer

PLAIN = {"solver": "adam", "learning_rate_init": 0.01, "max_iter": 100, "tol": 0, "random_state": 0}
AUTO = {"effort": "fast", "random_state": 0}
both = pytest.mark.parametrize("options", [AUTO, PLAIN], ids=["auto", "plain"])


@contextlib.contextmanager
def one_warning(pattern):
    with pytest.warns(CeptronWarning, match=pattern) as caught:
        yield
    assert len(caught) == 1


@both
@pytest.mark.parametrize("weights", ["balanced", {"rare": 19}])
def test_class_weights_raise_the_recall_of_a_rare_class(rng, options, weights):
    rare = np.arange(1200) % 20 == 0
    X, y = rng.normal(1.2 * rare[:, None], size=(1200, 2)), np.where(rare, "rare", "usual")
    plain, weighed = (
        np.mean(
            MLPClassifier(class_weight=w, **options)
            .fit(X[:600], y[:600])
            .predict(X[600:][rare[600:]])
            == "rare"
        )
        for w in (None, weights)
    )
    assert weighed > plain + 0.2
    with pytest.raises(CeptronError, match="'rear'"):
        MLPClassifier(class_weight={"rear": 2}, **options).fit(X, y)


@pytest.mark.parametrize("kind", [MLPClassifier, MLPRegressor])
@pytest.mark.parametrize("preprocessing", ["standard", "robust", "range", "whiten"])
def test_weight_two_is_a_repeated_row(blobs, kind, preprocessing):
    (X, y), counts = blobs, 1 + (np.arange(240) % 4 == 0)
    model = kind(
        5,
        activation="tanh",
        batch_size="full",
        preprocessing=preprocessing,
        **PLAIN | {"max_iter": 30},
    )
    weighed = model.fit(X, y, counts).raw_outputs(X)
    assert_allclose(
        weighed, model.fit(X.repeat(counts, 0), y.repeat(counts)).raw_outputs(X), atol=1e-4
    )


@pytest.mark.parametrize("options", [AUTO, PLAIN | {"early_stopping": True}])
def test_a_row_of_weight_zero_affects_nothing(blobs, options):
    X, y = blobs
    expected = MLPRegressor(**options).fit(X, y, np.ones(240)).predict(X)
    spoiled = np.vstack([X, np.full(5, 1e9)]), np.append(y, 1e9), np.append(np.ones(240), 0)
    assert_allclose(MLPRegressor(**options).fit(*spoiled).predict(X), expected, atol=1e-4)


@both
@pytest.mark.parametrize("dress", [np.array, pl.Series, pd.Series, pd.Categorical, list])
@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (-1, 7)])
def test_early_stopping_learns_a_sign_and_returns_the_labels(rng, options, dress, labels):
    X = rng.normal(size=(150, 3))
    y = [labels[int(positive)] for positive in X[:, 0] > 0]
    model = MLPClassifier(early_stopping=True, **options).fit(X, dress(y))
    assert np.mean(model.predict(X) == np.array(y)) > 0.9
    assert [(label, type(label)) for label in model.classes_.tolist()] == [
        (label, type(label)) for label in labels
    ]
    assert (
        len(model.history_["train_loss"]) == len(model.history_["validation_loss"]) == model.n_iter_
    )


def test_early_stopping_at_adams_defaults_does_not_give_up(rng):
    X = rng.normal(size=(150, 3))
    assert (
        MLPClassifier(solver="adam", early_stopping=True, random_state=0)
        .fit(X, X[:, 0] > 0)
        .score(X, X[:, 0] > 0)
        > 0.9
    )


def test_training_and_validation_loss_share_a_scale(blobs):
    model = MLPRegressor(alpha=5, **PLAIN | {"learning_rate_init": 1e-7}).fit(
        *blobs, X_val=blobs[0], y_val=blobs[1]
    )
    assert_allclose(model.history_["train_loss"], model.history_["validation_loss"], rtol=1e-3)


def test_the_default_ensemble_names_a_rate_that_diverges(blobs):
    with pytest.raises(CeptronError, match=r"diverged.*1000"):
        MLPRegressor(learning_rate_init=1e3, **AUTO).fit(*blobs)


@pytest.mark.parametrize("solver", ["adam", "sgd", "backprop"])
def test_two_warm_fits_are_one_long_fit(blobs, solver):
    options = {"solver": solver, "dropout": 0.1, "batch_size": 32, "random_state": 0}
    twice = MLPClassifier(max_iter=3, warm_start=True, **options).fit(*blobs).fit(*blobs)
    assert_array_equal(twice.coefs_[0], MLPClassifier(max_iter=6, **options).fit(*blobs).coefs_[0])


@both
@pytest.mark.parametrize("fitted_first", [False, True])
def test_a_save_between_partial_fits_changes_nothing(blobs, tmp_path, options, fitted_first):
    (X, y), model = blobs, MLPClassifier(**options | {"effort": "balanced"})
    (model.fit(X, y) if fitted_first else model).partial_fit(
        X[y < 2], y[y < 2], classes=[0, 1, 2]
    ).save(tmp_path / "m")
    before = model.predict_proba(X)
    assert before.shape == (240, 3)
    assert_array_equal(
        load(tmp_path / "m").partial_fit(X, y).predict_proba(X),
        model.partial_fit(X, y).predict_proba(X),
    )
    assert not np.array_equal(before, model.predict_proba(X))


@both
def test_seeded_fits_ignore_global_randomness_and_threads(blobs, options):
    first = MLPClassifier(n_jobs=1, **options).fit(*blobs).predict_proba(blobs[0])
    np.random.random(5)  # noqa: NPY002
    state = repr(np.random.get_state())  # noqa: NPY002
    assert_array_equal(
        MLPClassifier(n_jobs=2, **options).fit(*blobs).predict_proba(blobs[0]), first
    )
    MLPClassifier(**options | {"random_state": None}).fit(*blobs)
    assert repr(np.random.get_state()) == state  # noqa: NPY002


@both
def test_ctrl_c_stops_a_search_and_leaves_no_model(blobs, monkeypatch, options):
    def interrupt(self, number, *_):
        if number == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Observer, "epoch", interrupt)
    model = MLPClassifier(n_jobs=2, **options)
    for searcher in (GridSearchCV(model, {"alpha": [0, 1]}), model):
        with pytest.raises(KeyboardInterrupt):
            searcher.fit(*blobs)
    assert not hasattr(model, "classes_")


@both
def test_hubers_loss_shrugs_off_outliers(rng, options):
    x = rng.uniform(-1, 1, (400, 1))
    y = 2 * x[:, 0] + rng.normal(0, 0.05, 400) + 50 * (np.arange(400) % 20 == 0)
    squared, huber = (
        np.abs(MLPRegressor(loss=loss, **options).fit(x, y).predict(x) - 2 * x[:, 0]).mean()
        for loss in ("squared_error", "huber")
    )
    assert huber < squared / 8


def test_defaults_on_iris_are_silent(capsys):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = MLPClassifier(random_state=0).fit(*load_iris(return_X_y=True))
        model.predict(load_iris().data)
    assert model.validation_.value > 0.9
    assert capsys.readouterr() == ("", "")


def test_the_last_row_of_a_short_batch_is_used(rng):
    X, y = rng.normal(size=(33, 2)), rng.normal(size=33)
    model = MLPRegressor(32, batch_size=32, preprocessing=None, **PLAIN | {"max_iter": 1})
    reference = model.fit(X, y).coefs_[0]
    assert reference.shape == (2, 32)
    for row in range(33):
        assert not np.array_equal(model.fit(X, y + 5 * (np.arange(33) == row)).coefs_[0], reference)


@both
@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_constant_columns_offsets_and_units_cost_nothing(rng, options, unit):
    z = rng.uniform(size=(400, 2))
    X, y = (
        np.column_stack([1.7e9 + 10 * z[:, 0], z[:, 1], np.full(400, 1e4)]),
        unit * (z[:, 0] + z[:, 1] ** 2),
    )
    assert MLPRegressor(**options).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.99


@both
def test_blanks_are_filled_with_a_notice(mixed, options):
    X = mixed.drop("odor", "level").with_columns(nothing=pl.lit(None, pl.Float64))
    model = MLPClassifier(**options).fit(X, mixed["odor"])
    assert "'nothing'" in model.notices_[0]
    assert "'damp'" in model.notices_[1]
    for column in ("volts", "site", "day", "heated"):
        with one_warning(column):
            assert np.isfinite(
                model.predict_proba(X.with_columns(pl.lit(None).alias(column)))
            ).all()


@pytest.mark.parametrize("cell", [np.inf, -np.inf, "OVER", "0.1 or so", "1e999"])
@pytest.mark.parametrize("fitted", [False, True])
def test_a_bad_cell_is_named(blobs, cell, fitted):
    good = pd.DataFrame(blobs[0], columns=list("abcde"))
    bad, model = good.astype(object), MLPClassifier(**PLAIN)
    bad.loc[6, "c"] = cell
    with pytest.raises(CeptronError, match="Row 7 of column 'c'"):
        model.fit(good, blobs[1]).predict(bad) if fitted else model.fit(bad, blobs[1])


@both
def test_surprises_at_prediction(mixed, options):
    X = mixed.drop("odor", "level")
    model = MLPRegressor(**options).fit(X, mixed["level"])
    assert_array_equal(model.predict(mixed[:, ::-1]), model.predict(X))
    with pytest.raises(CeptronError, match="'volts'"):
        model.predict(X.drop("volts"))
    with one_warning("'site'.*'attic'"):
        assert np.isfinite(model.predict(X.with_columns(site=pl.lit("attic")))).all()
    with one_warning("'volts'.*unit"):
        model.predict(X.with_columns(pl.col("volts") * 1000))


@both
def test_awkward_labels(blobs, options):
    X, y = blobs[0], ["abc"[k] for k in blobs[1]]
    with pytest.raises(CeptronError, match="only one class"):
        MLPClassifier(**options).fit(X, ["a"] * 240)
    model = MLPClassifier(**options).fit(X, ["a", None, "", "lone", *y[4:]])
    assert model.classes_.tolist() == ["a", "b", "c", "lone"]
    assert "2 rows with a blank target" in model.notices_[0]
    assert "'lone'" in model.notices_[1]


@pytest.mark.parametrize(
    "options", [AUTO, PLAIN, *({"solver": name, "random_state": 0} for name in ("lm", "hybrid"))]
)
def test_unmeasured_targets_leave_the_rest_in_use(rng, options):
    X = rng.normal(size=(300, 3))
    Y = np.where(np.arange(300)[:, None] % 3 == np.arange(3), np.nan, X + 5)  # no row is complete
    with pytest.warns(CeptronWarning, match="300 blank cells"):
        assert MLPRegressor(**options).fit(X, Y).score(X, X + 5) > 0.97
