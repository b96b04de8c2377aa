import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_classifiers_train,
    check_fit2d_1feature,
    check_fit2d_1sample,
    check_fit_idempotent,
    check_regressors_train,
    parametrize_with_checks,
)
from twin import EXEMPT

from ceptron import MLPClassifier, MLPRegressor
from ceptron.data import shuffling
from ceptron.evaluation import splits
from ceptron.model import predict
from ceptron.solvers import SGD, Adam

QUICK = {"solver": "adam", "learning_rate_init": 0.01, "max_iter": 40, "tol": 0, "random_state": 0}


# The checks fit hundreds of models. Two members take the same path as the default's dozens.
@parametrize_with_checks(
    [
        estimator(**settings)
        for settings in ({"n_members": 2}, QUICK)
        for estimator in (MLPClassifier, MLPRegressor)
    ],
    expected_failed_checks=lambda _: EXEMPT,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [MLPClassifier, MLPRegressor])
def test_the_default_passes_the_checks_that_the_number_of_members_can_affect(estimator):
    """Those of its accuracy, and of tables too small for its folds."""
    checks = [
        check_classifiers_train if estimator is MLPClassifier else check_regressors_train,
        check_fit2d_1feature,
        check_fit2d_1sample,
        check_fit_idempotent,
    ]
    for check in checks:
        check(estimator.__name__, estimator(random_state=0))


def test_pipeline_search_clone_and_pickle(blobs):
    pipeline = make_pipeline(
        StandardScaler(), MLPClassifier(8, solver=SGD(), max_iter=30, random_state=0)
    )
    search = GridSearchCV(pipeline, {"mlpclassifier__solver__momentum": [0.0, 0.9]}, cv=2).fit(
        *blobs
    )
    assert search.best_params_ == {"mlpclassifier__solver__momentum": 0.9}
    best = search.best_estimator_
    for twin in (pickle.loads(pickle.dumps(best)), clone(best).fit(*blobs)):
        assert_array_equal(twin.predict_proba(blobs[0]), best.predict_proba(blobs[0]))


def test_a_search_with_routing_passes_groups_to_the_inner_split(blobs, monkeypatch):
    seen, hold_out = [], splits.hold_out
    monkeypatch.setattr(
        splits,
        "hold_out",
        lambda data, *rest: seen.append(data.all_groups) or hold_out(data, *rest),
    )
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(
            MLPClassifier(early_stopping=True, **QUICK), {"alpha": [0]}, cv=GroupKFold(2)
        )
        search.fit(*blobs, groups=np.arange(240) // 5)
    assert len(seen) == 3
    assert all(groups is not None for groups in seen)


def test_every_container_gives_the_same_model(mixed):
    X, y = mixed.drop("odor", "level"), mixed["odor"]
    expected = MLPClassifier(**QUICK).fit(X, y).predict_proba(X)
    assert np.mean(expected.argmax(1) == (y == "smoke").to_numpy()) > 0.9
    nullable = X.to_pandas().convert_dtypes().astype({"site": "category"})
    for other in (
        X.to_pandas(),
        nullable,
        X.to_arrow(),
        X.rows(),
        np.array(X.rows(), object),
        X.cast(str),
    ):
        assert_allclose(
            MLPClassifier(**QUICK).fit(other, y.to_list()).predict_proba(other), expected, atol=1e-5
        )


def test_sparse_rows_are_encoded_in_blocks(blobs, monkeypatch):
    X, y = blobs
    options = QUICK | {"batch_size": 240}
    expected = MLPClassifier(**options).fit(X, y).predict_proba(X)
    monkeypatch.setattr(shuffling, "BLOCK_CELLS", 50)
    assert_allclose(
        MLPClassifier(**options).fit(sparse.csc_array(X), y).predict_proba(X), expected, atol=1e-4
    )


def test_dates_carry_their_weekly_cycle(rng):
    X = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=400, tz="Europe/Paris")})
    y = X["when"].dt.day_of_week >= 5
    assert MLPClassifier(**QUICK).fit(X[:350], y[:350]).score(X[350:], y[350:]) > 0.95


@pytest.mark.parametrize("options", [{"effort": "fast", "random_state": 0}, QUICK])
def test_several_labels_and_several_numbers(blobs, options):
    X = blobs[0]
    tagger = MLPClassifier(**options).fit(X, X[:, :3] > 1)
    assert tagger.predict(X).dtype == bool
    assert np.mean(tagger.predict(X) == (X[:, :3] > 1)) > 0.95
    Y = X[:, :2] * [1e3, 1e-3]
    assert sklearn.metrics.r2_score(Y, MLPRegressor(**options).fit(X, Y).predict(X)) > 0.95


def test_weights_reproduce_the_outputs_by_hand(blobs):
    X, y = blobs
    model = MLPClassifier((6, 4), activation=["tanh", "relu"], **QUICK).fit(X, y)
    first = np.tanh(StandardScaler().fit_transform(X) @ model.coefs_[0] + model.intercepts_[0])
    second = np.maximum(first @ model.coefs_[1] + model.intercepts_[1], 0)
    powers = np.exp(second @ model.coefs_[2] + model.intercepts_[2])
    assert_allclose(model.hidden_activations(X, 0), first, atol=1e-9)
    assert_allclose(model.hidden_activations(X), second, atol=1e-9)
    assert_allclose(model.raw_outputs(X), powers / powers.sum(1, keepdims=True), atol=1e-9)


def test_large_predictions_on_the_kernels_agree_with_small_ones(mixed, monkeypatch):
    model = MLPRegressor(effort="fast", random_state=0).fit(mixed.drop("level"), mixed["level"])
    small = model.predict(mixed)
    monkeypatch.setattr(predict, "KERNEL_ROWS", 1)
    assert_allclose(model.predict(mixed), small, atol=1e-4)


def test_adam_follows_scikit_learn_step_for_step(blobs):
    from sklearn.neural_network import MLPClassifier as Peer

    peer = Peer((7,), alpha=0.5, batch_size=50, shuffle=False, random_state=0).partial_fit(
        *blobs, classes=[0, 1, 2]
    )
    start = {
        "coef_init": [w.copy() for w in peer.coefs_],
        "intercept_init": [b.copy() for b in peer.intercepts_],
    }
    del peer._optimizer
    for _ in range(5):
        peer.partial_fit(*blobs)
    ours = MLPClassifier(
        solver=Adam(shuffle=False), alpha=0.5, batch_size=50, max_iter=5, tol=0, preprocessing=None
    )
    assert_allclose(ours.fit(*blobs, **start).loss_curve_, peer.loss_curve_[1:], rtol=1e-5)
    assert_allclose(ours.coefs_[0], peer.coefs_[0], atol=1e-5)


def test_early_stopping_restores_the_best_epoch(rng):
    X, y = rng.normal(size=(120, 20)), rng.integers(0, 2, 120)
    model = MLPClassifier(early_stopping=True, **QUICK).fit(
        X[:60], y[:60], X_val=X[60:], y_val=y[60:]
    )
    assert model.stop_reason_ == "early_stopping"
    loss = sklearn.metrics.log_loss(y[60:], model.predict_proba(X[60:]))
    assert loss == pytest.approx(min(model.history_["validation_loss"]), rel=1e-4)
