"""Which of a file's columns are targets, features, groups and times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, listing
from ceptron.cli.output import note
from ceptron.data.columns import describe, to_cells
from ceptron.data.dataset import RawRows
from ceptron.data.labels import Labels
from ceptron.data.schema import Missing, Schema
from ceptron.io.names import find_column
from ceptron.io.read import Reading
from ceptron.model.model import Model

MOST_CLASS_NUMBERS = (
    20  # whole numbers with more distinct values than this are taken for a quantity
)


@dataclass(frozen=True)
class Roles:
    features: list[str]
    targets: list[str]
    classify: bool
    weight: str | None
    group: str | None
    time: str | None

    def rows(self, frame: pl.DataFrame) -> RawRows:
        per_row = (
            None if name is None else frame[name] for name in (self.weight, self.group, self.time)
        )
        return RawRows(frame[self.features], target_columns(frame, self.targets), *per_row)


def numbers_the_rows(column: pl.Series, total_rows: int = 0) -> bool:
    """Consecutive whole numbers in any order, distinct ones under a name like "id", or all
    different words.
    """
    textual = column.dtype == pl.String
    if (
        column.len() < 10
        or column.has_nulls()
        or not (textual or column.dtype.is_integer())
        or not column.head(1000).is_unique().all()
    ):
        return False
    if textual:  # not numbers or dates with a faulty cell, which deserve their error
        return column.is_unique().all() and describe(column.name, column, []).kind == "category"
    named = re.search(r"(?i)(^|[\W_])(id|index|row|no|nr|number)\W*$|^unnamed", column.name)
    span, rows = int(np.ptp(column.to_numpy())) + 1, max(total_rows, column.len())
    ends_missed = (
        20 * (rows - column.len()) / column.len()
    )  # a sample need not hold the first and the last
    return column.is_unique().all() and (bool(named) or rows - ends_missed <= span <= rows)


def habitual(schema: Schema, labels: Labels, reading: Reading) -> Schema:
    """The schema, remembering how its training file was written."""
    habits = replace(reading.log.habits)
    words = labels.task == "classification" and isinstance(labels.classes[0], str)
    habits.other_kinds = dict.fromkeys(labels.names, "category" if words else "number")
    habits.names_without_targets = tuple(name for name in habits.names if name not in labels.names)
    types = reading.frame.schema
    exempt = tuple(name for name in types if types[name] in (pl.Boolean, pl.Duration))
    missing = Missing(habits.missing, exempt) if habits.missing else Missing()
    return replace(schema, habits=habits, missing=missing)


def with_habits(model: Model, reading: Reading) -> Model:
    return replace(model, schema=habitual(model.schema, model.labels, reading))


def target_columns(frame: pl.DataFrame, names: Sequence[str]) -> pl.Series | pl.DataFrame:
    return frame[names[0]] if len(names) == 1 else frame[list(names)]


def target_names(
    columns: list[str], targets: Sequence[str], ignore: Sequence[str], **flags: Any
) -> tuple[list[str], list[Any]]:
    """The targets; and the weight, group and time, each or None, followed by the ignored
    columns.
    """
    aside = [
        flags[role] and find_column(columns, flags[role], f"--{role}")
        for role in ("weight", "group", "time")
    ]
    aside += [find_column(columns, name, "--ignore") for name in ignore]
    names = list(dict.fromkeys(find_column(columns, name, "--target") for name in targets))
    if both := [name for name in names if name in aside]:
        raise CeptronError(
            f"The target {both[0]!r} cannot also be ignored, or be the group, time or weight."
        )
    return names or [name for name in columns if name not in aside][-1:], aside


def assign_roles(
    frame: pl.DataFrame, task: str | None, keep: Sequence[str], total_rows: int = 0, **flags: Any
) -> Roles:
    """`total_rows` is given if the frame is a sample."""
    names, aside = target_names(frame.columns, **flags)
    features = [name for name in frame.columns if name not in aside and name not in names]
    if not features:
        raise CeptronError(
            "No column is left to predict from. "
            "The table needs a target and at least one more column."
        )
    kept = {find_column(frame.columns, name, "--keep") for name in keep}
    counters = [
        name for name in features if name not in kept and numbers_the_rows(frame[name], total_rows)
    ]
    if counters and len(counters) < len(features):
        note(
            f"Notice: Left out {listing(counters)}, which only numbers or names the rows. "
            "--keep uses it anyway."
        )
        features = [name for name in features if name not in counters]
    if not flags["targets"]:
        note(f"The target is the last column, {names[0]!r}. --target chooses another.")
    classify = task == "classification" if task else _looks_like_classes(frame, names)
    return Roles(features, names, classify, *aside[:3])


def _looks_like_classes(frame: pl.DataFrame, names: list[str]) -> bool:
    columns = [describe(name, frame[name], []) for name in names]
    if any(column.kind != "number" for column in columns):
        return True
    values = pl.concat(
        [pl.Series(to_cells(column, frame[column.name], [])).cast(pl.Float64) for column in columns]
    )
    distinct = values.fill_nan(None).drop_nulls().unique()
    if distinct.is_in([0.0, 1.0]).all():
        return True
    few = distinct.len() <= min(MOST_CLASS_NUMBERS, max(2, frame.height // 4))
    if len(names) > 1 or not few or not (distinct == distinct.round()).all():
        return False
    note(
        f"{names[0]!r} holds {distinct.len()} whole numbers, read as classes. "
        "--task regression reads them as amounts."
    )
    return True
