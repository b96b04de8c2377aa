"""Checking and encoding a few ordinary rows at one stroke, for a service or a control loop."""

from dataclasses import dataclass

import numpy as np

from ceptron.data.schema import Missing, Schema
from ceptron.model.detector import RANGE, SUBSPACE, Detector
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.primitives import LARGEST

MOST_ROWS = 16
MOST_WHITENED = 256  # columns


@dataclass(frozen=True)
class Gate:
    """Rows pass if they lie within the range and near the subspace. Then no cell is blank.

    It leaves out the search for the nearest cluster, which would take longer than the prediction.
    """

    center: np.ndarray
    scale: np.ndarray
    low: np.ndarray
    high: np.ndarray
    middle: np.ndarray  # of the subspace
    whitening: np.ndarray | None  # in units of the limit
    missing: Missing

    @classmethod
    def of(cls, schema: Schema, encoder: Encoder, detector: Detector | None) -> "Gate | None":
        rescale = encoder.sole_rescale(schema)
        plain = schema.all_numbers and not (schema.channels or schema.transfer or schema.recordings)
        if rescale is None or rescale.softness or not plain:
            return None
        center, scale = rescale.center[None], rescale.scale[None]
        room = 1 / (np.abs(scale) / LARGEST + 1e-150)
        low, high, middle, whitening = center - room, center + room, center, None
        if detector is not None:
            if len(detector.columns) < center.size:
                return None
            least, greatest = detector.bounds(detector.limits.usual[RANGE])
            low, high = np.maximum(low, least), np.minimum(high, greatest)
            gaussian = detector.reference.mahalanobis
            if gaussian is not None and center.size <= MOST_WHITENED:
                middle = gaussian.center[None]
                whitening = gaussian.whitening() / detector.limits.usual[SUBSPACE]
        return cls(center, scale, low, high, middle, whitening, schema.missing)

    def encode(self, X: object) -> np.ndarray | None:
        """The encoder's own digits; or None, if reading `X` might have anything to say."""
        if type(X) is not np.ndarray or X.ndim != 2 or X.dtype.char not in "fd":
            return None
        if len(X) > MOST_ROWS or X.shape[1] != self.center.size:
            return None
        if self.missing.numbers and self.missing.among(X).any():
            return None
        if np.count_nonzero((self.low <= X) & (self.high >= X)) < X.size:
            return None
        if self.whitening is not None:
            white = np.dot(X - self.middle, self.whitening)
            if np.vdot(white, white) > 1 and np.square(white).sum(axis=1).max() > 1:
                return None
        centred = X - self.center
        centred *= self.scale
        return centred
