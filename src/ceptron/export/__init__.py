"""A model in a form that needs no ceptron: from raw inputs, all the way to the prediction."""

from itertools import takewhile
from pathlib import Path

from ceptron.base.checks import check_flag
from ceptron.base.errors import CeptronError, Notice, missing_extra
from ceptron.base.files import PathLike, atomic_write
from ceptron.base.outputs import C_HEADER, C_SOURCE, FORMULA, ONNX, Kind
from ceptron.export.c import c_files, c_prefix
from ceptron.export.c_memory import whole_bytes
from ceptron.export.c_parts import CParts
from ceptron.export.formula import formula
from ceptron.export.graph import Float, PredictionGraph, UnusualGraph
from ceptron.export.precision import needed_float
from ceptron.model.model import Model

KINDS = {".onnx": ONNX, ".c": C_SOURCE, ".txt": FORMULA}


def files_of(path: PathLike) -> list[tuple[PathLike, Kind]]:
    """Those that an export to `path` writes."""
    suffix = Path(path).suffix.lower()
    if suffix not in KINDS:
        raise CeptronError(
            f"The name {path} shows no export format. End it in .onnx, .c or .txt (a formula)."
        )
    header = [(Path(path).with_suffix(".h"), C_HEADER)] if suffix == ".c" else []
    return [(path, KINDS[suffix]), *header]


def export_model(model: Model, path: PathLike, unusual: bool | None = None) -> list[Notice]:
    files = files_of(path)
    suffix, graph = Path(path).suffix.lower(), PredictionGraph(model, needed_float(model))
    if suffix == ".txt" and model.schema.recordings:
        raise CeptronError("A formula cannot go through a recording. Export to .c or .onnx.")
    notices: list[Notice] = []
    if unusual is None:
        unusual = suffix != ".txt" and model.detector is not None
        unusual = unusual and (suffix != ".c" or _has_room_for_checks(graph, notices))
    check_flag("unusual", unusual)
    if unusual and suffix == ".txt":
        raise CeptronError("A formula cannot tell an unusual row. Export to .c or .onnx for that.")
    checks = UnusualGraph(model, graph.real) if unusual else None
    if suffix == ".onnx":
        try:
            from ceptron.export.onnx import onnx_bytes
        except ImportError as error:
            raise missing_extra("Exporting to ONNX", "onnx") from error

        contents = [onnx_bytes(graph, checks, notices)]
    elif suffix == ".c":
        parts = CParts(graph, checks, c_prefix(Path(path).stem))
        contents = [text.encode() for text in c_files(parts)]
        notices += _size_notices(parts)
    else:
        contents = [formula(graph).encode()]
    for (own, _), content in zip(files, contents, strict=True):
        with atomic_write(own) as file:
            file.write(content)
    return notices


def memory_of(source: PathLike) -> list[str]:
    """The flash and the RAM of an exported C file, as the comment at its top states them."""
    with open(source, encoding="utf-8") as file:
        comment = takewhile(lambda line: not line.startswith(" */"), file)
        return [line[3:].rstrip() for line in comment if line.startswith((" * Flash:", " * RAM:"))]


def _has_room_for_checks(graph: PredictionGraph, notices: list[Notice]) -> bool:
    """Unless they alone would take a distilled model past the size that it states."""
    cost = graph.model.record.distillation
    if cost is None or whole_bytes(CParts(graph)) > cost.bytes:
        return True
    if whole_bytes(CParts(graph, UnusualGraph(graph.model, graph.real))) <= cost.bytes:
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
        f"to {cost.bytes:,}. Either that size had room for the network alone, without the maths "
        "library and the check for unusual rows, or the model has since been trained further. "
        "Distill it again, with the bytes that the chip can spare."
    )
    return [Notice("larger", text)]


def c_parts(model: Model, real: Float, checked: bool) -> CParts:
    """To count its memory, with inputs of that type."""
    checks = UnusualGraph(model, real) if checked and model.detector else None
    return CParts(PredictionGraph(model, real), checks)
