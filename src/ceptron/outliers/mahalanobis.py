"""The Mahalanobis distance: how far a row lies off the training rows' subspace.

See Mahalanobis (1936), "On the generalised distance in statistics".
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ceptron.base.primitives import Affine, Node, Rescale, cells_node
from ceptron.outliers.check import MOST_GAIN, Check, Context, Sample
from ceptron.outliers.tails import tail_index
from ceptron.preprocessing.whiten import leading_eigenpairs

MOST_CELLS = 200_000  # of the axes, which bounds the model's size
CEILING = 1e6  # of a scaled value, so that its square fits a float32
LEAST_VARIANCE = 1e-6  # so that columns which are tied exactly may still differ by rounding
LEAST_ALARM, ALARM_ODDS = 2, 10  # times the farthest held-out row; tables for one false warning


@dataclass(frozen=True, eq=False)
class Mahalanobis(Check):
    """A Gaussian with its leading axes, and one variance for all other directions.

    Its squared distance is the sum of Hotelling's T² along the axes and the scaled Q across them.
    """

    name = "mahalanobis"
    reason = (
        "columns that do not go together as they did in training (off the training rows' subspace)"
    )
    false_alarms, least_limit = 0.006, 3.5
    columns: np.ndarray
    center: np.ndarray
    scale: np.ndarray
    axes: np.ndarray
    variances: np.ndarray  # one more than the axes
    tail_index: float = 0.0  # of the held-out distances, if they were enough to tell
    mean: np.ndarray = field(default_factory=lambda: np.zeros(0))  # scaled; of its rows, if kept

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        rescale = sample.context.summary.robust_scaling(sample.columns)
        return cls.of(sample.cells, sample.columns, rescale, sample.size.axes)

    @classmethod
    def of(cls, cells: np.ndarray, columns: np.ndarray, rescale: Rescale, most_axes: int) -> Self:
        """Fit the Gaussian of these columns, about the centre and in the units of `rescale`."""
        width = len(columns)
        x = rescale(cells[:, columns]) / np.sqrt(len(cells))
        variances, axes = leading_eigenpairs(x, min(most_axes, len(x) // 5, MOST_CELLS // width))
        rest = max(float(np.square(x).sum() - variances.sum()), 0) / max(width - len(variances), 1)
        variances = np.append(variances, rest) + LEAST_VARIANCE
        mean = x.sum(axis=0) / np.sqrt(len(cells))
        return cls(columns, rescale.center, rescale.scale, axes, variances, mean=mean)

    @property
    def rescale(self) -> Rescale:
        return Rescale(self.center, self.center, self.scale)

    @property
    def bounded(self) -> Rescale:
        return Rescale(self.center, self.center, self.scale, CEILING)

    def distance(self, context: Context) -> Node:
        return self.distance_of(context.cells(self.columns))

    def distance_of(self, cells: Node) -> Node:
        """Describe the distance from the cells of its `columns`."""
        x = Node(self.bounded, cells)
        across = (x * x).sum()
        if not self.axes.size:
            return (across / self.variances[-1]).apply("sqrt")
        along = Node(Affine(self.axes, np.zeros(self.axes.shape[1])), x)
        along = along * along
        square = (along / self.variances[:-1]).sum()
        if along.width < x.width:
            square = square + (across - along.sum()).apply("maximum", 0) / self.variances[-1]
        return square.apply("sqrt")

    def measure(self, cells: np.ndarray) -> np.ndarray:
        """Compute the distance of these rows as they stand, whatever state they are in."""
        return self.distance_of(cells_node(self.columns))(cells)[:, 0]

    def whitened(self, differences: np.ndarray) -> np.ndarray:
        """Stretch scaled differences from the centre, so that their length is the distance."""
        gains = self.variances**-0.5
        along = (differences @ self.axes) * (gains[:-1] - gains[-1])
        return gains[-1] * differences + along @ self.axes.T

    def limited(self, held: np.ndarray, allowance: float, sample: Sample) -> Self:
        return replace(super().limited(held, allowance, sample), tail_index=tail_index(held))

    def _growth(self, times: float) -> float:
        longest, own = super()._growth(times), (ALARM_ODDS * times) ** self.tail_index
        return min(max(own, LEAST_ALARM), longest) if self.tail_index else longest

    @property
    def cancels(self) -> bool:
        across = self.axes.shape[1] < len(self.columns)
        return bool(across and self.variances.max() > MOST_GAIN * self.variances[-1])
