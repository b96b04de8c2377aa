"""The processor that the kernels are compiled for."""

import os

from llvmlite import binding as llvm


def _host_features() -> str:
    try:
        return str(llvm.get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM cannot tell on every system
        return ""


# Numba's own variables can ask for narrower code than the processor runs.
TRIPLE = llvm.get_process_triple()
NAME = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
FEATURES = os.environ.get("NUMBA_CPU_FEATURES", "" if NAME == "generic" else _host_features())

X86 = TRIPLE.startswith("x86_64")
_NATIVE_LANES = 4  # of SSE and of NEON
if "+avx512f" in FEATURES.split(","):
    _NATIVE_LANES = 16
elif "+avx" in FEATURES.split(","):
    _NATIVE_LANES = 8
# The floats in a vector. LLVM splits one that is too wide, so any machine can test any width.
LANES = int(os.environ.get("CEPTRON_LANES") or _NATIVE_LANES)
REGISTERS = 32 if LANES == 16 or not X86 else 16


def target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(TRIPLE).create_target_machine(
        NAME, FEATURES, opt=3, reloc="static" if X86 else "default", jit=True
    )
