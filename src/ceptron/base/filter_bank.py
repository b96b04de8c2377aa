"""A hidden layer of fixed, dilated filters with pooling, as a primitive.

See Dempster, Schmidt and Webb (2021), "MiniRocket". Its pooling counts the outputs above a
threshold. Here that step is a steep ramp, so that rounding cannot make an answer jump.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

TAPS = 6  # of which the first half are added, and the others subtracted
BLOCK_CELLS = 32_000  # of filters x times, which stay in the cache


@dataclass(frozen=True, eq=False)
class FilterBank:
    """The share of the times at which each filter fires, less its usual share.

    A row holds one time after another, each with all the sensors. A blank is 0, and so is any value
    before the first time or after the last.
    """

    n_sensors: int
    places: np.ndarray  # filters x its sensor, its first time, the one after its last, and its taps
    terms: np.ndarray  # filters x the gain and the offset of its ramp, and its usual share

    @property
    def sensors(self) -> np.ndarray:
        return self.places[:, 0]

    @property
    def counts(self) -> np.ndarray:
        """The times over which each filter is pooled."""
        return self.places[:, 2] - self.places[:, 1]

    def take(self, filters: np.ndarray) -> "FilterBank":
        return replace(self, places=self.places[filters], terms=self.terms[filters])

    def __call__(self, x: np.ndarray) -> np.ndarray:
        self._check(x.shape[1])
        length = x.shape[1] // self.n_sensors
        taps, times, size = self.taps(length), np.arange(length), BLOCK_CELLS // length + 1
        sums = np.zeros((len(x), len(taps)))
        for row, first in product(range(len(x)), range(0, len(taps), size)):
            shifted = sliding_window_view(self.padded(x[row]), length)
            own = slice(first, first + size)
            z = shifted[taps[own, 0]]  # filters x times
            for number, at in enumerate(taps[own].T[1:], 1):
                (np.add if number < TAPS // 2 else np.subtract)(z, shifted[at], out=z)
            within = (times >= self.places[own, 1:2]) & (times < self.places[own, 2:3])
            firing = (z * self.terms[own, :1] + self.terms[own, 1:2]).clip(0, 1)
            sums[row, own] = firing.sum(axis=1, where=within)
        return sums / self.counts - self.terms[:, 2]

    def padded(self, x: np.ndarray) -> np.ndarray:
        """Lay each row's sensors end to end, each between two stretches of as many zeros."""
        lines = np.nan_to_num(x, nan=0.0).reshape(*x.shape[:-1], -1, self.n_sensors).mT
        zeros = np.zeros(lines.shape)
        return np.concatenate([zeros, lines, zeros], axis=-1).reshape(*x.shape[:-1], -1)

    def taps(self, length: int) -> np.ndarray:
        """Find filters x taps in a padded row, at time 0."""
        return (3 * self.places[:, :1] + 1) * length + self.places[:, 3:]

    def _check(self, width: int) -> None:
        """Refuse a bank that would read beyond its input, since compiled code checks nothing."""
        length, rest = divmod(width, max(self.n_sensors, 1))
        shapes = (len(self.terms), 3 + TAPS), (len(self.places), 3)
        if rest or (self.places.shape, self.terms.shape) != shapes or not len(self.places):
            raise ValueError("the filters do not fit their input")
        low = [0, 0, 1] + [-length] * TAPS
        high = [self.n_sensors - 1, length - 1] + [length] * (1 + TAPS)
        within = (self.places >= low) & (self.places <= high)
        if self.places.dtype.kind != "i" or not within.all() or self.counts.min() < 1:
            raise ValueError("a filter reaches beyond its input")
