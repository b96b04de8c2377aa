"""The maps that may turn one instrument's readings into another's.

They are an offset; direct standardisation, from the whole spectrum; and piecewise direct
standardisation, from each channel's neighbours. See Wang, Veltkamp and Kowalski (1991),
"Multivariate Instrument Standardization".
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ceptron.data.transfer import Transfer, windows
from ceptron.preprocessing.whiten import eigenpairs

WINDOW, MOST_RANK = 11, 16  # bound a map's size: each channel's neighbours, and whole components


def candidate_maps(
    columns: np.ndarray, new: np.ndarray, old: np.ndarray, spectral: bool
) -> Iterator[Transfer]:
    """Fit every kind of map. The offset alone comes first, and then no change at all."""
    fitted = _regressions(columns, new, old, spectral)
    offset = next(fitted)
    yield from (offset, replace(offset, offset=np.zeros(len(columns))), *fitted)
    if spectral:
        yield from _regressions(columns, new, _with_scatter_of(new, old), spectral)


def _with_scatter_of(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    """Change the old spectra, as if each were of the same filling of the cell as the new.

    A gain and a baseline that differ from one measurement to the next are no fault of either
    instrument, and would draw a regression towards the mean spectrum.
    """
    along = np.linspace(-1, 1, new.shape[1])
    terms = np.stack(np.broadcast_arrays(new, 1.0, along), axis=2)  # standards x channels x 3
    own = np.linalg.pinv(terms) @ old[..., None]
    gains = np.abs(own[:, :1]) + 1e-300
    return (terms @ own.mean(axis=0) + (old[..., None] - terms @ own) * gains.mean() / gains)[
        ..., 0
    ]


def _regressions(
    columns: np.ndarray, new: np.ndarray, old: np.ndarray, spectral: bool
) -> Iterator[Transfer]:
    """Fit the offset alone, and then regressions of the remaining difference on the readings."""
    center, offset = new.mean(axis=0), (old - new).mean(axis=0)
    x, difference = new - center, old - new - offset
    width, no_rank = len(columns), np.zeros((len(columns), 0))
    plain = Transfer(columns, center, offset, np.zeros((width, 1)), no_rank, no_rank.T)
    yield plain

    # Columns in different units are scaled; channels are not.
    scale = np.ones(width) if spectral else 1 / (x.std(axis=0) + 1e-300)
    variances, axes = eigenpairs(x * scale)
    left = scale[:, None] * axes[:, :MOST_RANK]
    for penalty in (1e-2, 1e-4):
        gains = 1 / (variances[:MOST_RANK] + penalty * variances.sum())
        yield replace(plain, left=left, right=gains[:, None] * ((x @ left).T @ difference))

    yield replace(plain, band=_piecewise(x, difference, 1, 0, [1e-9])[0])
    if spectral:
        # Slopes along the axis are blind to each sample's baseline, and see a shift more clearly.
        slopes = np.gradient(x, axis=1), np.gradient(difference, axis=1)
        bands = [
            *_piecewise(x, difference, WINDOW, 0, [1e-2, 1e-4]),
            *_piecewise(x, difference, WINDOW, 0.03, [1e-2, 1e-6]),
            *_piecewise(*slopes, WINDOW, 0.03, [1e-2]),
            *_piecewise(*slopes, WINDOW, 0.15, [1e-2, 1e-4]),
        ]
        yield from (replace(plain, band=band) for band in bands)


def _piecewise(
    x: np.ndarray, y: np.ndarray, window: int, pooling: float, penalties: list[float]
) -> list[np.ndarray]:
    """Fit a ridge regression of each column of `y` on its neighbours in `x`, for each penalty.

    An instrument's faults change slowly along its axis, so the columns within the share `pooling`
    of it lend one another their rows.
    """
    from scipy.ndimage import uniform_filter1d

    neighbours = x[:, windows(x.shape[1], window)].transpose(1, 0, 2)
    sums = neighbours.mT @ np.concatenate([neighbours, y.T[:, :, None]], axis=2)
    ends = window // 2  # there a column is not in the middle of its window
    for _ in range(2 if pooling else 0):  # twice, so that the weights fall off with distance
        span = 2 * int(1.2 * pooling * len(sums)) + 1
        sums[ends:-ends] = uniform_filter1d(sums[ends:-ends], span, axis=0)
    xx, xy = sums[..., :window], sums[..., window:]
    sizes = np.trace(xx, axis1=1, axis2=2)[:, None, None]
    unit = np.eye(window) * np.where(sizes > 0, sizes, 1)
    return [np.linalg.solve(xx + penalty * unit, xy)[..., 0] for penalty in penalties]


def averaged(candidates: list[Transfer], weights: np.ndarray) -> Transfer:
    """Average maps that share their centre and any `left`."""
    count, window = max(one.band.shape for one in candidates)
    widest = max(candidates, key=lambda one: len(one.right))
    band, right = np.zeros((count, window)), np.zeros_like(widest.right)
    own_place = windows(count, window) == np.arange(count)[:, None]
    for one, weight in zip(candidates, weights, strict=True):
        band += weight * (one.band if one.band.shape[1] == window else one.band * own_place)
        right[: len(one.right)] += weight * one.right
    offset = weights @ [one.offset for one in candidates]
    return replace(widest, offset=offset, band=band, right=right)
