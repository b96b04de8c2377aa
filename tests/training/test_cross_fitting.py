"""The one cross-fitter, and what a fit does only once."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import KFold, cross_val_predict

from ceptron import MLPClassifier, MLPRegressor
from ceptron.evaluation.splits import Split
from ceptron.preprocessing import rows
from ceptron.training import fit
from ceptron.training.cross_fitting import FoldFit, cross_fit, out_of_fold

Y = np.arange(12.0)[:, None] ** 2


def mean_of_the_others(k, fold):
    return FoldFit(k, np.full((len(fold.held), 1), Y[fold.fitted].mean()))


def test_it_agrees_with_scikit_learn():
    splitter = KFold(3, shuffle=True, random_state=0)
    [result] = cross_fit([mean_of_the_others], [Split(*part) for part in splitter.split(Y)])
    expected = cross_val_predict(DummyRegressor(), Y, Y[:, 0], cv=splitter)
    assert result.kept == [0, 1, 2]
    assert_allclose(result.held_outputs[:, 0], expected[result.held_rows])
    assert_allclose(out_of_fold([result])[1][0, :, 0], expected)


def test_repeats_are_averaged_and_only_folds_that_all_have_count():
    held = np.array([0, 1])
    folds = [Split(np.array([2]), held), Split(np.array([4]), held), Split(held, np.array([5]))]
    learners = [mean_of_the_others, lambda k, fold: mean_of_the_others(k, fold) if k < 2 else None]
    found_rows, outputs = out_of_fold(cross_fit(learners, folds))
    assert_array_equal(found_rows, held)
    assert_allclose(outputs, np.full((2, 2, 1), (4 + 16) / 2))


def calls_of(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or function(*given))
    return calls


def test_teams_of_targets_share_each_encoding(monkeypatch, rng):
    X, calls = rng.normal(size=(100, 3)), calls_of(monkeypatch, rows, "encoded")
    MLPRegressor(effort="fast", max_iter=1, keep_suspects=True, random_state=0).fit(X, np.sin(X))
    encoders = [encoder for _, encoder, *_ in calls]
    assert 1 < len(encoders) == len(set(encoders))


def test_a_truth_table_is_looked_for_once(monkeypatch):
    calls = calls_of(monkeypatch, fit, "is_truth_table")
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert MLPClassifier(random_state=0).fit(X, [0, 1, 1, 0]).predict(X).tolist() == [0, 1, 1, 0]
    assert len(calls) == 1
