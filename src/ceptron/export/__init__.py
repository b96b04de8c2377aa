"""A model in a form that needs no ceptron: from raw inputs, all the way to the prediction."""

from dataclasses import dataclass
from pathlib import Path

from ceptron.base.checks import check_flag
from ceptron.base.errors import CeptronError, Notice, missing_extra
from ceptron.base.files import PathLike, atomic_write
from ceptron.base.outputs import C_HEADER, C_SOURCE, FORMULA, ONNX, Kind
from ceptron.base.remedies import remedy
from ceptron.export.c.memory import Memory
from ceptron.export.c.parts import CParts
from ceptron.export.c.source import c_files, c_prefix
from ceptron.export.formula import MOST_WEIGHTS, formula, formula_weights
from ceptron.export.fronts import Front, front_of
from ceptron.export.graph import PredictionGraph, UnusualGraph
from ceptron.export.wording import meaning
from ceptron.model.model import Model

KINDS = {".onnx": ONNX, ".c": C_SOURCE, ".txt": FORMULA}


@dataclass(frozen=True)
class Export:
    """What an export wrote."""

    files: tuple[Path, ...]  # for C, the source and then its header
    takes: str  # a plural noun, such as "values"
    inputs: dict[str, str]  # the meaning of each, in their order
    checked: bool  # it has the check for unusual rows
    memory: Memory | None  # of C
    notices: tuple[Notice, ...]


def files_of(path: PathLike) -> list[tuple[PathLike, Kind]]:
    """List the files that an export to `path` writes, each with its kind."""
    suffix = Path(path).suffix.lower()
    if suffix not in KINDS:
        raise CeptronError(
            f"The name {path} shows no export format. End it in .onnx, .c or .txt (a formula).",
            code="export format",
        )
    header = [(Path(path).with_suffix(".h"), C_HEADER)] if suffix == ".c" else []
    return [(path, KINDS[suffix]), *header]


def has_formula(model: Model) -> bool:
    """Tell whether the model can be exported as a formula."""
    return front_of(model).has_formula and formula_weights(model) <= MOST_WEIGHTS


def write_export(model: Model, path: PathLike, unusual: bool | None = None) -> Export:
    """Write the model in the format of the path's suffix, in place of any of `files_of(path)`.

    By default it has the check for unusual rows wherever that is possible.
    """
    files = tuple(Path(own) for own, _ in files_of(path))
    if unusual is not None:
        check_flag("unusual", unusual)
    front, notices, memory = front_of(model), list[Notice](), None
    checked = model.detector is not None if unusual is None else bool(unusual)
    match files[0].suffix.lower():
        case ".onnx":
            contents = [_onnx(front, checked, notices)]
        case ".c":
            checked = checked and (bool(unusual) or _has_room_for_checks(front, notices))
            parts = front.c_parts(front.real, checked, c_prefix(files[0].stem))
            contents, memory = [text.encode() for text in c_files(parts)], parts.memory
            notices += _size_notices(parts)
        case _:
            contents, checked = [_formula(front, bool(unusual)).encode()], False
    for own, content in zip(files, contents, strict=True):
        with atomic_write(own) as file:
            file.write(content)
    inputs = {one.name: meaning(one, model.schema) for one in model.schema.raw.columns}
    return Export(files, front.takes, inputs, checked, memory, tuple(notices))


def _onnx(front: Front, checked: bool, notices: list[Notice]) -> bytes:
    try:
        from ceptron.export.onnx.file import OnnxFile
    except ImportError as error:
        raise missing_extra("Exporting to ONNX", "onnx") from error

    checks = UnusualGraph(front.model, front.real) if checked else None
    file = OnnxFile(PredictionGraph(front.model, front.real), checks)
    return file.to_bytes(front.onnx_cells(file, notices))


def _formula(front: Front, checked: bool) -> str:
    if checked or not front.has_formula:
        noun = front.model.kind.sample_noun
        what = f"tell an unusual {noun}" if front.has_formula else "keep past readings"
        raise CeptronError(f"A formula cannot {what}. Export to .c or .onnx.", code="no formula")
    return formula(PredictionGraph(front.model, front.real))


def _has_room_for_checks(front: Front, notices: list[Notice]) -> bool:
    """Tell whether the checks leave a distilled model within its size, if the rest is."""
    cost = front.model.record.distillation
    if cost is None:
        return True
    bare, whole = (front.c_parts(front.real, checked).memory.flash for checked in (False, True))
    if not bare <= cost.bytes < whole:
        return True
    text = f"The check for unusual rows is left out, since it does not fit in {cost.bytes:,} bytes."
    advice = remedy("Distill with more bytes, or add it on top with {unusual}.", unusual=True)
    notices.append(Notice("no room", text, advice, {"flash": whole, "limit": cost.bytes}))
    return False


def _size_notices(parts: CParts) -> list[Notice]:
    cost, flash = parts.model.record.distillation, parts.memory.flash
    if cost is None or flash <= cost.bytes:
        return []
    text = (
        f"The C takes up to {flash:,} bytes of flash, where the model was distilled "
        f"to {cost.bytes:,}. Either that size had room for the network alone, without the maths "
        "library and the check for unusual rows, or the model has since been trained further. "
        "Distill it again, with the bytes that the chip can spare."
    )
    return [Notice("larger", text, facts={"flash": flash, "limit": cost.bytes})]
