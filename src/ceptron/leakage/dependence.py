"""Statistics of rows that stand in some order: how far each is like those before it."""

import math

import numpy as np

from ceptron.base.levels import level_means
from ceptron.leakage.likeness import whitening

STRETCH = 16  # neighbouring rows, which a sample keeps together
SURE = 3.1  # standard errors, which chance passes once in 1,000 tries
PIECES = 8  # of the order, that each get their own mean or trend
ALIKE = 0.3  # the least serial correlation that matters
SHORT_MEMORY = 0.55  # a serial correlation that has faded after a few rows


def stretches(rows: np.ndarray, most: int) -> np.ndarray:
    """Pick about `most` of the rows, in short stretches from first to last."""
    if len(rows) <= most:
        return rows
    starts = np.linspace(0, len(rows) - STRETCH, most // STRETCH).astype(np.int64)
    return rows[(starts[:, None] + np.arange(STRETCH)).ravel()]


def serial_correlations(x: np.ndarray, least_variance: float = 1e-12) -> np.ndarray:
    return (x[1:] * x[:-1]).mean(axis=0) / np.square(x).mean(axis=0).clip(least_variance)


def sure_of(tries: int) -> float:
    """Raise `SURE` for the best of so many tries."""
    return SURE + math.log(max(tries, 1)) / SURE


def dependence(misses: np.ndarray) -> float:
    """Count the standard errors by which residuals are like their neighbours, or drift slowly."""
    n = len(misses)
    spreads = np.sqrt(np.square(misses).mean(axis=0)).clip(1e-6)
    misses = (misses / spreads).clip(-2.5, 2.5)  # so that two wild rows decide nothing
    misses -= misses.mean(axis=0)
    means = level_means(misses, np.arange(n) * PIECES // n)
    ratios = np.square(means).sum(axis=0) * n / PIECES / (PIECES - 1)
    ninth = 2 / 9 / (PIECES - 1)  # the cube root of a chi-square is nearly normal
    slow = (np.cbrt(ratios) - 1 + ninth) / math.sqrt(ninth)
    return float(max(serial_correlations(misses).max() * math.sqrt(n), slow.max()))


def forgets_soon(misses: np.ndarray) -> bool:
    """Tell whether only the next few rows are alike, and less so than those of a log."""
    n, variance = len(misses), np.square(misses).mean() + 1e-300
    near, *far = (
        (misses[lag:] * misses[:-lag]).mean() / variance for lag in (1, *range(n // 20, n // 6))
    )
    return bool(near < SHORT_MEMORY and np.mean(far) < near / 3)


def count_alike(x: np.ndarray, strata: np.ndarray, n_trends: int) -> int:
    """Count the columns, or the components, in which neighbours of one class are alike.

    First, up to `n_trends` pieces of each class each lose their straight line.
    """
    order = np.argsort(strata, kind="stable")
    _, firsts, codes, sizes = np.unique(
        strata[order], return_index=True, return_inverse=True, return_counts=True
    )
    n_pieces = np.clip(sizes // (2 * STRETCH), 1, n_trends or 1)[codes]
    places = (np.arange(len(x)) - firsts[codes] + 0.5) / sizes[codes] * n_pieces
    pieces = np.unique(codes * (n_trends or 1) + places.astype(np.int64), return_inverse=True)[1]
    ramp = places[:, None] - level_means(places[:, None], pieces)[pieces]
    least, counts = max(ALIKE, sure_of(x.shape[1]) / math.sqrt(len(x))), []
    for view in (x[order], x[order] @ whitening(x)):
        rest = view - level_means(view, pieces)[pieces]
        if n_trends:
            slopes = level_means(rest * ramp, pieces) / level_means(ramp**2, pieces).clip(1e-9)
            rest -= slopes[pieces] * ramp
        # Where the trend leaves next to nothing of a column, what is left is the trend's own bend.
        counts.append(np.count_nonzero(serial_correlations(rest.clip(-2.5, 2.5), 0.03) > least))
    return int(max(counts))
