"""Checking and encoding a few ordinary rows at one stroke, for a service or a control loop."""

from dataclasses import dataclass

import numpy as np

from ceptron.base.primitives import LARGEST
from ceptron.data.inputs import kind_of
from ceptron.data.schema import Missing, Schema
from ceptron.model.detector import Detector
from ceptron.preprocessing.encoder import Encoder

MOST_ROWS = 16  # for more, the fixed cost of reading a table matters little


@dataclass(frozen=True)
class FastPath:
    """The way for rows in which no cell is blank or huge, and that no check finds unusual."""

    center: np.ndarray
    scale: np.ndarray
    low: np.ndarray
    high: np.ndarray
    detector: Detector | None
    missing: Missing

    @classmethod
    def of(cls, schema: Schema, encoder: Encoder, detector: Detector | None) -> "FastPath | None":
        rescale = encoder.sole_rescale(schema)
        plain = schema.all_numbers and kind_of(schema).read_as_given and not schema.transfer
        if rescale is None or rescale.softness or not plain:
            return None
        center, scale = rescale.center[None], rescale.scale[None]
        room = 1 / (np.abs(scale) / LARGEST + 1e-150)
        return cls(center, scale, center - room, center + room, detector, schema.missing)

    def encode(self, X: object) -> np.ndarray | None:
        """Encode `X` to the encoder's own digits, unless reading it might have anything to say."""
        if type(X) is not np.ndarray or X.ndim != 2 or X.dtype.char not in "fd":
            return None
        if len(X) > MOST_ROWS or X.shape[1] != self.center.size:
            return None
        if self.missing.numbers and self.missing.among(X).any():
            return None
        if np.count_nonzero((self.low <= X) & (self.high >= X)) < X.size:
            return None
        if self.detector and self.detector.screened(X, blanks=False, many=False):
            return None
        centred = X - self.center
        centred *= self.scale
        return centred
