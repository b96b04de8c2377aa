"""Prior knowledge as a training signal: `MLPRegressor(hints=[Monotonic("dose")])`.

A hint is a penalty on pairs of virtual rows, which need no targets. So it is encouraged and not
guaranteed. Hints work with every solver but "hybrid", "lm" and "bayes", and are not saved with the
model.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ceptron.base.checks import Options, check_flag, check_real, refuse

__all__ = ["Invariance", "Monotonic"]


class Hint(Options):
    """What every hint has: a strength, which multiplies its penalty."""

    strength: float

    def _check(self) -> None:
        check_real("A hint's strength", self.strength, zero=False)


@dataclass
class Invariance(Hint):
    """A change of the inputs that must not change the output, such as one gain on every sensor.

    With z the network's logits, each row x adds a Huber penalty on::

        z(transform(x)) − z(x)

    Parameters
    ----------
    transform : callable
        Called as `transform(X)`, or as `transform(X, rng)` with a seeded NumPy generator if it
        needs two arguments. It gets a copy of the X that `fit` was given, and returns the same
        rows changed.
    strength : float, default=1.0
        A multiple of the penalty. Raise it if the hint does not hold.

    References
    ----------
    Abu-Mostafa (1990), "Learning from hints in neural networks", Journal of Complexity 6.

    Examples
    --------
    >>> gain = Invariance(lambda X, rng: X * rng.uniform(0.5, 2, (len(X), 1)))
    """

    transform: Callable[..., object]
    strength: float = 1.0

    def _check(self) -> None:
        super()._check()
        if not callable(self.transform):
            refuse("transform", self.transform, "a function from rows to changed rows")


@dataclass
class Monotonic(Hint):
    """An input with which the output must only rise, or only fall.

    Each row is moved to two nearby places, x⁻ and x⁺, anywhere in the column's range. With z the
    network's logits, a rising output adds a Huber penalty on::

        max(0, z(x⁻) − z(x⁺))

    With two classes the output is the probability of the second. With several targets, it is each
    of them.

    Parameters
    ----------
    column : str or int
        A numeric column's name, or its position from 0.
    increasing : bool, default=True
        Whether the output rises with the column.
    strength : float, default=1.0
        A multiple of the penalty. Raise it if the hint does not hold.

    References
    ----------
    Sill and Abu-Mostafa (1997), "Monotonicity hints", Advances in Neural Information Processing
    Systems 9.
    """

    column: str | int
    increasing: bool = True
    strength: float = 1.0

    def _check(self) -> None:
        super()._check()
        check_flag("increasing", self.increasing)
