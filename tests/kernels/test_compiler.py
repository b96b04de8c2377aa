"""The cache and the vector widths, mostly in processes of their own."""

import gc
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import ceptron
from ceptron.base.blocks import Block
from ceptron.kernels import compiler
from ceptron.kernels.processor import LANES
from ceptron.kernels.engine import Engine

SHUFFLE = """
import numpy as np
from ceptron.kernels.shuffling import shuffle
order = np.arange(9)
shuffle(order, 1)
print(sum(shuffle.stats.cache_misses.values()), order)
"""


def start(code, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.Popen(
        [sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, text=True
    )


def finish(process):
    output = process.communicate()[0]
    assert process.returncode == 0, output
    return output


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(
        Path(ceptron.__file__).parent,
        tmp_path / "ceptron",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    return tmp_path


def test_a_second_process_compiles_nothing():
    code = """
import numpy as np
from ceptron.kernels import sweeps
from ceptron.kernels.engine import Block, Engine
Engine((1, 1), ["identity"]).outputs(Block.of(np.ones((1, 1))))
print(sum(sweeps.sweep.stats.cache_misses.values()), sum(sweeps.sweep.stats.cache_hits.values()))
"""
    Engine((3, 2), ["tanh"]).outputs(Block.of(np.ones((5, 3))))
    assert finish(start(code)) == "0 1\n"


def test_cold_processes_may_race_and_an_edit_elsewhere_recompiles(copy):
    outputs = [finish(process) for process in [start(SHUFFLE, PYTHONPATH=copy) for _ in range(3)]]
    assert len({output[1:] for output in outputs}) == 1
    assert finish(start(SHUFFLE, PYTHONPATH=copy)).startswith("0")
    with open(copy / "ceptron" / "kernels" / "products.py", "a") as source:
        source.write("# an upgrade\n")
    assert finish(start(SHUFFLE, PYTHONPATH=copy)).startswith("1")


@pytest.mark.parametrize("name", ["activations.py", "losses.py", "integers.py"])
def test_the_fingerprint_covers_what_is_compiled_in_from_elsewhere(name, monkeypatch):
    before, read = compiler._fingerprint(), Path.read_bytes
    monkeypatch.setattr(
        Path, "read_bytes", lambda path: read(path) + b"#" * path.match(f"base/{name}")
    )
    assert compiler._fingerprint() != before


def test_it_compiles_without_a_writable_cache(copy):
    blocked = copy / "ceptron" / "kernels" / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even the superuser
    output = finish(
        start(
            SHUFFLE, PYTHONPATH=copy, NUMBA_CACHE_DIR=blocked, XDG_CACHE_HOME=blocked, HOME=blocked
        )
    )
    assert output.startswith("1")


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
tests = {str(Path(__file__).with_name("test_engine.py"))!r}
sys.exit(pytest.main(["-q", "-n", "0", "-p", "no:cacheprovider", tests]))
"""
    assert " passed" in finish(start(code, **variables))


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", ["emptied", "cut", "altered", "a folder"])
def test_a_damaged_cache_is_compiled_again(tmp_path, monkeypatch, ending, damage):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def compilations():
        def triple(number):
            return 3 * number

        kernel = compiler.entry(triple)  # which knows only what the disk holds
        assert kernel(14) == 42
        return sum(kernel.stats.cache_misses.values())

    assert [compilations(), compilations()] == [1, 0]
    [path] = tmp_path.rglob(f"*.{ending}")
    data, middle = path.read_bytes(), path.stat().st_size // 2
    path.unlink()
    if damage == "a folder":  # which can be neither read nor replaced
        path.mkdir()
    else:
        altered = data[:middle] + b"\xa5" * 64 + data[middle + 64 :]
        path.write_bytes({"emptied": b"", "cut": data[:middle], "altered": altered}[damage])
    assert [compilations(), compilations()] == [1, damage == "a folder"]


@pytest.mark.parametrize(
    "call",
    [
        "from ceptron.kernels.encoding import place; place(x, x[0], (np.arange(3.0),), out, 0)",
        "from ceptron.kernels.encoding import rescale; rescale(x, np.ones(3), 9.0, 1.0, out, 0)",
        "from ceptron.kernels.engine import shuffle; shuffle(np.arange(9), 1)",
    ],
    ids=["place", "rescale", "shuffle"],
)
def test_another_thread_may_import_the_kernels_during_a_compilation(tmp_path, call):
    """The listener stands for that thread, at the worst moment: between typing and lowering."""
    code = f"""
import numpy as np
from numba.core import event, registry

class Importer(event.Listener):
    def on_start(self, started):
        about = started.data
        if about["name"].startswith("native_lowering") and "ceptron" in about["module"]:
            import ceptron.kernels.encoding, ceptron.kernels.engine
            registry.cpu_target.target_context.refresh()
            print("imported")

    def on_end(self, ended):
        pass

event.register("numba:run_pass", Importer())
x, out = np.ones((1, 1)), np.zeros((1, 1), np.float32)
{call}
"""
    assert "imported" in finish(start(code, NUMBA_CACHE_DIR=tmp_path))
