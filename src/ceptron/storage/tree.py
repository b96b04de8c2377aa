"""A model as a JSON tree beside named arrays, and back.

Reading builds only the types that `Model` declares.
"""

from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

ARRAY_TYPES = (np.float32, np.float64, np.int64)


class UnknownKindError(ValueError):
    """The tree holds something that this release does not know."""


def flatten(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The tree for `value`. Its arrays are moved into `arrays`."""
    if isinstance(value, np.ndarray):
        name = f"{len(arrays):05}"
        arrays[name] = np.array(
            value, order="C"
        )  # safetensors saves a strided array wrong, silently
        return {"array": name}
    if is_dataclass(value):
        return {"kind": type(value).__name__} | {
            f".{field.name}": flatten(getattr(value, field.name), arrays) for field in fields(value)
        }
    if isinstance(value, dict):
        return {key: flatten(item, arrays) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [flatten(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


_hints = cache(get_type_hints)


def rebuild(node: Any, expected: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The value of type `expected` that `node` describes.

    The annotations of the model are its file's grammar.
    """
    origin, arguments = get_origin(expected), get_args(expected)
    if expected is Any:
        return node
    if origin is UnionType or is_dataclass(expected):
        options = arguments or (expected,)
        if node is None and type(None) in options:
            return None
        if not is_dataclass(options[0]):
            return rebuild(node, options[0], arrays)
        kinds = {option.__name__: option for option in options}
        if node["kind"] not in kinds:
            raise UnknownKindError(node["kind"])
        kind = kinds[node["kind"]]
        given = {key[1:]: item for key, item in node.items() if key != "kind"}
        if unknown := set(given) - set(_hints(kind)):
            raise UnknownKindError(f"{kind.__name__}.{unknown.pop()}")
        return kind(
            **{name: rebuild(item, _hints(kind)[name], arrays) for name, item in given.items()}
        )
    if origin is tuple and isinstance(node, list):
        types = [arguments[0]] * len(node) if arguments[-1] is Ellipsis else arguments
        return tuple(rebuild(item, kind, arrays) for item, kind in zip(node, types, strict=True))
    if origin is list:
        return [rebuild(item, arguments[0], arrays) for item in node]
    if origin is dict:
        return {key: rebuild(item, arguments[1], arrays) for key, item in node.items()}
    if expected is np.ndarray and arrays[node["array"]].dtype in ARRAY_TYPES:
        return arrays[node["array"]]
    if type(node) is expected or (expected is float and type(node) is int):
        return node
    raise ValueError(f"a {type(node).__name__} stands where a {expected.__name__} belongs")
