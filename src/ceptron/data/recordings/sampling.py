"""Readings as a model takes them: without gaps, and at its own steady rate."""

from typing import NamedTuple

import numpy as np

from ceptron.base.errors import CeptronError, figure
from ceptron.data.dates import DAY_SECONDS
from ceptron.data.schema import RecordingSchema

LONGEST_GAP = 32  # intervals; a longer pause counts as this many
FASTEST = 500  # times the model's rate; beyond it, seconds were given for milliseconds
EARLY = 0.0123  # of an interval. A reading this early is on time; no clock's tick is that number.


class Samples(NamedTuple):
    """Readings at the model's rate."""

    values: np.ndarray  # samples x sensors
    sources: np.ndarray  # the reading with which each became known


class Sampler:
    """The state of the sampling of one recording, which may come in many pieces."""

    def __init__(self, schema: RecordingSchema) -> None:
        self.schema = schema
        self.last = np.full(len(schema.sensors.columns), np.nan)
        self.phase: float | None = None  # intervals from the next sample to the last reading

    def add(self, readings: np.ndarray, elapsed: np.ndarray | None = None) -> Samples:
        """Sample readings by the time `elapsed` before each. Without that, each is a sample."""
        if not self.schema.precise:  # as a microcontroller holds them
            readings = readings.astype(np.float32)
        held = _held(np.concatenate([self.last[None], readings]))
        self.last = held[-1]
        if elapsed is None:
            return Samples(held[1:], np.arange(len(readings)))

        gaps = np.clip(elapsed / self.schema.interval, 0, LONGEST_GAP)
        if self.phase is None:
            self.phase, gaps[0] = 0.0, 0
        phases = self.phase + np.cumsum(gaps)
        ticks = np.arange(np.floor(phases[-1] + EARLY) + 1)
        self.phase = phases[-1] - len(ticks)
        sources = np.searchsorted(phases + EARLY, ticks)
        back = np.clip((phases[sources] - ticks) / np.maximum(gaps[sources], EARLY), 0, 1)
        before, after = held[sources], held[sources + 1]
        return Samples(after + back[:, None] * np.nan_to_num(before - after), sources)


def _held(readings: np.ndarray) -> np.ndarray:
    """Fill each blank with its sensor's latest value."""
    blank = np.isnan(readings)
    if not blank[1:].any():
        return readings
    latest = np.maximum.accumulate(np.where(blank, 0, np.arange(len(readings))[:, None]))
    return np.take_along_axis(readings, latest, 0)


def time_steps(times: np.ndarray, of_day: bool) -> np.ndarray:
    """Find the time before each reading, or 0 for the first. A time of day may pass midnight."""
    steps = np.diff(times, prepend=times[:1])
    return np.where(steps < -DAY_SECONDS / 2, steps + DAY_SECONDS, steps) if of_day else steps


def usual_interval(steps: np.ndarray) -> float:
    """Average the steps of a clock that are no pause, or return NaN if it never advances."""
    forward = steps[steps > 0]
    return float(forward[forward < 1.5 * np.median(forward)].mean()) if len(forward) else np.nan


def check_rate(elapsed: np.ndarray, schema: RecordingSchema) -> None:
    """Refuse a clock whose rate is so far from the model's that it must have another unit."""
    assert schema.clock is not None
    own = usual_interval(elapsed)
    if not 1 / FASTEST < own / schema.interval < LONGEST_GAP / 2 and not np.isnan(own):
        raise CeptronError(
            f"{schema.clock.name!r} advances by {figure(own)} for each reading, where the model "
            f"has {figure(schema.interval)}. Give the time in the same unit in all recordings.",
            code="clock unit",
            column=schema.clock.name,
        )


def greatest_reading(schema: RecordingSchema) -> float:
    """Return the greatest reading that the model can take. Its cubes must sum in float64."""
    return 1e90 if schema.precise else float(np.finfo(np.float32).max)
