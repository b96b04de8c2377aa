"""Back-propagation of differences, through any graph of primitives.

Along one step of a path, each operation's derivative is replaced by its secant: the change of its
output over that of its input. The chain rule then splits the change of the estimate among the
columns, with nothing left over. One step is DeepLIFT (Shrikumar, Greenside and Kundaje, 2017), and
many are integrated gradients (Sundararajan, Taly and Yan, 2017). The mean over the background
approximates Shapley's values, and equals them where the columns do not interact.

Shapes: a change is width x rows x background rows, and a multiplier has an axis of outputs after
the width.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ceptron.base.primitives import (
    FUNCTIONS,
    Affine,
    Concat,
    Elementwise,
    Filter,
    Lookup,
    Node,
    Reduction,
    Rescale,
)
from ceptron.diagnostics.attribution.paths import Paths, Point, Softmax, is_constant, sources

SIGNS = {"add": (1, 1), "subtract": (1, -1)}


@dataclass(frozen=True, eq=False)
class Secants:
    """The secants of every node, over one step along some rows' paths."""

    paths: Paths
    start: Point
    end: Point

    def parts(self, outputs: np.ndarray) -> np.ndarray:
        """Compute rows x columns x outputs. `outputs` has each row's positions in the estimates."""
        paths, root = self.paths, self.paths.graph.output
        seeds = np.arange(root.width)[:, None, None] == outputs.T
        waiting = {root: seeds[..., None].astype(np.float32)}
        parts = np.zeros((paths.n_columns, *outputs.T.shape))

        def credit(owners: np.ndarray, multiplier: np.ndarray, effect: np.ndarray) -> None:
            effect = effect.astype(multiplier.dtype)
            effect[np.isnan(effect)] = 0
            multiplier = np.broadcast_to(multiplier, (*multiplier.shape[:3], paths.n_background))
            own = np.einsum("wonk,wnk->won", multiplier, effect)
            parts[:] += _summed(own, owners, paths.n_columns) / paths.n_background

        def hand(node: Node, multiplier: np.ndarray) -> None:
            multiplier = multiplier.astype(paths.graph.dtype(node), copy=False)
            waiting[node] = waiting[node] + multiplier if node in waiting else multiplier

        for node in reversed(paths.nodes):
            multiplier = waiting.pop(node, None)
            if multiplier is None or is_constant(node):
                continue
            if node in paths.owners:
                credit(paths.owners[node], multiplier, self._change(node))
            elif _acts_by_value(node):
                for operand, effect in self._effects(node):
                    own = sources(node) if operand.width > 1 else np.zeros(node.width, np.int64)
                    if operand in paths.owners:  # no need to divide, and a blank has no change
                        credit(paths.owners[operand][own], multiplier, effect)
                    else:
                        change = self._change(operand)
                        slope = _ratio(effect, change if len(change) == node.width else change[own])
                        slope = slope.astype(multiplier.dtype)[:, None]
                        hand(operand, _summed(multiplier * slope, own, operand.width))
            else:
                for operand, own in self._transposed(node, multiplier):
                    hand(operand, own)
        return parts.transpose(2, 0, 1)

    def _change(self, node: Node) -> np.ndarray:
        return self.end[node] - self.start[node]

    def _effects(self, node: Node) -> list[tuple[Node, np.ndarray]]:
        """Divide a node's change among its operands. Two share it as Shapley's values would."""
        operands, change = self.paths.operands[node], self._change(node)
        if len(operands) < 2:
            return [(one, change) for one in operands]
        assert isinstance(node.primitive, Elementwise)
        function, (a, b) = FUNCTIONS[node.primitive.function], operands
        with np.errstate(all="ignore"):
            a_first = function(self.end[a], self.start[b]).astype(float, copy=False)
            lead = a_first - function(self.start[a], self.end[b])
        return [(a, (change + lead) / 2), (b, (change - lead) / 2)]

    def _transposed(self, node: Node, multiplier: np.ndarray) -> Iterator[tuple[Node, np.ndarray]]:
        """Yield the operands' multipliers, behind an operation that is linear or mixes values."""
        first = node.inputs[0]
        match node.primitive:
            case Concat():
                ends = np.cumsum([one.width for one in node.inputs])
                yield from zip(node.inputs, np.split(multiplier, ends[:-1]), strict=True)
            case Affine(matrix):
                yield first, np.tensordot(matrix.astype(multiplier.dtype), multiplier, 1)
            case Filter(_, weights):
                yield first, _summed(multiplier, node.primitive.windows, first.width, weights)
            case Reduction("add"):
                yield first, np.broadcast_to(multiplier, (first.width, *multiplier.shape[1:]))
            case Reduction():
                yield first, multiplier * self._leaders(node)[:, None]
            case Softmax():
                # Δp = L · Δlog p, and the Δp sum to 0, so Δp = L · (Δz − Σ L·Δz / Σ L).
                means = _logarithmic_mean(self.start[node], self.end[node])
                means = means.astype(np.float32)[:, None]
                weighted = multiplier * means
                yield first, weighted - means * (weighted.sum(axis=0) / means.sum(axis=0))
            case Elementwise(function):
                for operand, sign in zip(node.inputs, SIGNS[function], strict=True):
                    own = multiplier.sum(0, keepdims=True) if operand.width == 1 else multiplier
                    yield operand, own if sign > 0 else -own

    def _leaders(self, node: Node) -> np.ndarray:
        """Divide the change of a maximum between the values that lead at the step's two ends."""
        [operand] = node.inputs
        places, changes = np.arange(operand.width)[:, None, None], self._change(operand)
        first, last = (places == point[operand].argmax(axis=0) for point in (self.start, self.end))
        low, high = (changes * first).sum(axis=0), (changes * last).sum(axis=0)
        share = _ratio(self._change(node) - low, high - low)
        return share * last + (1 - share) * first


def _acts_by_value(node: Node) -> bool:
    """Tell whether each of a node's values is a function of one value of each operand."""
    if isinstance(node.primitive, Elementwise):
        return node.primitive.function not in (*SIGNS, "softmax")
    return isinstance(node.primitive, Rescale | Lookup)


def _ratio(effect: np.ndarray, change: np.ndarray) -> np.ndarray:
    """Divide an effect by its change, with 0 where nothing changed."""
    with np.errstate(all="ignore"):
        ratio = effect / change
    ratio[~np.isfinite(ratio)] = 0
    return ratio


def _logarithmic_mean(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    a, b = np.maximum(a, 1e-300), np.maximum(b, 1e-300)
    gap = np.log(a) - np.log(b)
    return np.where(np.abs(gap) < 1e-6, (a + b) / 2, _ratio(a - b, gap))


def _summed(
    values: np.ndarray, places: np.ndarray, size: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Add each of `values` to its place, or by `weights` to several, among `size` new ones."""
    from scipy.sparse import csc_array

    if weights is None and np.array_equal(places, np.arange(size)):
        return values
    weights = np.ones(places.shape) if weights is None else weights
    firsts = np.arange(len(values) + 1) * (places.size // len(values))
    entries = (weights.ravel().astype(values.dtype), places.ravel(), firsts)
    total = csc_array(entries, shape=(size, len(values))) @ values.reshape(len(values), -1)
    return total.reshape(size, *values.shape[1:])
