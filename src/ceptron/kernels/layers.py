"""One layer's forward and backward pass over a chunk of rows."""

from ceptron.kernels.compiler import LANES, kernel
from ceptron.kernels.functions import exp, tanh
from ceptron.kernels.layout import LOGISTIC, RELU, SILU, SQUAREPLUS, TANH, Record
from ceptron.kernels.products import GATE, KEEP, RECTIFY, Matrix, product, transpose
from ceptron.kernels.vectors import at_least, fma, load, noise, peek, poke, splat, sqrt, store, where


@kernel
def activate(layer: Record, rows: int, dropout: float, key: int) -> None:
    """Turn scores into outputs in place, and keep the slopes for the backward pass."""
    kind, outputs, slopes, stride, width = layer.activation, layer.outputs, layer.slopes, layer.stride, layer.width
    survivor = splat(1 / (1 - dropout))
    for row in range(rows):
        for at in range(row * stride, row * stride + width, LANES):
            z = load(outputs + at)
            if kind == SQUAREPLUS:
                root = sqrt(fma(z, z, 0.5))
                y = at_least(z, 0.0) + 0.25 / (at_least(z, -z) + root)  # (z + root) / 2, which would cancel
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


@kernel
def forward(below: Record, layer: Record, rows: int, rectify: bool) -> None:
    """outputs[rows, units] = below.outputs[rows, inputs] · weights[inputs, units] + biases"""
    product(
        Matrix(layer.outputs, layer.stride, 1),
        Matrix(below.outputs, below.stride, 1),
        Matrix(layer.weights, layer.stride, 1),
        Matrix(layer.biases, 0, 1),
        (rows, below.units, layer.width),
        RECTIFY if rectify else KEEP,
        0,
    )


@kernel
def flip(below: Record, layer: Record, width: int) -> None:
    for i in range(0, width, LANES):
        for j in range(0, layer.width, LANES):
            source, target = layer.weights + i * layer.stride + j, layer.flipped + j * below.stride + i
            transpose(source, layer.stride, target, below.stride)


@kernel
def backward(below: Record, layer: Record, rows: int, width: int, zeros: int, finish: int) -> None:
    """below.deltas[rows, inputs] = deltas[rows, units] · weightsᵀ[units, inputs] ⊙ below.slopes

    The padding of the weights is zero, so padded units get no delta and their weights stay zero.
    """
    product(
        Matrix(below.deltas, below.stride, 1),
        Matrix(layer.deltas, layer.stride, 1),
        Matrix(layer.flipped, below.stride, 1),
        Matrix(zeros, 0, 1),
        (rows, layer.units, width),
        finish,
        below.outputs if finish == GATE else below.slopes,
    )


@kernel
def add_gradient(plan: Record, below: Record, layer: Record, rows: int, fresh: bool) -> None:
    """gradient[inputs, units] += below.outputsᵀ[inputs, rows] · deltas[rows, units], from zero if `fresh`."""
    gradient = Matrix(layer.weights + plan.section, layer.stride, 1)
    product(
        gradient,
        Matrix(below.outputs, 1, below.stride),
        Matrix(layer.deltas, layer.stride, 1),
        Matrix(plan.zeros, 0, 1) if fresh else gradient,
        (below.units, rows, layer.width),
        KEEP,
        0,
    )
    sums, deltas, stride = layer.biases + plan.section, layer.deltas, layer.stride
    for j in range(0, layer.width, LANES):
        even, odd = load(plan.zeros if fresh else sums + j), splat(0.0)  # two sums hide the adder's latency
        for row in range(1, rows, 2):
            even += load(deltas + (row - 1) * stride + j)
            odd += load(deltas + row * stride + j)
        if rows % 2:
            even += load(deltas + (rows - 1) * stride + j)
        store(sums + j, even + odd)


@kernel
def write_row_gradient(below: Record, layer: Record, row: int, at: int) -> int:
    """Write one row's unpadded gradient, [inputs, 1]ᵀ · deltas, from position `at`. Returns the position after it."""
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
