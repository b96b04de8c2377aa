"""Recordings as the user gives them: a list of tables, or an array with three axes."""

from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np

from ceptron.base.checks import check_whole
from ceptron.base.errors import CeptronError, about
from ceptron.base.remedies import remedy
from ceptron.data.sources import Tabular


class Recording(NamedTuple):
    """One recording, with its name for messages and what the user said of its columns."""

    readings: Tabular  # readings x columns
    name: str
    clock: str | None = None  # the column of the time, if the user has named it
    kept: tuple[str, ...] = ()  # columns that are sensors, whatever they look like

    def named_in_errors(self) -> AbstractContextManager[None]:
        """Name this recording in any error within the block."""
        return about(f"In {self.name}")


class Windowing(NamedTuple):
    """The arguments `window` and `step`."""

    window: int | None = None
    step: int | None = None

    def checked(self) -> tuple[int, int]:
        """Check and return the window and the step: by default half of it, or zeros without one."""
        if self.window is None:
            if self.step is not None:
                advice = remedy("Set {window} too.", window=...)
                raise CeptronError("A step moves a window, and there is none.", advice, "no window")
            return 0, 0
        check_whole("window", self.window, least=2)
        step = self.window // 2 if self.step is None else self.step
        check_whole("step", step)
        return int(self.window), int(step)


def are_recordings(X: Tabular) -> bool:
    """Tell by its form whether `X` holds recordings."""
    if isinstance(X, Recording):
        return False
    listed = isinstance(X, list | tuple) or (hasattr(X, "ndim") and X.ndim == 1)
    if not listed or hasattr(X, "tocsr"):
        return isinstance(X, np.ndarray) and X.ndim == 3
    first = next(iter(X), None)
    if isinstance(first, list | tuple) and not isinstance(first, Recording):
        return len(first) > 0 and isinstance(first[0], list | tuple | np.ndarray)
    return isinstance(first, Recording) or len(getattr(first, "shape", ())) == 2


def as_recordings(X: Tabular) -> list[Recording]:
    """List the recordings of `X`, and number any that have no name."""
    if not are_recordings(X):
        raise CeptronError(
            "X must be recordings here: a list with a table of readings x sensors for each, or an "
            "array of recordings x readings x sensors. For one recording, pass [X]."
        )
    return [
        one if isinstance(one, Recording) else Recording(one, f"recording {number}")
        for number, one in enumerate(X, 1)
    ]
