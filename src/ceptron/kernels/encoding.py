"""Compiled twins of the two preprocessing operations that a large table spends its time in.

They take whole arrays, and write float32 into `out` from its column `at`.
"""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from ceptron.base.limits import SOFT_LIMIT

# It extends Numba's operators, which must not happen on another thread while these compile.
from ceptron.kernels import vectors  # noqa: F401
from ceptron.kernels.compiler import entry

SLAB = 64  # rows that stay in the cache while their columns are placed


def _rescaler(dtype: type) -> Callable[..., None]:
    """Make the kernel of `rescale` for one type of cell, since an entry has one signature."""

    def rescale_cells(
        cells: ndarray, terms: ndarray, limit: float, softness: float, out: ndarray, at: int
    ) -> None:
        center = terms[0]
        scale = terms[1]
        fill = terms[2]
        width = cells.shape[1]
        bound = np.float32(limit)
        inverse = np.float32(1 / softness)
        for i in range(len(cells)):
            row = cells[i]
            target = out[i, at : at + width]
            for j in range(width):
                blank = fill[j]  # loaded in any case, so that the loop has no branch
                u = (row[j] - center[j]) * scale[j]
                target[j] = max(min(np.float32(u if u == u else blank), bound), -bound)
            if softness:
                for j in range(width):
                    ratio = target[j] * inverse
                    target[j] /= np.sqrt(np.float32(1) + ratio * ratio)

    rescale_cells.__qualname__ = f"rescale_{dtype.__name__}"
    return entry(rescale_cells)


_RESCALERS = {dtype: _rescaler(dtype) for dtype in (np.float32, np.float64)}


@entry
def _place(
    cells: ndarray,
    fill: ndarray,
    all_edges: ndarray,
    starts: ndarray,
    x: ndarray,
    low: ndarray,
    out: ndarray,
    at: int,
) -> None:
    """Find each cell's position, with `x` and `low` as room for one column of a slab of rows.

    The rows take each step of the binary search together, so that none waits for the one before.
    """
    one = np.uint64(1)  # unsigned, so that indexing need not allow for negative numbers
    for first in range(0, len(cells), len(x)):
        slab = cells[first : first + len(x)]
        places = out[first : first + len(x)]
        for j in range(cells.shape[1]):
            edges = all_edges[starts[j] : starts[j + 1]]
            span = np.uint64(len(edges) - 1)
            for i in range(len(slab)):
                value = slab[i, j] if slab[i, j] == slab[i, j] else fill[j]
                x[i] = min(max(value, edges[0]), edges[span])
                low[i] = 0
            while span > 1:
                half = span >> one
                for i in range(len(slab)):  # a mask, since a branch would be mispredicted
                    low[i] += half & -np.uint64(edges[low[i] + half] <= x[i])
                span -= half
            for i in range(len(slab)):
                edge = edges[low[i]]
                places[i, at + j] = low[i] + (x[i] - edge) / (edges[low[i] + one] - edge)


def _read_only(array: ndarray, dtype: type = np.float64) -> ndarray:
    """View an array in the one layout that was compiled. Any other would be compiled again."""
    view = np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"]).view(ndarray)
    view.flags.writeable = False
    return view


def _check_room(cells: ndarray, out: ndarray, at: int) -> None:
    spare_columns = out.shape[1] - cells.shape[1]
    if out.dtype != np.float32 or len(out) != len(cells) or not 0 <= at <= spare_columns:
        raise ValueError("The results do not fit their place.")


def rescale(
    cells: ndarray, terms: ndarray, largest: float, softness: float, out: ndarray, at: int
) -> None:
    """Write u = (cell − centre) · scale, held within ±`largest`.

    `terms` has a row of centres, one of scales, and one of the u for a blank. With a `softness`,
    the result is the soft clip u / √(1 + (u / softness)²) instead.
    """
    _check_room(cells, out, at)
    terms = _read_only(terms.reshape(3, cells.shape[1]))
    limit = SOFT_LIMIT if softness else largest
    dtype = np.float32 if cells.dtype == np.float32 else np.float64
    _RESCALERS[dtype](_read_only(cells, dtype), terms, limit, float(softness), out, at)


def place(cells: ndarray, fill: ndarray, edges: tuple[ndarray, ...], out: ndarray, at: int) -> None:
    """Write each cell's position among its column's rising bin edges. A blank is its `fill`."""
    _check_room(cells, out, at)
    starts = np.cumsum([0, *map(len, edges)])
    if not len(fill) == len(edges) == cells.shape[1] or np.diff(starts).min() < 2:
        raise ValueError("Each column needs two bin edges or more.")
    all_edges = _read_only(np.concatenate(edges))
    x, low = np.empty(SLAB), np.empty(SLAB, np.uint64)
    _place(_read_only(cells), _read_only(fill), all_edges, starts, x, low, out, at)
