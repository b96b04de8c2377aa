"""`ceptron.compat`, side by side with the installed scikit-learn."""

import inspect
import pickle
import re
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn
from packaging.version import Version
from sklearn import neural_network
from sklearn.utils.estimator_checks import parametrize_with_checks

from ceptron import compat

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
TASKS = ["two", "three", "tags", "number", "numbers", "counts"]


def problem(task, blobs):
    X, y = blobs
    targets = {
        "two": np.where(y == 1, "yes", "no"),
        "three": y * 10,
        "tags": np.column_stack([y == 0, X[:, 4] > 0]) * 1,
        "number": np.sin(X[:, 0]) + X[:, 1],
        "numbers": X[:, :2] * X[:, 3:],
        "counts": np.abs(X[:, 0]).round(),
    }
    name = "MLPClassifier" if task in TASKS[:3] else "MLPRegressor"
    return name, {"loss": "poisson"} if task == "counts" else {}, X, targets[task]


def both(name, use, **settings):
    """Runs `use` on theirs and on ours, and checks that they end alike and warn alike."""
    models, heard = [], []
    for module in (neural_network, compat):
        models.append(
            getattr(module, name)(**{"hidden_layer_sizes": (7, 4), "random_state": 1} | settings)
        )
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            use(models[-1])
        heard.append([(one.category, str(one.message)[:45]) for one in caught])
    assert heard[1] == heard[0]
    theirs, ours = (
        {key: value for key, value in vars(one).items() if re.fullmatch("[a-z].*_", key)}
        for one in models
    )
    assert set(ours) == set(theirs)
    for key, value in theirs.items():
        assert type(ours[key]) is type(value) or isinstance(value, float | np.floating), key
        if key in ("coefs_", "intercepts_"):
            for own, other in zip(ours[key], value, strict=True):
                assert own.dtype == other.dtype
                assert own == pytest.approx(other, abs=2e-3), key
        elif value is not None:
            assert ours[key] == pytest.approx(
                value, **{"rel": 2e-3} if re.search("loss|score", key) else {}
            ), key
    return models


@pytest.mark.parametrize("name", compat.__all__)
def test_the_arguments_are_the_same(name):
    assert inspect.signature(getattr(compat, name)) == inspect.signature(
        getattr(neural_network, name)
    )


@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
def test_training_runs_on_our_kernels(solver, blobs, monkeypatch):
    monkeypatch.delattr(neural_network._multilayer_perceptron.BaseMultilayerPerceptron, "_backprop")
    assert (
        compat.MLPClassifier(solver=solver, learning_rate_init=0.01).fit(*blobs).score(*blobs) > 0.9
    )


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
def test_a_seeded_fit_is_the_same(task, solver, activation, blobs):
    name, loss, X, y = problem(task, blobs)
    both(
        name,
        lambda m: m.fit(X, y),
        solver=solver,
        activation=activation,
        max_iter=5,
        alpha=0.3,
        batch_size=50,
        **loss,
    )


@pytest.mark.parametrize("task", ["two", "three", "numbers"])
@pytest.mark.parametrize(
    "settings",
    [
        {"solver": "sgd", "learning_rate": "invscaling", "power_t": 0.2},
        {"solver": "sgd", "learning_rate": "adaptive", "tol": 0.02, "n_iter_no_change": 2},
        {
            "solver": "sgd",
            "learning_rate": "adaptive",
            "early_stopping": True,
            "n_iter_no_change": 1,
            "tol": 0.01,
        },
        {
            "solver": "sgd",
            "nesterovs_momentum": False,
            "momentum": 0.5,
            "shuffle": False,
            "tol": 0.01,
        },
        {"early_stopping": True, "validation_fraction": 0.3, "n_iter_no_change": 3, "tol": 0.01},
        {"beta_1": 0.5, "beta_2": 0.9, "epsilon": 1e-3, "learning_rate": "adaptive", "tol": 0.02},
        {"batch_size": 1000, "n_iter_no_change": np.inf, "hidden_layer_sizes": ()},
        {"solver": "lbfgs", "max_fun": 4},
        {"solver": "lbfgs", "tol": 0.2},
    ],
    ids=str,
)
def test_schedules_stopping_and_messages_are_the_same(task, settings, blobs, capsys):
    name, _, X, y = problem(task, blobs)
    worded = np.asarray(y).dtype.kind in "UO"
    if worded and settings.get("early_stopping") and Version(sklearn.__version__) < Version("1.9"):
        pytest.skip("scikit-learn's own early stopping fails on classes that are words before 1.9")
    printed = []

    def use(model):
        model.fit(X, y)
        printed.append(re.sub(r"(loss =|score:) .*", "", capsys.readouterr().out))

    both(
        name,
        use,
        **{"activation": "tanh", "learning_rate_init": 0.02, "max_iter": 40, "verbose": True}
        | settings,
    )
    assert printed[1] == printed[0]


@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_partial_fit_warm_start_and_edited_weights_are_the_same(solver, blobs):
    X, y = blobs

    def use(model):
        for part in range(3):
            model.partial_fit(X[part::3], y[part::3], classes=[0, 1, 2])
            model.__dict__ = pickle.loads(pickle.dumps(model)).__dict__
        model.coefs_[0][0] = 0
        model.set_params(warm_start=True, max_iter=2).fit(X, y).partial_fit(X, y)

    both("MLPClassifier", use, solver=solver, learning_rate="invscaling", learning_rate_init=0.05)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@pytest.mark.parametrize(
    "form", [scipy.sparse.csc_matrix, np.float32, np.asfortranarray, pd.DataFrame]
)
def test_inputs_and_weights_are_the_same(solver, form, blobs, rng):
    weights = rng.uniform(0.5, 2, 240)
    both(
        "MLPClassifier",
        lambda m: m.fit(form(blobs[0]), blobs[1], weights),
        solver=solver,
        max_iter=4,
        batch_size=240,
    )


def test_lbfgs_converges_without_a_warning_where_theirs_does(blobs):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        theirs, ours = (
            module.MLPClassifier(
                3, "tanh", solver="lbfgs", alpha=3, max_iter=5000, tol=1e-9, random_state=0
            ).fit(*blobs)
            for module in (neural_network, compat)
        )
    assert ours.loss_ == pytest.approx(theirs.loss_, rel=1e-2)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "settings",
    [
        {"solver": "sgd", "learning_rate_init": 1e9},
        {"early_stopping": True, "validation_fraction": 0.001},
    ],
)
def test_errors_are_the_same(settings, blobs):
    messages = []
    for module in (neural_network, compat):
        with pytest.raises(ValueError) as refusal:
            module.MLPRegressor(**settings).fit(*blobs)
        messages.append(str(refusal.value))
    assert messages[1] == messages[0]


@parametrize_with_checks(
    [compat.MLPClassifier(max_iter=100), compat.MLPRegressor(max_iter=100)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "needs float64 training"
        for kind in ("dense", "sparse")
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)
