"""Which of a table's columns are its targets, inputs, groups, times and weights."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from ceptron.base.checks import check_choice
from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.base.remedies import Remedy, remedy
from ceptron.data.axis import find_axis
from ceptron.data.columns import describe, to_cells
from ceptron.data.dataset import RawRows
from ceptron.data.dates import ELAPSED
from ceptron.io.layout import REMARKS
from ceptron.io.names import find_column
from ceptron.io.options import Log
from ceptron.io.read import Reading
from ceptron.workflow.job import Job
from ceptron.workflow.settings import ROLES
from ceptron.workflow.values import listed

MOST_CLASS_NUMBERS = 20  # more distinct whole numbers than this are taken for a quantity
LEAST_FILLED = 0.7  # of their range, by codes: 1, 2, 3, 5, 6, 7 are, and 0, 2, 4, 6 are not
NO_ANSWER = (-9999, -999, -99, 99, 999, 9999)  # codes that stand apart from the others
COUNTER_NAME = re.compile(r"(?i)(^|[\W_])(id|index|row|no|nr|number)\W*$|^unnamed")
MOST_ADVISED = 3  # columns that a remedy spells out, so that it stays a sentence
REASONS = {
    "row numbers": "only numbers or names the rows",
    "analytes": "a new sample would need from the laboratory",
}
FIND_A_TARGET = remedy(
    "Name the target with {target}, take it from a second file with {join} or from the files' "
    "names with {label_from}, or put the files of each class in a sub-folder.",
    label_from="stem",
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


def stated_roles(job: Job, columns: list[str], never_target: Sequence[str] = ()) -> Roles:
    """Give the columns the roles that the job states. All others are inputs so far.

    The default target is the last free column. The task is empty unless it is stated.
    """
    found = {role: columns_for(job, role, columns) for role in ROLES if role != "task"}
    weight, group, time = (next(iter(found[role]), None) for role in ("weight", "group", "time"))
    aside = {*found["ignore"], weight, group, time}
    for name in aside.intersection(found["target"]):
        cause = f"The target {name!r} cannot also be ignored, or be the group, time or weight."
        raise CeptronError(cause, code="two roles", column=name)
    free = [name for name in columns if name not in aside]
    targets = found["target"] or [name for name in free if name not in never_target][-1:]
    if task := job.settings.get("task", ""):
        check_choice("task", task, ROLES["task"].kind.choices)
    return Roles([one for one in free if one not in targets], targets, task, weight, group, time)


def columns_for(job: Job, role: str, columns: list[str]) -> list[str]:
    """Find the columns that a setting names, by their names or their numbers."""
    given = listed(job.settings.get(role, ()))
    return list(dict.fromkeys(find_column(columns, name, role) for name in given))


def spelled_targets(job: Job) -> list[str]:
    """List the targets as the job states them, before the columns are known."""
    return list(map(str, listed(job.settings.get("target", ()))))


def spelled_keys(job: Job) -> list[str]:
    """Name the group and the batch, which are compared as spelled, unless they must be numbers."""
    group, by, *numbers = map(job.settings.get, ("group", "by", "time", "weight"))
    trained = job.model.record.group_column if "model" in job.files else None
    return [key for key in (group or trained, by) if key and key not in numbers]


def rows_by_role(frame: pl.DataFrame, roles: Roles) -> RawRows:
    """Split a table into the arguments of `fit`."""
    per_row = (roles.weight, roles.group, roles.time)
    columns = (None if name is None else frame[name] for name in per_row)
    return RawRows(frame[roles.inputs], target_columns(frame, roles.targets), *columns)


def target_columns(frame: pl.DataFrame, names: Sequence[str]) -> pl.Series | pl.DataFrame:
    return frame[names[0]] if len(names) == 1 else frame[list(names)]


def assign_roles(job: Job, reading: Reading) -> Roles:
    """Give each column of a table its role, as far as the settings show it."""
    frame, log, guessed = reading.frame, reading.log, not job.settings.get("target")
    for notice in log.notices:
        if notice.code == "spectra in columns":
            raise CeptronError(notice)
    last, axis = frame.to_series(-1), find_axis(frame.columns)
    # An instrument's empty last column is neither a target nor an input.
    remarks = [last.name] if guessed and REMARKS.fullmatch(last.name) and not last.count() else []
    roles = stated_roles(job, frame.columns, remarks)
    channel = frame.columns[axis.columns[-1]] if axis and axis.measured else None
    if guessed and channel in roles.targets:
        cause = f"There is no target: the last column, {channel!r}, is a channel of the spectrum."
        raise CeptronError(cause, FIND_A_TARGET, "no target", column=channel)
    if not (free := [name for name in roles.inputs if name not in remarks]):
        cause = "No column is left to predict from. The table needs a target and one more column."
        raise CeptronError(cause, code="no inputs")
    return replace(roles, inputs=free, task=settle_task(job, frame[roles.targets], log))


def leave_out(
    job: Job, inputs: list[str], columns: list[str], code: str, usable: bool = True
) -> list[str]:
    """Take these columns from the inputs, unless they are all, and say why."""
    columns = [name for name in columns if name in inputs]
    if not 0 < len(columns) < len(inputs):
        return inputs
    advised = columns if len(columns) <= MOST_ADVISED else ...
    advice = remedy("{keep} uses it anyway.", keep=advised) if usable else None
    job.tell(left_out(code, columns, REASONS[code], advice))
    return [name for name in inputs if name not in columns]


def left_out(code: str, columns: list[str], reason: str, advice: Remedy | None) -> Notice:
    text = f"Left out {listing(columns)}, which {reason}."
    return Notice(code, text, advice, {"columns": columns})


def settle_task(job: Job, targets: pl.DataFrame, log: Log) -> str:
    """Decide between classification and regression, and say what was taken for granted."""
    names = targets.columns
    for name in log.unsettled.keys() & names:
        raise CeptronError(log.unsettled[name])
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
    nouns = {name: label.lower() for name, label in ROLES["task"].kind.choices.items()}
    text = (
        f"{columns[0].name!r} holds {distinct.len()} whole numbers"
        f"{' with gaps between them' * gaps}, read as {nouns[task]}."
    )
    advice = remedy(f"{{task}} reads them as {nouns[other]}.", task=other)
    job.tell(Notice("guessed task", text, advice, {"column": columns[0].name, "task": task}))
    return task
