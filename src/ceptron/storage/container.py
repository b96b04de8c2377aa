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
ARRAY_TYPES = ("float32", "float64", "int64", "uint32")
NARROWER = {"f": (np.float16, np.float32), "i": (np.int16, np.int32)}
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
        names: dict[object, str] = {}

        def plain(value: np.ndarray | np.generic) -> object:
            if isinstance(value, np.generic):
                return value.item()
            narrow = _narrowest(value)
            key = narrow.dtype, narrow.shape, hashlib.sha256(narrow.tobytes()).digest()
            name = names.setdefault(key, str(len(names)))  # equal arrays are saved once
            arrays[name] = np.array(narrow, order="C")  # safetensors saves a strided array wrong
            return name if narrow is value else f"{name}:{value.dtype}"

        return cls(format, msgspec.to_builtins(content, enc_hook=plain), arrays)

    def add(self, values: ArrayLike, dtype: type) -> str:
        """Add an array, and return the name by which the tree can refer to it."""
        name = f"new {len(self.arrays)}"
        self.arrays[name] = np.array(values, dtype, ndmin=1)
        return name

    def content(self, kind: type[Content]) -> Content:
        """Convert the tree to `kind`, and check it against that type's annotations."""

        def array(kind: type, entry: str) -> np.ndarray:
            name, _, dtype = entry.partition(":")
            if (dtype := dtype or self.arrays[name].dtype.name) not in ARRAY_TYPES:
                raise ValueError(f"an array of {dtype}")
            return self.arrays[name].astype(dtype)  # a copy, since users may edit the weights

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


def _narrowest(values: np.ndarray) -> np.ndarray:
    """Convert to the least type that holds every value exactly."""
    with np.errstate(over="ignore"):
        for narrow in map(values.astype, NARROWER.get(values.dtype.kind, ())):
            if narrow.itemsize < values.itemsize and np.array_equal(narrow, values, equal_nan=True):
                return narrow
    return values


def is_container(start: bytes) -> bool:
    return start[8:9] == b"{" and _MARK in start[:100]


def _checksum(data: bytes, at: int) -> bytes:
    """Compute the SHA-256 of the whole file, with zeros in the place of the checksum itself."""
    digest = hashlib.sha256(data[:at] + _UNSIGNED.encode())
    digest.update(memoryview(data)[at + len(_UNSIGNED) :])
    return digest.hexdigest().encode()
