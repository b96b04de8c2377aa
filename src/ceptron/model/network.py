"""One network's weights, and its forward pass in float64 NumPy.

The forward pass is the only duplicate of the kernels. It is their oracle in the tests, and it lets
a small prediction start without loading a compiler.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise

import numpy as np

from ceptron.base.activations import ACTIVATIONS, HIDDEN_ACTIVATIONS, OUTPUT_ACTIVATIONS, Activation
from ceptron.base.caching import cached_property
from ceptron.base.limits import count_parameters
from ceptron.base.rounding import rounded
from ceptron.kernels.optimiser import EMBEDDING_UNITS


@dataclass(frozen=True, eq=False)
class Embedding:
    """Learned piecewise-linear functions of a network's first inputs, `units` of them for each.

    Input j is a position among its edge_counts[j] bin edges, and is interpolated between two rows
    of its table. See Gorishniy, Rubachev and Babenko (2022), "On Embeddings for Numerical Features
    in Tabular Deep Learning".
    """

    edge_counts: tuple[int, ...]
    increments: np.ndarray  # Σ edge_counts x units

    def __post_init__(self) -> None:
        fits = min(self.edge_counts) >= 2 and len(self.increments) == sum(self.edge_counts)
        if not fits or not 0 < self.units <= EMBEDDING_UNITS:
            raise ValueError("the embedding does not fit its bin edges")

    @property
    def units(self) -> int:
        return self.increments.shape[1]

    @cached_property
    def _first_rows(self) -> np.ndarray:
        return np.cumsum([0, *self.edge_counts[:-1]])

    @property
    def tables(self) -> tuple[np.ndarray, ...]:
        """The table of each input: its edges x the functions' values there."""
        return tuple(np.split(self.table, self._first_rows[1:]))

    @cached_property
    def table(self) -> np.ndarray:
        """The tables end to end."""
        increments = self.increments.astype(float)
        totals = np.add.reduceat(increments, self._first_rows)
        levels = totals.cumsum(axis=0) - totals / 2
        return increments.cumsum(axis=0) - levels.repeat(self.edge_counts, axis=0)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        count = len(self.edge_counts)
        positions = x[:, :count]
        bins = np.minimum(positions.astype(np.int64), np.subtract(self.edge_counts, 2))
        rows = self._first_rows + bins
        values = self.table.take(rows, axis=0)
        values += (positions - bins)[..., None] * self.increments.take(rows + 1, axis=0)
        return np.concatenate([values.reshape(len(x), count * self.units), x[:, count:]], axis=1)


@dataclass(frozen=True, eq=False)
class Network:
    """Layer n computes activations[n](x · weights[n] + biases[n]). One layer is a linear model."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    activations: tuple[Activation, ...]
    embedding: Embedding | None = None  # applied before the first layer
    is_editable = False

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
        known = set(hidden) <= set(HIDDEN_ACTIVATIONS) and output in OUTPUT_ACTIVATIONS
        if not known or len(self.activations) != len(shapes):
            raise ValueError("the activations do not fit the layers")

    @classmethod
    def zeros(cls, sizes: Sequence[int], activations: Sequence[Activation]) -> "Network":
        weights = tuple(np.zeros(shape, np.float32) for shape in pairwise(sizes))
        return cls(
            weights, tuple(np.zeros(units, np.float32) for units in sizes[1:]), tuple(activations)
        )

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return (len(self.weights[0]), *map(len, self.biases))

    @cached_property
    def n_parameters(self) -> int:
        return count_parameters(self.sizes) + (
            self.embedding.increments.size if self.embedding else 0
        )

    @property
    def n_inputs(self) -> int:
        if self.embedding is None:
            return self.sizes[0]
        return self.sizes[0] - len(self.embedding.edge_counts) * (self.embedding.units - 1)

    @cached_property
    def _layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The layers in float64, since converting would be most of the time of one row."""
        return [
            (w.astype(float), b.astype(float))
            for w, b in zip(self.weights, self.biases, strict=True)
        ]

    def editable(self) -> "Network":
        """Make each prediction read the weights afresh, so that a user may edit them in place."""
        vars(self)["_layers"] = list(zip(self.weights, self.biases, strict=True))
        vars(self)["is_editable"] = True
        return self

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def flat(self) -> np.ndarray:
        """Flatten each layer's weights by rows and then its biases; and last, the embedding."""
        parts = [part for layer in zip(self.weights, self.biases, strict=True) for part in layer]
        if self.embedding:
            parts.append(self.embedding.increments)
        return np.concatenate([part.ravel() for part in parts])

    def penalised(self) -> np.ndarray:
        """Mark each weight with 1 and each bias with 0, in the flat order."""
        return np.concatenate([np.repeat([1.0, 0.0], [w.size, w.shape[1]]) for w in self.weights])

    def with_flat(self, flat: np.ndarray) -> "Network":
        ends = np.cumsum([(inputs + 1) * units for inputs, units in pairwise(self.sizes)])
        *parts, rest = np.split(flat, ends)
        layers = [
            part.reshape(-1, units) for part, units in zip(parts, self.sizes[1:], strict=True)
        ]
        embedding = self.embedding
        if embedding:
            embedding = replace(embedding, increments=rest.reshape(-1, embedding.units))
        weights, biases = tuple(one[:-1] for one in layers), tuple(one[-1] for one in layers)
        return Network(weights, biases, self.activations, embedding)

    def halved(self) -> "Network":
        """Round the hidden layers' weights to float16, which halves a file."""

        def half(values: np.ndarray) -> np.ndarray:
            return rounded(values, np.float16, 1e-3 * np.abs(values).max())

        embedding = self.embedding
        embedding = embedding and replace(embedding, increments=half(embedding.increments))
        weights = (*map(half, self.weights[:-1]), self.weights[-1])
        return replace(self, weights=weights, embedding=embedding)

    def forward(self, x: np.ndarray, layer: int = -1) -> np.ndarray:
        """Compute a hidden layer's outputs, or the last layer's logits."""
        x, last = np.asarray(x, float), len(self.weights) - 1
        if self.embedding:
            x = self.embedding(x)
        for n, (weights, biases) in enumerate(self._layers[: layer % (last + 1) + 1]):
            x = x.dot(weights)
            x += biases
            if n < last:
                x = ACTIVATIONS[self.activations[n]](x)
        return x
