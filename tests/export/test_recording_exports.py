"""C and ONNX against Python, from raw readings."""

import numpy as np
import polars as pl
import pytest
from runners import recordings_by_c, recordings_by_onnx

from ceptron import CeptronError, MLPClassifier, MLPRegressor
from ceptron.datasets.nose import Nose
from ceptron.export import has_formula
from ceptron.model import predict

THREE = ("coffee", "smoke", "vinegar")


def awkward(recordings):
    """And the same with odd clocks, gaps, a late sensor, a dead one and a stranger."""
    first, row = recordings[0], pl.int_range(pl.len())
    millis, [_, step] = pl.col("millis"), first["millis"][:2] - first["millis"][0]
    return [
        *recordings,
        first.with_columns(millis + 60_000 * (row > 40)),
        first.with_columns((millis - millis.get(33) + 7) % 2**16),
        first.with_columns(millis=(row - 33) * step % 2**32),
        first.with_columns(millis + (millis - millis.get(30)).clip(0, 30 * step) * 3),
        first.with_columns(pl.when(row % 4 > 0).then("gas1"), pl.when(row > 9).then("gas3")),
        first.with_columns(gas2=pl.lit(None, pl.Float64)),
        first.with_columns(pl.col("millis") + 1200 * (row > 50)),
        first.gather_every(2),
        first.with_columns(pl.col("gas1") * 9),
    ]


@pytest.mark.parametrize(
    ("windowing", "clock", "offset", "classifies"),  # every pair of choices; an offset needs double
    [
        ({}, "millis", 0, True),
        ({}, None, 1e9, False),
        ({"window": 24, "step": 7}, "millis", 1e9, False),
        ({"window": 24, "step": 7}, None, 0, True),
        ({"window": 20, "step": 25}, "millis", 0, False),
        ({"window": 20, "step": 25}, None, 1e9, True),
    ],
    ids=str,
)
def test_they_give_pythons_answers(windowing, clock, offset, classifies, tmp_path):
    nose = Nose(3)
    X, new = (
        [one.select(*filter(None, [clock]), pl.exclude("millis") + offset) for one in own]
        for own in (nose.sniffs(THREE * 6), awkward(nose.sniffs(THREE)))
    )
    model = (MLPClassifier if classifies else MLPRegressor)(
        n_members=2, random_state=0, **windowing
    )
    model.fit(X, np.arange(18) % 3)
    table = predict.read_rows(model._model, new, [])
    expected = predict.estimates(model._model, table)
    scores = model._model.detector.scores_of(table).max(axis=1)
    assert 0 < np.mean(scores > 1) < 1
    last = np.flatnonzero(np.diff(table.origins.samples, append=-1))

    model.export(tmp_path / "m.c")
    assert ("const double reading" in (tmp_path / "m.h").read_text()) == bool(offset)
    answers = recordings_by_c(tmp_path / "m.c", new, clock)
    if not clock and not windowing:  # half the readings are too few to fall due
        assert not len(answers.pop(-2))
    found = np.concatenate(answers if windowing else [own[-1:] for own in answers])
    wanted = np.delete(np.arange(table.n_rows), [] if clock or windowing else -2)
    assert found[:, :-1] == pytest.approx(expected[wanted], abs=1e-3)
    assert ((found[:, -1] > 0) == (scores[wanted] > 1)).all()

    model.export(tmp_path / "m.onnx")
    if windowing:  # it answers for the last readings, which must be those of the last window
        new = [one[: end + 1] for one, end in zip(new, table.origins.ends[last], strict=True)]
        several = [-6, -3, -2] if clock else []  # where a reading is several samples
        last, new = (
            np.delete(last, several),
            [new[at] for at in np.delete(range(len(new)), several)],
        )
    outputs = recordings_by_onnx(tmp_path / "m.onnx", new, clock)
    found = outputs["probabilities" if classifies else "prediction"].reshape(len(new), -1)
    assert found == pytest.approx(expected[last], abs=1e-3)
    assert (outputs["unusual"] == (scores[last] > 1)).all()


def test_a_formula_is_refused(tmp_path):
    model = MLPClassifier(3, solver="lbfgs").fit(Nose(2).sniffs(THREE * 2), THREE * 2)
    assert not has_formula(model._model)
    with pytest.raises(CeptronError, match=r"Export to \.c or \.onnx"):
        model.export(tmp_path / "m.txt")
