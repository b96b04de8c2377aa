"""Scores with groups and class weights, and confidence on few rows. All data is simulated."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from ceptron import CeptronWarning, MLPClassifier, MLPRegressor, distill, load
from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.evaluation.scoring import score
from ceptron.training.arguments import make_settings
from ceptron.training.outputs import make_target

QUICK = {"n_members": 5, "random_state": 0}


def scored(y, estimates, classify, groups=None):
    data = learn_dataset(RawRows(np.zeros((len(y), 1)), y, groups=groups), classify)
    return score(make_target(data, make_settings({})), data, estimates, "")


@pytest.mark.parametrize("wrong", [0, 1, 30, 150])
def test_the_interval_of_independent_rows_is_wilsons(wrong):
    y = np.arange(400) % 2
    found = scored(y, np.eye(2)[np.where(np.arange(400) < wrong, 1 - y, y)], True)
    expected = binomtest(400 - wrong, 400).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=5e-4)


@pytest.mark.parametrize("wrong", [0, 1, 20])
def test_a_few_wrong_rows_do_not_narrow_an_interval_of_groups(wrong):
    groups = np.arange(10_000) // 500
    y = groups % 2
    found = scored(y, np.eye(2)[np.where(np.arange(10_000) < wrong, 1 - y, y)], True, groups)
    expected = binomtest(20, 20).proportion_ci(method="wilson")
    assert found.groups == 20
    assert found.low == pytest.approx(expected.low, abs=0.02)


@pytest.mark.parametrize("n_groups", [6, 40])
@pytest.mark.parametrize("classify", [False, True])
def test_intervals_of_groups_hold_the_truth(classify, n_groups, rng):
    groups, held = np.arange(30 * n_groups) // 30, []
    for _ in range(150):
        if classify:  # one recording in ten fails, and then nearly throughout
            y = np.arange(len(groups)) % 2
            wrong = (rng.random(n_groups) < 0.1)[groups] & (rng.random(len(y)) < 0.9)
            found, truth = scored(y, np.eye(2)[y ^ wrong], True, groups), 0.91
        else:
            y = rng.normal(size=n_groups)[groups] + rng.normal(0, 0.75, len(groups))
            found, truth = scored(y, np.zeros((len(y), 1)), False, groups), 1.25
        held.append(found.low <= truth <= found.high)
    assert np.mean(held) > 0.86


def recordings(rng, length=800):
    groups = np.arange(30 * length) // length
    y = groups // 3
    X = 3 * np.eye(10)[y] + rng.normal(0, 0.5, (30, 10))[groups] + rng.normal(size=(len(y), 10))
    return X, y, groups


@pytest.mark.parametrize("settings", [{}, {"solver": "adam", "calibration": True}])
def test_every_group_of_a_long_table_is_scored(settings, rng):
    X, y, groups = recordings(rng)
    model = MLPClassifier(8, max_iter=2, random_state=0, **settings).fit(X, y, groups=groups)
    assert (model.validation_.groups, model.validation_.rows) == (30, len(y))
    assert "in 30 groups" in repr(model.validation_)


def test_a_class_that_cannot_be_scored_is_named(rng):
    X, y, groups = recordings(rng, 10)
    with pytest.warns(CeptronWarning, match="No row of .* was held out"):
        MLPClassifier(n_members=1, validation_fraction=0.1).fit(X, y, groups=groups)
    with pytest.warns(CeptronWarning, match="Only one group has the class 9"):
        MLPClassifier(8, max_iter=2).fit(X[:-20], y[:-20], groups=groups[:-20])


def test_evaluate_counts_groups(run, rng):
    for name in ("t.csv", "new.csv"):
        X, y, groups = recordings(rng, 20)
        pl.DataFrame(X).with_columns(file=groups, y=y).write_csv(name)
    run("train t.csv --group file --hidden 16 --seed 0 --out m")
    by_groups = run("evaluate m new.csv --json")  # the model remembers the column
    pl.read_csv("new.csv").rename({"file": "take"}).write_csv("renamed.csv")
    assert run("evaluate m renamed.csv --json --group take")["score"] == by_groups["score"]
    run("train t.csv --ignore file --split random --hidden 16 --seed 0 --out loose")
    by_rows = run("evaluate loose new.csv --json")
    assert by_rows["score"]["groups"] is None
    assert by_groups["score"]["groups"] == 30
    widths = [one["score"]["high"] - one["score"]["low"] for one in (by_rows, by_groups)]
    assert widths[1] > widths[0] + 0.06
    assert "in 30 groups" in run("adapt m new.csv --group file --out a").stdout
    assert "'file'" in run("evaluate m new.csv --group fiel", fails=True)


def rare(rng, rows, edge):
    X = rng.normal(size=(rows, 3))
    return X, X[:, 0] + rng.normal(size=rows) > edge


@pytest.mark.parametrize(
    "settings",
    [
        QUICK,
        {
            "random_state": 0,
            "solver": "lbfgs",
            "calibration": True,
            "hidden_layer_sizes": 2,
            "activation": "tanh",
        },
    ],
)
def test_class_weights_count_in_no_score(settings, rng):
    (X, y), (X_val, y_val) = rare(rng, 800, 1.3), rare(rng, 800, 1.3)
    model = MLPClassifier(class_weight="balanced", **settings).fit(X, y)
    assert model.validation_.guess == pytest.approx(1 - y.mean(), abs=0.01)
    assert not any("guessing" in text for text in model.notices_)
    if "solver" not in settings:
        found = model.fit(X, y, X_val=X_val, y_val=y_val).validation_
        assert found.value == pytest.approx(np.mean(model.predict(X_val) == y_val), abs=0.01)
    assert model.adapt(X_val, y_val).validation_.guess == pytest.approx(1 - y_val.mean())


def test_adapt_agrees_between_the_command_and_python(run, rng):
    (X, y), (X_new, y_new) = rare(rng, 400, 1.3), rare(rng, 100, 0.5)
    pl.DataFrame(X).with_columns(y=y).write_csv("t.csv")
    pl.DataFrame(X_new).with_columns(y=y_new).write_csv("new.csv")
    run("train t.csv --class-weight balanced --n-members 2 --seed 0 --out m")
    assert run("evaluate m t.csv --json")["score"]["guess"] == pytest.approx(1 - y.mean())
    run("adapt m new.csv --out a")
    in_python = load("m").adapt(X_new, y_new)
    assert load("a").predict_proba(X) == pytest.approx(in_python.predict_proba(X), abs=1e-6)
    assert load("a").validation_.value == in_python.validation_.value


@pytest.mark.parametrize(("rows", "labels"), [(20, 4), (69, 4), (300, 2), (20, "several")])
def test_confidence_is_no_greater_than_the_rows_support(rows, labels, rng):
    codes = np.arange(rows) % (4 if labels == "several" else labels)
    X = 20 * np.eye(4, 6)[codes] + rng.normal(size=(rows, 6))
    y = np.column_stack([codes % 2, codes // 2]) if labels == "several" else codes
    model = MLPClassifier(random_state=0).fit(X, y)
    surest = model.predict_proba(np.vstack([X, 5 * X])).max()
    assert 1 - 4 / rows < surest <= 1 - 0.98 / (rows + 2)  # 69 rows make one class a little larger
    if rows == 69 and labels == 4:
        assert distill(model, X, 3000).predict_proba(5 * X).max() <= 1 - 0.98 / 71


def test_adapting_on_a_few_rows_lowers_the_confidence_to_theirs(blobs):
    X, y = blobs
    model = MLPClassifier(**QUICK).fit(X, y)
    assert model.predict_proba(X).max() > 0.98
    assert model.adapt(X[:9] + 0.5, y[:9]).predict_proba(X).max() <= 10 / 11 + 1e-9


@pytest.mark.parametrize("rows", [5, 10])
def test_a_few_rows_cannot_tell(rows, rng):
    X = rng.normal(size=(400, 3))
    y = X @ [1, 2, 0] + rng.normal(0, 1.2, 400)
    model, told = MLPRegressor(**QUICK).fit(X[:200], y[:200]), []
    for first in range(200, 250, 10):
        new = slice(first, first + rows)
        told += MLPRegressor._holding(model._model).adapt(X[new], y[new]).notices_
    assert any("few rows cannot tell" in text for text in told)
    assert not any("no better than guessing" in text for text in told)


def test_rows_of_one_class_leave_the_model_as_it_was(run, blobs):
    X, y = blobs
    model = MLPClassifier(**QUICK).fit(X, y)
    model.save("m")
    before = model.predict_proba(X)
    with pytest.warns(CeptronWarning, match="left as it was.*0, 2"):
        model.adapt(X[y == 1][:10] - 2, np.ones(10, int))
    assert (model.predict_proba(X) == before).all()
    pl.DataFrame(X[y == 1][:10] - 2).with_columns(y=1).write_csv("new.csv")
    assert "left as it was" in run("adapt m new.csv --out a").stderr
    assert (load("a").predict_proba(X) == before).all()
