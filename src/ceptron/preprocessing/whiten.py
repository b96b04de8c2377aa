"""Principal components, scaled to unit variance."""

from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.checks import check_whole
from ceptron.base.errors import CeptronError, count
from ceptron.base.primitives import Affine, Node
from ceptron.base.remedies import remedy
from ceptron.base.rounding import rounded
from ceptron.preprocessing.scalers import StandardScaler
from ceptron.preprocessing.step import Features, Step

NOISE = 1e-12  # a variance this small, beside the largest, is rounding
EXACT_SIZE = 128  # rows or columns, up to which all the eigenpairs come as quickly as a few


@dataclass
class Whiten(Step):
    """Standardise the numbers, then decorrelate them and equalise their variances.

    Parameters
    ----------
    n_components : int, optional
        How many directions of largest variance to keep. None keeps all, and so magnifies the
        noise in the last ones.

    References
    ----------
    LeCun, Bottou, Orr and Müller (1998), "Efficient BackProp".
    """

    n_components: int | None = None

    _name = "whiten"

    def _check(self) -> None:
        if self.n_components is not None:
            check_whole("n_components", self.n_components)

    def _describe(self, features: Features) -> Node:
        components = PrincipalComponents(
            replace(features, provisional=False).then(StandardScaler())
        )
        needed, found = self.n_components or 1, len(components.variances)
        if needed > found:
            raise CeptronError(
                f"Whitening needs {count(needed, 'direction')}, but the numeric columns of "
                f"these {count(len(features.sample), 'sample')} vary in only {found}.",
                remedy("Lower {n_components}, or choose another {preprocessing}."),
                "few directions",
                count=found,
            )
        return components.whitened(self.n_components)


class PrincipalComponents:
    """The principal axes of some features, with their variances."""

    def __init__(self, features: Features) -> None:
        weights = features.training.sample_weights
        if weights is None:
            weights = np.ones(len(features.sample))
        shares = weights / weights.sum()
        self.x, self.mean = features.x, shares @ features.sample
        self.variances, self.axes = eigenpairs(
            (features.sample - self.mean) * np.sqrt(shares)[:, None]
        )

    def whitened(self, count: int | None, floor: float = 0.0) -> Node:
        """Whiten the leading components, magnifying less those below `floor` times the mean."""
        variances = self.variances + floor * self.variances.sum() / self.x.width
        # In rows, as it is after loading, so that a saved model gives the same last digits.
        matrix = np.ascontiguousarray(self.axes[:, :count] / np.sqrt(variances[:count]))
        if floor:  # then no direction is so weak that it needs more digits
            matrix = rounded(matrix, np.float32, 1e-6 * np.abs(matrix).max(initial=0))
        return Node(Affine(matrix, -self.mean @ matrix), self.x)


def eigenpairs(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the eigenvalues of xᵀx above rounding, largest first, with eigenvectors as columns."""
    wide = x.shape[1] > len(x)
    values, axes = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    keep = np.flatnonzero(values > NOISE * values.max(initial=1e-12))[::-1]
    values, axes = values[keep], axes[:, keep]
    if wide:
        axes = x.T @ axes / np.sqrt(values)
    signs = np.sign(np.cos(np.arange(len(axes))) @ axes + 1e-300)  # which rounding cannot flip
    return values, axes * signs


def leading_eigenpairs(x: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Find up to `count` leading eigenpairs of xᵀx, approximately if the matrix is large.

    See Halko, Martinsson and Tropp (2011), "Finding Structure with Randomness".
    """
    if min(x.shape) <= EXACT_SIZE or not count:
        values, axes = eigenpairs(x if count else 0 * x[:1])
        return values[:count], axes[:, :count]
    basis = x.T @ np.random.default_rng(0).standard_normal((len(x), count + 8))
    basis = np.linalg.qr(x.T @ np.linalg.qr(x @ basis).Q).Q
    values, turns = eigenpairs(x @ basis)
    return values[:count], basis @ turns[:, :count]
