"""A model in a form that needs no ceptron.

Each takes raw inputs, and holds everything up to the prediction.
"""

from pathlib import Path

from ceptron.base.errors import CeptronError, Notice
from ceptron.base.files import PathLike, atomic_write
from ceptron.model.model import Model

FORMATS = {".onnx": "ONNX", ".c": "C", ".txt": "a formula"}


def check_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise CeptronError(
            f"The name {path} shows no export format. End it in .onnx, .c or .txt (a formula)."
        )
    return suffix


def export_model(model: Model, path: PathLike) -> list[Notice]:
    notices: list[Notice] = []
    match check_format(path):
        case ".onnx":
            from ceptron.export.onnx import onnx_bytes

            data = onnx_bytes(model, notices)
        case ".c":
            from ceptron.export.c import c_source

            data = c_source(model, Path(path).stem).encode()
        case _:
            from ceptron.export.formula import formula

            data = formula(model).encode()
    with atomic_write(path) as file:
        file.write(data)
    return notices
