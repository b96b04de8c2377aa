"""What `--missing` named in training is a blank wherever the model goes."""

import numpy as np
import polars as pl
import pytest
from runners import by_c, by_hand, by_onnx

from ceptron import load, read_table

SENTINELS = [-999.9, 0.0, 2147483647.0, np.inf]
MISSING = " ".join(f"--missing {value}" for value in ["-999,9", 0, 2147483647, "inf", "OVER"])
NETWORKS = ["--solver adam --hidden 4 --max-iter 20", "--n-members 3 --hidden 4 --max-iter 5"]


@pytest.fixture
def blank(rng):
    """Rows with real blanks. False is 0 too, but no blank."""
    x = rng.normal(size=(120, 2)).round(3) + 1e-4
    site = rng.choice(["roof", "yard", "cellar"], 120)
    table = pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "site": site, "on": x[:, 0] > 0.5})
    row = pl.int_range(120)
    return table.with_columns(
        a=pl.when(row % 5 > 0).then("a"),
        site=pl.when(row % 7 > 0).then("site"),
        y=pl.col("b") + 3 * (row % 5 == 0) + 2 * (row % 7 == 0) + pl.col("on"),
    )


def spelled(table):
    sentinels = pl.Series(np.resize(SENTINELS, table.height))
    return table.with_columns(pl.col("a").fill_null(sentinels), pl.col(pl.String).fill_null("OVER"))


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("columns", [["a", "b"], ["a", "b", "site", "on"]], ids=str)
def test_in_python_and_in_every_export(run, blank, tmp_path, network, columns):
    spelled(blank).select(*columns, "y").write_csv("t.csv")
    run(f"train t.csv --out m --seed 0 {network} {MISSING}")
    blank.select(*columns, "y").write_csv("clean.csv")
    run(f"train clean.csv --out clean --seed 0 {network}")
    model, rows = load("m"), spelled(blank).select(columns)
    expected = load("clean").predict(blank.select(columns))

    for form in (rows, rows.to_pandas(), rows.lazy()):
        assert np.array_equal(model.predict(form), expected)
    assert run("predict m t.csv --json")["prediction"] == pytest.approx(expected)
    for suffix in ("onnx", "c", "txt"):
        model.export(f"model.{suffix}")
    assert by_onnx("model.onnx", rows)["prediction"] == pytest.approx(expected, abs=1e-4)
    rows = rows.with_columns(pl.col(pl.String).replace("OVER", None))  # as their headers say
    for runner, name in ((by_c, "model.c"), (by_hand, "model.txt")):
        assert '"OVER"' in (tmp_path / name).read_text()
        assert runner(tmp_path / name, rows)[:, 0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_in_single_rows_of_an_array(run, blank, dtype):
    blank.select("a", "b", "y").drop_nulls().write_csv("t.csv")
    run(f"train t.csv --out m --seed 0 {NETWORKS[0]} --missing 0.7 --missing 1e300")
    model = load("m")
    row = np.array([[0.7, 0.2]], dtype)
    assert model.predict(row) == model.predict(np.array([[np.nan, 0.2]], dtype))
    assert row[0, 0] == dtype(0.7)


def test_a_word_among_numbers(run, blank):
    blank.write_csv("t.csv", null_value="OVER")
    run(f"train t.csv --out m --seed 0 {NETWORKS[0]} --missing OVER")
    text = pl.read_csv("t.csv", infer_schema=False)
    assert np.array_equal(load("m").predict(text), load("m").predict(blank))


def test_in_every_type_of_a_typed_file(tmp_path):
    types = [pl.Float32, pl.Decimal(5, 1), pl.String, pl.Categorical, pl.Enum(["1.5", "-9.9"])]
    cells = pl.Series(["1.5", "-9.9"])
    table = pl.DataFrame([cells.cast(dtype).alias(str(at)) for at, dtype in enumerate(types)])
    table.write_parquet(tmp_path / "t")
    read = read_table(tmp_path / "t", missing=-9.9)
    assert read.rows() == [table.row(0), (None,) * 5]
