"""Paths from background rows to the rows that are explained, through a model's graph.

A path moves the last values that each depend on one column alone, such as a scaled number, its
embedding or a category's indicators. So it needs no halfway category, and no halfway blank.
Each filter of a bank counts as one more column, after those of the table.
"""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ceptron.base.activations import ACTIVATIONS
from ceptron.base.filter_bank import FilterBank
from ceptron.base.primitives import (
    Cells,
    Concat,
    Constant,
    Elementwise,
    Filter,
    Known,
    Lookup,
    Node,
    Rescale,
)
from ceptron.data.schema import Missing
from ceptron.export.graph import PredictionGraph
from ceptron.model.model import Model
from ceptron.preprocessing.encoder import Encoder

STEPS = 3  # of each path; more come nearer to Shapley's values, and each costs a backward pass
TOGETHER = 0.2  # of its way that a column goes outside its own turn, which steadies the mean

Point: TypeAlias = dict[Node, np.ndarray]  # each is width x rows x background rows, or broadcasts


@dataclass(frozen=True, eq=False)
class Softmax(Elementwise):
    """Softmax as one operation, since its pieces' secants would depend on the logits' offset."""

    function: str = "softmax"

    def __call__(self, *operands: np.ndarray) -> np.ndarray:
        return ACTIVATIONS["softmax"](*operands)


class PathGraph(PredictionGraph):
    """A model's graph from cells that the schema has already read, to estimates."""

    def __init__(self, model: Model) -> None:
        schema = replace(model.schema, transfer=None, missing=Missing())
        super().__init__(replace(model, schema=schema), np.float64)

    def _outputs(self, logits: Node) -> Node:
        softmax = self.model.target.activation == "softmax"
        return Node(Softmax(), logits) if softmax else super()._outputs(logits)


def waypoints(model: Model, n_background: int) -> np.ndarray:
    """Lay out points x columns x background rows: each column's share of its way, from 0 to 1.

    For Shapley's values the columns change one at a time, in every order. Here a random third
    changes at each step, and each column has each turn equally often. The channels of a spectrum
    and the features of a recording go together, since a mixture of two would be neither.
    """
    rng, n_columns = np.random.default_rng(0), len(model.schema.columns)
    width = n_columns + (model.filters.width if model.filters else 0)
    firsts = np.array([rng.permutation(width) for _ in range(0, n_background, STEPS)])
    turns = (firsts[:, None] + np.arange(STEPS)[:, None]).reshape(-1, width)[:n_background] % STEPS
    together = np.full((width, 1), TOGETHER)
    together[model.kind.joint_columns] = together[n_columns:] = 1
    points = np.arange(STEPS + 1)[:, None, None]
    own = points > turns.T
    return own + together * (points / STEPS - own)


class Paths:
    """The straight paths from each background row to each of some rows, through a graph."""

    def __init__(self, graph: PathGraph, cells: np.ndarray, background: np.ndarray) -> None:
        self.graph, self.n_background, filters = graph, len(background), graph.model.filters
        self.n_columns = cells.shape[1] + (filters.width if filters else 0)
        both, known = np.concatenate([background, cells], dtype=float), Known()
        if filters:  # compiled, since NumPy takes twenty times as long
            known[filters] = Encoder(filters).program(both).astype(float)
        self._ends: dict[Node, np.ndarray] = {
            node: np.ascontiguousarray(node(both, known).T, self._dtype(node))
            for node in graph.sections
        }
        self.operands = {node: self._varying(node) for node in graph.sections}
        # For each value of a node, the one column that it depends on. A node that mixes has none.
        self.owners: dict[Node, np.ndarray] = {}
        for node in graph.sections:
            if (owners := self._owners(node)) is not None:
                self.owners[node] = owners
        needed = {graph.output}
        for node in reversed(graph.sections):
            if node in needed and node not in self.owners:
                needed |= {*self.operands[node], *filter(is_constant, node.inputs)}
        self.nodes = [node for node in graph.sections if node in needed]  # each after its operands

    def point(self, rows: slice, shares: np.ndarray) -> Point:
        """Evaluate the graph with each column at its share of the way, by background row."""
        point: Point = {}
        at_start, at_end = not shares.any(), bool((shares == 1).all())
        for node in self.nodes:
            ends = self._ends[node]
            if is_constant(node):
                point[node] = ends[..., None]
                continue
            start, end = (
                ends[:, None, : self.n_background],
                ends[:, self.n_background :][:, rows, None],
            )
            if at_start or at_end:
                point[node] = end if at_end else start
            elif node in self.owners:
                own = shares[self.owners[node], None].astype(ends.dtype)
                point[node] = start + own * (end - start)
            else:
                # What would fill blanks is not needed where there are none.
                operands = [point.get(one, np.zeros((1, 1, 1))) for one in node.inputs]
                value = node.primitive(*(one.reshape(len(one), -1).T for one in operands))
                point[node] = np.ascontiguousarray(value.T, ends.dtype).reshape(
                    node.width, -1, self.n_background
                )
        return point

    def _dtype(self, node: Node) -> type:
        return self.graph.dtype(node) if self.graph.model.float32 else np.float64

    def _varying(self, node: Node) -> list[Node]:
        """List the operands on which a node depends along these paths."""
        operands = node.inputs
        fills = getattr(node.primitive, "function", "") == "fill"
        if fills and not np.isnan(self._ends[operands[0]]).any():
            operands = operands[:1]
        return [one for one in dict.fromkeys(operands) if not is_constant(one)]

    def _owners(self, node: Node) -> np.ndarray | None:
        if isinstance(node.primitive, Cells):
            return node.primitive.columns
        if isinstance(node.primitive, FilterBank):
            return np.arange(self.n_columns - node.width, self.n_columns)
        operands = self.operands[node]
        if not operands or any(one not in self.owners for one in operands):
            return None
        match node.primitive:
            case Concat():
                return np.concatenate([self.owners[one] for one in node.inputs])
            case Filter(starts) if node.primitive.only_picks:
                return self.owners[operands[0]][starts]
            case Lookup():
                return self.owners[operands[0]][sources(node)]
            case Rescale() | Elementwise():
                first, *others = (np.broadcast_to(self.owners[one], node.width) for one in operands)
                return first if all(np.array_equal(first, one) for one in others) else None
        return None


def is_constant(node: Node) -> bool:
    return isinstance(node.primitive, Constant)


def sources(node: Node) -> np.ndarray:
    """Return, for each of a node's values, the position of the operand's value behind it."""
    if isinstance(node.primitive, Lookup):
        widths = [table.shape[1] for table in node.primitive.tables]
        return np.arange(len(widths)).repeat(widths)
    return np.arange(node.width)
