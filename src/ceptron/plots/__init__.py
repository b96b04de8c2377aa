"""Pictures, from plain arrays. The only importer of matplotlib, which it loads on first use."""

from typing import TYPE_CHECKING, Annotated, TypeAlias

if TYPE_CHECKING:
    import matplotlib.axes

Axes: TypeAlias = Annotated["matplotlib.axes.Axes", "quoted, so that naming it loads nothing"]
