"""A summary of the training rows, to tell when new rows are unlike them.

It holds no row of the table.
"""

from dataclasses import dataclass, replace

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.base.errors import Notice, listing
from ceptron.data.profile import Profile, evenly, quantiles
from ceptron.data.table import Table
from ceptron.model.mahalanobis import Cloud, fingerprints
from ceptron.preprocessing.encoder import Scaled

LEVELS = np.linspace(0, 1, 21)
SUMMARY_ROWS = 1000
FAR = 5  # training ranges beyond the training range


@dataclass(frozen=True, eq=False)
class Reference:
    quantiles: np.ndarray  # LEVELS x columns
    blank_share: np.ndarray
    fingerprints: np.ndarray  # of a sample of the rows
    cloud: Cloud | None

    @classmethod
    def of(cls, profile: Profile, thorough: bool = True) -> "Reference":
        """A fit without preprocessing is not `thorough`: it must not spend longer on this than on
        training.
        """
        cells = profile.table.cells(
            evenly(profile.sample_rows, SUMMARY_ROWS if thorough else SUMMARY_ROWS // 4)
        )
        knots, columns, cloud = (
            quantiles(cells, None, LEVELS),
            profile.schema.positions("number"),
            None,
        )
        knots[0], knots[-1] = profile.extremes
        if len(columns) and len(cells) >= 3:
            low, middle, high = knots[[1, len(LEVELS) // 2, -2]][:, columns]
            spread = np.where(high > low, high - low, np.ptp(knots[:, columns], axis=0))
            scaled = Scaled(columns, middle, middle, 1 / np.where(spread > 1e-300, spread, 1))
            cloud = Cloud.of(cells, scaled, thorough)
        return cls(knots, profile.blanks / len(profile.rows), fingerprints(cells), cloud)

    def widened(self, cells: np.ndarray) -> "Reference":
        """With its extremes moved out to take in these rows."""
        knots = self.quantiles.copy()
        knots[0], knots[-1] = (
            np.fmin(knots[0], np.fmin.reduce(cells)),
            np.fmax(knots[-1], np.fmax.reduce(cells)),
        )
        return replace(self, quantiles=knots)

    @cached_property
    def plausible(self) -> tuple[np.ndarray, np.ndarray]:
        low, high = self.quantiles[0], self.quantiles[-1]
        margin = np.where(high > low, FAR * np.minimum(high / 2 - low / 2, 1e300) * 2, np.inf)
        return low - margin, high + margin

    def check(self, table: Table) -> list[Notice]:
        """Notices of blanks where training had none, and of columns that look like another unit."""
        low, high = self.plausible
        if (table.extremes[0] >= low).all() and (table.extremes[1] <= high).all():
            return []
        blank, far = np.zeros(len(low), bool), np.zeros(len(low), np.int64)
        for span in table.spans():
            cells = table.cells(span)
            if not ((cells >= low) & (cells <= high)).all():
                blank |= np.isnan(cells).any(axis=0)
                far += ((cells < low) | (cells > high)).sum(axis=0)
        names, notices = np.array(table.schema.names, object), []
        if (surprising := blank & (self.blank_share == 0)).any():
            text = (
                f"Filled blank cells in {listing(names[surprising])} with a typical value; "
                "training had none there."
            )
            notices.append(Notice("blank cells", text))
        far[table.schema.positions("category")] = 0
        if (outside := far > table.n_rows / 5).any():
            text = (
                f"Values of {listing(names[outside])} lie far outside the training range, so "
                "these predictions are not to be trusted. Check the unit and the sensor."
            )
            notices.append(Notice("out of range", text))
        return notices
