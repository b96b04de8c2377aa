"""One network's weights, and its forward pass in float64 NumPy.

The forward pass is the only duplicate of the kernels. It is their oracle in the tests, and it lets
a small prediction start without loading a compiler.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.units import EXP_CEILING, HIDDEN_ACTIVATIONS, OUTPUT_ACTIVATIONS, count_parameters
from ceptron.kernels.optimiser import CURVE_UNITS

SLAB = 4096  # rows that stay in the cache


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


FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda z: z,
    "relu": lambda z: np.maximum(z, 0.0),
    "tanh": np.tanh,
    "logistic": _logistic,
    "squareplus": lambda z: np.maximum(z, 0) + 0.25 / (np.abs(z) + np.sqrt(z * z + 0.5)),
    "silu": lambda z: z * _logistic(z),
    "softmax": _softmax,
    "exp": lambda z: np.exp(np.minimum(z, EXP_CEILING)),
}


@dataclass(frozen=True, eq=False)
class Curves:
    """Learned piecewise-linear functions of a network's first inputs, `units` of them for each.

    Input j is a position from 0 to knots[j] − 1, and is interpolated between two of its rows in
    `table`.
    """

    knots: tuple[int, ...]
    increments: np.ndarray  # Σ knots x units

    def __post_init__(self) -> None:
        if (
            min(self.knots) < 2
            or len(self.increments) != sum(self.knots)
            or not 0 < self.units <= CURVE_UNITS
        ):
            raise ValueError("the curves do not fit their knots")

    @property
    def units(self) -> int:
        return self.increments.shape[1]

    @cached_property
    def first_rows(self) -> np.ndarray:
        return np.cumsum([0, *self.knots[:-1]])

    @cached_property
    def table(self) -> np.ndarray:
        parts = np.split(self.increments.astype(float), self.first_rows[1:])
        return np.concatenate([part.cumsum(axis=0) - part.sum(axis=0) / 2 for part in parts])

    def __call__(self, x: np.ndarray) -> np.ndarray:
        positions, rest = x[:, : len(self.knots)], x[:, len(self.knots) :]
        bins = np.minimum(positions.astype(np.int64), np.subtract(self.knots, 2))
        low, high = self.table[self.first_rows + bins], self.table[self.first_rows + bins + 1]
        values = low + (positions - bins)[..., None] * (high - low)
        return np.concatenate([values.reshape(len(x), len(self.knots) * self.units), rest], axis=1)


@dataclass(frozen=True, eq=False)
class Network:
    """Layer n computes activations[n](x · weights[n] + biases[n]).

    With one layer it is a linear model.
    """

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    activations: tuple[str, ...]
    curves: Curves | None = None  # applied before the first layer

    def __post_init__(self) -> None:
        shapes = [
            (matrix.shape, bias.shape)
            for matrix, bias in zip(self.weights, self.biases, strict=True)
        ]
        if (
            shapes != [((inputs, units), (units,)) for inputs, units in pairwise(self.sizes)]
            or min(self.sizes) < 1
        ):
            raise ValueError("the layers do not fit together")
        *hidden, output = self.activations
        if (
            len(hidden) != len(shapes) - 1
            or set(hidden) - set(HIDDEN_ACTIVATIONS)
            or output not in OUTPUT_ACTIVATIONS
        ):
            raise ValueError("the activations do not fit the layers")

    @classmethod
    def zeros(cls, sizes: Sequence[int], activations: Sequence[str]) -> "Network":
        weights = tuple(np.zeros(shape, np.float32) for shape in pairwise(sizes))
        return cls(
            weights, tuple(np.zeros(units, np.float32) for units in sizes[1:]), tuple(activations)
        )

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return (len(self.weights[0]), *map(len, self.biases))

    @cached_property
    def n_parameters(self) -> int:
        return count_parameters(self.sizes) + (self.curves.increments.size if self.curves else 0)

    @property
    def n_inputs(self) -> int:
        return self.sizes[0] - (
            len(self.curves.knots) * (self.curves.units - 1) if self.curves else 0
        )

    @cached_property
    def _layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """In float64, since converting the weights would be most of the time of one row's
        prediction.
        """
        return [
            (w.astype(float), b.astype(float))
            for w, b in zip(self.weights, self.biases, strict=True)
        ]

    def lent(self) -> "Network":
        """For a user who may edit the weights in place: from now on they are read afresh for each
        prediction.
        """
        vars(self)["_layers"] = list(zip(self.weights, self.biases, strict=True))
        return self

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def flat(self) -> np.ndarray:
        """For each layer, its weights by rows and then its biases; last, the curves' increments."""
        parts = [part for layer in zip(self.weights, self.biases, strict=True) for part in layer]
        return np.concatenate(
            [part.ravel() for part in (*parts, *([self.curves.increments] if self.curves else []))]
        )

    def penalised(self) -> np.ndarray:
        """1 for each weight and 0 for each bias, in the flat order."""
        return np.concatenate([np.repeat([1.0, 0.0], [w.size, w.shape[1]]) for w in self.weights])

    def with_flat(self, flat: np.ndarray) -> "Network":
        *parts, rest = np.split(
            flat, np.cumsum([(inputs + 1) * units for inputs, units in pairwise(self.sizes)])
        )
        layers = [
            part.reshape(-1, units) for part, units in zip(parts, self.sizes[1:], strict=True)
        ]
        curves = self.curves and replace(
            self.curves, increments=rest.reshape(self.curves.increments.shape)
        )
        return Network(
            tuple(one[:-1] for one in layers),
            tuple(one[-1] for one in layers),
            self.activations,
            curves,
        )

    def forward(self, x: np.ndarray, layer: int = -1) -> np.ndarray:
        """A hidden layer's outputs, or the last layer's scores before its activation."""
        x, last = np.asarray(x, float), len(self.weights) - 1
        x = self.curves(x) if self.curves else x
        for n, (weights, biases) in enumerate(self._layers[: layer % (last + 1) + 1]):
            x = x.dot(weights)
            x += biases
            if n < last:
                x = FUNCTIONS[self.activations[n]](x)
        return x
