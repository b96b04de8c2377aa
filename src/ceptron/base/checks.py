"""Checks of single settings, with messages that say what is allowed."""

import math
from collections.abc import Collection
from dataclasses import fields
from numbers import Integral, Real
from typing import NoReturn, Self

import numpy as np

from ceptron.base.errors import CeptronError, listing
from ceptron.base.remedies import Remedy, escaped


def refuse(name: str, value: object, allowed: str) -> NoReturn:
    """Raise the error for a value out of range. `name` is a setting's keyword, or else a phrase."""
    subject = f"{{{name}}}" if name.isidentifier() else name
    rule = Remedy(subject + escaped(f" must be {allowed}, not {value!r}."))
    raise CeptronError(rule, code="bad setting", value=value)


def check_whole(name: str, value: object, least: int = 1, most: int = 2**40) -> None:
    """Refuse any value but a whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        refuse(name, value, f"a whole number of at least {least}")
    if int(value) > most:
        refuse(name, value, f"at most {most:,}")


def check_real(name: str, value: object, below: float = math.inf, *, zero: bool = True) -> None:
    """Refuse any value but a finite number from zero up to, but not including, `below`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not (0 < float(value) < below or (zero and value == 0))
    ):
        top = f" and below {below:g}" if below < math.inf else ""
        refuse(name, value, f"a finite number {'of at least' if zero else 'above'} 0{top}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse any value but one of the `choices`."""
    if not isinstance(value, str) or value not in choices:
        refuse(name, value, "one of " + listing(choices, most=20))


def check_flag(name: str, value: object) -> None:
    """Refuse any value but True or False."""
    if not isinstance(value, bool | np.bool_):
        refuse(name, value, "True or False")


class Options:
    """A dataclass of settings that scikit-learn can clone and search, as in `solver__momentum`.

    It does not subclass `BaseEstimator`, because the command would then wait for scikit-learn to
    load.
    """

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """Return the settings by name. None is nested, so `deep` is for scikit-learn's sake."""
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    def set_params(self, **params: object) -> Self:
        """Change the settings that are named, and return this object."""
        for name, value in params.items():
            if name not in self.get_params():
                known = listing(self.get_params(), most=20)
                text = f"{type(self).__name__} has no setting {name!r}. It has {known}."
                raise CeptronError(text, code="unknown setting", setting=name)
            setattr(self, name, value)
        return self

    def _check(self) -> None:
        """Raise a `CeptronError` for a value out of range."""
