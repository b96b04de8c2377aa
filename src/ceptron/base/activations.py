"""The activations by name, in float64 NumPy. A name's position is its code in the kernels."""

from collections.abc import Callable
from typing import Literal

import numpy as np

Activation = Literal["identity", "relu", "tanh", "logistic", "squareplus", "silu", "softmax", "exp"]
HIDDEN_ACTIVATIONS: tuple[Activation, ...] = (
    "relu",
    "tanh",
    "logistic",
    "identity",
    "squareplus",
    "silu",
)
OUTPUT_ACTIVATIONS: tuple[Activation, ...] = ("softmax", "logistic", "tanh", "exp", "identity")

# The exponential output stops rising here, so that its squared error still fits in float32.
EXP_CEILING = 30.0
SLAB = 4096  # rows of a softmax that stay in the cache


def _logistic(z: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-z, 700)))


def _softmax(z: np.ndarray) -> np.ndarray:
    if len(z) > 2 * SLAB:
        return np.concatenate(
            [_softmax(z[first : first + SLAB]) for first in range(0, len(z), SLAB)]
        )
    powers = z.T.copy()  # NumPy is slow along short rows
    powers -= np.maximum.reduce(powers)
    np.exp(powers, out=powers)
    powers /= np.add.reduce(powers)
    return np.ascontiguousarray(powers.T)


ACTIVATIONS: dict[Activation, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda z: z,
    "relu": lambda z: np.maximum(z, 0.0),
    "tanh": np.tanh,
    "logistic": _logistic,
    "squareplus": lambda z: np.maximum(z, 0) + 0.25 / (np.abs(z) + np.sqrt(z * z + 0.5)),
    "silu": lambda z: z * _logistic(z),
    "softmax": _softmax,
    "exp": lambda z: np.exp(np.minimum(z, EXP_CEILING)),
}
