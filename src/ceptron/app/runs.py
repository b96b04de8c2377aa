"""One training, one distillation, or one model that was opened."""

import math
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from ceptron.app.controls import Choices
from ceptron.app.jobs import Job
from ceptron.model.model import Model
from ceptron.model.record import Score
from ceptron.storage.file import load_model

RECORD, MODEL, REPORT = "run.json", "model.ceptron", "report.html"

State = Literal["training", "finished", "failed", "stopped"]


@dataclass(frozen=True)
class Plan:
    name: str  # of the data, or of the model's file
    upload: int | None = None
    choices: Choices = field(default_factory=dict)
    command: str = ""
    python: str = ""
    teacher: int | None = None  # the run of which this is a smaller copy
    started: datetime = field(default_factory=datetime.now)


@dataclass(frozen=True)
class Run:
    folder: Path
    plan: Plan
    state: State
    result: dict[str, Any]  # as `train --json` prints it; empty unless it has finished

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def job(self) -> Job:
        return Job(self.folder)

    @property
    def stem(self) -> str:
        """For the names of downloads."""
        name = "".join(letter for letter in self.plan.name.lstrip(".") if letter.isprintable())
        return f"{name.partition('.')[0][:60]}-{self.number}"

    @property
    def has_report(self) -> bool:
        return "report" in self.result

    @property
    def model(self) -> Model:
        return _loaded(self.folder / MODEL, self.plan.started)

    @property
    def score(self) -> Score | None:
        printed = self.result.get("score")
        return _as_score(printed) if printed else None


@lru_cache(maxsize=4)
def _loaded(path: Path, started: datetime) -> Model:
    """Its time is part of the key, in case the whole work folder is made anew."""
    return load_model(path)


def _as_score(printed: dict[str, Any]) -> Score:
    known = {one.name: printed[one.name] for one in fields(Score) if one.name in printed}
    for name in ("value", "low", "high", "guess"):  # JSON has no NaN
        known[name] = math.nan if known[name] is None else known[name]
    known["targets"] = {name: _as_score(own) for name, own in known.get("targets", {}).items()}
    return Score(**known)
