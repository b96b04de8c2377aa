"""The forward pass of a layer with so few units that a vector of them would be mostly padding.

Such a layer keeps its weights transposed, a row for each unit, so that every vector runs along the
inputs.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from ceptron.kernels.compiler import LANES, kernel
from ceptron.kernels.layout import Record, Span
from ceptron.kernels.vectors import (
    at_least,
    fma,
    index,
    keep_loops,
    load,
    pointer,
    primitive,
    shuffle,
    splat,
    store,
    type_float,
    type_int,
    vector,
)

FOUR = ir.VectorType(type_float, 4)


@primitive(types.void, index, index, vector, types.UniTuple(vector, 4))
def _store_sums(builder: Any, at: Any, biases: Any, floor: Any, sums: Any) -> None:
    """Four floats: each the sum of one vector's lanes and a bias, and at least the floor."""

    def merged(a: Any, b: Any) -> Any:
        low = [lane // 4 * 4 + lane % 4 // 2 + lane % 2 * LANES for lane in range(LANES)]
        return builder.fadd(
            shuffle(builder, a, b, low), shuffle(builder, a, b, (lane + 2 for lane in low))
        )

    def four(whole: Any, first: int) -> Any:
        return builder.shuffle_vector(
            whole, whole, ir.VectorType(type_int, 4)(list(range(first, first + 4)))
        )

    a, b, c, d = (builder.extract_value(sums, at) for at in range(4))
    parts, result = (
        merged(merged(a, c), merged(b, d)),
        builder.load(pointer(builder, biases, FOUR), align=4),
    )
    for first in range(0, LANES, 4):
        result = builder.fadd(result, four(parts, first))
    builder.store(at_least(builder, result, four(floor, 0)), pointer(builder, at, FOUR), align=4)


@kernel
def forward_narrow(below: Record, layer: Record, rows: Span, rectify: bool) -> None:
    """Two rows by four units at a time. The padding of the weights is zero."""
    keep_loops()
    row, end = rows
    inputs, outputs, weights, biases = below.outputs, layer.outputs, layer.weights, layer.biases
    depth, across, units, stride, last = (
        below.width,
        below.stride,
        layer.units,
        layer.stride,
        layer.width - LANES,
    )
    zero, floor = splat(0.0), splat(0.0 if rectify else -np.inf)
    while row < end:
        other = min(row + 1, end - 1)
        store(outputs + row * stride + last, zero)
        store(outputs + other * stride + last, zero)
        unit = 0
        while unit < units:
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = zero
            first, second, own, i = (
                inputs + row * across,
                inputs + other * across,
                weights + unit * across,
                0,
            )
            while i < depth:
                a, b = load(first + i), load(second + i)
                w0, w1, w2, w3 = (
                    load(own + i),
                    load(own + across + i),
                    load(own + 2 * across + i),
                    load(own + 3 * across + i),
                )
                a0, a1, a2, a3 = fma(a, w0, a0), fma(a, w1, a1), fma(a, w2, a2), fma(a, w3, a3)
                b0, b1, b2, b3 = fma(b, w0, b0), fma(b, w1, b1), fma(b, w2, b2), fma(b, w3, b3)
                i += LANES
            _store_sums(outputs + row * stride + unit, biases + unit, floor, (a0, a1, a2, a3))
            _store_sums(outputs + other * stride + unit, biases + unit, floor, (b0, b1, b2, b3))
            unit += 4
        row += 2
