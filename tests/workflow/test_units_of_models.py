"""A model keeps its units, however they were written. All measurements are simulated."""

import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import onnx
import pytest
from instruments import jcamp, opus, spc
from numpy.testing import assert_allclose
from simulated import AXIS, amounts, measure, share

from ceptron import CeptronError, load, read_table, workflow
from ceptron.io import read, source
from ceptron.workflow import loading

QUICK = {"solver": "lbfgs", "hidden": 0, "seed": 0}
ROWS = np.random.default_rng(0).normal(50, 9, (40, 2)).round(1)
ROWS = np.column_stack([ROWS, ROWS @ [0.5, 0.1] + np.arange(40) % 3]).round(2)


def table(heading, line="{},{},{}"):
    return heading + "".join(f"{line.format(*row)}\n" for row in ROWS)


FORMS = {
    "row": lambda t, y: table(f"temp,p,yield\n{t},bar,{y}\n"),
    "name": lambda t, y: table(f"temp ({t}),p (bar),yield ({y})\n"),
    "brackets": lambda t, y: table(f"Temp [{t}];P [bar];Yield [{y}]\n", "{};{};{}"),
    "printed": lambda t, y: table("", f"temp: {{}} {t}, p: {{}}bar, yield: {{}} {y}"),
}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(content, name="t.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.mark.parametrize("trained", FORMS)
def test_any_way_to_write_a_unit_is_checked_against_any_other(trained, run):
    workflow.train(written(FORMS[trained]("°C", "g")), out="m", **QUICK)
    expected = workflow.predict("m", "t.csv")["prediction"]
    for way, form in FORMS.items():
        same = workflow.predict("m", written(form("degC", "kg")))  # it does not read the target
        assert_allclose(same["prediction"], expected)
        with pytest.raises(CeptronError, match=r"(?i)yield.* kg, .*yield.* g\."):
            workflow.evaluate("m", "t.csv")

        with pytest.raises(CeptronError, match=r"(?i)temp.* °F, .*temp.* °C\."):
            workflow.predict("m", written(form("°F", "g")))
        with pytest.raises(CeptronError, match=r"°F.*°C"):
            read_table("t.csv", model=load("m"))
        if way == "row" and trained in ("name", "brackets"):  # a header is judged as it comes
            assert "lacks" in run("watch m", stdin=form("°F", "g"), fails=True)
        else:
            assert " 0 garbled; 40 answers" in run("watch m", stdin=form("C", "g")).stderr
            assert "is in °F" in run("watch m", stdin=form("°F", "g"), fails=True)


def test_a_file_in_pieces_keeps_and_checks_its_units(monkeypatch):
    monkeypatch.setattr(source, "HEAD_BYTES", 300)
    monkeypatch.setattr(read, "PREDICTION_BYTES", 0)
    monkeypatch.setattr(loading, "LARGE_BYTES", 0)
    model = workflow.train(written(FORMS["row"]("°C", "g")), effort="fast", seed=0)
    assert model.score.unit == "g"
    assert workflow.predict(model, written(FORMS["name"]("°C", "g"))).height == 40
    with pytest.raises(CeptronError, match=r"°F.*°C"):
        workflow.predict(model, written(FORMS["row"]("°F", "g")))


def test_scores_and_charts_show_the_target_s_unit(run):
    rows = (f"S{at},{row[0]},{row[1]}" for at, row in enumerate(ROWS, 1))
    written("\n".join(["id,temp,p", *rows]))
    lab = (f"S{at},{row[2]},{row[0] * 2}" for at, row in enumerate(ROWS, 1))
    written("\n".join(["id,yield,heat", ",g,kJ", *lab]), "lab.csv")
    train = "train t.csv --join lab.csv --out m --effort fast --seed 0 --target yield"
    both = run(f"{train} --target heat --json")["score"]["targets"]
    assert [both[name]["unit"] for name in ("yield", "heat")] == ["g", "kJ"]

    shown, score = run(f"{train} --report r.html").stdout, load("m").validation_
    assert f"{score.value:#.4g} g " in shown and "'yield (g)'" in shown
    page = Path("r.html").read_text(encoding="utf-8")
    assert "reference yield (g)" in page and "predicted − reference (g)" in page
    assert workflow.evaluate("m", "t.csv", join="lab.csv").score.unit == "g"
    with pytest.raises(CeptronError, match=r"'heat' is in kJ.*'yield' in g"):
        workflow.evaluate("m", "t.csv", join="lab.csv", target="heat")


def test_exports_and_descriptions_state_the_units(run):
    workflow.train(written(FORMS["row"]("°C", "mg*/L")), out="m", **QUICK)
    assert re.search(r"temp +number +°C", run("inspect m").stdout)
    for name in ("m.c", "m.txt"):
        workflow.export("m", out=name)
        text = Path(name).read_text(encoding="utf-8")
        assert "a number in °C" in text and '"yield (mg*\\057L)"' in text
    workflow.export("m", out="m.onnx")
    entries = {one.key: one.value for one in onnx.load("m.onnx").metadata_props}
    assert json.loads(entries["units"]) == {"temp": "°C", "p": "bar", "yield": "mg*/L"}


def columns(y, heading):
    return heading + "".join(f"{a},{b:.6f}\n" for a, b in zip(AXIS, y, strict=True))


def wide(y, name):
    return ",".join(map(name.format, AXIS)) + "\n" + ",".join(map(str, y))


def test_a_spectrum_s_headings_are_checked_in_every_format(rng):
    held = amounts(12, rng)
    for at, y in enumerate(spectra := measure(held, rng)):
        written(columns(y, "Wavelength (nm),Abs\n"), f"f/s{at}.csv")
    written("file,fat\n" + "".join(f"s{at},{one}\n" for at, one in enumerate(share(held))))
    model, y = workflow.train("f", join="t.csv", **QUICK), spectra[0]
    coded = bytearray(spc(AXIS, y))
    alike = [columns(y, "nm,A\n"), columns(y, ""), columns(y, "x,s0\n"), wide(y, "{} nm"), coded]
    found = [workflow.predict(model, written(bytes(one) if one is coded else one)) for one in alike]
    assert_allclose([one["prediction"][0] for one in found], found[0]["prediction"][0], rtol=1e-3)

    coded[28] = 1
    for content, unit in (
        (columns(y, "Wavenumber (cm-1),Abs\n"), r"cm-1.*Wavelength \(nm\)"),
        (columns(y, "Wavelength (nm),%T\n"), "'%T'.*'Abs'"),
        (columns(y, "XUNITS,NANOMETERS\nYUNITS,TRANSMITTANCE\nXYDATA\n"), "TRANSMITTANCE.*'Abs'"),
        (wide(y, "{} cm-1"), "'cm-1'.*nm"),
        (jcamp(AXIS, y, units="REFLECTANCE"), "reflectance.*'Abs'"),
        (bytes(coded), "'cm-1'.*nm"),
        (opus(AXIS, y), "'cm-1'.*nm"),
    ):
        with pytest.raises(CeptronError, match=unit):
            workflow.predict(model, written(content))
    with pytest.raises(CeptronError, match=r"cm-1.*nm"):
        workflow.predict(model, written(columns(y, "cm-1,new\n")), transpose=True)


def test_a_percentage_is_not_a_fraction():
    written(columns(np.linspace(10, 90, len(AXIS)), "nm,%T\n"), "f/a.csv")
    written(columns(np.linspace(20, 80, len(AXIS)), "nm,Transmittance\n"), "f/b.csv")
    assert read_table("f").height == 2
    written(columns(np.linspace(0.2, 0.8, len(AXIS)), "nm,Transmittance\n"), "f/c.csv")
    with pytest.raises(CeptronError, match=r"fraction.* in 'c.csv', but '%T'"):
        read_table("f")


def test_recordings_keep_the_units_of_their_sensors_and_their_clock(rng):
    def payload(unit, level=0):
        sensors = [{"name": "ax", "units": unit}, {"name": "ay", "units": unit}]
        values = rng.normal(level, 1, (20, 2)).round(2).tolist()
        return json.dumps({"payload": {"interval_ms": 10, "sensors": sensors, "values": values}})

    for at, (level, name) in product(range(3), enumerate(["rest", "push"])):
        written(payload("m/s2", level), f"f/{name}/{at}.json")
    model = workflow.train("f", **QUICK)
    lines = "".join(f"{at * 10},0.1,0.2\n" for at in range(20))
    assert workflow.predict(model, written(f"timestamp (ms),ax [m/s²],ay\n{lines}")).height == 1
    for content in (payload("g"), f"timestamp (s),ax,ay\n{lines}"):
        for place in ("t.csv", "new/t.csv"):
            with pytest.raises(CeptronError, match=r"is in (g|s), .* in (m/s2|ms)\."):
                workflow.predict(model, Path(written(content, place)).parts[0])
    written(payload("g"), "f/rest/9.json")
    with pytest.raises(CeptronError, match=r"differ in their units.*9\.json"):
        workflow.train("f", **QUICK)
