"""The shape of the training rows, to measure how novel a new row is and whether rows repeat."""

from dataclasses import dataclass

import numpy as np

from ceptron.preprocessing.encoder import Scaled
from ceptron.preprocessing.whiten import spectrum

MOST_AXES, MOST_CELLS = 32, 200_000
NEIGHBOURS, JUMP = 30, 3.0


@dataclass(frozen=True, eq=False)
class Cloud:
    """A Gaussian with its leading axes, and one variance for all other directions."""

    scaled: Scaled
    axes: np.ndarray
    variances: np.ndarray  # one more than the axes
    distances: np.ndarray  # of training rows that did not shape it, in rising order

    @classmethod
    def of(cls, cells: np.ndarray, scaled: Scaled, correlated: bool) -> "Cloud":
        held = np.arange(len(cells)) % 3 == 1
        x = scaled(cells[~held]) / np.sqrt(np.count_nonzero(~held))
        variances, axes = spectrum(x) if correlated else (np.zeros(0), np.zeros((scaled.width, 0)))
        count = min(MOST_AXES, len(x) // 5, MOST_CELLS // scaled.width, len(variances))
        rest = max(float(np.square(x).sum() - variances[:count].sum()), 0) / max(
            scaled.width - count, 1
        )
        cloud = cls(scaled, axes[:, :count], np.append(variances[:count], rest) + 1e-6, np.zeros(0))
        return cls(scaled, cloud.axes, cloud.variances, np.sort(cloud.distance(cells[held])))

    def distance(self, cells: np.ndarray) -> np.ndarray:
        """Mahalanobis' distance from the training mean."""
        x = self.scaled(cells)
        along = np.square(x @ self.axes)
        across = np.maximum(np.square(x).sum(axis=1) - along.sum(axis=1), 0)
        return np.sqrt(along @ (1 / self.variances[:-1]) + across / self.variances[-1])


def fingerprints(cells: np.ndarray) -> np.ndarray:
    """A hash of each row, from which it cannot be rebuilt."""
    with np.errstate(over="ignore"):
        bits = (
            np.where(np.isnan(cells), 0.123, cells + 0.0)
            .astype(np.float32)
            .view(np.uint32)
            .astype(np.uint64)
        )
    factors = np.cumprod(np.full(cells.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    return (bits @ factors).view(np.int64)


def repeat_share(cells: np.ndarray) -> float:
    """The share of rows that sit in a tight knot of a few, well apart from all others, as repeats
    of a specimen do.
    """
    ordered = np.sort(cells[:: max(1, len(cells) // 500)], axis=0)
    # Columns of a few levels make equal rows by chance.
    x = cells[:, (np.diff(ordered, axis=0) > 0).sum(axis=0) >= min(20, len(cells) // 10)][:, :200]
    if x.shape[1] < 2 or len(x) < 30:
        return 0.0
    x = np.nan_to_num((x - np.nanmean(x, axis=0)) / (np.nanstd(x, axis=0) + 1e-300))
    probes, norms = (
        np.linspace(0, len(x) - 1, min(len(x), 100)).astype(int),
        np.square(x).sum(axis=1),
    )
    squares = norms[probes, None] + norms - 2 * x[probes] @ x.T
    count = min(NEIGHBOURS, len(x) // 8)
    nearest = np.sqrt(
        np.sort(np.partition(squares, count + 1, axis=1)[:, : count + 1], axis=1)[:, 1:].clip(1e-9)
    )
    return float(np.mean((nearest[:, 1:] / nearest[:, :-1]).max(axis=1) > JUMP))
