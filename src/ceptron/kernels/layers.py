"""One layer's forward and backward pass.

A span is (first, end): rows of the chunk, or rows of the weights.

The three products of a layer are returned as the arguments of `product`.
"""

from ceptron.kernels.compiler import LANES, inline, kernel
from ceptron.kernels.functions import exp, tanh
from ceptron.kernels.layout import LOGISTIC, RELU, SILU, SQUAREPLUS, TANH, Record, Span
from ceptron.kernels.products import GATE, KEEP, RECTIFY, Matrix, Product, transpose
from ceptron.kernels.vectors import (
    at_least,
    fma,
    keep_loops,
    load,
    noise,
    peek,
    poke,
    splat,
    sqrt,
    store,
    where,
)


@kernel
def activate(layer: Record, rows: Span, dropout: float, key: int) -> None:
    """Turn scores into outputs in place, and keep the slopes for the backward pass."""
    keep_loops()
    kind, outputs, slopes, stride, width = (
        layer.activation,
        layer.outputs,
        layer.slopes,
        layer.stride,
        layer.width,
    )
    survivor = splat(1 / (1 - dropout))
    for row in range(*rows):
        for at in range(row * stride, row * stride + width, LANES):
            z = load(outputs + at)
            if kind == SQUAREPLUS:
                root = sqrt(fma(z, z, 0.5))
                y = at_least(z, 0.0) + 0.25 / (
                    at_least(z, -z) + root
                )  # (z + root) / 2, which would cancel
                slope = y / root
            elif kind == RELU:
                y, slope = at_least(z, 0.0), where(z > 0.0, 1.0, 0.0)
            elif kind == TANH:
                y = tanh(z)
                slope = fma(-y, y, 1.0)
            elif kind == LOGISTIC or kind == SILU:  # noqa: SIM109
                y = 1.0 / (1.0 + exp(-z))
                slope = y * (1.0 - y)
                if kind == SILU:
                    y, slope = z * y, fma(z, slope, y)
            else:
                y, slope = z, splat(1.0)
            if dropout > 0:
                keep = where(noise(key + at) < dropout, 0.0, survivor)
                y, slope = y * keep, slope * keep
            store(outputs + at, y)
            store(slopes + at, slope)


@inline
def forward(below: Record, layer: Record, rows: Span, rectify: bool) -> Product:
    """outputs[rows, units] = below.outputs[rows, inputs] · weights[inputs, units] + biases"""
    first, end = rows
    return (
        Matrix(layer.outputs + first * layer.stride, layer.stride, 1),
        Matrix(below.outputs + first * below.stride, below.stride, 1),
        Matrix(layer.weights, layer.stride, 1),
        Matrix(layer.biases, 0, 1),
        (end - first, below.units, layer.width),
        RECTIFY if rectify else KEEP,
        0,
    )


@kernel
def flip(below: Record, layer: Record, inputs: Span) -> None:
    keep_loops()
    for i in range(inputs[0], 0 if layer.narrow else min(inputs[1], below.reached), LANES):
        for j in range(0, layer.width, LANES):
            source, target = (
                layer.weights + i * layer.stride + j,
                layer.flipped + j * below.stride + i,
            )
            transpose(source, layer.stride, target, below.stride)


@inline
def backward(below: Record, layer: Record, rows: Span, zeros: int, finish: int) -> Product:
    """below.deltas[rows, inputs] = deltas[rows, units] · weightsᵀ[units, inputs] ⊙ below.slopes

    The padding of the weights is zero, so padded units get no delta and their weights stay zero.
    """
    first, end = rows
    return (
        Matrix(below.deltas + first * below.stride, below.stride, 1),
        Matrix(layer.deltas + first * layer.stride, layer.stride, 1),
        Matrix(layer.flipped, below.stride, 1),
        Matrix(zeros, 0, 1),
        (end - first, layer.units, below.reached),
        finish,
        (below.outputs if finish == GATE else below.slopes) + first * below.stride,
    )


@inline
def gradient_sum(
    plan: Record, below: Record, layer: Record, inputs: Span, rows: int, fresh: bool
) -> Product:
    """gradient[inputs, units] += below.outputsᵀ[inputs, rows] · deltas[rows, units], from zero if
    `fresh`.
    """
    first, end = inputs
    if layer.narrow:  # the same, transposed
        out, width = (
            Matrix(layer.weights + plan.section + first, below.stride, 1),
            end - first + (first - end) % LANES,
        )
        left, right = (
            Matrix(layer.deltas, 1, layer.stride),
            Matrix(below.outputs + first, below.stride, 1),
        )
        shape = layer.units, rows, width
    else:
        out = Matrix(layer.weights + plan.section + first * layer.stride, layer.stride, 1)
        left, right = (
            Matrix(below.outputs + first, 1, below.stride),
            Matrix(layer.deltas, layer.stride, 1),
        )
        shape = end - first, rows, layer.width
    return out, left, right, Matrix(plan.zeros, 0, 1) if fresh else out, shape, KEEP, 0


@kernel
def add_bias_gradient(plan: Record, layer: Record, rows: int, fresh: bool) -> None:
    keep_loops()
    sums, deltas, stride = layer.biases + plan.section, layer.deltas, layer.stride
    for j in range(0, layer.width, LANES):
        a, b, c, d = (
            load(plan.zeros if fresh else sums + j),
            splat(0.0),
            splat(0.0),
            splat(0.0),
        )  # hides the latency
        for fours in range(rows // 4):
            at = deltas + 4 * fours * stride + j
            a, b, c, d = (
                a + load(at),
                b + load(at + stride),
                c + load(at + 2 * stride),
                d + load(at + 3 * stride),
            )
        for row in range(rows - rows % 4, rows):
            a += load(deltas + row * stride + j)
        store(sums + j, (a + b) + (c + d))


@kernel
def write_row_gradient(below: Record, layer: Record, row: int, at: int) -> int:
    """Write one row's unpadded gradient, [inputs, 1]ᵀ · deltas, from position `at`.

    Returns the position after it.
    """
    keep_loops()
    deltas, units = layer.deltas + row * layer.stride, layer.units
    whole = units - units % LANES
    for i in range(below.units + 1):
        signal = peek(below.outputs + row * below.stride + i) if i < below.units else 1.0
        for j in range(0, whole, LANES):
            store(at + j, load(deltas + j) * signal)
        for j in range(whole, units):
            poke(at + j, peek(deltas + j) * signal)
        at += units
    return at
