"""ONNX: the model's inputs and outputs, around the operators of `onnx_builder`."""

import json

import numpy as np
from numpy.typing import DTypeLike
from onnx import ValueInfoProto, helper

from ceptron.base.errors import CeptronError, Notice
from ceptron.data.schema import RecordingSchema, Schema
from ceptron.export.graph import Graph
from ceptron.export.onnx_builder import OnnxBuilder, tensor_type
from ceptron.export.onnx_categories import category_codes
from ceptron.export.onnx_recordings import feature_row
from ceptron.export.wording import meaning, title

LARGEST_FILE = 2**31 - 2**20  # protobuf's limit


def onnx_bytes(graph: Graph, checks: Graph | None, notices: list[Notice]) -> bytes:
    model, labels = graph.model, graph.model.labels
    results = ["prediction"] if labels.task == "regression" else ["label", "probabilities"]
    if checks:
        results.append("unusual")
    schema = model.schema
    names = ["X"] if schema.all_numbers else _input_names(schema.names, results, notices)
    op = OnnxBuilder(graph, names)
    inputs, cells = (
        _readings(op, schema.recordings) if schema.recordings else _inputs(op, schema, names)
    )
    estimates = op.translate(graph, cells)
    outputs = _numbers(op, estimates) if labels.task == "regression" else _classes(op, estimates)
    if checks:
        worst = op.row_maxima(op.translate(checks, cells), keepdims=0)
        op("Not", op("LessOrEqual", worst, 1.0), name="unusual")
        outputs.append(_port("unusual", np.bool_))
    if sum(len(constant.raw_data) for constant in op.constants) > LARGEST_FILE:
        raise CeptronError(
            "An ONNX file cannot hold more than 2 GB of weights. Distill the model first."
        )

    opsets = [helper.make_opsetid("", op.opset)]
    proto = helper.make_model(
        helper.make_graph(op.nodes, "ceptron", inputs, outputs, op.constants),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="ceptron",
        doc_string=title(model) + " Inputs are raw values. A blank is NaN, or the empty string.",
    )
    about = {"columns": schema.raw.names, "targets": labels.names, "classes": labels.classes}
    listed = {one.name: one.categories for one in schema.columns if one.kind == "category"}
    entries = about | {"categories": listed}
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in entries.items()})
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


def _port(name: str, dtype: DTypeLike, *shape: int, about: str = "") -> ValueInfoProto:
    return helper.make_tensor_value_info(name, tensor_type(dtype), ["rows", *shape], about)


def _readings(op: OnnxBuilder, schema: RecordingSchema) -> tuple[list[ValueInfoProto], str]:
    """One recording or window goes in, and one row of cells comes out."""
    about = "One recording or window, with the sensors of the metadata entry 'columns'."
    shape: list[str | int] = ["readings", len(schema.sensors.columns)]
    inputs = [helper.make_tensor_value_info("X", tensor_type(op.graph.real), shape, about)]
    if schema.clock:
        about = f"Of each reading, as in {schema.clock.name!r}: {meaning(schema.clock)}."
        inputs.append(helper.make_tensor_value_info("time", tensor_type(float), shape[:1], about))
    row = feature_row(op, schema, "X", "time" if schema.clock else None)
    return inputs, op.cast(row, op.graph.real)


def _inputs(op: OnnxBuilder, schema: Schema, names: list[str]) -> tuple[list[ValueInfoProto], str]:
    """The graph's inputs, and rows x columns of cells as `Column` defines them."""
    real = op.graph.real
    if schema.all_numbers:
        order = "The columns, in the order of the metadata entry 'columns'."
        return [_port("X", real, len(schema.columns), about=order)], "X"
    inputs, cells = [], []
    for name, column in zip(names, schema.columns, strict=True):
        textual = column.kind == "category"
        inputs.append(_port(name, object if textual else real, about=meaning(column)))
        own = category_codes(op, name, column, schema.missing) if textual else name
        cells.append(op("Unsqueeze", own, [1]))
    return inputs, op("Concat", *cells, axis=1)


def _numbers(op: OnnxBuilder, estimates: str) -> list[ValueInfoProto]:
    shape = [] if op.graph.model.labels.flat else [op.graph.output.width]
    op("Reshape", estimates, [-1, *shape], name="prediction")
    return [_port("prediction", op.graph.real, *shape)]


def _classes(op: OnnxBuilder, estimates: str) -> list[ValueInfoProto]:
    labels, width = op.graph.model.labels, op.graph.output.width
    classes = labels.class_array
    dtype = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}.get(
        classes.dtype.kind, object
    )
    op("Identity", estimates, name="probabilities")
    if labels.task == "multilabel":
        op("Cast", op("Greater", estimates, 0.5), to=tensor_type(dtype), name="label")
        label = _port("label", dtype, width)
    else:
        listed = (
            np.array(list(map(str, classes)), object) if dtype is object else classes.astype(dtype)
        )
        op.dtype = np.float64
        op("Gather", listed, op("ArgMax", estimates, axis=1, keepdims=0), name="label")
        label = _port("label", dtype)
    return [label, _port("probabilities", np.float32, width)]
