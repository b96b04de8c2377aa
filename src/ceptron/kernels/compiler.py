"""How kernels are compiled and cached, and what the compilation target can do."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from numba import njit
from numba.core import event
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from ceptron.base import activations, integers, losses
from ceptron.kernels.cache import TolerantCache

Function = TypeVar("Function", bound=Callable[..., object])

# The target, not the host: NUMBA_CPU_FEATURES can ask for narrower code than the processor runs.
_TRIPLE, _PROCESSOR, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
_FLAGS = set(_FEATURES.split(","))

X86 = _TRIPLE.startswith("x86_64")
_NATIVE_LANES = 4  # of SSE and of NEON
if "+avx512f" in _FLAGS:
    _NATIVE_LANES = 16
elif "+avx" in _FLAGS:
    _NATIVE_LANES = 8
# The floats in a vector. LLVM splits one that is too wide, so any machine can test any width.
LANES = int(os.environ.get("CEPTRON_LANES") or _NATIVE_LANES)
REGISTERS = 32 if LANES == 16 or not X86 else 16

# No fastmath, so NaN survives to report divergence. No reference counts: kernels allocate nothing.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def _fingerprint() -> str:
    """Hash the target and every source file that is compiled into the kernels."""
    digest = hashlib.sha256(f"{_TRIPLE} {_PROCESSOR} {_FEATURES} {LANES}".encode())
    compiled_in = [Path(str(module.__file__)) for module in (activations, integers, losses)]
    for source in sorted(Path(__file__).parent.glob("*.py")) + compiled_in:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


_FINGERPRINT = _fingerprint()


class _Announcer(event.Listener):
    """A listener that logs the first compilation, which would otherwise look like a hang."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        name = started.data["dispatcher"].py_func.__qualname__
        if name.endswith(_FINGERPRINT) and not self.announced:
            self.announced = True
            logger = logging.getLogger("ceptron")
            logger.info("Compiling the kernels for this processor. This happens once.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call.

    Numba optimises and assembles all that a kernel calls over again at each level above it, so keep
    large ones shallow.
    """
    return register_jitable(**_OPTIONS)(function)


def inline(function: Function) -> Function:
    """Merge a small kernel into its callers, so that its vectors stay in registers."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def entry(function: Function) -> Function:
    """Compile a kernel that Python calls, and cache it on disk. Call it with one signature only.

    Numba names the cache file after the function and watches only the file that defines it. The
    fingerprint in the name makes an edit to any callee a cache miss. It also leaves one variant per
    file, so processes that compile at the same moment, with no lock between them, write the same
    thing.
    """
    function.__qualname__ += "_" + _FINGERPRINT
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no writable cache folder
        compiled._cache = TolerantCache(function)
    return compiled


inline(integers.ceil_div)
inline(integers.round_up)
