"""Results go to standard output; notices and progress go to standard error."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import click

from ceptron.base.errors import Notice

_COLLECTED: ContextVar[list[str] | None] = ContextVar("notes", default=None)


class Outcome(NamedTuple):
    """One result, for JSON and for people."""

    fields: dict[str, object]
    lines: list[str]


def note(text: str) -> None:
    if (notes := _COLLECTED.get()) is not None:
        notes.append(text)
    else:
        print(text, file=sys.stderr, flush=True)  # click.echo would write across a live display


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """This thread's notes go to the list, for a page to show."""
    token = _COLLECTED.set(notes := list[str]())
    try:
        yield notes
    finally:
        _COLLECTED.reset(token)


def show_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        note(f"Notice: {notice.text}")


def show(fields: Mapping[str, object], lines: Iterable[str], as_json: bool) -> None:
    click.echo(json.dumps(_finite(fields), indent=2) if as_json else "\n".join(lines))


def _finite(value: object) -> object:
    """JSON has no infinity and no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def printable(text: str) -> str:
    """A name from a file must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
