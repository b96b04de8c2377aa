"""How a kernel reaches the records that lie in a row at some address."""

import ctypes
from typing import Annotated

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value

from ceptron.kernels.compiler import type_of
from ceptron.kernels.intrinsics import INT64, Index, Intrinsic, intrinsic
from ceptron.kernels.layout import Layer, Operation


def _finder(kind: type[ctypes.Structure]) -> Intrinsic:
    size = ctypes.sizeof(kind)

    def find(builder: IRBuilder, first: Index, number: Index) -> Value:
        at = builder.add(first, builder.mul(number, INT64(size)))
        return builder.inttoptr(at, ir.ArrayType(ir.IntType(8), size).as_pointer())

    find.__annotations__["return"] = Annotated[Value, type_of(kind)]
    return intrinsic(find)


layer_at = _finder(Layer)
operation_at = _finder(Operation)
