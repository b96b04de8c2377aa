"""Fitted preprocessing: from a table's cells to the inputs of a network."""

from typing import TYPE_CHECKING

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError
from ceptron.base.primitives import (
    LARGEST,
    Cells,
    Concat,
    Known,
    Lookup,
    Node,
    Rescale,
    walk,
)
from ceptron.data.table import Table

if TYPE_CHECKING:
    from ceptron.kernels.program import Program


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

    def leaves_unchanged(self, table: Table) -> bool:
        """Tell whether the table's cells are their own encoding."""
        first, width = self.parts[0], len(table.schema.columns)
        fills = isinstance(first.primitive, Rescale) and first.primitive.only_fills
        if not (fills and isinstance(first.inputs[0].primitive, Cells)):
            return False
        if not first.width == self.width == width:
            return False
        return bool(np.abs(table.extremes).max() < LARGEST)  # false with any blank

    @cached_property
    def program(self) -> "Program":
        """The same encoding in float32, as a compiled pass."""
        from ceptron.kernels.program import Program

        read = (one.primitive for one in walk(self.parts))
        program = Program(
            1 + max(int(one.columns.max(initial=0)) for one in read if isinstance(one, Cells))
        )
        return program.finished(program.lines_of(self.output))

    def __reduce__(self) -> tuple[type, tuple[Node, ...]]:
        return Encoder, self.parts  # a program's pointers cannot be copied
