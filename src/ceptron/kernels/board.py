"""How threads share the parts of one stage of a step, without returning to Python.

The leader posts tickets, and whoever is free takes one. It waits only for parts that were taken, so
an assistant that starts late or never costs nothing. The board is three counters, each in a cache
line of its own.
"""

import ctypes
import sys
from typing import Any

from llvmlite import ir
from numba import types

from ceptron.kernels.compiler import kernel
from ceptron.kernels.layout import LINE, Record
from ceptron.kernels.vectors import index, pointer, primitive, type_index, type_int

TICKETS, FINISHED, DISMISSED = range(0, 3 * LINE, LINE)
BOARD_SIZE = 3 * LINE
# Looks at the board, some microseconds' worth, before a thread offers its core to others.
PATIENCE = 20_000

_yield = (
    ctypes.CDLL("kernel32").SwitchToThread
    if sys.platform == "win32"
    else ctypes.CDLL(None).sched_yield
)
YIELD_ADDRESS = ctypes.cast(
    _yield, ctypes.c_void_p
).value  # differs between processes, so it travels in the plan


@primitive(index, index)
def look(builder: Any, at: Any) -> Any:
    return builder.sext(
        builder.load_atomic(pointer(builder, at, type_int), "acquire", 4), type_index
    )


@primitive(types.void, index, index)
def post(builder: Any, at: Any, value: Any) -> None:
    builder.store_atomic(
        builder.trunc(value, type_int), pointer(builder, at, type_int), "release", 4
    )


@primitive(index, index, index)
def add(builder: Any, at: Any, value: Any) -> Any:
    """Returns the counter as it was."""
    before = builder.atomic_rmw(
        "add", pointer(builder, at, type_int), builder.trunc(value, type_int), "acq_rel"
    )
    return builder.sext(before, type_index)


@primitive(types.void, index)
def _call(builder: Any, address: Any) -> None:
    builder.call(builder.inttoptr(address, ir.FunctionType(type_int, []).as_pointer()), [])


@kernel
def post_parts(plan: Record) -> None:
    """Part 0 is the leader's own."""
    if plan.parts > 1:
        post(plan.board + FINISHED, 0)
        post(plan.board + TICKETS, plan.parts - 1)


@kernel
def next_part(plan: Record, finished: int, leading: bool) -> int:
    """Report a part as finished, and wait for another. −1 tells the leader that all are done, or
    dismisses another.
    """
    if finished > 0:
        add(plan.board + FINISHED, 1)
    looks = 0
    while (
        look(plan.board + FINISHED) < plan.parts - 1
        if leading
        else not look(plan.board + DISMISSED)
    ):
        if look(plan.board + TICKETS) > 0:
            part = add(plan.board + TICKETS, -1)
            if part > 0:
                return part
        looks += 1
        if looks > PATIENCE:
            _call(plan.yield_core)
    return -1
