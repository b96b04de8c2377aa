"""The keys of rows, from which their short hashes are taken. No key is ever stored."""

import numpy as np

from ceptron.base.integers import round_up
from ceptron.data.dataset import Dataset
from ceptron.data.inputs import kind_of
from ceptron.data.schema import Schema


class Keys:
    """The keys of some rows, with or without their targets, each computed when first needed."""

    def __init__(self, schema: Schema, data: Dataset) -> None:
        self.schema, self.data = schema, data
        self._known: dict[bool, np.ndarray] = {}

    def __call__(self, labelled: bool) -> np.ndarray:
        if labelled not in self._known:
            data, table = self.data, self.data.table
            whole = len(data.rows) == table.n_rows
            blocks = (span if whole else data.rows[span] for span in table.spans(len(data.rows)))
            self._known[labelled] = np.concatenate(
                [keys_of(self.schema, table.cells(at), data.all_y[at], labelled) for at in blocks]
            )
        return self._known[labelled]


def key_values(schema: Schema, cells: np.ndarray, y: np.ndarray, labelled: bool) -> np.ndarray:
    """Gather the inputs that a file must have, and perhaps the targets; in float32, as a stream is.

    A column of zeros may follow, so that they come in pairs.
    """
    if schema.unused:  # a stream's file still has them
        cells = np.where(np.isin(np.arange(cells.shape[1]), schema.unused), np.nan, cells)
    if len(flags := kind_of(schema).flag_columns):  # a training row is one although it is marked
        cells = np.where(np.isin(np.arange(cells.shape[1]), flags), 1, cells)
    parts = [np.delete(cells, schema.cropped, axis=1) if len(schema.cropped) else cells]
    parts += [y.reshape(len(y), -1)] if labelled else []
    width = sum(part.shape[1] for part in parts)
    values = np.zeros((len(cells), round_up(width, 2)), np.float32)
    with np.errstate(over="ignore"):
        np.concatenate(parts, axis=1, out=values[:, :width])
    return values


def keys_of(schema: Schema, cells: np.ndarray, y: np.ndarray, labelled: bool) -> np.ndarray:
    """Compute 64 bits from each row. Model files depend on these, so they can never change."""
    values = key_values(schema, cells, y, labelled)
    values += 0  # which drops the sign of a zero
    values[np.isnan(values)] = np.inf  # whatever its bits were
    pairs = values.view(np.uint64)
    pairs ^= pairs >> np.uint64(32)  # a round number has only high bits, which a product would lose
    return mixed(pairs @ (mixed(np.arange(1, pairs.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)))


def mixed(keys: np.ndarray) -> np.ndarray:
    """Make each bit depend on all, by the last step of SplitMix64."""
    keys = (keys ^ keys >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ keys >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return keys ^ keys >> np.uint64(31)
