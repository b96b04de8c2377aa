"""A model reads a file of one row as it read the long one. The tables are simulated."""

from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from runners import by_c, by_onnx

from ceptron import load, read_table
from ceptron.io import source
from ceptron.io.formats import delimited

QUICK = "--solver lbfgs --hidden 4 --max-iter 30 --seed 0"
# The first cell alone would be read in another way than among the rest.
COLUMNS = {
    "thousands": ["1.090", "6.414,58", "2.500,5"],
    "commas": ["1,234", "0,5", "2,25"],
    "codes": ["12", "007", "010"],
    "versions": ["1.10", "1.1", "beta", "rc", "old"],
    "day first": ["03/04/2024", "25/04/2024", "01/05/2024"],
    "month first": ["03/04/2024", "04/25/2024", "05/01/2024"],
    "stopwatch": ["0:14:16", "24:14:16", "30:00:00"],
    "minutes": ["1:30", *(f"{hours}:15" for hours in range(24, 40))],
    "clock": ["9:5:3", "10:15:00", "23:00:09"],
    "truth": ["true", "false"],
    "levels": ["2", "3", "4", "more"],
    "dashes": ["-", "+", "++"],
    "case": ["aa", "Aa", "AA"],
    "percent": ["1%", "12%", "50%"],
}


def lines_of(cells):
    return [f"{cells[n % len(cells)]};{n % 7};{n % len(cells) + n / 97:.4f}" for n in range(68)]


def train(run, lines, flags=""):
    Path("long.csv").write_text("\n".join(lines))
    run(f"train long.csv --out m --solver adam --hidden 4 --max-iter 2 --seed 0 {flags}")
    return run("predict m long.csv --json")["prediction"][:1]


def assert_predicts(run, text, expected):
    Path("short.csv").write_text(text)
    assert run("predict m short.csv --json")["prediction"] == pytest.approx(expected)
    model = load("m")
    assert model.predict(read_table("short.csv", model=model)) == pytest.approx(expected)


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("header", ["a;b;y", ""])
def test_a_kind_of_column(run, kind, header):
    lines = lines_of(COLUMNS[kind])
    lines = [line.replace(".", ",") if kind == "commas" else line for line in lines]
    expected = train(run, [header, *lines])
    assert_predicts(run, f"{header}\n{lines[0]}\n", expected)
    cell, b, _ = lines[0].split(";")
    if header:
        assert_predicts(run, f"b;a\n{b};{cell}\n", expected)
        as_text = pd.DataFrame({"a": [cell], "b": [int(b)]})
        assert load("m").predict(as_text) == pytest.approx(expected)


def test_columns_that_differ_in_their_spelling(run):
    rows = ["03/04/2024;03/04/2024;1.090;1.090", "25/04/2024;04/25/2024;2,5;2.5"] * 20
    lines = [f"{row};{n % 2}e-1" for n, row in enumerate(rows)]
    assert_predicts(run, f"A;b;C;d\n{rows[0]}\n", train(run, ["a;b;c;d;y", *lines]))


@pytest.mark.parametrize(
    "heading",
    [
        "Run 4\nGain;2\n\na;b;y",
        "a;b;y\nV;s;ppm",
        "a;b;y\nV;;",
        "Left;;Right\nmean;sd;mean",
        "400;410;420",
        "***End_of_Header***\na;b;y",
    ],
)
def test_a_heading(run, heading):
    lines = lines_of(["0.5", "1.25", "3.0"])
    flags = "--units" if heading.endswith("V;;") else "--target 3"
    assert_predicts(run, f"{heading}\n{lines[0]}\n", train(run, [heading, *lines], flags))


@pytest.mark.parametrize("word", ["NA", "null", "N/A"])
def test_a_category_spelled_like_a_blank_is_kept_everywhere(run, word):
    regions = [word, "EU", "", "AS"] * 20
    rows = [f"{region},{n / 80},{region or 'EU'}" for n, region in enumerate(regions)]
    Path("t.csv").write_text("\n".join(["region,x,y", *rows]))
    told = run(f"train t.csv --out m {QUICK}").stderr
    if word != "NA":  # which needs no flag among other pairs of capitals
        assert f"--not-missing {word}" in told
        run(f"train t.csv --out m {QUICK} --not-missing {word}")
    model, X = load("m"), pl.DataFrame({"region": regions, "x": np.arange(80) / 80})
    assert model.predict(X[:4]).tolist() == [word, "EU", "EU", "AS"]
    assert run("predict m - --json", stdin=f"region,x\n{word},0.5\n")["prediction"] == [word]
    assert run("evaluate m t.csv --json")["score"]["rows"] == 80
    model.export("m.onnx")
    probabilities = by_onnx("m.onnx", X)["probabilities"]
    assert probabilities == pytest.approx(model.predict_proba(X), abs=1e-4)


def test_a_duration_is_seconds_everywhere(run, monkeypatch):
    hours = np.arange(3000) / 50  # a time of day, for all that the head shows
    spans = [timedelta(hours=one) for one in hours]
    clocks = [
        f"{int(one)}:{round(one * 3600) % 3600 // 60:02}:{round(one * 3600) % 60:02}"
        for one in hours
    ]
    pl.DataFrame({"elapsed": clocks, "y": hours}).write_csv("t.csv")
    monkeypatch.setattr(source, "HEAD_BYTES", 1000)
    monkeypatch.setattr(delimited, "PIECE_BYTES", 4000)
    for flags in ("", "--stream"):
        run(
            f"train t.csv --out m --hidden 0 --solver adam --learning-rate-init 0.02 "
            f"--seed 0 {flags}"
        )
        model, seconds = load("m"), pl.DataFrame({"elapsed": hours * 3600})
        expected = model.predict(seconds)
        assert expected == pytest.approx(hours, abs=1)
        for X in (pl.DataFrame({"elapsed": spans}), pd.DataFrame({"elapsed": spans})):
            assert model.predict(X) == pytest.approx(expected, abs=1e-4)
        assert run("predict m t.csv --json")["prediction"] == pytest.approx(expected, abs=1e-4)
    model.export("m.c")
    assert by_c(Path("m.c").absolute(), seconds).ravel() == pytest.approx(expected, abs=1e-3)
