"""A model in a form that needs no ceptron: from raw inputs, all the way to the prediction."""

from pathlib import Path

from ceptron.base.checks import check_flag
from ceptron.base.errors import CeptronError, Notice, missing_extra
from ceptron.base.files import PathLike, atomic_write
from ceptron.export.c import c_source
from ceptron.export.c_program import CProgram
from ceptron.export.formula import formula
from ceptron.export.graph import Float, PredictionGraph, UnusualGraph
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


def export_model(model: Model, path: PathLike, unusual: bool | None = None) -> list[Notice]:
    suffix, graph = check_format(path), PredictionGraph(model, needed_float(model))
    notices: list[Notice] = []
    if unusual is None:
        unusual = suffix == ".c" and _has_room_for_checks(graph, notices)
    check_flag("unusual", unusual)
    if unusual and suffix == ".txt":
        raise CeptronError("A formula cannot tell an unusual row. Export to .c or .onnx for that.")
    checks = UnusualGraph(model, graph.real) if unusual else None
    if suffix == ".onnx":
        try:
            from ceptron.export.onnx import onnx_bytes
        except ImportError as error:
            raise missing_extra("Exporting to ONNX", "onnx") from error

        data = onnx_bytes(graph, checks, notices)
    else:
        text = c_source(graph, checks, Path(path).stem) if suffix == ".c" else formula(graph)
        data = text.encode()
    with atomic_write(path) as file:
        file.write(data)
    return notices


def _has_room_for_checks(graph: PredictionGraph, notices: list[Notice]) -> bool:
    """A distilled model must stay within the size that it states."""
    model, cost = graph.model, graph.model.record.distillation
    if model.detector is None:
        return False
    if cost is None or check_bytes(model, graph.real) + CProgram(graph).flash_bytes <= cost.bytes:
        return True
    text = (
        f"The check for unusual rows is left out, since it does not fit in {cost.bytes:,} bytes. "
        "Distill with more bytes, or add it on top with unusual=True or --unusual."
    )
    notices.append(Notice("no room", text))
    return False


def flash_bytes(model: Model, real: Float | None = None) -> int:
    """What predicting in C needs, with inputs of that type or of the one that the model needs."""
    return CProgram(PredictionGraph(model, real or needed_float(model))).flash_bytes


def check_bytes(model: Model, real: Float) -> int:
    """What the check for unusual rows adds to that."""
    return CProgram(UnusualGraph(model, real)).flash_bytes if model.detector else 0
