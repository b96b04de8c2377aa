"""What the members of a finished ensemble chose to look at, as `settings_` tells it."""

from typing import NamedTuple


class Choice(NamedTuple):
    """Some inputs that a member may favour: a set of features, or a pre-treatment and a band."""

    name: str
    band: tuple[int, int] | None = None  # the first channel, and the one after the last


class Vote(NamedTuple):
    """One kind of member's say in the ensemble."""

    name: str
    weight: float  # in the stack
    baseline: bool
    choices: dict[Choice, float]  # by their shares, if it made any


def ranked(shares: dict[str, float]) -> dict[str, float]:
    """Sort shares, greatest first, and round them."""
    return {name: round(shares[name], 3) for name in sorted(shares, key=lambda one: -shares[one])}
