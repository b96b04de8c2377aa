"""The nearest cluster: how far a row lies from every group of training rows.

A row is seen twice over: by its values, and by its pattern, which is the row divided by its length.
A sensor array's pattern tells the substance whatever its strength. Both are clipped hard, so that
many small departures count for more than one large one, which the other checks catch.

With several classes, each has its own clusters. Then the directions in which a class varies count
for less, and a row that lies between two classes counts as farther.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ceptron.base.blending import LEAST_BLENDED, blended_quantiles, distinct_rows
from ceptron.base.primitives import Affine, Node, Rescale, cells_node, joined
from ceptron.base.quantiles import IQR_PER_DEVIATION
from ceptron.base.rounding import rounded
from ceptron.data.inputs import kind_of
from ceptron.data.profile import evenly
from ceptron.outliers.between_classes import (
    LEAST_CLASSES,
    MOST_CLASSES,
    doubted,
    weight_of_doubt,
    within_classes,
)
from ceptron.outliers.check import MOST_GAIN, Check, Context, Sample
from ceptron.outliers.holes import filled_radius
from ceptron.outliers.mahalanobis import CEILING, MOST_CELLS, Mahalanobis
from ceptron.outliers.spectral_residual import Residual
from ceptron.preprocessing.whiten import leading_eigenpairs

SOFTNESS, CLASS_SOFTNESS = 0.5, 2.0  # deviations, at which a value is clipped
ROWS_PER_CLUSTER = 8  # so that most clusters have enough rows to blend
STEPS = 4  # of k-means; the centres need only cover the rows, and not converge
LOCALITY = 0.5  # at 1, a tight cluster would allow no more than its own scatter; at 0, all alike
LEAST_SCATTER = 0.015  # or in a few columns, any small gap between the rows would be unusual
ONE_SIDED = 0.5  # the mean over the mean magnitude: 1 for values of one sign, 0 for centred ones
SCALING_ROWS = 2000  # enough to place the quartiles
BESIDE_RESIDUAL = 0.3  # times its share of the false alarms
SLAB = 256  # rows whose distances to all the centres stay in the cache


@dataclass(frozen=True, eq=False)
class NearestCluster(Check):
    """The distance to the nearest centre of k-means, in units of that cluster's own scatter."""

    name, reason = "nearest_cluster", "far from every training row"
    false_alarms, least_limit = 0.035, 1.5
    columns: np.ndarray
    fill: np.ndarray
    sizes: np.ndarray  # each column's mean magnitude, which is its unit in the pattern
    center: np.ndarray  # of the values, and then of the pattern
    scale: np.ndarray
    mean: np.ndarray  # after scaling and clipping
    axes: np.ndarray
    centres: np.ndarray  # clusters x axes
    scatters: np.ndarray  # the squared distance that is usual for each
    middle: float = 0.0  # within this Mahalanobis distance, a row needs no cluster
    # Only with classes:
    gains: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of the axes
    owners: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # of the clusters
    doubt: float = 0.0  # its weight in the squared distance
    unit: float = 1.0  # of that
    softness: float = SOFTNESS

    @classmethod
    def suits(cls, sample: Sample) -> bool:
        return super().suits(sample) and sample.size.clusters > 0

    @classmethod
    def fit(cls, sample: Sample, softness: float = SOFTNESS) -> Self | None:
        """Run k-means (Lloyd, 1982) on the leading principal components."""
        cells, columns, (most_axes, most_clusters) = sample.cells, sample.columns, sample.size
        # No centre may be the duplicates of one row.
        if by_class := _has_classes(sample):
            both = distinct_rows(np.column_stack([cells[:, columns], np.asarray(sample.classes)]))
            cells, classes, softness = both[:, :-1], both[:, -1], CLASS_SOFTNESS
        else:
            cells = distinct_rows(cells[:, columns])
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
        u = Rescale(center, center, scale, softness)(views)
        mean = u.mean(axis=0)
        u -= mean

        _, axes = leading_eigenpairs(u, min(most_axes, MOST_CELLS // u.shape[1]))
        z, count = u @ axes, min(most_clusters, len(u) // ROWS_PER_CLUSTER)
        if not axes.size or not count:
            return None
        across = np.square(u).sum(axis=1) - np.square(z).sum(axis=1)
        gains, owners = np.zeros(0), np.zeros(0, np.int64)
        if by_class:
            turns, gains = within_classes(z, classes)
            axes, z = axes @ turns, z @ turns * gains
            centres, owners = _of_classes(z, classes, count)
            nearest = _nearest(z, centres) if len(centres) else owners
        else:
            centres, nearest = _k_means(z, count)
        if not len(centres):
            return None
        centres = rounded(centres, np.float16, softness / 100)
        squares = across + np.square(z - centres[nearest]).sum(axis=1)
        scatters = local_scatters(squares, nearest, len(centres))
        scatters = rounded(scatters, np.float16, scatters / 1000)
        tables = axes.astype(np.float32), centres.astype(np.float32), scatters
        fitted = cls(columns, fill, sizes, center, scale, mean, *tables, 0.0, gains, owners)
        fitted = replace(fitted, softness=softness)
        if len(np.unique(owners)) < LEAST_CLASSES:
            return fitted
        norms = across + np.square(z).sum(axis=1)
        return fitted._doubting(np.column_stack([z, norms])[some], classes[some])

    def _doubting(self, points: np.ndarray, classes: np.ndarray) -> Self:
        """Weigh the doubt, on rows as their places and squared norms."""
        known, firsts = np.unique(self.owners, return_index=True)
        matrix, offset = closeness_terms(self.centres.astype(float), self.scatters)
        squares = np.minimum.reduceat(-(points @ matrix + offset), firsts, axis=1).clip(0)
        doubt, unit = weight_of_doubt(squares, classes[:, None] == known)
        return replace(self, doubt=doubt, unit=unit)

    @property
    def patterned(self) -> bool:
        return len(self.center) > len(self.columns)

    def distance(self, context: Context) -> Node:
        views = _views(context.cells(self.columns), self.fill, self.sizes, self.patterned)
        u = Node(Rescale(self.center, self.center, self.scale, self.softness), views) - self.mean
        z = Node(Affine(self.axes.astype(float), np.zeros(self.axes.shape[1])), u)
        norm, centres = (u * u).sum(), self.centres.astype(float)
        if len(self.gains):
            norm, z = norm - (z * z * (1 - np.square(self.gains))).sum(), z * self.gains
        if not self.doubt:
            return nearest_distance(norm, z, centres, self.scatters)
        both, of_class = joined(z, norm), self.owners == np.unique(self.owners)[:, None]
        terms = (closeness_terms(centres[own], self.scatters[own]) for own in of_class)
        squares = 0 - joined(*(Node(Affine(*own), both).max() for own in terms))
        return (doubted(squares.apply("maximum", 0), self.doubt) * (1 / self.unit)).apply("sqrt")

    def limited(self, held: np.ndarray, allowance: float, sample: Sample) -> Self:
        gaussian = sample.context.find(Mahalanobis)
        middle = filled_radius(gaussian, sample.cells) if gaussian else 0.0
        # The false alarms go to the check that catches most with them.
        if sample.context.find(Residual):
            allowance *= BESIDE_RESIDUAL
        return replace(super().limited(held, allowance, sample), middle=middle)

    def score(self, context: Context) -> Node:
        score, gaussian = super().score(context), context.find(Mahalanobis)
        if not gaussian or not self.middle:
            return score
        return score.apply("minimum", context.distance(gaussian) * (1 / self.middle))

    @property
    def cancels(self) -> bool:
        return bool(len(self.mean) * min(self.softness, 1) ** 2 > MOST_GAIN * self.scatters.min())


def local_scatters(squares: np.ndarray, nearest: np.ndarray, count: int) -> np.ndarray:
    """Estimate each cluster's usual squared distance, from those of the rows to their `nearest`."""
    usual = max(float(np.median(squares)), LEAST_SCATTER)
    # Two typical rows join each cluster, since a few members understate its scatter.
    own = (np.bincount(nearest, squares, count) + 2 * usual) / (
        np.bincount(nearest, minlength=count) + 2
    )
    return np.maximum(usual * (own / usual) ** LOCALITY, LEAST_SCATTER)


def nearest_distance(norm: Node, z: Node, centres: np.ndarray, scatters: np.ndarray) -> Node:
    """Describe the distance to the nearest centre, from a point at `z` of squared `norm`."""
    closeness = Node(Affine(*closeness_terms(centres, scatters)), joined(z, norm))
    return (0 - closeness.max()).apply("maximum", 0).apply("sqrt")


def closeness_terms(centres: np.ndarray, scatters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Make the affine map from z and |u|² to −|u − c|² = 2 z·c − |u|² − |c|², over each scatter."""
    matrix = np.vstack([2 * centres.T, -np.ones(len(centres))]) / scatters
    return matrix, -np.square(centres).sum(axis=1) / scatters


def _views(cells: Node, fill: np.ndarray, sizes: np.ndarray, patterned: bool) -> Node:
    x = Node(Rescale(fill, np.zeros(len(fill)), 1 / sizes, CEILING), cells)
    return joined(x, x / ((x * x).sum() + 1e-12).apply("sqrt")) if patterned else x


def _has_classes(sample: Sample) -> bool:
    """Tell whether there are several, unless each is so compact as to have one centre."""
    if sample.classes is None or kind_of(sample.context.schema).compact_classes:
        return False
    return LEAST_CLASSES <= len(np.unique(sample.classes)) <= MOST_CLASSES


def _of_classes(z: np.ndarray, classes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Share about `count` centres among the classes. Give them, and the class of each, in order."""
    names, sizes = np.unique(classes, return_counts=True)
    counts = np.maximum(sizes * count // len(z), 1)
    found = [_k_means(z[classes == name], n)[0] for name, n in zip(names, counts, strict=True)]
    return np.concatenate(found), names.astype(np.int64).repeat(list(map(len, found)))


def _nearest(z: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Find the centre with the greatest z·c − |c|² / 2, for a slab of rows at a time."""
    single = np.column_stack([z, np.ones(len(z))]).astype(np.float32)
    matrix = np.vstack([centres.T, -np.square(centres).sum(axis=1) / 2]).astype(np.float32)
    slabs = (single[first : first + SLAB] for first in range(0, len(z), SLAB))
    return np.concatenate([(slab @ matrix).argmax(axis=1) for slab in slabs])


def _k_means(z: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Find the centres, and each row's nearest."""
    centres = z[np.random.default_rng(0).permutation(len(z))[:count]]
    columns = np.ascontiguousarray(z.T)
    for _ in range(STEPS):
        nearest = _nearest(z, centres)
        members = np.bincount(nearest)
        sums = np.column_stack([np.bincount(nearest, column) for column in columns])
        kept = members >= LEAST_BLENDED
        if not kept.any():
            return centres[:0], nearest
        centres = sums[kept] / members[kept, None]
    return centres, _nearest(z, centres)
