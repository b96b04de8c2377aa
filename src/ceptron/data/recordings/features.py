"""The features of a recording. NumPy, ONNX and C all follow from this one description.

A saved model depends on their number, order and values, so a change needs a field in its schema.

The responses and the smoothed steps are those of Vergara and others (2012), "Chemical Gas Sensor
Drift Compensation Using Classifier Ensembles".
"""

import math
from functools import lru_cache, reduce
from itertools import pairwise

import numpy as np

from ceptron.base.primitives import Known, Node
from ceptron.data.recordings.running import (
    COUNT,
    FIRST,
    LEVEL,
    POSITION,
    Accumulated,
    ArraySum,
    Change,
    InitialMean,
    Midrange,
    Moments,
    PartMeans,
    Smoothed,
    SpanMean,
    Trace,
)
from ceptron.data.recordings.summary import FeatureSet
from ceptron.data.schema import Column, RecordingSchema

FLOOR = 0.02  # of a sensor's range, added to a divisor that may be near zero
ENOUGH = 0.6  # of the shortest training recording; the answer for a shorter one is unusual
TRACE = "filters"  # the family that they read
SPANS = 12  # of a log's window, however long it is
# A log's families of spans, each as far back as this share of the window.
DEPTHS = {"latest": 0, "recent": 1 / 8, "earlier": 1 / 3, "earliest": 1}


def _ratio(x: Node, y: Node) -> Node:
    return x.apply("ratio", y)


def _pattern(values: Node, floor: Node) -> Node:
    """Divide the values by their length across the array, which takes the strength out."""
    return _ratio(values, ArraySum(values * values + floor * floor).apply("sqrt"))


def _dynamics(steps: Node, travel: Node, how: str = "") -> dict[str, Node]:
    return {
        f"mean step{how}": travel / COUNT,
        f"steepest rise{how}": Accumulated("maximum", steps),
        f"steepest fall{how}": Accumulated("minimum", steps),
    }


# Signals. A share of 0.25 remembers about 4 steps, and one of 0.05 about 20.
step = Change(LEVEL)
step_size, smoothed, slow = abs(step), Smoothed(step, 0.25), Smoothed(step, 0.05)

# Statistics. Levels among them are measured from the first value.
moments, baseline = Moments(LEVEL), InitialMean(LEVEL)
mean, squares, cubes = (moments.take([k]) for k in range(3))
least, greatest = Accumulated("minimum", LEVEL), Accumulated("maximum", LEVEL)
parts, travel = PartMeans(moments), Accumulated("add", step_size)

# What several features share. The peak is the furthest part's change if the response goes one way.
level, base, deviation = FIRST + mean, FIRST + baseline, (squares / COUNT).apply("sqrt")
change, peak = mean - baseline, 2 * (Midrange(parts) - baseline)
floor = FLOOR * (greatest - least)
size = abs(base) + floor

FAMILIES = {
    "baseline": {"baseline": base},
    "level": {
        "mean": level,
        "deviation": deviation,
        "least": FIRST + least,
        "greatest": FIRST + greatest,
        "mean of part {}": FIRST + parts,
    },
    "response": {
        "change": change,
        "peak change": peak,
        "relative change": _ratio(change, size),
        "relative peak change": _ratio(peak, size),
    },
    "shape": {
        "shape of part {}": _ratio(parts - mean, deviation),
        # One division at a time, since the deviation's cube may be below the least divisor.
        "skewness": reduce(_ratio, [deviation] * 3, cubes / COUNT),
        "roughness": _ratio(travel / COUNT, deviation),
        "jitter": _ratio(Accumulated("add", abs(Change(step))), travel),
        "time of change": _ratio(Accumulated("add", step_size * POSITION) / COUNT, travel),
    },
    "dynamics": {
        **_dynamics(step, travel),
        **_dynamics(smoothed, Accumulated("add", abs(smoothed)), ", smoothed"),
        **_dynamics(slow, Accumulated("add", abs(slow)), ", slow"),
    },
    "pattern of levels": {"share of the level": _pattern(level, floor)},
    "pattern of changes": {"share of the change": _pattern(peak, floor)},
    "pattern of relative changes": {
        "share of the relative change": _pattern(_ratio(peak, size), _ratio(floor, size))
    },
}
FEATURES = FeatureSet(FAMILIES)


def feature_set(schema: RecordingSchema) -> FeatureSet:
    """Return the features that a model has."""
    return _of_log(schema.window) if schema.is_log else _with_trace(schema.trace)


@lru_cache(maxsize=16)
def _with_trace(sizes: tuple[int, ...]) -> FeatureSet:
    trace = {TRACE: {"at {}": Trace(LEVEL, *sizes) - mean}} if sizes else {}
    return FeatureSet(FAMILIES | trace)


@lru_cache(maxsize=16)
def _of_log(window: int) -> FeatureSet:
    families: dict[str, dict[str, Node]] = {name: {} for name in DEPTHS}
    for near, far in pairwise(span_edges(window)):
        family = next(name for name, share in DEPTHS.items() if near <= share * window)
        rows = f"{near} to {far - 1} rows" if far - near > 1 else f"{near} row{'s' * (near > 1)}"
        value = FIRST + SpanMean(LEVEL, window - far, window - near)
        families[family][f"{rows} before" if near else "latest"] = value
    dynamics = {"deviation": deviation, "mean step": travel / COUNT}
    return FeatureSet({name: own for name, own in families.items() if own} | {"dynamics": dynamics})


def span_edges(window: int) -> list[int]:
    """Divide a window, from its latest row back, into spans that grow by one factor."""
    if window <= SPANS:
        return list(range(window + 1))
    factors = np.geomspace(1, window, 2000)[:, None]
    edges = np.cumsum(np.floor(factors ** np.linspace(0, 1, SPANS)), axis=1)
    return [
        0,
        *np.unique(edges[np.argmax(edges[:, -1] >= window)].clip(max=window).astype(int)).tolist(),
    ]


def time_spans(schema: RecordingSchema) -> np.ndarray:
    """Give 2 x features: from when until when each looks, in shares of a recording or a window."""
    spans = []
    for node in feature_set(schema).nodes.values():
        edges = np.linspace(0, 1, node.width + 1)  # several values are one after another
        if node is base:
            edges *= schema.n_baseline / schema.shortest
        elif isinstance(own := node.inputs[-1], SpanMean):
            edges = np.array([own.start, own.stop]) / schema.window
        spans.append([edges[:-1], edges[1:]])
    return np.hstack(spans).clip(0, 1)


def least_readings(shortest: int) -> int:
    """Return the fewest samples that are enough to answer for, if training had `shortest`."""
    return math.ceil(ENOUGH * shortest)


def feature_columns(schema: RecordingSchema) -> tuple[Column, ...]:
    """Describe the columns of `feature_rows`."""
    columns = (
        Column(f"{sensor}: {name}", "sample" if family == TRACE else "number")
        for family, names in feature_set(schema).families.items()
        for name in names
        for sensor in schema.sensors.names
    )
    return (*columns, Column("long enough"))


def feature_rows(schema: RecordingSchema, statistics: Known, n_coarse: np.ndarray) -> np.ndarray:
    """Compute each recording's features, and a last column: 1, or blank if it has too few readings.

    It has if it is too short, or if more than half of its samples are among the `n_coarse`.
    """
    n_samples = statistics[COUNT][:, 0, :1]
    too_few = (n_samples < least_readings(schema.shortest)) | (2 * n_coarse[:, None] > n_samples)
    values = feature_set(schema).of(statistics)
    return np.concatenate([values, np.where(too_few, np.nan, 1)], axis=1)
