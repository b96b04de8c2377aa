"""Wild training rows, rare states, the middle of a table, and every row of a large one."""

import itertools
import warnings

import numpy as np
import polars as pl
import pytest
from runners import by_onnx, unusual_by_c
from simulated import amounts, measure

from ceptron import CeptronWarning, MLPClassifier, MLPRegressor, load
from ceptron.data.table import Table

QUICK = {"solver": "adam", "hidden_layer_sizes": 4, "max_iter": 3, "tol": 0, "random_state": 0}
each_grade = pytest.mark.parametrize(
    "settings", [QUICK, {"n_members": 2, "random_state": 0}], ids=["network", "ensemble"]
)


def fitted(X, settings=QUICK):
    return MLPRegressor(**settings).fit(X, np.arange(len(X)) % 7 + 0.5)


def tied(rng, rows):
    """Six columns, of which the second follows the first to within 0.1."""
    X = rng.normal(10, 1, (rows, 6))
    X[:, 1] = X[:, 0] + rng.normal(0, 0.1, rows)
    return X


def moved(X, column, by):
    return X + by * np.eye(X.shape[1])[column]


@pytest.mark.parametrize(
    "settings", [QUICK, QUICK | {"calibration": True}, {"effort": "fast", "random_state": 0}]
)
def test_one_odd_row_among_60_000_is_named_in_python_as_by_the_command(settings, run, rng):
    model, X = fitted(tied(rng, 2000), settings), tied(rng, 60_000)
    X[41_234, :2] = 8.5, 11.5  # each is within its range
    with pytest.warns(CeptronWarning, match="Rows? 41235[:,].*do not go together") as caught:
        model.predict(X)
    model.save("m")
    pl.DataFrame(X).write_parquet("t.parquet")
    assert str(caught[0].message) in run("predict m t.parquet --out p.parquet").stderr
    with warnings.catch_warnings(action="error"):
        model.predict(np.delete(X, 41_234, axis=0))


def test_a_single_row_in_a_hole_is_not_let_through(rng):
    angles = rng.uniform(0, 2 * np.pi, 500)
    model = fitted(
        np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.05, (500, 2))
    )
    with pytest.warns(CeptronWarning, match="far from every training row"):
        model.predict(np.zeros((1, 2)))


@pytest.mark.parametrize("kind", ["plain", "centred", "offset", "spectra", "blanks", "state"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_screen_flags_the_same_rows_for_the_same_reasons(kind, dtype, rng):
    X = measure(amounts(4500, rng), rng) if kind == "spectra" else tied(rng, 4500)
    X += {"centred": -10, "offset": 1e6}.get(kind, 0)
    if kind == "blanks":
        X[:, 2:4][rng.random((4500, 2)) < 0.1] = np.nan
    if kind == "state":
        X[:, 3] = np.arange(4500) % 60 == 0
    detector = fitted(X[:500])._model.detector
    # Rows from ordinary to far off, so that many are near each limit.
    noise = np.geomspace(1e-4, 3, 4000)[:, None] * np.nanstd(X, axis=0)
    new = (X[500:] + noise * rng.normal(size=(4000, X.shape[1]))).astype(dtype)
    new[0, 0], new[1, 0] = 1e38, np.nan
    expected = detector.scores(new) > 1
    assert 0.02 < expected.any(axis=1).mean() < 0.98
    for rows in (slice(None), slice(None, None, 7)):
        assert (
            (detector.scores_of(Table.of(new[rows], detector.schema)) > 1) == expected[rows]
        ).all()


@pytest.mark.parametrize("columns", [2, 3, 4, 6, 10, 40])
@pytest.mark.parametrize("kind", ["centred", "positive", "uniform", "correlated"])
def test_the_middle_of_a_table_is_usual(kind, columns, rng):
    X = rng.random((1500, columns)) if kind == "uniform" else rng.normal(size=(1500, columns))
    X += 20 * (kind == "positive") + (kind == "correlated") * rng.normal(size=(1500, 1))
    middles = np.array([X.mean(axis=0), np.median(X, axis=0), (X.min(axis=0) + X.max(axis=0)) / 2])
    around = X.mean(axis=0) + (X[:200] - X.mean(axis=0)) / 4
    assert not fitted(X).unusual(np.vstack([middles, around])).any()


def test_the_middle_of_a_design_is_usual_though_no_run_was_there(rng):
    design = np.array(list(itertools.product([20, 40, 60], [1, 2], [0.1, 0.5, 0.9], range(20))))
    X = np.column_stack([design[:, :3], rng.normal(22, 1, len(design))])
    assert not fitted(X).unusual(np.array([[40, 1.5, 0.5, 22], [45, 1.5, 0.4, 22]])).any()


def spiked(rng, rows, spikes, sizes):
    X = measure(amounts(rows, rng), rng)
    X[np.arange(spikes), rng.integers(X.shape[1], size=spikes)] += sizes * X.std(axis=0).mean()
    return X


@each_grade
@pytest.mark.parametrize(
    ("rows", "sizes"), [(60, [1, 1, 1]), (60, [20] * 6), (300, np.geomspace(1, 100, 10))]
)
def test_spikes_in_training_hide_neither_a_spike_nor_another_instrument(rows, sizes, settings, rng):
    model = fitted(rng.permutation(spiked(rng, rows, len(sizes), np.array(sizes))), settings)
    assert model.unusual(spiked(rng, 200, 0, 0)).mean() < 0.1
    assert model.unusual(spiked(rng, 100, 100, 1)).all()
    assert model.unusual(measure(amounts(100, rng), rng, shift=3)).all()


@each_grade
@pytest.mark.parametrize("values", [[9999] * 5, [80, 1e3, 3e4, 1e6], [1e300], [-1e4, 1e4]])
@pytest.mark.parametrize("rows", [400, 8000])
def test_wild_cells_hide_nothing_in_their_column(rows, values, settings, rng):
    X = tied(rng, rows)
    X[rng.choice(rows, len(values), replace=False), 1] = values
    model, new = fitted(X, settings), tied(rng, 500)
    assert model.unusual(new).mean() < 0.08
    assert model.unusual(moved(new, 1, 1.2)).all() and model.unusual(moved(new, 1, 30)).all()


def test_a_wild_cell_among_the_rows_that_adapt_a_model_hides_nothing(blobs):
    X, y = blobs
    later = X[:60] + np.array([0, 0, 0, 8, 0])
    later[5, 4] = 1e4
    model = MLPClassifier(**QUICK).fit(X, y).adapt(later, y[:60])
    assert model.unusual(moved(later[6:], 4, 40)).all()


def with_valve(rng, rows, n_open, how):
    X, is_open = tied(rng, rows), np.arange(rows) < n_open
    if how == "switch":
        X[:, 3] = is_open
    if how == "flow":
        X[:, 3] = is_open * rng.normal(5, 0.5, rows)
    if how == "noisy":
        X[:, 3:5] = np.where(is_open[:, None], rng.normal(5, 1, (rows, 2)), X[:, 3:5] / 50)
    if how == "relation":
        X[:, 1] += 2 * is_open
    return X


@each_grade
@pytest.mark.parametrize("how", ["switch", "flow", "noisy", "relation"])
def test_a_state_of_7_rows_in_400_is_usual_and_is_checked_like_the_others(how, settings, rng):
    X = with_valve(rng, 400, 7, how)
    model = MLPRegressor(**settings).fit(X, X[:, 0] + 100 * (np.arange(400) < 7))
    for n_open in (0, 300):
        new = with_valve(rng, 300, n_open, how)
        assert model.unusual(new).mean() < 0.12
        assert model.unusual(moved(new, 2, 12)).all()
    assert model.unusual(moved(with_valve(rng, 300, 0, how), 1, -1.2)).all()


@pytest.mark.parametrize("how", ["switch", "scattered"])
def test_a_rare_class_that_lies_far_off_is_mostly_usual(how, rng):
    def rows(count, n_rare):
        X = with_valve(rng, count, n_rare, how)
        X[:n_rare] += (how == "scattered") * rng.normal(0, 20, (n_rare, 6))
        return X

    model = MLPClassifier(**QUICK).fit(rows(400, 40), np.arange(400) < 40)
    assert model.unusual(rows(200, 200)).mean() < (0.12 if how == "switch" else 0.5)


def test_a_wild_cell_in_a_column_of_mostly_zeros_hides_nothing(rng):
    X = tied(rng, 8000)
    X[:, 3] = (rng.random(8000) < 0.15) * rng.uniform(1, 5, 8000)
    X[4321, 3] = 9999
    assert fitted(X).unusual(moved(X[:100], 3, 30)).all()


def test_a_state_is_saved_and_exported_and_its_column_is_needed(rng, tmp_path):
    X = pl.DataFrame(with_valve(rng, 400, 7, "switch"))
    fitted(X).save(tmp_path / "m")
    model, new = load(tmp_path / "m"), with_valve(rng, 60, 30, "switch")
    new[::3, 3] += 4
    rows, expected = pl.DataFrame(new), model.unusual(pl.DataFrame(new))
    assert expected[::3].all() and expected.mean() < 0.45
    model.export(tmp_path / "m.c")
    model.export(tmp_path / "m.onnx")
    assert ((unusual_by_c(tmp_path / "m.c", rows) > 0) == expected).all()
    assert (by_onnx(tmp_path / "m.onnx", rows)["unusual"] == expected).all()
    with pytest.raises(ValueError, match="column_3"):
        model.predict(rows.drop("column_3"))
