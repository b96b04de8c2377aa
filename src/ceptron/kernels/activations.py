"""The activations' codes, and the hidden layers' activations with dropout.

An output layer's activation is computed together with its loss, in `losses`.
"""

from ceptron.base.activations import ACTIVATIONS
from ceptron.kernels.compiler import LANES, kernel
from ceptron.kernels.functions import exp, tanh
from ceptron.kernels.layout import Layer, Span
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

ACTIVATION_CODES = {name: code for code, name in enumerate(ACTIVATIONS)}
IDENTITY, RELU, TANH, LOGISTIC, SQUAREPLUS, SILU, SOFTMAX, EXP = ACTIVATION_CODES.values()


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
            z = load(outputs + at)
            if activation == SQUAREPLUS:  # (z + root) / 2, in a form that does not cancel
                root = sqrt(fma(z, z, 0.5))
                y = maximum(z, 0.0) + 0.25 / (maximum(z, -z) + root)
                slope = y / root
            elif activation == RELU:
                y = maximum(z, 0.0)
                slope = where(z > 0.0, 1.0, 0.0)
            elif activation == TANH:
                y = tanh(z)
                slope = fma(-y, y, 1.0)
            elif activation == LOGISTIC or activation == SILU:  # noqa: SIM109
                y = 1.0 / (1.0 + exp(-z))
                slope = y * (1.0 - y)
                if activation == SILU:
                    slope = fma(z, slope, y)
                    y = z * y
            else:
                y = z
                slope = splat(1.0)
            if dropout > 0:
                gain = where(uniform(key + at) < dropout, 0.0, survivor_gain)
                y *= gain
                slope *= gain
            store(outputs + at, y)
            store(slopes + at, slope)
