"""From a table to outputs, probabilities and predictions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ceptron.base.blocks import Block
from ceptron.base.errors import Notice
from ceptron.features.labels import Labels
from ceptron.features.target import Target
from ceptron.inference.engines import engine_for
from ceptron.model.model import Calibration, Member, Model
from ceptron.model.network import FUNCTIONS, Network
from ceptron.tables.table import Table, conform_table

# Below both of these NumPy finishes before the kernels could load. The choice depends on the sizes alone, so the
# same rows always get the same digits.
KERNEL_ROWS = 2048
KERNEL_WORK = 2e9  # rows x weights


def read_rows(model: Model, data: Any, notices: list[Notice], reader: str = "the model") -> Table:
    table = conform_table(data, model.schema, notices, reader)
    if model.reference is not None:
        notices += model.reference.check(table)
    return table


def _runner(network: Network, layer: int, compiled: bool) -> Callable[[np.ndarray], np.ndarray]:
    if not compiled:
        return lambda x: network.forward(x, layer)
    engine = engine_for(network)
    return lambda x: engine.outputs(Block.of(x), layer)


def layer_outputs(
    model: Model, members: Sequence[tuple[float, Member]], table: Table, layer: int, rows: np.ndarray | None = None
) -> np.ndarray:
    """The weighted sum of one layer's outputs over `members`."""
    count = table.n_rows if rows is None else len(rows)
    compiled = count >= KERNEL_ROWS or count * sum(m.network.n_parameters for _, m in members) >= KERNEL_WORK
    runners = [_runner(member.network, layer, compiled) for _, member in members]
    encoders = {member.encoder: model.encoders[member.encoder] for _, member in members}
    result = np.zeros((count, members[0][1].network.sizes[1:][layer]))
    for span in table.spans(count, max(encoder.width for encoder in encoders.values())):
        cells = table.cells(span if rows is None else rows[span])
        inputs = {at: np.asarray(encoder(cells), np.float32 if compiled else float) for at, encoder in encoders.items()}
        for (weight, member), run in zip(members, runners, strict=True):
            outputs = run(inputs[member.encoder])
            result[span] += outputs if weight == 1 else weight * outputs
    return result


def scores(model: Model, table: Table, rows: np.ndarray | None = None) -> np.ndarray:
    return layer_outputs(model, [(member.weight, member) for member in model.members], table, -1, rows)


def raw_outputs(model: Model, table: Table, rows: np.ndarray | None = None) -> np.ndarray:
    return FUNCTIONS[model.target.activation](scores(model, table, rows))


def estimates(model: Model, table: Table, rows: np.ndarray | None = None) -> np.ndarray:
    """Rows x the probabilities of the classes or tags, or x the numbers."""
    return from_scores(model.target, model.calibration, scores(model, table, rows))


def calibrated(calibration: Calibration | None, summed: np.ndarray) -> np.ndarray:
    return summed if calibration is None else summed * calibration.scale + calibration.shift


def from_scores(target: Target, calibration: Calibration | None, summed: np.ndarray) -> np.ndarray:
    return target.decode(FUNCTIONS[target.activation](calibrated(calibration, summed)))


def decide(labels: Labels, estimated: np.ndarray) -> np.ndarray:
    """Predictions in the form that the user gave y."""
    if labels.task == "classes":
        return labels.class_array[estimated.argmax(axis=1)]
    if labels.task == "tags":
        return (estimated > 0.5).astype(labels.dtype)
    return estimated[:, 0] if labels.flat else estimated
