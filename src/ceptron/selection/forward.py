"""Choosing blocks of columns for what they add together to a linear fit.

Each is added in turn, and then each is swapped for a better one if there is any. See Miller (2002),
"Subset Selection in Regression", on sequential replacement.
"""

from collections.abc import Iterator

import numpy as np

RIDGE = 1e-9  # of a column's variance; what is left below that is rounding
SWEEPS, LEAST_GAIN = 3, 2.0  # of swaps; what one must gain, in units of the noise's variance


class Blocks:
    """Inputs x rows x their columns, and rows x outputs: centred, and scaled by √weight."""

    def __init__(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        shares = weights / weights.sum()
        self.x_mean, self.y_mean = (shares @ x)[:, None], shares @ y
        self.x, self.y = (
            (x - self.x_mean) * np.sqrt(shares)[:, None],
            (y - self.y_mean) * np.sqrt(shares)[:, None],
        )
        self.ranks = np.count_nonzero(np.square(self.x).sum(axis=1) > RIDGE, axis=1)

    def costs(self, chosen: list[int]) -> np.ndarray:
        """Give the generalised cross-validation error with each input beside the `chosen`."""
        x, y = self.x, self.y
        if chosen:
            basis, sizes, _ = np.linalg.svd(np.hstack(x[chosen]), full_matrices=False)
            basis = basis[:, np.square(sizes) > RIDGE]
            x, y = x - basis @ (basis.T @ x), y - basis @ (basis.T @ y)
        along = x.mT @ y
        solved = np.linalg.solve(x.mT @ x + RIDGE * np.eye(x.shape[2]), along)
        squares = np.maximum(np.square(y).sum() - (along * solved).sum(axis=(1, 2)), 1e-30)
        costs = squares / np.square(
            np.maximum(1 - (1 + self.ranks[chosen].sum() + self.ranks) / len(y), 1e-3)
        )
        costs[self.ranks == 0] = np.finfo(float).max
        costs[chosen] = np.inf
        return costs

    def best_sets(self, most: int) -> Iterator[list[int]]:
        """Yield the best set that is found of each size, from one input on."""
        chosen: list[int] = []
        for _ in range(most):
            chosen = [*chosen, int(self.costs(chosen).argmin())]
            for _ in range(SWEEPS):
                before = list(chosen)
                for at, own in enumerate(before):
                    costs = self.costs(chosen[:at] + chosen[at + 1 :])
                    if costs.min() < costs[own] / (1 + LEAST_GAIN / len(self.y)):
                        chosen[at] = int(costs.argmin())
                if chosen == before:
                    break
            yield chosen

    def predict(self, chosen: list[int], x: np.ndarray) -> np.ndarray:
        """Predict the rows of other blocks by least squares on the `chosen`."""
        own = np.hstack(self.x[chosen])
        matrix = np.linalg.solve(own.T @ own + RIDGE * np.eye(own.shape[1]), own.T @ self.y)
        return np.hstack(x[chosen] - self.x_mean[chosen]) @ matrix + self.y_mean
