"""A Numba type for one vector register of float32, with arithmetic, loads and stores.

Kernels address memory by *position*: a float's address divided by four, so `at + 1` is the next
float. Nothing here checks bounds. The engine validates every shape before it calls a kernel.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin, lower_cast
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import models, register_model

from ceptron.kernels.compiler import LANES, X86

type_float, type_int, type_index = ir.FloatType(), ir.IntType(32), ir.IntType(64)
FLOATS, INTS = ir.VectorType(type_float, LANES), ir.VectorType(type_int, LANES)

Vector = Any  # what annotations call a value of the Numba type `vector`


class _Register(types.Type):
    def __init__(self, name: str, element: Any) -> None:
        super().__init__(f"{name}x{LANES}")
        self.element = element


@register_model(_Register)
class _RegisterModel(models.PrimitiveModel):
    def __init__(self, manager: Any, register: _Register) -> None:
        super().__init__(manager, register, ir.VectorType(register.element, LANES))


vector, mask = _Register("float32", type_float), _Register("bool", ir.IntType(1))
index, scalar = types.int64, types.float32


def primitive(result: Any, *parameters: Any, operators: Iterable[Any] = ()) -> Callable[[Any], Any]:
    """Make `emit(builder, *values)` callable from kernels as `emit(*values)`, or through Python
    operators.
    """

    def register(emit: Any) -> Any:
        class Signature(AbstractTemplate):
            def generic(self, arguments: Any, keywords: Any) -> Any:
                return result(*parameters) if not operators or vector in arguments else None

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = emit(builder, *values)
            return context.get_dummy_value() if result is types.void else value

        for name in operators or [emit]:
            infer_global(
                name, types.Function(type("Signature", (Signature,), {"key": staticmethod(name)}))
            )
            lower_builtin(name, *parameters)(lower)
        return emit

    return register


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def pointer(builder: Any, at: Any, pointee: Any = type_float) -> Any:
    return builder.inttoptr(builder.shl(at, type_index(2)), pointee.as_pointer())


def repeat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, type_int(0))
    return builder.shuffle_vector(first, first, INTS(None))


def _each(number: int) -> Any:
    return INTS([number] * LANES)


@lower_cast(types.Number, _Register)
def _number_to_vector(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return repeat(builder, context.cast(builder, value, source, scalar))


def _define_operators() -> None:
    for name, instruction in {
        "add": "fadd",
        "sub": "fsub",
        "mul": "fmul",
        "truediv": "fdiv",
    }.items():
        both = getattr(operator, name), getattr(operator, "i" + name)
        primitive(vector, vector, vector, operators=both)(getattr(ir.IRBuilder, instruction))
    for name, sign in {"lt": "<", "gt": ">", "eq": "=="}.items():
        primitive(mask, vector, vector, operators=[getattr(operator, name)])(
            lambda builder, a, b, sign=sign: builder.fcmp_ordered(sign, a, b)
        )
    primitive(vector, vector, operators=[operator.neg])(ir.IRBuilder.fneg)


_define_operators()


@primitive(vector, vector)
def splat(builder: Any, number: Any) -> Any:
    """A number in every lane. The cast of the argument does the work."""
    return number


@primitive(vector)
def lane_numbers(builder: Any) -> Any:
    return FLOATS([float(lane) for lane in range(LANES)])


@primitive(vector, index)
def load(builder: Any, at: Any) -> Any:
    return builder.load(pointer(builder, at, FLOATS), align=4)


@primitive(types.void, index, vector)
def store(builder: Any, at: Any, value: Any) -> None:
    builder.store(value, pointer(builder, at, FLOATS), align=4)


@primitive(scalar, index)
def peek(builder: Any, at: Any) -> Any:
    return builder.load(pointer(builder, at))


@primitive(index, index)
def peek_index(builder: Any, at: Any) -> Any:
    """An int64, which takes two positions."""
    return builder.load(pointer(builder, at, type_index))


@primitive(types.void, index, scalar)
def poke(builder: Any, at: Any, value: Any) -> None:
    builder.store(value, pointer(builder, at))


@primitive(types.void, index)
def prefetch(builder: Any, at: Any) -> None:
    address = pointer(builder, at, ir.IntType(8))
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, type_int(0), type_int(3), type_int(1))


@primitive(vector, vector, vector, vector)
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c"""
    return call(builder, f"llvm.fmuladd.v{LANES}f32", FLOATS, a, b, c)


@primitive(vector, vector)
def sqrt(builder: Any, value: Any) -> Any:
    return call(builder, f"llvm.sqrt.v{LANES}f32", FLOATS, value)


@primitive(vector, mask, vector, vector)
def where(builder: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    return builder.select(condition, chosen, otherwise)


@primitive(vector, vector, vector)
def at_least(builder: Any, value: Any, floor: Any) -> Any:
    """The larger of the two. A NaN in `value` stays."""
    return builder.select(builder.fcmp_ordered(">", floor, value), floor, value)


@primitive(vector, vector, vector)
def at_most(builder: Any, value: Any, ceiling: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", ceiling, value), ceiling, value)


def shuffle(builder: Any, a: Any, b: Any, lanes: Iterable[int]) -> Any:
    return builder.shuffle_vector(a, b, INTS(list(lanes)))


@primitive(scalar, vector)
def total(builder: Any, value: Any) -> Any:
    """The sum of the lanes."""
    for level in range(LANES.bit_length() - 1):
        value = builder.fadd(
            value, shuffle(builder, value, value, (lane ^ 1 << level for lane in range(LANES)))
        )
    return builder.extract_element(value, type_int(0))


ROUNDER = 1.5 * 2**23  # adding this to a float32 leaves its nearest integer in the lowest bits


@primitive(vector, vector)
def power_of_two(builder: Any, shifted: Any) -> Any:
    """2ⁿ, given n + ROUNDER."""
    return builder.bitcast(
        builder.shl(builder.add(builder.bitcast(shifted, INTS), _each(127)), _each(23)), FLOATS
    )


@primitive(vector, vector)
def exponent(builder: Any, value: Any) -> Any:
    """⌊log₂ value⌋"""
    return builder.sitofp(
        builder.sub(builder.lshr(builder.bitcast(value, INTS), _each(23)), _each(127)), FLOATS
    )


@primitive(vector, index)
def noise(builder: Any, counter: Any) -> Any:
    """Uniform numbers in [0, 1): a hash of `counter + lane`, so there is no generator state to
    carry.
    """
    bits = builder.add(repeat(builder, builder.trunc(counter, type_int)), INTS(list(range(LANES))))
    for multiplier in (0x21F0AAAD, 0x735A2D97):
        bits = builder.mul(builder.xor(bits, builder.lshr(bits, _each(15))), _each(multiplier))
    return builder.fmul(
        builder.sitofp(builder.lshr(bits, _each(8)), FLOATS), FLOATS([2.0**-24] * LANES)
    )


@primitive(types.void)
def keep_loops(builder: Any) -> None:
    """Stop LLVM from unrolling this kernel's loops. They are short, so that only costs time."""
    builder.function.attributes.add("optsize")


def _control_register(builder: Any, instruction: str, value: Any) -> Any:
    slot = cgutils.alloca_once_value(builder, value)
    if X86:  # other processors handle denormals at full speed
        call(
            builder,
            f"llvm.x86.sse.{instruction}",
            ir.VoidType(),
            builder.bitcast(slot, cgutils.voidptr_t),
        )
    return builder.load(slot)


@primitive(types.int32)
def flush_denormals(builder: Any) -> Any:
    """Treat denormals as zero, and return the mode to restore.

    The moments of dead units decay into them.
    """
    mode = _control_register(builder, "stmxcsr", type_int(0))
    _control_register(builder, "ldmxcsr", builder.or_(mode, type_int(0x8040)))
    return mode


@primitive(types.void, types.int32)
def restore_denormals(builder: Any, mode: Any) -> None:
    _control_register(builder, "ldmxcsr", mode)
