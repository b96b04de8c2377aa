"""Exact copies of rows, which flatter a score. All data is simulated."""

import numpy as np
import pytest

from ceptron import CeptronWarning, MLPClassifier, selection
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


def coin_flips(rng, draw="reals", times=3):
    order = rng.permutation(200 * times) // times
    return DRAWS[draw](rng)[order], rng.integers(0, 2, 200)[order]


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("settings", [QUICK, NAMED], ids=["ensemble", "named"])
def test_copied_coin_flips_score_as_coin_flips(draw, settings, rng):
    with pytest.warns(CeptronWarning, match="sets of copies"):
        score = MLPClassifier(**settings).fit(*coin_flips(rng, draw)).validation_
    assert score.value < 0.62 and score.split == "groups"
    assert score.high - score.low > 0.12  # that of 200 rows, and not of 600


def test_some_copies_stay_together_though_the_split_is_at_random(rng):
    X, y = rng.normal(size=(200, 4)), rng.integers(2, size=200)
    rows = np.append(np.arange(200), np.arange(40))
    with pytest.warns(CeptronWarning, match="40 of 240 rows are copies"):
        score = MLPClassifier(**QUICK).fit(X[rows], y[rows]).validation_
    assert score.split == "random" and "copies kept together" in score.method


def test_copies_stay_together_in_selection_too(rng):
    with pytest.warns(CeptronWarning, match="by set of copies"):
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
