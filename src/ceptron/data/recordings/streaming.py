"""The features of a recording that is still going on, in constant memory."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ceptron.base.errors import Notice, count
from ceptron.base.remedies import remedy
from ceptron.data.recordings.features import feature_rows, feature_set, least_readings
from ceptron.data.recordings.overflow import Steps, time_steps
from ceptron.data.recordings.running import COUNT
from ceptron.data.recordings.sampling import Sampler, Samples, usual_interval
from ceptron.data.recordings.summary import Summary, stacked
from ceptron.data.recordings.tables import FAR_LONGER, window_rows
from ceptron.data.recordings.timing import Timed, check_unit, gap_notices, rate_notices
from ceptron.data.schema import RecordingSchema

FIRST_STEPS = 9  # of a recording's clock, which show its unit and its rate before any answer
LATER_STEPS = 100  # between later looks, so that jitter raises no alarm in a long stream


class Due(NamedTuple):
    """Rows of cells that the model can answer now."""

    rows: np.ndarray
    sources: np.ndarray  # the reading with which each fell due
    early: np.ndarray | bool = False  # its recording is still shorter than any in training


class StreamingRows:
    """Readings that arrive one after another, each of which is a row as it is."""

    n_samples = needed = 0  # since the last restart; before the first answer
    grows = False  # each answer is for the recording so far

    def restart(self, name: str = "") -> None:
        """Forget the readings so far. `name` is what messages call the next recording."""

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
        self.grows = not schema.window
        self.needed = 1 if schema.is_log else schema.window or least_readings(schema.shortest)
        self._usual = np.nan  # the clock's own step, as it was last seen
        self._steps: list[float] = []  # since then
        self._awaited = FIRST_STEPS
        self.restart()

    def restart(self, name: str = "") -> None:
        self._name, self._n_readings, self._time = name, 0, np.zeros(0)
        if self._awaited == LATER_STEPS:
            self._steps = []
        self._sampler, self._awaited = Sampler(self.schema), FIRST_STEPS
        self._forget()

    def _forget(self) -> None:
        self.n_samples = self._n_coarse = 0
        self._summary = Summary(feature_set(self.schema), self.schema.n_baseline)
        self._recent = self._sampler.add(np.zeros((0, len(self.schema.sensors.columns))))

    def add(
        self, readings: np.ndarray, times: np.ndarray | None, notices: list[Notice]
    ) -> list[Due]:
        """Take more readings. A clock that goes back, as at a reset, starts another recording."""
        if times is None:
            return self._take(readings, None, 0, notices)
        assert self.schema.clock is not None
        known, usual = len(self._time), np.nan_to_num(self._usual, nan=self.schema.interval)
        steps = time_steps(np.append(self._time, times), self.schema.clock, float(usual))
        elapsed, due = steps.elapsed[known:], []
        for start, end in pairwise([*np.union1d(0, np.flatnonzero(elapsed < 0)), len(times)]):
            if elapsed[start] < 0:
                self.restart(self._name)
            first = start + known
            events = {
                at - first: one for at, one in steps.overflows.items() if first <= at < end + known
            }
            self._check(times[start:end], Steps(elapsed[start:end], events), notices)
            due += self._take(readings[start:end], elapsed[start:end], start, notices)
        self._time = times[-1:]
        return due

    def _check(self, times: np.ndarray, steps: Steps, notices: list[Notice]) -> None:
        """Name another rate, a pause or an overflow among the next readings of this recording."""
        self._steps += steps.elapsed[steps.elapsed > 0].tolist()
        if len(self._steps) >= self._awaited:
            seen = np.array(self._steps)
            if np.isnan(self._usual):
                check_unit(seen, self.schema)
            notices += rate_notices([(self._name, seen)], self.schema)
            self._steps, self._awaited, self._usual = [], LATER_STEPS, usual_interval(seen)
        timed = Timed(self._name, times, steps, self._n_readings)
        notices += gap_notices([timed], self.schema, np.fmax(self._usual, self.schema.interval))
        self._n_readings += len(times)

    def _take(
        self, readings: np.ndarray, elapsed: np.ndarray | None, first: int, notices: list[Notice]
    ) -> list[Due]:
        due = []
        for number, samples in enumerate(self._sampler.stretches(readings, elapsed)):
            if number:
                self._forget()
            own = samples._replace(sources=first + samples.sources)
            due += self._windows(own) if self.schema.window else self._so_far(own, notices)
        return due

    def _windows(self, samples: Samples) -> list[Due]:
        window, step = self.schema.window, self.schema.step
        counts = self.n_samples + 1 + np.arange(len(samples.values))
        ends = np.flatnonzero((counts >= window) & ((counts - window) % step == 0))
        n_earlier = len(self._recent.values)
        known = list(map(np.concatenate, zip(self._recent, samples, strict=True)))
        self._recent = Samples(*(one[-window:] for one in known))
        self.n_samples += len(samples.values)
        if not len(ends):
            return []
        used = Samples(*(one[n_earlier + ends[0] + 1 - window :] for one in known))
        return [Due(window_rows([used], self.schema), samples.sources[ends])]

    def _so_far(self, samples: Samples, notices: list[Notice]) -> list[Due]:
        statistics, due, longest = [], [], FAR_LONGER * self.schema.longest
        for sample, source, coarse in zip(*samples, strict=True):
            if self.n_samples == longest:
                text = (
                    f"After {count(longest, 'reading')}, far more than any recording had in "
                    "training, another recording starts."
                )
                advice = remedy("For a stream that never ends, train with {window}.", window=...)
                notices.append(Notice("endless recording", text, advice, {"limit": longest}))
                self._forget()
            self.n_samples = self._summary.add(sample[None, None]).span.stop
            self._n_coarse += int(coarse)
            if self.n_samples >= self.needed:
                statistics.append(self._summary.statistics())
                due.append((source, self._n_coarse))
        if not due:
            return []
        sources, n_coarse = np.array(due).T
        known = stacked(statistics)
        early = known[COUNT][:, 0, 0] < self.schema.shortest
        return [Due(feature_rows(self.schema, known, n_coarse), sources, early)]
