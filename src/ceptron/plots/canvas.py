"""Figures, their style, and turning them into files."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike, atomic_write

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers vary too, for print.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444"]
MARKERS = "os^Dv"
STYLE: Any = {
    "text.parse_math": False,  # a column called "$ per kg$" is no formula
    "svg.fonttype": "none",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "legend.frameon": False,
    "legend.fontsize": 9,
}
Draw = Callable[[Any], Any]


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing"
        )  # the reader's browser has more fonts than we do
        yield


def chart(draw: Callable[..., None]) -> Callable[..., Any]:
    """Draw in the house style on the axes given first, or on a new figure if that is None.

    Returns the axes.
    """

    @wraps(draw)
    def wrapper(ax: Any, *arguments: Any, **keywords: Any) -> Any:
        with styled():
            if ax is None:
                from matplotlib import pyplot

                ax = pyplot.subplots(layout="constrained")[1]
            draw(ax, *arguments, **keywords)
        return ax

    return wrapper


def _figure(panels: Sequence[Draw], size: tuple[float, float]) -> Figure:
    figure = Figure((size[0] * len(panels), size[1]), layout="constrained")
    for draw, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        draw(ax)
    return figure


def svg(draw: Draw, height: float = 3.4) -> str:
    """An element to place in a page. Matplotlib escapes the text in it."""
    with styled():
        _figure([draw], (4.6, height)).savefig(
            text := io.StringIO(),
            format="svg",
            metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")),
        )
    return re.sub(
        r'^.*?<svg [^>]*?(viewBox="[^"]*")[^>]*>',
        r'<svg role="img" \1>',
        text.getvalue(),
        count=1,
        flags=re.DOTALL,
    )


def save(panels: Sequence[Draw], path: PathLike) -> None:
    if (suffix := Path(path).suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise CeptronError(f"Cannot draw to {path}. End the name in .png, .svg or .pdf.")
    with styled(), atomic_write(path) as file:
        _figure(panels, (4.4, 3.8)).savefig(file, format=suffix, dpi=110)
