"""One long log, each row of which is answered from the last few. All is simulated."""

import io
import tracemalloc
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
import uno
from runners import recordings_by_c, recordings_by_onnx
from simulated import plant
from uno import needs_uno, on_uno

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, distill, load
from ceptron.data.dataset import RawRows, learn_dataset
from ceptron.data.inputs import learn_inputs
from ceptron.data.recordings.features import SPANS, span_edges
from ceptron.data.recordings.given import Windowing
from ceptron.diagnostics import explain
from ceptron.evaluation import splits
from ceptron.export import write_export
from ceptron.selection import select_model

WINDOW = 10
QUICK = {"window": WINDOW, "effort": "fast", "random_state": 0}
pytestmark = pytest.mark.filterwarnings("ignore::ceptron.CeptronWarning")


@pytest.fixture(scope="module")
def fitted():
    return MLPRegressor(**QUICK).fit(*plant(600, np.random.default_rng(1)))


def paused(table, row):
    return table.with_columns(pl.col("time") + 1e5 * (pl.int_range(pl.len()) >= row))


def error(model, X, y):
    return np.std((model.predict(X) - y)[WINDOW:])


@pytest.mark.parametrize("window", [2, 5, 12, 13, 30, 301, 20_000])
def test_a_few_spans_cover_any_window_and_the_first_is_one_row(window):
    edges = span_edges(window)
    assert (edges[:2], edges[-1]) == ([0, 1], window)
    assert len(edges) <= SPANS + 1 and np.diff(edges).min() > 0


def test_a_row_has_the_means_of_the_spans_before_it(rng):
    x, edges = rng.integers(0, 99, (80, 2)).astype(float), span_edges(30)
    cells = learn_inputs(x, [], Windowing(30)).cells(slice(None))
    back = x[50::-1]
    means = [back[near:far].mean(axis=0) for near, far in pairwise(edges)]
    assert len(cells) == 80
    assert cells[50, :-3] == pytest.approx(np.concatenate([*means, back[:30].std(axis=0)]))


def test_it_learns_a_delay_and_says_where_it_looks(fitted, rng, tmp_path):
    X, y = plant(300, rng)
    assert error(fitted, X, y) < 0.1
    assert fitted.validation_.split == "time"
    assert fitted.validation_.value == pytest.approx(error(fitted, X, y), rel=0.4)
    row = WINDOW + int(np.abs(y - 0.5 * (X["heat"].to_numpy() - 80))[WINDOW:60].argmax())
    assert explain(fitted, X[:60]).stretch(row) == ("feed", row + 1 - 4, row + 1 - 4)
    fitted.save(tmp_path / "m")
    assert (load(tmp_path / "m").predict(X.lazy()) == fitted.predict(X)).all()


def test_no_answer_depends_on_a_later_row_or_on_one_before_its_window(fitted, rng):
    X, _ = plant(100, rng)
    whole = fitted.predict(X)
    for stop in (1, 2, 9, 10, 57):
        assert fitted.predict(X[:stop]) == pytest.approx(whole[:stop], abs=1e-5)
    assert fitted.predict(X[40:])[WINDOW - 1 :] == pytest.approx(whole[39 + WINDOW :], abs=1e-5)


def test_after_a_long_pause_the_log_starts_afresh(fitted, rng):
    X, _ = plant(100, rng)
    assert fitted.predict(paused(X, 50))[50:] == pytest.approx(fitted.predict(X[50:]), abs=1e-5)
    assert fitted.unusual(paused(X, 50))[[0, 3, 50, 53]].all()
    assert fitted.unusual(X)[WINDOW:].mean() < 0.15


def test_no_held_out_window_shares_a_row_with_a_fitted_one(rng):
    data = learn_dataset(RawRows(*plant(300, rng)), False, windowing=Windowing(40))
    for fitted, held in [*splits.folds(data, 3, 0), splits.hold_out(data, 0.2, 0)]:
        assert held.min() - fitted.max() > 40


def test_a_target_that_is_measured_now_and_then_still_gets_every_reading(rng):
    X, y = plant(2000, rng)
    model = MLPRegressor(**QUICK).fit(X, np.where(np.arange(2000) % 25 == 12, y, np.nan))
    assert error(model, *plant(300, rng)) < 0.15


def test_rows_of_weight_zero_are_history_but_teach_nothing(rng):
    (X, y), kept = plant(600, rng), np.arange(600) % 3 == 0
    model = MLPRegressor(**QUICK).fit(X, np.where(kept, y, 99), sample_weight=kept * 1.0)
    assert error(model, *plant(300, rng)) < 0.15


def test_a_class_that_comes_late_does_not_flatten_the_probabilities(rng):
    """No member can know it in the fold that first holds it out."""
    late = (np.arange(900) > 620) & (np.arange(900) % 50 < 40)
    y = np.where(late, 2, np.arange(900) // 30 % 2)
    X = np.eye(3)[y] + rng.normal(0, 0.15, (900, 3))
    assert MLPClassifier(**QUICK).fit(X, y).predict_proba(X)[np.arange(900), y].mean() > 0.85


def test_adapting_and_selecting_keep_the_history(fitted, rng, tmp_path):
    (X, y), (later, truth) = plant(200, rng), plant(200, rng)
    fitted.save(tmp_path / "m")
    adapted = load(tmp_path / "m").adapt(X, y + 3)
    assert np.abs(adapted.predict(later) - truth - 3)[WINDOW:].mean() < 0.1
    network = MLPRegressor(solver="lbfgs", window=WINDOW, random_state=0)
    chosen = select_model(network, X, y, candidates={"hidden_layer_sizes": [(), 2]}, cv=2)
    assert chosen.score.value < 0.2 and error(chosen.model, later, truth) < 0.2


def test_memory_does_not_grow_with_the_window(rng):
    x, peaks = rng.normal(size=(20_000, 2)), []
    for window in (20, 400):
        tracemalloc.start()
        learn_inputs(x, [], Windowing(window))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_refusals(fitted, rng):
    X, y = plant(60, rng)
    with pytest.raises(CeptronError, match="trained on one log"):
        fitted.predict([X, X])
    with pytest.raises(CeptronError, match="not in the order of time"):
        MLPRegressor(**QUICK).fit(X, y, times=-np.arange(60))
    with pytest.raises(CeptronError, match="too short to hold out"):
        MLPRegressor(window=50).fit(X, y)
    with pytest.raises(CeptronError, match="under half a window"):
        MLPRegressor(window=200).fit(X, y)
    with pytest.warns(CeptronWarning, match="under half a window"):
        MLPRegressor(window=20).fit(X, y)


@pytest.mark.parametrize("clock", ["time", None])
def test_the_exports_keep_the_history(clock, fitted, rng, tmp_path):
    X = paused(plant(60, rng)[0], 30)
    X[17, "feed"] = None
    if not clock:
        X, fitted = X.drop("time"), MLPRegressor(**QUICK).fit(X.drop("time"), plant(60, rng)[1])
    expected, unusual = fitted.predict(X), fitted.unusual(X)
    fitted.export(tmp_path / "m.c"), fitted.export(tmp_path / "m.onnx")
    [by_c] = recordings_by_c(tmp_path / "m.c", [X], clock)
    by_onnx = recordings_by_onnx(tmp_path / "m.onnx", [X[: n + 1] for n in range(60)], clock)
    for found, flags in (by_c.T, (by_onnx["prediction"], by_onnx["unusual"])):
        assert found.ravel() == pytest.approx(expected, abs=1e-3)
        assert ((flags > 0) == unusual).all()


@needs_uno
def test_a_soft_sensor_runs_on_an_uno(fitted, rng, tmp_path, brief_distilling):
    X, y = plant(300, rng)
    small = distill(fitted, X, max_bytes=16_000)
    assert error(small, X, y) < 0.12
    memory = write_export(small._model, tmp_path / "m.c").memory
    rows = X[:14].with_columns(time=60.0).to_numpy()
    run = on_uno(tmp_path, rows, 1, uno.WINDOWS)
    assert run.outputs[:, 0] == pytest.approx(small.predict(X[:14]), abs=1e-3)
    run.check(memory)


def test_the_commands_take_a_laboratory_s_samples_and_answer_every_row(run, rng, unrendered):
    X, y = plant(1500, rng)
    lab = pl.when(pl.int_range(1500) % 15 == 9).then(pl.Series(y))
    X.with_columns(ash=2 * lab + 1, purity=lab).write_csv("log.csv")
    trained = run("train log.csv --window 10 --effort fast --out m --report m.html")
    assert "Left out 'ash'" in trained.stderr and "each row from the last 10" in trained.stdout
    run("select log.csv --window 10 --sizes 2 --folds 2 --solver lbfgs --out s")
    new, truth = plant(80, rng)
    paused(new, 40).write_csv("new.csv")
    predicted, watched = (
        pl.read_csv(io.StringIO(result.stdout))
        for result in (run("predict m new.csv"), run("watch m", stdin=paused(new, 40).write_csv()))
    )
    assert predicted["prediction"][50:].to_numpy() == pytest.approx(truth[50:], abs=0.4)
    assert watched["prediction"].to_numpy() == pytest.approx(predicted["prediction"], abs=1e-4)
    assert watched["unusual"].equals(predicted["unusual"])
