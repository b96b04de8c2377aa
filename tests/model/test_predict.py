"""The quick paths of prediction against the plain one."""

import copy
import pickle

import numpy as np
import pytest

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor
from ceptron.data.table import Table
from ceptron.model import predict

QUICK = {"solver": "adam", "max_iter": 5, "random_state": 0}


@pytest.mark.parametrize("preprocessing", ["standard", "range", None])
def test_the_fast_path_changes_no_digit_and_hides_no_notice(preprocessing, blobs):
    X, y = blobs
    model = MLPClassifier((6, 4), preprocessing=preprocessing, **QUICK).fit(X, y)
    assert predict._is_ordinary(model._model, X[:1])
    assert (model.predict_proba(X[:1]) == model.predict_proba(X[:1].tolist())).all()
    for value, words in ((np.nan, "blank"), (1e4, "far outside"), (1e200, "far outside")):
        with pytest.warns(CeptronWarning, match=words) as caught:
            model.predict(X[:1] + np.array([0, 0, value, 0, 0]))
        assert caught[0].filename == __file__
    with pytest.raises(CeptronError, match="infinite"):
        model.predict(X[:1] * np.inf)
    with pytest.raises(CeptronError, match="features"):
        model.predict(X[:1, :1])


def test_edited_weights_take_effect(blobs):
    model = MLPRegressor(4, preprocessing=None, **QUICK).fit(*blobs)
    last = model.coefs_[-1]
    for rows in (blobs[0][:1], blobs[0]):
        model.predict(rows)
        last[:] = 0
        assert model.predict(rows) == pytest.approx(model.intercepts_[-1][0])
        last[:] = 1


def test_many_rows_agree_with_few_on_any_number_of_threads(blobs):
    X, y = blobs
    model, many = MLPClassifier((200, 100), **QUICK).fit(X, y), np.tile(X, (500, 1))
    one, two = (model.set_params(n_jobs=threads).predict_proba(many) for threads in (1, 2))
    assert (one == two).all()
    assert one[-240:] == pytest.approx(model.predict_proba(X), abs=1e-6)
    assert (model.predict(many) == one.argmax(axis=1)).all()


@pytest.mark.parametrize("layer", [0, 1, 2, -1, -2, -3])
def test_each_layer_of_many_rows_is_that_of_float64(layer, blobs):
    model = MLPClassifier((9, 5), **QUICK).fit(*blobs)._model
    table = Table.of(np.tile(blobs[0], (10, 1)), model.schema)
    found, exact = (predict.logits(model, table, layer=layer, float64=one) for one in (False, True))
    assert 0 < np.abs(found - exact).max() < 1e-5


def test_an_ensemble_gives_a_row_the_same_digits_in_any_company(blobs):
    X, y = blobs
    model = MLPClassifier(effort="fast", random_state=0).fit(X, y)
    whole = model.predict_proba(X)
    for own in (model, pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert np.vstack([own.predict_proba(row[None]) for row in X[:9]]) == pytest.approx(
            whole[:9], abs=1e-15
        )
    exact = predict.logits(model._model, Table.of(X, model._model.schema), float64=True)
    assert model._logits(X) == pytest.approx(exact, abs=1e-4)


@pytest.mark.parametrize("kind", ["plain", "offset", "tied", "wild"])
def test_the_compiled_checks_flag_what_float64_does(kind, rng):
    X = rng.normal(size=(3000, 40))
    X = {"offset": 1e6 + X, "tied": X[:, :3] @ X[:3] + X * 1e-5}.get(kind, X)
    model = MLPRegressor(4, **QUICK).fit(X[:500], X[:500, 0])._model
    new = X.mean(axis=0) + (X - X.mean(axis=0)) * rng.uniform(0.5, 2, (3000, 1))
    if kind == "wild":
        new[::7, 3], new[::11, 5] = 1e300, np.nan
    with np.errstate(all="ignore"):
        exact = model.detector.scores(new) > 1
    assert 0.05 < exact.any(axis=1).mean() < 0.95
    assert ((model.detector.scores_of(Table.of(new, model.schema)) > 1) == exact).all()
