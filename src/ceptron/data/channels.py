"""Which of a table's columns are the channels of a spectrum."""

from itertools import groupby

import numpy as np

from ceptron.base.errors import CeptronError
from ceptron.data.axis import Axis
from ceptron.data.inputs import kind_of
from ceptron.data.profile import Profile, evenly
from ceptron.data.schema import Schema

LEAST_SMOOTH = 20  # channels, for smoothness to mean anything
PROBE_ROWS = 64  # enough to tell smooth from rough, at no cost beside a fit
MOST_OTHERS = 8  # other measurements at either end of an array of spectra


def stated_channels(schema: Schema) -> Axis:
    """Find the channels for a spectral step: the numbers named along an axis, or else all."""
    if not len((kind := kind_of(schema)).given_columns):
        raise CeptronError(f"A step for spectra does not apply to {kind.name}. Leave it out.")
    numbers, axis = schema.positions("number"), schema.axis
    if axis and (axis.measured or 2 * len(axis) >= len(numbers)):
        return axis
    return Axis.counting(numbers)


def recognised_channels(profile: Profile) -> Axis | None:
    """Find the columns whose names are a measured axis, or along which the rows are smooth."""
    schema, axis = profile.schema, profile.schema.axis
    if axis and axis.measured:
        return axis
    if axis is None or len(axis) < LEAST_SMOOTH:
        numbers = np.intersect1d(schema.positions("number"), kind_of(schema).given_columns)
        axis = Axis.counting(_longest_run(numbers))
    if len(axis) < LEAST_SMOOTH:
        return None
    x = profile.table.cells(evenly(profile.rows, PROBE_ROWS))[:, axis.columns].astype(float)
    x /= np.fmax.reduce(np.abs(x), axis=None, initial=1e-300)
    means = np.nansum(x, axis=0) / np.maximum(np.isfinite(x).sum(axis=0), 1)
    x = np.where(np.isnan(x), means, x)
    inner = _without_others(x)
    x = (x - means)[:, inner]
    # As they are, the strong bands decide; scaled, a few noisy channels do not.
    roughness = min(_roughness(x), _roughness(x / np.maximum(x.std(axis=0), 1e-12)))
    # Noise makes a spectrum rough too, and the more columns, the less else they could be.
    smooth = len(x) > 2 and roughness < np.clip(x.shape[1] / 1000, 0.06, 0.35)
    return axis.part(inner) if smooth else None


def _longest_run(columns: np.ndarray) -> np.ndarray:
    runs = groupby(enumerate(columns), lambda entry: entry[1] - entry[0])
    return np.array(max(([column for _, column in run] for _, run in runs), key=len, default=[]))


def _without_others(x: np.ndarray) -> slice:
    """Trim columns such as a temperature, which lie across a far larger step than any channel."""
    steps = np.square(np.diff(x, axis=1)).mean(axis=0)
    ends = min(MOST_OTHERS, len(steps) // 4)
    breaks = np.flatnonzero(steps > 10 * steps[ends:-ends].max())
    first = breaks[breaks < ends].max(initial=-1) + 1
    return slice(first, breaks[breaks >= ends].min(initial=len(steps)) + 1)


def _roughness(x: np.ndarray) -> float:
    """Divide the mean square step between adjacent columns by that between any two.

    It is about 1 where the order of the columns means nothing (von Neumann, 1941).
    """
    spread = 2 * x.var(axis=1).mean()
    return np.square(np.diff(x, axis=1)).mean() / spread if spread > 1e-24 else 1.0
