"""Each class's mean probability is its rate. The data is simulated, so the true rates are known."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.optimize import brentq
from scipy.special import expit, softmax

from ceptron import MLPClassifier

ROWS, NEW_ROWS = 6000, 40_000
LOGITS = {
    "linear": lambda X: 1.5 * X[:, 0] + X[:, 1],
    "curved": lambda X: 1.5 * X[:, 0] * X[:, 1] + 2 * np.sin(2 * X[:, 2]) + X[:, 3],
}


def chances(logits, rate):
    return expit(logits + brentq(lambda shift: expit(logits + shift).mean() - rate, -50, 9))


def ratios(predicted, true, drawn):
    """Of the mean probability to the rate, less the luck of how many the training rows drew."""
    luck = drawn.mean(axis=0) / true[:ROWS].mean(axis=0)
    return predicted.mean(axis=0) / true[ROWS:].mean(axis=0) / luck


@pytest.mark.parametrize(
    ("shape", "rate", "settings"),
    [
        ("linear", 0.02, {}),
        ("curved", 0.01, {}),
        ("curved", 0.02, {"effort": "fast"}),
        ("linear", 0.02, {"solver": "adam", "max_iter": 8, "calibration": True}),
    ],
    ids=str,
)
def test_a_rare_class(shape, rate, settings):
    found = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(ROWS + NEW_ROWS, 8))
        true = chances(LOGITS[shape](X), rate)
        y = rng.random(ROWS) < true[:ROWS]
        model = MLPClassifier(random_state=seed, **settings).fit(X[:ROWS], y)
        found.append(ratios(model.predict_proba(X[ROWS:])[:, 1], true, y))
    assert np.mean(found) == pytest.approx(1, abs=0.05)


def test_each_of_several_classes(rng):
    X = rng.normal(size=(ROWS + NEW_ROWS, 8))
    true = softmax(1.2 * X[:, :4] + [0, -1, -3.5, -5], axis=1)
    y = (rng.random((ROWS, 1)) > true[:ROWS].cumsum(axis=1)).sum(axis=1)
    model = MLPClassifier(effort="fast", random_state=0).fit(X[:ROWS], y)
    predicted = model.predict_proba(X[ROWS:])
    assert true.mean(axis=0).min() < 0.015
    assert ratios(predicted, true, y[:, None] == np.arange(4)) == pytest.approx(1, abs=0.05)
    assert_array_equal(model.predict(X[ROWS:]), predicted.argmax(axis=1))


def test_each_of_several_labels(rng):
    X = rng.normal(size=(ROWS + NEW_ROWS, 8))
    true = np.column_stack([chances(LOGITS["linear"](X), 0.015), chances(4 * X[:, 5], 0.5)])
    y = rng.random((ROWS, 2)) < true[:ROWS]
    model = MLPClassifier(effort="fast", random_state=0).fit(X[:ROWS], y)
    assert ratios(model.predict_proba(X[ROWS:]), true, y) == pytest.approx(1, abs=0.05)


def test_caution_does_not_inflate_a_rare_class_that_is_easy_to_tell(rng):
    y = np.arange(22_000) % 100 == 0
    X = rng.normal(size=(len(y), 3)) + 9 * y[:, None]
    model = MLPClassifier(effort="fast", random_state=0).fit(X[:2000], y[:2000])
    assert model.predict_proba(X[2000:])[:, 1].mean() == pytest.approx(0.01, rel=0.05)
