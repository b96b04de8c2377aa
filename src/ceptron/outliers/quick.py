"""What the quick screens of the checks share. They cost a fraction of the checks' own nodes.

Many rows go through the kernels in float32. Rounding cannot change a flag, since a screen leaves
any row near its limit to the nodes.
"""

from collections.abc import Callable

import numpy as np

from ceptron.base.primitives import LARGEST, Rescale

SLACK = 0.02  # of a squared distance at its limit, within which a row is too close to call
MOST_GAIN = 1e4  # by which float32's rounding, of about 1e-7, may grow and stay well below that


def picked(cells: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return cells.take(columns, axis=1) if cells.shape[1] > len(columns) else cells


def scaler(rescale: Rescale, on_kernels: bool) -> Callable[[np.ndarray, bool], np.ndarray]:
    """Make `rescale` a function of values, and of whether any may be blank.

    Off the kernels it lacks the guards that would take most of the time of one row.
    """
    terms = np.array([rescale.center, rescale.scale, rescale.scaled_fill])
    (center, scale, fill), softness = terms[:, None], rescale.softness

    def compiled(x: np.ndarray, _: bool) -> np.ndarray:
        from ceptron.kernels import encoding

        out = np.empty(x.shape, np.float32)
        encoding.rescale(x, terms, LARGEST, softness, out, 0)
        return out

    def plain(x: np.ndarray, blanks: bool) -> np.ndarray:
        u = (x - center) * scale
        if blanks:
            np.copyto(u, fill, where=np.isnan(u))
        return u / np.sqrt(1 + np.square(u / softness)) if softness else u

    return compiled if on_kernels else plain


def row_squares(x: np.ndarray) -> np.ndarray:
    return np.vecdot(x, x) if len(x) == 1 else np.einsum("ij,ij->i", x, x)
