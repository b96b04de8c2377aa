"""Files of every released format, against what the release that saved them said."""

import json
from datetime import datetime, time

import numpy as np
import polars as pl
import pytest
from fixtures.record import ROWS, observe
from runners import by_c, by_hand, by_onnx

from ceptron import load, read_table
from ceptron.storage.container import Container
from ceptron.storage.schema import FORMAT

FIXTURES = sorted(ROWS.parent.glob("*.ceptron"))
each_fixture = pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)


def assert_same(found, recorded, tolerance):
    if isinstance(recorded, dict):
        assert found.keys() >= recorded.keys()  # a later release may say more
        found, recorded = [found[key] for key in recorded], list(recorded.values())
    if isinstance(recorded, list):
        for own, wanted in zip(found, recorded, strict=True):
            assert_same(own, wanted, tolerance)
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, rel=tolerance, abs=tolerance)
    else:
        assert found == recorded


def test_every_format_has_a_fixture():
    formats = {Container.from_bytes(path.read_bytes()).format for path in FIXTURES}
    assert formats == set(range(1, FORMAT + 1))


@each_fixture
@pytest.mark.parametrize("saved_again", [False, True])
def test_it_opens_whole(path, saved_again, tmp_path):
    recorded = json.loads(path.with_suffix(".json").read_text())
    if saved_again:
        load(path).save(path := tmp_path / "again")
        assert Container.from_bytes(path.read_bytes()).format == FORMAT
    found, trained = observe(path), "after one more epoch"
    assert_same(
        found.pop(trained, []), recorded.pop(trained, []), 1e-4
    )  # kernels round by processor
    assert_same(found, recorded, 1e-9)


@each_fixture
def test_it_exports(path, tmp_path):
    recorded = json.loads(path.with_suffix(".json").read_text())
    model, rows = load(path), read_table(ROWS).cast({"day": pl.Date})[recorded["columns"]]
    for suffix in (".onnx", ".c", ".txt"):
        model.export(tmp_path / f"m{suffix}")
    *_, from_onnx = by_onnx(tmp_path / "m.onnx", rows).values()
    for estimates in (from_onnx, by_c(tmp_path / "m.c", rows), by_hand(tmp_path / "m.txt", rows)):
        assert estimates.ravel() == pytest.approx(np.ravel(recorded["estimates"]), abs=1e-4)


@each_fixture
def test_it_tells_unusual_rows_by_what_it_stored(path):
    model, rows = load(path), read_table(ROWS)
    if "transfer" not in model.settings_:  # whose rows are those of the other instrument
        assert model.unusual(rows).mean() < 0.2
    assert model.unusual(rows.with_columns(pl.col(pl.Float64) + 50)).all()


@each_fixture
def test_it_trains_further_and_adapts(path):
    model, rows = load(path), read_table(ROWS)
    y, epochs = rows[model._model.labels.names[0]], model.n_iter_
    assert model.set_params(calibration="auto").partial_fit(rows, y).n_iter_ == epochs + 1
    assert model.adapt(rows, y).validation_.rows == len(rows)


def test_it_keeps_the_habits_of_its_training_file(tmp_path):
    text = "volts;V;1,234\ndamp;s;0:00:00.5\nsite;name;NA\nday;date;03/04/2024\n"
    (tmp_path / "t.csv").write_text(text)
    model = load(ROWS.with_name("format-2-habits.ceptron"))
    [row] = read_table(tmp_path / "t.csv", model=model).rows()
    assert row == (1.234, time(0, 0, 0, 500_000), "NA", datetime(2024, 3, 4))


def test_format_1_reads_a_workbook_as_its_release_did(tmp_path):
    rows = read_table(ROWS)
    rows.write_excel(tmp_path / "t.xlsx", column_formats={"damp": "0%"})
    model = load(ROWS.with_name("format-1-network.ceptron"))
    assert read_table(tmp_path / "t.xlsx", model=model)["damp"].equals(rows["damp"])
    assert read_table(tmp_path / "t.xlsx")["damp"][0] == 34.4
