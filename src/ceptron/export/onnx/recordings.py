"""The inputs of ONNX for a recording, and its samples as `data.recordings.sampling` takes them."""

from typing import Any

import numpy as np

from ceptron.data.dates import DAY_SECONDS
from ceptron.data.recordings.features import FEATURES, least_readings
from ceptron.data.recordings.sampling import EARLY, LONGEST_GAP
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
    x = _held(x)
    if schema.clock:
        about = f"Of each reading, as in {schema.clock.name!r}: {meaning(schema.clock)}."
        times = Tensor(op, file.add_input("time", float, ["readings"], about))
        x = _sampled(x, times.op("Unsqueeze", [1]), schema)
    if schema.window:
        x = x.sliced(-schema.window)
    enough = (x.length() < least_readings(schema.shortest)).op("Where", [[np.nan]], [[1.0]])
    return features_of(x, FEATURES, schema.n_baseline).op("Concat", enough, axis=1).cast(real).name


def _held(x: Any) -> Any:
    """Fill each blank with its sensor's latest value, or else with its first."""
    blank, n = x.op("IsNaN").cast(float), x.length()
    # Sorted, the positions of each sensor's values come before those of its blanks.
    order = x.builder.sorted_positions(
        (n.counted() + n * blank).name, x.op("Shape").sliced(0, 1).name
    )
    latest = np.maximum((1 - blank).op("CumSum", 0) - 1, 0).cast(np.int64)
    return x.op("GatherElements", Tensor(x.builder, order).op("GatherElements", latest))


def _sampled(x: Any, times: Any, schema: RecordingSchema) -> Any:
    """Interpolate the readings to the model's rate."""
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
    sources = tally.op("CumSum", 0).sliced(0, -1)
    back = (phases.rows(sources) - total.counted()) / np.maximum(gaps.rows(sources), EARLY)
    before, after = x.rows(np.maximum(sources - 1, 0)), x.rows(sources)
    return after + np.minimum(np.maximum(back, 0), 1) * (before - after)
