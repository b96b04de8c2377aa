"""ONNX reads a category in any spelling as `predict` does, and both as a person would."""

import re
import sys

import numpy as np
import polars as pl
import pytest
from runners import by_onnx

from ceptron import MLPRegressor, load
from ceptron.export.onnx.categories import SPACE

pytestmark = pytest.mark.filterwarnings("ignore::ceptron.base.errors.CeptronWarning")

SPELLINGS = {
    "New York": ["nEW yORK", "  New   York\t", "new\xa0york\r\n", "Ｎew york"],
    "Co": [" Co  "],
    "CO": ["\tCO"],
    "CO₂": ["co2", "Co₂", "CO²"],
    "Straße": ["STRASSE", "strasse", "STRAẞE"],
    "Masse": ["Maße"],
    "µ east": ["Μ EAST", "μ  east"],
    "Café": ["CAFÉ", "cafe\u0301", "CAFE\u0301 "],
    "Омск": ["ОМСК", "оМсК"],
    "İzmir": ["İZMIR"],
    "οδός": ["ΟΔΌΣ"],
    "a.b (c|d)*\\": ["A.B (C|D)*\\"],
    "Na": ["na", "nA "],
    "Nan": ["NAN"],
    "100": ["100.0", " 0100", "+100.00"],
    "-0.5": ["-.50"],
    "0": ["0.0", "00"],
    "1e3": ["1000", "1E3"],
    None: ["", "  ", " NA ", "n/a", "nan", "OVER "],
}
STRANGERS = [
    "co",
    "cO",
    "NewYork",
    "New York City",
    "aXb (c|d)*\\",
    "10",
    "1",
    "0.5",
    "Null",
    "over",
]


def test_every_spelling_gets_the_answer_of_its_category(run):
    words = list(SPELLINGS)
    pl.DataFrame({"w": words * 5, "y": [1.5 * at for at in range(len(words))] * 5}).write_csv("t")
    run("train t --keep-case --missing OVER --solver lbfgs --hidden 0 --alpha 0 --out m")
    run("export m --out m.onnx")
    known = [(one, 1.5 * at) for at, word in enumerate(words) for one in [word, *SPELLINGS[word]]]
    rows = pl.DataFrame({"w": [word for word, _ in known] + STRANGERS})
    found, model = by_onnx("m.onnx", rows), load("m")
    assert found["prediction"][: len(known)] == pytest.approx([y for _, y in known], abs=0.1)
    assert found["prediction"] == pytest.approx(model.predict(rows), abs=1e-3)
    flags = [False] * len(known) + [True] * len(STRANGERS)
    assert found["unusual"].tolist() == model.unusual(rows).tolist() == flags


@pytest.mark.parametrize("count", [1, 2, 3, 7, 150])
def test_any_number_of_long_categories(count, rng, tmp_path, capfd):
    codes = np.arange(4 * count + 20) % count
    X = pl.DataFrame(
        {"w": [f"Lot {code}" + " of ten" * 30 for code in codes], "x": rng.normal(size=len(codes))}
    )
    model = MLPRegressor((), solver="lbfgs").fit(X, rng.normal(size=count)[codes] + X["x"])
    model.export(tmp_path / "m.onnx")
    shouted = X.with_columns(pl.col("w").str.to_uppercase().str.replace(" ", "  "))
    found = by_onnx(tmp_path / "m.onnx", shouted)
    assert found["prediction"] == pytest.approx(model.predict(X), abs=1e-4)
    assert found["unusual"].tolist() == model.unusual(X).tolist()
    assert capfd.readouterr().err == ""


def test_the_spaces_are_pythons():
    letters = "".join(map(chr, range(sys.maxunicode + 1)))
    assert re.findall(SPACE, letters) == list(filter(str.isspace, letters))
