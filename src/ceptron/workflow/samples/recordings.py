"""Samples that are recordings, in a table with a row for each reading."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError, Notice, count, shorten
from ceptron.base.remedies import remedy
from ceptron.data.dataset import RawRows
from ceptron.data.labels import Labels
from ceptron.data.profile import evenly
from ceptron.data.recordings.clock import HINTS_AT_TIME
from ceptron.data.schema import UNSEEN, Schema
from ceptron.data.sources import Tabular
from ceptron.data.spelling import locate
from ceptron.data.table import Table
from ceptron.io.recordings import Recorded, key_column, split
from ceptron.model.model import Model
from ceptron.plots import Axes, charts
from ceptron.plots.canvas import Draw
from ceptron.workflow.job import Job
from ceptron.workflow.roles import (
    FIND_A_TARGET,
    columns_for,
    left_out,
    settle_task,
    stated_roles,
    target_columns,
)
from ceptron.workflow.samples.rows import MOST_POINTS, Samples

if TYPE_CHECKING:
    from ceptron.workflow.vetting import TrainingRows

MOST_SENSORS = 8  # in a sketch, so that its legend fits


class RecordedSamples(Samples):
    @cached_property
    def recorded(self) -> Recorded:
        return split(self.reading, self.name, self.known)

    @property
    def size(self) -> str:
        return f"{count(len(self.recorded.names), 'recording')}, with {super().size} in all"

    def for_training(self, job: Job) -> "TrainingRows":
        # `predict` must not wait for these.
        from ceptron.workflow.groups import seeks_groups, shown_group
        from ceptron.workflow.vetting import TrainingRows

        recorded, log, columns = self.recorded, self.reading.log, self.frame.columns
        keys = [*log.file_columns[:1], *filter(None, [key_column(self.reading, None)])]
        roles, window = stated_roles(job, columns, keys), job.settings.get("window")
        targets, kept = roles.targets, columns_for(job, "keep", columns)
        guessed = not job.settings.get("target") and log.file_columns
        if not targets or (guessed and self._is_sensor(targets[0])):
            cause = "There is no target, since the last column is a sensor."
            raise CeptronError(cause, FIND_A_TARGET, "no target")
        if window and not keys:
            recorded = _by_runs(job, recorded, targets, window)

        clock = roles.time if roles.time and recorded.varies_in(roles.time) else None
        free, describing = roles.inputs, recorded.describing(kept)
        inputs = [n for n in columns if n == clock or (n in free and n not in describing)]
        if not inputs:
            cause = "No column changes within a recording, so there is no sensor."
            raise CeptronError(cause, remedy("Check {recording}.", recording=...), "no inputs")

        y = _targets(recorded, targets, bool(window))
        of_each = {"weight": roles.weight, "group": roles.group, "time": not clock and roles.time}
        raw = RawRows(
            recorded.recordings(inputs, clock, tuple(kept)),
            target_columns(y, targets),
            *(_of_each(recorded, name or None, role) for role, name in of_each.items()),
        )
        roles, group = replace(roles, inputs=inputs, task=settle_task(job, y, log)), None
        if seeks_groups(job, timed=raw.times is not None):
            about = recorded.about(list(dict.fromkeys([*describing, *targets])))
            group = shown_group(job, log, about, roles, recorded.firsts)
        told = [*keys, *log.identifiers, log.key, group and group.column]
        if idle := [name for name in free if name in describing and name not in told]:
            advice = "{group} keeps such recordings together, and {keep} uses a number as a sensor."
            reason = "never changes within a recording"
            job.tell(left_out("no sensor", idle, reason, remedy(advice, group=..., keep=...)))
        return TrainingRows.of(job, raw, roles, group, kept)

    def _is_sensor(self, name: str) -> bool:
        return self.frame[name].dtype.is_numeric() and bool(self.recorded.varies_in(name))

    def remembered(self, schema: Schema, labels: Labels) -> Schema:
        schema = super().remembered(schema, labels)
        assert schema.recordings is not None
        if key := key_column(self.reading, None):
            schema.raw.dialect.other_kinds[key] = "category"
        return replace(schema, recordings=replace(schema.recordings, key=key))

    def inputs(self, model: Model, others: Sequence[str] = ()) -> Tabular:
        columns = self.frame.columns
        if not model.schema.raw.named:  # it takes the columns that change, in their order
            others = [*others, *self.recorded.describing([])]
            columns = [name for name in columns if name not in others]
        return self.recorded.recordings(columns)

    def labelled(self, model: Model, targets: Sequence[str], group: str | None) -> RawRows:
        y = target_columns(_targets(self.recorded, targets, any(model.kind.windowing)), targets)
        X = self.inputs(model, [*targets, *filter(None, [group])])
        return RawRows(X, y, groups=_of_each(self.recorded, group, "group"))

    def of_each_row(self, name: str, table: Table) -> pl.Series:
        """Take a window's last value, and a recording's only value or its first date."""
        recorded, own, origins = self.recorded, table.schema.recordings, table.origins
        assert own is not None and origins is not None
        values = recorded.readings[name]
        if own.window and recorded.varies_in(name):
            return values[recorded.starts[origins.samples] + origins.ends]
        if not values.dtype.is_temporal():
            _of_each(recorded, name, "by")
        return recorded.about([name])[name][origins.samples]

    def standards(self, model: Model, old: Samples) -> tuple[Tabular, Tabular]:
        return self.inputs(model), old.inputs(model)

    def carried(self, model: Model, table: Table, verbatim: bool = False) -> pl.DataFrame:
        """Say what each answer is about: its recording, and for a window its last reading."""
        recorded, own, origins = self.recorded, model.schema.recordings, table.origins
        assert own is not None and origins is not None
        describing = recorded.describing(own.sensors.names)
        columns = list(recorded.about(describing)[origins.samples]) if describing else []
        if not recorded.labelling and "file" not in recorded.readings:
            columns.insert(0, pl.Series("file", recorded.names * len(origins.ends)))
        if own.window:
            last = recorded.readings[recorded.starts[origins.samples] + origins.ends]
            wanted = [*([own.clock.name] if own.clock else []), *model.labels.names]
            columns += [
                last[:, at]
                for at in locate(wanted, last.columns)
                if at != UNSEEN and last.columns[at] not in describing
            ]
            if all(column.name != "reading" for column in columns):
                columns.append(pl.Series("reading", origins.ends + 1))
        return pl.DataFrame(columns)

    def places(self, model: Model, table: Table, first: int, naming: str | None) -> pl.DataFrame:
        return self.carried(model, table)

    def naming(self, schema: Schema, labels: Labels) -> str | None:
        return None  # each recording has a name of its own

    def sketches(self) -> list[tuple[Draw, str]]:
        """Draw the first and the last, which in a sorted folder are of different classes."""
        recorded, describing = self.recorded, self.recorded.describing([])
        sensors = [
            name
            for name, dtype in self.frame.schema.items()
            if dtype.is_numeric() and name not in describing and not HINTS_AT_TIME.search(name)
        ][:MOST_SENSORS]
        if not sensors:
            return []
        every = recorded.readings[sensors].to_numpy().astype(float)
        low, high = np.fmin.reduce(every), np.fmax.reduce(every)
        with np.errstate(all="ignore"):
            scaled = (every - low) / np.where(high > low, high - low, 1)

        def draw(rows: np.ndarray, ax: Axes) -> None:
            shown = evenly(np.arange(len(rows)), MOST_POINTS)
            series = dict(zip(sensors, scaled[rows[shown]].T, strict=True))
            charts.lines(ax, shown + 1, series, "reading", "share of the sensor's range")
            ax.set_ylim(-0.03, 1.03)
            ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))

        return [
            (partial(draw, np.flatnonzero(recorded.owners == at)), shorten(recorded.names[at], 100))
            for at in sorted({0, len(recorded.names) - 1})
        ]


def _targets(recorded: Recorded, names: Sequence[str], windows: bool) -> pl.DataFrame:
    """Return each recording's targets; or each reading's, if they change and windows can follow."""
    for name in names:
        if changing := recorded.varies_in(name):
            if windows:
                return recorded.readings[list(names)]
            advice = (
                "Name another with {target}, tell the recordings apart with {recording}, or train "
                "with {window} to answer as the readings go on."
            )
            raise CeptronError(
                f"The target {name!r} changes within {changing}, which gets one answer.",
                remedy(advice, target=..., recording=..., window=...),
                "changing column",
                column=name,
            )
    return recorded.about(list(names))


def _of_each(recorded: Recorded, name: str | None, role: str) -> pl.Series | None:
    if name and (changing := recorded.varies_in(name)):
        advice = remedy(f"{{{role}}} needs one value for each recording. Name another column.")
        cause = f"{name!r} changes within {changing}."
        raise CeptronError(cause, advice, "changing column", column=name)
    return None if name is None else recorded.about([name])[name]


def _by_runs(job: Job, recorded: Recorded, targets: list[str], window: int) -> Recorded:
    """Cut a log that does not name its recordings into one for each run of a target."""
    runs = recorded.readings[targets].to_struct().rle_id().to_numpy().astype(np.int64)
    lengths = np.bincount(runs)
    advice = (
        "Name the column that tells them apart with {recording}, give a file for each, or leave "
        "out {step} to take the table as one log."
    )
    if np.median(lengths) < window:
        cause = "A step needs recordings, of which some are held out whole for the score."
        raise CeptronError(cause, remedy(advice, recording=...), "no recordings")
    text = (
        "Each run of rows with one target is read as a recording, which makes "
        f"{count(len(lengths), 'recording')}."
    )
    advice = "{recording} names a column that tells them apart."
    job.tell(Notice("runs", text, remedy(advice, recording=...), {"recordings": len(lengths)}))
    ends = np.cumsum(lengths)
    names = [f"rows {end - n + 1:,} to {end:,}" for n, end in zip(lengths, ends, strict=True)]
    return replace(recorded, owners=runs, names=names, firsts=ends - lengths)
