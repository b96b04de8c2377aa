"""The nearest centroid: how far a row lies from every class, in the features that tell them apart.

Most of a recording's features vary for other reasons, such as a drifting baseline, and would hide
a new odor. See Lee, Lee, Lee and Shin (2018), "A Simple Unified Framework for Detecting
Out-of-Distribution Samples and Adversarial Attacks".
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ceptron.base.blending import LEAST_BLENDED, blended_quantiles, distinct_rows
from ceptron.base.primitives import Node, Rescale, cells_node
from ceptron.data.inputs import kind_of
from ceptron.outliers.check import MARGIN, Check, Context, Sample
from ceptron.outliers.mahalanobis import CEILING
from ceptron.outliers.nearest_cluster import local_scatters, nearest_distance
from ceptron.outliers.tails import fence

MOST_FEATURES = 32  # bounds its size, so that it fits on any chip
LEAST_SCATTER = 0.03  # of a feature's whole spread, or one that never varies in a class would rule


@dataclass(frozen=True, eq=False)
class NearestCentroid(Check):
    """The distance to the nearest class's mean, in units of that class's own scatter."""

    name, reason = "nearest_centroid", "far from every class"
    false_alarms, least_limit, compact = 0.03, 1.5, True
    columns: np.ndarray
    center: np.ndarray
    scale: np.ndarray  # to a unit deviation within the classes
    centres: np.ndarray  # classes x columns
    scatters: np.ndarray  # the squared distance that counts as 1, for each class

    @classmethod
    def suits(cls, sample: Sample) -> bool:
        """Require compact classes, each with so many different rows that its mean is none."""
        if sample.classes is None or not kind_of(sample.context.schema).compact_classes:
            return False
        different = distinct_rows(np.column_stack([sample.classes, sample.cells]))[:, 0]
        return np.unique(different, return_counts=True)[1].min() >= LEAST_BLENDED

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        """Keep the features with the greatest ratio of whole spread to that within classes."""
        assert sample.classes is not None
        cells, (_, classes) = sample.cells, np.unique(sample.classes, return_inverse=True)
        known = sample.context.schema.positions("number")
        known = known[~np.isnan(cells[:, known]).all(axis=0)]
        center = blended_quantiles(cells[:, known], np.array([0.5]))[0]
        x = np.nan_to_num(cells[:, known] - center)
        means = np.array([x[classes == own].mean(axis=0) for own in range(classes.max() + 1)])
        whole, within = (np.sqrt(np.square(own).mean(axis=0)) for own in (x, x - means[classes]))
        within += LEAST_SCATTER * whole
        ratios = np.divide(whole, within, out=np.zeros(len(known)), where=within > 1e-300)
        best = np.argsort(-ratios, kind="stable")[:MOST_FEATURES]
        best = np.sort(best[ratios[best] > max(np.sqrt(ratios.max(initial=0)), 1)])
        if not len(best):
            return None
        centres = means[:, best] / within[best]
        squares = np.square(x[:, best] / within[best] - centres[classes]).sum(axis=1)
        scatters = local_scatters(squares, classes, len(centres))
        return cls(known[best], center[best], 1 / within[best], centres, scatters)

    def distance(self, context: Context) -> Node:
        u = Node(Rescale(self.center, self.center, self.scale, CEILING), cells_node(self.columns))
        return nearest_distance((u * u).sum(), u, self.centres, self.scatters)

    def limited(self, held: np.ndarray, allowance: float, sample: Sample) -> Self:
        # Far rows were sought in other features, so it trims its own and keeps its whole share.
        return super().limited(held[held <= fence(held)], 1, sample)

    def raised(self, held: np.ndarray) -> Self:
        return replace(self, limit=max(self.limit, MARGIN * float(held.max())))
