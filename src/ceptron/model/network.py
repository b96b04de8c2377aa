"""One network's weights, and its forward pass in float64 NumPy.

The forward pass is the only duplicate of the kernels. It is their oracle in the tests, and it lets a small
prediction start without loading a compiler.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ceptron.base.units import EXP_CEILING, HIDDEN_ACTIVATIONS, OUTPUT_ACTIVATIONS


def _logistic(z: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-z, 700)))


def _softmax(z: np.ndarray) -> np.ndarray:
    powers = np.exp(z - z.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers


FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda z: z,
    "relu": lambda z: np.maximum(z, 0),
    "tanh": np.tanh,
    "logistic": _logistic,
    "squareplus": lambda z: (z + np.sqrt(z * z + 0.5)) / 2,
    "silu": lambda z: z * _logistic(z),
    "softmax": _softmax,
    "exp": lambda z: np.exp(np.minimum(z, EXP_CEILING)),
}


def count_parameters(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * units for inputs, units in pairwise(sizes))


@dataclass(frozen=True, eq=False)
class Network:
    """Layer n computes activations[n](x · weights[n] + biases[n]). With one layer it is a linear model."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    activations: tuple[str, ...]

    def __post_init__(self) -> None:
        shapes = [(matrix.shape, bias.shape) for matrix, bias in zip(self.weights, self.biases, strict=True)]
        if shapes != [((inputs, units), (units,)) for inputs, units in pairwise(self.sizes)] or min(self.sizes) < 1:
            raise ValueError("the layers do not fit together")
        *hidden, output = self.activations
        if len(hidden) != len(shapes) - 1 or set(hidden) - set(HIDDEN_ACTIVATIONS) or output not in OUTPUT_ACTIVATIONS:
            raise ValueError("the activations do not fit the layers")

    @classmethod
    def zeros(cls, sizes: Sequence[int], activations: Sequence[str]) -> "Network":
        weights = tuple(np.zeros(shape, np.float32) for shape in pairwise(sizes))
        return cls(weights, tuple(np.zeros(units, np.float32) for units in sizes[1:]), tuple(activations))

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return (len(self.weights[0]), *map(len, self.biases))

    @cached_property
    def n_parameters(self) -> int:
        return count_parameters(self.sizes)

    def flat(self) -> np.ndarray:
        """For each layer, its weights by rows and then its biases."""
        return np.concatenate([part.ravel() for layer in zip(self.weights, self.biases, strict=True) for part in layer])

    def with_flat(self, flat: np.ndarray) -> "Network":
        ends = np.cumsum([(inputs + 1) * units for inputs, units in pairwise(self.sizes)])
        layers = [part.reshape(-1, units) for part, units in zip(np.split(flat, ends), self.sizes[1:], strict=False)]
        return replace(self, weights=tuple(part[:-1] for part in layers), biases=tuple(part[-1] for part in layers))

    def forward(self, x: np.ndarray, layer: int = -1) -> np.ndarray:
        """A hidden layer's outputs, or the last layer's scores before its activation."""
        x, last = np.asarray(x, float), len(self.weights) - 1
        for n in range(layer % (last + 1) + 1):
            x = x @ self.weights[n] + self.biases[n]
            if n < last:
                x = FUNCTIONS[self.activations[n]](x)
        return x
