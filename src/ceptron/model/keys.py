"""The keys of rows, from which their hashes are taken."""

import numpy as np

from ceptron.base.integers import round_up
from ceptron.data.dataset import Dataset
from ceptron.data.schema import Schema
from ceptron.model.hashes import mixed, order_of
from ceptron.model.model import Model


def is_training_table(model: Model, data: Dataset) -> bool:
    """Whether the rows of its first fit stand where they stood, so that their numbers hold."""
    reference, record = model.reference, model.record
    if reference is None:
        return False
    if not len(reference.fingerprints):
        return any(
            first.order == order_of(_keys_of(model.schema, data, first.labelled), data.rows)
            for first in reference.hashes[:1]
        )
    remaining = iter(_fingerprints_of(data).tolist())
    n_rows = record.n_rows + sum(one.left_out for one in record.suspects or ())
    stored = reference.fingerprints.tolist()
    return len(data.rows) == n_rows and all(one in remaining for one in stored)


def fingerprints(cells: np.ndarray) -> np.ndarray:
    """A hash of each row in float32. A row of few digits can be rebuilt from it."""
    with np.errstate(over="ignore"):
        floats = np.where(np.isnan(cells), 0.123, cells + 0.0).astype(np.float32)
    factors = np.cumprod(np.full(cells.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    return (floats.view(np.uint32).astype(np.uint64) @ factors).view(np.int64)


def _fingerprints_of(data: Dataset) -> np.ndarray:
    spans = data.table.spans(len(data.rows))
    return np.concatenate([fingerprints(data.table.cells(data.rows[span])) for span in spans])


def _values(schema: Schema, cells: np.ndarray, y: np.ndarray, labelled: bool) -> np.ndarray:
    """The inputs that a file must have, and perhaps the targets; in float32, as in a stream.

    A column of zeros may follow, so that they come in pairs.
    """
    parts = [np.delete(cells, schema.cropped, axis=1) if len(schema.cropped) else cells]
    parts += [y.reshape(len(y), -1)] if labelled else []
    width = sum(part.shape[1] for part in parts)
    values = np.zeros((len(cells), round_up(width, 2)), np.float32)
    with np.errstate(over="ignore"):
        np.concatenate(parts, axis=1, out=values[:, :width])
    return values


def _keys(schema: Schema, cells: np.ndarray, y: np.ndarray, labelled: bool) -> np.ndarray:
    """Model files depend on these, so they can never change."""
    values = _values(schema, cells, y, labelled)
    values += 0  # which drops the sign of a zero
    values[np.isnan(values)] = np.inf  # whatever its bits were
    pairs = values.view(np.uint64)
    pairs ^= pairs >> np.uint64(32)  # a round number has only high bits, which a product would lose
    return mixed(pairs @ (mixed(np.arange(1, pairs.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)))


def _keys_of(schema: Schema, data: Dataset, labelled: bool) -> np.ndarray:
    table, whole = data.table, len(data.rows) == data.table.n_rows
    blocks = (span if whole else data.rows[span] for span in table.spans(len(data.rows)))
    return np.concatenate(
        [_keys(schema, table.cells(at), data.all_y[at], labelled) for at in blocks]
    )
