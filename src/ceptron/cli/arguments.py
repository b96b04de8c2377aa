"""From the text of the setting flags to the estimator's arguments."""

import inspect
from collections.abc import Iterable
from contextlib import suppress

from ceptron.base.errors import CeptronError
from ceptron.cli.options import Flags
from ceptron.preprocessing.step import STEPS
from ceptron.training.arguments import Argument
from ceptron.training.plain_values import SOLVERS


def estimator_arguments(flags: Flags) -> dict[str, Argument]:
    stated = {name: value for name, value in flags.items() if value is not None}
    solver_options = _pairs("--solver-option", stated.pop("solver_option"))
    arguments = {name: _argument(name, value) for name, value in stated.items()}
    if solver_options:
        if arguments.get("solver") not in SOLVERS:
            raise CeptronError(f"--solver-option needs --solver to be one of {', '.join(SOLVERS)}.")
        arguments["solver"] = SOLVERS[arguments["solver"]]().set_params(**solver_options)
    return arguments


def literal(text: str) -> Argument:
    """A flag's text as a number, a truth value, None, a tuple of those, or else as itself."""
    if "," in text:
        return tuple(literal(part.strip() or "none") for part in text.split(","))
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text.lower())


def _argument(name: str, given: Argument) -> Argument:
    if not isinstance(given, str):
        return given
    if name == "class_weight" and "=" in given:
        return _pairs("--class-weight", given.split(","))
    value = literal(given)
    if name == "preprocessing":
        return list(map(_step, value)) if isinstance(value, tuple) else _step(value)
    return () if name == "hidden_layer_sizes" and value == 0 else value


def _step(text: Argument) -> Argument:
    """NAME:VALUE:VALUE is that step, with those values for its first settings."""
    name, *values = str(text).split(":")
    if not values or name not in STEPS:
        return text
    settings = list(inspect.signature(STEPS[name]).parameters)
    if len(values) > len(settings):
        form = ":".join([name, *map(str.upper, settings)])
        raise CeptronError(f"--preprocessing {text} has too many values. Its form is {form}.")
    return STEPS[name](*(literal(value or "none") for value in values))


def _pairs(flag: str, items: Iterable[str]) -> dict[str, Argument]:
    pairs = {}
    for item in items:
        name, equals, value = item.rpartition("=")
        if not equals:
            raise CeptronError(f"{flag} takes NAME=VALUE, not {item!r}.")
        pairs[name.strip()] = literal(value.strip())
    return pairs
