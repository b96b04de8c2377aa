"""The closed-form output layer: W = pinv(Y) · T̃ and b = mean(T) − mean(H) · W, for centred Y = H −
mean(H).
"""

from collections.abc import Iterable

import numpy as np

# H comes from float32 units, so a direction this weak beside the strongest holds mostly their
# rounding.
RANK_CUTOFF = 1e-5


def solve_output_layer(
    pieces: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]], ridge: float
) -> np.ndarray:
    """The weights, with the biases as one more row.

    Each piece is (H, T, row weights); a NaN in T was not measured.

    The triangle R of a QR factorisation of [1 H T] is updated piece by piece, so memory does not
    grow with the rows. The column of ones comes first, which leaves the factorisation of the
    centred matrices in the rest of R.
    """
    from scipy.linalg.lapack import dgeqrt

    triangles: list[
        np.ndarray
    ] = []  # one for all targets, or one each once their measured rows differ
    for hidden, targets, weights in pieces:
        units, count = hidden.shape[1], targets.shape[1]
        triangles = triangles or [np.zeros((1 + units + count,) * 2)]
        measured = ~np.isnan(targets)
        if not measured.all():
            targets, triangles = (
                np.nan_to_num(targets),
                triangles if len(triangles) == count else triangles * count,
            )
        for k, triangle in enumerate(triangles):
            size = len(triangle)
            stacked = np.empty((size + len(hidden), size), order="F")
            stacked[:size], rest = triangle, stacked[size:]
            rest[:, 0], rest[:, 1 : 1 + units], rest[:, 1 + units :] = 1, hidden, targets
            if ((roots := np.sqrt(weights * measured[:, k])) != 1).any():
                rest *= roots[:, None]
            triangles[k] = np.triu(dgeqrt(min(size, 8), stacked, overwrite_a=True)[0][:size])
    layers = [_solve(triangle, units, ridge) for triangle in triangles]
    return (
        layers[0]
        if len(layers) == 1
        else np.column_stack([layer[:, k] for k, layer in enumerate(layers)])
    )


def _solve(triangle: np.ndarray, units: int, ridge: float) -> np.ndarray:
    if not np.isfinite(triangle).all():
        return np.full((units + 1, len(triangle) - units - 1), np.nan)
    means = triangle[0, 1:] / triangle[0, 0]
    left, singular, right = np.linalg.svd(triangle[1 : 1 + units, 1 : 1 + units])
    rounding = 1e-7 * np.linalg.norm(
        triangle[:, 1 : 1 + units]
    )  # all that is left of a saturated unit
    kept = singular > max(RANK_CUTOFF * singular[0], 4 * rounding)
    gains = np.divide(singular, singular**2 + ridge, out=np.zeros(units), where=kept)
    weights = right.T @ (gains[:, None] * (left.T @ triangle[1 : 1 + units, 1 + units :]))
    return np.vstack([weights, means[units:] - means[:units] @ weights])
