"""A few made-up rows that stand for the training rows, against which a prediction is explained."""

import numpy as np

from ceptron.base.blending import LEAST_BLENDED, blended_cells, row_keys
from ceptron.base.rounding import rounded
from ceptron.data.profile import evenly
from ceptron.data.schema import Schema

MOST_ROWS, LEAST_ROWS, MOST_CELLS = 63, 12, 12_000  # bound the size and an explanation's time
POOL = 500  # rows among which they are found
SHUFFLES = 20  # fail only where nearly every combination of values is some row


def blended_background(
    cells: np.ndarray,
    schema: Schema,
    y: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Make up rows, each the mean of a row and its nearest, and spread evenly over the target.

    Each column then takes the means of equal slices of its own values, in the order that it has.
    That restores its spread and its mean, so a linear model is explained exactly.
    """
    count = int(np.clip(MOST_CELLS // cells.shape[1], LEAST_ROWS, MOST_ROWS))
    keys = np.unique(row_keys(cells))
    count = max(min(count, len(keys) // LEAST_BLENDED), 1)
    even = weights is None and len(keys) == len(cells)  # or else one row might fill a slice
    slices = _slice_means(cells if even else blended_cells(cells, weights), weights, count)
    mean = _mean(slices)
    scale = 1 / np.maximum(_mean(np.abs(slices - mean)), 1e-150)

    some = evenly(np.arange(len(cells)), POOL)
    pool = cells[some]
    with np.errstate(over="ignore"):
        u = np.nan_to_num(((pool - mean) * scale).clip(-10, 10)).astype(np.float32)
    order = np.lexsort([u.sum(axis=1), *([] if y is None else [y[some]])])
    mass = np.cumsum(np.ones(len(some)) if weights is None else weights[some][order])
    seeds = order[np.searchsorted(mass, (np.arange(count) + 0.5) / count * mass[-1])]
    _, distinct = np.unique(row_keys(pool), return_index=True)
    distances = np.square(u[distinct]).sum(axis=1) - 2 * u[seeds] @ u[distinct].T
    nearest = np.argpartition(distances, min(LEAST_BLENDED, len(distinct)) - 1)
    nearest = nearest[:, :LEAST_BLENDED]
    blends = pool[distinct[nearest]].swapaxes(0, 1)  # neighbours x rows x columns
    blended = _mean(blends)

    background = np.empty_like(blended)
    ranks = np.argsort(np.where(np.isnan(pool[seeds]), np.nan, blended), axis=0, kind="stable")
    np.put_along_axis(background, ranks, slices, axis=0)
    channels, categories = list(schema.channels), schema.positions("category")
    # Another order in each channel would make a spectrum jagged.
    background[:, channels] = (blended - _mean(blended) + mean)[:, channels]
    background[:, categories] = np.sort(blends[:, :, categories], axis=0)[len(blends) // 2]

    if background.size > 2 * MOST_CELLS:  # of a very wide table, whose file this would swell
        background = rounded(background, np.float32, 1e-4 / scale)

    # A blend of categories or of a few levels is often its seed, and then trades one of its cells.
    rng = np.random.default_rng(0)
    for _ in range(SHUFFLES):
        if not len(copies := np.flatnonzero(np.isin(row_keys(background), keys))):
            break
        for row in copies:
            pair, column = np.array([row, rng.integers(count)]), rng.integers(cells.shape[1])
            background[pair, column] = background[pair[::-1], column]
    return background


def _mean(values: np.ndarray) -> np.ndarray:
    """Average along the first axis, blanks aside. The mean is NaN where all are blank."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(known, values, 0).sum(axis=0) / known.sum(axis=0)


def _slice_means(cells: np.ndarray, weights: np.ndarray | None, count: int) -> np.ndarray:
    """Average equal slices of each sorted column. Blanks take their share of slices, at the end."""
    if weights is None:
        values, masses = np.sort(cells.T), np.ones(cells.T.shape)
    else:
        order = np.argsort(cells.T)
        values, masses = np.take_along_axis(cells.T, order, axis=1), weights[order]
    whole, least, blank = masses[0].sum(), values[:, :1], np.isnan(values)
    masses[blank] = 0
    mass, totals = np.zeros((2, len(values), len(cells) + 1))
    np.cumsum(masses, axis=1, out=mass[:, 1:])
    np.cumsum(np.where(blank, 0, masses * (values - least)), axis=1, out=totals[:, 1:])
    known = np.maximum(mass[:, -1:], 1e-300)
    n_slices = np.maximum(np.round(count * known / whole), 1)
    # The columns stand end to end, so that one interpolation serves them all.
    starts = 2 * np.arange(len(values))[:, None]
    cuts = starts + np.minimum(np.arange(count + 1) / n_slices, 1)
    sums = np.diff(np.interp(cuts, (starts + mass / known).ravel(), totals.ravel()))
    means = np.minimum(least + sums * n_slices / known, np.fmax.reduce(values, 1, keepdims=True))
    return np.where(np.arange(count) < n_slices, means, np.nan).T


def spread_background(quantiles: np.ndarray, schema: Schema) -> np.ndarray:
    """Make up rows from only each column's quantiles, at even levels from 0 to 1.

    Each column takes the middles between them, in an order of its own. A spectrum's channels keep
    one order, so that it stays smooth.
    """
    middles = quantiles[:-1] / 2 + quantiles[1:] / 2
    # The extremes may be far out, so each tail goes on only as its neighbour does.
    middles[0] = np.maximum(middles[0], 2 * quantiles[1] - quantiles[2])
    middles[-1] = np.minimum(middles[-1], 2 * quantiles[-2] - quantiles[-3])
    categories, channels = schema.positions("category"), list(schema.channels)
    middles[:, categories] = quantiles[:-1, categories]
    background = np.random.default_rng(0).permuted(middles, axis=0)
    background[:, channels] = middles[:, channels]
    return background
