"""From a table to outputs, probabilities and predictions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ceptron.base.blocks import Block
from ceptron.base.errors import Notice
from ceptron.data.labels import Labels
from ceptron.data.table import Table, conform_table
from ceptron.model.engines import engine_for
from ceptron.model.model import Calibration, Member, Model
from ceptron.model.network import FUNCTIONS, Network
from ceptron.model.target import Target
from ceptron.parallel.threads import run_all, thread_budget
from ceptron.preprocessing.encoder import KERNEL_ROWS, Encoder

# Whether NumPy or the kernels predict depends on the sizes alone, so the same rows always get the
# same digits.
KERNEL_WORK = 2e9  # rows x weights
THREAD_WORK = 1e8  # the least that is worth a thread


def read_rows(model: Model, data: Any, notices: list[Notice], reader: str = "the model") -> Table:
    table = conform_table(data, model.schema, notices, reader)
    if model.reference is not None:
        notices += model.reference.check(table)
    elif np.isnan(table.extremes).any():
        notices.append(
            Notice(
                "blank cells", "Filled blank cells, though the model may never have trained on any."
            )
        )
    return table


def _runner(network: Network, layer: int, compiled: bool) -> Callable[[np.ndarray], np.ndarray]:
    if not compiled:
        return lambda x: network.forward(x, layer)
    engine = engine_for(network)
    return lambda x: engine.outputs(Block.of(x), layer)


def _inputs(encoder: Encoder, table: Table, compiled: bool) -> Callable[[np.ndarray], np.ndarray]:
    if not compiled:
        return encoder
    if encoder.passes(table):
        return np.asarray
    return lambda cells: encoder.write(cells, np.empty((len(cells), encoder.width), np.float32))


def layer_outputs(
    model: Model,
    members: Sequence[tuple[float, Member]],
    table: Table,
    layer: int,
    rows: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """The weighted sum of one layer's outputs over `members`."""
    count = table.n_rows if rows is None else len(rows)
    work = count * sum(member.network.n_parameters for _, member in members)
    compiled, used = (
        count >= KERNEL_ROWS or work >= KERNEL_WORK,
        {member.encoder for _, member in members},
    )
    encoders = {at: _inputs(model.encoders[at], table, compiled) for at in used}
    result = np.zeros((count, members[0][1].network.sizes[1:][layer]))

    def fill(spans: list[slice]) -> None:
        runners = [_runner(member.network, layer, compiled) for _, member in members]
        for span in spans:
            cells = table.cells(span if rows is None else rows[span])
            inputs = {at: encode(cells) for at, encode in encoders.items()}
            for (weight, member), run in zip(members, runners, strict=True):
                outputs = run(inputs[member.encoder])
                result[span] += outputs if weight == 1 else weight * outputs

    spans = list(table.spans(count, max(model.encoders[at].width for at in used)))
    threads = min(thread_budget(n_jobs), len(spans), int(work / THREAD_WORK)) or 1
    if threads == 1:
        fill(spans)
    else:
        run_all([partial(fill, spans[thread::threads]) for thread in range(threads)], n_jobs)
    return result


def scores(
    model: Model, table: Table, rows: np.ndarray | None = None, n_jobs: int | None = None
) -> np.ndarray:
    return layer_outputs(
        model, [(member.weight, member) for member in model.members], table, -1, rows, n_jobs
    )


def raw_outputs(model: Model, table: Table, rows: np.ndarray | None = None) -> np.ndarray:
    return FUNCTIONS[model.target.activation](scores(model, table, rows))


def estimates(model: Model, table: Table, rows: np.ndarray | None = None) -> np.ndarray:
    """Rows x the probabilities of the classes or tags, or x the numbers."""
    return from_scores(model.target, model.calibration, scores(model, table, rows))


def calibrated(calibration: Calibration | None, summed: np.ndarray) -> np.ndarray:
    return summed if calibration is None else summed * calibration.scale + calibration.shift


def from_scores(target: Target, calibration: Calibration | None, summed: np.ndarray) -> np.ndarray:
    return target.decode(FUNCTIONS[target.activation](calibrated(calibration, summed)))


def answers(model: Model, summed: np.ndarray) -> np.ndarray:
    """Predictions from scores."""
    target = model.target
    ranks = (
        target.normalised and target.labels.task == "classes"
    )  # softmax keeps the order, so it can be skipped
    return decide(
        target.labels,
        calibrated(model.calibration, summed)
        if ranks
        else from_scores(target, model.calibration, summed),
    )


def decide(labels: Labels, estimated: np.ndarray) -> np.ndarray:
    """Predictions in the form that the user gave y."""
    if labels.task == "classes":
        return labels.class_array.take(estimated.argmax(axis=1))
    if labels.task == "tags":
        return (estimated > 0.5).astype(labels.dtype)
    return estimated[:, 0] if labels.flat else estimated
