"""When in a recording each sensor had its part in the answer."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ceptron.base.integers import ceil_div
from ceptron.data.inputs import InputKind
from ceptron.data.table import Origins, Table

STEPS = 64  # of a timeline; finer ones would only show the filters' noise
FINEST = 20  # times shorter than the whole, that a stretch may be
POWER = 0.6  # a little above the 0.5 by which a sum of noise grows


class Stretch(NamedTuple):
    """The `sensor` that did most for an answer, from its `first` reading to its `last`."""

    sensor: str
    first: int
    last: int


@dataclass(frozen=True, eq=False)
class Timeline:
    """Equal steps of time, for each of some recordings or windows."""

    parts: np.ndarray  # rows x sensors x steps x outputs
    levels: np.ndarray  # rows x sensors x steps of their own: the readings, as the model has them
    starts: np.ndarray  # the readings before each row's first, and its own
    lengths: np.ndarray

    @classmethod
    def of(
        cls, kind: InputKind, table: Table, rows: np.ndarray, parts: np.ndarray
    ) -> "Timeline | None":
        """Spread the `parts` of these rows' columns over time, if the inputs have any."""
        if (spans := kind.time_spans) is None:
            return None
        origins, window = table.origins, kind.windowing[0]
        ends = 1 + (origins.ends[rows] if origins else rows)
        lengths = np.full(len(rows), window) if window else ends
        shares = _overlaps(spans[0], spans[1], min(STEPS, window or STEPS))
        by_feature = parts[:, :-1].reshape(len(parts), len(shares), -1, parts.shape[2])
        spread = np.einsum("nfso,ft->nsto", by_feature, shares, optimize=True)
        return cls(spread, kind.levels(table.cells(rows)), ends - lengths, lengths)

    def by_recording(self, origins: Origins) -> "Timeline":
        """Join the windows of each recording, whose answer is their mean."""
        if len(self.starts) == len(origins.names):
            return self
        parts, levels = [], []
        for number, length in enumerate(origins.lengths):
            own = origins.samples == number
            starts, stops = self.starts[own], self.starts[own] + self.lengths[own]
            shares = _overlaps(starts / length, stops / length, STEPS)
            parts.append(np.einsum("wso,wt->sto", self.parts[own].sum(axis=2), shares) / own.sum())
            with np.errstate(invalid="ignore"):
                levels.append(self.levels[own].mean(axis=2).T @ shares / shares.sum(axis=0))
        return Timeline(np.array(parts), np.array(levels), 0 * origins.lengths, origins.lengths)

    def stretch(self, row: int, output: int) -> tuple[int, slice]:
        """Find the sensor with the greatest part, and the steps in which that is densest.

        A sum is weighed against a power of its length, so an even part gives the whole recording.
        """
        parts = self.parts[row, :, :, output]
        parts = parts if parts.sum() >= 0 else -parts
        sensor = int(parts.sum(axis=1).argmax())
        sums, places = np.append(0, parts[sensor].cumsum()), np.arange(parts.shape[1] + 1)
        lengths = places - places[:, None]
        scores = (sums - sums[:, None]) / lengths.clip(1) ** POWER
        scores[lengths < ceil_div(parts.shape[1], FINEST)] = -np.inf
        return sensor, slice(*map(int, np.unravel_index(scores.argmax(), scores.shape)))

    def readings(self, row: int, steps: slice) -> tuple[int, int]:
        """Give the first and the last reading of some steps."""
        shares = np.array([steps.start, steps.stop]) / self.parts.shape[2]
        start, stop = (self.starts[row] + shares * self.lengths[row]).round().astype(int).tolist()
        return max(min(start + 1, stop), 1), max(stop, 1)


def _overlaps(starts: np.ndarray, stops: np.ndarray, n_steps: int) -> np.ndarray:
    """Give spans x steps: the share of each span that lies in each equal step from 0 to 1."""
    edges = np.linspace(0, 1, n_steps + 1)
    return np.diff(((edges - starts[:, None]) / (stops - starts)[:, None]).clip(0, 1))
