"""Rare states that several training rows share, such as an open valve or a narrow peak.

Such rows lie far from the others. Taken as they are, they would stretch every check until it saw
little. So a row in such a state is moved back along that state's shift, and checked like any other.
"""

from dataclasses import dataclass

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.primitives import Affine, Node, Rescale, cells_node


@dataclass(frozen=True, eq=False)
class States:
    """The rare states. Each has a direction for its shift, and perhaps some in which it varies."""

    columns: np.ndarray
    center: np.ndarray  # of the ordinary rows
    directions: np.ndarray  # x columns
    weights: np.ndarray  # columns x directions, which measure how many of each a row has
    bounds: np.ndarray  # 2 x directions: the least and the most of each, for a row in the state
    shifts: np.ndarray  # for each direction, the position of its state's shift

    @cached_property
    def amounts(self) -> Node:
        """The node of how many of each direction a row has, or of 0 if it is not in that state."""
        scale = np.abs(self.weights).max(axis=1)  # first, so that no product overflows
        matrix = self.weights / np.where(scale > 0, scale, 1)[:, None]
        x = Node(Rescale(self.center, self.center, scale), cells_node(self.columns))
        amounts = Node(Affine(matrix, np.zeros(len(self.shifts))), x)
        clipped = amounts.apply("maximum", self.bounds[0]).apply("minimum", self.bounds[1])
        within = clipped.apply("equals", amounts)
        return clipped * within * within.take(self.shifts)

    def undone(self, columns: np.ndarray) -> Node:
        """Describe the cells of these columns, less the shift of any state that their row is in."""
        matrix = np.zeros((len(self.directions), len(columns)))
        _, given, own = np.intersect1d(columns, self.columns, return_indices=True)
        matrix[:, given] = self.directions[:, own]
        return cells_node(columns) - Node(Affine(matrix, np.zeros(len(columns))), self.amounts)
