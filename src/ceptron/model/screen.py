"""The distances of `Detector` at a fraction of their cost, for the rows whose flag is in no doubt.

Many rows go through the kernels in float32, and stop at the first cluster that is near enough.
Rounding cannot change a flag, since a row near a limit is left to the detector itself.
"""

from collections.abc import Callable

import numpy as np

from ceptron.model.clusters import SOFTNESS, Clusters, closeness_terms
from ceptron.model.mahalanobis import Mahalanobis
from ceptron.model.reference import Limits
from ceptron.preprocessing.primitives import LARGEST, Rescale

DOUBT = 0.02  # of a squared distance at its limit
MOST_GAIN = 1e4  # by which float32's rounding, of about 1e-7, may grow and stay well below that
STAGES = (16, 80)  # after so many clusters, the rows that are near one go no further

Scaler = Callable[[np.ndarray, bool], np.ndarray]  # of values, and whether any may be blank


class Screen:
    def __init__(
        self, gaussian: Mahalanobis, clusters: Clusters | None, limits: Limits, many: bool
    ) -> None:
        """It is quickest on `many` rows, or else on a few."""
        _, subspace_limit, cluster_limit = limits.usual
        dtype = np.float32 if many else np.float64
        self.columns, self.scaled = gaussian.columns, _scaler(gaussian.rescale, many)
        self.axes = gaussian.axes.astype(dtype)
        weights = 1 / (gaussian.variances * subspace_limit**2)
        self.across = float(weights[-1]) if self.axes.shape[1] < len(self.columns) else 0.0
        # What lies across the axes is the whole less what lies along them, unless that cancels.
        self.cancels = many and self.across / weights.min() > MOST_GAIN
        self.along = (weights[:-1] - (0 if self.cancels else self.across)).astype(dtype)
        self.middle = float(limits.middle / subspace_limit) ** 2
        self.nearest = clusters and _Nearest(clusters, cluster_limit, many)

    def __call__(self, cells: np.ndarray, blanks: bool) -> np.ndarray:
        """For each row: 0 if it passes, its score if it fails only the clusters, or else NaN."""
        if cells.shape[1] > len(self.columns):
            cells = cells.take(self.columns, axis=1)
        x = self.scaled(cells, blanks)
        along = x.dot(self.axes)
        squares = np.square(along).dot(self.along)
        if self.across:
            squares += self.across * _squares(x - along.dot(self.axes.T) if self.cancels else x)
        scores = np.zeros(len(x))
        if self.nearest:
            far = self.nearest(cells, blanks)
            if not far.max() < 1 - DOUBT:
                far = np.minimum(far, squares / self.middle) if self.middle else far
                scores = np.where(far > 1 + DOUBT, np.sqrt(far, dtype=float), np.nan)
                scores[far < 1 - DOUBT] = 0
        scores[~(squares < 1 - DOUBT)] = np.nan
        return scores


class _Nearest:
    """From the cells to the square of the clusters' score, or to a bound on it that passes."""

    def __init__(self, clusters: Clusters, limit: float, many: bool) -> None:
        center, scale, mean = clusters.center, clusters.scale, clusters.mean
        gain = max(np.abs(center * scale).max(), len(mean) * SOFTNESS**2 / clusters.scatters.min())
        on_kernels = bool(many and gain < MOST_GAIN)
        dtype, self.patterned = np.float32 if on_kernels else np.float64, clusters.patterned
        sizing = Rescale(clusters.fill, np.zeros(len(clusters.fill)), 1 / clusters.sizes)
        self.sized = _scaler(sizing, on_kernels)
        self.clipped = _scaler(Rescale(center, center, scale, SOFTNESS), on_kernels)

        # The mean is taken off after the products, by way of u·mean, which saves a pass over u.
        broadest, axes = np.argsort(-clusters.scatters), clusters.axes.astype(float)
        centres, scatters = clusters.centres[broadest].astype(float), clusters.scatters[broadest]
        matrix, offset = closeness_terms(centres, scatters * limit**2)
        offset = offset - mean @ axes @ matrix[:-1] + mean @ mean * matrix[-1]
        terms = -np.vstack([matrix[:-1], -2 * matrix[-1], matrix[-1], offset]).T
        self.axes = np.vstack([axes.T, mean]).astype(dtype, order="C")
        stages = np.split(terms.astype(dtype, order="C"), STAGES if many else 1)
        self.first, *self.later = (stage for stage in stages if len(stage))

    def __call__(self, cells: np.ndarray, blanks: bool) -> np.ndarray:
        x = self.sized(cells, blanks)
        if self.patterned:
            x = np.concatenate([x, x * ((_squares(x) + 1e-12) ** -0.5)[:, None]], axis=1)
        u = self.clipped(x, False)
        z = np.empty((len(self.axes) + 2, len(u)), u.dtype)  # rows last, for a quick minimum
        np.dot(self.axes, u.T, out=z[:-2])
        z[-2], z[-1] = _squares(u), 1
        squares = self.first.dot(z).min(axis=0)
        for stage in self.later:
            left = np.flatnonzero(squares >= 1 - DOUBT)
            squares[left] = np.minimum(squares[left], (stage @ z.take(left, axis=1)).min(axis=0))
        return squares


def _scaler(rescale: Rescale, on_kernels: bool) -> Scaler:
    """In float32; or in float64, without the guards that take most of the time of one row."""
    terms = np.array([rescale.center, rescale.scale, rescale.scaled_fill])
    (center, scale, fill), softness = terms[:, None], rescale.softness

    def compiled(x: np.ndarray, _: bool) -> np.ndarray:
        from ceptron.kernels import encoding

        out = np.empty(x.shape, np.float32)
        encoding.rescale(x, terms, LARGEST, softness, out, 0)
        return out

    def plain(x: np.ndarray, blanks: bool) -> np.ndarray:
        u = (x - center) * scale
        if blanks:
            np.copyto(u, fill, where=np.isnan(u))
        return u / np.sqrt(1 + np.square(u / softness)) if softness else u

    return compiled if on_kernels else plain


def _squares(x: np.ndarray) -> np.ndarray:
    return np.vecdot(x, x) if len(x) == 1 else np.einsum("ij,ij->i", x, x)
