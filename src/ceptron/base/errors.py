"""How ceptron tells its user that something is wrong, or worth knowing."""

import difflib
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field


class CeptronError(ValueError):
    """A problem with the user's data, files or settings.

    The message names the cause and the remedy.
    """


class CeptronWarning(UserWarning):
    """Something that the user should know before trusting the result."""


@dataclass(frozen=True)
class Notice:
    """A warning as data. Estimators raise it, the command prints it and a model file keeps it."""

    kind: str
    text: str
    unsaved: str = field(default="", compare=False)  # a part of the text that quotes the data

    def as_saved(self) -> "Notice":
        return Notice(self.kind, self.text.replace(self.unsaved, ""))


def warn(notices: Iterable[Notice], categories: Mapping[str, type[Warning]] | None = None) -> None:
    """Each points at the user's own line. `categories` has any special ones, by kind of notice."""
    for notice in notices:
        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__name__", "").startswith(
            ("ceptron.", "contextlib")
        ):
            frame, level = frame.f_back, level + 1
        warnings.warn(notice.text, (categories or {}).get(notice.kind, CeptronWarning), level)


def missing_extra(purpose: str, extra: str) -> CeptronError:
    return CeptronError(
        f"{purpose} needs the {extra} extra, ceptron[{extra}]. In ceptron's source folder, run: "
        f'pip install ".[{extra}]"'
    )


def listing(names: Iterable[object], most: int = 6) -> str:
    quoted = [repr(shorten(name) if isinstance(name, str) else name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:#.4g}"


def suggestion(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


@contextmanager
def warning_of_notices() -> Iterator[list[Notice]]:
    notices: list[Notice] = []
    yield notices
    warn(notices)
