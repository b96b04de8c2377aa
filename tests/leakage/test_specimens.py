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


def test_small_levels_that_share_a_part_of_everything_are_in_doubt(rng):
    owners = rng.permutation(np.repeat(np.arange(30), 6))
    x = 0.6 * rng.normal(size=(30, 12))[owners] + rng.normal(size=(180, 12))
    y = rng.normal(size=30)[owners] + rng.normal(size=180)
    data = learn_dataset(RawRows(frame(x, pen=owners), y), classify=False)
    assert specimen_column(data)[1:] == ("pen", 30, False)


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
