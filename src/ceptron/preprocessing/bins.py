"""The bin edges of the columns that enter an embedding."""

import numpy as np

from ceptron.base.blending import blended, distinct_rows, outer_bounds
from ceptron.base.primitives import Lookup, Node, cells_node
from ceptron.base.rounding import rounded
from ceptron.data.profile import Profile

MOVE = 1e-3  # of the narrowest bin, by which rounding may move an edge


class Bins:
    """Some columns in their order, from which any number of bins follows."""

    def __init__(self, profile: Profile, columns: np.ndarray) -> None:
        self.columns, self.fill = columns, profile.quartiles[1, columns]
        cells = profile.sample[:, columns]
        distinct, every = distinct_rows(cells), np.sort(cells.T)
        self.ordered = every if distinct is cells else np.sort(distinct.T)  # of the distinct rows
        self.values, self.masses = [], []
        for own in every:
            own = own[: own.searchsorted(np.nan)]
            firsts = np.flatnonzero(np.append(True, own[1:] != own[:-1]))
            counts = np.append(firsts[1:], len(own)) - firsts
            self.values.append(own[firsts])
            self.masses.append(np.sqrt(counts).cumsum())  # so that a spike cannot take all the bins

    def positions(self, bins: int) -> Node:
        """Place each value among edges at quantiles, blended since the model file keeps them."""
        steps = np.arange(bins + 1)
        edges, ranks = np.empty((2, bins + 1, len(self.columns)))
        for at, (values, mass) in enumerate(zip(self.values, self.masses, strict=True)):
            few = len(values) <= bins + 1
            picks = (
                steps if few else mass.searchsorted(mass[0] + steps / bins * (mass[-1] - mass[0]))
            )
            edges[:, at] = values.take(picks, mode="clip")
            ranks[:, at] = self.ordered[at].searchsorted(edges[:, at])
        blends = blended(self.ordered.T, ranks.astype(np.int64))
        low, high = outer_bounds(self.ordered.T, edges[[0, -1]], blends[[0, -1]])
        blends = np.sort(
            np.where(edges == edges[0], low, np.where(edges == edges[-1], high, blends)), 0
        )
        gaps = np.diff(blends, axis=0, prepend=-np.inf)
        blends = rounded(blends, np.float32, MOVE * np.where(gaps > 0, gaps, np.inf).min(axis=0))
        kept = tuple(own[rises] for own, rises in zip(blends.T, gaps.T > 0, strict=True))
        return Node(Lookup(self.fill, kept), cells_node(self.columns))
