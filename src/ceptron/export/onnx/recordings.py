"""The inputs of ONNX for a recording, and its samples as `data.recordings.sampling` takes them."""

from typing import Any

import numpy as np

from ceptron.data.recordings.features import feature_set, least_readings
from ceptron.data.recordings.overflow import periods_of
from ceptron.data.recordings.sampling import EARLY, coarse_gap, pause_gap, paused_gap
from ceptron.data.schema import RecordingSchema
from ceptron.export.onnx.features import features_of
from ceptron.export.onnx.file import OnnxFile
from ceptron.export.onnx.tensor import Tensor
from ceptron.export.wording import meaning


def recording_cells(file: OnnxFile, schema: RecordingSchema) -> str:
    """Add the inputs for one recording, and turn it or its last window into one row of cells."""
    op, real = file.op, file.graph.real
    op.dtype = np.float64  # until the cells, since running sums round more than one row does
    about = "One recording or window, with the sensors of the metadata entry 'columns'."
    readings = file.add_input("X", real, ["readings", len(schema.sensors.columns)], about)
    x: Any = Tensor(op, readings).cast(float)
    for number in schema.sensors.missing.numbers:
        x = x.op("Equal", float(real(number))).op("Where", np.nan, x)
    x, coarse = _held(x), None
    if schema.clock:
        time = meaning(schema.clock, schema.sensors)
        about = f"Of each reading, as in {schema.clock.name!r}: {time}."
        times = Tensor(op, file.add_input("time", float, ["readings"], about))
        x, coarse = _sampled(x, times.op("Unsqueeze", [1]), schema)
    if schema.is_log:  # the first row stands in for those before it
        places = x.length() + np.arange(-schema.window, 0)[:, None]
        made_up, places = (places < 0).cast(float), np.maximum(places, 0)
        x, coarse = x.rows(places), made_up if coarse is None else made_up + coarse.rows(places)
    if schema.window:
        x = x.sliced(-schema.window)
    too_few = x.length() < least_readings(schema.shortest)
    if coarse is not None:
        n_coarse = (coarse.sliced(-schema.window) if schema.window else coarse).total()
        too_few = too_few.op("Or", x.length() < 2 * n_coarse)
    enough = too_few.op("Where", [[np.nan]], [[1.0]])
    return (
        features_of(x, feature_set(schema), schema.n_baseline)
        .op("Concat", enough, axis=1)
        .cast(real)
        .name
    )


def _held(x: Any) -> Any:
    """Fill each blank with its sensor's latest value, or else with its first."""
    blank, n = x.op("IsNaN").cast(float), x.length()
    # Sorted, the positions of each sensor's values come before those of its blanks.
    order = x.builder.sorted_positions(
        (n.counted() + n * blank).name, x.op("Shape").sliced(0, 1).name
    )
    latest = np.maximum((1 - blank).op("CumSum", 0) - 1, 0).cast(np.int64)
    return x.op("GatherElements", Tensor(x.builder, order).op("GatherElements", latest))


def _sampled(x: Any, times: Any, schema: RecordingSchema) -> tuple[Any, Any]:
    """Interpolate the readings to the model's rate, and mark with 1 the samples that are coarse."""
    assert schema.clock is not None
    steps = unwrapped = times - times.rows(np.maximum(times.length().counted() - 1, 0))
    for period in reversed([0, *(one.length for one in periods_of(schema.clock))]):
        unwrapped = (steps < -period).op("Where", unwrapped, steps + period)
    gaps = np.maximum(unwrapped / schema.interval, 0)
    paused = np.less(pause_gap(schema), gaps)
    gaps = paused.op("Where", float(paused_gap(schema)), gaps)
    if schema.window and schema.usual_gap:  # only the readings since the last pause count
        first = (paused.cast(float) * x.length().counted()).op("ReduceMax", keepdims=0)
        later = (x.length() - first).counted()
        x, gaps = x.rows(first + later), gaps.rows(first + later) * np.minimum(later, 1)
    if schema.is_log:
        return x, np.less(coarse_gap(schema), gaps).cast(float)
    phases = gaps.op("CumSum", 0)
    known = np.floor(phases + EARLY) + 1  # the samples that each reading completes
    total = known.op("ReduceMax", keepdims=0)
    # A sample comes with the reading after those that completed no more than its number.
    tally = (0 * (total + 1).counted()).op(
        "ScatterElements", known.cast(np.int64), 1 + 0 * known, reduction="add"
    )
    sources = tally.op("CumSum", 0).sliced(0, -1)
    back = (phases.rows(sources) - total.counted()) / np.maximum(gaps.rows(sources), EARLY)
    before, after = x.rows(np.maximum(sources - 1, 0)), x.rows(sources)
    coarse = np.less(coarse_gap(schema), gaps.rows(sources)).cast(float)
    return after + np.minimum(np.maximum(back, 0), 1) * (before - after), coarse
