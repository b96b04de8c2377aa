"""Each row's distances from the training rows, as a user gets them."""

from dataclasses import dataclass

import numpy as np

from ceptron.base.errors import count, figure
from ceptron.plots import Axes, charts
from ceptron.plots.display import Displayed

LEAST_SHOWN = 0.01  # of a limit, since a logarithmic axis has no zero


@dataclass(frozen=True, eq=False)
class Distances(Displayed):
    """What ``unusual(X, distances=True)`` returns. Each window of a recording is a row.

    Attributes
    ----------
    distances : dict of str to ndarray of shape (n_rows,)
        Each row's distance, by the name of the check: "range", "mahalanobis", "residual",
        "nearest_cluster", "nearest_centroid" and "unseen", as far as the model has them.
    limits : dict of str to float
        The distance beyond which each check finds a row unusual.
    """

    distances: dict[str, np.ndarray]
    limits: dict[str, float]

    @property
    def unusual(self) -> np.ndarray:
        """Whether each row passes any limit."""
        return np.any([own > self.limits[name] for name, own in self.distances.items()], axis=0)

    def __repr__(self) -> str:
        lines = [
            f"  {name}: {np.count_nonzero(own > self.limits[name]):,} beyond "
            f"{figure(self.limits[name])}, the farthest at {figure(own.max(initial=0))}"
            for name, own in self.distances.items()
        ]
        flags = self.unusual
        return "\n".join([f"Unusual: {flags.sum():,} of {count(len(flags), 'row')}.", *lines])

    def _has_picture(self) -> bool:
        return bool(len(self.unusual))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each distance over its limit on `ax`, or on new axes, and return the axes."""
        rows = 1 + np.arange(len(self.unusual))
        series = {
            name: (own / self.limits[name]).clip(LEAST_SHOWN)
            for name, own in self.distances.items()
        }
        series["limit"] = np.ones(len(rows))
        return charts.lines(ax, rows, series, "row", "distance / limit", log=True)
