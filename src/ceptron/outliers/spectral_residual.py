"""The residual of a spectrum: what the training spectra's components cannot rebuild of it.

It is the Q of SIMCA (Wold, 1976), taken twice: after SNV, and on the scaled derivative of that. The
first sees broad changes of shape, and the second small bands. Their geometric mean is the distance.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ceptron.base.primitives import Affine, Node, Rescale, cells_node
from ceptron.outliers.check import MOST_GAIN, Check, Context, Sample, Size
from ceptron.outliers.mahalanobis import CEILING, MOST_CELLS, Mahalanobis
from ceptron.preprocessing.bridging import bridged
from ceptron.preprocessing.savgol import SavitzkyGolay
from ceptron.preprocessing.whiten import leading_eigenpairs

LEAST_CHANNELS, ROWS_PER_AXIS = 40, 5
WINDOW = 15  # of the derivative; saved models depend on it
LEAST_REST = 1e-8  # of the variance, so that simulated spectra may still differ by rounding


@dataclass(frozen=True, eq=False)
class Residual(Check):
    """Each array but the first two has the two views along its first axis."""

    name, reason = "residual", Mahalanobis.reason
    false_alarms, least_limit = 0.025, 1.2
    columns: np.ndarray
    fill: np.ndarray
    centers: np.ndarray
    scales: np.ndarray  # to a total variance of 1
    axes: np.ndarray
    rests: np.ndarray  # the variance that the axes leave

    @classmethod
    def suits(cls, sample: Sample) -> bool:
        long = len(sample.context.schema.channels) >= LEAST_CHANNELS
        return long and sample.size == Size()  # a small chip has no room for it

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        columns, quantiles = (
            np.array(sample.context.schema.channels),
            sample.context.summary.quantiles,
        )
        fill, found = quantiles[len(quantiles) // 2, columns], []
        count = min(
            sample.size.axes,
            sample.n_rows // ROWS_PER_AXIS,
            len(sample.cells) // 3,
            MOST_CELLS // len(columns) // 4,
        )
        for at, view in enumerate(_views(cells_node(columns), fill)):
            x = view(sample.cells)
            center, variances = x.mean(axis=0), x.var(axis=0)
            if not variances.mean() > 1e-20:
                return None
            variances = (
                variances + variances.mean() / 1000 if at else 0 * variances + variances.mean()
            )
            scale = (variances * len(columns)) ** -0.5
            x = (x - center) * scale / np.sqrt(len(x))
            explained, axes = leading_eigenpairs(x, count)
            rest = max(np.square(x).sum() - explained.sum(), LEAST_REST)
            found.append(
                (center, scale, np.pad(axes, [(0, 0), (0, max(count, 1) - len(explained))]), rest)
            )
        return cls(columns, fill, *map(np.array, zip(*found, strict=True)))

    def distance(self, context: Context) -> Node:
        squares = []
        for at, view in enumerate(_views(context.cells(self.columns), self.fill)):
            x = Node(Rescale(self.centers[at], self.centers[at], self.scales[at], CEILING), view)
            along = Node(Affine(self.axes[at], np.zeros(self.axes.shape[2])), x)
            across = ((x * x).sum() - (along * along).sum()).apply("maximum", 0)
            squares.append((across * (1 / self.rests[at])).apply("sqrt"))
        return (squares[0] * squares[1]).apply("sqrt")

    @property
    def cancels(self) -> bool:
        return bool(self.rests.min() * MOST_GAIN < 1)


def _views(cells: Node, fill: np.ndarray) -> tuple[Node, Node]:
    size, width = np.abs(fill).max() or 1.0, len(fill)
    x = bridged(cells, fill, np.arange(width)) * (1 / size)
    x = x - x.sum() * (1 / width)
    snv = x / ((x * x).sum() * (1 / width) + 1e-24).apply("sqrt")
    return snv, Node(SavitzkyGolay(WINDOW, 2, 1)._filter(width), snv)
