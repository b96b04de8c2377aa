"""Cobalt is never taken for carbon monoxide, even where only one of them is known."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from runners import by_onnx

from ceptron import CeptronError, CeptronWarning, MLPRegressor, read_recordings, read_table

pytestmark = pytest.mark.usefixtures("run")  # for its scratch folder


@pytest.mark.parametrize(("name", "other"), [("CO", "Co"), ("Hf (ppm)", "HF (ppm)")])
def test_a_column_is_not_taken_for_its_rival(run, rng, name, other):
    table = pl.DataFrame(rng.random((30, 3)), [name, "x", "y"])
    table.write_csv("t.csv")
    run("train t.csv --out m --solver lbfgs --hidden 2")
    assert "lacks" in run("predict m -", stdin=f"{other},x\n1,2\n", fails=True)
    run("predict m -", stdin=f"{name.lower()},X\n1,2\n")
    assert "no column" in run("train t.csv --out n --target", other, fails=True)

    Path("f").mkdir()
    table.write_csv("f/1.csv")
    table.rename({name: other}).write_csv("f/2.csv")
    with pytest.raises(CeptronError, match="has other columns"):
        read_recordings("f")


def test_rivals_are_no_key_in_common():
    Path("a.csv").write_text("id,Co\nCu,1\nCo,2\n")
    Path("b.csv").write_text("id,CO\nCO,3\ncu,4\n")
    assert read_table("a.csv", join="b.csv").rows() == [("Cu", 1, 4), ("Co", 2, None)]


@pytest.mark.parametrize(
    ("known", "new"),
    [(["CO", "No", "H2"], ["Co", "NO"]), (["1.2", "1.10", "1.1"], ["1.20", "1.10"])],
)
def test_a_category_is_not_taken_for_its_rival(known, new):
    X = pl.DataFrame({"c": pl.Series(known * 20, dtype=pl.Categorical)})
    model = MLPRegressor(3, solver="lbfgs", random_state=0).fit(X, np.arange(60) % 3)
    with pytest.warns(CeptronWarning, match=f"never saw.*: '{new[0]}'\\."):
        found = model.predict(given := pl.DataFrame({"c": new}))
    assert found == pytest.approx(model.predict(pl.DataFrame({"c": ["new", known[1]]})))
    model.export("m.onnx")
    assert by_onnx("m.onnx", given)["prediction"] == pytest.approx(found, abs=1e-4)
