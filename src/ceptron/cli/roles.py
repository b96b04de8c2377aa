"""Which of a file's columns are targets, features, groups and times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from ceptron.base.errors import CeptronError, listing
from ceptron.cli.output import note
from ceptron.model.model import Model
from ceptron.tables.columns import describe, to_cells
from ceptron.tables.read import Reading
from ceptron.tables.settle import find_column

MOST_CLASS_NUMBERS = 20  # whole numbers with more distinct values than this are taken for a quantity


@dataclass(frozen=True)
class Roles:
    features: list[str]
    targets: list[str]
    classify: bool
    weight: str | None
    group: str | None
    time: str | None

    def arguments(self, frame: pl.DataFrame) -> tuple[Any, ...]:
        """What `learn_data` takes."""
        per_row = (None if name is None else frame[name] for name in (self.weight, self.group, self.time))
        return frame[self.features], target_columns(frame, self.targets), self.classify, *per_row


def numbers_the_rows(column: pl.Series) -> bool:
    """Consecutive whole numbers in any order, distinct ones under a name like "id", or all different words."""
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
    return column.is_unique().all() and (bool(named) or column.max() - column.min() + 1 == column.len())  # type: ignore[operator]


def with_habits(model: Model, reading: Reading) -> Model:
    """The model, remembering how its training file was written."""
    labels, habits = model.target.labels, reading.log.habits
    words = labels.task == "classes" and isinstance(labels.classes[0], str)
    habits |= {
        "targets": [[name, "category" if words else "number"] for name in labels.names],
        "names_without_targets": [name for name in habits["names"] if name not in labels.names],
    }
    return replace(model, schema=replace(model.schema, habits=habits))


def target_columns(frame: pl.DataFrame, names: Sequence[str]) -> pl.Series | pl.DataFrame:
    return frame[names[0]] if len(names) == 1 else frame[list(names)]


def assign_roles(
    frame: pl.DataFrame,
    targets: Sequence[str] = (),
    task: str | None = None,
    ignore: Sequence[str] = (),
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    keep: Sequence[str] = (),
) -> Roles:
    special = {"--weight": weight, "--group": group, "--time": time}
    weight, group, time = (
        None if name is None else find_column(frame.columns, name, flag) for flag, name in special.items()
    )
    aside = {weight, group, time, *(find_column(frame.columns, name, "--ignore") for name in ignore)}
    names = list(dict.fromkeys(find_column(frame.columns, name, "--target") for name in targets))
    if both := [name for name in names if name in aside]:
        raise CeptronError(f"The target {both[0]!r} cannot also be ignored, or be the group, time or weight.")
    if not names:
        names = [name for name in frame.columns if name not in aside][-1:]
    features = [name for name in frame.columns if name not in aside and name not in names]
    if not features:
        raise CeptronError("No column is left to predict from. The table needs a target and at least one more column.")
    kept = {find_column(frame.columns, name, "--keep") for name in keep}
    counters = [name for name in features if name not in kept and numbers_the_rows(frame[name])]
    if counters and len(counters) < len(features):
        note(f"Notice: Left out {listing(counters)}, which only numbers or names the rows. --keep uses it anyway.")
        features = [name for name in features if name not in counters]
    if not targets:
        note(f"The target is the last column, {names[0]!r}. --target chooses another.")
    classify = task == "classification" if task else _looks_like_classes(frame, names)
    return Roles(features, names, classify, weight, group, time)


def _looks_like_classes(frame: pl.DataFrame, names: list[str]) -> bool:
    columns = [describe(name, frame[name], []) for name in names]
    if any(column.kind != "number" for column in columns):
        return True
    values = pl.concat([pl.Series(to_cells(column, frame[column.name], [])).cast(pl.Float64) for column in columns])
    distinct = values.fill_nan(None).drop_nulls().unique()
    if distinct.is_in([0.0, 1.0]).all():
        return True
    few = distinct.len() <= min(MOST_CLASS_NUMBERS, max(2, frame.height // 4))
    if len(names) > 1 or not few or not (distinct == distinct.round()).all():
        return False
    note(
        f"{names[0]!r} holds {distinct.len()} whole numbers, read as classes. --task regression reads them as amounts."
    )
    return True
