"""Repeats of a specimen that no column names. All data is simulated."""

from dataclasses import replace

import numpy as np
import pytest
from dependent import checked, frame, parted, repeats
from sklearn.model_selection import KFold

from ceptron import CeptronError, CeptronWarning, MLPClassifier, selection
from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.evaluation import splits
from ceptron.leakage import without_leaks

QUICK = {"effort": "fast", "random_state": 0}
NAMED = {"solver": "lbfgs", "hidden_layer_sizes": 30, "calibration": True, "random_state": 0}


def as_spectra(x, rng):
    bands = np.exp(-np.square((np.arange(150) - rng.uniform(0, 150, (x.shape[1], 1))) / 8))
    offset, gain = rng.normal([[0], [1]], [[0.15], [0.05]], (2, len(x)))[:, :, None]
    return (1 + 0.1 * x) @ bands * gain + offset + rng.normal(0, 0.001, (len(x), 150))


DISGUISES = {
    "as they are": lambda x, rng: x,
    "rounded": lambda x, rng: (10 * x).round(),
    "in other units": lambda x, rng: 1e6 + x * np.logspace(-3, 6, x.shape[1]),
    "with blanks": lambda x, rng: np.where(rng.random(x.shape) < 0.01, np.nan, x),
    "with a wild cell": lambda x, rng: np.where(x == x[0, 0], 1e6, x),
    "beside noise": lambda x, rng: np.hstack([x, rng.normal(size=(len(x), 3))]),
    "beside a turn": lambda x, rng: frame(x, turn=rng.integers(4, size=len(x))),
    "as spectra": as_spectra,
}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize(("specimens", "times"), [(60, 4), (20, 15), (700, 3)])
def test_folds_keep_near_copies_together(specimens, times, disguise, rng):
    x, owners, y = repeats(rng, specimens, times, columns=10)
    data = checked(DISGUISES[disguise](x, rng), y)
    assert parted(owners, splits.folds(data, 5, 0)) < 0.1
    assert data.n_units == pytest.approx(specimens, rel=0.3)


@pytest.mark.parametrize(("specimens", "times"), [(20, 50), (12, 150), (150, 60)])
def test_sets_may_be_large(specimens, times, rng):
    x, owners, y = repeats(rng, specimens, times)
    assert parted(owners, splits.folds(checked(x, y), 5, 0)) < 0.05


def test_sets_replace_found_groups_that_they_reach_across(rng):
    x, owners, y = repeats(rng)
    days = np.argsort(np.argsort(owners, kind="stable")) % 4  # on each, every specimen once
    data = learn_dataset(RawRows(x, y, groups=days), classify=True)
    assert without_leaks(data).n_units == 4  # the user's own
    assert without_leaks(replace(data, grouped_by="'day'")).n_units == 60
    coarser = learn_dataset(RawRows(x, y, groups=owners // 3), classify=True)
    assert without_leaks(replace(coarser, grouped_by="'cage'")).n_units == 20


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("specimens", "scatter"), [(60, 0.35), (600, 0.25)])
def test_a_row_at_the_edge_of_a_loose_set_joins_it(specimens, scatter, seed):
    x, owners, y = repeats(np.random.default_rng(seed), specimens, 4, 10, scatter)
    assert parted(owners, splits.folds(checked(x, y), 5, 0)) < 0.12


def test_it_is_enough_that_some_specimens_were_repeated(rng):
    x, owners, y = repeats(rng, 200, rng.choice([1, 1, 1, 3], 200))
    assert parted(owners, splits.folds(checked(x, y), 5, 0)) < 0.05


def test_exact_copies_follow_their_set_in_any_part_of_a_table(rng):
    x, owners, y = repeats(rng)
    rows = np.append(np.arange(240), np.arange(100, 160))
    data = without_leaks(learn_dataset(RawRows(x[rows], y[rows]), classify=True), split=False)
    data = without_leaks(data.take(data.rows[50:]))
    assert parted(owners[rows], splits.folds(data, 5, 0)) == 0


def test_loose_repeats_are_known_by_their_laboratory_value(rng):
    x, owners, _ = repeats(rng, scatter=0.8)
    data = checked(x, rng.normal(size=60)[owners])
    assert parted(owners, splits.folds(data, 5, 0)) == 0


def design(rng):
    """Each of 40 mixes at five ages, which decide its strength."""
    mixes, ages = np.repeat(rng.normal(size=(40, 5)), 5, axis=0), np.tile(np.arange(5), 40)
    return np.column_stack([mixes, ages]), ages + 0.2 * mixes[:, 0]


def clusters(rng, count, rows):
    kinds = np.repeat(np.arange(count), rows)
    return 5 * rng.normal(size=(count, 6))[kinds] + rng.normal(0, 0.1, (len(kinds), 6)), kinds


OTHERS = {
    "a design": design,
    "small classes": lambda rng: (lambda x, y: (x, y.astype(str)))(*clusters(rng, 20, 6)),
    "standards": lambda rng: (lambda x, y: (x, 10.0 * y))(*clusters(rng, 6, 10)),
    "a grid": lambda rng: (x := rng.integers(30, size=(400, 2)), x[:, 0] > 12),
    "a rounded target": lambda rng: (x := rng.normal(size=(200, 5)), x.sum(axis=1).round(1)),
}


@pytest.mark.parametrize("table", OTHERS)
def test_other_tight_or_equal_rows_are_no_repeats(table, rng):
    X, y = OTHERS[table](rng)
    order = rng.permutation(len(y))
    assert splits.split_name(checked(X[order], y[order])) == "random"


@pytest.mark.parametrize("settings", [QUICK, NAMED], ids=["ensemble", "named"])
def test_coin_flips_score_as_coin_flips_unless_the_user_overrules(settings, rng):
    x, _, y = repeats(rng, 80)
    with pytest.warns(CeptronWarning, match="80 sets of near copies.*split='random'"):
        score = MLPClassifier(**settings).fit(x, y).validation_
    assert (score.split, score.groups) == ("groups", 80) and score.value < 0.68
    overruled = MLPClassifier(**settings, split="random").fit(x, y)
    assert overruled.validation_.split == "random" and overruled.validation_.value > 0.85
    assert not any("near copies" in text for text in overruled.notices_)


def test_adapting_is_scored_by_the_sets_too(rng):
    x, _, y = repeats(rng, 30)
    model = MLPClassifier(**QUICK).fit(rng.normal(size=(60, 8)), np.arange(60) % 2 == 1)
    assert model.adapt(x, y).validation_.groups == 30


def test_the_users_own_groups_and_folds_are_left_alone(rng):
    x, _, y = repeats(rng)
    assert checked(x, y, groups=np.arange(240) // 2).n_units == 120
    found = selection.cross_validate(MLPClassifier(2, solver="lbfgs", max_iter=5), x, y, cv=KFold())
    assert found.score.split == "random"


@pytest.mark.parametrize("given", ["groups", "times"])
def test_random_contradicts_groups_and_times(given, blobs):
    X, y = blobs
    with pytest.raises(CeptronError, match=f"split='random' states.*{given}"):
        MLPClassifier(split="random").fit(X, y, **{given: np.arange(len(y))})
