import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import safetensors
from numpy.testing import assert_allclose, assert_array_equal

from ceptron import CeptronError, MLPClassifier, MLPRegressor, load, read_table
from ceptron.solvers import SGD
from ceptron.storage import file

PLAIN = {"solver": "adam", "learning_rate_init": 0.01, "max_iter": 100, "tol": 0, "random_state": 0}


def test_saving_ignores_the_locale(blobs, tmp_path, german_locale):
    model = MLPRegressor(**PLAIN).fit(*blobs)
    model.save(tmp_path / "a")
    with german_locale():
        model.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_forged_model_with_a_true_checksum_is_refused_or_safe(tmp_path, mixed, rng, monkeypatch):
    model = MLPClassifier(4, n_members=1, max_iter=1).fit(mixed.drop("odor"), mixed["odor"])._model
    flatten, refused = file.flatten, 0

    def forge(value, arrays):
        tree = flatten(value, arrays)
        name = list(arrays)[rng.integers(len(arrays))]
        arrays[name] = np.array(
            [arrays[name][:-1], arrays[name].T, arrays[name] + 10**6][rng.integers(3)], order="C"
        )
        return tree

    monkeypatch.setattr(file, "flatten", forge)
    for _ in range(100):
        (tmp_path / "m").write_bytes(file.pack(model))
        try:
            loaded = load(tmp_path / "m")
        except CeptronError:
            refused += 1
        else:
            assert loaded.raw_outputs(pl.concat([mixed] * 7)).shape == (
                2100,
                1,
            )  # enough rows for the kernels
    assert refused > 15


@pytest.fixture
def saved(tmp_path, blobs):
    MLPClassifier(3, solver="adam", max_iter=2, random_state=0).fit(*blobs).save(
        tmp_path / "m.ceptron"
    )
    return tmp_path / "m.ceptron"


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (MLPClassifier(random_state=0), "odor"),
        (
            MLPClassifier((4, 3), solver=SGD(momentum=0.5), class_weight={True: 2}, max_iter=3),
            "heated",
        ),
        (MLPRegressor(4, solver="adam", bounds=(-20, None), max_iter=3), "level"),
        (MLPRegressor(random_state=0), ["level", "damp"]),
    ],
)
def test_a_saved_model_comes_back_whole(tmp_path, mixed, model, target):
    model.fit(mixed.drop(target), mixed[target]).save(tmp_path / "a")
    loaded = load(tmp_path / "a")
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    assert loaded.loss_curve_ == model.loss_curve_
    assert_array_equal(loaded.predict(mixed), model.predict(mixed), strict=True)
    assert_array_equal(loaded.raw_outputs(mixed), model.raw_outputs(mixed))
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("name", ["format-1-ensemble", "format-1-network"])
def test_a_file_of_every_released_format_still_opens_whole(name):
    """The fixtures were trained on simulated rows. They are never saved again."""
    folder = Path(__file__).parents[1] / "fixtures"
    model, rows = load(folder / f"{name}.ceptron"), read_table(folder / "rows.csv")
    covered = model.predict_set(rows) if name.endswith("ensemble") else model.predict_interval(rows)
    assert_allclose(model.raw_outputs(rows)[:, 0], rows[name], atol=1e-6)
    assert len(covered) == len(rows)
    epochs, target = model.n_iter_, rows[model._model.target.labels.names[0]]
    assert model.set_params(calibration="auto").partial_fit(rows, target).n_iter_ == epochs + 1


def test_the_file_is_plain_safetensors(saved):
    with safetensors.safe_open(saved, "numpy") as opened:
        assert list(opened.metadata()) == ["ceptron"]


def test_any_damage_is_refused_by_name(saved, rng):
    data = saved.read_bytes()
    for trial in range(300):
        at = trial // 3 if trial < 150 else int(rng.integers(len(data)))
        flipped = data[:at] + bytes([data[at] ^ 1 << trial % 8]) + data[at + 1 :]
        saved.write_bytes([flipped, data[:at], data[:at] + b" " + data[at:]][trial % 3])
        with pytest.raises(CeptronError, match=r"m\.ceptron"):
            load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    saved.write_bytes(file.pack(file.load_model(saved), file.FORMAT + 1))
    with pytest.raises(CeptronError, match="newer ceptron"):
        load(saved)


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(saved, monkeypatch, fault):
    def fail(_):
        raise fault

    before, other = (
        saved.read_bytes(),
        MLPRegressor(2, solver="adam", max_iter=1).fit(np.eye(3), [1, 2, 3]),
    )
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((CeptronError, KeyboardInterrupt)):
        other.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
