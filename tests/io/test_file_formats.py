"""One simulated table in each format, as other programs write it."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import zipfile
from datetime import datetime, time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal
from scipy import sparse
from scipy.io import savemat

from ceptron import CeptronError, load, read_table

QUICK = "--solver lbfgs --hidden 4 --max-iter 3 --seed 0"
pytestmark = pytest.mark.usefixtures("run")  # for its scratch folder


@pytest.fixture
def table(rng):
    x = rng.normal(size=30).round(3)
    return pl.DataFrame({"x": x, "n": rng.integers(5, 99, 30), "odor": np.where(x > 0, "a", "b")})


def workbook(name, formats=None, **sheets):
    """`formats` gives a number format by the column's position."""
    with xlsxwriter.Workbook(name) as book:
        styles = {at: book.add_format({"num_format": one}) for at, one in (formats or {}).items()}
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                for at, cell in enumerate(row):
                    sheet.write(number, at, cell, styles.get(at))


@pytest.mark.parametrize("name", ["ΔT", "CO₂", "kΩ", "€", "µg", "°C", "é", "湿度", "Ž"])
@pytest.mark.parametrize("rows", [1, 3, 200])
def test_utf8_stays_intact_however_short(name, rows):
    Path("t.csv").write_text(f"{name},y\n" + "−12.7,1\n" * rows, encoding="utf-8")
    assert read_table("t.csv")[name][0] == -12.7
    Path("t.csv").write_text(f"{name},y\n" + "2.5,1\n" * rows, encoding="utf-8")
    assert read_table("t.csv").columns == [name, "y"]


@pytest.mark.parametrize(
    "options",
    [
        {"orient": "records"},
        {"orient": "records", "lines": True},
        {"orient": "split"},
        {"orient": "columns"},
        {"orient": "index"},
        {"orient": "table", "index": False},
    ],
    ids=str,
)
def test_json_as_pandas_writes_it(table, options):
    table.to_pandas().to_json("t", **options)
    assert_frame_equal(read_table("t"), table)


def test_json_with_blanks_and_nested_values():
    rows = [{"gas": {"ppm": 1.5}, "s": [1, 2]}, {"gas": {"ppm": float("nan")}, "s": [3, 4.5]}]
    Path("t").write_text("// exported\n" + json.dumps({"device": "nose", "readings": rows}))
    expected = {"gas.ppm": [1.5, None], "s_1": [1, 3], "s_2": [2, 4.5]}
    assert read_table("t").to_dict(as_series=False) == expected


@pytest.mark.parametrize(
    "arrange",
    [
        lambda X, y: {"X": X, "y": y[:, None]},
        lambda X, y: {"y": y, "X": X},
        lambda X, y: {"X": X.T, "y": y},  # as MATLAB's own networks have it
        lambda X, y: {"data": {"X": X, "y": y}},
        lambda X, y: {"X": sparse.csc_array(X), "y": y, "version": 2, "cube": np.ones((2, 2, 2))},
    ],
)
def test_matlab_arrays_stand_side_by_side(rng, arrange):
    X, y = rng.normal(size=(20, 4)), rng.normal(size=20)
    arrays = arrange(X, y)
    savemat("t.mat", arrays, do_compression=len(arrays) > 2 or "data" in arrays)
    found = read_table("t.mat")
    assert found.columns == ["X_1", "X_2", "X_3", "X_4", "y"]
    assert np.array_equal(found, np.column_stack([X, y]))


def test_a_matlab_file_that_would_crash_its_reader_is_refused():
    data = bytearray((Path(__file__).with_name("files") / "arrays.mat").read_bytes())
    data[176] = 255  # the type of the first array's numbers
    Path("t.mat").write_bytes(data)
    with pytest.raises(CeptronError, match="MATLAB"):
        read_table("t.mat")


def test_a_matlab_axis_names_the_channels_and_cells_are_labels(rng):
    labels = np.array(["pure", "cut"] * 6, object)
    savemat(
        "t.mat", {"NIR": rng.random((12, 9)), "wavelength": np.arange(900, 990, 10), "c": labels}
    )
    found = read_table("t.mat")
    assert found.columns == [*map(str, range(900, 990, 10)), "c"]
    assert found["c"].to_list() == labels.tolist()


@pytest.mark.parametrize("named", [False, True])
def test_the_index_of_pandas_is_neither_an_input_nor_the_target(run, table, named):
    frame = table.to_pandas().sort_values("odor").set_axis(np.arange(30) ** 2)
    frame.rename_axis("sample" if named else None).to_parquet("t")
    result = run(f"train t --out m {QUICK} --json")
    assert result["targets"] == ["odor"]
    assert load("m").feature_names_in_.tolist() == ["x", "n"]


@pytest.mark.parametrize("frequency", ["D", "M", "Q", "Y", "W", "h"])
def test_periods_and_offsets_of_pandas_are_dates(frequency):
    periods = pd.period_range("2023-11-05", periods=4, freq=frequency)
    zoned = pd.date_range("2024-03-01T12:00+05:30", periods=4)
    pd.DataFrame({"period": periods, "zoned": zoned}).to_parquet("t")
    found = read_table("t")
    assert found["period"].to_list() == periods.start_time.to_list()
    assert found["zoned"][0] == datetime(2024, 3, 1, 6, 30)


@pytest.mark.parametrize(
    "rows",
    [
        [["1.090", "x"], ["6.414,58", "y"]],
        [["1.1", "x"], ["1.10", "y"], ["A.2", "y"], ["B", "x"], ["C", "x"]],
        [["007", "-"], ["010", "2,5"]],
        [["03/14/2024", "NA"], ["03/04/2024", "yes"]],
        [["25:00:00", "12%"], ["1:30:00", "7.5%"]],
    ],
    ids=str,
)
def test_text_in_a_workbook_reads_as_in_csv(rows):
    workbook("t.xlsx", data=[["a", "b"], *rows])
    pl.DataFrame(rows, ["a", "b"], orient="row").write_csv("t.csv")
    assert_frame_equal(read_table("t.xlsx"), read_table("t.csv"))


def test_codes_that_differ_by_a_zero_stay_apart():
    workbook("t.xlsx", data=[["code", "y"], *[["1.1", 1], ["1.10", 2], ["1.2", 3]] * 4])
    assert read_table("t.xlsx")["code"].n_unique() == 3
    assert read_table("t.xlsx", numeric="code")["code"].n_unique() == 2


def test_real_numbers_keep_their_value_beside_decimal_commas():
    workbook("t.xlsx", data=[["a", "b"], [1.234, 1], ["2,5", 2], [7, 3]])
    assert read_table("t.xlsx")["a"].to_list() == [1.234, 2.5, 7]


def test_times_and_durations_of_a_workbook():
    rows = [[timedelta(hours=1.5), time(9, 5)], [timedelta(hours=43.75), time(23, 0, 1)]]
    workbook("t.xlsx", {0: "[h]:mm:ss", 1: "hh:mm:ss"}, data=[["a", "b"], *rows])
    assert read_table("t.xlsx").rows() == list(map(tuple, rows))


@pytest.mark.parametrize("n_rows", [30, 300])
def test_a_percentage_predicts_alike_from_a_workbook_and_csv(run, rng, n_rows):
    percent = rng.integers(2, 99, n_rows)
    workbook("t.xlsx", {0: "0%"}, data=[["p", "y"], *([n / 100, n + 0.5] for n in percent)])
    Path("t.csv").write_text("p,y\n" + "".join(f"{n}%,{n + 0.5}\n" for n in percent))
    assert_frame_equal(read_table("t.xlsx"), read_table("t.csv"))
    run(f"train t.xlsx --out m {QUICK}")
    assert run("predict m t.csv --json") == run("predict m t.xlsx --json")
    assert "multiply them by 100" in run("predict m -", stdin="p\n0.12\n").stderr


@pytest.mark.parametrize(
    "notes",
    [
        [["Exported today"], ["by the big nose"]],
        [["Operator", "night shift"], ["Gain", 4], ["Site", "roof"]],
        [["Column", "Meaning"], ["x", "volts"], ["n", "a count"], ["odor", "the class"]],
    ],
)
def test_a_sheet_of_notes_is_passed_over(table, notes):
    workbook("t.xlsx", notes=notes, data=[table.columns, *table.rows()])
    assert_frame_equal(read_table("t.xlsx"), table)


@pytest.mark.parametrize("number", ["0.5", ".5", "5e-1", "+5E-01", "0,5", "5.0D-01"])
@pytest.mark.parametrize("label", ["1", "+1", "1.0", "1;10.0"])
def test_libsvm_however_its_numbers_are_spelled(number, label):
    Path("t").write_text(f"{label} 1:{number} 3:2\n" * 3 + f"{label} 2:−4 # a note\n", "utf-8")
    found = read_table("t")
    assert found[:, :3].rows() == [(0.5, 0, 2)] * 3 + [(0, -4, 0)]
    assert found[:, -1].to_list() == [1] * 4


@pytest.mark.parametrize(
    "row",
    ["1 12:30", "2024-03-14 12:30,5", "14/03/2024 12:30;5", "2024-03-14 12:30,2024-03-15 13:00"],
)
def test_times_are_no_libsvm(row):
    Path("t").write_text(f"{row}\n" * 3)
    assert read_table("t").columns == ["column_1", "column_2"]


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("t.csv", "x,y\n1,2\n")


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table t (x)")
    return connection.serialize()


FRAME = pd.DataFrame({"x": [1.5, 2.5]})


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (lambda: written(lambda file: np.save(file, FRAME)), "NumPy"),
        (lambda: written(lambda file: np.savez(file, FRAME)), "NumPy"),
        (lambda: pickle.dumps(FRAME), "pickle"),
        (lambda: written(FRAME.to_feather), "Feather"),
        (lambda: written(FRAME.to_stata), "Stata"),
        (lambda: written(pl.DataFrame(FRAME).write_avro), "Avro"),
        (lambda: FRAME.to_html().encode(), "HTML"),
        (lambda: written(zipped), "zip"),
        (lambda: bz2.compress(b"x,y\n1,2\n"), "bzip2"),
        (lambda: lzma.compress(b"x,y\n1,2\n"), "xz"),
        (database, "SQLite"),
        (lambda: b"\x89HDF\r\n\x1a\n" + bytes(99), "HDF5"),
        (lambda: b"MATLAB 7.3 MAT-file" + bytes(600), "version 7.3"),
        (lambda: gzip.compress(b"RDX3\nX\n" + bytes(99)), "RData"),
        ((Path(__file__).parents[1] / "fixtures/format-2-network.ceptron").read_bytes, "model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_named(content, name):
    Path("t.csv").write_bytes(content())
    with pytest.raises(CeptronError, match=f"It is [^.]*[.]?{name}.*, which ceptron does not read"):
        read_table("t.csv")
