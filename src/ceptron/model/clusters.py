"""How far a row lies from the nearest cluster of training rows.

A row is seen twice over: by its values, and by its pattern, which is the row divided by its length.
A sensor array's pattern tells the substance whatever its strength. Both are clipped hard, so that
many small departures count for more than one large one, which the other checks catch.
"""

from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.blending import LEAST_BLENDED, blended_quantiles, distinct_rows
from ceptron.base.quantiles import IQR_PER_DEVIATION
from ceptron.data.profile import evenly
from ceptron.model.mahalanobis import CEILING, MOST_CELLS
from ceptron.preprocessing.primitives import Affine, Node, Rescale, cells_node, joined
from ceptron.preprocessing.whiten import leading_eigenpairs

SOFTNESS = 0.5  # deviations
ROWS_PER_CLUSTER, STEPS = 8, 4
LOCALITY = 0.5  # at 1, a tight cluster would allow no more than its own scatter; at 0, all alike
LEAST_SCATTER = 0.015  # or in a few columns, any small gap between the rows would be unusual
ONE_SIDED = 0.5  # the mean over the mean magnitude: 1 for values of one sign, 0 for centred ones
SCALING_ROWS, SLAB = 2000, 256


@dataclass(frozen=True, eq=False)
class Clusters:
    columns: np.ndarray
    fill: np.ndarray
    sizes: np.ndarray  # each column's mean magnitude, which is its unit in the pattern
    center: np.ndarray  # of the values, and then of the pattern
    scale: np.ndarray
    mean: np.ndarray  # after scaling and clipping
    axes: np.ndarray
    centres: np.ndarray  # clusters x axes
    scatters: np.ndarray  # the squared distance that is usual for each

    @classmethod
    def fit(
        cls, cells: np.ndarray, columns: np.ndarray, most_axes: int, most_clusters: int
    ) -> "Clusters | None":
        """By k-means (Lloyd, 1982) on the leading principal components."""
        cells = distinct_rows(cells[:, columns])  # so that no centre is the copies of one row
        some = evenly(np.arange(len(cells)), SCALING_ROWS)
        [fill] = blended_quantiles(cells[some], np.array([0.5]))
        filled = np.where(np.isnan(cells), fill, cells)
        sizes = (np.abs(filled) / len(cells)).sum(axis=0)
        sizes = np.where(sizes > 1e-300, sizes, 1)
        # Fewer columns have no pattern, nor have rows that lie around the origin.
        patterned = len(columns) >= 3 and np.abs((filled / sizes).mean(axis=0)).mean() > ONE_SIDED
        views = _views(cells_node(np.arange(len(columns))), fill, sizes, patterned)(cells)
        least, low, center, high, greatest = blended_quantiles(views[some], np.linspace(0, 1, 5))
        spread = np.where(high - low > 1e-6, (high - low) / IQR_PER_DEVIATION, greatest - least)
        scale = 1 / np.where(spread > 1e-6, spread, 1)
        u = Rescale(center, center, scale, SOFTNESS)(views)
        mean = u.mean(axis=0)
        u -= mean

        _, axes = leading_eigenpairs(u, min(most_axes, MOST_CELLS // u.shape[1]))
        z, count = u @ axes, min(most_clusters, len(u) // ROWS_PER_CLUSTER)
        if not axes.size or not count:
            return None
        centres, nearest = _k_means(z, count)
        if not len(centres):
            return None
        squares = np.square(u).sum(axis=1) + (centres[nearest] * (centres[nearest] - 2 * z)).sum(1)
        scatters = local_scatters(squares, nearest, len(centres))
        fitted = cls(columns, fill, sizes, center, scale, mean, axes, centres, scatters)
        return replace(fitted, axes=axes.astype(np.float32), centres=centres.astype(np.float32))

    @property
    def patterned(self) -> bool:
        return len(self.center) > len(self.columns)

    def distance_of(self, cells: Node) -> Node:
        """From the cells of its `columns`, in units of the nearest cluster's own scatter."""
        views = _views(cells, self.fill, self.sizes, self.patterned)
        u = Node(Rescale(self.center, self.center, self.scale, SOFTNESS), views) - self.mean
        z = Node(Affine(self.axes.astype(float), np.zeros(self.axes.shape[1])), u)
        return nearest_distance(u, z, self.centres.astype(float), self.scatters)


def local_scatters(squares: np.ndarray, nearest: np.ndarray, count: int) -> np.ndarray:
    """The usual squared distance of each cluster, from those of the rows to their `nearest`."""
    usual = max(float(np.median(squares)), LEAST_SCATTER)
    # Two typical rows join each cluster, since a few members understate its scatter.
    own = (np.bincount(nearest, squares, count) + 2 * usual) / (
        np.bincount(nearest, minlength=count) + 2
    )
    return np.maximum(usual * (own / usual) ** LOCALITY, LEAST_SCATTER)


def nearest_distance(u: Node, z: Node, centres: np.ndarray, scatters: np.ndarray) -> Node:
    """From `u` to the nearest centre, which lies along the axes on which `u` has the values `z`."""
    closeness = Node(Affine(*closeness_terms(centres, scatters)), joined(z, (u * u).sum()))
    return (0 - closeness.max()).apply("maximum", 0).apply("sqrt")


def closeness_terms(centres: np.ndarray, scatters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The affine map from z and |u|² to −|u − c|² = 2 z·c − |u|² − |c|², over each scatter."""
    matrix = np.vstack([2 * centres.T, -np.ones(len(centres))]) / scatters
    return matrix, -np.square(centres).sum(axis=1) / scatters


def _views(cells: Node, fill: np.ndarray, sizes: np.ndarray, patterned: bool) -> Node:
    x = Node(Rescale(fill, np.zeros(len(fill)), 1 / sizes, CEILING), cells)
    return joined(x, x / ((x * x).sum() + 1e-12).apply("sqrt")) if patterned else x


def _k_means(z: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The centres, and each row's nearest."""
    single = np.column_stack([z, np.ones(len(z))]).astype(np.float32)

    def nearest_of(centres: np.ndarray) -> np.ndarray:
        """By z·c − |c|² / 2, for a slab of rows at a time, which stays in the cache."""
        matrix = np.vstack([centres.T, -np.square(centres).sum(axis=1) / 2]).astype(np.float32)
        slabs = (single[first : first + SLAB] for first in range(0, len(z), SLAB))
        return np.concatenate([(slab @ matrix).argmax(axis=1) for slab in slabs])

    centres = z[np.random.default_rng(0).permutation(len(z))[:count]]
    for _ in range(STEPS):
        nearest = nearest_of(centres)
        members = np.bincount(nearest)
        sums = np.column_stack([np.bincount(nearest, column) for column in z.T])
        kept = members >= LEAST_BLENDED
        if not kept.any():
            return centres[:0], nearest
        centres = sums[kept] / members[kept, None]
    return centres, nearest_of(centres)
