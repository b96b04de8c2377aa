"""Statistics of columns that are no row's own values, so that a model file may hold them.

Where columns rise together, as a spectrum's do, each plain quantile is a training row. So a value
that few rows share gives way to the mean of its neighbours in rank, which is microaggregation.
"""

from functools import lru_cache

import numpy as np

from ceptron.base.quantiles import quantiles

LEAST_BLENDED = 3  # different rows; of two, the mean and the deviation would give both
GLANCED = 6  # columns, which are mostly enough to show that no rows are equal


def row_keys(cells: np.ndarray) -> np.ndarray:
    """Hash every digit of each row into one number."""
    bits = np.where(np.isnan(cells), 0.123, np.add(cells, 0.0, dtype=float)).view(np.uint64)
    bits ^= bits >> np.uint64(32)
    return bits @ _factors(cells.shape[1])


@lru_cache(8)
def _factors(width: int) -> np.ndarray:
    return 2 * np.random.default_rng(0).integers(2**63, size=width, dtype=np.uint64) + 1


def distinct_rows(cells: np.ndarray) -> np.ndarray:
    """Return the first of each set of equal rows, in their order."""
    if np.diff(np.sort(row_keys(cells[:, :: cells.shape[1] // GLANCED + 1]))).all():
        return cells
    firsts = np.unique(row_keys(cells), return_index=True)[1]
    return cells if len(firsts) == len(cells) else cells[np.sort(firsts)]


def blended(ordered: np.ndarray, ranks: np.ndarray, masses: np.ndarray | None = None) -> np.ndarray:
    """Return the blends that stand for these ranks, in the sorted columns of distinct rows."""
    n_known = len(ordered) - np.isnan(ordered).sum(axis=0)
    last = np.maximum(n_known // LEAST_BLENDED - 1, 0) * LEAST_BLENDED  # it takes the remainder
    first = np.minimum(ranks - ranks % LEAST_BLENDED, last)
    end = np.where(first == last, n_known, first + LEAST_BLENDED)
    columns, steps = np.arange(ordered.shape[1]), np.arange(2 * LEAST_BLENDED - 1)[:, None, None]

    def at(places: np.ndarray, values: np.ndarray = ordered) -> np.ndarray:
        return values[np.minimum(np.maximum(places, 0), len(values) - 1), columns]

    members, around = first + steps, ranks + steps - (LEAST_BLENDED - 1)
    inside, values, near = members < end, at(members), at(around)
    shares = inside if masses is None else inside * at(members, masses)
    mean = np.where(inside, shares / np.maximum(shares.sum(axis=0), 1e-300) * values, 0).sum(axis=0)
    own = np.where(ranks < len(ordered), near[LEAST_BLENDED - 1], np.nan)
    shared = ((near == own) & (around >= 0) & (around < len(ordered))).sum(axis=0) >= LEAST_BLENDED
    mean = np.minimum(np.maximum(mean, values[0]), at(end - 1))
    return np.where(shared | np.isnan(own), own, mean)


def blended_quantiles(cells: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return levels x columns of blended quantiles. Equal rows count as often as they occur."""
    ordered = np.sort(distinct_rows(cells), axis=0).astype(float, copy=False)
    if len(ordered) == len(cells):
        n_known = len(ordered) - np.isnan(ordered).sum(axis=0)
        ranks = (np.ceil(np.outer(levels, n_known) - 1e-9).astype(np.int64) - 1).clip(0)
    else:
        pairs = zip(ordered.T, quantiles(cells, None, levels).T, strict=True)
        ranks = np.array([column.searchsorted(own) for column, own in pairs]).T
    return np.nan_to_num(np.sort(blended(ordered, ranks), axis=0))


def blended_cells(cells: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Blend each cell. Every column keeps its weighted mean, but for values that many share."""
    _, firsts, sets = np.unique(row_keys(cells), return_index=True, return_inverse=True)
    order = np.argsort(cells[firsts], axis=0)
    ordered = np.take_along_axis(cells[firsts], order, axis=0)
    return blended(ordered, np.argsort(order, axis=0), np.bincount(sets, weights)[order])[sets]


def outer_bounds(cells: np.ndarray, extremes: np.ndarray, outermost: np.ndarray) -> np.ndarray:
    """Find bounds that take in the columns' `extremes`, and say only roughly where those are.

    Each lies beyond the `outermost` blend by a power of √2 times about the gap between outer rows.
    """
    unit = np.maximum(np.abs(extremes).max(axis=0), 1e-300)  # so that no square overflows
    scaled, blank = cells / unit - outermost[0] / unit, np.isnan(cells)
    n_known = np.maximum(len(cells) - blank.sum(axis=0), 1)
    scaled[blank] = 0
    variance = np.square(scaled).sum(axis=0) / n_known - np.square(scaled.sum(axis=0) / n_known)
    with np.errstate(all="ignore"):
        step = unit * (2 * np.sqrt(variance / n_known))
        step = np.where(step > 0, step, unit / 1000)  # the extreme is not among these rows
        reach = np.maximum(np.abs(extremes - outermost) / step, 1)
        bounds = outermost + step * np.sqrt(2) ** np.ceil(2 * np.log2(reach) + 1e-9) * [[-1], [1]]
    # An extreme that is its own blend is shared by several rows.
    return np.where(np.isfinite(bounds) & (extremes != outermost), bounds, extremes)
