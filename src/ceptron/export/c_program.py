"""A graph of primitives as C statements. They are counted before they are spelled."""

from dataclasses import dataclass
from string import Template

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ceptron.export import c_library
from ceptron.export.graph import Float, Graph, UnusualGraph, unknown_primitive
from ceptron.export.wording import INFIX, infix
from ceptron.preprocessing.primitives import (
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

C_TYPES: dict[DTypeLike, str] = {np.float32: "float", np.float64: "double", np.int32: "int"}
# Of machine code, a little more than GCC makes for a Cortex-M at -Os.
LOOP_BYTES, STATEMENT_BYTES, FRAME_BYTES = 30, 20, 256


def c_literal(value: float, dtype: type[np.number]) -> str:
    if not np.isfinite(value):
        name = str(value).upper().replace("INF", "INFINITY")
        return name if dtype is np.float32 else f"(double){name}"
    return str(np.array(value, dtype)) + ("f" if dtype is np.float32 else "")


@dataclass(eq=False)
class Buffer:
    name: str
    dtype: Float
    size: int = 0
    readers: int = 0  # of its present contents; without any, it is free


class CProgram:
    """The constants, functions, buffers and statements of one graph."""

    def __init__(self, graph: Graph, prefix: str = "model") -> None:
        self.graph, self.prefix = graph, prefix
        self.constants: dict[str, np.ndarray] = {}
        self.functions: dict[str, str] = {}
        self.buffers: list[Buffer] = []
        self.body: list[str] = []
        self._stored: dict[Node, Buffer] = {}
        self._bins: dict[int, tuple[str, str]] = {}  # members share their encoder's bin edges

        for node in graph.sections:
            if node is graph.output:
                self._write(node, Buffer("output", graph.dtype(node)))
            elif not self._is_deferred(node):
                buffer = self._allocate(node)
                self._write(node, buffer)
                self._stored[node] = buffer
        if isinstance(graph, UnusualGraph):
            self.buffers.append(Buffer("output", graph.real, graph.output.width))
            self._loop(graph.output.width, "if (!(output[j] <= 1)) return j + 1;")
            self.body.append("return 0;")
        elif graph.model.labels.task == "classification":
            self.body.append("int best = 0;")
            self._loop(graph.output.width, "if (output[j] > output[best]) best = j;")
            self.body.append("return best;")

    @property
    def flash_bytes(self) -> int:
        """Constants and code, without the C library's own functions."""
        labels = self.graph.model.labels
        named = labels.task == "classification" and not isinstance(self.graph, UnusualGraph)
        classes = labels.classes if named else ()
        strings = sum(len(str(label).encode(errors="replace")) + 8 for label in classes)
        statements = sum(text.count(";") for text in self.functions.values())
        code = LOOP_BYTES * len(self.body) + STATEMENT_BYTES * statements
        if self.graph.real is np.float64:
            code = code * 3 // 2
        return sum(array.nbytes for array in self.constants.values()) + strings + code

    @property
    def stack_bytes(self) -> int:
        return sum(np.dtype(one.dtype).itemsize * one.size for one in self.buffers) + FRAME_BYTES

    def _is_deferred(self, node: Node) -> bool:
        """Whether it needs no buffer, since its consumer computes it."""
        consumers = [consumer.primitive for consumer in self.graph.consumers[node]]
        if isinstance(node.primitive, Cells | Constant):
            return all(isinstance(one, Elementwise | Rescale | Concat) for one in consumers)
        if isinstance(node.primitive, Elementwise | Rescale):
            return self.graph.merges(node)
        in_place = isinstance(node.primitive, Affine | Filter | Lookup | Concat)
        return in_place and self.graph.merges(node) and isinstance(consumers[0], Concat)

    def _allocate(self, node: Node) -> Buffer:
        dtype = self.graph.dtype(node)
        free = [one for one in self.buffers if one.dtype is dtype and not one.readers]
        if not free:
            free.append(Buffer(f"v{len(self.buffers)}", dtype))
            self.buffers += free
        # The one that grows least, and then the one that wastes least.
        buffer = min(free, key=lambda one: (max(node.width - one.size, 0), one.size))
        buffer.size, buffer.readers = max(buffer.size, node.width), len(self.graph.consumers[node])
        return buffer

    def _read(self, node: Node) -> str:
        self._stored[node].readers -= 1
        return self._stored[node].name

    def _write(self, node: Node, out: Buffer, at: int = 0) -> None:
        """The statements that put its values in `out`, from position `at`."""
        place = f"{out.name} + {at}" if at else out.name
        match None if node in self._stored else node.primitive:
            case Concat():
                for part in node.inputs:
                    self._write(part, out, at)
                    at += part.width
            case Affine(matrix, offset):
                terms = self._constant(np.vstack([offset, matrix]).T, self.graph.dtype(node))
                self._run("affine", c_library.AFFINE, node, out, place, node.width, terms)
            case Filter(starts, weights):
                distinct, rows = np.unique(weights, axis=0, return_inverse=True)
                places = self._constant(np.column_stack([starts, rows.ravel()]), np.int32)
                kernels = self._constant(distinct, self.graph.dtype(node))
                terms = f"{node.width}, {weights.shape[1]}, {places}, {kernels}"
                self._run("filter", c_library.FILTER, node, out, place, terms)
            case Lookup() as lookup:
                table = self._constant(np.concatenate(lookup.tables), np.float32)
                units, bins = lookup.tables[0].shape[1], self._bins_of(lookup, node.inputs[0])
                self._run("lookup", c_library.LOOKUP, node, out, place, units, *bins, table)
            case Reduction(function):
                total, source = f"{out.name}[{at}]", self._read(node.inputs[0])
                step = self._apply(Elementwise(function), out.dtype, total, f"{source}[j]")
                self._loop(node.inputs[0].width, f"{total} = j ? {step} : {source}[0];")
            case _:
                index = f"{at} + j" if at else "j"
                self._loop(node.width, f"{out.name}[{index}] = {self._element(node, out.dtype)};")

    def _element(self, node: Node, wanted: Float) -> str:
        """An expression for its value j."""
        dtype, j = self.graph.dtype(node), "j" if node.width > 1 else "0"
        match None if node in self._stored else node.primitive:
            case None:
                text = f"{self._read(node)}[{j}]"
            case Constant(values) if node.width == 1:
                text = c_literal(values[0], dtype)
            case Constant(values):
                text = f"{self._constant(values, dtype)}[j]"
            case Cells(columns) if node.width == 1:
                text = f"input[{columns[0]}]"
            case Cells(columns) if (np.diff(columns) == 1).all():
                text = f"input[{columns[0]} + j]" if columns[0] else "input[j]"
            case Cells(columns):
                text = f"input[{self._constant(columns, np.int32)}[j]]"
            case Rescale(fill, center, scale, softness):
                terms = self._constant(np.column_stack([fill, center, scale]), dtype)
                name = self._function("rescale", c_library.RESCALE, dtype, dtype)
                x = self._element(node.inputs[0], dtype)
                text = f"{name}({x}, {terms} + 3 * {j}, {c_literal(softness, dtype)})"
            case Elementwise() as primitive:
                text = self._apply(
                    primitive, dtype, *(self._element(x, dtype) for x in node.inputs)
                )
            case unknown:
                raise unknown_primitive(unknown, "C")
        return text if dtype is wanted else f"({C_TYPES[wanted]}){text}"

    def _apply(self, primitive: Elementwise, dtype: Float, *operands: str) -> str:
        function = primitive.function
        if function in INFIX:
            return infix(function, operands)
        if function not in c_library.EXPRESSIONS:
            raise unknown_primitive(primitive, "C")
        parameters = "$T x" if len(operands) == 1 else "$T x, $T y"
        template = f"static $T $name({parameters}) {{ return {c_library.EXPRESSIONS[function]}; }}"
        return f"{self._function(function, template, dtype, dtype)}({', '.join(operands)})"

    def _run(self, name: str, template: str, node: Node, out: Buffer, *arguments: object) -> None:
        """Call a function that takes the whole of the node's input."""
        [source] = node.inputs
        name = self._function(name, template, self.graph.dtype(source), out.dtype)
        listed = ", ".join(map(str, (self._read(source), source.width, *arguments)))
        self.body.append(f"{name}({listed});")

    def _function(self, name: str, template: str, takes: Float, gives: Float) -> str:
        name = f"{self.prefix}_{name}_{C_TYPES[takes][0]}{C_TYPES[gives][0]}"
        suffix = "f" if takes is np.float32 else ""
        text = Template(template).substitute(
            name=name, T=C_TYPES[takes], U=C_TYPES[gives], f=suffix
        )
        self.functions[name] = text.strip()
        return name

    def _bins_of(self, lookup: Lookup, source: Node) -> tuple[str, str]:
        if id(lookup.edges) not in self._bins:
            counts = self._constant([len(own) for own in lookup.edges], np.int32)
            edges = np.concatenate(list(map(np.append, lookup.fill, lookup.edges)))
            self._bins[id(lookup.edges)] = counts, self._constant(edges, self.graph.dtype(source))
        return self._bins[id(lookup.edges)]

    def _constant(self, values: ArrayLike, dtype: DTypeLike) -> str:
        name = f"{self.prefix}_k{len(self.constants) + 1}"
        self.constants[name] = np.asarray(values, dtype).ravel()
        return name

    def _loop(self, count: int, statement: str) -> None:
        self.body.append(f"for (int j = 0; j < {count}; j++) {statement}")
