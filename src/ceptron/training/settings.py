"""The estimators' arguments, checked and frozen."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from ceptron import solvers
from ceptron.base import limits
from ceptron.base.checks import check_choice, check_flag, check_real, check_whole, refuse
from ceptron.base.errors import CeptronError
from ceptron.base.units import HIDDEN_ACTIVATIONS, LOSSES, OUTPUT_ACTIVATIONS
from ceptron.hints import Hint
from ceptron.parallel.threads import thread_budget
from ceptron.preprocessing.columns import METHODS
from ceptron.preprocessing.whiten import Whiten
from ceptron.solvers.base import Solver

OBJECTS: dict[str, Any] = {name: getattr(solvers, name) for name in solvers.__all__} | {
    "Whiten": Whiten
}
SOLVERS: dict[str, type[Solver]] = {
    kind._name: kind for kind in OBJECTS.values() if kind is not Whiten
}
UNBOUNDED = (-np.inf, np.inf)


@dataclass(frozen=True)
class Settings:
    """None stands for a setting that the user left alone, except in `preprocessing`."""

    given: dict[str, Any]  # the arguments, in a form that the model file can hold
    seed: int
    solver: Solver | None = None
    preprocessing: Any = "auto"
    hidden_layer_sizes: Any = None
    activation: Any = None
    output_activation: Any = None
    loss: Any = None
    alpha: Any = None
    batch_size: Any = None
    learning_rate_init: Any = None
    max_iter: Any = None
    tol: Any = None
    early_stopping: Any = None
    validation_fraction: Any = None
    n_iter_no_change: Any = None
    dropout: Any = None
    class_weight: Any = None
    calibration: Any = None
    n_jobs: Any = None
    time_limit: Any = None
    n_members: Any = None
    n_init: Any = None
    bounds: Any = None
    hints: Any = None

    def with_defaults(self, defaults: Mapping[str, Any]) -> "Settings":
        return replace(
            self, **{name: value for name, value in defaults.items() if getattr(self, name) is None}
        )

    def chosen(self) -> dict[str, Any]:
        """The settings in force, as the model records them."""
        values = {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if field.name not in _UNRECORDED
        }
        return {name: to_plain(value) for name, value in values.items() if value is not None}


_UNRECORDED = ("given", "hints", "n_jobs")  # the model is the same for any n_jobs


def make_settings(arguments: Mapping[str, Any]) -> Settings:
    given = {
        name: None if name == "hints" else to_plain(value) for name, value in arguments.items()
    }
    values = {
        name: value
        for name, value in arguments.items()
        if not (isinstance(value, str) and value == "auto")
        and (value is not None or name == "preprocessing")
    }
    check_flag("warm_start", values.pop("warm_start", False))
    if not isinstance(verbose := values.pop("verbose", 0), bool):
        check_whole("verbose", verbose, least=0)
    seed = _seed(values.pop("random_state", None))
    for name, value in values.items():
        values[name] = _normalise(name, value)
    return Settings(given, seed, **values)


def _seed(random_state: Any) -> int:
    if random_state is None:
        return secrets.randbits(31)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    check_whole("random_state", random_state, least=0, most=2**32 - 1)
    return int(random_state)


def _normalise(name: str, value: Any) -> Any:
    match name:
        case "hidden_layer_sizes":
            sizes = tuple(value) if np.iterable(value) and not isinstance(value, str) else (value,)
            if any(
                isinstance(size, bool) or not isinstance(size, Integral) or int(size) < 1
                for size in sizes
            ):
                refuse(name, value, "whole numbers of at least 1, such as 32 or (64, 32)")
            limits.enforce(len(sizes), limits.LAYERS, "layers", "Use fewer.")
            return tuple(map(int, sizes))
        case "activation":
            for one in value if isinstance(value, list | tuple) else [value]:
                check_choice(name, one, HIDDEN_ACTIVATIONS)
        case "output_activation":
            check_choice(name, value, OUTPUT_ACTIVATIONS)
        case "loss":
            check_choice(name, value, LOSSES)
        case "solver":
            if not isinstance(value, Solver):
                check_choice(name, value, ["auto", *SOLVERS])
                return SOLVERS[value]()
            value._check()
        case "preprocessing" if isinstance(value, Whiten):
            value._check()
        case "preprocessing" if value is not None:
            check_choice(name, value, ["auto", *METHODS])
        case "alpha" | "tol":
            check_real(name, value)
        case "learning_rate_init" | "time_limit":
            check_real(name, value, zero=False)
        case "dropout" | "validation_fraction":
            check_real(name, value, below=1, zero=name == "dropout")
        case "batch_size" if isinstance(value, str):
            check_choice(name, value, ["auto", "full"])
        case "hints":
            if not isinstance(value, list | tuple) or not all(
                isinstance(hint, Hint) for hint in value
            ):
                refuse(name, value, "a list of objects from ceptron.hints")
            for hint in value:
                hint._check()
            return tuple(value)
        case "batch_size" | "max_iter" | "n_iter_no_change" | "n_members" | "n_init":
            check_whole(name, value)
        case "early_stopping" | "calibration":
            check_flag(name, value)
        case "n_jobs":
            thread_budget(value)
        case "class_weight":
            if isinstance(value, Mapping):
                for weight in value.values():
                    check_real("Each class_weight", weight)
            elif not isinstance(value, str) or value != "balanced":
                refuse(name, value, "'balanced' or a dictionary from labels to weights")
        case "bounds":
            return _bounds(value)
    return value.item() if isinstance(value, np.generic) else value


def _bounds(value: Any) -> tuple[float, float] | None:
    ends = list(value) if np.iterable(value) else []
    pair = [
        open_end if end is None else end for end, open_end in zip(ends, UNBOUNDED, strict=False)
    ]
    if len(ends) != 2 or not all(isinstance(end, Real) for end in pair) or not pair[0] < pair[1]:
        refuse("bounds", value, "(low, high) with low below high, and None for an open end")
    return None if tuple(pair) == UNBOUNDED else (float(pair[0]), float(pair[1]))


def layer_activations(settings: Settings) -> tuple[str, ...]:
    layers, activation = len(settings.hidden_layer_sizes), settings.activation
    if isinstance(activation, str):
        return (activation,) * layers
    if len(activation) != layers:
        raise CeptronError(
            f"activation names {len(activation)} layers, but hidden_layer_sizes has {layers}."
        )
    return tuple(activation)


def to_plain(value: Any) -> Any:
    """A setting as JSON. Callables and generators are not saved."""
    if isinstance(value, Solver | Whiten):
        return {
            "object": type(value).__name__,
            "settings": {k: to_plain(v) for k, v in value.get_params().items()},
        }
    if isinstance(value, Mapping):
        return {"pairs": [[to_plain(key), to_plain(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple | range | np.ndarray):
        return [to_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else None


def from_plain(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(from_plain, value))
    if not isinstance(value, dict):
        return value
    if "pairs" in value:
        return {key: from_plain(item) for key, item in value["pairs"]}
    return OBJECTS[value["object"]](
        **{name: from_plain(item) for name, item in value["settings"].items()}
    )
