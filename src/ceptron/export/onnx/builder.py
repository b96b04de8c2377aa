"""A graph of primitives as ONNX operators."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ceptron.base.filter_bank import FilterBank
from ceptron.base.limits import SOFT_LIMIT
from ceptron.base.primitives import (
    LARGEST,
    TINY,
    Affine,
    Cells,
    Concat,
    Constant,
    Elementwise,
    Filter,
    Lookup,
    Node,
    Reduction,
    Rescale,
)
from ceptron.export.graph import Float, Graph, unknown_primitive
from ceptron.export.onnx.filter_bank import pooled

OPSET, TEXT_OPSET = 17, 20  # old enough for the runtimes in service; the first that matches text
OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "maximum": "Max",
    "minimum": "Min",
    "abs": "Abs",
    "sqrt": "Sqrt",
    "exp": "Exp",
    "log": "Log",
    "sin": "Sin",
    "relu": "Relu",
    "tanh": "Tanh",
    "logistic": "Sigmoid",
}


def tensor_type(dtype: DTypeLike) -> int:
    """Return ONNX's number for a type of NumPy."""
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class OnnxBuilder:
    """The operators and the constants of one ONNX graph."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.opset = TEXT_OPSET if len(graph.model.schema.positions("category")) else OPSET
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.dtype = graph.real  # of floating constants from here on
        self._searches: dict[int, tuple[str, str]] = {}  # members share their encoder's bin edges
        self._prefix = "t"
        while any(name.startswith(self._prefix) for name in graph.model.schema.raw.names):
            self._prefix += "_"

    def __call__(self, operator: str, *inputs: ArrayLike, name: str = "", **attributes: Any) -> str:
        """Add an operator, and return the name of its result. An input may be a number or array."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"{self._prefix}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def cast(self, value: str, dtype: DTypeLike) -> str:
        """Convert a value to another type."""
        return self("Cast", value, to=tensor_type(dtype))

    def row_maxima(self, x: str, keepdims: int) -> str:
        """Find the greatest value in each row."""
        if self.opset == OPSET:  # later ones take the axes as an input
            return self("ReduceMax", x, axes=[1], keepdims=keepdims)
        return self("ReduceMax", x, [1], keepdims=keepdims)

    def sorted_positions(self, x: str, n_rows: str) -> str:
        """Order the rows of each column from the least value to the greatest."""
        values, positions = (f"{self._prefix}{len(self.nodes)}{which}" for which in "vp")
        self.nodes.append(
            helper.make_node("TopK", [x, n_rows], [values, positions], axis=0, largest=0)
        )
        return positions

    def translate(self, graph: Graph, cells: str) -> str:
        """Add a whole graph of the model, and return the name of its output."""
        names: dict[Node, str] = {}
        for node in graph.sections:
            self.dtype = graph.dtype(node)
            inputs = [names[one] for one in node.inputs]
            for at, source in enumerate(node.inputs):
                if graph.dtype(source) is not self.dtype and not isinstance(node.primitive, Lookup):
                    inputs[at] = self.cast(inputs[at], self.dtype)
            names[node] = self.primitive(node, *(inputs or [cells]))
        return names[graph.output]

    def _constant(self, value: ArrayLike) -> str:
        array, name = np.asarray(value), f"{self._prefix}c{len(self.constants)}"
        if array.dtype.kind == "f":
            array = array.astype(self.dtype)
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def primitive(self, node: Node, x: str = "", *others: str) -> str:
        """Add the operators of one node, given the names of its inputs or of the cells."""
        match node.primitive:
            case Cells(columns):
                whole = node.width == len(self.graph.model.schema.columns)
                return x if whole else self("Gather", x, columns, axis=1)
            case Constant(values):
                return self._constant(values)
            case Concat():
                return self("Concat", x, *others, axis=1) if others else x
            case Rescale() as rescale:
                return self._rescale(rescale, x)
            case Affine(matrix, offset):
                return self("Gemm", x, matrix, offset)
            case Filter(starts) as band if band.only_picks:
                return self("Gather", x, starts, axis=1)
            case Filter(_, weights) as band:
                terms = self("Mul", self("Gather", x, band.windows, axis=1), weights)
                return self("ReduceSum", terms, [2], keepdims=0)
            case Lookup() as lookup:
                return self._lookup(lookup, x, self.graph.dtype(node.inputs[0]))
            case FilterBank() as bank:
                return pooled(
                    self, bank, self._filled(x, 0.0), node.inputs[0].width // bank.n_sensors
                )
            case Reduction("add"):
                return self("ReduceSum", x, [1])
            case Reduction("maximum"):
                return self.row_maxima(x, keepdims=1)
            case Elementwise(function) if function in OPERATORS:
                return self(OPERATORS[function], x, *others)
            case Elementwise("ratio"):
                return self("Div", x, self("Max", *others, TINY))
            case Elementwise("fmod"):
                return self("Mod", x, *others, fmod=1)
            case Elementwise("equals"):
                return self.cast(self("Equal", x, *others), self.dtype)
            case Elementwise("is_blank"):
                return self.cast(self("IsNaN", x), self.dtype)
            case Elementwise("fill"):
                return self._filled(x, *others)
            case Elementwise("blank_if"):
                return self("Where", self("Equal", x, *others), np.nan, x)
            case Elementwise("silu"):
                return self("Mul", x, self("Sigmoid", x))
            case Elementwise("squareplus"):  # (x + root) / 2 would cancel for negative x
                root = self("Sqrt", self("Add", self("Mul", x, x), 0.5))
                return self(
                    "Add", self("Relu", x), self("Div", 0.25, self("Add", self("Abs", x), root))
                )
        raise unknown_primitive(node.primitive, "ONNX")

    def _filled(self, x: str, fill: ArrayLike) -> str:
        return self("Where", self("IsNaN", x), fill, x)

    def _rescale(self, rescale: Rescale, x: str) -> str:
        u = self._filled(
            self("Mul", self("Sub", x, rescale.center), rescale.scale), rescale.scaled_fill
        )
        limit = SOFT_LIMIT if rescale.softness else LARGEST
        u = self("Clip", u, -limit, limit)
        if not rescale.softness:
            return u
        ratio = self("Div", u, float(rescale.softness))
        return self("Div", u, self("Sqrt", self("Add", self("Mul", ratio, ratio), 1.0)))

    def _lookup(self, lookup: Lookup, x: str, searched: Float) -> str:
        if id(lookup.edges) not in self._searches:
            own, self.dtype = self.dtype, searched
            bins, within = self._search(lookup.edges, self._filled(x, lookup.fill))
            self._searches[id(lookup.edges)] = bins, self("Unsqueeze", self.cast(within, own), [2])
            self.dtype = own
        bins, within = self._searches[id(lookup.edges)]
        table = self._constant(np.concatenate(lookup.tables))
        low, high = self("Gather", table, bins), self("Gather", table, self("Add", bins, 1))
        return self(
            "Flatten", self("Add", low, self("Mul", within, self("Sub", high, low))), axis=1
        )

    def _search(self, edges: tuple[np.ndarray, ...], x: str) -> tuple[str, str]:
        """Find each value's bin among the edges laid end to end, and how far through it it is."""
        counts = np.array([len(own) for own in edges])
        first, joined = np.cumsum(counts) - counts, self._constant(np.concatenate(edges))
        at = self._constant(first)
        for power in reversed(range(max(int(counts.max() - 2).bit_length(), 1))):  # binary search
            trial = self("Min", self("Add", at, 1 << power), first + counts - 2)
            # Not by Where, which OpenVINO may run in 16-bit floats, on integers too.
            passed = self.cast(self("LessOrEqual", self("Gather", joined, trial), x), np.int64)
            at = self("Add", at, self("Mul", passed, self("Sub", trial, at)))
        low, high = self("Gather", joined, at), self("Gather", joined, self("Add", at, 1))
        return at, self("Clip", self("Div", self("Sub", x, low), self("Sub", high, low)), 0.0, 1.0)
