"""A model in a form that needs no ceptron: from raw inputs, all the way to the prediction."""

from itertools import takewhile
from pathlib import Path

from ceptron.base.checks import check_flag
from ceptron.base.errors import CeptronError, Notice, missing_extra
from ceptron.base.files import PathLike, atomic_write, read_bytes
from ceptron.export.c import HEADER_MARK, c_files, c_prefix
from ceptron.export.c_memory import own_bytes, whole_bytes
from ceptron.export.c_parts import CParts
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
    if suffix == ".txt" and model.schema.recordings:
        raise CeptronError("A formula cannot go through a recording. Export to .c or .onnx.")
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
    elif suffix == ".c":
        parts = CParts(graph, checks, c_prefix(Path(path).stem))
        source, header = c_files(parts)
        data = source.encode()
        notices += [*_size_notices(parts), *_write_header(header, Path(path).with_suffix(".h"))]
    else:
        data = formula(graph).encode()
    with atomic_write(path) as file:
        file.write(data)
    return notices


def memory_of(source: PathLike) -> list[str]:
    """The flash and the RAM of an exported C file, as the comment at its top states them."""
    with open(source, encoding="utf-8") as file:
        comment = takewhile(lambda line: not line.startswith(" */"), file)
        return [line[3:].rstrip() for line in comment if line.startswith((" * Flash:", " * RAM:"))]


def _write_header(header: str, path: Path) -> list[Notice]:
    """Earlier releases wrote none, so the user may have written one of that name."""
    if path.exists() and HEADER_MARK.encode() not in read_bytes(path):
        text = f"{path} is not ceptron's, so it was left as it is. Move it away to get the header."
        return [Notice("header", text)]
    with atomic_write(path) as file:
        file.write(header.encode())
    return []


def _has_room_for_checks(graph: PredictionGraph, notices: list[Notice]) -> bool:
    """A distilled model must stay within the size that it states."""
    model, cost = graph.model, graph.model.record.distillation
    if model.detector is None or cost is None:
        return model.detector is not None
    bare, checked = CParts(graph), CParts(graph, UnusualGraph(model, graph.real))
    measure = whole_bytes if whole_bytes(bare) <= cost.bytes else own_bytes
    if measure(checked) <= cost.bytes:
        return True
    text = (
        f"The check for unusual rows is left out, since it does not fit in {cost.bytes:,} bytes. "
        "Distill with more bytes, or add it on top with unusual=True or --unusual."
    )
    notices.append(Notice("no room", text))
    return False


def _size_notices(parts: CParts) -> list[Notice]:
    cost = parts.model.record.distillation
    if cost is None or whole_bytes(parts) <= cost.bytes:
        return []
    text = (
        f"The C takes up to {whole_bytes(parts):,} bytes of flash, where the model was distilled "
        f"to {cost.bytes:,}. "
    )
    if own_bytes(parts) <= cost.bytes:
        text += "The rest is the maths library, for which so small a size leaves no room."
    else:
        text += "It has since been trained further, or has the check on top. Distill it again."
    return [Notice("larger", text)]


def c_parts(model: Model, real: Float, checked: bool) -> CParts:
    """To count its memory, with inputs of that type."""
    checks = UnusualGraph(model, real) if checked and model.detector else None
    return CParts(PredictionGraph(model, real), checks)
