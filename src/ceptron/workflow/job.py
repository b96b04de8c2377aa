"""What every function of the workflow does with its arguments and its notices."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from ceptron.base.caching import cached_property
from ceptron.base.checks import refuse
from ceptron.base.errors import Notice, warn
from ceptron.base.files import PathLike
from ceptron.base.outputs import Kind, check_outputs
from ceptron.base.remedies import Remedy, worded
from ceptron.io.options import ReadOptions
from ceptron.io.read import in_memory, name_of
from ceptron.model.model import Model
from ceptron.storage.file import load_model
from ceptron.workflow.settings import READING, Group, as_own_keyword, own_name, read_settings

Data: TypeAlias = Any  # a path, a list of paths, or a table of polars, pandas or Arrow
Fitted: TypeAlias = Any  # a path, a fitted estimator, or a result that has one

POSITIONAL = ("model", "data")  # the files that have no flag

# It decorates each public function, so that advice names that function's keywords.
with_own_keywords = worded(as_own_keyword)


class Job:
    """One call: the files that it reads, the settings that it states, and its notices so far."""

    def __init__(self, name: str, accepted: Group, given: Mapping[str, Any], **files: Any) -> None:
        self.name, self.settings = name, read_settings(name, accepted, given)
        files["join"] = self.settings.pop("join", None)
        self.files = {at: one for at, one in files.items() if one is not None or at in POSITIONAL}
        for role, file in self.files.items():
            if role != "model" and not (paths_of(file) or in_memory(file)):
                refuse(role, type(file).__name__, "a path, a list of paths, or a table")
        self._told: dict[Notice, None] = {}

    @cached_property
    def model(self) -> Model:
        given = self.files["model"]
        if paths_of(given):
            return load_model(given)
        model = getattr(given, "_model", given)
        if not isinstance(model, Model):
            refuse("model", type(given).__name__, "the path of a model, or a fitted estimator")
        return model

    @cached_property
    def options(self) -> ReadOptions:
        return ReadOptions(**self.stated(READING), join=self.files.get("join"))

    @property
    def source(self) -> str:
        """The name of the data, for a message."""
        return name_of(self.files["data"])

    @property
    def notices(self) -> tuple[Notice, ...]:
        return tuple(self._told)

    def stated(self, group: Group) -> dict[str, Any]:
        """Return the stated settings of one group."""
        return {name: value for name, value in self.settings.items() if name in group}

    def will_write(self, *outputs: tuple[PathLike | None, Kind], spare: Any = None) -> None:
        """Refuse, before any work, an output that would replace an input, `spare` or a stranger."""
        inputs = [path for file in (*self.files.values(), spare) for path in paths_of(file)]
        check_outputs(outputs, inputs, self.settings.get("overwrite", False))

    def tell(self, *notices: Notice, again: bool = True) -> None:
        """Keep each new notice, and warn of it. Unless `again`, one of each kind is enough."""
        for notice in map(_in_own_names, notices):
            if notice not in self._told and (again or _kind(notice) not in map(_kind, self._told)):
                self._told[notice] = None
                warn([notice])


def paths_of(file: Any) -> Sequence[PathLike]:
    """Return the paths that an argument names, which are none for something in memory."""
    paths = file if isinstance(file, list | tuple) else [file]
    return paths if all(isinstance(one, str | os.PathLike) for one in paths) else []


def _kind(notice: Notice) -> tuple[str, object]:
    return notice.code, notice.facts.get("matter", notice.facts.get("column"))


def _in_own_names(notice: Notice) -> Notice:
    """Rename the settings of its remedy, since a result's notices are read after the call."""
    if notice.remedy is None:
        return notice
    advice, names = notice.remedy.advice, notice.remedy.settings
    for name in names:
        advice = advice.replace(f"{{{name}}}", f"{{{own_name(name)}}}")
    advised = {own_name(name): own for name, own in notice.remedy.values.items()}
    return replace(notice, remedy=Remedy(advice, advised))
