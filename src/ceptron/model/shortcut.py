"""The quick way for a few ordinary rows in an array, as a service or a control loop sends them."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ceptron.model.model import Model
from ceptron.preprocessing.encoder import LARGEST, Scaled

MOST_ROWS = 16


@dataclass(frozen=True)
class _Gate:
    """Rows pass if Σ ((x − center) · reach)² < 1.

    Then no cell is blank, infinite or out of range.
    """

    center: np.ndarray
    reach: np.ndarray
    scale: np.ndarray


_GATES: WeakKeyDictionary[Model, _Gate | None] = WeakKeyDictionary()


def _gate(model: Model) -> _Gate | None:
    scaled, *others = model.encoders[0].parts
    if len(model.members) > 1 or others or not model.schema.all_numbers:
        return None
    if (
        not isinstance(scaled, Scaled)
        or scaled.softness
        or scaled.width != len(model.schema.columns)
    ):
        return None
    low, high = model.reference.plausible if model.reference else (-np.inf, np.inf)
    room = np.minimum(scaled.center - low, high - scaled.center)
    if room.min() <= 0:  # unscaled columns that lie far from zero
        return None
    reach = np.maximum(1 / room, np.abs(scaled.scale) / LARGEST + 1e-150)
    return _Gate(scaled.center[None], reach[None], scaled.scale[None])


def quick_scores(model: Model, X: Any) -> np.ndarray | None:
    """The same digits as the full path gives; or None, if that path has anything to check or to
    say.
    """
    if type(X) is not np.ndarray or X.ndim != 2 or len(X) > MOST_ROWS or X.dtype.char not in "fd":
        return None
    try:
        gate = _GATES[model]
    except KeyError:
        gate = _GATES[model] = _gate(model)
    if gate is None or X.shape[1] != gate.center.size:
        return None
    centred = X - gate.center
    distances = centred * gate.reach
    if not np.vdot(distances, distances) < 1:
        return None
    centred *= gate.scale
    return model.members[0].network.forward(centred)
