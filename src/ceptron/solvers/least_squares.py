"""The closed-form output layer of `Hybrid`, whose docstring has the equation."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

# H comes from float32 units, so a direction this weak beside the strongest is mostly rounding.
RANK_CUTOFF = 1e-5
ROUNDING = 4e-7  # relative to H itself: all that is left of a saturated unit once it is centred
QR_BLOCK = 8  # columns that LAPACK reflects at a time


class Piece(NamedTuple):
    """Some rows of the least-squares problem."""

    hidden: np.ndarray  # H: rows x units
    targets: np.ndarray  # T: rows x outputs, with NaN where none was measured
    sample_weight: np.ndarray


def solve_output_layer(pieces: Iterable[Piece], ridge: float) -> np.ndarray:
    """Solve for (units + 1) x outputs: the best weights, with the biases as one more row.

    The triangle R of a QR factorisation of [1 H T] is updated piece by piece, so memory does not
    grow with the rows. The column of ones comes first, which leaves the factorisation of the
    centred matrices in the rest of R.
    """
    from scipy.linalg.lapack import dgeqrt

    triangles: list[np.ndarray] = []  # one for all outputs, or one each once their rows differ
    for hidden, targets, sample_weight in pieces:
        units = hidden.shape[1]
        outputs = targets.shape[1]
        size = 1 + units + outputs
        triangles = triangles or [np.zeros((size, size))]
        measured = ~np.isnan(targets)
        if not measured.all():
            targets = np.nan_to_num(targets)
            if len(triangles) == 1:
                triangles *= outputs
        for k, triangle in enumerate(triangles):
            stacked = np.empty((size + len(hidden), size), order="F")
            stacked[:size] = triangle
            new = stacked[size:]
            new[:, 0] = 1
            new[:, 1 : 1 + units] = hidden
            new[:, 1 + units :] = targets
            roots = np.sqrt(sample_weight * measured[:, k])
            if (roots != 1).any():
                new *= roots[:, None]
            factors, _, _ = dgeqrt(min(size, QR_BLOCK), stacked, overwrite_a=True)
            triangles[k] = np.triu(factors[:size])
    layers = [_solve(triangle, units, ridge) for triangle in triangles]
    if len(layers) == 1:
        return layers[0]
    return np.column_stack([layer[:, k] for k, layer in enumerate(layers)])


def _solve(triangle: np.ndarray, units: int, ridge: float) -> np.ndarray:
    """Solve ridge regression by the singular values of the triangle's part for H."""
    if not np.isfinite(triangle).all():
        return np.full((units + 1, len(triangle) - units - 1), np.nan)
    hidden = slice(1, 1 + units)
    targets = slice(1 + units, None)
    means = triangle[0] / triangle[0, 0]
    left, singular, right = np.linalg.svd(triangle[hidden, hidden])
    noise = max(RANK_CUTOFF * singular[0], ROUNDING * np.linalg.norm(triangle[:, hidden]))
    gains = np.divide(singular, singular**2 + ridge, out=np.zeros(units), where=singular > noise)
    weights = right.T @ (gains[:, None] * (left.T @ triangle[hidden, targets]))
    return np.vstack([weights, means[targets] - means[hidden] @ weights])
