"""The forward pass of a layer with so few units that a vector of them would be mostly padding.

Such a layer keeps its weights transposed, a row for each unit, so that every vector runs along the
inputs.
"""

import numpy as np
from llvmlite.ir import IRBuilder

from ceptron.kernels.compiler import kernel
from ceptron.kernels.intrinsics import (
    FOUR_FLOATS,
    Index,
    Vector,
    address,
    interleave,
    intrinsic,
    pick_lanes,
)
from ceptron.kernels.layout import Layer, Span
from ceptron.kernels.processor import LANES
from ceptron.kernels.vectors import fma, load, maximum, no_unrolling, splat, store


@intrinsic
def _merge(builder: IRBuilder, a: Vector, b: Vector) -> Vector:
    """Compute (a₀ + a₂, b₀ + b₂, a₁ + a₃, b₁ + b₃), in each group of four lanes."""
    return builder.fadd(*interleave(builder, a, b))


@intrinsic
def _store_four(builder: IRBuilder, at: Index, biases: Index, sums: Vector, floor: Vector) -> None:
    """Store at[4] = max(biases[4] + Σ sums[groups, 4], floor)."""
    result = builder.load(address(builder, biases, FOUR_FLOATS), align=4)
    for first in range(0, LANES, 4):
        result = builder.fadd(result, pick_lanes(builder, sums, sums, range(first, first + 4)))
    result = maximum(builder, result, pick_lanes(builder, floor, floor, range(4)))
    builder.store(result, address(builder, at, FOUR_FLOATS), align=4)


@kernel
def forward_narrow(below: Layer, layer: Layer, rows: Span, rectify: bool) -> None:
    """Fill outputs[rows, units] = below.outputs[rows, inputs] · weights[units, inputs]ᵀ + biases.

    It takes two rows, a and b, by four units at a time. The padding of the weights is zero.
    """
    no_unrolling()
    inputs = below.outputs
    depth = below.width
    across = below.stride
    outputs = layer.outputs
    weights = layer.weights
    biases = layer.biases
    units = layer.units
    stride = layer.stride
    last_vector = layer.width - LANES
    zero = splat(0.0)
    floor = splat(0.0 if rectify else -np.inf)
    row = rows.first
    while row < rows.end:
        other = min(row + 1, rows.end - 1)  # an odd last row is done twice
        out_a = outputs + row * stride
        out_b = outputs + other * stride
        store(out_a + last_vector, zero)
        store(out_b + last_vector, zero)
        unit = 0
        while unit < units:
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = zero
            i = 0
            while i < depth:
                a = load(inputs + row * across + i)
                b = load(inputs + other * across + i)
                at = weights + unit * across + i
                w0, w1 = load(at), load(at + across)
                w2, w3 = load(at + 2 * across), load(at + 3 * across)
                a0, a1, a2, a3 = fma(a, w0, a0), fma(a, w1, a1), fma(a, w2, a2), fma(a, w3, a3)
                b0, b1, b2, b3 = fma(b, w0, b0), fma(b, w1, b1), fma(b, w2, b2), fma(b, w3, b3)
                i += LANES
            _store_four(out_a + unit, biases + unit, _merge(_merge(a0, a2), _merge(a1, a3)), floor)
            _store_four(out_b + unit, biases + unit, _merge(_merge(b0, b2), _merge(b1, b3)), floor)
            unit += 4
        row += 2
