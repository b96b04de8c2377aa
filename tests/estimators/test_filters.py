"""The bank of filters on recordings, from its definition to a microcontroller. All is simulated."""

import copy
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import uno
from runners import recordings_by_c, recordings_by_onnx
from simulated import motifs
from uno import needs_uno, on_uno

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, distill, load
from ceptron.base.primitives import Node, cells_node
from ceptron.data.inputs import conform_inputs, learn_inputs
from ceptron.diagnostics import explain
from ceptron.export import write_export
from ceptron.export.c.boards import BOARDS, UNO
from ceptron.preprocessing.encoder import Encoder
from ceptron.training.ensemble.members import filters
from ceptron.training.pruning import by_usefulness

QUICK = {"effort": "fast", "random_state": 0}


@pytest.fixture(scope="module")
def fitted():
    X, y, _ = motifs(60, np.random.default_rng(1))
    return MLPClassifier(**QUICK).fit(X, y), X


@pytest.fixture
def few_filters(monkeypatch):
    """So that C, which answers at every reading, takes a moment."""
    monkeypatch.setattr(filters, "QUICK_FILTERS", 60)
    monkeypatch.setattr(filters, "LEAST_FILTERS", 60)


def plain_shares(bank, recording):
    shares = []
    for (sensor, first, stop, *taps), (gain, offset, usual) in zip(
        bank.places, bank.terms, strict=True
    ):
        line = dict(enumerate(np.nan_to_num(recording[:, sensor])))
        outputs = [
            np.dot([1, 1, 1, -1, -1, -1], [line.get(time + tap, 0) for tap in taps])
            for time in range(first, stop)
        ]
        shares.append(np.clip(gain * np.array(outputs) + offset, 0, 1).mean() - usual)
    return shares


@pytest.mark.parametrize(("length", "sensors", "size"), [(12, 1, 1), (33, 3, 1e-9), (70, 2, 1e12)])
def test_numpy_and_the_kernel_follow_the_definition(length, sensors, size, rng):
    X = size * rng.normal(size=(19, length, sensors))
    cells = X.reshape(len(X), -1)
    bank = filters.random_bank(cells, sensors, 40, rng)
    X[1, :, 0] = np.nan
    expected = np.array([plain_shares(bank, x) for x in X[:3]])
    assert (expected.std(axis=0) > 0).mean() > 0.7
    assert bank(cells[:3]) == pytest.approx(expected, abs=1e-6)
    compiled = Encoder(Node(bank, cells_node(np.arange(cells.shape[1])))).program(cells)
    assert compiled == pytest.approx(bank(cells), abs=1e-4)


@pytest.mark.parametrize(("column", "value"), [(0, 2), (1, -1), (2, 21), (2, 0), (3, 21), (8, -21)])
def test_a_bank_that_would_read_beyond_its_input_is_refused(column, value, rng):
    bank = filters.random_bank(rng.normal(size=(5, 40)), 2, 3, rng)
    bank.places[1, column] = value
    with pytest.raises(ValueError, match="beyond its input"):
        Node(bank, cells_node(np.arange(40)))


@pytest.mark.parametrize("length", [40, 31, 42, 80, 160])
def test_a_trace_is_the_recording_stretched_to_the_usual_length(length):
    def wave(n):
        return 9 + np.sin(np.linspace(0, 5, n))[:, None]

    schema = learn_inputs([wave(40)], []).schema
    [row] = conform_inputs([wave(length)], schema, []).cells(slice(None))
    expected = wave(40)[:, 0] - wave(length).mean()
    tolerance = 1e-6 if length == 40 else 0.005 if length <= 42 else 0.05  # the rest are binned
    assert row[schema.positions("sample")] == pytest.approx(expected, abs=tolerance)


def test_a_brief_motif_is_found_wherever_it_comes(fitted, rng, tmp_path):
    (model, _), (X, y, _) = fitted, motifs(150, rng)
    assert model.settings_["features"]["filters"] > 0.5
    assert model.score(X, y) > 0.95
    assert model.score([x[:-4] for x in X] + [x.repeat(2, axis=0) for x in X], [*y, *y]) > 0.85
    model.save(tmp_path / "m")
    assert (load(tmp_path / "m").predict_proba(X) == model.predict_proba(X)).all()


def test_filters_learn_a_number(rng):
    def hum(n):
        """Of one loudness, and so broad in its other features that only the pitch tells."""
        pitch, time = rng.uniform(0.3, 0.9, (n, 1)), np.arange(100)
        noise = rng.uniform(0.1, 0.7, (n, 1)) * rng.normal(size=(n, 100))
        return (np.sin(pitch * time + rng.uniform(0, 7, (n, 1))) + noise)[..., None], pitch[:, 0]

    model = MLPRegressor(**QUICK).fit(*hum(90))
    assert model.settings_["features"]["filters"] > 0.5
    assert model.score(*hum(100)) > 0.95


def test_held_out_recordings_take_the_say_from_filters_that_know_nothing(rng):
    """A trace has lost its level, which is all that tells here."""
    levels = rng.normal(size=80)
    X = levels[:, None, None] + rng.normal(0, 0.1, (80, 30, 1))
    model = MLPRegressor(**QUICK).fit(X, levels)
    assert model.settings_["features"].get("filters", 0) < 0.1
    assert model.validation_.value < 0.05


def test_one_recording_for_each_class_is_enough_but_gives_no_score(rng):
    def hums(pitches):
        phases = rng.uniform(0, 7, (len(pitches), 1))
        waves = np.sin(pitches[:, None] * np.arange(120) + phases)
        return (waves + rng.normal(0, 0.2, waves.shape))[..., None]

    pitches = np.array([0.2, 0.35, 0.6, 0.9, 1.4])
    with pytest.warns(CeptronWarning, match="has no score"):
        model = MLPClassifier(**QUICK).fit(hums(pitches), np.arange(5))
    assert not hasattr(model, "validation_")
    assert model.score(hums(pitches.repeat(10)), np.arange(5).repeat(10)) > 0.95


def test_an_explanation_names_the_sensor_and_the_stretch_of_the_motif(fitted, rng):
    (model, _), (X, _, starts) = fitted, motifs(12, rng)
    found = explain(model, X)
    sensors, firsts, lasts = zip(*map(found.stretch, range(12)), strict=True)
    assert set(sensors) == {"x1"}
    assert np.mean((firsts <= starts + 10) & (lasts > starts)) > 0.9
    assert np.median(np.subtract(lasts, firsts)) < 30
    [shaded] = found.plot_stretch(row=3).patches
    assert (shaded.get_x(), shaded.get_width()) == (firsts[3] - 0.5, lasts[3] - firsts[3] + 1)


def test_rows_have_no_stretch(blobs):
    found = explain(MLPClassifier(3, solver="lbfgs").fit(*blobs), blobs[0][:2])
    with pytest.raises(CeptronError, match="Only recordings and logs"):
        found.stretch(0)


def test_the_command_writes_the_stretch_and_the_report_draws_it(run, rng, unrendered):
    X, y, _ = motifs(30, rng, length=40)
    table = pl.DataFrame(X.reshape(-1, 2), ["a", "b"])
    table.with_columns(run=np.arange(30).repeat(40), y=y.repeat(40)).write_csv("t.csv")
    run("train t.csv --recording run --effort fast --out m --report m.html")
    with open("m.html", encoding="utf-8") as page:
        assert "did most for that, in readings" in page.read()
    run("explain m t.csv --out e.csv")
    found, expected = pl.read_csv("e.csv"), explain(load("m"), list(table.iter_slices(40)))
    assert found["leading_sensor", "first_reading", "last_reading"].row(4) == expected.stretch(4)


@pytest.mark.filterwarnings("ignore::ceptron.CeptronWarning")
@pytest.mark.parametrize("case", ["plain", "windows", "clock", "double", "transferred", "binned"])
def test_the_exports_filter_as_python_does(case, rng, tmp_path, few_filters, monkeypatch):
    if case == "binned":
        monkeypatch.setattr("ceptron.data.recordings.tables.TRACE_CELLS", 40)
    X, y, _ = motifs(45, rng, length=40)
    X = list(X + 1e7 * (case == "double"))
    new = [*X[:3], X[3][:33], np.tile(X[4], (3, 1))[:101], np.where([True, False], np.nan, X[5])]
    if clock := "time" if case == "clock" else None:
        X, new = (
            [pl.DataFrame(x).with_columns(time=rng.uniform(0.8, 1.2, len(x)).cumsum()) for x in own]
            for own in (X, new)
        )
    windows = {"window": 33, "step": 1} if case == "windows" else {}
    model = MLPClassifier(**QUICK, **windows).fit(X, y)
    if case == "transferred":
        model.transfer([2 * x + 1 for x in X[:12]], X[:12])
    assert model._model.filters
    expected = model.predict_proba([x[-33:] for x in new] if windows else new)
    model.export(tmp_path / "m.c"), model.export(tmp_path / "m.onnx")
    assert ("const double reading" in (tmp_path / "m.c").read_text()) == (case == "double")
    by_c = [answers[-1, :-1] for answers in recordings_by_c(tmp_path / "m.c", new, clock)]
    by_onnx = recordings_by_onnx(tmp_path / "m.onnx", new, clock)["probabilities"]
    assert np.array(by_c) == pytest.approx(expected, abs=1e-3)
    assert by_onnx == pytest.approx(expected, abs=1e-3)


def test_filters_move_to_an_instrument_with_other_gains(fitted, rng):
    (model, standards), (X, y, _) = copy.deepcopy(fitted), motifs(90, rng)
    gains = np.array([3, -0.2])
    assert model.score(X, y) > 0.95
    assert model.transfer(standards[:12] * gains, standards[:12]).score(X * gains, y) > 0.95


def test_pruning_takes_filters_for_what_they_add(rng):
    x = rng.normal(size=(300, 30))
    x[:, 1] = x[:, 0] + rng.normal(0, 0.1, 300)  # it tells much alone, and nothing beside the first
    y = x[:, [0, 7, 20]] @ [[3], [2], [1]]
    assert by_usefulness(x, y, 3).tolist() == [0, 7, 20]


@needs_uno
def test_a_pruned_bank_runs_on_an_uno(fitted, rng, tmp_path, brief_distilling):
    (model, rows), (X, y, _) = fitted, motifs(150, rng)
    small = distill(model, rows, max_bytes=22_000)
    assert 20 < small._model.filters.width < model._model.filters.width / 4
    assert small.score(X, y) > 0.93
    memory = write_export(small._model, tmp_path / "m.c").memory
    assert memory.flash <= 22_000 and f"It fits: {UNO.name};" in memory.lines()[2]
    for x in (X[0], X[1][:71]):
        run = on_uno(tmp_path, x, 3, uno.RECORDING | {"each": "m_add(&state, row);"})
        assert run.outputs == pytest.approx(small.predict_proba([x]), abs=1e-3)
        run.check(memory)


def test_a_board_needs_both_the_flash_and_the_ram(fitted, tmp_path):
    memory = write_export(fitted[0]._model, tmp_path / "m.c").memory
    small = replace(memory, flash_by_chip=dict.fromkeys(memory.flash_by_chip, 9000), stack=0)
    assert not memory.fits(UNO) and all(map(small.fits, BOARDS))
    assert not replace(small, stack=2048).fits(UNO)
    assert "too large for the common boards" in replace(small, stack=10**6).lines()[-1]
