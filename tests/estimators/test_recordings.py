"""Recordings in Python, on a simulated nose."""

import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, load
from ceptron.datasets.nose import ODORS, Nose

THREE = ("coffee", "smoke", "vinegar")
SMALL = {"n_members": 3, "random_state": 0}


@pytest.fixture(scope="module")
def sniffed():
    nose = Nose(4)
    return nose.sniffs(THREE * 8), np.array(THREE * 8), nose.sniffs(THREE * 8)


@pytest.fixture(scope="module")
def fitted(sniffed):
    return MLPClassifier(random_state=0).fit(*sniffed[:2])


def test_the_default_tells_odors_and_counts_recordings(fitted, sniffed):
    _, y, new = sniffed
    assert fitted.score(new, y) > 0.9
    assert fitted.feature_names_in_.tolist() == ["gas1", "gas2", "gas3", "gas4"]
    assert fitted.validation_.rows == 24
    assert "24 recordings" in str(fitted.validation_)
    assert sum(fitted.settings_["features"].values()) == pytest.approx(1, abs=0.01)


def test_concentrations():
    nose, strengths = Nose(4), np.random.default_rng(0).uniform(0.3, 1.5, 70)
    X = [nose.sniff("smoke", strength) for strength in strengths]
    model = MLPRegressor(random_state=0).fit(X[:40], strengths[:40])
    assert model.score(X[40:], strengths[40:]) > 0.9
    low, high = model.predict_interval(X[40:]).T
    assert np.mean((low <= strengths[40:]) & (strengths[40:] <= high)) > 0.7


def test_the_features_are_chosen_by_what_tells_the_classes_apart(rng):
    """Here only the order of events does: the levels and their ranges are alike."""
    y, bump = np.arange(40) % 2, np.exp(-np.square(np.linspace(-2, 6, 48)))[:, None]
    X = [
        rng.normal(0, 30, 3)
        + rng.lognormal(0, 1, 3) * bump[:: 1 - 2 * late]
        + rng.normal(0, 0.02, (48, 3))
        for late in y
    ]
    model = MLPClassifier(random_state=0).fit(X[:20], y[:20])
    assert model.score(X[20:], y[20:]) == 1
    assert model.settings_["features"].get("levels", 0) < 0.1


@pytest.mark.parametrize("form", ["polars", "pandas", "arrays", "cube", "lists"])
def test_every_form_works_in_cross_validation(form, sniffed):
    X, y, _ = sniffed
    arrays = [one.drop("millis").to_numpy() for one in X]
    X = {
        "polars": X,
        "pandas": [one.to_pandas() for one in X],
        "arrays": arrays,
        "cube": np.array([one[:100] for one in arrays]),
        "lists": [one.tolist() for one in arrays],
    }[form]
    assert cross_val_score(MLPClassifier(**SMALL), X, y, cv=2, error_score="raise").mean() > 0.8


def test_the_window_can_be_searched(sniffed):
    X, y, new = sniffed
    search = GridSearchCV(MLPClassifier(**SMALL), {"window": [None, 60]}, cv=2, error_score="raise")
    assert search.fit(X, y).score(new, y) > 0.8


def test_windows_of_one_recording_never_vouch_for_each_other(rng):
    """Each recording has levels of its own and a label by chance, so a leak would score 100%."""
    X = [rng.normal(0, 5, 4) + rng.normal(0, 0.1, (60, 4)) for _ in range(40)]
    for settings in (SMALL, {"solver": "lbfgs", "calibration": True, "random_state": 0}):
        score = MLPClassifier(window=10, step=2, **settings).fit(X, np.arange(40) % 2).validation_
        assert score.value < 0.8
        assert score.high - score.low > 0.15  # as of 40 recordings, and not 1,040 windows


def test_a_new_odor_a_stub_and_a_dead_sensor_are_unusual():
    nose = Nose()
    model = MLPClassifier(random_state=0).fit(nose.sniffs(ODORS * 10), ODORS * 10)
    known = nose.sniffs(ODORS * 10)
    assert model.unusual(known).mean() < 0.15
    assert model.unusual(nose.sniffs(["garlic", "mint", "petrol"] * 5)).mean() > 0.7
    assert model.unusual([known[0][:30], known[0].with_columns(gas2=np.nan)]).all()


def test_columns_are_matched_by_name_and_the_model_is_saved_whole(fitted, sniffed, tmp_path):
    new = sniffed[2]
    fitted.save(tmp_path / "m")
    shuffled = [one[::, ::-1].rename(str.upper).with_columns(note=pl.lit("x")) for one in new]
    for model in (load(tmp_path / "m"), pickle.loads(pickle.dumps(fitted))):
        assert (model.predict_proba(shuffled) == fitted.predict_proba(new)).all()


def test_without_its_clock_a_recording_is_taken_at_the_training_rate(fitted, sniffed):
    _, y, new = sniffed
    with pytest.warns(CeptronWarning, match="no column 'millis'"):
        assert fitted.score([one.drop("millis") for one in new], y) > 0.9


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda one: one.drop("gas2"), "recording 2: .*lacks: 'gas2'"),
        (lambda one: one[:0], "recording 2: It has no readings"),
        (lambda one: one.reverse(), "recording 2: 'millis' goes back"),
        (lambda one: one.with_columns(pl.col("millis") / 1000), "recording 2: .*same unit"),
        (lambda one: one.with_columns(gas1=1e60), "recording 2: .*beyond"),
    ],
)
def test_a_faulty_recording_is_named(spoil, message, fitted, sniffed):
    first, second, *_ = sniffed[2]
    with pytest.raises(CeptronError, match=message):
        fitted.predict([first, spoil(second)])


def test_rows_and_recordings_are_not_mistaken_for_each_other(fitted, sniffed, blobs):
    X, y, _ = sniffed
    with pytest.raises(CeptronError, match=r"pass \[X\]"):
        fitted.predict(X[0])
    with pytest.raises(CeptronError, match="trained on rows"):
        MLPClassifier(3, solver="lbfgs").fit(*blobs).predict(X)
    with pytest.raises(CeptronError, match="One table is one log"):
        MLPClassifier(window=5, step=2).fit(*blobs)
    with pytest.raises(CeptronError, match="24 recordings and y has 23"):
        MLPClassifier().fit(X, y[1:])
