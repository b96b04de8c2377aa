"""Each column of the training rows in a few numbers, none of which gives a row away."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ceptron.base.blending import blended_quantiles, distinct_rows, outer_bounds
from ceptron.base.caching import cached_property
from ceptron.base.errors import Notice, listing
from ceptron.base.primitives import Rescale
from ceptron.base.quantiles import quantiles
from ceptron.base.rounding import rounded
from ceptron.data.inputs import kind_of
from ceptron.data.profile import Profile, evenly
from ceptron.data.table import Table
from ceptron.outliers.rare_states import States

LEVELS = np.linspace(0, 1, 21)  # steps of 5%, well below the least drift that matters
LARGE = 20_000  # values, from which their last digits would swell the model file


@dataclass(frozen=True, eq=False)
class Summary:
    quantiles: np.ndarray  # LEVELS x columns
    blank_share: np.ndarray
    n_summarised: int  # the rows that the inner quantiles are worth; 0 for those of a first chunk
    states: States | None = None

    @classmethod
    def of(cls, profile: Profile, most_rows: int) -> Self:
        """Summarise the rows of `profile`, with the inner quantiles from at most so many."""
        cells = profile.table.cells(evenly(profile.sample_rows, most_rows))
        summary, categories = blended_quantiles(cells, LEVELS), profile.schema.positions("category")
        extremes = np.array(profile.extremes)
        summary[[0, -1]] = outer_bounds(cells, extremes, summary[[0, -1]])
        summary[1:-1, categories] = quantiles(cells[:, categories], None, LEVELS[1:-1])
        summary[0, categories], summary[-1, categories] = extremes[:, categories]
        # Blends place a quantile only to within a few different rows, however often they repeat.
        n_rows = len(distinct_rows(cells))
        if n_rows < len(cells) and (summary == quantiles(cells, None, LEVELS))[1:-1].all():
            n_rows = len(cells)
        if summary.size > LARGE:  # a value that rows share must stay exact
            free = (summary != extremes[0]) & (summary != extremes[1])
            summary = rounded(summary, np.float32, 1e-5 * (summary[-1] - summary[0]) * free)
        return cls(summary, profile.blanks / len(profile.rows), n_rows)

    def robust_scaling(self, columns: np.ndarray) -> Rescale:
        """Scale these columns about their medians, by their range from 5% to 95% or their whole."""
        least, low, median, high, most = self.quantiles[[0, 1, len(LEVELS) // 2, -2, -1]][
            :, columns
        ]
        whole = np.where(most > np.nextafter(least, np.inf), most - least, 0)
        spread = np.where(high > low, high - low, whole)
        return Rescale(median, median, 1 / np.where(spread > 1e-300, spread, 1))

    @cached_property
    def constants(self) -> dict[int, float]:
        """The value of each column that had only one, or NaN if it was all blank."""
        low, blank = self.quantiles[0], self.blank_share == 1
        columns = np.flatnonzero(blank | ((low == self.quantiles[-1]) & (self.blank_share == 0)))
        return dict(zip(columns.tolist(), np.where(blank, np.nan, low)[columns], strict=True))

    def widened(self, cells: np.ndarray, categories: np.ndarray) -> Self:
        """Move the extremes out, and extend the blanks, to take in these rows."""
        summary = self.quantiles.copy()
        ends = summary[[0, -1]]
        low, high = np.fmin(ends[0], np.fmin.reduce(cells)), np.fmax(ends[1], np.fmax.reduce(cells))
        if not np.array_equal([low, high], ends):
            summary[[0, -1]] = outer_bounds(cells, np.array([low, high]), ends)
        summary[0, categories], summary[-1, categories] = low[categories], high[categories]
        blank_share = np.where(self.blank_share, self.blank_share, np.isnan(cells).mean(axis=0))
        return replace(self, quantiles=summary, blank_share=blank_share)

    def blank_notices(self, table: Table) -> list[Notice]:
        """Tell of blank cells in columns that had none in training."""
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
        return [Notice("blank cells", text, facts={"columns": names.tolist()})]
