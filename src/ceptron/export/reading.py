"""What a model's schema does to rows as they are read, in primitives, so that exports do it too."""

from collections.abc import Callable, Sequence

import numpy as np

from ceptron.base.primitives import (
    Affine,
    Cells,
    Filter,
    Node,
    Rescale,
    cells_node,
    joined,
    walk,
)
from ceptron.data.schema import Schema
from ceptron.data.transfer import Transfer, windows
from ceptron.preprocessing.encoder import Encoder

Rewiring = Callable[[Node, np.ndarray], Node]  # a node of cells and its columns, to a new one


def from_raw_cells(encoders: Sequence[Encoder], schema: Schema) -> Sequence[Encoder]:
    """Put the schema's blanks and its transfer in front of some encoders."""
    if schema.transfer:
        encoders = _rewired(encoders, _transferring(schema.transfer))
    return _rewired(encoders, _blanking(schema)) if schema.missing.numbers else encoders


def _rewired(encoders: Sequence[Encoder], rewire: Rewiring) -> tuple[Encoder, ...]:
    copies: dict[Node, Node] = {}
    for node in walk([part for encoder in encoders for part in encoder.parts]):
        if isinstance(node.primitive, Cells):
            copies[node] = rewire(node, node.primitive.columns)
        else:
            copies[node] = Node(node.primitive, *(copies[source] for source in node.inputs))
    return tuple(Encoder(*(copies[part] for part in encoder.parts)) for encoder in encoders)


def _blanking(schema: Schema) -> Rewiring:
    """Turn the numbers that stand for a blank into NaN."""
    applies = np.array([schema.missing.applies_to(column) for column in schema.columns])

    def rewire(cells: Node, columns: np.ndarray) -> Node:
        for number in schema.missing.numbers if applies[columns].any() else ():
            cells = cells.apply("blank_if", np.where(applies[columns], number, np.nan))  # or never
        return cells

    return rewire


def _transferring(transfer: Transfer) -> Rewiring:
    x, ones = cells_node(transfer.columns), np.ones(len(transfer.columns))
    u = Node(Rescale(transfer.center, transfer.center, ones), x)
    band = Filter(windows(*transfer.band.shape)[:, 0], transfer.band)
    mapped = x + Node(band, u) + transfer.offset
    if len(transfer.right):
        scores = Node(Affine(transfer.left, np.zeros(len(transfer.right))), u)
        mapped = mapped + Node(Affine(transfer.right, 0 * ones), scores)

    def rewire(cells: Node, columns: np.ndarray) -> Node:
        moved = np.isin(columns, transfer.columns)
        if not moved.any():
            return cells
        # The mapped columns, then the others, and back into their order.
        sources = np.append(transfer.columns, columns[~moved])
        order = np.argsort(sources)
        both = joined(mapped, cells_node(columns[~moved]))
        return both.take(order[np.searchsorted(sources[order], columns)])

    return rewire
