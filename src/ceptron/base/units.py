"""A network's parts by name, and their count. A name's position is its code in the kernels."""

from collections.abc import Sequence
from itertools import pairwise

ACTIVATIONS = ("identity", "relu", "tanh", "logistic", "squareplus", "silu", "softmax", "exp")
HIDDEN_ACTIVATIONS = ("relu", "tanh", "logistic", "identity", "squareplus", "silu")
OUTPUT_ACTIVATIONS = ("softmax", "logistic", "tanh", "exp", "identity")

# Each loss with the outputs that it is defined on.
LOSSES = {
    "log_loss": ("softmax", "logistic", "tanh"),
    "squared_error": OUTPUT_ACTIVATIONS,
    "absolute_error": OUTPUT_ACTIVATIONS,
    "huber": OUTPUT_ACTIVATIONS,
    "poisson": ("exp",),
}

# The exponential output stops rising here, so that its squared error still fits in float32.
EXP_CEILING = 30.0


def count_parameters(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * units for inputs, units in pairwise(sizes))
