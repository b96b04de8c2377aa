"""What repeats a command's result: the command itself, and checksums of the files that it read."""

import hashlib
import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from ceptron.io.folder import files_in
from ceptron.io.options import Log, ReadOptions
from ceptron.model.model import Model

# These change where the work is done or where its result goes, and not the result.
INCIDENTAL = {
    "out",
    "report",
    "overwrite",
    "checkpoint",
    "scheduler",
    "n_jobs",
    "as_json",
    "random_state",
}
PATHS = {"model_file", "join", "new", "old"}
MOST_NAMED = 5  # files


def with_command(model: Model, seed: int | None = None) -> Model:
    """Its last origin is the command that is running. Folders above a file are not recorded."""
    context = click.get_current_context()
    words = ["ceptron", str(context.info_name), *_arguments(context)]
    words += [] if seed is None else ["--seed", str(seed)]
    *earlier, last = model.record.origins
    last = replace(last, command=shlex.join([*words, "--out", "MODEL"]), checksums=checksums())
    return model.with_record(origins=(*earlier, last))


def checksums() -> dict[str, str]:
    """Of the measurements that the running command was given. A pipe cannot be read again."""
    given = click.get_current_context().params
    others = ([given[name]] for name in ("join", "new", "old") if given.get(name))
    return {
        " ".join(_names(paths)): _checksum(paths, given.get("join"))
        for paths in filter(None, [given.get("files"), *others])
        if all(os.path.isfile(path) or os.path.isdir(path) for path in paths)
    }


def _arguments(context: click.Context) -> Iterator[str]:
    for parameter in context.command.params:
        name, value = parameter.name, context.params[str(parameter.name)]
        stated = context.get_parameter_source(str(name)) != click.core.ParameterSource.DEFAULT
        if name in INCIDENTAL or not stated:
            continue
        if name in PATHS:
            [value] = _names([value])
        if isinstance(parameter, click.Argument):
            yield from _names(value) if name == "files" else [value]
        elif isinstance(value, bool):
            yield (parameter.opts if value else parameter.secondary_opts)[0]
        else:
            for one in value if parameter.multiple else [value]:
                yield from (parameter.opts[0], str(one))


def _names(paths: Sequence[str]) -> list[str]:
    if len(paths) > MOST_NAMED:
        return ["FILES"]
    return [os.path.basename(os.path.abspath(path)) for path in paths]


def _checksum(paths: Sequence[str], join: str | None) -> str:
    """A file's SHA-256; or for several, that of their checksums, sorted, one on each line."""
    if len(paths) == 1 and os.path.isfile(paths[0]):
        return _sha256(Path(paths[0]))
    log = Log(ReadOptions(join=join))
    digests = sorted(_sha256(file) for path in paths for file in files_in(Path(path), log))
    return hashlib.sha256("".join(f"{one}\n" for one in digests).encode()).hexdigest()


def _sha256(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
