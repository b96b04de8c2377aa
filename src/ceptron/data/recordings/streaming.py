"""The features of a recording that is still going on, in constant memory."""

from typing import NamedTuple

import numpy as np

from ceptron.base.errors import Notice, count
from ceptron.base.remedies import remedy
from ceptron.data.recordings.features import FEATURES, feature_rows, least_readings
from ceptron.data.recordings.sampling import Sampler, check_rate, time_steps
from ceptron.data.recordings.summary import Summary, stacked
from ceptron.data.recordings.tables import FAR_LONGER, window_rows
from ceptron.data.schema import RecordingSchema

PROBED_STEPS = 9  # of the clock, which show whether it has the model's unit


class Due(NamedTuple):
    """Rows of cells that the model can answer now."""

    rows: np.ndarray
    sources: np.ndarray  # the reading with which each fell due


class StreamingRows:
    """Readings that arrive one after another, each of which is a row as it is."""

    n_samples = needed = 0  # since the last restart; before the first answer

    def restart(self) -> None:
        """Forget the readings so far."""

    def add(
        self, readings: np.ndarray, times: np.ndarray | None, notices: list[Notice]
    ) -> list[Due]:
        """Take more readings, and return the rows that fall due with them."""
        return [Due(readings, np.arange(len(readings)))]


class StreamingFeatures(StreamingRows):
    """The features of a recording as its readings arrive.

    A window is due every step. A whole recording is due at each sample, once it has enough.
    """

    def __init__(self, schema: RecordingSchema) -> None:
        self.schema = schema
        self.needed = schema.window or least_readings(schema.shortest)
        self._steps: list[float] = []
        self.restart()

    def restart(self) -> None:
        self.n_samples = 0
        self._sampler, self._time = Sampler(self.schema), np.zeros(0)
        self._summary = Summary(FEATURES, self.schema.n_baseline)
        self._recent = np.zeros((0, len(self.schema.sensors.columns)))

    def add(
        self, readings: np.ndarray, times: np.ndarray | None, notices: list[Notice]
    ) -> list[Due]:
        """Take more readings. A clock that goes back, as at a reset, starts another recording."""
        if times is None:
            return self._take(readings, None, 0, notices)
        assert self.schema.clock is not None
        of_day = self.schema.clock.date_order == "time"
        elapsed = time_steps(np.append(self._time, times), of_day)[-len(times) :]
        if len(self._steps) < PROBED_STEPS:
            self._steps += elapsed[elapsed > 0].tolist()
            if len(self._steps) >= PROBED_STEPS:
                check_rate(np.array(self._steps), self.schema)
        due, starts = [], np.union1d(0, np.flatnonzero(elapsed < 0))
        for start, end in zip(starts, [*starts[1:], len(times)], strict=True):
            if elapsed[start] < 0:
                self.restart()
            due += self._take(readings[start:end], elapsed[start:end], start, notices)
        self._time = times[-1:]
        return due

    def _take(
        self, readings: np.ndarray, elapsed: np.ndarray | None, first: int, notices: list[Notice]
    ) -> list[Due]:
        samples, sources = self._sampler.add(readings, elapsed)
        if self.schema.window:
            return self._windows(samples, first + sources)
        return self._so_far(samples, first + sources, notices)

    def _windows(self, samples: np.ndarray, sources: np.ndarray) -> list[Due]:
        window, step = self.schema.window, self.schema.step
        counts = self.n_samples + 1 + np.arange(len(samples))
        ends = np.flatnonzero((counts >= window) & ((counts - window) % step == 0))
        n_earlier, known = len(self._recent), np.concatenate([self._recent, samples])
        self._recent, self.n_samples = known[-window:], self.n_samples + len(samples)
        if not len(ends):
            return []
        rows = window_rows([known[n_earlier + ends[0] + 1 - window :]], self.schema)
        return [Due(rows, sources[ends])]

    def _so_far(self, samples: np.ndarray, sources: np.ndarray, notices: list[Notice]) -> list[Due]:
        statistics, due, longest = [], [], FAR_LONGER * self.schema.longest
        for sample, source in zip(samples, sources, strict=True):
            if self.n_samples == longest:
                text = (
                    f"After {count(longest, 'reading')}, far more than any recording had in "
                    "training, another recording starts."
                )
                advice = remedy("For a stream that never ends, train with {window}.", window=...)
                notices.append(Notice("endless recording", text, advice, {"limit": longest}))
                self._summary = Summary(FEATURES, self.schema.n_baseline)
            self.n_samples = self._summary.add(sample[None, None]).span.stop
            if self.n_samples >= self.needed:
                statistics.append(self._summary.statistics())
                due.append(source)
        if not due:
            return []
        return [Due(feature_rows(stacked(statistics), self.schema.shortest), np.array(due))]
