"""Choosing a few inputs, on simulated data."""

from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, load
from ceptron.selection import select_inputs
from ceptron.selection.forward import Blocks

QUICK = {"effort": "fast", "random_state": 0}
pytestmark = pytest.mark.filterwarnings("ignore::ceptron.CeptronWarning")


def test_swaps_reach_the_best_pair_where_adding_alone_does_not(rng):
    a, b, noise, *others = rng.normal(size=(6, 200))
    x, y = np.array([a + b + noise / 2, a, b, *others]), (a + b)[:, None]

    def squares(pair):
        return np.linalg.lstsq(np.column_stack([x[list(pair)].T, np.ones(200)]), y)[1][0]

    one, two = Blocks(x[..., None], y, np.ones(200)).best_sets(2)
    assert one == [0]
    assert tuple(sorted(two)) == min(combinations(range(6), 2), key=squares) == (1, 2)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_inputs_are_chosen_for_what_they_add_together(form, rng):
    x = rng.normal(size=(300, 9))
    x[:, 1] = x[:, 0] + rng.normal(0, 0.3, 300)  # a near copy, which adds nothing
    y = 3 * x[:, 0] + np.square(x[:, 4]) + x[:, 7] + rng.normal(0, 0.1, 300)
    found = select_inputs(MLPRegressor(**QUICK), form(x), y, 3, cv=3)
    assert [int(str(name)[-1]) for name in found.columns] == [0, 4, 7]
    assert (np.diff(found.errors) < 0).all() and (found.stability == 1).all()
    assert found.model.n_features_in_ == 3 and found.model.validation_.value == found.score.value
    assert len(found.plot().lines[0].get_xdata()) == 3


def test_the_score_of_a_choice_among_noise_is_that_of_guessing(rng):
    x, y = rng.normal(size=(50, 600)), rng.normal(size=50)
    found = select_inputs(Ridge(), x, y, 6)
    assert found.score.value > 0.95 * found.score.guess
    assert found.model.score(x[:, found.columns], y) > 0.7  # which is what would have flattered


def test_a_model_of_chosen_noise_says_that_it_only_guesses(rng):
    x, y = rng.normal(size=(50, 600)), rng.normal(size=50)
    with pytest.warns(CeptronWarning, match="no better than guessing") as caught:
        found = select_inputs(MLPRegressor(**QUICK), x, y, 6)
    assert len(caught) == 1  # the folds' models have no say
    assert np.ptp(found.model.predict_interval(x[:1, found.columns])) > 2.5


def test_groups_and_weights_are_honoured(rng):
    x, groups = rng.normal(size=(240, 5)), np.arange(240) // 4
    trusted = groups % 3 == 0
    y = np.where(trusted, x[:, 2], x[:, 3])
    found = select_inputs(Ridge(), x, y, 1, sample_weight=0.01 + trusted, groups=groups)
    assert found.columns == [2] and found.score.groups == 60
    assert select_inputs(Ridge(), x, y, 1).columns == [3]
    with pytest.raises(CeptronError, match="n_inputs"):
        select_inputs(Ridge(), x, y, 0)


def test_whole_sensors_of_recordings_are_chosen(rng):
    y = np.arange(60) % 2
    readings = rng.normal(size=(60, 30, 4))
    readings[:, :, 2] += 2 * y[:, None]
    X = [pl.DataFrame(one, list("abcd")).with_columns(time=np.arange(30.0)) for one in readings]
    found = select_inputs(MLPClassifier(**QUICK), X, y, 1, cv=2)
    assert found.columns == ["c"]
    assert found.model.score([one["time", "c"] for one in X], y) > 0.95


def test_the_command_s_model_needs_only_its_inputs(run, mixed, unrendered):
    table = mixed.drop("odor").with_columns(noise=np.random.default_rng(1).random(300))
    table.write_csv("t.csv")
    line = "train t.csv --target level --max-inputs 2 --effort fast --out m --report m.html --json"
    trained = run(line)
    assert len(trained["features"]) == 2 and "noise" not in trained["features"]
    assert "choice of inputs" in trained["score"]["method"]
    table[trained["features"]].write_csv("few.csv")
    run("predict m few.csv --coverage 0.9 --out p.csv")
    assert pl.read_csv("p.csv")["prediction"].to_numpy() == pytest.approx(load("m").predict(table))
    with open("m.html", encoding="utf-8") as page:
        assert "How many inputs it takes" in page.read()
