"""Principal components, scaled to unit variance."""

from dataclasses import dataclass

import numpy as np

from ceptron.base.checks import Options, check_whole
from ceptron.base.errors import CeptronError
from ceptron.data.profile import Profile
from ceptron.preprocessing.encoder import Projected, Scaled

NOISE = 1e-12  # a variance this small, beside the largest, is rounding


@dataclass
class Whiten(Options):
    """A `preprocessing` that standardises the numbers, then decorrelates them and equalises their
    variances.

    `n_components` keeps the directions of largest variance. None keeps all, and so magnifies noise
    in the last ones.
    """

    n_components: int | None = None

    def _check(self) -> None:
        if self.n_components is not None:
            check_whole("n_components", self.n_components)


def spectrum(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of xᵀx above rounding, largest first, and its eigenvectors as columns."""
    wide = x.shape[1] > len(x)
    values, axes = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    keep = np.flatnonzero(values > NOISE * values.max(initial=1e-12))[::-1]
    values, axes = values[keep], axes[:, keep]
    if wide:
        axes = x.T @ axes / np.sqrt(values)
    return values, axes * np.sign(
        np.cos(np.arange(len(axes))) @ axes + 1e-300
    )  # a sign that rounding cannot flip


def principal_axes(profile: Profile, source: Scaled) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the variances from largest to smallest, and the axes as columns."""
    x = source(profile.sample)
    shares = np.ones(len(x)) if profile.sample_weights is None else profile.sample_weights
    shares = shares / shares.sum()
    mean = shares @ x
    return mean, *spectrum((x - mean) * np.sqrt(shares)[:, None])


def whitened(profile: Profile, source: Scaled, n_components: int | None) -> Projected:
    mean, variances, axes = principal_axes(profile, source)
    if (n_components or 1) > len(variances):
        raise CeptronError(
            f"Whitening needs n_components={n_components or 1} directions, but the numeric "
            f"columns vary in only {len(variances)}. "
            "Lower n_components, or choose another preprocessing."
        )
    matrix = axes[:, :n_components] / np.sqrt(variances[:n_components])
    return Projected(source, matrix, -mean @ matrix)
