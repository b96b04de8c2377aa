"""One linear model from many: each ridge penalty and PLS size on each view, weighed by its errors.

The errors are those of a cross-validation among the given rows, so a fold that is held out has no
say in the choice. Averaging the good candidates beats picking the best, whose lead is mostly luck.
See Hoeting, Madigan, Raftery and Volinsky (1999), "Bayesian Model Averaging: A Tutorial".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ceptron.evaluation.splits import Split
from ceptron.solvers.paths import linear_paths

# A candidate's weight is its squared error to the power of −TEMPER · rows. The likelihood would
# have ½, and trusts the luck of a few rows too much.
TEMPER = 0.1


@dataclass(frozen=True)
class Average:
    """The averaged linear model, and how it did on the held-out rows."""

    coefficients: list[np.ndarray]  # for each stack: views x inputs x outputs
    intercepts: np.ndarray
    view_shares: np.ndarray  # through all the stacks
    held: np.ndarray  # the splits' held rows in turn
    held_outputs: np.ndarray  # each by the same average of models that did not fit it


def average(
    stacks: Sequence[np.ndarray],
    pls_sizes: Sequence[int],
    y: np.ndarray,
    weights: np.ndarray,
    splits: Sequence[Split],
) -> Average:
    """Average the candidates on each stack of views x rows x inputs, by their held-out errors."""
    y_mean = np.average(y, axis=0, weights=weights)
    y = y - y_mean
    paths = [
        _Paths(x, y, weights, splits, sizes) for x, sizes in zip(stacks, pls_sizes, strict=True)
    ]

    held = np.concatenate([split.held for split in splits])
    floor = 1e-16 * (weights[held] @ np.square(y[held])) + 1e-300
    errors = [np.log(one.held_errors() + floor[:, None]) for one in paths]
    least = np.min([own.min(axis=(0, 2)) for own in errors], axis=0)[:, None]
    shares = [np.exp(-max(TEMPER * len(held), 1) * (own - least)) for own in errors]
    total = np.sum([own.sum(axis=(0, 2)) for own in shares], axis=0)[:, None]
    shares = [own / total for own in shares]

    coefficients, intercepts, held_outputs = [], y_mean, y_mean
    for one, own in zip(paths, shares, strict=True):
        *partial, whole = (own[..., None, :] @ one.coefficients)[..., 0, :].mT
        coefficients.append(whole)
        intercepts = intercepts - np.tensordot(one.means, whole)
        held_outputs = held_outputs + np.concatenate(
            [
                (one.x[:, rows] @ own).sum(axis=0)
                for (_, rows), own in zip(splits, partial, strict=True)
            ]
        )
    view_shares = np.concatenate([own.sum(axis=2).mean(axis=1) for own in shares])
    return Average(coefficients, intercepts, view_shares, held, held_outputs)


class _Paths:
    """Every candidate on one stack: fitted on each split, and last on all the rows."""

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        splits: Sequence[Split],
        pls_sizes: int,
    ) -> None:
        self.means = (weights / weights.sum()) @ x
        self.x, self.y, self.weights, self.splits = x - self.means[:, None], y, weights, splits
        # The columns [1 X Y] have all the sums in one product, and a split's are found by
        # subtracting those of the few rows that it leaves out.
        width, everything = x.shape[2], np.arange(len(y))
        z = np.empty((*x.shape[:2], 1 + width + y.shape[1]))
        z[..., 0], z[..., 1 : 1 + width], z[..., 1 + width :] = 1, self.x, y
        z *= np.sqrt(weights)[:, None]
        total = z.mT @ z
        left_out = (z[:, np.delete(everything, split.fitted)] for split in splits)
        sums = np.array([*(total - own.mT @ own for own in left_out), total])
        means = sums[..., :1, 1:] / sums[..., :1, :1]
        centred = sums[..., 1 : 1 + width, 1:] - sums[..., 1 : 1 + width, :1] * means
        # What is left of a column that is constant in a split is rounding.
        varies = centred.diagonal(0, -2, -1) > 1e-12 * total.diagonal(0, -2, -1)[:, 1 : 1 + width]
        xx, xy = np.split(centred * varies[..., None], [width], axis=-1)
        self._x_means, self._y_means = np.split(means, [width], axis=-1)
        # Splits x views x outputs x candidates x inputs.
        self.coefficients = linear_paths(xx * varies[..., None, :], xy, pls_sizes)

    def held_errors(self) -> np.ndarray:
        """Give views x outputs x candidates of the sums of squares over the held rows."""
        views, _, _, width = self.coefficients.shape[1:]
        errors = np.zeros(self.coefficients.shape[1:-1])
        for at, (_, held) in enumerate(self.splits):
            x, y = self.x[:, held] - self._x_means[at], self.y[held] - self._y_means[at]
            misses = self.coefficients[at].reshape(views, -1, width) @ x.mT
            misses = misses.reshape(*errors.shape, len(held))
            misses -= y.mT[:, :, None]
            errors += np.square(misses, out=misses) @ self.weights[held]
        return errors
