"""The activations' codes, and the hidden layers' activations with dropout.

An output layer's activation is computed together with its loss, in `losses`.
"""

from ceptron.kernels.compiler import inline, kernel
from ceptron.kernels.functions import logistic, tanh
from ceptron.kernels.intrinsics import Vector
from ceptron.kernels.layout import ACTIVATION_CODES, Layer, Span
from ceptron.kernels.processor import LANES
from ceptron.kernels.vectors import (
    fma,
    load,
    maximum,
    no_unrolling,
    splat,
    sqrt,
    store,
    uniform,
    where,
)

IDENTITY, RELU, TANH, LOGISTIC, SQUAREPLUS, SILU, SOFTMAX, EXP = ACTIVATION_CODES.values()


@inline
def activated(activation: int, z: Vector) -> tuple[Vector, Vector]:
    """Give a hidden unit's output y, and its slope dy/dz."""
    if activation == SILU or activation == LOGISTIC:  # noqa: SIM109
        y = logistic(z)
        slope = fma(-y, y, y)
        if activation == SILU:
            return z * y, fma(z, slope, y)
        return y, slope
    if activation == RELU:
        return maximum(z, 0.0), where(z > 0.0, 1.0, 0.0)
    if activation == SQUAREPLUS:  # (z + root) / 2, in a form that does not cancel
        root = sqrt(fma(z, z, 0.5))
        y = maximum(z, 0.0) + 0.25 / (maximum(z, -z) + root)
        return y, y / root
    if activation == TANH:
        y = tanh(z)
        return y, fma(-y, y, 1.0)
    return z, splat(1.0)


@kernel
def activate(layer: Layer, rows: Span, dropout: float, key: int) -> None:
    """Turn logits z into outputs y in place, and keep the slopes dy/dz for the backward pass."""
    no_unrolling()
    activation = layer.activation
    outputs = layer.outputs
    slopes = layer.slopes
    stride = layer.stride
    width = layer.width
    survivor_gain = splat(1 / (1 - dropout))
    for row in range(*rows):
        for at in range(row * stride, row * stride + width, LANES):
            y, slope = activated(activation, load(outputs + at))
            if dropout > 0:
                gain = where(uniform(key + at) < dropout, 0.0, survivor_gain)
                y *= gain
                slope *= gain
            store(outputs + at, y)
            store(slopes + at, slope)
