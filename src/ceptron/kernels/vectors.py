"""What kernels can do with a vector of LANES floats: arithmetic, loads and stores.

Nothing here checks bounds. The engine validates every shape before it calls a kernel.
"""

import operator

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils

from ceptron.kernels.intrinsics import (
    DOUBLE,
    FLOATS,
    FOUR_FLOATS,
    INT32,
    INT64,
    INTS,
    Double,
    Index,
    Intrinsic,
    Mask,
    Scalar,
    Vector,
    address,
    broadcast,
    call,
    define,
    intrinsic,
    mask_type,
    pick_lanes,
    vector_type,
)
from ceptron.kernels.processor import LANES, X86

MANTISSA_BITS = 23  # of a float32
EXPONENT_BIAS = 127  # likewise
ROUNDER = 1.5 * 2**MANTISSA_BITS  # adding this leaves a float's nearest integer in its lowest bits
DENORMALS_AS_ZERO = 0x8040  # the FTZ and DAZ bits of x86's control register


def _define_operators() -> None:
    operands = vector_type, vector_type
    for name, emit in {
        "add": IRBuilder.fadd,
        "sub": IRBuilder.fsub,
        "mul": IRBuilder.fmul,
        "truediv": IRBuilder.fdiv,
    }.items():
        define(getattr(operator, name), emit, vector_type, operands)
        define(getattr(operator, "i" + name), emit, vector_type, operands)
    for comparison, sign in {operator.lt: "<", operator.gt: ">", operator.eq: "=="}.items():
        define(comparison, _comparing(sign), mask_type, operands)
    define(operator.neg, IRBuilder.fneg, vector_type, [vector_type])


def _comparing(sign: str) -> Intrinsic:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


_define_operators()


@intrinsic
def splat(builder: IRBuilder, number: Vector) -> Vector:
    """Put a number in every lane. The cast of the argument does the work."""
    return number


@intrinsic
def lane_numbers(builder: IRBuilder) -> Vector:
    return FLOATS([float(lane) for lane in range(LANES)])


@intrinsic
def load(builder: IRBuilder, at: Index) -> Vector:
    return builder.load(address(builder, at, FLOATS), align=4)


@intrinsic
def store(builder: IRBuilder, at: Index, value: Vector) -> None:
    builder.store(value, address(builder, at, FLOATS), align=4)


@intrinsic
def load_four(builder: IRBuilder, at: Index) -> Vector:
    """Load four floats into the first lanes, and zero the others."""
    four = builder.load(address(builder, at, FOUR_FLOATS), align=4)
    return pick_lanes(builder, four, FOUR_FLOATS(None), (min(lane, 4) for lane in range(LANES)))


@intrinsic
def store_four(builder: IRBuilder, at: Index, value: Vector) -> None:
    four = pick_lanes(builder, value, value, range(4))
    builder.store(four, address(builder, at, FOUR_FLOATS), align=4)


@intrinsic
def load_float(builder: IRBuilder, at: Index) -> Scalar:
    return builder.load(address(builder, at))


@intrinsic
def store_float(builder: IRBuilder, at: Index, value: Scalar) -> None:
    builder.store(value, address(builder, at))


@intrinsic
def load_double(builder: IRBuilder, array: Index, element: Index) -> Double:
    return builder.load(builder.gep(address(builder, array, DOUBLE), [element]))


@intrinsic
def store_double(builder: IRBuilder, array: Index, element: Index, value: Double) -> None:
    builder.store(value, builder.gep(address(builder, array, DOUBLE), [element]))


@intrinsic
def load_rescaled(builder: IRBuilder, at: Index, center: Double, scale: Double) -> Vector:
    """Compute (x − center) · scale of LANES doubles, and only then round it."""
    x = builder.load(address(builder, at, ir.VectorType(DOUBLE, LANES)), align=8)
    centred = builder.fsub(x, broadcast(builder, center))
    return builder.fptrunc(builder.fmul(centred, broadcast(builder, scale)), FLOATS)


@intrinsic
def load_index(builder: IRBuilder, array: Index, element: Index) -> Index:
    """Load an element of an array of int64."""
    return builder.load(builder.gep(address(builder, array, INT64), [element]))


@intrinsic
def store_index(builder: IRBuilder, array: Index, element: Index, value: Index) -> None:
    builder.store(value, builder.gep(address(builder, array, INT64), [element]))


@intrinsic
def prefetch(builder: IRBuilder, at: Index) -> None:
    """Start to bring data into every level of the cache, for reading."""
    line = address(builder, at, ir.IntType(8))
    call(builder, "llvm.prefetch.p0", ir.VoidType(), line, INT32(0), INT32(3), INT32(1))


@intrinsic
def fma(builder: IRBuilder, a: Vector, b: Vector, c: Vector) -> Vector:
    """Compute a·b + c."""
    return call(builder, f"llvm.fmuladd.v{LANES}f32", FLOATS, a, b, c)


@intrinsic
def sqrt(builder: IRBuilder, value: Vector) -> Vector:
    return call(builder, f"llvm.sqrt.v{LANES}f32", FLOATS, value)


@intrinsic
def floor(builder: IRBuilder, value: Vector) -> Vector:
    """Round down numbers from 0 to 2³¹."""
    return builder.sitofp(builder.fptosi(value, INTS), FLOATS)


@intrinsic
def where(builder: IRBuilder, condition: Mask, chosen: Vector, otherwise: Vector) -> Vector:
    return builder.select(condition, chosen, otherwise)


@intrinsic
def maximum(builder: IRBuilder, value: Vector, least: Vector) -> Vector:
    """Raise each lane to at least `least`, and keep any NaN in `value`."""
    return builder.select(builder.fcmp_ordered(">", least, value), least, value)


@intrinsic
def minimum(builder: IRBuilder, value: Vector, ceiling: Vector) -> Vector:
    """Lower each lane to at most `ceiling`, and keep any NaN in `value`."""
    return builder.select(builder.fcmp_ordered("<", ceiling, value), ceiling, value)


@intrinsic
def sum_lanes(builder: IRBuilder, value: Vector) -> Scalar:
    for level in range(LANES.bit_length() - 1):
        partners = [lane ^ (1 << level) for lane in range(LANES)]
        value = builder.fadd(value, pick_lanes(builder, value, value, partners))
    return builder.extract_element(value, INT32(0))


def _each(number: int) -> Value:
    return INTS([number] * LANES)


@intrinsic
def power_of_two(builder: IRBuilder, shifted: Vector) -> Vector:
    """Compute 2ⁿ, given n + ROUNDER."""
    biased = builder.add(builder.bitcast(shifted, INTS), _each(EXPONENT_BIAS))
    return builder.bitcast(builder.shl(biased, _each(MANTISSA_BITS)), FLOATS)


@intrinsic
def exponent(builder: IRBuilder, value: Vector) -> Vector:
    """Compute ⌊log₂ value⌋."""
    biased = builder.lshr(builder.bitcast(value, INTS), _each(MANTISSA_BITS))
    return builder.sitofp(builder.sub(biased, _each(EXPONENT_BIAS)), FLOATS)


@intrinsic
def uniform(builder: IRBuilder, counter: Index) -> Vector:
    """Hash `counter + lane` into [0, 1), so that there is no generator state to carry."""
    bits = builder.add(broadcast(builder, builder.trunc(counter, INT32)), INTS(list(range(LANES))))
    for multiplier in (0x21F0AAAD, 0x735A2D97):
        bits = builder.xor(bits, builder.lshr(bits, _each(15)))
        bits = builder.mul(bits, _each(multiplier))
    top_24_bits = builder.sitofp(builder.lshr(bits, _each(8)), FLOATS)
    return builder.fmul(top_24_bits, FLOATS([2.0**-24] * LANES))


@intrinsic
def no_unrolling(builder: IRBuilder) -> None:
    """Stop LLVM from unrolling this kernel's loops. They are short, so that only costs time."""
    builder.function.attributes.add("optsize")


def _control_register(builder: IRBuilder, instruction: str, value: Value) -> Value:
    slot = cgutils.alloca_once_value(builder, builder.trunc(value, INT32))
    if X86:  # other processors handle denormals at full speed
        operand = builder.bitcast(slot, cgutils.voidptr_t)
        call(builder, f"llvm.x86.sse.{instruction}", ir.VoidType(), operand)
    return builder.zext(builder.load(slot), INT64)


@intrinsic
def flush_denormals(builder: IRBuilder) -> Index:
    """Treat denormals as zero, and return the mode to restore.

    They are slow, and the moments of dead units decay into them.
    """
    mode = _control_register(builder, "stmxcsr", INT64(0))
    _control_register(builder, "ldmxcsr", builder.or_(mode, INT64(DENORMALS_AS_ZERO)))
    return mode


@intrinsic
def restore_denormals(builder: IRBuilder, mode: Index) -> None:
    _control_register(builder, "ldmxcsr", mode)
