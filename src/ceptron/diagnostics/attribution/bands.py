"""The parts of a spectrum. Neighbouring channels say the same, so only their sum has a meaning."""

import numpy as np

from ceptron.base.errors import figure
from ceptron.data.axis import Axis
from ceptron.data.inputs import kind_of
from ceptron.data.schema import Schema
from ceptron.diagnostics.subjects import greatest_first

BANDS = 25  # of a whole spectrum: few enough to list, and each 4% of its axis


def smoothed(parts: np.ndarray) -> np.ndarray:
    """Smooth parts along their second axis, over about one band."""
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(parts, parts.shape[1] / BANDS / 4, axis=1)


def importance_curve(axis: Axis, parts: np.ndarray) -> np.ndarray:
    """Return each channel's mean absolute smoothed part, from rows x columns x outputs."""
    return np.abs(smoothed(parts[:, axis.columns])).mean(axis=(0, 2))


def summarised(schema: Schema, parts: np.ndarray) -> dict[str, float]:
    """Return the mean size of each column's part, or of each band's, the greatest first."""
    names, axis = schema.raw.names, kind_of(schema).curve
    sizes = dict(zip(names, np.abs(parts).mean(axis=(0, 2)).tolist(), strict=True))
    if axis is not None:
        for at in [*axis.columns, *schema.cropped]:
            del sizes[names[at]]
        curve = importance_curve(axis, parts)
        for band in np.array_split(np.arange(len(axis)), min(BANDS, len(axis) // 2)):
            first, last = axis.columns[band[[0, -1]]]
            sizes[f"{names[first]} to {names[last]}"] = float(curve[band].sum())
    return greatest_first(sizes)


def leading(schema: Schema, sizes: dict[str, float], most: int) -> list[tuple[str, str]]:
    """Spell the greatest sizes. Channels offset one another, so a spectrum's become shares."""
    ranked = list(greatest_first(sizes).items())[:most]
    if kind_of(schema).curve is None:
        return [(name, figure(size)) for name, size in ranked]
    total = sum(sizes.values()) or 1
    return [(name, f"{size / total:.1%}") for name, size in ranked]
