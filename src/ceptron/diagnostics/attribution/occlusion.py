"""Which times of a trace gave the filters their parts, found by covering one stretch after another.

See Zeiler and Fergus (2014), "Visualizing and Understanding Convolutional Networks".
"""

import numpy as np

from ceptron.base.filter_bank import FilterBank
from ceptron.base.primitives import Node
from ceptron.data.schema import Schema
from ceptron.preprocessing.encoder import Encoder

COVERS = 32  # each is two of their steps wide, and fades out, since an edge is a motif too
LEAST_CHANGE = 0.005  # of a filter's share; from a smaller one, its weight cannot be told


class Occlusion:
    """Covers stretches of a trace with the mean of the background."""

    def __init__(self, filters: Node, schema: Schema, background: np.ndarray) -> None:
        assert isinstance(filters.primitive, FilterBank)
        self._shares, self._columns = Encoder(filters).program, schema.positions("sample")
        self._usual_shares = self._shares(background).mean(axis=0)
        self._usual = np.nan_to_num(background[:, self._columns]).mean(axis=0)
        n_sensors, sensors = filters.primitive.n_sensors, filters.primitive.sensors
        self._of_sensor = np.arange(n_sensors)[:, None] == sensors
        length = len(self._columns) // n_sensors
        steps = (np.arange(length) + 0.5) * COVERS / length - 0.5
        away = np.abs(steps - np.arange(COVERS)[:, None])
        self._covers = (1.5 - 1.15 * away).clip(0, 1)  # covers x times

    def spread(self, cells: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """Move rows x (columns, and then filters) x outputs to the columns, with the same sums."""
        parts, of_filters = np.split(parts, [cells.shape[1]], axis=1)
        for row, own in enumerate(of_filters):
            parts[row, self._columns] += self._along(cells[row], own)
        return parts

    def _along(self, row: np.ndarray, parts: np.ndarray) -> np.ndarray:
        # A filter sees only one sensor, so all are covered at once.
        covers, rows = self._covers, np.tile(row, (1 + COVERS, 1))
        towards = (self._usual - row[self._columns]).reshape(covers.shape[1], -1)
        moves = covers[:, :, None] * towards
        moves -= moves.mean(axis=1, keepdims=True)  # a trace has no mean
        rows[1:, self._columns] += moves.reshape(COVERS, -1)
        whole, *covered = self._shares(rows)
        changes = whole - self._usual_shares
        weights = parts * (changes / (np.square(changes) + LEAST_CHANGE**2))[:, None]
        lost = whole - np.array(covered)
        lost = np.stack([lost[:, own] @ weights[own] for own in self._of_sensor], axis=1)
        by_time = np.tensordot(covers / covers.sum(axis=0).mean(), lost, (0, 0))
        by_time /= covers.sum() / COVERS  # times x sensors x outputs
        by_time += self._of_sensor @ parts / len(by_time) - by_time.mean(axis=0)
        return by_time.reshape(len(self._columns), -1)
