"""Features of recordings in NumPy, from whatever graph describes them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np

from ceptron.base.primitives import FUNCTIONS, Constant, Elementwise, Known, Node, joined, walk
from ceptron.data.recordings.running import (
    COUNT,
    FIRST,
    LEVEL,
    POSITION,
    Combined,
    Given,
    Running,
    Span,
    Statistic,
)


class Steps:
    """The nodes between some given ones and a result, as a list of calls.

    A recording has so few values that a walk through the graph would cost more than the arithmetic.
    """

    def __init__(self, result: Node, given: Collection[Node]) -> None:
        self.result, self.nodes = result, walk([result], given)
        self._numbers: Known = {
            node: node.primitive.values.reshape(())
            for node in self.nodes
            if isinstance(node.primitive, Constant)
        }
        self._calls = [(one, _function(one)) for one in self.nodes if one not in self._numbers]

    def __call__(self, known: Known) -> np.ndarray:
        """Compute the result, and add whatever leads to it to `known`."""
        known |= self._numbers
        value_of = known.__getitem__
        for node, function in self._calls:
            known[node] = function(*map(value_of, node.inputs))
        return known[self.result]


def _function(node: Node) -> Callable[..., np.ndarray]:
    match node, node.primitive:
        case Combined() as combined, _:
            return combined.of
        case Given(), _:
            raise TypeError("A statistic is made of signals, and a feature of statistics.")
        case _, Elementwise(function):
            return FUNCTIONS[function]
    return node.primitive


class FeatureSet:
    """Named features by family. One of several values has a `{}` in its name, for their numbers.

    A table has each value for one sensor after another.
    """

    def __init__(self, families: Mapping[str, Mapping[str, Node]]) -> None:
        self.nodes = {name: node for own in families.values() for name, node in own.items()}
        self.families = {
            family: [name.format(k + 1) for name, node in own.items() for k in range(node.width)]
            for family, own in families.items()
        }
        self.names = [name for own in self.families.values() for name in own]

        output = joined(*self.nodes.values())
        signals: list[Node] = [LEVEL, POSITION]
        self.running: dict[Running, Steps] = {}  # each with the steps to its signal
        for node in walk([output]):
            if isinstance(node, Running):
                self.running[node] = steps = Steps(node.inputs[0], signals)
                signals += [*steps.nodes, node]
        self.statistics = [node for node in self.running if isinstance(node, Statistic)]
        self.steps = Steps(output, [FIRST, COUNT, *self.statistics])

    def columns(self, families: Iterable[str], n_sensors: int) -> np.ndarray:
        """Return the positions in a table of the features of some families."""
        wanted = set(families)
        sizes = [n_sensors * len(names) for names in self.families.values()]
        return np.flatnonzero(np.repeat([name in wanted for name in self.families], sizes))

    def of(self, statistics: Known) -> np.ndarray:
        """Compute recordings x features. Those of a sensor without any value are blank."""
        first = statistics[FIRST]
        return (self.steps(dict(statistics)) + 0 * first).reshape(len(first), -1)


class Summary:
    """The running statistics of some equally long recordings."""

    def __init__(self, features: FeatureSet, n_initial: int) -> None:
        self.features, self.span = features, Span(0, 0, n_initial)
        self._kept = dict.fromkeys(features.running, 0.0)

    def add(self, samples: np.ndarray) -> "Summary":
        """Take samples x recordings x sensors, with blanks only before a sensor's first value."""
        _, start, n_initial = self.span
        self.span = span = Span(start, start + len(samples), n_initial)
        if not start:
            self._first = samples[0].copy()
        if np.isnan(self._first).any():
            earliest = np.take_along_axis(samples, np.isnan(samples).argmin(axis=0)[None], 0)[0]
            self._first = np.where(np.isnan(self._first), earliest, self._first)
            level = np.where(np.isnan(samples), 0, samples - self._first)
        else:
            level = samples - self._first
        positions = np.arange(start, span.stop, dtype=float)[:, None, None]
        signals: Known = {LEVEL: level, POSITION: positions}
        for node, steps in self.features.running.items():
            self._kept[node], signal = node.add(self._kept[node], steps(signals), span)
            if signal is not None:
                signals[node] = signal
        return self

    def statistics(self) -> Known:
        """Compute the value of each statistic for the samples so far."""
        first, span = self._first[:, None], self.span
        known: Known = {FIRST: first, COUNT: np.full(first.shape, float(span.stop))}
        for node in self.features.statistics:
            known[node] = node.value(self._kept[node], span)
        return known


def stacked(statistics: Sequence[Known]) -> Known:
    """Join the statistics of several summaries, so that their features are computed at once."""
    return {node: np.concatenate([own[node] for own in statistics]) for node in statistics[0]}
