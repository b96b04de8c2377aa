"""A summary of the training rows, to tell when new rows are unlike them. It holds none of them."""

from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.blending import blended_quantiles, distinct_rows, outer_bounds
from ceptron.base.caching import cached_property
from ceptron.base.errors import Notice, listing
from ceptron.base.quantiles import quantiles
from ceptron.data.inputs import kind_of
from ceptron.data.profile import Profile, evenly
from ceptron.data.schema import Schema
from ceptron.data.table import Table
from ceptron.model.centroids import Centroids
from ceptron.model.clusters import Clusters
from ceptron.model.hashes import RowHashes
from ceptron.model.mahalanobis import Mahalanobis
from ceptron.model.states import States
from ceptron.preprocessing.primitives import Rescale

LEVELS = np.linspace(0, 1, 21)
SUMMARY_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Limits:
    """Of a row's distances beyond the range, off the subspace and from the nearest cluster."""

    usual: np.ndarray  # beyond which a row is unusual; infinite for a check that is not made
    greatest: np.ndarray  # that any held-out row reached
    n_held: int
    middle: float = 0.0  # nearer to the centre than this, a row needs no cluster

    def __post_init__(self) -> None:
        if not self.usual.shape == self.greatest.shape == (3,) or self.n_held < 1:
            raise ValueError("the limits do not fit the checks")


@dataclass(frozen=True)
class Influence:
    """The limits of T² and Q on that many components, which 1% of held-out rows passed."""

    components: int
    t2: float
    q: float


@dataclass(frozen=True, eq=False)
class Reference:
    """`evaluation.unusual` adds the Mahalanobis axes, and all that follows them here."""

    quantiles: np.ndarray  # LEVELS x columns
    blank_share: np.ndarray
    fingerprints: np.ndarray  # only in files of earlier releases: long hashes of some rows
    mahalanobis: Mahalanobis | None
    clusters: Clusters | None = None
    limits: Limits | None = None
    centroids: Centroids | None = None  # of classes of recordings, in units of their own limit
    influence: Influence | None = None
    background: np.ndarray | None = None  # made-up rows, for explanations
    hashes: tuple[RowHashes, ...] = ()  # of the rows of each fit
    n_rows: int = 0  # that the quantiles are worth
    states: States | None = None

    def __post_init__(self) -> None:
        if self.background is not None and self.background.shape[1:] != self.blank_share.shape:
            raise ValueError("the background does not fit the columns")

    @classmethod
    def of(
        cls, profile: Profile, most_rows: int = SUMMARY_ROWS, columns: np.ndarray | None = None
    ) -> "Reference":
        """Distances are measured in these `columns`, or else in all the numbers."""
        cells = profile.table.cells(evenly(profile.sample_rows, most_rows))
        summary, categories = blended_quantiles(cells, LEVELS), profile.schema.positions("category")
        extremes = np.array(profile.extremes)
        summary[[0, -1]] = outer_bounds(cells, extremes, summary[[0, -1]])
        summary[1:-1, categories] = quantiles(cells[:, categories], None, LEVELS[1:-1])
        summary[0, categories], summary[-1, categories] = extremes[:, categories]
        columns = measured_columns(profile.schema) if columns is None else columns
        mahalanobis = None
        if len(columns) and len(cells) >= 3:
            low, median, high = summary[[1, len(LEVELS) // 2, -2]][:, columns]
            spread = np.where(high > low, high - low, np.ptp(summary[:, columns], axis=0))
            rescale = Rescale(median, median, 1 / np.where(spread > 1e-300, spread, 1))
            held = np.arange(len(cells)) % 3 == 1
            mahalanobis = Mahalanobis.fit(cells[~held], columns, rescale, most_axes=0)
            distances = np.sort(mahalanobis.distance(cells[held])[:, 0])
            mahalanobis = replace(mahalanobis, distances=distances)
        blank_share = profile.blanks / len(profile.rows)
        # Blends place a quantile only to within a few different rows, however often they repeat.
        n_rows = len(distinct_rows(cells))
        if n_rows < len(cells) and (summary == quantiles(cells, None, LEVELS))[1:-1].all():
            n_rows = len(cells)
        return cls(summary, blank_share, np.zeros(0, np.int64), mahalanobis, n_rows=n_rows)

    @property
    def n_summarised(self) -> int:
        """0 for a stream, whose inner quantiles are only those of its first chunk."""
        return self.n_rows or len(self.fingerprints)

    @cached_property
    def constants(self) -> dict[int, float]:
        """The value of each column that had only one, or NaN if it was all blank."""
        low, blank = self.quantiles[0], self.blank_share == 1
        columns = np.flatnonzero(blank | ((low == self.quantiles[-1]) & (self.blank_share == 0)))
        return dict(zip(columns.tolist(), np.where(blank, np.nan, low)[columns], strict=True))

    def widened(self, cells: np.ndarray, categories: np.ndarray) -> "Reference":
        """With its extremes moved out, and its blanks extended, to take in these rows."""
        summary = self.quantiles.copy()
        ends = summary[[0, -1]]
        low, high = np.fmin(ends[0], np.fmin.reduce(cells)), np.fmax(ends[1], np.fmax.reduce(cells))
        if not np.array_equal([low, high], ends):
            summary[[0, -1]] = outer_bounds(cells, np.array([low, high]), ends)
        summary[0, categories], summary[-1, categories] = low[categories], high[categories]
        blank_share = np.where(self.blank_share, self.blank_share, np.isnan(cells).mean(axis=0))
        return replace(self, quantiles=summary, blank_share=blank_share)

    def blank_notices(self, table: Table) -> list[Notice]:
        """Of blanks where training had none."""
        surprising = np.flatnonzero(np.isnan(table.extremes[0]) & (self.blank_share == 0))
        if len(surprising):
            named = np.setdiff1d(kind_of(table.schema).given_columns, table.schema.cropped)
            surprising = np.intersect1d(surprising, named)
        if not len(surprising):
            return []
        names = np.array(table.schema.names, object)[surprising]
        text = (
            f"Filled blank cells in {listing(names)} with a typical value; training had none there."
        )
        return [Notice("blank cells", text)]


def measured_columns(schema: Schema) -> np.ndarray:
    return np.setdiff1d(schema.positions("number"), schema.cropped)
