"""The process that compiles a share of the kernels, and writes their machine code."""

import gc
import sys

import msgspec
from llvmlite import binding as llvm
from numba import njit

from ceptron.kernels import operations, shuffling, sweeps  # noqa: F401  (they list their kernels)
from ceptron.kernels.compiler import KERNELS, OPTIONS, Kernel
from ceptron.kernels.layout import YIELD_ADDRESS
from ceptron.kernels.library import symbol_of
from ceptron.kernels.processor import target_machine


def machine_code(kernel: Kernel, machine: llvm.TargetMachine) -> bytes:
    """Compile one kernel with all that it inlines. The kernels that it calls stay symbols."""
    compiled = njit(kernel.signature, no_cpython_wrapper=True, **OPTIONS)(kernel.function)
    [(arguments, result)] = compiled.overloads.items()
    module = llvm.parse_assembly(compiled.inspect_llvm(arguments))
    for value in (*module.functions, *module.global_variables):
        if value.name == result.fndesc.mangled_name:
            value.name, value.linkage = symbol_of(kernel.function.__name__), "external"
        elif not value.is_declaration:
            value.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def share_of(number: int, count: int) -> list[Kernel]:
    """Deal the kernels out by their files, since those of one file inline the same functions."""
    files = list(dict.fromkeys(one.function.__module__ for one in KERNELS))
    return [one for one in KERNELS if files.index(one.function.__module__) % count == number]


if __name__ == "__main__":
    gc.disable()
    for one in KERNELS:  # Numba links its own copy, which is never run
        llvm.add_symbol(symbol_of(one.function.__name__), YIELD_ADDRESS)
    machine, kernels = target_machine(), share_of(*map(int, sys.argv[1:]))
    sys.stdout.buffer.write(msgspec.msgpack.encode([machine_code(one, machine) for one in kernels]))
