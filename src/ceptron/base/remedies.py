"""Advice that names settings, and how each front end words them.

A setting goes by its keyword in Python. The command shows its flag, and the app its control.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from string import Formatter
from typing import Any, TypeAlias

# From a setting's name and the advised values to words. No values: the user chooses one.
# None: the setting is only mentioned.
Wording: TypeAlias = Callable[[str, tuple[Any, ...] | None], str]


def as_keyword(name: str, values: tuple[Any, ...] | None) -> str:
    """Word a setting as a keyword argument, such as `dates='dmy' or dates='mdy'`."""
    if values is None:
        return name
    return " or ".join(f"{name}={value!r}" for value in values) or f"{name}="


_WORDING: ContextVar[Wording] = ContextVar("wording", default=as_keyword)


@contextmanager
def worded(wording: Wording) -> Iterator[None]:
    """Word all remedies so within the block, as a locale would. The outermost front end decides."""
    outer = _WORDING.get()
    token = _WORDING.set(wording if outer is as_keyword else outer)
    try:
        yield
    finally:
        _WORDING.reset(token)


@dataclass(frozen=True)
class Remedy:
    """A sentence of advice with a placeholder, such as `{groups}`, for each setting."""

    advice: str
    values: dict[str, tuple[Any, ...]] = field(default_factory=dict, hash=False)

    @property
    def settings(self) -> dict[str, tuple[Any, ...] | None]:
        """The settings that it names, each with its advised values as a `Wording` takes them."""
        names = (name for _, name, _, _ in Formatter().parse(self.advice) if name)
        return {name: self.values.get(name) for name in names}

    def __str__(self) -> str:
        word = _WORDING.get()
        return self.advice.format_map({one: word(one, own) for one, own in self.settings.items()})


def remedy(advice: str, **values: Any) -> Remedy:
    """Make a `Remedy`. A value is the one to set, a tuple of choices, or `...` for the user's own.

    `advice` is a format string, so any of the user's text in it must be `escaped`.
    """
    choices = {
        name: () if value is ... else value if isinstance(value, tuple) else (value,)
        for name, value in values.items()
    }
    return Remedy(advice, choices)


def escaped(text: str) -> str:
    """Make text safe to stand in the advice of a `Remedy`."""
    return text.replace("{", "{{").replace("}", "}}")
