"""Which of a file's columns are targets, features, groups and times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from ceptron.base.errors import CeptronError, listing, suggestion
from ceptron.cli.output import note
from ceptron.tables.columns import describe, locate, to_cells
from ceptron.tables.schema import UNSEEN

MOST_CLASS_NUMBERS = 20  # whole numbers with more distinct values than this are taken for a quantity


def find_column(frame: pl.DataFrame, wanted: str, flag: str) -> str:
    """By name, or else by number from 1."""
    if (at := locate([wanted], frame.columns)[0]) != UNSEEN:
        return frame.columns[at]
    if wanted.isdecimal() and 1 <= int(wanted) <= frame.width:
        return frame.columns[int(wanted) - 1]
    raise CeptronError(
        f"There is no column {wanted!r} for {flag}.{suggestion(wanted, frame.columns)} "
        f"Give a number from 1 to {frame.width}, or one of {listing(frame.columns, 12)}."
    )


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
) -> Roles:
    special = {"--weight": weight, "--group": group, "--time": time}
    weight, group, time = (None if name is None else find_column(frame, name, flag) for flag, name in special.items())
    aside = {weight, group, time, *(find_column(frame, name, "--ignore") for name in ignore)}
    names = list(dict.fromkeys(find_column(frame, name, "--target") for name in targets))
    if both := [name for name in names if name in aside]:
        raise CeptronError(f"The target {both[0]!r} cannot also be ignored, or be the group, time or weight.")
    if not names:
        names = [name for name in frame.columns if name not in aside][-1:]
    features = [name for name in frame.columns if name not in aside and name not in names]
    if not features:
        raise CeptronError("No column is left to predict from. The table needs a target and at least one more column.")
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
