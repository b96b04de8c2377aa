"""The default recipe, on simulated tables."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.cross_decomposition import PLSRegression

from ceptron import CeptronWarning, MLPClassifier, MLPRegressor
from ceptron.preprocessing import rows
from ceptron.training.ensemble import plan as planning

AUTO = {"random_state": 0}
FAST = {"effort": "fast", "random_state": 0}


def test_wide_noise_gives_the_priors_and_says_so():
    misses = []
    for rng in map(np.random.default_rng, range(3)):
        with pytest.warns(CeptronWarning, match="no better than guessing"):
            model = MLPClassifier(**AUTO).fit(rng.normal(size=(30, 2000)), np.arange(30) % 3 == 0)
        misses.append(
            np.abs(model.predict_proba(rng.normal(size=(100, 2000)))[:, 1] - 1 / 3).mean()
        )
    assert np.median(misses) < 0.02 and max(misses) < 0.2  # one in six shows a signal by luck


@pytest.mark.parametrize("by", ["groups", "times"])
def test_repeats_of_a_specimen_never_straddle_a_split(rng, monkeypatch, by):
    specimen, seen, plan = np.arange(200) // 5, [], planning.plan_folds
    X, y = (
        rng.normal(size=(40, 8))[specimen] + rng.normal(0, 0.01, (200, 8)),
        rng.integers(0, 2, 40)[specimen],
    )
    assert MLPClassifier(**FAST, split="random").fit(X, y).validation_.value > 0.95
    monkeypatch.setattr(
        planning, "plan_folds", lambda *given: seen.append(plan(*given)) or seen[-1]
    )
    assert MLPClassifier(**FAST).fit(X, y, **{by: specimen}).validation_.value < 0.75
    for fold in seen[0][0]:
        assert not set(specimen[fold.fitted]) & set(specimen[fold.held])


@pytest.mark.parametrize("seed", range(2))
def test_spectra_beat_partial_least_squares(seed):
    rng, axis = np.random.default_rng(seed), np.linspace(0, 1, 100)
    amounts = rng.uniform(size=(450, 4))
    peaks = np.exp(-(((axis - rng.uniform(0.2, 0.8, (4, 1))) / 0.15) ** 2))
    baseline = rng.normal(size=(450, 2)) @ [np.ones(100), axis]
    X = (
        rng.normal(1, 0.03, (450, 1)) * (amounts @ peaks)
        + baseline
        + rng.normal(0, 0.002, (450, 100))
    )
    y = amounts[:, 0] ** 2 + amounts[:, 0] * amounts[:, 1] + np.sin(4 * amounts[:, 2]) / 3
    peer = max(PLSRegression(k).fit(X[:150], y[:150]).score(X[150:], y[150:]) for k in range(2, 15))
    assert 1 - MLPRegressor(**AUTO).fit(X[:150], y[:150]).score(X[150:], y[150:]) < 0.8 * (1 - peer)


@pytest.mark.parametrize(("rows", "columns"), [(20, 1), (20, 300), (600, 1), (300, 1500)])
def test_it_learns_tables_of_any_shape(rng, rows, columns):
    level = rng.normal(size=rows + 200)
    X = level[:, None] + rng.normal(0, 0.05, (rows + 200, columns))
    assert (
        MLPRegressor(random_state=0).fit(X[:rows], level[:rows]).score(X[rows:], level[rows:]) > 0.9
    )


def test_the_ensemble_is_the_weighted_sum_of_its_members(blobs):
    model = MLPClassifier(random_state=0).fit(*blobs)
    shares = [
        kind["share"] / kind["members"]
        for kind in model.settings_["members"]
        for _ in range(kind["members"])
    ]
    logs = [
        share * np.log(member.predict_proba(blobs[0]))
        for share, member in zip(shares, model.members_, strict=True)
    ]
    assert_allclose(model.raw_outputs(blobs[0]), softmax(sum(logs), axis=1), atol=0.005)
    assert model.members_[0].hidden_activations(blobs[0]).shape[1] == len(
        model.members_[0].coefs_[-1]
    )
    for ask in (lambda: model.coefs_, lambda: model.hidden_activations(blobs[0])):
        with pytest.raises(AttributeError, match="members_"):
            ask()


@pytest.mark.parametrize("solver", ["auto", "adam"])
@pytest.mark.parametrize("count", [1, 2, 7])
def test_the_users_settings_are_obeyed(blobs, solver, count):
    told = {
        "activation": "tanh",
        "max_iter": 7,
        "n_members": count,
        "solver": solver,
        "random_state": 0,
    }
    members = MLPClassifier((9, 4), **told).fit(*blobs).members_
    assert len({member.coefs_[1].tobytes() for member in members}) == len(members) == count
    assert {(member.coefs_[1].shape, member.n_iter_) for member in members} == {((9, 4), 7)}


@pytest.mark.parametrize(
    "change",
    [
        {"alpha": 3},
        {"dropout": 0.5},
        {"batch_size": 7},
        {"learning_rate_init": 0.1},
        {"calibration": False},
        {"preprocessing": "range"},
        {"validation_fraction": 0.4},
        {"n_init": 6},
        {"tol": 0.5},
        {"effort": "fast"},
        {"loss": "squared_error"},
    ],
)
def test_no_setting_is_ignored(blobs, change):
    plain, changed = (
        MLPClassifier(n_members=2, random_state=0, **c).fit(*blobs).predict_proba(blobs[0])
        for c in ({}, change)
    )
    assert not np.array_equal(plain, changed)


def test_encoding_afresh_for_each_epoch_gives_the_same_model(blobs, monkeypatch):
    X, y = blobs[0], blobs[0][:, :2] ** 2  # two teams of targets
    model = MLPRegressor(effort="fast", random_state=0)
    expected = model.fit(X, y).predict(X)
    monkeypatch.setattr(rows, "STORED_CELLS", 0)
    assert_array_equal(model.fit(X, y).predict(X), expected)


@pytest.mark.parametrize("ordered", [False, True])
def test_an_exhausted_time_limit_still_gives_a_validated_model(blobs, ordered):
    with pytest.warns(CeptronWarning, match="time_limit"):
        model = MLPClassifier(time_limit=1e-6, random_state=0).fit(
            *blobs, times=np.arange(240) if ordered else None
        )
    assert (model.stop_reason_, model.n_iter_, len(model.members_)) == ("time_limit", 1, 1)
    assert model.predict_set(blobs[0]).shape == (240, 3)
