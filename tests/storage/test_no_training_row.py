"""What a model file and its exports hold, against the rows that trained it."""

import itertools
import re

import numpy as np
import onnx
import polars as pl
import pytest
from simulated import amounts, framed, measure

from ceptron import MLPClassifier, MLPRegressor
from ceptron.data.dataset import RawRows, conform_dataset
from ceptron.model.hashes import _slots
from ceptron.model.keys import Keys
from ceptron.outliers.nearest_cluster import NearestCluster
from ceptron.storage.container import Container

QUICK = {"solver": "adam", "hidden_layer_sizes": 4, "max_iter": 3, "tol": 0, "random_state": 0}
NUMBER = re.compile(rb"\d+\.\d+(?:e[-+]?\d+)?")


def numbers_in(path):
    """Those of every array, and all that are written out."""
    data = path.read_bytes()
    arrays = [np.array(NUMBER.findall(data), float)]
    if path.suffix == ".ceptron":
        arrays += Container.from_bytes(data).arrays.values()
    if path.suffix == ".onnx":
        arrays += map(onnx.numpy_helper.to_array, onnx.load(path).graph.initializer)
    found = np.concatenate([one.ravel() for one in arrays if one.dtype.kind == "f"], dtype=float)
    return np.unique(np.abs(found[np.isfinite(found)]))


def table(kind, rows, rng):
    """Far from 0, where no weight can equal a cell by chance."""
    if kind == "spectra":
        return 1000 + 100 * measure(amounts(rows, rng), rng)
    if kind == "rising":  # each plain quantile is then a row
        return 1000 + np.outer(rng.uniform(1, 50, rows), [1, 2, 3, 4, 5, 6])
    return rng.normal(1000, 50, (rows, 6))


@pytest.mark.parametrize("copies", ["none", "each thrice", "one often"])
@pytest.mark.parametrize("rows", [3, 9, 30, 201])
@pytest.mark.parametrize("kind", ["independent", "rising", "spectra"])
def test_no_array_or_text_has_a_rows_values(kind, rows, copies, rng, tmp_path):
    distinct = table(kind, rows, rng)
    times = {"none": 1, "each thrice": 3, "one often": [12] + [1] * (rows - 1)}[copies]
    X = np.repeat(distinct, times, axis=0)
    y = (X[:, 0] - X[:, 0].mean()) / X[:, 0].std()
    given = framed(X) if kind == "spectra" else X
    model = MLPRegressor(n_members=6, max_iter=2, random_state=0).fit(given, y)
    model.save(tmp_path / "m.ceptron")
    paths = [tmp_path / "m.ceptron"]
    for suffix in (".onnx", ".c") if (rows, copies) == (9, "none") else ():
        model.export(path := tmp_path / f"m{suffix}")
        paths.append(path)
    for path in paths:
        stored = numbers_in(path)
        found = np.isin(distinct.round(8), stored.round(8)) | np.isin(np.float32(distinct), stored)
        assert found.mean(axis=1).max() <= (0.5 if rows > 9 else 0), path.name

    context = model._model.detector.context
    clusters = context.find(NearestCluster)
    if clusters and (kind, rows) != ("rising", 201):  # a dense line has a row near every point
        to_centre = clusters.distance(context)(distinct)
        assert to_centre.min() > 1e-4


@pytest.mark.parametrize("rows", [9, 30, 200])
def test_no_blend_of_categories_or_levels_is_a_row(rows, rng):
    X = pl.DataFrame(rng.integers(0, 3, (rows, 10))).cast({f"column_{n}": str for n in range(6)})
    X = X.with_columns(pl.col(pl.String) + "th")
    model = MLPClassifier(**QUICK).fit(X, np.arange(rows) % 2)._model
    cells = conform_dataset(RawRows(X, np.arange(rows) % 2), model.schema, model.labels).table
    background = model.reference.background
    assert not (background[:, None] == cells.cells(slice(None))).all(axis=2).any()


@pytest.mark.parametrize("rows", [3, 10, 30, 150])
@pytest.mark.parametrize("levels", [(40,), (12, 30), (60, 60), (50, 40, 30), (9, 9, 9, 9, 9)])
def test_trying_every_plausible_row_finds_mostly_false_ones(levels, rows, rng):
    """The target is given away too, as the model might."""
    grid = np.array(list(itertools.product(*map(range, levels)))) / 10
    y, picked = (grid[:, 0] > grid[:, 0].mean()) * 1, rng.choice(len(grid), rows)
    picked[:2] = 0, len(grid) - 1
    model = MLPClassifier(**QUICK).fit(grid[picked], y[picked])._model
    [hashes] = model.reference.hashes
    data = conform_dataset(RawRows(grid, y), model.schema, model.labels)
    keys = Keys(model.schema, data)(hashes.labelled)
    matches = np.isin(_slots(keys, hashes.n_slots), hashes.slots)
    assert matches[picked].all()
    assert matches.sum() >= min(8 * rows, 0.9 * len(grid))
