"""Which columns of some recordings tell the time or count the readings, and so are no sensors."""

import re

import numpy as np

from ceptron.data.recordings.overflow import time_steps
from ceptron.data.schema import Column

_WORDS = "time|timestamp|datetime|elapsed|millis|micros|seconds|minutes|zeit|tiempo|temps"
_WORDS += "|czas|tijd|время|时间|時間"
NAMES_TIME = re.compile(rf"(?i)\W*({_WORDS})([\W_]*([mµun]?s|secs?|seconds|min|h|utc|stamp))?\W*")
HINTS_AT_TIME = re.compile(
    rf"(?i){_WORDS}|clock|epoch|ticks?\b|(^|[\W_])(t|ts|ms|s|secs?|second|min|minute|hours?)($|[\W_])"
)


def steps_of(column: Column, pieces: list[np.ndarray]) -> np.ndarray:
    """Find a column's steps from each reading to the next, within each recording."""
    steps = np.concatenate([time_steps(own, column).elapsed[1:] for own in pieces])
    return steps[~np.isnan(steps)]


def tells_time(column: Column, steps: np.ndarray) -> bool:
    """Tell a time by its type or name. A name like "t" may be a temperature, so that must rise."""
    if column.kind == "date" or column.date_order or NAMES_TIME.fullmatch(column.name):
        return True
    return bool(HINTS_AT_TIME.search(column.name)) and advances(steps) and float(steps.min()) >= 0


def advances(steps: np.ndarray) -> bool:
    """Tell whether a clock moves at nearly every reading, and so is fine enough to place them."""
    return len(steps) > 0 and bool(np.count_nonzero(steps) >= 0.9 * len(steps))


def counts_readings(steps: np.ndarray) -> bool:
    """Tell whether a column rises by the same step at every reading."""
    return len(steps) >= 10 and steps[0] > 0 and np.ptp(steps) <= 1e-6 * steps[0]
