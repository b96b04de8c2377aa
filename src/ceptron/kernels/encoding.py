"""Compiled twins of the two preprocessing operations that a large table spends its time in.

They take whole arrays, and write float32 into `out` from its column `at`.
"""

import numpy as np

from ceptron.kernels.compiler import entry, inline


@inline
def _rescale(
    cells: np.ndarray, terms: np.ndarray, largest: float, softness: float, out: np.ndarray, at: int
) -> None:
    center, scale, fill, width = terms[0], terms[1], terms[2], cells.shape[1]
    limit, inverse = np.float32(1e15 if softness else largest), np.float32(1 / softness)
    for i in range(len(cells)):
        row, target = cells[i], out[i, at : at + width]
        for j in range(width):
            blank, u = fill[j], (row[j] - center[j]) * scale[j]
            target[j] = max(min(np.float32(u if u == u else blank), limit), -limit)
        if softness:
            for j in range(width):
                ratio = target[j] * inverse
                target[j] /= np.sqrt(np.float32(1) + ratio * ratio)


@entry
def _rescale_floats(
    cells: np.ndarray, terms: np.ndarray, largest: float, softness: float, out: np.ndarray, at: int
) -> None:
    _rescale(cells, terms, largest, softness, out, at)


@entry
def _rescale_doubles(
    cells: np.ndarray, terms: np.ndarray, largest: float, softness: float, out: np.ndarray, at: int
) -> None:
    _rescale(cells, terms, largest, softness, out, at)


@entry
def _place(
    columns: np.ndarray,
    fill: np.ndarray,
    knots: np.ndarray,
    ends: np.ndarray,
    out: np.ndarray,
    at: int,
) -> None:
    for j in range(len(columns)):
        own, values = knots[ends[j] : ends[j + 1]], columns[j]
        for i in range(len(values)):
            x = min(
                max(values[i] if values[i] == values[i] else fill[j], own[0]), own[len(own) - 1]
            )
            low, span = np.uint64(0), np.uint64(len(own) - 1)
            while span > 1:  # a binary search without a branch to mispredict
                half = span >> np.uint64(1)
                low += half * np.uint64(own[low + half] <= x)
                span -= half
            out[i, at + j] = low + (x - own[low]) / (own[low + np.uint64(1)] - own[low])


def _read_only(array: np.ndarray, dtype: type) -> np.ndarray:
    """Any other layout would be another signature, and be compiled again."""
    view = np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"]).view(np.ndarray)
    view.flags.writeable = False
    return view


def _check(shape: tuple[int, ...], out: np.ndarray, at: int) -> None:
    if out.dtype != np.float32 or len(out) != shape[0] or not 0 <= at <= out.shape[1] - shape[1]:
        raise ValueError("The results do not fit their place.")


def rescale(
    cells: np.ndarray, terms: np.ndarray, largest: float, softness: float, out: np.ndarray, at: int
) -> None:
    """`terms` has a row of centres, one of scales, and one of the results for a blank."""
    _check(cells.shape, out, at)
    kernel, dtype = (
        (_rescale_floats, np.float32)
        if cells.dtype == np.float32
        else (_rescale_doubles, np.float64)
    )
    terms = _read_only(terms.reshape(3, cells.shape[1]), np.float64)
    kernel(_read_only(cells, dtype), terms, largest, float(softness), out, at)


def place(
    cells: np.ndarray, fill: np.ndarray, knots: tuple[np.ndarray, ...], out: np.ndarray, at: int
) -> None:
    """Each cell's position among the rising knots of its column."""
    _check(cells.shape, out, at)
    ends = np.cumsum([0, *map(len, knots)])
    if not len(fill) == len(knots) == cells.shape[1] or np.diff(ends).min() < 2:
        raise ValueError("Each column needs two knots or more.")
    _place(
        *(_read_only(part, np.float64) for part in (cells.T, fill, np.concatenate(knots))),
        ends,
        out,
        at,
    )
