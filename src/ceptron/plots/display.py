"""How a result shows itself in a notebook."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from html import escape

from ceptron.base.errors import CeptronError
from ceptron.plots.canvas import svg

LEFT = 'style="text-align: left"'


class Displayed:
    """A result that a notebook shows as its `repr`, above its picture if it has one."""

    def _repr_html_(self) -> str:
        text = f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'
        if hasattr(self, "plot") and self._has_picture():
            with suppress(CeptronError):  # it lacks what its plot needs
                text += f'<div style="max-width: 30rem">{svg(self.plot)}</div>'
        return text

    def _has_picture(self) -> bool:
        return True


def html_table(rows: Iterable[Sequence[str]]) -> str:
    """Write rows as an HTML table. The first cell of each row is its heading."""
    lines = (
        f"<tr><th {LEFT}>{escape(first)}</th>"
        + "".join(f"<td {LEFT}>{escape(cell)}</td>" for cell in others)
        + "</tr>"
        for first, *others in rows
    )
    return f"<table>{''.join(lines)}</table>"


def html_paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    """Lay cells out in indented columns."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def printable(text: str) -> str:
    """Blank what is not printable, so that a name from a file cannot steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
