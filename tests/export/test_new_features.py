"""A line that is added to the description of the features reaches NumPy, ONNX and C."""

from pathlib import Path

import numpy as np
import pytest
import uno
from runners import recordings_by_c, recordings_by_onnx
from scipy.signal import lfilter
from uno import needs_uno, on_uno

from ceptron import CeptronWarning, MLPRegressor
from ceptron.data.inputs import learn_inputs
from ceptron.data.recordings import features
from ceptron.export import write_export

LENGTH, SENSORS = 64, 2  # at this length, the means of the parts are exact


def parts(x):
    return x.reshape(8, -1, SENSORS).mean(axis=1)


def smoothed(x, share):
    return lfilter([share], [1, share - 1], x - x[0], axis=0)


# Each line of the description, and the plain definition of its feature.
LINES = {
    '"energy": Accumulated("add", step * step) / COUNT,': lambda x: (
        np.square(np.diff(x, axis=0)).sum(axis=0) / len(x)
    ),
    '"sharpest bend": Accumulated("maximum", abs(Change(step))),': lambda x: abs(
        np.diff(x, 2, axis=0, prepend=x[[0, 0]])
    ).max(axis=0),
    '"recent level": FIRST + Smoothed(LEVEL, 0.1),': lambda x: x[0] + smoothed(x, 0.1)[-1],
    '"dip": Accumulated("minimum", LEVEL - Smoothed(LEVEL, 0.02)),': lambda x: (
        x - x[0] - smoothed(x, 0.02)
    ).min(axis=0),
    '"recovery": parts.max() - parts.take([7]),': lambda x: parts(x).max(axis=0) - parts(x)[7],
    '"whole response": ArraySum(abs(mean)),': lambda x: np.full(
        SENSORS, abs(x.mean(axis=0) - x[0]).sum()
    ),
}


@pytest.fixture
def added(monkeypatch):
    """The positions of the new features, once their lines stand in the file."""
    source, place = Path(features.__file__).read_text(encoding="utf-8"), '    "shape": {\n'
    assert source.count(place) == 1
    exec(source.replace(place, place + "".join(LINES)), edited := {})
    for name, value in vars(edited["FEATURES"]).items():
        monkeypatch.setattr(features.FEATURES, name, value)
    monkeypatch.setattr(features, "_with_trace", edited["_with_trace"])
    return features.FEATURES.columns(["shape"], SENSORS)[: SENSORS * len(LINES)]


@pytest.fixture
def X(rng):
    """In eighths, which float32 holds exactly."""
    return list(50 + rng.normal(0, 40, (12, LENGTH, SENSORS)).round().cumsum(axis=1) / 8)


def picking(X, columns):
    """A model with an output for each of these features, which depends on that one alone."""
    table = learn_inputs(X, [])
    cells = table.cells(slice(None))[:, table.schema.positions("number")]
    model = MLPRegressor(
        (), solver="sgd", max_iter=1, learning_rate_init=1e-12, preprocessing="standard"
    )
    return model.fit(X, cells[:, columns], coef_init=[np.eye(cells.shape[1])[:, columns]])


def test_numpy_follows_the_plain_definitions(added, X):
    expected = [np.concatenate([plain(x) for plain in LINES.values()]) for x in X]
    assert learn_inputs(X, []).cells(slice(None))[:, added] == pytest.approx(np.array(expected))


def test_every_feature_new_and_old_is_the_same_in_onnx_and_c(added, X, tmp_path):
    model = picking(X, np.arange(SENSORS * len(features.FEATURES.names)))
    dead = np.where([False, True], np.nan, X[0])
    new = [*X, dead, X[1][:41], np.tile(X[2], (9, 1))[:555]]
    with pytest.warns(CeptronWarning):
        expected = model.predict(new)
    assert np.ptp(expected[:, added], axis=0).all()
    for suffix in (".onnx", ".c"):
        model.export(tmp_path / f"m{suffix}")
    by_onnx = recordings_by_onnx(tmp_path / "m.onnx", new)["prediction"]
    by_c = np.array([answers[-1, :-1] for answers in recordings_by_c(tmp_path / "m.c", new)])
    for found in (by_onnx, by_c):
        assert (np.abs(found - expected) < 1e-3 * expected[: len(X)].std(axis=0)).all()


@needs_uno
def test_they_run_on_an_uno_in_the_memory_that_is_stated(added, X, tmp_path):
    model = picking(X, added)
    memory = write_export(model._model, tmp_path / "m.c").memory
    run = on_uno(tmp_path, X[0], len(added), uno.RECORDING | {"each": "m_add(&state, row);"})
    assert run.outputs == pytest.approx(model.predict(X[:1]), abs=1e-3)
    run.check(memory)
