"""Pictures, from plain arrays.

The only importer of matplotlib, and itself imported on first use.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    __all__ = ["Axes"]
