"""Duplicates, replicates and serial correlation, which flatter a score. All data is simulated."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

from ceptron import CeptronWarning, MLPClassifier, MLPRegressor, selection
from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.data.table import Table
from ceptron.evaluation import splits
from ceptron.leakage import without_leaks
from ceptron.leakage.duplicates import first_duplicates

pytestmark = pytest.mark.usefixtures("unrendered")
QUICK = {"n_members": 5, "random_state": 0}
NAMED = {"solver": "lbfgs", "hidden_layer_sizes": 30, "calibration": True, "random_state": 0}
DRAWS = {
    "reals": lambda rng: rng.normal(size=(200, 8)),
    "whole numbers": lambda rng: rng.integers(0, 5, (200, 6)),
    "few columns": lambda rng: rng.integers(0, 10, (200, 3)),
    "blanks": lambda rng: np.where(rng.random((200, 8)) < 0.2, np.nan, rng.normal(size=(200, 8))),
}


def kinds(model):
    return {notice.code for notice in model._model.record.notices}


def coin_flips(rng, draw="reals", times=3):
    order = rng.permutation(200 * times) // times
    return DRAWS[draw](rng)[order], rng.integers(0, 2, 200)[order]


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("settings", [QUICK, NAMED], ids=["ensemble", "named"])
def test_copied_coin_flips_score_as_coin_flips(draw, settings, rng):
    with pytest.warns(CeptronWarning, match="rows are copies"):
        score = MLPClassifier(**settings).fit(*coin_flips(rng, draw)).validation_
    assert score.value < 0.62
    assert score.high - score.low > 0.12  # that of 200 rows, and not of 600


def test_copies_stay_together_in_selection_too(rng):
    with pytest.warns(CeptronWarning, match="rows are copies"):
        found = selection.cross_validate(MLPClassifier(30, solver="lbfgs"), *coin_flips(rng))
    assert found.score.value < 0.62


@pytest.mark.parametrize("seed", range(12))
def test_no_split_parts_copies_whatever_else_it_honours(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(60, 1500))
    source = np.append(np.arange(n), rng.integers(n, size=n // 10))
    groups = rng.integers(n // 2, size=len(source)) if seed % 3 == 1 else None
    times = rng.permutation(len(source)) if seed % 3 == 2 else None
    raw = RawRows(rng.normal(size=(n, 3))[source], source % 3, None, groups, times)
    data = without_leaks(learn_dataset(raw, classify=True))
    for fitted, held in [*splits.folds(data, 4, seed), splits.hold_out(data, 0.2, seed)]:
        assert len(held) > len(source) / 25
        assert not set(source[fitted]) & set(source[held])
        assert groups is None or not set(groups[fitted]) & set(groups[held])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.integers(0, 2, (800, 4)),
        lambda rng: rng.integers(0, 2, (800, 9)),
        lambda rng: rng.integers(18, 80, (800, 1)),
        lambda rng: rng.integers(0, 6, (300, 4)),
        lambda rng: np.eye(40)[rng.integers(40, size=800)],
        lambda rng: np.tile(np.indices((3, 3, 3)).reshape(3, -1).T, (3, 1)),
        lambda rng: rng.normal(size=(8, 5))[rng.integers(8, size=400)],
        lambda rng: rng.normal(size=(600, 3)) * (rng.random((600, 1)) < 0.7),
        lambda rng: 1.7e9 + np.arange(400.0).reshape(200, 2),
    ],
    ids=["flags", "many flags", "ages", "dice", "one-hot", "design", "cases", "idle", "stamps"],
)
def test_rows_that_are_equal_by_nature_are_no_copies(draw, rng):
    X = draw(rng).astype(float)
    assert first_duplicates(Table.of(X), np.arange(len(X))) is None


def test_near_copies_bring_a_warning(rng):
    X, y = coin_flips(rng)
    with pytest.warns(CeptronWarning, match="near copies.*groups="):
        MLPClassifier(**QUICK).fit(X + rng.normal(0, 0.01, X.shape), y)


def windows(rng, recordings=24):
    """Overlapping windows. Each recording has offsets of its own, which say little of its class."""
    rows, y = [], np.repeat(np.arange(recordings) * 3 // recordings, 25)
    for label in y[::25]:
        signal = rng.normal(size=6) + 0.8 * np.eye(3, 6)[label] + rng.normal(size=(70, 6))
        rows += [signal[at : at + 20].mean(axis=0) for at in range(0, 50, 2)]
    return np.array(rows), y


@pytest.mark.parametrize("settings", [QUICK, NAMED], ids=["ensemble", "named"])
def test_overlapping_windows_are_scored_on_blocks_too(settings, rng):
    X, y = windows(rng)
    with pytest.warns(CeptronWarning, match="Neighbouring rows are alike.*groups=.*times="):
        model = MLPClassifier(**settings).fit(X, y)
    on_new_recordings = model.score(*windows(rng, 150))
    assert model.validation_.value > on_new_recordings + 0.3
    assert model.validation_.details["on_blocks"] == pytest.approx(on_new_recordings, abs=0.2)
    assert "serial correlation" not in kinds(model.fit(X, y, groups=np.arange(len(y)) // 25))


@pytest.mark.parametrize(("shuffled", "remedy"), [(False, "--group"), (True, "--time")])
def test_random_walks_are_found_out_by_the_command(shuffled, remedy, run, rng):
    table = pl.DataFrame(rng.normal(size=(600, 5)).cumsum(axis=0), list("abcde"))
    table.insert_column(0, pl.Series("day", np.datetime64("2024-01-01") + np.arange(600)))
    table.sample(fraction=1, shuffle=shuffled, seed=0).write_csv("t.csv")
    result = run("train t.csv --out m --seed 0 --n-members 5 --report r.html")
    assert "Neighbouring rows are alike" in result.stderr
    assert "on blocks of rows" in result.stdout
    assert "The score flatters" in Path("r.html").read_text(encoding="utf-8")
    assert remedy in result.stderr
    assert "Neighbouring" not in run(f"train t.csv --out m --n-members 5 {remedy} day").stderr


@pytest.mark.parametrize("noise", [0, 0.3, 3])
@pytest.mark.parametrize("order", ["number", "class", "input"])
def test_a_sorted_table_raises_no_alarm(order, noise, rng):
    X = rng.normal(size=(500, 3))
    y = X[:, 0] + np.sin(X[:, 1]) + rng.normal(0, noise, 500)
    y = np.digitize(y, [-0.7, 0.7]) if order == "class" else y
    rows = np.argsort(X[:, 0] if order == "input" else y, kind="stable")
    model = (MLPClassifier if order == "class" else MLPRegressor)(**QUICK).fit(X[rows], y[rows])
    assert "on_blocks" not in model.validation_.details
    assert "serial correlation" not in kinds(model)


def test_a_curve_along_a_slowly_moving_input_raises_no_alarm(rng):
    """A linear model's misses are alike here, but the network's are mere noise."""
    X = lfilter([0.44], [1, -0.9], rng.normal(size=(800, 3)), axis=0)
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(0, 0.3, 800)
    assert "serial correlation" not in kinds(MLPRegressor(random_state=0).fit(X, y))
