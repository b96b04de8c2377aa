"""The two decorators of compiled functions. Each needs annotations for its arguments and result."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar, get_args, get_type_hints

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import register_jitable

from ceptron.base import integers
from ceptron.kernels.library import symbol_of

Function = TypeVar("Function", bound=Callable[..., object])

# No fastmath, so NaN survives to report divergence. No reference counts: kernels allocate nothing.
OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_PLAIN = {None: types.void, int: types.int64, float: types.float64, bool: types.boolean}


class Kernel(NamedTuple):
    function: Callable[..., object]
    signature: Any


KERNELS: list[Kernel] = []


def type_of(hint: Any) -> types.Type:
    """Give Numba's type for a number, a record of `layout`, or a named tuple of those."""
    if hint in _PLAIN:
        return _PLAIN[hint]
    if get_args(hint):
        return get_args(hint)[1]
    if issubclass(hint, tuple):
        return types.BaseTuple.from_types(list(map(type_of, get_type_hints(hint).values())), hint)
    return from_dtype(np.dtype(hint))


def kernel(function: Function) -> Function:
    """Compile a function by itself. Other kernels call it by its name, and so may Python.

    Numba would otherwise optimise all that a kernel calls over again, at each level above it.
    """
    *parameters, result = map(type_of, inspect.get_annotations(function).values())
    KERNELS.append(Kernel(function, result(*parameters)))

    class Template(ConcreteTemplate):
        key, cases = staticmethod(function), (result(*parameters),)

    @lower_builtin(function, *parameters)
    def lower(
        context: BaseContext, builder: IRBuilder, _: object, values: Sequence[Value]
    ) -> Value:
        kind = context.call_conv.get_function_type(result, parameters)
        callee = cgutils.get_or_insert_function(builder.module, kind, symbol_of(function.__name__))
        return context.call_conv.call_function(builder, callee, result, parameters, values)[1]

    infer_global(function, types.Function(Template))
    return function


def inline(function: Function) -> Function:
    """Merge a small function into its callers, so that its vectors stay in registers."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


inline(integers.ceil_div)
inline(integers.round_up)
