"""Rows that the model should not answer. The data is simulated, but for one test."""

import io
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from runners import by_onnx, unusual_by_c
from scipy.spatial.distance import cdist
from simulated import amounts, framed, measure, share

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, distill
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.outliers.nearest_cluster import NearestCluster
from ceptron.outliers.tails import limit_of

QUICK = {"solver": "adam", "hidden_layer_sizes": 4, "max_iter": 3, "tol": 0, "random_state": 0}


def machine(rng, rows):
    """Two tied columns, and two that keep to the corners of their square."""
    load, corner = rng.uniform(0, 10, rows), rng.choice([-1, 1], rows)
    x, z = corner * rng.uniform(2, 4, (2, rows)) * [np.ones(rows), rng.choice([-1, 1], rows)]
    return pl.DataFrame(
        {"load": load, "current": 2 * load + rng.normal(0, 0.1, rows), "x": x, "z": z}
    ).with_columns(site=rng.choice(["roof", "yard"], rows))


@pytest.fixture(scope="module", params=[QUICK, {"n_members": 5}], ids=["network", "ensemble"])
def model(request):
    X = machine(np.random.default_rng(1), 500)
    return MLPRegressor(**request.param).fit(X, X["load"] * 3 + X["x"])


ORDINARY = {"load": 5.0, "current": 10.0, "x": 3.0, "z": 3.0, "site": "roof"}


@pytest.mark.parametrize(
    ("changes", "reason", "words"),
    [
        ({"load": 13.0, "current": 26.0}, 1, "outside the training range, in '(load|current)'"),
        ({"z": -500.0}, 1, "far outside the training range, in 'z'"),
        ({"current": 13.0}, 2, "do not go together"),
        ({"x": 0.0, "z": 0.0}, 3, "far from every training row"),
        ({"site": "attic"}, 4, "attic"),
        ({"load": float("nan")}, 4, "blank"),
    ],
)
def test_each_kind_is_flagged_and_the_warning_says_which(changes, reason, words, model, tmp_path):
    row = pl.DataFrame([ORDINARY | changes])
    for method in (model.predict, model.unusual):
        with pytest.warns(CeptronWarning, match=words):
            method(row)
    both = pl.concat([row, pl.DataFrame([ORDINARY])])
    assert model.unusual(both).tolist() == [True, False]
    model.export(tmp_path / "m.c")
    assert unusual_by_c(tmp_path / "m.c", both).tolist() == [reason, 0]


def test_the_distances_pass_their_limits_where_rows_are_unusual(model, rng):
    X = machine(rng, 300).with_columns(pl.col("current") + np.linspace(0, 1, 300))
    X[7, "site"], X[8, "z"] = "attic", 90.0
    found = model.unusual(X, distances=True)
    assert list(found.limits) == ["range", "mahalanobis", "nearest_cluster", "unseen"]
    assert found.unusual.tolist() == model.unusual(X).tolist()
    assert np.flatnonzero(found.distances["unseen"]).tolist() == [7]
    assert found.distances["range"].argmax() == 8
    assert f"Unusual: {found.unusual.sum()} of 300 rows." in repr(found)
    assert len(found.plot().lines) == 5
    assert "0 of 0 rows" in model.unusual(X[:0], distances=True)._repr_html_()


def test_ordinary_rows_bring_few_flags_and_no_warning(model, rng):
    X = machine(rng, 5000)
    with warnings.catch_warnings(action="error"):
        model.predict(X)
        assert model.unusual(X).mean() < 0.06
    assert model.unusual(X[:0]).shape == (0,)


def test_one_far_row_among_many_is_found_and_numbered(model, rng):
    X = machine(rng, 5000)
    X[3210, "load"] = 1e4
    for rows in (X, X.lazy()):
        with pytest.warns(CeptronWarning, match="Rows? 3211[:,].* in 'load'"):
            model.predict(rows)


@pytest.mark.parametrize(("rows", "columns"), [(25, 3), (60, 200), (300, 30), (5000, 10)])
@pytest.mark.parametrize("tails", ["normal", "lognormal"])
def test_false_alarms_stay_near_their_level_at_any_shape(rows, columns, tails, rng):
    shares = []
    for _ in range(150 if rows < 30 else 3):
        X = getattr(rng, tails)(size=(rows + 1000, columns))
        shares.append(MLPRegressor(**QUICK).fit(X[:rows], X[:rows, 0]).unusual(X[rows:]).mean())
    assert np.mean(shares) < (0.09 if rows < 100 else 0.06)


def test_limits_come_from_held_out_groups(rng):
    def specimens(count):
        return np.repeat(rng.normal(size=(count, 8)), 10, 0) + rng.normal(0, 0.05, (10 * count, 8))

    X = specimens(80)
    model = MLPRegressor(**QUICK).fit(X, X[:, 0], groups=np.arange(800) // 10)
    assert model.unusual(specimens(300)).mean() < 0.12


def test_a_limit_is_passed_as_often_as_it_says(rng):
    limits = [limit_of(rng.random(99), 0.05) for _ in range(500)]
    assert 1 - np.mean(limits) == pytest.approx(0.05, abs=0.005)


def test_the_distances_equal_their_plain_definitions(blobs, rng):
    X, y = blobs[0] + 5, blobs[1]
    model = MLPClassifier(calibration=True, **QUICK).fit(X, y)
    context = model._model.detector.context
    new = rng.normal(5, size=(20, 5))
    gaussian, clusters = context.find(Mahalanobis), context.find(NearestCluster)
    precision = np.linalg.inv((X - gaussian.center).T @ (X - gaussian.center) / len(X))
    expected = cdist(new, gaussian.center[None], "mahalanobis", VI=precision)
    found = model.unusual(new, distances=True).distances
    assert found["mahalanobis"] == pytest.approx(expected[:, 0], rel=1e-3)
    white = gaussian.whitened(gaussian.rescale(new))
    assert np.linalg.norm(white, axis=1) == pytest.approx(expected[:, 0], rel=1e-3)

    def seen(rows):
        x = rows / clusters.sizes
        u = (
            np.hstack([x, x / np.linalg.norm(x, axis=1)[:, None]]) - clusters.center
        ) * clusters.scale
        u = u / np.sqrt(1 + (u / clusters.softness) ** 2) - clusters.mean
        return u - u @ clusters.axes * (1 - clusters.gains) @ clusters.axes.T

    centres = clusters.centres @ clusters.axes.T
    squares = cdist(seen(new), centres, "sqeuclidean") / clusters.scatters
    least, *others = np.sort([squares[:, clusters.owners == k].min(axis=1) for k in range(3)], 0)
    doubt = np.square(least / others).sum(axis=0)
    expected = np.sqrt(least * np.sqrt(1 + clusters.doubt * doubt) / clusters.unit)
    assert clusters.distance(context)(new)[:, 0] == pytest.approx(expected, rel=1e-3)
    assert cdist(seen(X), centres).min() > 0.02  # no centre is a training row


def test_failed_and_foreign_spectra_are_unusual_until_a_transfer(rng):
    def on_another(truth):
        return framed(measure(truth, rng, shift=3))

    truth, later = amounts(60, rng), amounts(100, rng)
    X = framed(measure(truth, rng))
    model = MLPRegressor(n_members=2, random_state=0).fit(X, share(truth))
    assert model.unusual(X[:1] * 0).all()
    assert model.unusual(framed(measure(later, rng))).mean() < 0.15
    assert model.unusual(on_another(later)).mean() > 0.9
    assert model.transfer(on_another(truth[:10]), X[:10]).unusual(on_another(later)).mean() < 0.2


@pytest.mark.parametrize("how", ["adapt", "partial_fit"])
def test_rows_like_those_that_it_has_since_learned_are_usual(how, blobs):
    X, y = blobs
    model, drifted = MLPClassifier(**QUICK).fit(X, y), X + np.array([0, 0, 0, 8, -8])
    assert model.unusual(drifted).all()
    getattr(model, how)(drifted[:60], y[:60])
    assert model.unusual(drifted[60:]).mean() < 0.15
    assert model.unusual(drifted * 20).all()


def test_a_bare_fit_and_a_stream_check_the_range_unless_they_have_no_summary(run, blobs):
    X, y = blobs
    spoiled = X.copy()
    spoiled[3, 4] = 300
    bare = MLPClassifier(preprocessing=None, **QUICK).fit(spoiled, y)
    streamed = MLPClassifier(**QUICK)
    for rows in np.array_split(np.argsort(y, kind="stable"), 6):
        streamed.partial_fit(spoiled[rows], y[rows], classes=[0, 1, 2])
    for model in (bare, streamed):
        assert model.unusual(X).mean() < 0.06
        assert model.unusual(X + 12 * np.eye(5)[4]).all()
    streamed = MLPClassifier(**QUICK).partial_fit(X[:1], y[:1], classes=[0, 1, 2])
    with pytest.raises(CeptronError, match="no summary"):
        streamed.unusual(X)
    streamed.save("m")
    pl.DataFrame(X).write_csv("t.csv")
    result = run("predict m t.csv")
    assert "'unusual' is blank" in result.stderr
    assert pl.read_csv(io.StringIO(result.stdout))["unusual"].is_null().all()


def test_the_commands_flag_as_python_does(model, run, rng):
    rows = pl.concat([machine(rng, 50), pl.DataFrame([ORDINARY | {"load": 99.0}])])
    rows.write_csv("t.csv")
    model.save("m")
    result, expected = run("predict m t.csv"), model.unusual(rows)
    assert pl.read_csv(io.StringIO(result.stdout))[:, -1].to_list() == expected.tolist()
    assert "Row 51: a value far outside the training range, in 'load'" in result.stderr
    run("export m --out m.onnx --unusual")
    assert (by_onnx("m.onnx", rows)["unusual"] == expected).all()
    run("export m --out m.c --no-unusual")
    assert "unusual" not in Path("m.c").read_text(encoding="utf-8")
    assert ".c or .onnx" in run("export m --out m.txt --unusual", fails=True)


@pytest.mark.parametrize("max_bytes", [1200, 4000, 16_000])
@pytest.mark.usefixtures("brief_distilling")
def test_a_student_has_the_checks_that_fit(max_bytes, blobs, tmp_path):
    X, y = blobs
    student = distill(MLPClassifier(n_members=2, random_state=0).fit(X, y), X, max_bytes)
    rows, path = np.vstack([X, X[:5] + 30]), tmp_path / "m.c"
    assert student.distillation_.bytes <= max_bytes
    assert student.unusual(rows)[-5:].all()
    student.export(path)
    assert ((unusual_by_c(path, rows) > 0) == student.unusual(rows)).all()


def test_a_gas_that_training_lacked_is_flagged(public_data):
    frame = pl.read_csv(public_data / "gas_drift.csv.gz").drop("batch")
    for gas in frame["gas"].unique():
        known = frame.filter(pl.col("gas") != gas).sample(fraction=1, shuffle=True, seed=0)
        model = MLPClassifier(4, n_members=1, max_iter=1, random_state=0)
        model.fit(known[1200:].drop("gas"), known[1200:, "gas"])
        assert model.unusual(frame.filter(gas=gas)).mean() > 0.5
        assert model.unusual(known[:1200]).mean() < 0.06
