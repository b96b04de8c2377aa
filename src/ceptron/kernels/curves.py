"""Learned piecewise-linear curves of single inputs, looked up at a cost that does not grow with
their bins.

Such an input arrives as a position: its bin, plus how far through the bin it lies. It becomes
`units` values, each interpolated between two rows of a table. The parameters are the table's
increments, so that a step moves a whole stretch of a curve and weight decay flattens it.

The curves' record uses the fields of a layer: `weights` are the increments, `flipped` is the table,
`deltas` is its gradient, `slopes` keeps the chunk's positions, and `outputs` lists each curve's
first row.
"""

from ceptron.kernels.compiler import LANES, inline, kernel
from ceptron.kernels.layout import Record
from ceptron.kernels.vectors import (
    fma,
    keep_loops,
    lane_numbers,
    load,
    peek,
    poke,
    splat,
    store,
    where,
)


@inline
def _rows_of(curves: Record, curve: int) -> tuple[int, int]:
    return int(peek(curves.outputs + curve)), int(peek(curves.outputs + curve + 1))


@kernel
def tabulate(plan: Record, curves: Record) -> None:
    """table[k] = Σ_{j ≤ k} increment[j] − ½ Σ_j increment[j]"""
    keep_loops()
    for curve in range(plan.curves):
        first, end = _rows_of(curves, curve)
        level = splat(0.0)
        for row in range(first, end):
            level = fma(load(curves.weights + row * LANES), -0.5, level)
        for row in range(first, end):
            level += load(curves.weights + row * LANES)
            store(curves.flipped + row * LANES, level)


@kernel
def look_up(plan: Record, curves: Record, source: int, target: int, row: int) -> None:
    """Write one row's curve values. Each vector's padding is overwritten by the next."""
    keep_loops()
    count, units, table, kept = (
        plan.curves,
        curves.units,
        curves.flipped,
        curves.slopes + row * plan.curves,
    )
    for curve in range(count):
        first, end = _rows_of(curves, curve)
        position = peek(source + curve)
        position = first + (
            min(position, end - first - 1.0) if position > 0 else 0.0
        )  # also stops a NaN
        bin_ = min(int(position), end - 2)
        poke(kept + curve, position)
        low = load(table + bin_ * LANES)
        store(
            target + curve * units,
            fma(load(table + (bin_ + 1) * LANES) - low, position - bin_, low),
        )


@kernel
def add_curve_gradient(
    plan: Record, curves: Record, inputs: Record, rows: int, fresh: bool
) -> None:
    keep_loops()
    count, units, table, own = (
        plan.curves,
        curves.units,
        curves.deltas,
        lane_numbers() < curves.units,
    )
    for row in range(rows):
        kept, deltas = curves.slopes + row * count, inputs.deltas + row * inputs.stride
        for curve in range(count):
            position = peek(kept + curve)
            at, delta = table + int(position) * LANES, where(own, load(deltas + curve * units), 0.0)
            upper = delta * (
                position - int(position)
            )  # zero at a curve's last row, so its neighbour is safe
            store(at, load(at) + (delta - upper))
            store(at + LANES, load(at + LANES) + upper)

    # The transpose of `tabulate`. It also clears the table's gradient for the next chunk.
    for curve in range(count):
        first, end = _rows_of(curves, curve)
        level = splat(0.0)
        for row in range(first, end):
            level = fma(load(table + row * LANES), -0.5, level)
        for row in range(end - 1, first - 1, -1):
            level += load(table + row * LANES)
            store(table + row * LANES, 0.0)
            at = curves.weights + plan.section + row * LANES
            store(at, level if fresh else level + load(at))
