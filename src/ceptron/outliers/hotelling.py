"""Hotelling's T² and the residual Q: the two parts of the Mahalanobis distance, for a report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ceptron.outliers.mahalanobis import LEAST_VARIANCE, Mahalanobis
from ceptron.outliers.tails import limit_of

FALSE_ALARMS = 0.01  # of each limit, as is usual on an influence plot
EXPLAINED, MOST_COMPONENTS = 0.99, 10  # the share of the variance in T²; more would fit the noise


@dataclass(frozen=True)
class Influence:
    """The limits of T² and Q on so many principal components."""

    components: int
    t2: float
    q: float

    @classmethod
    def fit(cls, folds: Sequence[tuple[Mahalanobis, np.ndarray]]) -> "Influence | None":
        """Set the limits by each fold's axes, and the cells that it held out."""
        components = min((_leading_components(gaussian) for gaussian, _ in folds), default=0)
        if not components:
            return None
        held = np.concatenate([t2_and_q(*fold, components) for fold in folds])
        t2, q = (max(limit_of(own, FALSE_ALARMS), LEAST_VARIANCE) for own in held.T)
        return cls(components, t2, q)


@dataclass(frozen=True, eq=False)
class InfluencePlot:
    """The T² and Q of some rows, with their limits."""

    rows: np.ndarray  # their numbers in the table
    t2: np.ndarray
    q: np.ndarray
    limits: Influence

    @property
    def excess(self) -> np.ndarray:
        """The greater of each row's T² and Q, as a multiple of its limit."""
        return np.maximum(self.t2 / self.limits.t2, self.q / self.limits.q)

    @property
    def outliers(self) -> np.ndarray:
        """Positions among the `rows` of those beyond a limit, the furthest first."""
        order = np.argsort(-self.excess, kind="stable")
        return order[self.excess[order] > 1]


def t2_and_q(gaussian: Mahalanobis, cells: np.ndarray, components: int) -> np.ndarray:
    """Compute rows x 2: T² along the leading axes, and the sum of squares across them."""
    x = gaussian.bounded(cells[:, gaussian.columns])
    along = np.square(x @ gaussian.axes[:, :components])
    across = np.maximum(np.square(x).sum(axis=1) - along.sum(axis=1), 0)
    return np.column_stack([along @ (1 / gaussian.variances[: along.shape[1]]), across])


def _leading_components(gaussian: Mahalanobis) -> int:
    """Count the fewest that explain most of the variance, while enough is left over for Q."""
    (width, n_axes), along = gaussian.axes.shape, gaussian.variances[:-1]
    shares = along.cumsum() / (along.sum() + gaussian.variances[-1] * (width - n_axes))
    return min(int(np.searchsorted(shares, EXPLAINED)) + 1, MOST_COMPONENTS, n_axes, width // 2)
