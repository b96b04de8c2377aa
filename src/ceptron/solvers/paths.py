"""Ridge regression for every penalty and partial least squares for every size, in closed form.

Both are solved in the eigenbasis of XᵀX, where that matrix is diagonal. Any leading axes of the
arrays are separate problems, since one call of NumPy for all is far quicker than one for each.

See Hoerl and Kennard (1970), "Ridge Regression", and Wold, Ruhe, Wold and Dunn (1984), "The
Collinearity Problem in Linear Regression", which shows that PLS is conjugate gradients.
"""

import numpy as np

# As shares of the inputs' total variance, from nearly no fit to the last, which is least squares.
PENALTIES = np.append(10 ** np.arange(0.5, -8.6, -0.5), 1e-13)
NOISE = 1e-12  # a variance this small, beside the total, is rounding


def linear_paths(xx: np.ndarray, xy: np.ndarray, pls_sizes: int) -> np.ndarray:
    """Return outputs x candidates x inputs of coefficients: ridge by `PENALTIES`, then PLS by size.

    `xx` is XᵀX and `xy` is XᵀY, of centred columns. Each output is a problem of its own.
    """
    variances, axes = np.linalg.eigh(xx)
    total = np.maximum(variances.sum(axis=-1, keepdims=True), 1e-300)
    real = variances > NOISE * total
    # With the total as the unit, the penalties are plain numbers.
    variances = np.where(real, variances / total, 0)[..., None, :]
    covariances = (xy.mT @ axes) * (real / total)[..., None, :]
    ridge = covariances[..., None, :] / (variances[..., None, :] + PENALTIES[:, None])
    paths = np.concatenate([ridge, _pls_path(variances, covariances, pls_sizes)], axis=-2)
    return (paths.reshape(*xx.shape[:-2], -1, xx.shape[-1]) @ axes.mT).reshape(paths.shape)


def _pls_path(variances: np.ndarray, covariances: np.ndarray, sizes: int) -> np.ndarray:
    """Add PLS components one by one, each from the direction that covaries most with y's rest."""
    directions = np.zeros((*covariances.shape[:-1], sizes, covariances.shape[-1]))
    path, coefficients = np.zeros_like(directions), np.zeros_like(covariances)
    exhausted = NOISE**2 * np.vecdot(covariances, variances * covariances)
    for size in range(sizes):
        left = direction = covariances - variances * coefficients
        earlier = directions[..., :size, :]
        for _ in range(2):  # its scores are uncorrelated with theirs; once leaves some rounding
            overlaps = np.vecdot(earlier, (variances * direction)[..., None, :])
            direction = direction - (overlaps[..., None, :] @ earlier)[..., 0, :]
        spread = np.vecdot(direction, variances * direction)
        direction = direction / np.sqrt(np.where(spread > exhausted, spread, np.inf))[..., None]
        coefficients = coefficients + direction * np.vecdot(direction, left)[..., None]
        directions[..., size, :], path[..., size, :] = direction, coefficients
    return path
