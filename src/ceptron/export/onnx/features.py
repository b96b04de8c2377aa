"""Features of recordings in ONNX, from whatever graph describes them, for all samples at once."""

from typing import Any

import numpy as np

from ceptron.base.primitives import Node
from ceptron.data.recordings import running
from ceptron.data.recordings.running import COUNT, FIRST, KNOTS, LEVEL, PARTS, POSITION
from ceptron.data.recordings.summary import FeatureSet, Steps
from ceptron.export.graph import unknown_primitive
from ceptron.export.onnx.tensor import Tensor

REDUCTIONS = {"maximum": "ReduceMax", "minimum": "ReduceMin"}


def features_of(samples: Any, features: FeatureSet, n_initial: int) -> Tensor:
    """Turn samples x sensors into one row of features."""
    # The operators do not agree on NaN, so a sensor without a value is blank in `first` alone.
    first, n = samples.sliced(0, 1), samples.length()
    level = first.op("IsNaN").op("Where", 0.0, samples - first)
    signals: dict[Node, Any] = {LEVEL: level, POSITION: n.counted()}
    first = first.op("Unsqueeze", [0])
    known: dict[Node, Any] = {FIRST: first, COUNT: n.op("Expand", first.op("Shape"))}
    for node, steps in features.running.items():
        x = _result(steps, signals)
        if (signal := _signal(node, x)) is not None:
            signals[node] = x = signal
        if isinstance(node, running.Statistic):
            known[node] = _statistic(node, x, n, n_initial).op("Unsqueeze", [0])
    values = _result(features.steps, known)
    return first.op("IsNaN").op("Where", np.nan, values).op("Reshape", [1, -1])


def _result(steps: Steps, known: dict[Node, Any]) -> Any:
    op = next(iter(known.values())).builder
    for node in steps.nodes:
        inputs = [known[one] for one in node.inputs]
        match node:
            case running.Midrange():
                [x] = inputs
                known[node] = (x.op("ReduceMax", axes=[1]) + x.op("ReduceMin", axes=[1])) / 2
            case running.ArraySum():
                x, first = inputs
                total = first.op("IsNaN").op("Where", 0.0, x).op("ReduceSum", [2])
                known[node] = total.op("Expand", first.op("Shape"))
            case running.Given():
                raise unknown_primitive(node, "ONNX")
            case _:
                known[node] = Tensor(op, op.primitive(node, *(one.name for one in inputs)))
    return known[steps.result]


def _signal(node: Node, x: Any) -> Any:
    """Compute samples x sensors for a running node that is a signal."""
    if isinstance(node, running.Smoothed):
        x = node.share * x
        for lag in node.lags:
            x = x + (1 - node.share) ** lag * x.delayed(lag)
        return x
    return x - x.delayed() if isinstance(node, running.Change) else None


def _statistic(node: Node, x: Any, n: Any, n_initial: int) -> Any:
    """Compute width x sensors from the node's own signal, or else from that of its input."""
    match node:
        case running.Smoothed():
            return x.sliced(-1)
        case running.Accumulated(function="add"):
            return x.total()
        case running.Accumulated(function=function):
            return x.op("Pad", [1, 0, 0, 0]).op(REDUCTIONS[function], axes=[0])
        case running.InitialMean():
            return x.sliced(0, n_initial).total() / np.minimum(n, n_initial)
        case running.SpanMean(start=start, stop=stop):
            return x.sliced(start, stop).total() / (stop - start)
        case running.Trace() as trace:
            return _trace(trace, x, n)
        case running.Moments():
            away = x - (mean := x.total() / n)
            return mean.op("Concat", (away * away).total(), (away * away * away).total(), axis=0)
        case running.PartMeans():
            return _part_means(x, n)
    raise unknown_primitive(node, "ONNX")


def _trace(trace: running.Trace, x: Any, n: Any) -> Any:
    sums = x.op("CumSum", 0).op("Pad", [1, 0, 0, 0])
    strides = trace.stride * 2.0 ** np.arange(40)
    stride = (n < trace.capacity * strides + 1).op("Where", strides, np.inf)
    stride = stride.op("ReduceMin", keepdims=0)
    last = np.floor((n - 1) / stride)

    def bins(numbers: Any) -> Any:
        start = numbers * stride
        end = np.minimum(start + stride, n)
        return (sums.rows(end) - sums.rows(start)) / (end - start)

    places = last * np.arange(trace.width)[:, None] / (trace.width - 1)
    low = bins(below := np.floor(places))
    return low + (places - below) * (bins(np.minimum(below + 1, last)) - low)


def _part_means(x: Any, n: Any) -> Any:
    sums = x.op("CumSum", 0).op("Pad", [1, 0, 0, 0])
    strides = 2.0 ** np.arange(40)
    stride = (n < KNOTS * strides).op("Where", strides, np.inf).op("ReduceMin", keepdims=0)
    edges = n * (np.arange(PARTS + 1)[:, None] / PARTS)
    start = np.floor(edges / stride) * stride
    end = np.minimum(start + stride, n)
    low, high = sums.rows(start), sums.rows(end)
    at_edges = low + (edges - start) / np.maximum(end - start, 1) * (high - low)
    return (at_edges.sliced(1) - at_edges.sliced(0, -1)) * PARTS / n
