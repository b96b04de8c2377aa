"""Remedies in the command's words: as flags."""

from typing import Any

import click

from ceptron.base.remedies import as_keyword

PARAMETERS = {"groups": "group", "times": "time", "sample_weight": "weight", "target": "targets"}


def as_flag(main: click.Group, name: str, values: tuple[Any, ...] | None) -> str:
    """Word a setting as the flag of a command, such as `--dates dmy or --dates mdy`."""
    options = {one.name: one for command in main.commands.values() for one in command.params}
    option = options.get(PARAMETERS.get(name, name))
    if not isinstance(option, click.Option):  # such as a solver's own setting
        return as_keyword(name, values)
    return " or ".join(_typed(option, value) for value in values or [True])


def _typed(option: click.Option, value: object) -> str:
    if isinstance(value, bool):
        return (option.opts if value else option.secondary_opts)[0]
    parts = value if isinstance(value, list) else [value]
    return f"{option.opts[0]} {','.join('none' if one is None else str(one) for one in parts)}"
