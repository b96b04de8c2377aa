"""Settings as the JSON values that a model records, and back."""

from collections.abc import Mapping

import numpy as np

from ceptron import solvers
from ceptron.base.errors import CeptronError
from ceptron.model.record import Plain
from ceptron.preprocessing.step import STEPS, Step
from ceptron.solvers.base import Solver

SOLVERS: dict[str, type[Solver]] = {
    kind._name: kind for kind in (getattr(solvers, name) for name in solvers.__all__)
}


def to_plain(value: object) -> Plain:
    """Turn a setting into a JSON value. Callables and random generators become None."""
    if isinstance(value, Solver | Step):
        settings = {name: to_plain(item) for name, item in value.get_params().items()}
        return {"object": type(value).__name__, "settings": settings}
    if isinstance(value, Mapping):
        return {"pairs": [[to_plain(key), to_plain(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple | range | np.ndarray):
        return [to_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return value if isinstance(value, str | int | float) else None


def from_plain(value: Plain) -> Plain:
    """Turn a JSON value back into a setting."""
    if isinstance(value, list):
        return tuple(map(from_plain, value))
    if not isinstance(value, dict):
        return value
    if "pairs" in value:
        return {key: from_plain(item) for key, item in value["pairs"]}
    for kind in (*SOLVERS.values(), *STEPS.values()):
        if kind.__name__ == value["object"]:
            return kind(**all_from_plain(value["settings"]))
    raise CeptronError(
        f"This model was saved by a newer ceptron, with {value['object']}. Upgrade ceptron to "
        "open it."
    )


def all_from_plain(values: Mapping[str, Plain]) -> dict[str, Plain]:
    """Turn each of these JSON values back into a setting."""
    return {name: from_plain(value) for name, value in values.items()}
