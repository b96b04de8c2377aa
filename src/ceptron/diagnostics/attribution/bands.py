"""The parts of a spectrum. Neighbouring channels say the same, so only their sum has a meaning."""

import numpy as np

from ceptron.data.axis import LEAST_CHANNELS, Axis
from ceptron.data.schema import Schema

BANDS = 25


def channel_axis(schema: Schema) -> Axis | None:
    """That of the columns which the model reads as a spectrum, if there are enough for a curve."""
    channels, named = np.array(schema.channels), schema.axis
    if len(channels) < LEAST_CHANNELS:
        return None
    if named and np.isin(channels, named.columns).all():
        return named.part(np.isin(named.columns, channels))
    return Axis.counting(channels)


def smoothed(parts: np.ndarray) -> np.ndarray:
    """Along the second axis, over about one band."""
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(parts, parts.shape[1] / BANDS / 4, axis=1)


def summarised(schema: Schema, parts: np.ndarray) -> dict[str, float]:
    """The mean size of each column's part, or of each band's, the greatest first.

    `parts` are rows x columns x outputs.
    """
    names, axis = schema.raw.names, channel_axis(schema)
    sizes = dict(zip(names, np.abs(parts).mean(axis=(0, 2)).tolist(), strict=True))
    if axis is not None:
        for at in [*axis.columns, *schema.cropped]:
            del sizes[names[at]]
        for band in np.array_split(axis.columns, min(BANDS, len(axis) // 2)):
            size = np.abs(parts[:, band].sum(axis=1)).mean()
            sizes[f"{names[band[0]]} to {names[band[-1]]}"] = float(size)
    return dict(sorted(sizes.items(), key=lambda entry: -entry[1]))
