"""Readings as a model takes them: without gaps, and at its own steady rate."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ceptron.data.schema import RecordingSchema

LONGEST_GAP = 32  # intervals, which bounds the samples that one reading makes
# In training's usual gaps, and with digits that no clock's tick has, so that float32 agrees.
COARSE = 2.345  # beyond it, most of the samples between two readings are made up
PAUSE = 16.123  # beyond it, nothing is known of the time between them
EARLY = 0.0123  # of an interval. A reading this early is on time; no clock's tick is that number.


class Samples(NamedTuple):
    """Readings at the model's rate."""

    values: np.ndarray  # samples x sensors
    sources: np.ndarray  # the reading with which each became known
    coarse: np.ndarray  # whether each was made up, between readings that lie far apart


class Sampler:
    """The state of the sampling of one recording, which may come in many pieces."""

    def __init__(self, schema: RecordingSchema) -> None:
        self.schema = schema
        self.last = np.full(len(schema.sensors.columns), np.nan)
        self.phase: float | None = None  # intervals from the next sample to the last reading

    def stretches(self, readings: np.ndarray, elapsed: np.ndarray | None) -> list[Samples]:
        """Sample readings, and start anew after each pause, which no window may cross."""
        schema = self.schema
        if elapsed is None or not (schema.window and schema.usual_gap):
            return [self.add(readings, elapsed)]
        pauses, found = (
            np.flatnonzero(elapsed / schema.interval > pause_gap(schema)),
            list[Samples](),
        )
        for start, end in pairwise([0, *pauses, len(readings)]):
            if found:
                self.phase = None
            own = self.add(readings[start:end], elapsed[start:end])
            found.append(own._replace(sources=own.sources + start))
        return found

    def add(self, readings: np.ndarray, elapsed: np.ndarray | None = None) -> Samples:
        """Sample readings by the time `elapsed` before each. Without that, each is a sample."""
        if not self.schema.precise:  # as a microcontroller holds them
            readings = readings.astype(np.float32)
        held = _held(np.concatenate([self.last[None], readings]))
        self.last = held[-1]
        if self.schema.is_log and len(readings):
            return self._rows(held[1:], elapsed)
        if elapsed is None or not len(readings):
            return Samples(held[1:], np.arange(len(readings)), np.zeros(len(readings), bool))

        gaps = np.maximum(elapsed / self.schema.interval, 0)
        gaps[gaps > pause_gap(self.schema)] = paused_gap(self.schema)
        if self.phase is None:
            self.phase, gaps[0] = 0.0, 0
        phases = self.phase + np.cumsum(gaps)
        ticks = np.arange(np.floor(phases[-1] + EARLY) + 1)
        self.phase = phases[-1] - len(ticks)
        sources = np.searchsorted(phases + EARLY, ticks)
        back = np.clip((phases[sources] - ticks) / np.maximum(gaps[sources], EARLY), 0, 1)
        before, after = held[sources], held[sources + 1]
        values = after + back[:, None] * np.nan_to_num(before - after)
        return Samples(values, sources, gaps[sources] > coarse_gap(self.schema))

    def _rows(self, values: np.ndarray, elapsed: np.ndarray | None) -> Samples:
        """Take a log's rows as they are. The first stands in for those before it too."""
        sources, coarse = np.arange(len(values)), np.zeros(len(values), bool)
        if elapsed is not None:
            coarse = elapsed / self.schema.interval > coarse_gap(self.schema)
        if self.phase is None:
            self.phase, before = 0.0, self.schema.window - 1
            sources = np.pad(sources, (before, 0))
            coarse = np.concatenate([np.ones(before, bool), [False], coarse[1:]])
        return Samples(values[sources], sources, coarse)


def coarse_gap(schema: RecordingSchema) -> float:
    """Return the intervals between two readings beyond which their samples count as made up."""
    return COARSE * schema.usual_gap or LONGEST_GAP


def pause_gap(schema: RecordingSchema) -> float:
    """Return the intervals between two readings beyond which they are a pause apart."""
    return min(PAUSE * schema.usual_gap, LONGEST_GAP) or LONGEST_GAP


def paused_gap(schema: RecordingSchema) -> float:
    """Return the intervals that a pause counts as."""
    return 1 if schema.usual_gap else LONGEST_GAP


def _held(readings: np.ndarray) -> np.ndarray:
    """Fill each blank with its sensor's latest value."""
    blank = np.isnan(readings)
    if not blank[1:].any():
        return readings
    latest = np.maximum.accumulate(np.where(blank, 0, np.arange(len(readings))[:, None]))
    return np.take_along_axis(readings, latest, 0)


def usual_interval(steps: np.ndarray) -> float:
    """Average the steps of a clock that are no pause, or return NaN if it never advances."""
    forward = steps[steps > 0]
    return float(forward[forward < 1.5 * np.median(forward)].mean()) if len(forward) else np.nan


def usual_gap(steps: np.ndarray, interval: float) -> float:
    """Find the gap, in intervals, up to which an uneven clock spends half of its time."""
    gaps = np.sort(steps[steps <= LONGEST_GAP * interval]) / interval
    spent = np.cumsum(gaps)
    return float(gaps[np.searchsorted(spent, spent[-1] / 2)])


def greatest_reading(schema: RecordingSchema) -> float:
    """Return the greatest reading that the model can take. Its cubes must sum in float64."""
    return 1e90 if schema.precise else float(np.finfo(np.float32).max)
