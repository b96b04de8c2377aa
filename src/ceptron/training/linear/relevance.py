"""How much each channel of a spectrum matters, by the evidence, smoothed along the axis.

It is MacKay's automatic relevance determination, with neighbouring channels sharing a prior.
"""

import numpy as np

from ceptron.training.linear.leaving_out import RidgePaths

UPDATES = 3  # more would fit the noise
REACH = 1 / 50  # of the axis: the deviation of the smoothing
LEAST = 1e-4  # of the greatest scale


def relevances(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give views x channels of scales, under which ridge on views x rows x channels does best."""
    from scipy.ndimage import gaussian_filter1d

    scales, y = np.ones((len(x), 1, x.shape[2])), y / (y.std(axis=0) + 1e-300)
    for _ in range(UPDATES):
        paths = RidgePaths(x * scales, y, weights)
        best = paths.surprise().sum(axis=1).argmin(axis=1)
        gains, axes = paths.gains[np.arange(len(x)), best, None], paths.basis.mT @ paths.x
        squares = np.square(gains * paths.along[:, :, 0] @ axes).sum(axis=1, keepdims=True)
        determined = gains @ np.square(axes)  # how far the rows fix each coefficient
        above, below = (gaussian_filter1d(own, REACH * x.shape[2]) for own in (squares, determined))
        scales = scales * np.sqrt((above + 1e-300) / (below + 1e-300))
        scales = (scales / scales.max(axis=2, keepdims=True)).clip(LEAST)
    return scales[:, 0]
