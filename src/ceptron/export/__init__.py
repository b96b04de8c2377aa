"""A model in a form that needs no ceptron: from raw inputs, all the way to the prediction."""

from pathlib import Path

from ceptron.base.errors import CeptronError, Notice, missing_extra
from ceptron.base.files import PathLike, atomic_write
from ceptron.export.c import c_source
from ceptron.export.c_program import CProgram
from ceptron.export.formula import formula
from ceptron.export.graph import Float, Graph
from ceptron.export.precision import needed_float
from ceptron.model.model import Model

SUFFIXES = (".onnx", ".c", ".txt")


def check_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise CeptronError(
            f"The name {path} shows no export format. End it in .onnx, .c or .txt (a formula)."
        )
    return suffix


def export_model(model: Model, path: PathLike) -> list[Notice]:
    suffix, graph = check_format(path), Graph(model, needed_float(model))
    notices: list[Notice] = []
    if suffix == ".onnx":
        try:
            from ceptron.export.onnx import onnx_bytes
        except ImportError as error:
            raise missing_extra("Exporting to ONNX", "onnx") from error

        data = onnx_bytes(graph, notices)
    else:
        data = (c_source(graph, Path(path).stem) if suffix == ".c" else formula(graph)).encode()
    with atomic_write(path) as file:
        file.write(data)
    return notices


def flash_bytes(model: Model, real: Float | None = None) -> int:
    """What the model's C export needs, with inputs of that type or of the one that it needs."""
    return CProgram(Graph(model, real or needed_float(model))).flash_bytes
