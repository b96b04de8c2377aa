"""Statistics of the training rows, from which encoders are made."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ceptron.base.blending import blended, distinct_rows
from ceptron.base.caching import cached_property
from ceptron.base.quantiles import quantiles
from ceptron.data.table import Table

SAMPLE_CELLS = 4_000_000  # these two bound the time and the memory of sorting
SAMPLE_ROWS = 100_000
TELLING_ROWS = 10  # of fewer, three quartiles, a mean and a deviation tell most of a column


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """Pick at most `most` of `rows`, in order.

    The golden-ratio spacing falls in step with no period in the table.
    """
    if len(rows) <= most:
        return rows
    turns = np.arange(most) * 0.6180339887498949
    picks = np.sort(((turns - np.floor(turns)) * len(rows)).astype(np.int64))
    return rows[picks[np.append(True, picks[1:] > picks[:-1])]]


class Moments(NamedTuple):
    """Statistics of each column, over every row. A column of blanks has zeros."""

    mean: np.ndarray
    deviation: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Profile:
    """Statistics, each computed when first needed. Those that need sorting come from a sample."""

    def __init__(self, table: Table, rows: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.table = table
        self.schema = table.schema
        self.rows = rows
        self.weights = weights
        self.width = len(table.schema.columns)
        self.sample_rows = evenly(rows, int(np.clip(SAMPLE_CELLS // self.width, 200, SAMPLE_ROWS)))
        self.sample_weights = None if weights is None else weights[self.sample_rows]

    @cached_property
    def sample(self) -> np.ndarray:
        return self.table.cells(self.sample_rows).astype(float, copy=False)

    @cached_property
    def blanks(self) -> np.ndarray:
        """The number of blank cells in each column."""
        counts = np.zeros(self.width, np.int64)
        if not self.table.finite:
            for cells, _ in self._blocks():
                counts += np.isnan(cells).sum(axis=0)
        return counts

    @cached_property
    def extremes(self) -> tuple[np.ndarray, np.ndarray]:
        if len(self.rows) == self.table.n_rows and self.table.finite:
            return self.table.extremes
        low, high = np.full((2, self.width), np.nan)
        for cells, _ in self._blocks():
            low = np.fmin(low, np.fmin.reduce(cells))
            high = np.fmax(high, np.fmax.reduce(cells))
        return np.nan_to_num(low), np.nan_to_num(high)

    @cached_property
    def moments(self) -> Moments:
        low, high = self.extremes
        # Summing in units of the range, about a typical value, can neither overflow nor cancel.
        [median] = quantiles(self.table.cells(evenly(self.rows, 31)), None, np.array([0.5]))
        pivot = median.clip(low, high)
        unit = np.where(high > low, high / 2 - low / 2, 1)
        mass, first, second = np.zeros((3, self.width))
        for cells, weights in self._blocks():
            shifted = (cells - pivot) / unit
            weights = np.ones(len(cells)) if weights is None else weights
            if self.blanks.any():
                mass -= weights @ np.isnan(shifted)
                np.nan_to_num(shifted, copy=False)
            mass += weights.sum()
            first += weights @ shifted
            second += weights @ np.square(shifted, out=shifted)
        first, second = (total / np.maximum(mass, 1e-300) for total in (first, second))
        variance = np.maximum(second - first**2, 0)
        return Moments(pivot + unit * first, unit * np.sqrt(variance), low, high)

    @cached_property
    def rough_means(self) -> np.ndarray:
        """The means, from only a few rows if training has no blank to fill."""
        if self.blanks.any():
            return self.moments.mean
        return self.table.cells(evenly(self.rows, 256)).mean(axis=0).astype(float)

    @cached_property
    def quartiles(self) -> np.ndarray:
        """The quartiles, blended where they could give a row away, since models keep them."""
        found = quantiles(self.sample, self.sample_weights, np.array([0.25, 0.5, 0.75]))
        numbers, equal = self.schema.positions("number", "date"), self.sample == found[1]
        varied, distinct = numbers[~equal.all(axis=0)[numbers]], distinct_rows(self.sample)
        few = len(distinct) < TELLING_ROWS
        if few or 2 * equal[:, varied].sum(axis=1).max() > len(varied):  # the medians are one row's
            ordered = np.sort(distinct[:, varied], axis=0)
            for own in found if few else found[1:2]:
                ranks = (ordered < own[varied]).sum(axis=0, keepdims=True)
                own[varied] = np.nan_to_num(blended(ordered, ranks)[0])
        return found

    def _blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
        whole = len(self.rows) == self.table.n_rows
        for span in self.table.spans(len(self.rows)):
            rows = span if whole else self.rows[span]
            yield self.table.cells(rows), None if self.weights is None else self.weights[rows]
