"""Which of a table's columns are its targets, inputs, groups, times and weights."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ceptron.base.checks import check_choice
from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.base.remedies import Remedy, remedy
from ceptron.data.axis import find_axis
from ceptron.data.categories import mostly_rare, unused_notice
from ceptron.data.columns import ELAPSED, describe, to_cells
from ceptron.data.dataset import RawRows
from ceptron.data.sources import from_series
from ceptron.data.text import Text
from ceptron.io.layout import REMARKS
from ceptron.io.names import find_column
from ceptron.io.options import Log
from ceptron.io.read import Reading, name_of
from ceptron.workflow.job import Job
from ceptron.workflow.settings import ROLES

MOST_CLASS_NUMBERS = 20  # more distinct whole numbers than this are taken for a quantity
LEAST_FILLED = 0.7  # of their range, by codes: 1, 2, 3, 5, 6, 7 are, and 0, 2, 4, 6 are not
NO_ANSWER = (-9999, -999, -99, 99, 999, 9999)  # codes that stand apart from the others
COUNTER_NAME = re.compile(r"(?i)(^|[\W_])(id|index|row|no|nr|number)\W*$|^unnamed")
MOST_ADVISED = 3  # columns that a remedy spells out, so that it stays a sentence
FIND_A_TARGET = remedy(
    "Name the target with {target}, take it from a second file with {join}, or put the files of "
    "each class in a sub-folder.",
    target=...,
    join=...,
)


@dataclass(frozen=True)
class Roles:
    """What each column was taken for. Any other was left out.

    Attributes
    ----------
    inputs, targets : list of str
    task : {"classification", "regression"}
    weight, group, time : str or None
    """

    inputs: list[str]
    targets: list[str]
    task: str
    weight: str | None
    group: str | None
    time: str | None


@dataclass(frozen=True)
class StatedRoles:
    """The roles that the user gave, under the names of their settings."""

    target: Sequence[str] = ()
    task: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None

    @classmethod
    def of(cls, job: Job) -> "StatedRoles":
        stated = cls(**job.stated(ROLES))
        if stated.task is not None:
            check_choice("task", stated.task, ROLES["task"].choices)
        return stated

    def resolved(self, columns: list[str], keys: Sequence[str] = ()) -> "StatedRoles":
        """Spell the columns as the file does. The default target is the last that is no key."""

        def one(role: str) -> str | None:
            return getattr(self, role) and find_column(columns, getattr(self, role), role)

        def several(role: str) -> list[str]:
            found = (find_column(columns, name, role) for name in getattr(self, role))
            return list(dict.fromkeys(found))

        lists = several("target"), self.task, several("ignore"), several("keep")
        found = StatedRoles(*lists, one("weight"), one("group"), one("time"))
        for name in filter(found.sets_aside, found.target):
            raise CeptronError(
                f"The target {name!r} cannot also be ignored, or be the group, time or weight.",
                code="two roles",
                column=name,
            )
        last = [name for name in columns if not found.sets_aside(name) and name not in keys][-1:]
        return replace(found, target=found.target or last)

    @property
    def keys(self) -> list[str]:
        """The group, which is compared as it is spelled, unless it must be a number too."""
        return [self.group] if self.group and self.group not in (self.time, self.weight) else []

    def sets_aside(self, name: str) -> bool:
        return name in (*self.ignore, self.weight, self.group, self.time)

    def free(self, columns: list[str]) -> list[str]:
        """Return the columns that have no role yet, and so may be inputs."""
        return [name for name in columns if name not in self.target and not self.sets_aside(name)]

    def settled(self, inputs: list[str], task: str) -> Roles:
        return Roles(inputs, list(self.target), task, self.weight, self.group, self.time)


def rows_by_role(frame: pl.DataFrame, roles: Roles) -> RawRows:
    """Split a table into the arguments of `fit`."""
    per_row = (roles.weight, roles.group, roles.time)
    columns = (None if name is None else frame[name] for name in per_row)
    return RawRows(frame[roles.inputs], target_columns(frame, roles.targets), *columns)


def target_columns(frame: pl.DataFrame, names: Sequence[str]) -> pl.Series | pl.DataFrame:
    return frame[names[0]] if len(names) == 1 else frame[list(names)]


def assign_roles(job: Job, reading: Reading, total_rows: int = 0) -> Roles:
    """Give each column of a table its role. `total_rows` is given if the table is a sample."""
    frame, log, stated = reading.frame, reading.log, StatedRoles.of(job)
    for notice in log.notices:
        if notice.code == "spectra in columns":
            raise CeptronError(notice)
    last = frame.to_series(-1)
    if not stated.target and REMARKS.fullmatch(last.name) and not last.count():
        stated = replace(stated, ignore=[*stated.ignore, last.name])  # as instruments write it
    named, axis = stated.resolved(frame.columns), find_axis(frame.columns)
    channel = frame.columns[axis.columns[-1]] if axis and axis.measured else None
    if not stated.target and channel in named.target:
        cause = f"There is no target: the last column, {channel!r}, is a channel of the spectrum."
        raise CeptronError(cause, FIND_A_TARGET, "no target", column=channel)
    if not (free := named.free(frame.columns)):
        raise CeptronError(
            "No column is left to predict from. The table needs a target and at least one more "
            "column.",
            code="no inputs",
        )
    inputs = _inputs(job, reading, free, named.keep, total_rows)
    return named.settled(inputs, settle_task(job, frame[list(named.target)], log))


def _inputs(
    job: Job, reading: Reading, inputs: list[str], kept: Sequence[str], total_rows: int
) -> list[str]:
    """Leave out the columns that cannot help to predict a new sample, and say which."""
    frame, log = reading.frame, reading.log
    counters = [
        name
        for name in inputs
        if name not in kept
        and (name in log.identifiers or numbers_the_rows(frame[name], total_rows))
    ]
    if 0 < len(counters) < len(inputs):
        usable = [name for name in counters if not _is_mostly_rare(frame[name])]
        job.tell(left_out("row numbers", counters, "only numbers or names the rows", _keep(usable)))
        inputs = [name for name in inputs if name not in counters]
    # Training would not use them either, but the exports and the app would still ask for them.
    rare = [name for name in inputs if _is_mostly_rare(frame[name])]
    if 0 < len(rare) < len(inputs):
        job.tell(unused_notice(rare, frame.height))
        inputs = [name for name in inputs if name not in rare]
    if analytes := [name for name in inputs if name in log.analytes and name not in kept]:
        reason = "a new sample would need from the laboratory"
        job.tell(left_out("analytes", analytes, reason, _keep(analytes)))
        inputs = [name for name in inputs if name not in analytes]
    if joined := [name for name in inputs if name in log.joined]:
        text = f"{listing(joined)} of {name_of(job.files['join'])} will be needed to predict too."
        advice = remedy("{ignore} leaves a column out.", ignore=...)
        job.tell(Notice("joined inputs", text, advice, {"columns": joined}))
    return inputs


def left_out(code: str, columns: list[str], reason: str, advice: Remedy | None) -> Notice:
    text = f"Left out {listing(columns)}, which {reason}."
    return Notice(code, text, advice, {"columns": columns})


def _keep(columns: list[str]) -> Remedy | None:
    advised = columns if len(columns) <= MOST_ADVISED else ...
    return remedy("{keep} uses it anyway.", keep=advised) if columns else None


def numbers_the_rows(column: pl.Series, total_rows: int = 0) -> bool:
    """Detect consecutive whole numbers, distinct ones named like "id", or all different words."""
    textual = column.dtype == pl.String
    if column.len() < 10 or column.has_nulls() or not (textual or column.dtype.is_integer()):
        return False
    if column.slice(0, 1000).n_unique() < min(1000, len(column)) or column.n_unique() < len(column):
        return False
    if textual:  # not numbers or dates with a faulty cell, which deserve their error
        return describe(column.name, column, []).kind == "category"
    span, rows = int(np.ptp(column.to_numpy())) + 1, max(total_rows, column.len())
    ends_missed = 20 * (rows - column.len()) / column.len()  # a sample may lack the first and last
    return bool(COUNTER_NAME.search(column.name)) or rows - ends_missed <= span <= rows


def _is_mostly_rare(column: pl.Series) -> bool:
    text = from_series(column)
    if not isinstance(text, Text) or not mostly_rare(text.counts, len(column)):
        return False
    return describe(column.name, text, []).kind == "category"


def settle_task(job: Job, targets: pl.DataFrame, log: Log) -> str:
    """Decide between classification and regression, and say what was taken for granted."""
    names = targets.columns
    if not job.settings.get("target"):
        text = f"The target is the last column, {names[0]!r}."
        advice = remedy("{target} chooses another.", target=...)
        job.tell(Notice("default target", text, advice, {"column": names[0]}))
    job.tell(*(log.blanked[name] for name in names if name in log.blanked))
    return job.settings.get("task") or _guessed_task(job, targets)


def _guessed_task(job: Job, frame: pl.DataFrame) -> str:
    columns = [describe(one.name, one, []) for one in frame]
    if all(column.date_order in ELAPSED for column in columns):
        return "regression"
    if any(column.kind != "number" for column in columns):
        return "classification"
    values = pl.concat(
        [pl.Series(to_cells(column, frame[column.name], [])).cast(pl.Float64) for column in columns]
    )
    distinct = values.fill_nan(None).drop_nulls().unique()
    if distinct.is_in([0.0, 1.0]).all():
        return "classification"
    few = distinct.len() <= min(MOST_CLASS_NUMBERS, max(2, frame.height // 4))
    if frame.width > 1 or not few or not (distinct == distinct.round()).all():
        return "regression"
    codes = [value for value in distinct.sort() if value not in NO_ANSWER]
    gaps = len(codes) > 2 and len(codes) < LEAST_FILLED * (codes[-1] - codes[0] + 1)
    task, other = ("regression", "classification") if gaps else ("classification", "regression")
    nouns = {name: label.lower() for name, label in ROLES["task"].choices.items()}
    text = (
        f"{columns[0].name!r} holds {distinct.len()} whole numbers"
        f"{' with gaps between them' * gaps}, read as {nouns[task]}."
    )
    advice = remedy(f"{{task}} reads them as {nouns[other]}.", task=other)
    job.tell(Notice("guessed task", text, advice, {"column": columns[0].name, "task": task}))
    return task
