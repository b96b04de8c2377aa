"""Figures, their style, and turning them into files."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeAlias

from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike, atomic_write
from ceptron.base.outputs import PICTURE_MARK
from ceptron.base.remedies import Remedy
from ceptron.plots import Axes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444"]
MARKERS = "os^Dv"  # five beside seven colours, so that 35 classes all differ
STYLE = {
    "text.parse_math": False,  # a column called "$ per kg$" is no formula
    "svg.fonttype": "none",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handletextpad": 0.2,
    "legend.columnspacing": 0.8,
}

Draw: TypeAlias = Callable[[Axes], object]
Arguments = ParamSpec("Arguments")

_DRAWING = threading.RLock()  # matplotlib's style is global


@contextmanager
def styled() -> Iterator[None]:
    """Apply the house style within the block, to one thread at a time."""
    from matplotlib import style

    with _DRAWING, style.context(STYLE), warnings.catch_warnings():
        # The reader's browser has more fonts than we do.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def chart(
    draw: Callable[Concatenate[Axes, Arguments], None],
) -> Callable[Concatenate[Axes | None, Arguments], Axes]:
    """Draw in the house style on the axes given first, or on new ones, and return the axes."""

    @wraps(draw)
    def wrapper(ax: Axes | None, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Axes:
        with styled():
            if ax is None:
                from matplotlib import pyplot

                _, ax = pyplot.subplots(layout="constrained")
            draw(ax, *args, **kwargs)
        return ax

    return wrapper


def svg(draw: Draw, height: float = 3.4) -> str:
    """Draw an SVG element that fills the width of its place in a page. Its text is escaped."""
    text = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with styled():
        _figure([draw], 4.6, height).savefig(text, format="svg", metadata=no_metadata)
    opening = r'(?s)^.*?<svg [^>]*?(viewBox="[^"]*")[^>]*>'
    return re.sub(opening, r'<svg role="img" \1>', text.getvalue())


def picture_format(path: PathLike) -> str:
    """Return the format that a picture's file name asks for, or refuse the name."""
    suffix = Path(path).suffix.lower()[1:]
    if suffix not in ("png", "svg", "pdf"):
        advice = Remedy("End the name in .png, .svg or .pdf.")
        raise CeptronError(f"Cannot draw to {path}.", advice, "unknown format", path=str(path))
    return suffix


def save(panels: Sequence[Draw], path: PathLike) -> None:
    """Draw the panels side by side into a picture file."""
    suffix, mark = picture_format(path), {"Creator": PICTURE_MARK}
    with styled(), atomic_write(path) as file:
        _figure(panels, 4.4, 3.8).savefig(file, format=suffix, dpi=110, metadata=mark)


def _figure(panels: Sequence[Draw], width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure((width * len(panels), height), layout="constrained")
    for number, draw in enumerate(panels, 1):
        draw(figure.add_subplot(1, len(panels), number))
    return figure
