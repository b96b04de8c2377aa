"""How far a row lies from the training rows, by Mahalanobis' distance."""

from dataclasses import dataclass, replace

import numpy as np

from ceptron.preprocessing.primitives import Cells, Rescale
from ceptron.preprocessing.whiten import eigenpairs

MOST_AXES, MOST_CELLS = 32, 200_000


@dataclass(frozen=True, eq=False)
class Mahalanobis:
    """A Gaussian with its leading axes, and one variance for all other directions."""

    columns: np.ndarray
    center: np.ndarray
    scale: np.ndarray
    axes: np.ndarray
    variances: np.ndarray  # one more than the axes
    distances: np.ndarray  # of training rows that did not shape it, rising

    @classmethod
    def fit(
        cls, cells: np.ndarray, columns: np.ndarray, rescale: Rescale, correlated: bool
    ) -> "Mahalanobis":
        held, width = np.arange(len(cells)) % 3 == 1, len(columns)
        x = rescale(Cells(columns)(cells[~held])) / np.sqrt(np.count_nonzero(~held))
        variances, axes = eigenpairs(x) if correlated else (np.zeros(0), np.zeros((width, 0)))
        kept = min(MOST_AXES, len(x) // 5, MOST_CELLS // width, len(variances))
        rest = max(float(np.square(x).sum() - variances[:kept].sum()), 0) / max(width - kept, 1)
        variances = np.append(variances[:kept], rest) + 1e-6
        fitted = cls(columns, rescale.center, rescale.scale, axes[:, :kept], variances, np.zeros(0))
        return replace(fitted, distances=np.sort(fitted.distance(cells[held])))

    def distance(self, cells: np.ndarray) -> np.ndarray:
        x = Rescale(self.center, self.center, self.scale)(Cells(self.columns)(cells))
        along = np.square(x @ self.axes)
        across = np.maximum(np.square(x).sum(axis=1) - along.sum(axis=1), 0)
        return np.sqrt(along @ (1 / self.variances[:-1]) + across / self.variances[-1])
