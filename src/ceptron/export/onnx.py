"""ONNX. Networks run in float32; inputs, preprocessing and predictions are double where float32
would lose digits.
"""

import json
from typing import Any

import numpy as np

from ceptron.base.errors import CeptronError, Notice, missing_extra
from ceptron.base.units import EXP_CEILING
from ceptron.data.columns import locate
from ceptron.data.schema import UNSEEN, Column
from ceptron.data.text import BLANK_WORDS
from ceptron.export.precision import SOFT_LIMIT, needs_double
from ceptron.export.wording import meaning, title
from ceptron.model.model import Model
from ceptron.model.network import Curves, Network
from ceptron.model.target import CERTAINTY, FLOOR
from ceptron.preprocessing.encoder import (
    LARGEST,
    Binned,
    Blanks,
    Cycle,
    OneHot,
    Operation,
    Projected,
    Scaled,
)

try:
    from onnx import helper, numpy_helper
except ImportError as error:
    raise missing_extra("Exporting to ONNX", "onnx") from error

OPSETS, IR_VERSION = {"": 17, "ai.onnx.ml": 2}, 8  # old enough for the runtimes in service
LARGEST_FILE = 2**31 - 2**20  # protobuf's limit


class _Graph:
    """Values are names. A number or an array among an operator's inputs becomes a constant."""

    def __init__(self, taken: list[str], floats: type) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.floats = floats  # the type of floating constants from here on
        self._prefix = "t"
        while any(name.startswith(self._prefix) for name in taken):
            self._prefix += "_"

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"{self._prefix}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"{self._prefix}c{len(self.constants)}"
        self.constants.append(
            numpy_helper.from_array(
                array.astype(self.floats) if array.dtype.kind == "f" else array, name
            )
        )
        return name

    def cast(self, value: str, dtype: Any = None, name: str = "") -> str:
        return self("Cast", value, to=_type(dtype or self.floats), name=name)

    def clip(self, value: str, low: float, high: float) -> str:
        return self("Clip", value, float(low), float(high))

    def side_by_side(self, values: list[str]) -> str:
        return values[0] if len(values) == 1 else self("Concat", *values, axis=1)


def _type(dtype: Any) -> Any:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def onnx_bytes(model: Model, notices: list[Notice]) -> bytes:
    labels, real = model.target.labels, np.float64 if needs_double(model) else np.float32
    results = ["prediction"] if labels.task == "numbers" else ["label", "probabilities"]
    names = (
        ["X"] if model.schema.all_numbers else _input_names(model.schema.names, results, notices)
    )
    graph, width = _Graph(names, real), len(model.schema.columns)
    inputs, cells = _cells(graph, model, names)
    encoded = [
        graph.cast(
            graph.side_by_side([_operation(graph, part, cells, width) for part in encoder.parts]),
            np.float32,
        )
        for encoder in model.encoders
    ]
    graph.floats = np.float32
    terms = [
        (member.weight, _scores(graph, member.network, encoded[member.encoder]))
        for member in model.members
    ]
    scores = graph(
        "Sum",
        *(term if weight == 1 else graph("Mul", term, float(weight)) for weight, term in terms),
    )
    if model.calibration:
        scores = graph(
            "Add", graph("Mul", scores, float(model.calibration.scale)), model.calibration.shift
        )
    activated = _activate(graph, model.target.activation, scores)
    outputs = (
        _numbers(graph, model, activated, real)
        if labels.task == "numbers"
        else _classes(graph, model, activated)
    )

    proto = helper.make_model(
        helper.make_graph(graph.nodes, "ceptron", inputs, outputs, graph.constants),
        opset_imports=[
            helper.make_opsetid(domain, version)
            for domain, version in OPSETS.items()
            if any(node.domain == domain for node in graph.nodes)
        ],
        ir_version=IR_VERSION,
        producer_name="ceptron",
        doc_string=title(model) + " Inputs are raw values. A blank is NaN, or the empty string.",
    )
    about = {"columns": model.schema.names, "targets": labels.names, "classes": labels.classes}
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in about.items()})
    if sum(len(constant.raw_data) for constant in graph.constants) > LARGEST_FILE:
        raise CeptronError(
            "An ONNX file cannot hold more than 2 GB of weights. Distill the model first."
        )
    return proto.SerializeToString()


def _input_names(columns: list[str], results: list[str], notices: list[Notice]) -> list[str]:
    names: list[str] = []
    for column in columns:
        name = column
        while not name or name in results or (name != column and name in columns + names):
            name += "_"
        if name != column:
            text = (
                f"ONNX cannot have an input named {column!r} here, so that column's input is "
                f"{name!r}."
            )
            notices.append(Notice("renamed input", text))
        names.append(name)
    return names


def _cells(graph: _Graph, model: Model, names: list[str]) -> tuple[list[Any], str]:
    """The graph's inputs, and rows x columns of cells as `Column` defines them."""
    columns, real = model.schema.columns, _type(graph.floats)
    if model.schema.all_numbers:
        order = "The columns, in the order of the metadata entry 'columns'."
        return [helper.make_tensor_value_info("X", real, ["rows", len(columns)], order)], "X"
    inputs, cells = [], []
    for name, column in zip(names, columns, strict=True):
        textual = column.kind == "category"
        inputs.append(
            helper.make_tensor_value_info(
                name, _type(object) if textual else real, ["rows"], meaning(column)
            )
        )
        cells.append(graph("Unsqueeze", _codes(graph, name, column) if textual else name, [1]))
    return inputs, graph.side_by_side(cells)


def _codes(graph: _Graph, name: str, column: Column) -> str:
    """ONNX matches strings exactly, so the usual other spellings of a category are listed beside
    it.
    """
    spellings = (
        str,
        str.lower,
        str.upper,
        str.title,
        str.capitalize,
        "{} ".format,
        " {}".format,
        "{}.0".format,
    )
    words = list(dict.fromkeys(spell(word) for spell in spellings for word in column.categories))
    codes = {
        word: float(code)
        for word, code in zip(words, locate(words, column.categories), strict=True)
        if code >= 0
    }
    codes |= dict.fromkeys(BLANK_WORDS, np.nan)
    table = {
        "keys_strings": list(codes),
        "values_floats": list(codes.values()),
        "default_float": float(UNSEEN),
    }
    return graph.cast(graph("LabelEncoder", name, domain="ai.onnx.ml", **table))  # type: ignore[arg-type]


def _operation(graph: _Graph, part: Operation, cells: str, width: int) -> str:
    if isinstance(part, Projected):
        return graph(
            "Add",
            graph("MatMul", _operation(graph, part.source, cells, width), part.matrix),
            part.offset,
        )
    columns = [part.column] if isinstance(part, OneHot | Cycle) else part.columns
    x = cells if len(columns) == width else graph("Gather", cells, columns, axis=1)
    match part:
        case Scaled():
            u = graph("Mul", graph("Sub", x, part.center), part.scale)
            u = graph("Where", graph("IsNaN", u), (part.fill - part.center) * part.scale, u)
            if not part.softness:
                return graph.clip(u, -LARGEST, LARGEST)
            ratio = graph("Div", u := graph.clip(u, -SOFT_LIMIT, SOFT_LIMIT), float(part.softness))
            return graph("Div", u, graph("Sqrt", graph("Add", graph("Mul", ratio, ratio), 1.0)))
        case Binned():
            return _positions(graph, part, graph("Where", graph("IsNaN", x), part.fill, x))
        case Blanks():
            return graph.cast(graph("IsNaN", x))
        case OneHot():
            return graph.cast(graph("Equal", x, part.codes.astype(float)))
        case Cycle():
            angle = graph(
                "Mul", graph("Mod", x, float(part.period), fmod=1), 2 * np.pi / part.period
            )
            waves = graph("Sin", graph("Add", angle, [0.0, np.pi / 2]))
            return graph("Where", graph("IsNaN", waves), 0.0, waves)


def _positions(graph: _Graph, part: Binned, x: str) -> str:
    """A binary search of every column at once, in the knots laid end to end."""
    counts, knots = np.array([len(own) for own in part.knots]), np.concatenate(part.knots)
    first = np.cumsum(counts) - counts
    at: Any = first
    for power in reversed(range(max(int(counts.max() - 2).bit_length(), 1))):
        trial = graph("Min", graph("Add", at, 1 << power), first + counts - 2)
        at = graph("Where", graph("LessOrEqual", graph("Gather", knots, trial), x), trial, at)
    low, high = graph("Gather", knots, at), graph("Gather", knots, graph("Add", at, 1))
    within = graph.clip(graph("Div", graph("Sub", x, low), graph("Sub", high, low)), 0, 1)
    return graph("Add", graph.cast(graph("Sub", at, first)), within)


def _curves(graph: _Graph, curves: Curves, x: str, width: int) -> str:
    count = len(curves.knots)
    positions = graph("Slice", x, [0], [count], [1])
    bins = graph("Min", graph("Floor", positions), np.subtract(curves.knots, 2.0))
    rows = graph("Add", graph.cast(bins, np.int64), curves.first_rows)
    low, high = (
        graph("Gather", curves.table, rows),
        graph("Gather", curves.table, graph("Add", rows, 1)),
    )
    within = graph("Unsqueeze", graph("Sub", positions, bins), [2])
    values = graph(
        "Flatten", graph("Add", low, graph("Mul", within, graph("Sub", high, low))), axis=1
    )
    return (
        values
        if width == count
        else graph.side_by_side([values, graph("Slice", x, [count], [width], [1])])
    )


def _scores(graph: _Graph, network: Network, x: str) -> str:
    if network.curves:
        x = _curves(graph, network.curves, x, network.n_inputs)
    for n, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True)):
        x = graph(
            "Gemm", _activate(graph, network.activations[n - 1], x) if n else x, weights, biases
        )
    return x


def _activate(graph: _Graph, name: str, z: str) -> str:
    match name:
        case "identity":
            return z
        case "silu":
            return graph("Mul", z, graph("Sigmoid", z))
        case "squareplus":  # (z + root) / 2 would cancel for negative z
            root = graph("Sqrt", graph("Add", graph("Mul", z, z), 0.5))
            return graph(
                "Add", graph("Relu", z), graph("Div", 0.25, graph("Add", graph("Abs", z), root))
            )
        case "exp":
            return graph("Exp", graph("Min", z, EXP_CEILING))
    return graph(
        {"relu": "Relu", "tanh": "Tanh", "logistic": "Sigmoid", "softmax": "Softmax"}[name], z
    )


def _values(graph: _Graph, model: Model, outputs: str) -> str:
    target = model.target
    return (
        outputs
        if target.unscaled
        else graph("Add", graph("Mul", outputs, target.scale), target.offset)
    )


def _numbers(graph: _Graph, model: Model, outputs: str, real: type) -> list[Any]:
    graph.floats, target = real, model.target
    values = _values(graph, model, graph.cast(outputs))
    if np.isfinite(target.bounds).any():
        values = graph.clip(values, *target.inner_bounds(real))
    shape = [-1] if target.labels.flat else [-1, target.width]
    graph("Reshape", values, shape, name="prediction")
    return [helper.make_tensor_value_info("prediction", _type(real), ["rows", *shape[1:]])]


def _classes(graph: _Graph, model: Model, outputs: str) -> list[Any]:
    target, labels, values = model.target, model.target.labels, _values(graph, model, outputs)
    if labels.task == "tags":
        values = graph.clip(values, CERTAINTY, 1 - CERTAINTY)
    elif target.single:
        values = graph.clip(graph.side_by_side([graph("Sub", 1.0, values), values]), 0, 1)
    elif not target.normalised:
        values = graph(
            "Max", values, graph("Div", FLOOR, graph("Sub", 1.0, graph("Min", values, 0.0)))
        )
        values = graph("Div", values, graph("ReduceSum", values, [1]))
    graph("Identity", values, name="probabilities")

    classes = labels.class_array
    shape: list[str | int] = ["rows", len(labels.classes)]
    kind = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}.get(
        classes.dtype.kind, object
    )
    if labels.task == "tags":
        graph.cast(graph("Greater", values, 0.5), kind, name="label")
    else:
        graph.floats = np.float64
        listed = (
            np.array(list(map(str, classes)), object) if kind is object else classes.astype(kind)
        )
        graph("Gather", listed, graph("ArgMax", values, axis=1, keepdims=0), name="label")
    return [
        helper.make_tensor_value_info(
            "label", _type(kind), shape if labels.task == "tags" else shape[:1]
        ),
        helper.make_tensor_value_info("probabilities", _type(np.float32), shape),
    ]
