"""The cache and the vector widths, mostly in processes of their own."""

import gc
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from ceptron import CeptronError, MLPRegressor
from ceptron.kernels import library
from ceptron.kernels.processor import LANES


def start(code, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.Popen(
        [sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, text=True
    )


def finish(process):
    output = process.communicate()[0]
    assert process.returncode == 0, output
    return output


def test_a_later_process_compiles_nothing_and_loads_no_numba():
    library.load()
    code = """
import sys
import numpy as np
from ceptron import MLPRegressor
from ceptron.kernels import library
library._compile = None
MLPRegressor(effort="fast").fit(np.arange(60.0)[:, None], np.arange(60.0) % 20)
print("numba" in sys.modules)
"""
    assert finish(start(code)) == "False\n"


@pytest.mark.parametrize(
    "name", ["kernels/products.py", "base/activations.py", "base/losses.py", "base/integers.py"]
)
def test_the_fingerprint_covers_all_that_is_compiled_in(name, monkeypatch):
    before, read = library._fingerprint(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * path.match(name))
    assert library._fingerprint() != before


@pytest.fixture
def compilations(tmp_path, monkeypatch):
    """Load as a new process would, with a compiler that only hands over the true code."""
    library.load()
    code, calls = next(filter(None, map(library._read, library._places()))), []
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(library, "_compile", lambda: calls.append(1) or code)

    def load():
        calls.clear()
        monkeypatch.setattr(library, "_loaded", [])
        assert library.load().get_function_address("ceptron_sweep")
        return len(calls)

    return load


@pytest.mark.parametrize("damage", ["emptied", "cut", "altered", "a folder"])
def test_a_damaged_cache_is_compiled_again(tmp_path, compilations, damage):
    assert [compilations(), compilations()] == [1, 0]
    [path] = tmp_path.rglob("*.bin")
    data, middle = path.read_bytes(), path.stat().st_size // 2
    path.unlink()
    if damage == "a folder":  # which can be neither read nor replaced
        path.mkdir()
    else:
        altered = data[:middle] + b"\xa5" * 64 + data[middle + 64 :]
        path.write_bytes({"emptied": b"", "cut": data[:middle], "altered": altered}[damage])
    assert [compilations(), compilations()] == [1, damage == "a folder"]


def test_it_compiles_without_a_writable_cache(tmp_path, compilations):
    (tmp_path / "cache").touch()  # a file in the folder's place stops even the superuser
    assert [compilations(), compilations()] == [1, 1]


def test_a_failed_compiler_is_named(monkeypatch):
    monkeypatch.setenv("CEPTRON_LANES", "many")
    with pytest.raises(CeptronError, match=r"(?s)could not be compiled.*many"):
        library._compile_share(1, 0)


def test_a_few_rows_are_predicted_without_compiling(tmp_path, blobs):
    (model := MLPRegressor(effort="fast", random_state=0).fit(*blobs)).save(tmp_path / "m")
    code = f"""
import numpy as np, ceptron
model, x = ceptron.load({str(tmp_path / "m")!r}), np.array({blobs[0][:1].tolist()})
print([model.predict(x) for _ in range(3)][-1][0])
"""
    found = float(finish(start(code, NUMBA_CACHE_DIR=tmp_path)))
    assert found == pytest.approx(model.predict(blobs[0][:1])[0], abs=1e-5)
    assert not list(tmp_path.glob("*.bin"))


@pytest.mark.parametrize(
    ("lanes", "variables"),
    [
        (4, {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "+sse2"}),
        (8, {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}),
        (16, {"CEPTRON_LANES": 16}),
    ],
)
def test_every_vector_width_passes_the_kernel_tests(lanes, variables):
    if platform.machine().lower() not in ("x86_64", "amd64") or lanes > LANES:
        variables = {"CEPTRON_LANES": lanes}
    if lanes == LANES:
        pytest.skip("the other tests run at this width")
    code = f"""
import gc, sys, pytest
gc.set_threshold(*{gc.get_threshold()})
from ceptron.kernels.processor import LANES
assert LANES == {lanes}
tests = {[str(Path(__file__).with_name(f"test_{one}.py")) for one in ("engine", "program")]!r}
sys.exit(pytest.main(["-q", "-n", "0", "-p", "no:cacheprovider", *tests]))
"""
    assert " passed" in finish(start(code, **variables))
