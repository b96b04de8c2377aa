"""The one way to predict: user's rows -> table -> logits -> estimates -> predictions.

Estimates are rows x the probabilities of the classes or labels, or x the numbers.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from ceptron.base.activations import ACTIVATIONS
from ceptron.base.blocks import Block
from ceptron.base.errors import CeptronError, Notice, warn
from ceptron.base.primitives import Known, Node
from ceptron.data.inputs import conform_inputs
from ceptron.data.sources import Tabular
from ceptron.data.streams import pieces_of, renumbered
from ceptron.data.table import Table
from ceptron.model.detector import Detector, flagged
from ceptron.model.engines import engine_for
from ceptron.model.model import Calibration, Model
from ceptron.model.network import Network
from ceptron.model.target import Target
from ceptron.outliers.distances import Distances
from ceptron.parallel.threads import run_all, thread_budget
from ceptron.preprocessing.encoder import KERNEL_ROWS, Encoder

# The sizes alone decide between NumPy and the kernels, so the same rows get the same digits.
KERNEL_WORK = 2e9  # rows x weights
THREAD_WORK = 1e8  # the least that is worth a thread

NO_SUMMARY = Notice(
    "no summary",
    "This model has no summary of its training rows to compare with. Train it with fit, or give "
    "those rows to from_sklearn.",
)

Values = TypeVar("Values", np.ndarray, Node)


def read_rows(
    model: Model, X: Tabular, notices: list[Notice], reader: str = "the model", first_row: int = 0
) -> Table:
    """Read `X` by the model's schema. It may be a piece of a table, after `first_row` others."""
    with renumbered(first_row):
        table = conform_inputs(X, model.schema, notices, reader)
    notices += model.kind.faults(table, first_row)
    if model.reference is not None:
        notices += model.reference.blank_notices(table)
    elif np.isnan(table.extremes).any():
        notices.append(
            Notice(
                "blank cells", "Filled blank cells, though the model may never have trained on any."
            )
        )
    return table


def unusual_notices(model: Model, table: Table, first_row: int = 0) -> list[Notice]:
    """Make a notice if the rows are too unlike the training rows."""
    if model.detector is None:
        return []
    return model.detector.notices_of(table, model.detector.scores_of(table), first_row)


def _read_pieces(model: Model, X: Tabular, reader: str) -> Iterator[tuple[Table, np.ndarray]]:
    """Yield each piece of the user's rows with its scores by the checks, and then warn."""
    detector, first_row, notices = model.detector, 0, list[Notice]()
    for piece in pieces_of(X):
        table = read_rows(model, piece, notices, reader, first_row)
        scores = detector.scores_of(table) if detector else np.zeros((table.n_rows, 0))
        if detector and all(notice.code != "unusual" for notice in notices):  # once is enough
            notices += detector.notices_of(table, scores, first_row)
        yield table, scores
        first_row += table.n_rows
    warn(dict.fromkeys(notices))


def unusual_input(model: Model, X: Tabular, reader: str) -> np.ndarray:
    """Tell whether each row, as the user gave it, is unlike the training rows."""
    detector_of(model)
    flags = (table.by_recording(flagged(own)) for table, own in _read_pieces(model, X, reader))
    return np.concatenate([[], *flags]) > 0.5


def distances_of_input(model: Model, X: Tabular, reader: str) -> Distances:
    """Measure how far each row, as the user gave it, lies from the training rows."""
    return detector_of(model).distances_of(table for table, _ in _read_pieces(model, X, reader))


def detector_of(model: Model) -> Detector:
    if model.detector is None:
        raise CeptronError(NO_SUMMARY)
    return model.detector


def logits_of_input(model: Model, X: Tabular, reader: str, n_jobs: int | None) -> np.ndarray:
    """Compute the logits of rows as the user gave them, and warn of anything odd.

    A recording gets the mean of its windows' logits.
    """
    fast_path = model.fast_path
    if fast_path is not None and (inputs := fast_path.encode(X)) is not None:
        return model.members[0].network.forward(inputs)
    pieces = _read_pieces(model, X, reader)
    parts = [table.by_recording(logits(model, table, n_jobs=n_jobs)) for table, _ in pieces]
    return (
        parts[0] if len(parts) == 1 else np.concatenate([np.zeros((0, model.target.width)), *parts])
    )


def logits(
    model: Model,
    table: Table,
    rows: np.ndarray | None = None,
    *,
    layer: int = -1,
    n_jobs: int | None = None,
    float64: bool = False,
) -> np.ndarray:
    """Stack the members' logits; or for a model of one member, give the outputs of any `layer`."""
    n_rows = table.n_rows if rows is None else len(rows)
    work = n_rows * model.n_parameters
    on_kernels = not float64 and (n_rows >= KERNEL_ROWS or work >= KERNEL_WORK)
    encoders = [_encoding(encoder, table, on_kernels) for encoder in model.encoders]
    result = np.zeros((n_rows, model.members[0].network.sizes[1:][layer]))

    def fill(spans: list[slice]) -> None:
        forwards = [_forward(member.network, layer, on_kernels) for member in model.members]
        for span in spans:
            cells = table.cells(span if rows is None else rows[span])
            known: Known = {}
            inputs = [encode(cells, known) for encode in encoders]
            for member, forward in zip(model.members, forwards, strict=True):
                outputs, weight = forward(inputs[member.encoder]), member.stacking_weight
                result[span] += outputs if weight == 1 else weight * outputs

    spans = list(table.spans(n_rows, max(encoder.width for encoder in model.encoders)))
    threads = min(len(spans), int(work / THREAD_WORK))
    if threads <= 1 or (threads := min(threads, thread_budget(n_jobs))) == 1:
        fill(spans)
    else:
        run_all([partial(fill, spans[thread::threads]) for thread in range(threads)], n_jobs)
    return result


def _encoding(
    encoder: Encoder, table: Table, on_kernels: bool
) -> Callable[[np.ndarray, Known], np.ndarray]:
    if not on_kernels:
        return encoder
    return (lambda cells, _: cells) if encoder.leaves_unchanged(table) else encoder.on_kernels


def _forward(network: Network, layer: int, on_kernels: bool) -> Callable[[np.ndarray], np.ndarray]:
    if not on_kernels:
        return partial(network.forward, layer=layer)
    engine = engine_for(network)
    return lambda x: engine.outputs(Block.of(x), layer)


def estimates(model: Model, table: Table, rows: np.ndarray | None = None) -> np.ndarray:
    return from_logits(model.target, model.calibration, logits(model, table, rows))


def calibrated(calibration: Calibration | None, logits: np.ndarray) -> np.ndarray:
    return logits if calibration is None else logits * calibration.scale + calibration.shift


def from_logits(target: Target, calibration: Calibration | None, logits: np.ndarray) -> np.ndarray:
    outputs = ACTIVATIONS[target.activation](calibrated(calibration, logits))
    estimates = outputs if target.decoder is None else target.decoder(outputs)
    return smoothed(target, calibration, estimates)


def smoothed(target: Target, calibration: Calibration | None, estimates: Values) -> Values:
    """Smooth the probabilities, so that they are no surer than the calibrating rows support."""
    if calibration is None or not calibration.smoothing:
        return estimates
    choices = len(target.labels.classes) if target.labels.task == "classification" else 2
    shares = 1 / choices if calibration.shares is None else calibration.shares
    return estimates * (1 - calibration.smoothing) + calibration.smoothing * shares


def predictions(model: Model, logits: np.ndarray) -> np.ndarray:
    target = model.target
    if target.normalised and target.labels.task == "classification" and not model.calibration:
        return target.labels.decide(logits)  # softmax keeps the order, so it can be skipped
    return target.labels.decide(from_logits(target, model.calibration, logits))
