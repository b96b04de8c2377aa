"""A whole model as graphs of primitives that start from raw cells. Every format reads them."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ceptron.base.activations import EXP_CEILING, Activation
from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError
from ceptron.base.primitives import (
    Affine,
    Concat,
    Constant,
    Elementwise,
    Lookup,
    Node,
    Primitive,
    Rescale,
    walk,
)
from ceptron.export.reading import from_raw_cells
from ceptron.model.model import Model
from ceptron.model.network import Network
from ceptron.model.predict import detector_of, smoothed
from ceptron.preprocessing.encoder import Encoder

Float: TypeAlias = type[np.float32] | type[np.float64]


@dataclass(frozen=True)
class Section:
    """The part of a graph to which a node belongs."""

    heading: str
    dtype: Float


class Graph:
    """Nodes with their types: float32 for networks, and `real` for preprocessing and predictions.

    A node's operands are converted to its own type, except that a `Lookup` searches in theirs.
    """

    output: Node

    def __init__(self, model: Model, real: Float) -> None:
        self.model, self.real = model, real
        self.sections: dict[Node, Section] = {}  # every node, after its inputs
        self.stems: dict[Node, str] = {}  # of the names of the values that a reader should see

    def dtype(self, node: Node) -> Float:
        """Return the type in which a node is computed."""
        return self.sections[node].dtype

    @cached_property
    def consumers(self) -> dict[Node, list[Node]]:
        found: dict[Node, list[Node]] = {node: [] for node in self.sections}
        for node in self.sections:
            for operand in node.inputs:
                found[operand].append(node)
        return found

    def merges(self, node: Node) -> bool:
        """Tell whether a node's value can be written within its only consumer's expression."""
        if len(self.consumers[node]) != 1:
            return False
        [consumer] = self.consumers[node]
        if isinstance(consumer.primitive, Elementwise):
            # The first of two computed operands stands alone, or a sum would hold all its terms.
            computed = [one for one in consumer.inputs if not isinstance(one.primitive, Constant)]
            return node is computed[-1] and node.width == consumer.width
        return isinstance(consumer.primitive, Concat | Rescale)

    def _add(self, node: Node, heading: str, dtype: Float = np.float32, stem: str = "") -> Node:
        self.sections |= dict.fromkeys(walk([node], self.sections), Section(heading, dtype))
        if stem:
            self.stems[node] = stem
        return node


class UnusualGraph(Graph):
    """The graph from raw cells to the scores of the checks for unusual rows."""

    def __init__(self, model: Model, real: Float) -> None:
        super().__init__(model, real)
        [encoder] = from_raw_cells([Encoder(detector_of(model).scores)], model.schema)
        self.output = self._add(encoder.parts[0], "The checks for an unusual row", real)


class PredictionGraph(Graph):
    """The graph from raw cells to estimates."""

    def __init__(self, model: Model, real: Float) -> None:
        super().__init__(model, real)
        logits: Node | None = None
        for at, encoder in enumerate(from_raw_cells(model.encoders, model.schema)):
            members = [member for member in model.members if member.encoder == at]
            plain = self._encode(encoder)
            for member in members:
                own = self._forward(member.network, self._embed(member.network, encoder, plain))
                if member.stacking_weight != 1:
                    own = own * np.array(member.stacking_weight)
                logits = self._add(own if logits is None else logits + own, "The stacked logits")
        assert logits is not None
        if model.calibration and (model.calibration.scale != 1 or model.calibration.shift.any()):
            logits = logits * np.array(model.calibration.scale) + model.calibration.shift
            self._add(logits, "The calibrated logits", stem="s")

        regression = model.labels.task == "regression"
        heading = "The prediction" if regression else "The probabilities"
        dtype = real if regression else np.float32
        outputs = self._add(self._outputs(logits), heading)
        estimates = smoothed(model.target, model.calibration, model.target.decode(outputs, dtype))
        self.output = self._add(Node(Concat(), estimates), heading, dtype)

    def _outputs(self, logits: Node) -> Node:
        return _activate(self.model.target.activation, logits)

    def _encode(self, encoder: Encoder) -> list[Node]:
        """Add the inputs that go past the embedding, as one node if there are any."""
        heading = "The inputs, as the network sees them"
        parts = list(encoder.parts)
        if encoder.edge_counts:
            self._add(parts.pop(0).inputs[0], heading, self.real)
        for part in parts:
            self._add(part, heading, self.real, "u")
        return [self._add(Node(Concat(), *parts), heading)] if parts else []

    def _embed(self, network: Network, encoder: Encoder, plain: list[Node]) -> Node:
        if network.embedding is None:
            return plain[0]
        positions, heading = encoder.parts[0], "The piecewise-linear embedding"
        assert isinstance(positions.primitive, Lookup)
        lookup = replace(positions.primitive, values=network.embedding.tables)
        embedded = self._add(Node(lookup, *positions.inputs), heading, stem="c")
        return self._add(Node(Concat(), embedded, *plain), heading)

    def _forward(self, network: Network, x: Node) -> Node:
        *hidden, last = map(Affine, network.weights, network.biases)
        for number, (layer, activation) in enumerate(
            zip(hidden, network.activations, strict=False), 1
        ):
            x = self._add(_activate(activation, Node(layer, x)), f"Hidden layer {number}", stem="h")
        return self._add(Node(last, x), "The logits", stem="z")


def _activate(activation: Activation, z: Node) -> Node:
    if activation == "softmax":
        powers = (z - z.max()).apply("exp")
        return powers / powers.sum()
    if activation == "exp":
        z = z.apply("minimum", EXP_CEILING)
    return z if activation == "identity" else z.apply(activation)


def unknown_primitive(primitive: Primitive | Node, format_name: str) -> CeptronError:
    """Make the error for an operation that a format lacks."""
    what = getattr(primitive, "function", type(primitive).__name__)
    return CeptronError(
        f"This model uses the operation {what!r}, which cannot be exported as {format_name}. "
        "Export to another format, or train with other preprocessing.",
        code="unknown operation",
        operation=what,
    )
