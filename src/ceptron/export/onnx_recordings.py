"""From a recording to its features in ONNX, as `data.recordings` does in NumPy, and in float64."""

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ceptron.data.dates import DAY_SECONDS
from ceptron.data.recordings.features import least_readings, sensor_features
from ceptron.data.recordings.sampling import EARLY, LONGEST_GAP
from ceptron.data.recordings.summary import KNOTS, LAGS, SMOOTHINGS, STRETCHES, Statistics
from ceptron.data.schema import RecordingSchema
from ceptron.export.onnx_builder import OPERATORS, OnnxBuilder

END = 2**62  # of a slice


class Tensor(NDArrayOperatorsMixin):
    """Arithmetic and NumPy's ufuncs on it add operators to the graph. Its rows are readings."""

    def __init__(self, builder: OnnxBuilder, name: str) -> None:
        self.builder, self.name = builder, name

    def op(self, operator: str, *others: Any, **attributes: Any) -> "Tensor":
        return self._made(operator, self, *others, **attributes)

    def _made(self, operator: str, *operands: Any, **attributes: Any) -> "Tensor":
        names = [one.name if isinstance(one, Tensor) else one for one in operands]
        return Tensor(self.builder, self.builder(operator, *names, **attributes))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **_: Any) -> "Tensor":
        operands = [one if isinstance(one, Tensor) else np.asarray(one, float) for one in inputs]
        if method == "reduce":  # along the sensors
            return self.op("ReduceSum", [1])
        if ufunc is np.fmax:
            return self.op("IsNaN").op("Where", operands[1], self.op("Max", operands[1]))
        others = {"absolute": "Abs", "floor": "Floor", "less": "Less"}
        return self._made((OPERATORS | others)[ufunc.__name__], *operands)

    def cast(self, dtype: type) -> "Tensor":
        return Tensor(self.builder, self.builder.cast(self.name, dtype))

    def rows(self, positions: "Tensor") -> "Tensor":
        """At a column of whole numbers."""
        return self.op("Gather", positions.cast(np.int64).op("Reshape", [-1]))

    def length(self) -> "Tensor":
        return self.op("Shape").op("Gather", 0).cast(float)

    def delayed(self, lag: int = 1) -> "Tensor":
        """Zeros come first."""
        return self.op("Pad", [lag, 0, 0, 0]).op("Slice", [0], [-lag], [0])

    def total(self) -> "Tensor":
        return self.op("ReduceSum", [0])

    def ends(self) -> list["Tensor"]:
        return [self.op(name, axes=[0]) for name in ("ReduceMax", "ReduceMin")]

    def counted(self) -> "Tensor":
        """A column of the whole numbers below this one."""
        return self._made("Range", 0.0, self, 1.0).op("Unsqueeze", [1])


def feature_row(op: OnnxBuilder, schema: RecordingSchema, readings: str, times: str | None) -> str:
    """One row of float64. A model of windows takes the last one."""
    op.dtype, given = np.float64, Tensor(op, readings)
    x: Any = given.cast(float)
    for number in schema.sensors.missing.numbers:
        x = x.op("Equal", float(op.graph.real(number))).op("Where", np.nan, x)
    x = _held(x)
    if times:
        x = _sampled(x, Tensor(op, times).op("Unsqueeze", [1]), schema)
    if schema.window:
        x = x.op("Slice", [-schema.window], [END], [0])
    # The operators do not agree on NaN, so a sensor without a value is blank in `first` alone.
    first = x.op("Slice", [0], [1], [0])
    features = sensor_features(
        _statistics(first, first.op("IsNaN").op("Where", 0.0, x - first), schema)
    )
    length = (x.length() < least_readings(schema.shortest)).op("Where", [[np.nan]], [[1.0]])
    return features[0].op("Concat", *features[1:], length, axis=1).name


def _held(x: Any) -> Any:
    """A blank takes the latest value, or else the first."""
    blank, n = x.op("IsNaN").cast(float), x.length()
    # Sorted, the positions of each sensor's values come before those of its blanks.
    order = x.builder.sorted_positions(
        (n.counted() + n * blank).name, x.op("Shape").op("Slice", [0], [1]).name
    )
    latest = np.maximum((1 - blank).op("CumSum", 0) - 1, 0).cast(np.int64)
    return x.op("GatherElements", Tensor(x.builder, order).op("GatherElements", latest))


def _sampled(x: Any, times: Any, schema: RecordingSchema) -> Any:
    steps = times - times.rows(np.maximum(times.length().counted() - 1, 0))
    if schema.clock and schema.clock.date_order == "time":
        steps = (steps < -DAY_SECONDS / 2).op("Where", steps + DAY_SECONDS, steps)
    gaps = np.minimum(np.maximum(steps / schema.interval, 0), LONGEST_GAP)
    phases = gaps.op("CumSum", 0)
    known = np.floor(phases + EARLY) + 1  # the samples that each reading completes
    total = known.op("ReduceMax", keepdims=0)
    # A sample comes with the reading after those that completed no more than its number.
    tally = (0 * (total + 1).counted()).op(
        "ScatterElements", known.cast(np.int64), 1 + 0 * known, reduction="add"
    )
    sources = tally.op("CumSum", 0).op("Slice", [0], [-1], [0])
    back = (phases.rows(sources) - total.counted()) / np.maximum(gaps.rows(sources), EARLY)
    before, after = x.rows(np.maximum(sources - 1, 0)), x.rows(sources)
    return after + np.minimum(np.maximum(back, 0), 1) * (before - after)


def _statistics(first: Any, x: Any, schema: RecordingSchema) -> Statistics:
    n = x.length()
    mean = x.total() / n
    away = x - mean
    variance = (away * away).total() / n
    deviation = np.sqrt(variance)
    steps, dynamics = x - x.delayed(), []
    for share in SMOOTHINGS:
        smoothed = share * steps
        for lag in LAGS if share < 1 else ():
            smoothed = smoothed + (1 - share) ** lag * smoothed.delayed(lag)
        dynamics += [np.abs(smoothed).total() / n, *smoothed.ends()]
    greatest, least = x.ends()
    return Statistics(
        first,
        x.op("Slice", [0], [schema.n_baseline], [0]).total() / np.minimum(n, schema.n_baseline),
        mean,
        deviation,
        (away * away * away).total() / n / np.maximum(variance * deviation, 1e-300),
        least,
        greatest,
        _stretches(x, n),
        dynamics,
        np.abs(steps - steps.delayed()).total() / n,
        (np.abs(steps) * n.counted()).total() / (n * n),
    )


def _stretches(x: Any, n: Any) -> list[Any]:
    sums = x.op("CumSum", 0).op("Pad", [1, 0, 0, 0])
    strides = 2.0 ** np.arange(40)
    stride = (n < KNOTS * strides).op("Where", strides, np.inf).op("ReduceMin", keepdims=0)
    edges = n * (np.arange(STRETCHES + 1)[:, None] / STRETCHES)
    start = np.floor(edges / stride) * stride
    end = np.minimum(start + stride, n)
    low, high = sums.rows(start), sums.rows(end)
    at_edges = low + (edges - start) / np.maximum(end - start, 1) * (high - low)
    means = (at_edges - at_edges.delayed()) * STRETCHES / n
    return [means.op("Slice", [k], [k + 1], [0]) for k in range(1, STRETCHES + 1)]
