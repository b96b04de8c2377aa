"""Tables that list the cases of a function."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ceptron import MLPClassifier, MLPRegressor
from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.training.truth_tables import is_truth_table


def cases(bits, levels=2):
    return np.array(list(product(range(levels), repeat=bits)))


XOR = cases(2), np.array([0, 1, 1, 0])


def test_every_function_of_two_bits():
    for seed, y in enumerate(cases(4)[1:-1]):
        effort = ("fast", "balanced")[seed % 2]  # which differ only in the number of refits
        model = MLPClassifier(effort=effort, random_state=seed).fit(cases(2), y)
        assert_array_equal(model.predict(cases(2)), y)


@pytest.mark.parametrize("bits", [1, 2, 3, 6, 7, 8])  # the network widens after 6
def test_parity_and_a_random_function(bits, rng):
    X = cases(bits)
    for y in (X.sum(axis=1) % 2, rng.permutation(len(X)) % 2):
        model = MLPClassifier(effort="fast", random_state=bits).fit(X, y)
        assert_array_equal(model.predict(X), y)
        assert not model._model.record.suspects
        assert not any("no better than guessing" in text for text in model.notices_)


def test_other_kinds_of_answer(rng):
    X = cases(3)
    adder = np.column_stack([X.sum(axis=1) % 2, X.sum(axis=1) // 2])
    assert_array_equal(MLPClassifier(effort="fast", random_state=0).fit(X, adder).predict(X), adder)
    for y in (5 * adder, 2.0 * adder[:, 0] - 1, X.sum(axis=1) % 3):
        assert_allclose(MLPRegressor(random_state=0).fit(X, y).predict(X), y, atol=0.05)
    for X, y in [
        (cases(2, 3), cases(2, 3).sum(axis=1) % 3),
        (cases(4)[:10], np.arange(10)),
        (np.tile(XOR[0], (3, 1)), np.tile(XOR[1], 3)),
    ]:
        assert_array_equal(MLPClassifier(effort="fast", random_state=0).fit(X, y).predict(X), y)


def test_the_command_learns_it_from_words(run):
    words = np.array(["off", "on"])
    pl.DataFrame(
        {"a": words[XOR[0][:, 0]], "b": words[XOR[0][:, 1]], "lamp": words[XOR[1]]}
    ).write_csv("t.csv")
    assert "gets every one of them right" in run("train t.csv --out m --seed 0").stderr
    assert run("predict m t.csv --json")["prediction"] == ["off", "on", "on", "off"]


def test_measurements_and_noisy_trials_are_no_truth_table(rng):
    for X, y, classify in [
        (rng.integers(2, size=(60, 3)), rng.integers(2, size=60), True),
        (np.arange(20)[:, None], np.arange(20) % 2, True),
        (cases(6)[::4] @ rng.integers(2, size=(6, 7)) % 2, np.arange(16) % 2, True),
        (np.arange(4)[:, None], [0.1, 1.1, 1.9, 3.0], False),
        (cases(2), [0.1, 1.1, 1.9, 3.0], False),
        (cases(3), rng.normal(size=8), False),
    ]:
        assert not is_truth_table(learn_dataset(RawRows(X, y), classify))


@pytest.mark.parametrize(("hidden", "least"), [(2, 15), (4, 19)])
def test_backprop_mostly_solves_xor_and_says_when_it_is_stuck(hidden, least):
    solved = 0
    for seed in range(20):
        model = MLPClassifier(hidden, solver="backprop", random_state=seed).fit(*XOR)
        right = (model.predict(XOR[0]) == XOR[1]).all()
        assert right != any("stuck" in text for text in model.notices_)
        solved += right
    assert solved >= least
