"""The edge of Numba: a type for one vector register, and a way to write operations in LLVM IR."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, get_args

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.imputils import lower_builtin, lower_cast
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import models, register_model

from ceptron.kernels.processor import LANES

FLOAT = ir.FloatType()
DOUBLE = ir.DoubleType()
INT32 = ir.IntType(32)
INT64 = ir.IntType(64)
FLOATS = ir.VectorType(FLOAT, LANES)
FOUR_FLOATS = ir.VectorType(FLOAT, 4)
INTS = ir.VectorType(INT32, LANES)


class _Register(types.Type):
    def __init__(self, name: str, element: ir.Type) -> None:
        super().__init__(f"{name}x{LANES}")
        self.element = element


@register_model(_Register)
class _RegisterModel(models.PrimitiveModel):
    def __init__(self, manager: object, register: _Register) -> None:
        super().__init__(manager, register, ir.VectorType(register.element, LANES))


vector_type = _Register("float32", FLOAT)
mask_type = _Register("bool", ir.IntType(1))

# Each of these is an LLVM value inside an intrinsic, and has its Numba type inside a kernel.
Vector = Annotated[Value, vector_type]
Mask = Annotated[Value, mask_type]
Index = Annotated[Value, types.int64]  # a count or a `layout.Pointer`
Scalar = Annotated[Value, types.float32]
Double = Annotated[Value, types.float64]

Intrinsic = Callable[..., Any]  # it takes a builder from Python and none from a kernel


def define(
    name: Intrinsic, emit: Intrinsic, result: types.Type, parameters: Sequence[types.Type]
) -> None:
    """Compile a kernel's `name(*values)` as `emit(builder, *values)`."""

    class Template(AbstractTemplate):
        key = staticmethod(name)

        def generic(self, arguments: Sequence[types.Type], keywords: object) -> object:
            # One of Python's operators keeps its meaning for plain numbers.
            return result(*parameters) if name is emit or vector_type in arguments else None

    @lower_builtin(name, *parameters)
    def lower(
        context: BaseContext, builder: IRBuilder, signature: object, values: Sequence[Value]
    ) -> Value:
        value = emit(builder, *values)
        return context.get_dummy_value() if result is types.void else value

    infer_global(name, types.Function(Template))


def intrinsic(emit: Intrinsic) -> Intrinsic:
    """Let kernels call `emit` without its first argument, the builder.

    The annotations give the Numba types of the other arguments and of the result.
    """
    _, *parameters, result = (
        get_args(hint)[1] if get_args(hint) else types.void
        for hint in inspect.get_annotations(emit).values()
    )
    define(emit, emit, result, parameters)
    return emit


def call(builder: IRBuilder, name: str, result: ir.Type, *values: Value) -> Value:
    """Call one of LLVM's own functions."""
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def address(builder: IRBuilder, at: Index, pointee: ir.Type = FLOAT) -> Value:
    """Make LLVM's pointer from one of ours, which counts in floats."""
    return builder.inttoptr(builder.shl(at, INT64(2)), pointee.as_pointer())


def broadcast(builder: IRBuilder, value: Value) -> Value:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, INT32(0))
    return builder.shuffle_vector(first, first, INTS(None))


def pick_lanes(builder: IRBuilder, a: Vector, b: Vector, lanes: Iterable[int]) -> Value:
    """Make a vector of these lanes, where those of `b` are numbered from LANES."""
    numbers = list(lanes)
    return builder.shuffle_vector(a, b, ir.VectorType(INT32, len(numbers))(numbers))


def interleave(builder: IRBuilder, a: Vector, b: Vector) -> tuple[Vector, Vector]:
    """Make (a₀ b₀ a₁ b₁) and (a₂ b₂ a₃ b₃) in each group of four lanes, as every processor can."""
    low = [lane // 4 * 4 + lane % 4 // 2 + lane % 2 * LANES for lane in range(LANES)]
    high = [lane + 2 for lane in low]
    return pick_lanes(builder, a, b, low), pick_lanes(builder, a, b, high)


@lower_cast(types.Number, _Register)
def _number_to_vector(
    context: BaseContext, builder: IRBuilder, source: types.Type, target: types.Type, value: Value
) -> Vector:
    """Let a number stand wherever a vector is wanted."""
    return broadcast(builder, context.cast(builder, value, source, types.float32))
