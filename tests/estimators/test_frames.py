"""Frames and labels as other programs hand them over. All are simulated."""

import csv
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, distill, load
from ceptron.training.ensemble import plan

QUICK = {"hidden_layer_sizes": 4, "solver": "lbfgs", "max_iter": 30, "random_state": 0}
both = pytest.mark.parametrize("options", [QUICK, {"n_members": 2}], ids=["plain", "ensemble"])


@pytest.mark.parametrize(
    "names",
    [[0, 1, 2, 3, 4], [7, 3, 9, 1, 5], [400.5, 410.0, 420.5, 430.0, 440.0], [*"abc", 4, 5.5]],
)
def test_columns_are_matched_by_name_whatever_its_type(run, blobs, names):
    X = pd.DataFrame(blobs[0], columns=names)
    MLPClassifier(**QUICK).fit(X, blobs[1]).save("m")
    model, turned = load("m"), X[names[::-1]]
    expected = model.predict_proba(blobs[0])
    assert np.array_equal(model.predict_proba(turned), expected)
    turned.to_csv("t.csv", index=False)
    found = run("predict m t.csv --header --json")["probability_0"]
    assert found == pytest.approx(expected[:, 0], abs=1e-7)


@pytest.mark.parametrize("argument", ["y", "sample_weight", "groups"])
def test_an_index_in_another_order_is_named(blobs, argument):
    X, y = pd.DataFrame(blobs[0]), pd.Series(blobs[1])
    shuffled = pd.Series(np.arange(240) % 8 + 1).sample(frac=1, random_state=0)
    with pytest.warns(CeptronWarning, match=f"index of {argument}"):
        MLPClassifier(**QUICK).fit(X, **{"y": y, argument: shuffled})


@pytest.mark.filterwarnings("error::ceptron.CeptronWarning")
def test_an_index_that_was_reset_on_one_side_alone_is_no_fault(blobs):
    X = pd.DataFrame(blobs[0], index=np.arange(240) * 3)
    assert not MLPClassifier(**QUICK | {"max_iter": 500}).fit(X, pd.Series(blobs[1])).notices_


@pytest.mark.parametrize(
    "labels",
    [
        ["a ", " b", "c"],
        ["Yes", "yes", "YES"],
        ["NA", "null", "?"],
        ["007", "7", "7.0"],
        ["e\u0301", "é", "e"],
        [b"a", b"b", b"c"],
        [0.5, 1.5, 2.5],
        [1, "two", 3.5],
        [date(2024, 1, day) for day in (1, 2, 3)],
    ],
    ids=str,
)
@pytest.mark.parametrize("container", [pd.Series, lambda cells: np.array(cells, object)])
def test_labels_come_back_as_they_were_given(blobs, tmp_path, labels, container):
    X, y = 3 * np.eye(3)[blobs[1]] + blobs[0][:, :3] / 9, [labels[k] for k in blobs[1]]
    MLPClassifier(**QUICK).fit(X, container(y)).save(tmp_path / "m")
    model = load(tmp_path / "m")
    assert model.predict(X).tolist() == y
    assert model.score(X, container(y)) == 1


def test_the_names_can_be_lifted_and_put_back_as_shap_does(mixed):
    X = mixed["volts", "damp"].to_pandas()
    model = MLPRegressor(**QUICK).fit(X, mixed["level"])
    expected, names = model.predict(X), model.feature_names_in_
    model.feature_names_in_ = None
    assert np.array_equal(model.predict(X.to_numpy()), expected)
    model.feature_names_in_ = names
    assert np.array_equal(model.predict(X[["damp", "volts"]]), expected)
    with pytest.raises(CeptronError, match="2 different names"):
        model.feature_names_in_ = ["a"]


@both
def test_a_column_that_never_varied_may_be_absent(run, mixed, options):
    X = mixed["volts", "site"]
    padded = X.with_columns(empty=pl.lit(None, pl.Float64), gain=2.5, room=pl.lit("B"))
    MLPRegressor(**options).fit(padded, mixed["level"]).save("m")
    expected = load("m").predict(padded)
    assert np.array_equal(load("m").predict(X), expected)
    X.write_csv("t.csv")
    assert run("predict m t.csv --json")["prediction"] == pytest.approx(expected)
    with pytest.raises(CeptronError, match="lacks: 'site'"):
        load("m").predict(padded.drop("site"))


@both
def test_a_distilled_model_has_its_settings(run, blobs, options):
    student = distill(MLPClassifier(**options).fit(*blobs), blobs[0], max_bytes=4000)
    assert student.settings_["hidden_layer_sizes"] == tuple(map(len, student.intercepts_[:-1]))
    student.save("m")
    assert "Distilled to" in run("inspect m").stdout


@pytest.mark.parametrize("share", [0.15, 0.3, 0.4, 0.45, 0.6])
def test_the_ensemble_holds_out_the_share_that_was_asked_for(blobs, monkeypatch, share):
    seen, plan_folds = [], plan.plan_folds
    monkeypatch.setattr(plan, "plan_folds", lambda *all: seen.append(plan_folds(*all)) or seen[-1])
    MLPClassifier(n_members=4, validation_fraction=share, max_iter=1).fit(*blobs)
    held = [len(fold.held) for fold in seen[0][0]]
    assert held
    assert held == pytest.approx([240 * share] * len(held), abs=2)


@pytest.mark.parametrize("options", [{"n_members": 10**9}, {"solver": "lbfgs", "n_init": 10**9}])
def test_too_many_networks_are_refused(blobs, options):
    with pytest.raises(CeptronError, match="limit"):
        MLPClassifier(**options).fit(*blobs)


def test_a_target_too_large_to_square_is_named(blobs):
    with pytest.raises(CeptronError, match="Row 240 of the target"):
        MLPRegressor(**QUICK).fit(blobs[0], np.r_[blobs[1][1:], 1e200])


def test_fractions_are_classes_if_the_task_says_so(run, blobs):
    pl.DataFrame(blobs[0]).with_columns(grade=blobs[1] + 0.5).write_csv("t.csv")
    run("train t.csv --task classification --n-members 2 --out m")
    assert load("m").classes_.tolist() == [0.5, 1.5, 2.5]


def test_awkward_names_stay_clear_in_sets_and_in_onnx(run, blobs):
    X = pl.DataFrame(blobs[0][:, :2], ["label", "x"]).with_columns(site=pl.lit("roof"))
    MLPClassifier(n_members=2).fit(X, np.array(["a|b", "a", "b"])[blobs[1]]).save("m")
    X.write_csv("t.csv")
    sets = run("predict m t.csv --coverage 0.99 --json")["prediction_set"]
    parsed = [set(row) for row in csv.reader(sets, delimiter="|")]
    model = load("m")
    assert parsed == [set(model.classes_[row]) for row in model.predict_set(X, 0.99)]
    assert "'label'" in run("export m --out m.onnx").stderr


def test_inspect_gives_a_block_of_channels_one_line(run, rng):
    X = pl.DataFrame(rng.random((30, 600)), [str(900 + 2 * at) for at in range(600)])
    X.with_columns(fat=rng.random(30)).write_csv("t.csv")
    run("train t.csv --solver lbfgs --hidden 0 --out m")
    for name in ("t.csv", "m"):
        shown = run(f"inspect {name}").stdout
        assert "900 to 2098 (600 columns)" in shown
        assert len(shown.splitlines()) < 50
