"""Running statistics of a recording, which take the same memory however long it grows.

The C export keeps the same ones, a reading at a time, and ONNX finds them at one stroke.
"""

from typing import Any, NamedTuple

import numpy as np

STRETCHES = 8
KNOTS = 16  # running sums that are kept, at equal distances, to find the stretches' means
SMOOTHINGS = (1, 0.25, 0.05)  # the newest step's share in each moving average of the steps
LAGS = (1, 2, 4, 8, 16, 32, 64, 128, 256)  # by their sum, a step's share is below 1e-11

Values = Any  # arrays that end in an axis of sensors, or an exporter's stand-ins for them


class Statistics(NamedTuple):
    """Those of a level are measured from `first`, so that float32 keeps their digits."""

    first: Values
    baseline: Values
    mean: Values
    deviation: Values
    skewness: Values
    least: Values
    greatest: Values
    stretches: list[Values]
    dynamics: list[Values]  # for each moving average of the steps: its mean size, greatest, least
    bend: Values  # the mean size of the second differences
    moment: Values  # the mean of each step's size times its time, from 0 to 1


class Summary:
    """Of one recording, or of many equally long ones along a leading axis."""

    def __init__(self, n_baseline: int) -> None:
        self.n_baseline = n_baseline  # the first readings, whose mean is the baseline
        self.n_readings, self.stride = 0, 1

    def _start(self, shape: tuple[int, ...]) -> None:
        self.first = np.full(shape, np.nan)
        self.last, self.baseline, self.least, self.greatest = np.zeros((4, *shape))
        self.bends, self.moments = np.zeros((2, *shape))
        self.powers = np.zeros((3, *shape))
        self.smoothed, self.sizes, self.rises, self.falls = np.zeros((4, len(SMOOTHINGS), *shape))
        self.knots = np.zeros((1, *shape))  # the sums of the first 0, 1, 2... strides of readings

    def add(self, readings: np.ndarray) -> "Summary":
        """Readings x ... x sensors. A blank may only come before a sensor's first value."""
        if not self.n_readings:
            self._start(readings.shape[1:])
        if np.isnan(self.first).any():
            earliest = np.take_along_axis(readings, np.isnan(readings).argmin(axis=0)[None], 0)[0]
            self.first = np.where(np.isnan(self.first), earliest, self.first)
        x = np.where(np.isnan(readings), 0, readings - self.first)
        self._add_knots(x)
        self.baseline = self.baseline + x[: max(self.n_baseline - self.n_readings, 0)].sum(axis=0)
        squares = x * x
        self.powers = self.powers + np.array([one.sum(axis=0) for one in (x, squares, squares * x)])
        self.least = np.minimum(self.least, x.min(axis=0))
        self.greatest = np.maximum(self.greatest, x.max(axis=0))
        self._add_steps(x - np.concatenate([self.last[None], x[:-1]]))
        self.last = x[-1]
        self.n_readings += len(x)
        return self

    def _add_steps(self, steps: np.ndarray) -> None:
        bends = steps - np.concatenate([self.smoothed[:1], steps[:-1]])
        self.bends = self.bends + np.abs(bends).sum(axis=0)
        self.moments = (
            self.moments + (np.abs(steps).T @ (self.n_readings + np.arange(len(steps)))).T
        )
        smoothed = np.array(
            [_smooth(steps, *own) for own in zip(SMOOTHINGS, self.smoothed, strict=True)]
        )
        self.sizes = self.sizes + np.abs(smoothed).sum(axis=1)
        self.rises = np.maximum(self.rises, smoothed.max(axis=1))
        self.falls = np.minimum(self.falls, smoothed.min(axis=1))
        self.smoothed = smoothed[:, -1]

    def _add_knots(self, x: np.ndarray) -> None:
        """When they would be too many, every other one goes."""
        while self.n_readings + len(x) >= KNOTS * self.stride:
            self.knots, self.stride = self.knots[::2], 2 * self.stride
        sums = self.powers[0] + np.cumsum(x, axis=0)
        due = sums[len(self.knots) * self.stride - self.n_readings - 1 :: self.stride]
        self.knots = np.concatenate([self.knots, due])

    def statistics(self) -> Statistics:
        n = self.n_readings
        mean, square, cube = self.powers / n
        variance = np.maximum(square - mean * mean, 0)
        deviation = np.sqrt(variance)
        third = cube - mean * (3 * variance + mean * mean)
        dynamics = np.array([self.sizes / n, self.rises, self.falls]).swapaxes(0, 1)
        return Statistics(
            self.first,
            self.baseline / min(self.n_baseline, n),
            mean,
            deviation,
            third / np.maximum(variance * deviation, 1e-300),
            self.least,
            self.greatest,
            list(self._stretches()),
            list(np.concatenate(dynamics)),
            self.bends / n,
            self.moments / n**2,
        )

    def _stretches(self) -> np.ndarray:
        """Between two knots, and from the last one to the end, the readings count as level."""
        n, sums = self.n_readings, np.concatenate([self.knots, self.powers[:1]])
        edges = np.arange(STRETCHES + 1) * n / STRETCHES
        below = (edges // self.stride).astype(np.int64)
        passed = edges - below * self.stride
        shares = passed / np.maximum(np.minimum(self.stride, n - below * self.stride), 1)
        at_edges = (sums[below].T + shares * (sums[below + 1] - sums[below]).T).T
        return (at_edges[1:] - at_edges[:-1]) * STRETCHES / n


def _smooth(steps: np.ndarray, share: float, before: np.ndarray) -> np.ndarray:
    """The exponential moving average, by doubling the span that each value has summed."""
    smoothed = share * steps
    smoothed[0] += (1 - share) * before
    for lag in LAGS:
        if share < 1 and lag < len(steps):
            smoothed[lag:] += (1 - share) ** lag * smoothed[:-lag]
    return smoothed
