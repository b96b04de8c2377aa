"""The features of a recording, from its statistics. `export/c_recordings.py` has them in C.

The responses and the smoothed steps are those of Vergara and others (2012), "Chemical Gas Sensor
Drift Compensation Using Classifier Ensembles".
"""

import math
from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from ceptron.data.recordings.summary import STRETCHES, Statistics, Values

_NUMBERS = range(1, STRETCHES + 1)
_STEPS = ("mean step", "steepest rise", "steepest fall")
# Each family's features, in the order of the table. It has each of them for one sensor after
# another, and then the column LENGTH.
FAMILIES = {
    "baseline": ("baseline",),
    "level": ("mean", "deviation", "least", "greatest", *(f"mean of part {k}" for k in _NUMBERS)),
    "response": ("change", "peak change", "relative change", "relative peak change"),
    "shape": (
        *(f"shape of part {k}" for k in _NUMBERS),
        "skewness",
        "roughness",
        "jitter",
        "time of change",
    ),
    "dynamics": tuple(name + how for how in ("", ", smoothed", ", slow") for name in _STEPS),
    "pattern of levels": ("share of the level",),
    "pattern of changes": ("share of the change",),
    "pattern of relative changes": ("share of the relative change",),
}
PER_SENSOR = [name for names in FAMILIES.values() for name in names]
# It is 1, or blank below ENOUGH of the shortest training recording, which makes that unusual.
LENGTH, ENOUGH = "long enough", 0.6
TINY = 1e-30
FLOOR = 0.02  # of a sensor's range, added to a divisor that may be near zero


def feature_names(sensors: Sequence[str]) -> list[str]:
    return [*(f"{sensor}: {name}" for name in PER_SENSOR for sensor in sensors), LENGTH]


def family_columns(families: Iterable[str], n_sensors: int) -> np.ndarray:
    names = [name for family in families for name in FAMILIES[family]]
    return np.flatnonzero(np.isin(PER_SENSOR, names).repeat(n_sensors))


def sensor_features(s: Statistics) -> list[Values]:
    """Those of `PER_SENSOR`. They use only NumPy's ufuncs, which an exporter can follow."""
    baseline, mean = s.first + s.baseline, s.first + s.mean
    change = s.mean - s.baseline
    # It is the furthest stretch's change if the response goes one way, and it never jumps.
    peak = reduce(np.maximum, s.stretches) + reduce(np.minimum, s.stretches) - 2 * s.baseline
    floor = FLOOR * (s.greatest - s.least)
    size, deviation = np.maximum(np.abs(baseline) + floor, TINY), np.maximum(s.deviation, TINY)
    step = np.maximum(s.dynamics[0], TINY)
    blank = 0 * s.first  # NaN for a sensor that has no value at all
    return [
        baseline,
        mean,
        s.deviation + blank,
        *(s.first + one for one in (s.least, s.greatest, *s.stretches)),
        *(one + blank for one in (change, peak)),
        change / size,
        peak / size,
        *((one - s.mean) / deviation + blank for one in s.stretches),
        *(
            one + blank
            for one in (
                s.skewness,
                s.dynamics[0] / deviation,
                s.bend / step,
                s.moment / step,
                *s.dynamics,
            )
        ),
        _pattern(mean, floor),
        _pattern(peak + blank, floor),
        _pattern(peak / size, floor / size),
    ]


def _pattern(values: Values, floor: Values) -> Values:
    """Divided by their length across the array, to which a blank adds nothing."""
    squares = np.fmax(values * values + floor * floor, 0)
    return values / np.maximum(np.sqrt(np.add.reduce(squares, axis=-1, keepdims=True)), TINY)


def least_readings(shortest: int) -> int:
    return math.ceil(ENOUGH * shortest)


def feature_rows(statistics: Statistics, n_readings: int | np.ndarray, shortest: int) -> np.ndarray:
    """From the statistics of some recordings, each recordings x sensors."""
    length = np.where(n_readings < least_readings(shortest), np.nan, np.ones(len(statistics.first)))
    return np.column_stack([*sensor_features(statistics), length])
