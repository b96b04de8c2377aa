"""The sorts of running statistic, whose memory has a bound however long a recording grows.

They extend the graph of primitives. A signal is a node with a value at each sample, and a statistic
is one with a value for all the samples so far. A statistic is made of signals alone, and a feature
of statistics alone. Each sort is defined here in NumPy, and the exporters translate it.

Signals are samples x recordings x sensors, and statistics are recordings x width x sensors.
"""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from ceptron.base.primitives import FUNCTIONS, Cells, Node

PARTS = 8  # enough to draw a response that rises and settles
KNOTS = 2 * PARTS  # running sums, of which half may be dropped and still leave one for each part
FORGOTTEN = 1e-11  # the weight below which a sample drops out of a moving average


class Span(NamedTuple):
    """The samples that are being added, counted from the start of their recording."""

    start: int
    stop: int
    n_initial: int  # the samples that count as the recording's beginning


class Given(Node):
    """A node whose value the summary of a recording supplies, as a table supplies cells."""

    def __init__(self, *inputs: Node, width: int = 1) -> None:
        super().__init__(Cells(np.arange(width)), *inputs)


# Signals: the sample less FIRST, so that float32 keeps its digits; and the samples before it.
LEVEL, POSITION = Given(), Given()
# Statistics: the sensor's first value, which is blank if it has none; and the samples so far.
FIRST, COUNT = Given(), Given()


class Running(Given):
    """A node that keeps some values from one sample of its first input to the next, at first 0."""

    def add(self, kept: Any, x: np.ndarray, span: Span) -> tuple[Any, np.ndarray | None]:
        """Take more samples, and return what to keep and the node's own signal, if it has one."""
        raise NotImplementedError


class Statistic(Running):
    """A running node that features may use."""

    def value(self, kept: Any, span: Span) -> np.ndarray:
        """Compute the statistic from what was kept after the last of these samples."""
        return kept[:, None]


class Change(Running):
    """A signal less its value at the sample before."""

    def add(self, kept: Any, x: np.ndarray, span: Span) -> tuple[Any, np.ndarray]:
        change = np.empty_like(x)
        np.subtract(x[0], kept, out=change[0])
        np.subtract(x[1:], x[:-1], out=change[1:])
        return x[-1], change


class Smoothed(Statistic):
    """An exponential moving average. It is a signal, and its latest value is a statistic."""

    def __init__(self, signal: Node, share: float) -> None:
        super().__init__(signal)
        self.share = share  # of the newest sample
        # Adding itself at each of these lags in turn doubles the span that a value has summed.
        self.lags = [2**k for k in range(40) if (1 - share) ** 2**k > FORGOTTEN]

    def add(self, kept: Any, x: np.ndarray, span: Span) -> tuple[Any, np.ndarray]:
        smoothed = self.share * x
        smoothed[0] += (1 - self.share) * kept
        for lag in self.lags:
            if lag < len(x):
                smoothed[lag:] += (1 - self.share) ** lag * smoothed[:-lag]
        return smoothed[-1], smoothed


class Accumulated(Statistic):
    """The sum, the greatest or the least of a signal's values and 0."""

    def __init__(self, function: Literal["add", "maximum", "minimum"], signal: Node) -> None:
        super().__init__(signal)
        self.function = function

    def add(self, kept: Any, x: np.ndarray, span: Span) -> tuple[Any, None]:
        function: Any = FUNCTIONS[self.function]
        return function(kept, function.reduce(x)), None


class InitialMean(Statistic):
    """A signal's mean over the beginning of the recording."""

    def add(self, kept: Any, x: np.ndarray, span: Span) -> tuple[Any, None]:
        remaining = span.n_initial - span.start
        return kept + np.add.reduce(x[:remaining]) if remaining > 0 else kept, None

    def value(self, kept: Any, span: Span) -> np.ndarray:
        return kept[:, None] / min(span.n_initial, span.stop)


class SpanMean(Statistic):
    """A signal's mean over the samples from `start` until before `stop`, once they have come."""

    def __init__(self, signal: Node, start: int, stop: int) -> None:
        super().__init__(signal)
        self.start, self.stop = start, stop

    def add(self, kept: Any, x: np.ndarray, span: Span) -> tuple[Any, None]:
        own = x[max(self.start - span.start, 0) : max(self.stop - span.start, 0)]
        return kept + np.add.reduce(own) / (self.stop - self.start), None


class Trace(Statistic):
    """A signal, stretched or shrunk to `length` values.

    They are interpolated between bins, each the mean of `stride` samples. When the bins would be
    more than the even `capacity`, the stride doubles. So a microcontroller keeps only that many.
    """

    def __init__(self, signal: Node, length: int, capacity: int, stride: int) -> None:
        super().__init__(signal, width=length)
        self.capacity, self.stride = capacity, stride

    def add(self, kept: Any, x: np.ndarray, span: Span) -> tuple[Any, None]:
        return np.concatenate([kept, x]) if span.start else x, None

    def value(self, kept: Any, span: Span) -> np.ndarray:
        stride = self.stride << ((span.stop - 1) // (self.stride * self.capacity)).bit_length()
        if stride > 1:
            starts = np.arange(0, span.stop, stride)
            kept = np.add.reduceat(kept, starts) / np.diff(starts, append=span.stop)[:, None, None]
        if len(kept) != self.width:
            places = np.linspace(0, len(kept) - 1, self.width)
            low, high = kept[places.astype(np.int64)], kept[np.ceil(places).astype(np.int64)]
            kept = low + (places % 1)[:, None, None] * (high - low)
        return kept.swapaxes(0, 1)


class Moments(Statistic):
    """A signal's mean, and the sums of the squares and of the cubes of its deviations from that."""

    def __init__(self, signal: Node) -> None:
        super().__init__(signal, width=3)

    def add(self, kept: Any, x: np.ndarray, span: Span) -> tuple[Any, None]:
        squares = x * x
        return kept + np.array([np.add.reduce(one) for one in (x, squares, squares * x)]), None

    def value(self, kept: Any, span: Span) -> np.ndarray:
        mean = kept[0] / span.stop
        offset = kept[0] * mean
        squares = np.maximum(kept[1] - offset, 0)
        return np.array([mean, squares, kept[2] - mean * (3 * squares + offset)]).swapaxes(0, 1)


class PartMeans(Statistic):
    """The means of `PARTS` equal parts of a signal, which is given by its moments.

    It keeps knots: the sums of the first 0, 1, 2... strides of samples. When they would be more
    than `KNOTS`, the stride doubles. From one knot to the next, the signal counts as level. A
    microcontroller takes the sum of all the samples from the moments, and so keeps one value less.
    """

    def __init__(self, moments: Moments) -> None:
        super().__init__(*moments.inputs, moments, width=PARTS)

    def add(self, kept: Any, x: np.ndarray, span: Span) -> tuple[Any, None]:
        if not span.start:
            kept = np.zeros((2, *x.shape[1:]))
        stride = _stride(span.stop)
        knots, sums = kept[: -1 : stride // _stride(span.start)], kept[-1] + x.cumsum(axis=0)
        due = sums[len(knots) * stride - span.start - 1 :: stride]
        return np.concatenate([knots, due, sums[-1:]]), None

    def value(self, kept: Any, span: Span) -> np.ndarray:
        below, above, shares = _edges(span.stop)
        low = kept[below]
        sums = low + shares * (kept[above] - low)
        return ((sums[1:] - sums[:-1]) * (PARTS / span.stop)).swapaxes(0, 1)


@lru_cache(maxsize=1024)  # windows have one length, and recordings few
def _edges(n_samples: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the knots on both sides of each edge of a part, and how far between them it lies."""
    stride, edges = _stride(n_samples), np.arange(PARTS + 1) * n_samples / PARTS
    below = (edges // stride).astype(np.int64)
    widths = np.maximum(np.minimum(stride, n_samples - below * stride), 1)
    return below, below + 1, ((edges - below * stride) / widths)[:, None, None]


def _stride(n_samples: int) -> int:
    return 1 << (n_samples // KNOTS).bit_length()


class Combined(Given):
    """One value that is made of several statistics, in a way that rows of a table never need."""

    def of(self, *values: np.ndarray) -> np.ndarray:
        """Compute it from the values of its inputs."""
        raise NotImplementedError


class Midrange(Combined):
    """The mean of the least and the greatest of a statistic's values."""

    def of(self, *values: np.ndarray) -> np.ndarray:
        [x] = values
        return (x.max(axis=1, keepdims=True) + x.min(axis=1, keepdims=True)) / 2


class ArraySum(Combined):
    """The sum of one value over all the sensors that have any."""

    def __init__(self, value: Node) -> None:
        super().__init__(value, FIRST)

    def of(self, *values: np.ndarray) -> np.ndarray:
        x, first = values
        total = np.add.reduce(np.where(np.isnan(first), 0, x), axis=2, keepdims=True)
        return total.repeat(x.shape[2], axis=2)
