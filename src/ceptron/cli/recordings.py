"""A table of readings as a command's recordings, with their targets, groups and times."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, count, listing
from ceptron.cli.output import note
from ceptron.cli.roles import RoleFlags, settle_task, target_columns
from ceptron.data.columns import locate
from ceptron.data.dataset import RawRows
from ceptron.data.recordings.given import Recording
from ceptron.data.schema import UNSEEN
from ceptron.data.table import Origins
from ceptron.io.read import Reading
from ceptron.io.recordings import Recorded, key_column, split
from ceptron.model.model import Model


def training_recordings(
    reading: Reading, flags: RoleFlags, window: int | None, file: str
) -> tuple[RawRows, bool]:
    """The arguments of `fit`, and whether the targets are classes."""
    recorded, log = split(reading, file), reading.log
    keys = [*log.file_columns[:1], *filter(None, [key_column(reading, None)])]
    named = flags.resolved(reading.frame.columns, keys)
    targets = list(named.targets)
    measured = (
        targets and reading.frame[targets[0]].dtype.is_numeric() and recorded.varies_in(targets[0])
    )
    if not flags.targets and (not targets or (measured and log.file_columns)):
        raise CeptronError(
            "There is no target, since the last column is a sensor. Put the files of each class in "
            "a sub-folder, take the targets from a second file with --join, or name a column with "
            "--target."
        )
    if window and not keys:
        recorded = _by_runs(recorded, targets, window)

    clock = named.time if named.time and recorded.varies_in(named.time) else None
    free = [
        name for name in reading.frame.columns if name not in targets and not named.sets_aside(name)
    ]
    unused = [name for name in free if name in recorded.describing(named.keep)]
    if told := [name for name in unused if name not in [*keys, *log.identifiers]]:
        note(
            f"Notice: Left out {listing(told)}, which never changes within a recording. --group "
            "keeps such recordings together, and --keep uses a number as a sensor."
        )
    inputs = [
        name
        for name in reading.frame.columns
        if name == clock or (name in free and name not in unused)
    ]
    if not inputs:
        raise CeptronError(
            "No column changes within a recording, so there is no sensor. Check --recording."
        )

    y = _targets(recorded, targets, bool(window))
    per_recording = {
        "--weight": named.weight,
        "--group": named.group,
        "--time": None if clock else named.time,
    }
    raw = RawRows(
        recorded.recordings(inputs, clock, tuple(named.keep)),
        target_columns(y, targets),
        *(_of_each(recorded, name, flag) for flag, name in per_recording.items()),
    )
    return raw, settle_task(y, flags, log)


def labelled_recordings(
    model: Model, reading: Reading, targets: Sequence[str], group: str | None, file: str
) -> RawRows:
    assert model.schema.recordings is not None
    recorded = split(reading, file, model.schema)
    y = _targets(recorded, targets, bool(model.schema.recordings.window))
    X = recordings_for(model, recorded, [*targets, *filter(None, [group])])
    return RawRows(X, target_columns(y, targets), groups=_of_each(recorded, group, "--group"))


def recordings_for(model: Model, recorded: Recorded, others: Sequence[str] = ()) -> list[Recording]:
    """A model that was trained on arrays takes the columns that change, in their order."""
    columns = recorded.readings.columns
    if not model.schema.raw.named:
        others = [*others, *recorded.describing([])]
        columns = [name for name in columns if name not in others]
    return recorded.recordings(columns)


def answered(model: Model, recorded: Recorded, origins: Origins) -> pl.DataFrame:
    """What each answer is about: its recording, and for a window its last reading."""
    own = model.schema.recordings
    assert own is not None
    sensors = own.sensors.names
    describing = recorded.describing(sensors)
    columns = list(recorded.about(describing)[origins.recordings]) if describing else []
    if not recorded.labelling and "file" not in recorded.readings:
        columns.insert(0, pl.Series("file", recorded.names * len(origins.ends)))
    if own.window:
        last = recorded.readings[recorded.starts[origins.recordings] + origins.ends]
        wanted = [*([own.clock.name] if own.clock else []), *model.labels.names]
        columns += [
            last[:, at]
            for at in locate(wanted, last.columns)
            if at != UNSEEN and last.columns[at] not in describing
        ]
        if all(column.name != "reading" for column in columns):
            columns.append(pl.Series("reading", origins.ends + 1))
    return pl.DataFrame(columns)


def _targets(recorded: Recorded, names: Sequence[str], windows: bool) -> pl.DataFrame:
    """For each recording; or for each reading, if they change and windows can follow that."""
    for name in names:
        if changing := recorded.varies_in(name):
            if windows:
                return recorded.readings[list(names)]
            raise CeptronError(
                f"The target {name!r} changes within {changing}, which gets one answer. Name "
                "another with --target, tell the recordings apart with --recording, or train with "
                "--window to answer as the readings go on."
            )
    return recorded.about(list(names))


def _of_each(recorded: Recorded, name: str | None, flag: str) -> pl.Series | None:
    if name is None:
        return None
    if changing := recorded.varies_in(name):
        raise CeptronError(
            f"{name!r} changes within {changing}, and {flag} needs one value for each recording. "
            "Name another column."
        )
    return recorded.about([name])[name]


def _by_runs(recorded: Recorded, targets: list[str], window: int) -> Recorded:
    """A log without names for its recordings has one for each run of a target."""
    runs = recorded.readings[targets].to_struct().rle_id().to_numpy().astype(np.int64)
    lengths = np.bincount(runs)
    if np.median(lengths) < window:
        raise CeptronError(
            "Windows need recordings, of which some are held out whole for the score. Name the "
            "column that tells them apart with --recording, or give a file for each."
        )
    note(
        f"Notice: Each run of rows with one target is read as a recording, which makes "
        f"{count(len(lengths), 'recording')}. --recording names a column that tells them apart."
    )
    ends = np.cumsum(lengths)
    names = [
        f"rows {end - length + 1:,} to {end:,}" for length, end in zip(lengths, ends, strict=True)
    ]
    return replace(recorded, owners=runs, names=names)
