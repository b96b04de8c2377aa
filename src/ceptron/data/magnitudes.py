"""Refusing numbers so near the ends of floating point that training could not compute with them."""

from collections.abc import Sequence

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.data.dataset import Dataset

# An input is divided by a small part of its range, and a target's close misses are squared.
LEAST_INPUT, GREATEST_INPUT, LEAST_TARGET = 1e-290, 1e300, 1e-140


def check_magnitudes(data: Dataset) -> None:
    """Refuse inputs and targets that are too large or too small to compute with."""
    low, high = data.profile().extremes
    sizes, names = np.maximum(-low, high), data.table.schema.names
    for at in np.flatnonzero(sizes > GREATEST_INPUT):
        raise CeptronError(
            f"The column {names[at]!r} reaches {sizes[at]:g}, which is too large to compute with. "
            "Empty such cells if they stand for blanks, or use a larger unit."
        )
    _refuse_tiny("column", names, np.where(low < high, sizes, 0), LEAST_INPUT)
    if data.labels.task == "regression":
        sizes = np.fmax.reduce(np.abs(data.y))
        _refuse_tiny("target", data.labels.names, sizes, LEAST_TARGET)


def _refuse_tiny(noun: str, names: Sequence[str], sizes: np.ndarray, least: float) -> None:
    for at in np.flatnonzero((sizes > 0) & (sizes < least)).tolist():
        raise CeptronError(
            f"The {noun} {names[at]!r} never exceeds {sizes[at]:g}, which is too small to compute "
            "with. Use a smaller unit."
        )
