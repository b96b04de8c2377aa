"""Spikes and unwanted stretches of simulated spectra, and the page that shows them."""

import numpy as np
import polars as pl
import pytest
from runners import by_c, by_onnx
from simulated import AXIS, amounts, framed, measure

from ceptron import CeptronError, MLPRegressor
from ceptron.preprocessing import Cut, Despike

pytestmark = pytest.mark.filterwarnings("ignore::ceptron.CeptronWarning")


def spiked(x, rng, width=1):
    x = x.copy()
    for row, at in zip(x, rng.integers(x.shape[1] - width + 1, size=len(x)), strict=True):
        row[at : at + width] += rng.uniform(2, 20)
    return x


@pytest.mark.parametrize("width", [1, 2])
def test_a_spike_goes_and_all_else_stays(width, rng):
    x = measure(amounts(300, rng), rng)
    x[:, 50] += rng.uniform(0.5, 1.5, 300)  # a true band of one channel
    x[:10] += 5 * np.exp(-np.square((np.arange(len(AXIS)) - 100) / 3))  # and a sharp, rare one
    dirty = spiked(x, rng, width)
    step = Despike().fit(np.vstack([x[30:], dirty[:30]]))
    assert (step.transform(x) == x).all()
    misses = np.abs(step.transform(dirty) - x).max(axis=1)
    assert np.mean(misses[10:] < 0.4) > 0.92


def test_a_model_ignores_spikes_and_a_stretch_that_is_cut_out(rng, tmp_path):
    def measured(n):
        x = measure(held := amounts(n, rng), rng)
        x[:, 80:90] = rng.normal(0, 50, (n, 10))  # a band in which no light comes through
        return x, held[:, 0] / held.sum(axis=1)

    (x, y), (new, truth) = measured(80), measured(30)
    steps = [Cut(AXIS[80], AXIS[89]), Despike()]
    model = MLPRegressor(preprocessing=steps, effort="fast").fit(framed(x, AXIS), y)
    assert len(model.settings_["spectrum"]["pretreatments"]) > 1  # they are still chosen
    X = framed(spiked(new, rng), AXIS)
    assert model.score(X, truth) > 0.9
    assert model.predict(X.drop(X.columns[80:90])) == pytest.approx(model.predict(X))
    model.export(tmp_path / "m.c"), model.export(tmp_path / "m.onnx")
    for found in (by_c(tmp_path / "m.c", X), by_onnx(tmp_path / "m.onnx", X)["prediction"]):
        assert found.ravel() == pytest.approx(model.predict(X), abs=1e-4)


def test_a_cut_beside_the_axis_is_refused(rng):
    X = framed(measure(amounts(9, rng), rng), AXIS)
    assert Cut(1101, 1105).fit_transform(X) == pytest.approx(X.drop(X.columns[1:3]).to_numpy())
    with pytest.raises(CeptronError, match="cuts nothing"):
        Cut(1, 2).fit(X)


@pytest.mark.parametrize("target", ["class", "number", "none", "one class"])
def test_inspect_draws_spectra_and_names_the_odd_ones(target, run, rng, unrendered):
    x = measure(held := amounts(60, rng), rng)
    x[7, 30] += 9
    last = {"class": np.where(held[:, 0] > 1, "<b>", "low"), "number": held[:, 0]}
    table = framed(x, AXIS).insert_column(0, pl.Series("id", [f"s{n}" for n in range(60)]))
    if target != "none":
        table = table.with_columns(y=last.get(target, np.full(60, "oil")))
    table.write_csv("t.csv")
    printed = run("inspect t.csv --report t.html").stdout
    assert "Spikes in s7 (row 8)." in printed and "Odd rows: s7 (row 8)" in printed
    with open("t.html", encoding="utf-8") as file:
        page = file.read()
    assert all(f"<h2>{one}" in page for one in ("The spectra", "Principal comp", "Odd samples"))
    run("inspect t.csv --report t.html")  # it is of its own kind, and so may be replaced


def test_inspect_draws_any_table(run, mixed, unrendered):
    mixed.write_csv("t.csv")
    run("inspect t.csv --target odor --report t.html")
    mixed["volts", "level"][:3].write_csv("tiny.csv")
    run("inspect tiny.csv --report t.html")
    assert "--report" in run("inspect t.csv --target odor", fails=True)
