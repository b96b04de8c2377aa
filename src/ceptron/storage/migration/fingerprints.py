"""The long hashes by which formats 1 and 2 once remembered up to 1,000 training rows.

Short hashes cannot be made from them without the rows, so they answer as those would.
"""

from dataclasses import dataclass

import numpy as np

from ceptron.data.dataset import Dataset
from ceptron.model.hashes import Matches
from ceptron.model.keys import Keys


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """A `RowMemory` of rows that were taken evenly from the training table, in their order."""

    stored: np.ndarray
    n_rows: int  # that were fitted
    n_given: int  # with those that training left out

    def look_up(self, keys: Keys) -> Matches:
        stored, own = self.stored, _fingerprints(keys.data)
        old, unknown = np.isin(own, stored), np.zeros(len(own), bool)
        if len(np.unique(stored)) < len(stored) / 2:  # so few that any table repeats them
            old[:] = len(own) == self.n_rows
        elif np.isin(stored, own[: self.n_given]).all() and len(own) >= self.n_given:
            old[: self.n_given] = True  # the training table, perhaps with rows after it
        elif len(stored) < self.n_rows and old.mean() > len(stored) / self.n_rows / 2:
            # Too many match for new rows. Are they also too few for a table of training rows?
            expected = len(own) * len(stored) / self.n_rows
            unknown = ~old & (old.sum() < expected - 3 * np.sqrt(expected))
            old = ~unknown
        return Matches(old, unknown)

    def is_table(self, keys: Keys) -> bool:
        remaining = iter(_fingerprints(keys.data).tolist())
        in_order = all(one in remaining for one in self.stored.tolist())
        return in_order and len(keys.data.rows) == self.n_given


def _fingerprints(data: Dataset) -> np.ndarray:
    """Hash each row in float32."""
    factors = np.cumprod(np.full(len(data.table.schema.columns), 0x9E3779B97F4A7C15, np.uint64))
    parts = []
    for span in data.table.spans(len(data.rows)):
        cells = data.table.cells(data.rows[span])
        with np.errstate(over="ignore"):
            floats = np.where(np.isnan(cells), 0.123, cells + 0.0).astype(np.float32)
        parts.append(floats.view(np.uint32).astype(np.uint64) @ factors)
    return np.concatenate(parts).view(np.int64)
