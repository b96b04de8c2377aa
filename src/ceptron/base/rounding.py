"""Dropping digits that nothing depends on, since a model file then takes fewer bytes."""

import numpy as np
from numpy.typing import ArrayLike


def rounded(values: np.ndarray, dtype: type, tolerance: ArrayLike) -> np.ndarray:
    """Round to what a narrower type holds, unless that would move a value by over `tolerance`."""
    with np.errstate(over="ignore", invalid="ignore"):
        found = values.astype(dtype).astype(values.dtype)
        return values if np.any(np.abs(found - values) > tolerance) else found
