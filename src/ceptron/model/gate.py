"""Checking and encoding a few ordinary rows at one stroke, for a service or a control loop."""

from dataclasses import dataclass

import numpy as np

from ceptron.data.schema import Missing, Schema
from ceptron.model.reference import Reference
from ceptron.preprocessing.encoder import Encoder
from ceptron.preprocessing.primitives import LARGEST

MOST_ROWS = 16


@dataclass(frozen=True)
class Gate:
    """Rows pass if Σ ((x − center) · reach)² < 1. Then no cell is blank, infinite or far out."""

    center: np.ndarray
    reach: np.ndarray
    scale: np.ndarray
    missing: Missing

    @classmethod
    def of(cls, schema: Schema, encoder: Encoder, reference: Reference | None) -> "Gate | None":
        rescale = encoder.sole_rescale(schema)
        plain = schema.all_numbers and not schema.channels and not schema.transfer
        if rescale is None or rescale.softness or not plain:
            return None
        low, high = reference.plausible if reference else (-np.inf, np.inf)
        room = np.minimum(rescale.center - low, high - rescale.center)
        if room.min() <= 0:  # unscaled columns that lie far from zero
            return None
        reach = np.maximum(1 / room, np.abs(rescale.scale) / LARGEST + 1e-150)
        return cls(rescale.center[None], reach[None], rescale.scale[None], schema.missing)

    def encode(self, X: object) -> np.ndarray | None:
        """The encoder's own digits; or None, if reading `X` might have anything to say."""
        if type(X) is not np.ndarray or X.ndim != 2 or X.dtype.char not in "fd":
            return None
        if len(X) > MOST_ROWS or X.shape[1] != self.center.size:
            return None
        if self.missing.numbers and self.missing.among(X).any():
            return None
        centred = X - self.center
        distances = centred * self.reach
        if not np.vdot(distances, distances) < 1:
            return None
        centred *= self.scale
        return centred
