"""Saving and loading. A model file is a safetensors file whose one metadata entry describes the
model in JSON.
"""

import hashlib
import json
import os
from typing import Any

import numpy as np
import safetensors.numpy

from ceptron.base import limits
from ceptron.base.errors import CeptronError
from ceptron.base.files import PathLike, atomic_write, read_bytes
from ceptron.model.model import Model
from ceptron.model.network import FUNCTIONS
from ceptron.storage.tree import UnknownKindError, flatten, rebuild

FORMAT = 1
KEY = "ceptron"
_UNSIGNED = "0" * 64
_MARK = b'{\\"sha256\\":\\"'  # how the entry begins, inside the header's own JSON


def _checksum(data: bytes, at: int) -> bytes:
    """SHA-256 of every byte of the file, with zeros in the place of the checksum itself."""
    digest = hashlib.sha256(data[:at] + _UNSIGNED.encode())
    digest.update(memoryview(data)[at + len(_UNSIGNED) :])
    return digest.hexdigest().encode()


def pack(content: Any, version: int = FORMAT) -> bytes:
    arrays: dict[str, np.ndarray] = {}
    entry = {"sha256": _UNSIGNED, "format": version, "content": flatten(content, arrays)}
    data = safetensors.numpy.save(arrays, {KEY: json.dumps(entry, separators=(",", ":"))})
    at = data.index(_MARK) + len(_MARK)
    return data[:at] + _checksum(data, at) + data[at + len(_UNSIGNED) :]


def _rehearsed(model: Model) -> Model:
    """Passes a row of zeros and a blank one through the model, to find now any parts that do not
    fit.
    """
    target, cells = model.target, np.outer([0, np.nan], np.ones(len(model.schema.columns)))
    with np.errstate(all="ignore"):
        scores: Any = sum(
            m.weight * m.network.forward(model.encoders[m.encoder](cells)) for m in model.members
        )
        if model.calibration:
            scores = scores * model.calibration.scale + model.calibration.shift
        estimated = target.decode(FUNCTIONS[target.activation](scores))
    labels = target.labels
    if estimated.shape != (
        2,
        len(labels.class_array if labels.task == "classes" else labels.names),
    ):
        raise ValueError("the outputs do not fit the labels")
    if not all(np.isfinite(member.network.flat()).all() for member in model.members):
        raise ValueError("some weights are not finite")
    if model.reference and {
        model.reference.quantiles.shape[1:],
        model.reference.blank_share.shape,
    } != {cells.shape[1:]}:
        raise ValueError("the summary does not fit the columns")
    return model


def unpack(data: bytes, name: PathLike, kind: Any = Model) -> Any:
    if not is_model(data):
        raise CeptronError(
            f"{name} is not a ceptron model file, or its start is damaged. Name a saved model."
        )
    damaged = f"{name} is damaged: {{}}. Restore it from a copy, or train the model again."
    size, at = int.from_bytes(data[:8], "little"), data.index(_MARK) + len(_MARK)
    if data[at : at + len(_UNSIGNED)] != _checksum(data, at):
        raise CeptronError(
            damaged.replace("{}", "it was truncated or altered, so its checksum does not match")
        )
    limits.enforce(
        size, limits.HEADER_BYTES, f"bytes of header in {name}", "Train the model again."
    )
    try:
        entry = json.loads(json.loads(data[8 : 8 + size])["__metadata__"][KEY])
        if entry["format"] > FORMAT:
            raise UnknownKindError(f"format {entry['format']}")
        content = rebuild(entry["content"], kind, safetensors.numpy.load(data))
        return _rehearsed(content) if kind is Model else content
    except UnknownKindError as error:
        raise CeptronError(
            f"{name} was saved by a newer ceptron ({error}). Upgrade ceptron to open it."
        ) from None
    except (
        Exception
    ) as error:  # the checksum was right, so another program wrote this; anything may be wrong
        raise CeptronError(
            damaged.replace("{}", f"its contents are not a valid model ({error})")
        ) from error


def is_model(start: bytes) -> bool:
    return start[8:9] == b"{" and _MARK in start[:100]


def names_model(path: PathLike) -> bool:
    """Whether `path` is meant as a model file, whole or not."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return os.fspath(path).endswith(".ceptron") or is_model(file.read(100))


def save_model(model: Model, path: PathLike) -> None:
    data = pack(model)
    with atomic_write(path) as file:
        file.write(data)


def load_model(path: PathLike) -> Model:
    start = read_bytes(path, 100)  # a large file of another kind is refused without reading it
    return unpack(read_bytes(path) if is_model(start) else start, path)
