"""A JSON tree and named arrays in one safetensors file, with a checksum over all of it."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike

from ceptron.base import limits

KEY = "ceptron"
ARRAY_TYPES = (np.float32, np.float64, np.int64, np.uint32)
_UNSIGNED = "0" * 64
_MARK = b'{\\"sha256\\":\\"'  # how the entry begins, inside the header's own JSON

Tree: TypeAlias = Any  # a JSON value
Content = TypeVar("Content")


@dataclass(frozen=True)
class Container:
    format: int
    tree: Tree  # an array stands in it as its name
    arrays: dict[str, np.ndarray]

    @classmethod
    def of(cls, content: object, format: int) -> "Container":
        arrays: dict[str, np.ndarray] = {}

        def plain(value: np.ndarray | np.generic) -> object:
            if isinstance(value, np.generic):
                return value.item()
            name = f"{len(arrays):05}"
            arrays[name] = np.array(value, order="C")  # safetensors saves a strided array wrong
            return name

        return cls(format, msgspec.to_builtins(content, enc_hook=plain), arrays)

    def add(self, values: ArrayLike, dtype: type) -> str:
        """Add an array, and return the name by which the tree can refer to it."""
        name = f"new {len(self.arrays)}"
        self.arrays[name] = np.array(values, dtype, ndmin=1)
        return name

    def content(self, kind: type[Content]) -> Content:
        """Convert the tree to `kind`, and check it against that type's annotations."""

        def array(_: type, name: str) -> np.ndarray:
            if self.arrays[name].dtype not in ARRAY_TYPES:
                raise ValueError(f"an array of {self.arrays[name].dtype}")
            return self.arrays[name]

        return msgspec.convert(self.tree, kind, dec_hook=array)

    def to_bytes(self) -> bytes:
        entry = {"sha256": _UNSIGNED, "format": self.format, "content": self.tree}
        data = safetensors.numpy.save(self.arrays, {KEY: json.dumps(entry, separators=(",", ":"))})
        at = data.index(_MARK) + len(_MARK)
        return data[:at] + _checksum(data, at) + data[at + len(_UNSIGNED) :]

    @classmethod
    def from_bytes(cls, data: bytes) -> "Container":
        size, at = int.from_bytes(data[:8], "little"), data.index(_MARK) + len(_MARK)
        if data[at : at + len(_UNSIGNED)] != _checksum(data, at):
            raise ValueError("it was truncated or altered, so its checksum does not match")
        limits.enforce(size, limits.HEADER_BYTES, "bytes of header", "")
        entry = json.loads(json.loads(data[8 : 8 + size])["__metadata__"][KEY])
        return cls(entry["format"], entry["content"], safetensors.numpy.load(data))


def is_container(start: bytes) -> bool:
    return start[8:9] == b"{" and _MARK in start[:100]


def _checksum(data: bytes, at: int) -> bytes:
    """Compute the SHA-256 of the whole file, with zeros in the place of the checksum itself."""
    digest = hashlib.sha256(data[:at] + _UNSIGNED.encode())
    digest.update(memoryview(data)[at + len(_UNSIGNED) :])
    return digest.hexdigest().encode()
