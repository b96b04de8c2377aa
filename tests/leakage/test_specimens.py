"""Columns that name specimens, and those that only look like it. All data is simulated."""

import numpy as np
import pytest
from dependent import checked, frame, parted, repeats
from runners import by_c, by_onnx

from ceptron import CeptronWarning, MLPClassifier, load, selection
from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.evaluation import splits
from ceptron.leakage.specimens import specimen_column


def words(codes):
    return np.char.add("k", codes.astype(str))


@pytest.mark.parametrize("times", [2, 4, 30])
@pytest.mark.parametrize("spell", [words, np.asarray], ids=["text", "numbers"])
@pytest.mark.parametrize("target", ["flips", "amount"])
def test_a_column_of_any_name_is_the_group_and_no_input(target, spell, times, rng):
    x, owners, y = repeats(rng, times=times, scatter=1.0)  # too loose to be near copies
    if target == "amount":
        y = rng.normal(size=60)[owners] + rng.normal(0, 0.2, len(x))
    data = checked(frame(x, tube=spell(owners)), y)
    assert parted(owners, splits.folds(data, 5, 0)) == 0
    assert data.table.schema.columns[-1].unused
    [notice] = (one for one in data.notices if one.code == "split")
    assert notice.facts == {"split": "groups", "column": "tube"}


@pytest.mark.parametrize("name", ["Subject", "patient_id", "Sample No.", "batch"])
def test_a_name_is_enough_where_the_target_changes_within_a_specimen(name, rng):
    owners = rng.integers(15, size=900)
    X = frame(rng.normal(size=(900, 4)), **{name: 100 + 37 * owners})
    assert checked(X, rng.normal(size=900)).group_column == name


def test_a_target_for_each_level_and_nothing_else_is_in_doubt(rng):
    owners = rng.permutation(np.repeat(np.arange(30), 6))
    raw = RawRows(frame(rng.normal(size=(180, 4)), pen=words(owners)), rng.normal(size=30)[owners])
    assert specimen_column(learn_dataset(raw, classify=False))[1:] == ("pen", 30, False)


@pytest.mark.parametrize(("specimens", "times"), [(60, 4), (20, 60)])
def test_codes_need_be_neither_small_nor_close(specimens, times, rng):
    x, owners, _ = repeats(rng, specimens, times, scatter=1.0)
    X = frame(x, Strichcode=rng.choice(90_000, specimens, replace=False)[owners])
    assert checked(X, rng.normal(size=specimens)[owners]).group_column == "Strichcode"


@pytest.mark.parametrize("spread", [10, 1000])
@pytest.mark.parametrize("scatter", [0, 0.0005, 0.05])
def test_sensors_that_count_are_no_names(scatter, spread, rng):
    x, owners, y = repeats(rng, columns=10, scatter=scatter)
    data = checked((spread * x + 5000).round(), y)
    assert not data.table.schema.unused and parted(owners, splits.folds(data, 5, 0)) < 0.05


@pytest.mark.parametrize(("levels", "rows"), [(20, 20), (50, 30), (14, 10), (100, 8)])
@pytest.mark.parametrize("spell", [words, np.asarray], ids=["text", "numbers"])
@pytest.mark.parametrize("shift", [0, 1.5])
def test_a_level_whose_rows_are_different_samples_stays_an_input(shift, spell, levels, rows, rng):
    owners = rng.permutation(np.repeat(np.arange(levels), rows))
    x = rng.normal(size=(len(owners), 5)) + shift * rng.normal(size=(levels, 5))[owners]
    y = x[:, 0] + 3 * rng.normal(size=levels)[owners] + rng.normal(0, 0.3, len(owners))
    assert not checked(frame(x, Klinik=spell(owners)), y).group_column


def test_of_nested_columns_the_coarser_is_held_out(rng):
    x, owners, _ = repeats(rng)
    X = frame(x, sample=words(owners), patient=words(owners // 3))
    assert checked(X, rng.normal(size=20)[owners // 3]).group_column == "patient"


def test_rows_without_a_name_stand_alone(rng):
    x, owners, y = repeats(rng, scatter=1.0)
    data = checked(frame(x, sample=np.where(owners < 10, np.nan, owners)), y)
    assert data.n_units == 50 + 10 * 4


@pytest.mark.parametrize("levels", [2, 3, 5, 8, 11])
@pytest.mark.parametrize("spell", [words, np.asarray], ids=["text", "numbers"])
@pytest.mark.parametrize("classes", [False, True])
def test_a_site_or_a_machine_stays_an_input(classes, spell, levels, rng):
    sites = rng.integers(levels, size=400)
    x = rng.normal(size=(400, 5)) + rng.normal(size=(levels, 5))[sites]
    y = x[:, 0] + rng.normal(size=levels)[sites] + rng.normal(size=400)
    data = checked(frame(x, site=spell(sites)), y > np.median(y) if classes else y)
    assert splits.split_name(data) == "random" and not data.table.schema.unused


@pytest.mark.parametrize("name", ["site", "where"])
def test_a_property_of_a_site_does_not_make_it_a_specimen(name, rng):
    for _ in range(10):
        sites, x = np.repeat(np.arange(15), 10), rng.normal(size=(150, 2))
        X = frame(x, altitude=rng.normal(size=15)[sites], **{name: words(sites)})
        assert not checked(X, x[:, 0] + 0.5 * rng.normal(size=15)[sites]).group_column


@pytest.mark.parametrize("kind", ["shop", "dose"])
def test_many_levels_that_new_rows_will_share_stay_an_input(kind, rng):
    levels, x = rng.integers(80, size=1600), rng.normal(size=(1600, 4))
    if kind == "shop":
        X, y = frame(x, where=words(levels)), 3 * rng.normal(size=80)[levels] + x[:, 0]
    else:
        X, y = frame(x + np.sin(levels / 9)[:, None], dose=levels), levels + x[:, 0]
    data = checked(X, y)
    assert splits.split_name(data) == "random" and not data.table.schema.unused


def test_a_model_of_an_array_ignores_the_column_everywhere(rng, tmp_path):
    x, owners, _ = repeats(rng, scatter=0.5)
    y = (rng.normal(size=60) + np.bincount(owners, x[:, 0]) / 2 > 0)[owners]
    X, other = np.column_stack([owners, x]), np.column_stack([owners + 500, x])
    with pytest.warns(CeptronWarning, match="'x0' names 60 specimens.*split='random'"):
        MLPClassifier(effort="fast", random_state=0).fit(X, y).save(tmp_path / "m")
    model = load(tmp_path / "m")
    expected = model.predict_proba(X)
    assert np.array_equal(model.predict_proba(other), expected)
    assert np.allclose(model.predict_proba(other[:3]), expected[:3], atol=1e-5)
    assert model.unusual(other).mean() < 0.1
    model.export(tmp_path / "m.c")
    model.export(tmp_path / "m.onnx")
    assert np.allclose(by_c(tmp_path / "m.c", other), expected, atol=1e-4)
    answers = by_onnx(tmp_path / "m.onnx", other)
    assert np.allclose(answers["probabilities"], expected, atol=1e-4)
    assert np.array_equal(answers["unusual"].ravel(), model.unusual(X))


def test_selection_holds_the_specimens_out_too(rng):
    x, owners, y = repeats(rng, scatter=1.0)
    plain = MLPClassifier(4, solver="lbfgs", max_iter=5)
    with pytest.warns(CeptronWarning, match="held out by 'tube'"):
        found = selection.cross_validate(plain, frame(x, tube=words(owners)), y)
    assert parted(owners, found.folds) == 0 and found.score.split == "groups"
