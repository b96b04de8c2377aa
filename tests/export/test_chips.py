"""The C on microcontrollers, from C++, and under the options that people compile it with."""

import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
import uno
from runners import STRICT, by_c, recordings_by_c, split_clock, unusual_by_c
from uno import needs_uno, on_uno

from ceptron import MLPClassifier, MLPRegressor, distill
from ceptron.datasets.nose import ODORS, Nose
from ceptron.export import write_export
from ceptron.training import distilling

QUICK = {"solver": "adam", "max_iter": 15, "learning_rate_init": 0.02, "random_state": 0}


def exported(model, path):
    return write_export(model._model, path).memory


def check_stated_memory(run, memory):
    run.check(memory)
    assert run.flash <= uno.FLASH
    assert run.ram <= uno.RAM - 300  # a sketch needs some, for its serial port above all


def with_elapsed(frame):
    readings, times = split_clock(frame, "millis")
    return np.column_stack([np.diff(times, prepend=times[0]), readings])


@pytest.fixture
def hasty(monkeypatch):
    """Students learn from a thousand made-up rows, for where their accuracy does not matter."""
    monkeypatch.setattr(distilling, "MOST_CELLS", 0)
    monkeypatch.setattr(distilling, "TEST_ROWS", 500)


@pytest.fixture(scope="module")
def sniffed():
    nose, odors = Nose(n_sensors=6), ODORS * 10
    return nose.sniffs(odors), odors, nose.sniffs([*ODORS, "garlic", "petrol"])


@pytest.fixture(scope="module")
def small_nose(sniffed):
    X, y, _ = sniffed
    return distill(MLPClassifier(random_state=0).fit(X, y), X, max_bytes=24_000)


@needs_uno
def test_six_sensors_and_five_odors_on_an_uno(small_nose, sniffed, tmp_path):
    memory = exported(small_nose, tmp_path / "m.c")
    new = sniffed[2]
    runs = [on_uno(tmp_path, with_elapsed(frame), 5, uno.RECORDING) for frame in new]
    outputs = np.concatenate([run.outputs for run in runs])
    assert outputs == pytest.approx(small_nose.predict_proba(new), abs=1e-3)
    assert (small_nose.classes_[outputs[:5].argmax(axis=1)] == ODORS).sum() >= 4
    unknown = [bool(run.unknown[0]) for run in runs]
    assert unknown == small_nose.unusual(new).tolist() == [False] * 5 + [True] * 2
    check_stated_memory(max(runs, key=lambda run: run.ram), memory)


@needs_uno
@pytest.mark.usefixtures("hasty")
def test_windows_on_an_uno(sniffed, tmp_path):
    X, y, (new, *_) = sniffed
    model = MLPClassifier(4, window=30, step=30, **QUICK).fit(X, y)
    memory = exported(distill(model, X, max_bytes=24_000), tmp_path / "m.c")
    run = on_uno(tmp_path, with_elapsed(new), 5, uno.WINDOWS)
    [here] = recordings_by_c(tmp_path / "m.c", [new], "millis")
    assert len(here) == len(new) // 30
    assert run.outputs == pytest.approx(here[:, :-1], abs=1e-3)
    check_stated_memory(run, memory)


@needs_uno
@pytest.mark.parametrize("max_bytes", [None, 24_000])
@pytest.mark.usefixtures("hasty")
def test_rows_on_an_uno_with_more_weights_than_ram(max_bytes, blobs, tmp_path):
    X, y = blobs
    model = MLPClassifier((40, 30), **QUICK).fit(X, y)
    if max_bytes:
        model = distill(
            MLPClassifier(n_members=3, max_iter=5, random_state=0).fit(X, y), X, max_bytes
        )
    memory = exported(model, tmp_path / "m.c")
    rows = np.vstack([X[:6], [np.nan, 0, 3, 0, 0], 40 * X[0]])
    run = on_uno(tmp_path, rows, 3, uno.ROWS)
    assert run.outputs == pytest.approx(model.predict_proba(rows), abs=1e-4)
    assert ((run.unknown > 0) == model.unusual(rows)).all()
    check_stated_memory(run, memory)


@needs_uno
@pytest.mark.usefixtures("hasty")
def test_avr_refuses_what_it_would_get_wrong(mixed, blobs, tmp_path):
    models = {
        "64-bit double": MLPRegressor(3, **QUICK).fit(mixed["day", "volts"], mixed["level"]),
        "fewer bytes": MLPClassifier((150, 150), **QUICK).fit(*blobs),
    }
    for cause, model in models.items():
        model.export(tmp_path / "m.c")
        compiled = subprocess.run([*uno.COMPILE, "-E", tmp_path / "m.c"], capture_output=True)
        assert compiled.returncode
        assert cause in compiled.stderr.decode()
    distill(models["fewer bytes"], blobs[0], max_bytes=40_000).export(tmp_path / "m.c")
    subprocess.run([*uno.COMPILE, "-c", "m.c"], cwd=tmp_path, check=True)


@pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="needs gcc-arm-none-eabi")
@pytest.mark.parametrize(
    "processor", ["-mcpu=cortex-m0", "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16"]
)
def test_a_cortex_m_needs_the_memory_that_the_header_states(
    processor, blobs, mixed, small_nose, tmp_path
):
    ensemble = MLPClassifier(8, n_members=4, max_iter=5, random_state=0).fit(
        mixed.drop("odor"), mixed["odor"]
    )
    path, compiler = tmp_path / "m.c", ["arm-none-eabi-gcc", "-mthumb", *processor.split()]
    for model in (MLPClassifier(4, **QUICK).fit(*blobs), ensemble, small_nose):
        memory = exported(model, path)
        flags = ["-std=c99", "-Os", "-fstack-usage", *STRICT]
        subprocess.run([*compiler, *flags, "-c", "m.c"], cwd=tmp_path, check=True)
        link = ["-nostartfiles", "--specs=nano.specs", "-Wl,-e,0,--gc-sections,-u,m_classes"]
        link += [f"-Wl,-u,m_{name}" for name in ("predict", "unusual", "reset", "add", "answer")]
        subprocess.run([*compiler, *link, "m.o", "-lm", "-o", "m.elf"], cwd=tmp_path, check=True)
        own, linked = (
            [*map(int, subprocess.check_output(["arm-none-eabi-size", file]).split()[6:9])]
            for file in (tmp_path / "m.o", tmp_path / "m.elf")
        )
        assert own[1:] == [0, 0]  # no static variable
        flash = sum(linked[:2])
        assert flash <= memory.flash_by_chip["ARM Cortex-M"]
        assert memory.flash_by_chip["ARM Cortex-M"] <= 1.25 * flash + 1000 or "m4" in processor
        stack = max(int(line.split()[-2]) for line in (tmp_path / "m.su").read_text().splitlines())
        assert stack <= memory.stack <= stack + 900


def test_the_header_links_from_cpp(small_nose, blobs, tmp_path):
    small_nose.export(tmp_path / "nose.c")
    MLPClassifier(3, **QUICK).fit(*blobs).export(tmp_path / "rows.c")
    (tmp_path / "main.cpp").write_text(
        '#include "nose.h"\n#include "rows.h"\n#include "nose.h"\n'
        "int main() { nose_state state; float x[6] = {0, 0, 3}, p[5]; int unknown;\n"
        "nose_reset(&state); nose_add(&state, x, 0); nose_answer(&state, p, &unknown);\n"
        "return !unknown || rows_classes[rows_predict(x, p)][0] != '2'; }"
    )
    subprocess.run(["gcc", "-std=c99", "-c", "nose.c", "rows.c"], cwd=tmp_path, check=True)
    subprocess.run(["g++", *STRICT, "main.cpp", "nose.o", "rows.o"], cwd=tmp_path, check=True)
    subprocess.run(tmp_path / "a.out", check=True)


def test_a_header_of_the_users_own_is_left_alone(blobs, tmp_path):
    (tmp_path / "m.h").write_text("/* mine */")
    with pytest.raises(ValueError, match=r"m\.h exists and is not a C header"):
        MLPClassifier(3, **QUICK).fit(*blobs).export(tmp_path / "m.c")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["/* mine */"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_ofast_gives_the_same_answers_for_blanks(compiler, mixed, small_nose, sniffed, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    fast, X = (compiler, "-Ofast"), mixed.drop("odor")
    model = MLPClassifier(8, n_members=4, max_iter=5, random_state=0).fit(X, mixed["odor"])
    model.export(tmp_path / "m.c")
    rows = pl.concat(X[:9].with_columns(pl.lit(None, one.dtype).alias(one.name)) for one in X)
    assert by_c(tmp_path / "m.c", rows, fast) == pytest.approx(model.predict_proba(rows), abs=1e-4)

    small_nose.export(tmp_path / "nose.c")
    gaps = [
        one.with_columns(gas2=pl.when(pl.col("millis") % 3 > 0).then("gas2")) for one in sniffed[2]
    ]
    answers = recordings_by_c(tmp_path / "nose.c", gaps, "millis", fast)
    last = np.array([own[-1, :-1] for own in answers])
    assert last == pytest.approx(small_nose.predict_proba(gaps), abs=1e-3)


@pytest.mark.parametrize(
    ("width", "max_bytes", "settings"),
    [
        (5, 9000, {"solver": "lbfgs"}),
        (60, 11_000, {"n_members": 2}),
        (400, 24_000, {"solver": "lbfgs"}),
    ],
)
@pytest.mark.usefixtures("hasty")
def test_a_small_size_holds_for_all_of_the_c_with_its_check(
    width, max_bytes, settings, rng, tmp_path
):
    X = rng.normal(size=(300, width))
    teacher = MLPClassifier(20, max_iter=20, random_state=0, **settings).fit(X, X[:, 0] > 0)
    assert exported(distill(teacher, X, max_bytes), path := tmp_path / "m.c").flash <= max_bytes
    assert unusual_by_c(path, X[:3] + 30).all()


@pytest.mark.usefixtures("hasty")
def test_the_size_comes_before_a_check_that_leaves_no_room_for_a_network(rng, tmp_path):
    X, path = rng.normal(size=(100, 300)), tmp_path / "m.c"
    teacher = MLPRegressor(2, solver="lbfgs", max_iter=5, random_state=0).fit(X, X[:, 0])
    small = distill(teacher, X, 13_000)._model
    bare = write_export(small, path)
    [notice] = bare.notices
    assert (notice.code, notice.remedy.settings) == ("no room", {"unusual": (True,)})
    assert not bare.checked
    assert bare.memory.flash <= 13_000
    assert "m_unusual" not in path.read_text()

    whole = write_export(small, path, unusual=True)
    assert whole.checked
    assert whole.memory.flash == notice.facts["flash"] > 13_000
    assert [notice.code for notice in whole.notices] == ["larger"]
    assert "m_unusual" in path.read_text()
