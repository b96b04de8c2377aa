"""A summary of the training rows, to tell when new rows are unlike them. It holds none of them."""

from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.errors import Notice, listing
from ceptron.base.quantiles import quantiles
from ceptron.data.profile import Profile, evenly
from ceptron.data.repeats import fingerprints
from ceptron.data.table import Table
from ceptron.model.mahalanobis import Mahalanobis
from ceptron.preprocessing.primitives import Rescale

LEVELS = np.linspace(0, 1, 21)
SUMMARY_ROWS = 1000
FAR = 5  # training ranges beyond the training range


@dataclass(frozen=True, eq=False)
class Reference:
    quantiles: np.ndarray  # LEVELS x columns
    blank_share: np.ndarray
    fingerprints: np.ndarray  # of a sample of the rows
    mahalanobis: Mahalanobis | None

    @classmethod
    def of(cls, profile: Profile, thorough: bool = True) -> "Reference":
        """A bare fit is not `thorough`: it must not spend longer on this than on training."""
        most = SUMMARY_ROWS if thorough else SUMMARY_ROWS // 4
        cells = profile.table.cells(evenly(profile.sample_rows, most))
        summary = quantiles(cells, None, LEVELS)
        summary[0], summary[-1] = profile.extremes
        columns = profile.schema.positions("number")
        mahalanobis = None
        if len(columns) and len(cells) >= 3:
            low, median, high = summary[[1, len(LEVELS) // 2, -2]][:, columns]
            spread = np.where(high > low, high - low, np.ptp(summary[:, columns], axis=0))
            rescale = Rescale(median, median, 1 / np.where(spread > 1e-300, spread, 1))
            mahalanobis = Mahalanobis.fit(cells, columns, rescale, correlated=thorough)
        return cls(summary, profile.blanks / len(profile.rows), fingerprints(cells), mahalanobis)

    def widened(self, cells: np.ndarray) -> "Reference":
        """With its extremes moved out to take in these rows."""
        summary = self.quantiles.copy()
        summary[0] = np.fmin(summary[0], np.fmin.reduce(cells))
        summary[-1] = np.fmax(summary[-1], np.fmax.reduce(cells))
        return replace(self, quantiles=summary)

    @cached_property
    def plausible(self) -> tuple[np.ndarray, np.ndarray]:
        low, high = self.quantiles[0], self.quantiles[-1]
        margin = np.where(high > low, FAR * np.minimum(high / 2 - low / 2, 1e300) * 2, np.inf)
        return low - margin, high + margin

    def check(self, table: Table) -> list[Notice]:
        """Notices of blanks where training had none, and of columns that look like another unit."""
        low, high = self.plausible
        least, greatest = table.extremes
        if (least >= low).all() and (greatest <= high).all():
            return []
        blank, far = np.zeros(len(low), bool), np.zeros(len(low), np.int64)
        for span in table.spans():
            cells = table.cells(span)
            if not ((cells >= low) & (cells <= high)).all():
                blank |= np.isnan(cells).any(axis=0)
                far += ((cells < low) | (cells > high)).sum(axis=0)
        far[table.schema.positions("category")] = 0

        names, notices = np.array(table.schema.names, object), []
        surprising = names[blank & (self.blank_share == 0)]
        if len(surprising):
            text = (
                f"Filled blank cells in {listing(surprising)} with a typical value; training had "
                "none there."
            )
            notices.append(Notice("blank cells", text))
        outside = names[far > table.n_rows / 5]
        if len(outside):
            text = (
                f"Values of {listing(outside)} lie far outside the training range, so these "
                "predictions are not to be trusted. Check the unit and the sensor."
            )
            notices.append(Notice("out of range", text))
        return notices
