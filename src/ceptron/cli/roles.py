"""Which of a file's columns are targets, features, groups and times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, listing
from ceptron.cli.output import note, show_notices
from ceptron.data.axis import find_axis
from ceptron.data.categories import mostly_rare, unused_notice
from ceptron.data.columns import ELAPSED, describe, to_cells
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.labels import Labels
from ceptron.data.matching import locate_names
from ceptron.data.schema import Missing, Schema
from ceptron.data.sources import from_series
from ceptron.data.text import Text
from ceptron.io.layout import REMARKS
from ceptron.io.names import find_column
from ceptron.io.options import Log
from ceptron.io.read import Reading
from ceptron.io.recordings import key_column
from ceptron.model.model import Model

MOST_CLASS_NUMBERS = 20  # more distinct whole numbers than this are taken for a quantity
LEAST_FILLED = 0.7  # of their range, by codes: 1, 2, 3, 5, 6, 7 are, and 0, 2, 4, 6 are not
NO_ANSWER = (-9999, -999, -99, 99, 999, 9999)  # codes that stand apart from the others
COUNTER_NAME = re.compile(r"(?i)(^|[\W_])(id|index|row|no|nr|number)\W*$|^unnamed")


@dataclass(frozen=True)
class RoleFlags:
    targets: Sequence[str]
    task: str | None
    ignore: Sequence[str]
    keep: Sequence[str]
    weight: str | None
    group: str | None
    time: str | None

    def resolved(self, columns: list[str], keys: Sequence[str] = ()) -> "RoleFlags":
        """With the columns as the file spells them, and the last for a target if none was named.

        The `keys`, which only name recordings, are never taken for it.
        """

        def one(given: str | None, flag: str) -> str | None:
            return given and find_column(columns, given, flag)

        def several(given: Sequence[str], flag: str) -> list[str]:
            return list(dict.fromkeys(find_column(columns, name, flag) for name in given))

        found = RoleFlags(
            several(self.targets, "--target"),
            self.task,
            several(self.ignore, "--ignore"),
            several(self.keep, "--keep"),
            one(self.weight, "--weight"),
            one(self.group, "--group"),
            one(self.time, "--time"),
        )
        for name in found.targets:
            if found.sets_aside(name):
                raise CeptronError(
                    f"The target {name!r} cannot also be ignored, or be the group, time or weight."
                )
        last = [name for name in columns if not found.sets_aside(name) and name not in keys][-1:]
        return replace(found, targets=found.targets or last)

    @property
    def keys(self) -> list[str]:
        """The group, which is compared as it is spelled, unless it must be a number too."""
        return [self.group] if self.group and self.group not in (self.time, self.weight) else []

    def sets_aside(self, name: str) -> bool:
        return name in (*self.ignore, self.weight, self.group, self.time)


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
    """Consecutive whole numbers, distinct ones under a name like "id", or all different words."""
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


def naming_column(frame: pl.DataFrame, model: Model) -> str | None:
    """The first that the model does not use, and that has a different word or id in each row."""
    used = {*locate_names([*model.schema.raw.names, *model.labels.names], frame.columns)}
    for at, (name, dtype) in enumerate(frame.schema.items()):
        if at in used or not (dtype == pl.String or COUNTER_NAME.search(name)):
            continue
        if not frame[name].has_nulls() and frame[name].n_unique() == frame.height:
            return name
    return None


def with_names(data: Dataset, frame: pl.DataFrame, model: Model) -> Dataset:
    """`frame` is the table that `data` was read from."""
    name = None if data.table.origins else naming_column(frame, model)
    return data if name is None else replace(data, all_names=frame[name].to_list())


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
    schema = model.schema.with_raw(habitual(model.schema.raw, model.labels, reading))
    if schema.recordings and (key := key_column(reading, None)):
        schema.raw.habits.other_kinds[key] = "category"
        schema = replace(schema, recordings=replace(schema.recordings, key=key))
    return replace(model, schema=schema)


def target_columns(frame: pl.DataFrame, names: Sequence[str]) -> pl.Series | pl.DataFrame:
    return frame[names[0]] if len(names) == 1 else frame[list(names)]


def assign_roles(reading: Reading, flags: RoleFlags, total_rows: int = 0) -> Roles:
    """`total_rows` is given if the frame is a sample."""
    frame, log = reading.frame, reading.log
    for notice in log.notices:
        if notice.code == "spectra in columns":
            raise CeptronError(notice)
    last = frame.to_series(-1)
    remarks = REMARKS.fullmatch(last.name) and not last.count() and not flags.targets
    if remarks:  # an instrument's empty last column is no target
        flags = replace(flags, ignore=[*flags.ignore, last.name])
    named = flags.resolved(frame.columns)
    targets, axis = list(named.targets), find_axis(frame.columns)
    if (
        not flags.targets
        and axis
        and axis.measured
        and targets == [frame.columns[axis.columns[-1]]]
    ):
        raise CeptronError(
            f"There is no target: the last column, {targets[0]!r}, is a channel of the spectrum. "
            "Name the target with --target, take it from a second file with --join, or put the "
            "files of each class in a sub-folder."
        )
    features = [
        name for name in frame.columns if name not in targets and not named.sets_aside(name)
    ]
    if not features:
        raise CeptronError(
            "No column is left to predict from. The table needs a target and at least one more "
            "column."
        )
    counters = [
        name
        for name in features
        if name not in named.keep
        and (name in log.identifiers or numbers_the_rows(frame[name], total_rows))
    ]
    if counters and len(counters) < len(features):
        usable = not all(_is_mostly_rare(frame[name]) for name in counters)
        remedy = ["--keep uses it anyway."] if usable else []
        text = f"Notice: Left out {listing(counters)}, which only numbers or names the rows."
        note(" ".join([text, *remedy]))
        features = [name for name in features if name not in counters]
    # Training would not use them either, but the exports and the app would still ask for them.
    rare = [name for name in features if _is_mostly_rare(frame[name])]
    if rare and len(rare) < len(features):
        show_notices([unused_notice(rare, frame.height)])
        features = [name for name in features if name not in rare]
    if analytes := [name for name in features if name in log.analytes and name not in named.keep]:
        note(
            f"Notice: Left out {listing(analytes)}, which a new sample would need from the "
            "laboratory. --keep uses it anyway."
        )
        features = [name for name in features if name not in analytes]
    if borrowed := [name for name in features if name in log.joined]:
        note(
            f"Notice: {listing(borrowed)} of {log.options.join} will be needed to predict too. "
            "--ignore leaves a column out."
        )
    classify = settle_task(frame[targets], flags, log)
    return Roles(features, targets, classify, named.weight, named.group, named.time)


def settle_task(targets: pl.DataFrame, flags: RoleFlags, log: Log) -> bool:
    """Whether these are classes. It tells what it took for granted."""
    names = targets.columns
    if not flags.targets:
        note(f"The target is the last column, {names[0]!r}. --target chooses another.")
    blanked = (log.blanked[name] for name in names if name in log.blanked)
    show_notices(notice for notice in blanked if notice not in log.notices)
    return flags.task == "classification" if flags.task else _looks_like_classes(targets, names)


def _looks_like_classes(frame: pl.DataFrame, names: list[str]) -> bool:
    columns = [describe(name, frame[name], []) for name in names]
    if all(column.date_order in ELAPSED for column in columns):
        return False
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
    codes = [value for value in distinct.sort() if value not in NO_ANSWER]
    if len(codes) > 2 and len(codes) < LEAST_FILLED * (codes[-1] - codes[0] + 1):
        note(
            f"{names[0]!r} holds {distinct.len()} whole numbers with gaps between them, read as "
            "amounts. --task classification reads them as classes."
        )
        return False
    note(
        f"{names[0]!r} holds {distinct.len()} whole numbers, read as classes. "
        "--task regression reads them as amounts."
    )
    return True
