"""Fitted preprocessing: from a table's cells to the inputs of a network."""

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError
from ceptron.base.primitives import (
    LARGEST,
    Affine,
    Cells,
    Concat,
    Known,
    Lookup,
    Node,
    Rescale,
)
from ceptron.data.schema import Schema
from ceptron.data.table import Table

KERNEL_ROWS = 2048  # below this, NumPy finishes before the kernels could load
MOST_GAIN = 4  # an affine map that magnifies more would magnify float32's rounding too


class Encoder:
    """Nodes whose values stand side by side."""

    def __init__(self, *parts: Node) -> None:
        self.parts = tuple(part for part in parts if part.width)
        if not self.parts:
            raise CeptronError(
                "Every column is blank, so there is nothing to learn from. Check the table."
            )
        self.output = Node(Concat(), *self.parts)
        self.width = self.output.width

    def __call__(self, cells: np.ndarray, known: Known | None = None) -> np.ndarray:
        return self.output(cells, known)

    @cached_property
    def edge_counts(self) -> tuple[int, ...]:
        """Of the leading inputs, if those are positions among bin edges for an embedding."""
        first = self.parts[0].primitive
        return (
            tuple(map(len, first.edges)) if isinstance(first, Lookup) and not first.values else ()
        )

    def sole_rescale(self, schema: Schema) -> Rescale | None:
        """Return the primitive, if all that the encoder does is to rescale every column."""
        first = self.parts[0]
        direct = isinstance(first.inputs[0].primitive, Cells) and first.width == self.width == len(
            schema.columns
        )
        return first.primitive if direct and isinstance(first.primitive, Rescale) else None

    def leaves_unchanged(self, table: Table) -> bool:
        """Tell whether the table's cells are their own encoding."""
        rescale = self.sole_rescale(table.schema)
        if rescale is None or not rescale.only_fills:
            return False
        return bool(np.abs(table.extremes).max() < LARGEST)  # false with any blank

    def on_kernels(
        self, cells: np.ndarray, known: Known, out: np.ndarray | None = None
    ) -> np.ndarray:
        """Encode many rows in float32, by the compiled kernels."""
        if out is None:
            out = np.empty((len(cells), self.width), np.float32)
        at = 0
        for part in self.parts:
            _write(part, cells, known, out, at)
            at += part.width
        return out


def _write(node: Node, cells: np.ndarray, known: Known, out: np.ndarray, at: int) -> None:
    from ceptron.kernels import encoding

    place = out[:, at : at + node.width]
    match node.primitive:
        case Rescale() as rescale:
            terms = np.array([rescale.center, rescale.scale, rescale.scaled_fill])
            encoding.rescale(
                node.inputs[0](cells, known), terms, LARGEST, rescale.softness, out, at
            )
        case Lookup(fill, edges, None):
            encoding.place(node.inputs[0](cells, known), fill, edges, out, at)
        case Affine(matrix, offset) if np.abs(matrix).max() < MOST_GAIN:
            x = Encoder(*node.inputs).on_kernels(cells, known)
            np.add(x @ matrix.astype(np.float32), offset.astype(np.float32), out=place)
        case _:
            place[:] = node(cells, known)
