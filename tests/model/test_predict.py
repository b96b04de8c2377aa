"""The quick paths of prediction against the plain one."""

import numpy as np
import pytest

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor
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
