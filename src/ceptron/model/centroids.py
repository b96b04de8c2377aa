"""How far a recording lies from the nearest class, in the features that tell the classes apart.

Most of a recording's features vary for other reasons, such as a drifting baseline, and would hide
a new odor. See Lee, Lee, Lee and Shin (2018), "A Simple Unified Framework for Detecting
Out-of-Distribution Samples and Adversarial Attacks".
"""

from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.blending import blended_quantiles
from ceptron.base.caching import cached_property
from ceptron.model.clusters import local_scatters, nearest_distance
from ceptron.model.mahalanobis import CEILING
from ceptron.preprocessing.primitives import Node, Rescale, cells_node

MOST_FEATURES = 32
LEAST_SCATTER = 0.03  # of a feature's whole spread, or one that never varies in a class would rule


@dataclass(frozen=True, eq=False)
class Centroids:
    columns: np.ndarray
    center: np.ndarray
    scale: np.ndarray  # to a unit deviation within the classes
    centres: np.ndarray  # classes x columns
    scatters: np.ndarray  # the squared distance that counts as 1, for each class

    @classmethod
    def fit(cls, cells: np.ndarray, y: np.ndarray) -> "Centroids | None":
        """The features are those with the greatest ratio of whole spread to that within classes."""
        _, classes = np.unique(y, return_inverse=True)
        known = np.flatnonzero(~np.isnan(cells).all(axis=0))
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

    def in_units_of(self, limit: float) -> "Centroids":
        return replace(self, scatters=self.scatters * limit**2)

    @cached_property
    def distance(self) -> Node:
        """Of rows of cells, as one column."""
        u = Node(Rescale(self.center, self.center, self.scale, CEILING), cells_node(self.columns))
        return nearest_distance(u, u, self.centres, self.scatters)
