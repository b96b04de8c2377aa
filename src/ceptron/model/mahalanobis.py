"""How far a row lies from the training rows' subspace, by Mahalanobis' distance."""

from dataclasses import dataclass

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.preprocessing.primitives import Affine, Node, Rescale, cells_node
from ceptron.preprocessing.whiten import leading_eigenpairs

MOST_CELLS = 200_000  # of the axes
MOST_COMPONENTS = 10  # of T², as it is shown against Q
CEILING = 1e6  # of a scaled value, so that its square fits a float32


@dataclass(frozen=True, eq=False)
class Mahalanobis:
    """A Gaussian with its leading axes, and one variance for all other directions.

    Its squared distance is the sum of Hotelling's T² along the axes and the scaled Q across them.
    """

    columns: np.ndarray
    center: np.ndarray
    scale: np.ndarray
    axes: np.ndarray
    variances: np.ndarray  # one more than the axes
    distances: np.ndarray  # of training rows that did not shape it, rising

    @classmethod
    def fit(
        cls, cells: np.ndarray, columns: np.ndarray, rescale: Rescale, most_axes: int
    ) -> "Mahalanobis":
        width = len(columns)
        x = rescale(cells[:, columns]) / np.sqrt(len(cells))
        variances, axes = leading_eigenpairs(x, min(most_axes, len(x) // 5, MOST_CELLS // width))
        rest = max(float(np.square(x).sum() - variances.sum()), 0) / max(width - len(variances), 1)
        variances = np.append(variances, rest) + 1e-6
        return cls(columns, rescale.center, rescale.scale, axes, variances, np.zeros(0))

    @property
    def rescale(self) -> Rescale:
        return Rescale(self.center, self.center, self.scale)

    @cached_property
    def distance(self) -> Node:
        """Of rows of cells, as one column."""
        return self.distance_of(cells_node(self.columns))

    def distance_of(self, cells: Node) -> Node:
        """From the cells of its `columns`."""
        x = Node(Rescale(self.center, self.center, self.scale, CEILING), cells)
        across = (x * x).sum()
        if not self.axes.size:
            return (across / self.variances[-1]).apply("sqrt")
        along = Node(Affine(self.axes, np.zeros(self.axes.shape[1])), x)
        along = along * along
        square = (along / self.variances[:-1]).sum()
        if along.width < x.width:
            square = square + (across - along.sum()).apply("maximum", 0) / self.variances[-1]
        return square.apply("sqrt")

    def leading_components(self) -> int:
        """The fewest that hold 99% of the variance, while enough is left over for Q."""
        rest = self.variances[-1] * (len(self.columns) - self.axes.shape[1])
        shares = self.variances[:-1].cumsum() / (self.variances[:-1].sum() + rest)
        wanted = int(np.searchsorted(shares, 0.99)) + 1
        return min(wanted, MOST_COMPONENTS, self.axes.shape[1], len(self.columns) // 2)

    def t2_and_q(self, cells: np.ndarray, components: int) -> np.ndarray:
        """Rows x 2: Hotelling's T² along the leading axes, and the sum of squares across them."""
        x = Rescale(self.center, self.center, self.scale, CEILING)(cells[:, self.columns])
        along = np.square(x @ self.axes[:, :components])
        across = np.maximum(np.square(x).sum(axis=1) - along.sum(axis=1), 0)
        return np.column_stack([along @ (1 / self.variances[: along.shape[1]]), across])

    def whitened(self, differences: np.ndarray) -> np.ndarray:
        """Scaled differences from the centre, stretched so that their length is the distance."""
        gains = self.variances**-0.5
        along = (differences @ self.axes) * (gains[:-1] - gains[-1])
        return gains[-1] * differences + along @ self.axes.T
