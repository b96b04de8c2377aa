"""How threads share the parts of one stage of a step, without returning to Python.

The leader posts the parts, and whoever is free takes one. It waits only for parts that were taken,
so an assistant that starts late or never costs nothing.
"""

from llvmlite import ir
from llvmlite.ir import IRBuilder

from ceptron.kernels.compiler import kernel
from ceptron.kernels.intrinsics import INT32, INT64, Index, address, intrinsic
from ceptron.kernels.layout import DISMISSED, FINISHED, WAITING, Plan

NO_PART = -1  # parts are numbered from 0
SPINS = 20_000  # some microseconds of polling, before a thread offers its core to others


@intrinsic
def _atomic_load(builder: IRBuilder, at: Index) -> Index:
    return builder.sext(builder.load_atomic(address(builder, at, INT32), "acquire", 4), INT64)


@intrinsic
def _atomic_store(builder: IRBuilder, at: Index, value: Index) -> None:
    builder.store_atomic(builder.trunc(value, INT32), address(builder, at, INT32), "release", 4)


@intrinsic
def _fetch_and_add(builder: IRBuilder, at: Index, value: Index) -> Index:
    counter = address(builder, at, INT32)
    before = builder.atomic_rmw("add", counter, builder.trunc(value, INT32), "acq_rel")
    return builder.sext(before, INT64)


@intrinsic
def _call_address(builder: IRBuilder, function: Index) -> None:
    builder.call(builder.inttoptr(function, ir.FunctionType(INT32, []).as_pointer()), [])


@kernel
def post_parts(plan: Plan) -> None:
    """Offer every part but 0, which is the leader's own."""
    if plan.parts > 1:
        _atomic_store(plan.queue + FINISHED, 0)
        _atomic_store(plan.queue + WAITING, plan.parts - 1)


@kernel
def next_part(plan: Plan, finished: int, leading: bool) -> int:
    """Report a part as finished, and wait for another.

    The leader gets NO_PART once all the parts are finished, and an assistant once it is dismissed.
    """
    if finished > 0:
        _fetch_and_add(plan.queue + FINISHED, 1)
    spins = 0
    while True:
        if leading:
            over = _atomic_load(plan.queue + FINISHED) >= plan.parts - 1
        else:
            over = _atomic_load(plan.queue + DISMISSED) != 0
        if over:
            return NO_PART
        if _atomic_load(plan.queue + WAITING) > 0:
            part = _fetch_and_add(plan.queue + WAITING, -1)
            if part > 0:
                return part
        spins += 1
        if spins > SPINS:
            _call_address(plan.yield_core)
