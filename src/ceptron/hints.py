"""Prior knowledge as a training signal: `MLPRegressor(hints=[Monotonic("dose")])`.

A hint is a penalty on pairs of rows, so it is encouraged and not guaranteed. Hints are not saved
with the model.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ceptron.base.checks import Options, check_flag, check_real, refuse

__all__ = ["Invariance", "Monotonic"]


class Hint(Options):
    strength: float

    def _check(self) -> None:
        check_real("A hint's strength", self.strength, zero=False)


@dataclass
class Invariance(Hint):
    """`transform` must not change the output, as when it multiplies every sensor by one gain.

    It is called as `transform(X)`, or as `transform(X, rng)` with a seeded NumPy generator if it
    needs two arguments. It gets a copy of the X that `fit` was given, and returns the same rows
    changed.
    """

    transform: Callable[..., Any]
    strength: float = 1.0

    def _check(self) -> None:
        super()._check()
        if not callable(self.transform):
            refuse("transform", self.transform, "a function from rows to changed rows")


@dataclass
class Monotonic(Hint):
    """The output rises with `column`, a name or a position from 0; or falls, if `increasing` is
    false.

    With two classes the output is the probability of the second. With several targets, it is each
    of them.
    """

    column: str | int
    increasing: bool = True
    strength: float = 1.0

    def _check(self) -> None:
        super()._check()
        check_flag("increasing", self.increasing)
