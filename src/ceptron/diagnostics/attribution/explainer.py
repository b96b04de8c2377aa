"""Splitting estimates into parts: exactly for a few columns, and by secants for more."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from ceptron.base.caching import cached_property
from ceptron.data.table import Table
from ceptron.diagnostics.attribution.occlusion import Occlusion
from ceptron.diagnostics.attribution.paths import STEPS, PathGraph, Paths, waypoints
from ceptron.diagnostics.attribution.secants import Secants
from ceptron.model import predict
from ceptron.model.model import Model
from ceptron.parallel.threads import run_all, working

MOST_EXACT_COLUMNS = 7  # the work doubles with each
# These bound the memory.
EXACT_CELLS = 1_000_000  # in one batch of mixed rows
END_VALUES = 4_000_000  # of all the nodes, for one block of rows or one point of their paths
BACKWARD_VALUES = 1_000_000  # of the widest node's multipliers


class Explainer:
    """What splits a model's estimates into parts, as against one background."""

    def __init__(self, model: Model, background: np.ndarray) -> None:
        self.model, self.background = model, background.astype(float)
        self.base = self._estimates(self.background).mean(axis=0)
        self.exact = len(model.schema.columns) <= MOST_EXACT_COLUMNS

    def parts(self, cells: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Compute rows x columns x outputs. `outputs` has each row's positions in the estimates."""
        method = self._enumerated if self.exact else self._propagated
        with working(None):
            return np.concatenate(list(method(cells, outputs)))

    def summing(self, parts: np.ndarray, estimates: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Share out the remainder among the parts, so that they sum to the `estimates`.

        That is rounding; or for a recording, how far its answer is from the mean of its windows'.
        """
        wanted = np.take_along_axis(estimates - self.base, outputs, axis=1)
        sizes = np.abs(parts).sum(axis=2, keepdims=True) + 1e-300
        return parts + sizes / sizes.sum(axis=1, keepdims=True) * (wanted - parts.sum(1))[:, None]

    @property
    def row_work(self) -> float:
        """About how many multiplications one output of one row takes."""
        columns, weights = len(self.model.schema.columns), self.model.n_parameters
        if self.exact:
            return len(self.background) * 2**columns * weights
        return STEPS * len(self.background) * (weights + 100 * sum(self._widths))

    def _estimates(self, cells: np.ndarray) -> np.ndarray:
        return predict.estimates(self.model, Table.of(cells, self.model.schema))

    def _enumerated(self, cells: np.ndarray, outputs: np.ndarray) -> Iterator[np.ndarray]:
        """Yield parts by Shapley's definition: a column's mean gain on joining sets of others."""
        width, n_estimates = cells.shape[1], len(self.base)
        inside = (np.arange(2**width)[:, None] >> np.arange(width)) & 1 == 1  # sets x columns
        by_others = 1 / (width * np.array([math.comb(width - 1, n) for n in range(width)]))
        others = inside.sum(axis=1, keepdims=True) - inside
        weights = np.where(inside, 1, -1) * by_others[others]
        per_row = len(inside) * len(self.background) * max(width, n_estimates)
        for rows in _spans(len(cells), EXACT_CELLS // per_row):
            mixed = np.where(inside[:, None], cells[rows, None, None], self.background)
            estimates = self._estimates(mixed.reshape(-1, width))
            worth = estimates.reshape(*mixed.shape[:3], -1).mean(axis=2)  # rows x sets x estimates
            yield weights.T @ np.take_along_axis(worth, outputs[rows, None], axis=2)

    @cached_property
    def _graph(self) -> PathGraph:
        return PathGraph(self.model)

    @cached_property
    def _occlusion(self) -> Occlusion | None:
        filters = self.model.filters
        return Occlusion(filters, self.model.schema, self.background) if filters else None

    @cached_property
    def _widths(self) -> list[int]:
        return [node.width for node in self._graph.sections]

    def _propagated(self, cells: np.ndarray, outputs: np.ndarray) -> Iterator[np.ndarray]:
        """Yield parts by back-propagating the differences along paths from the background."""
        at_once = BACKWARD_VALUES // (max(self._widths) * len(self.background))  # rows x outputs
        n_rows = min(
            at_once // outputs.shape[1], END_VALUES // (sum(self._widths) * len(self.background))
        )
        shares = waypoints(self.model, len(self.background))
        for block in _spans(len(cells), END_VALUES // sum(self._widths)):
            paths, own = Paths(self._graph, cells[block], self.background), outputs[block]
            jobs = [
                partial(_along, paths, shares, rows, own[rows], at_once)
                for rows in _spans(len(own), n_rows)
            ]
            parts = np.concatenate(run_all(jobs, None))
            yield self._occlusion.spread(cells[block], parts) if self._occlusion else parts


def _along(
    paths: Paths, shares: np.ndarray, rows: slice, outputs: np.ndarray, at_once: int
) -> np.ndarray:
    parts = np.zeros((len(outputs), paths.n_columns, outputs.shape[1]))
    points = (paths.point(rows, share) for share in shares)
    for start, end in pairwise(points):
        for batch in _spans(outputs.shape[1], at_once):
            parts[:, :, batch] += Secants(paths, start, end).parts(outputs[:, batch])
    return parts


def _spans(count: int, size: int) -> Iterator[slice]:
    size = max(size, 1)
    return (slice(first, first + size) for first in range(0, count, size))
