"""Samples that are rows of a table, as a spectrum is too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, count, listing
from ceptron.base.remedies import remedy
from ceptron.data.axis import LEAST_CHANNELS, find_axis, heading_of
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.labels import Labels
from ceptron.data.matching import locate_names
from ceptron.data.profile import evenly
from ceptron.data.schema import Missing, Schema
from ceptron.data.sources import Tabular
from ceptron.data.table import Table
from ceptron.io.read import Reading, name_of
from ceptron.model.model import Model
from ceptron.model.record import in_units
from ceptron.plots import Axes, charts
from ceptron.plots.canvas import Draw
from ceptron.workflow.job import Job
from ceptron.workflow.roles import (
    COUNTER_NAME,
    assign_roles,
    rows_by_role,
    target_columns,
)

if TYPE_CHECKING:
    from ceptron.workflow.vetting import TrainingRows

MOST_SPECTRA, MOST_POINTS = 30, 600  # in a sketch, in which more could not be told apart


@dataclass(frozen=True)
class Samples:
    """What each job needs of a file. Other kinds of sample extend this one."""

    reading: Reading
    name: str  # of the file
    known: Schema | None = None

    @property
    def frame(self) -> pl.DataFrame:
        return self.reading.frame

    @property
    def size(self) -> str:
        return f"{count(self.frame.height, 'row')} and {count(self.frame.width, 'column')}"

    # For training.

    def for_training(self, job: Job) -> "TrainingRows":
        """Give the columns their roles, and find the groups."""
        # `predict` must not wait for these.
        from ceptron.workflow.timeline import along_time
        from ceptron.workflow.vetting import TrainingRows, by_origin, vetted

        frame, log, batches = self.frame, self.reading.log, None
        roles = assign_roles(job, self.reading)
        if log.timeline:
            frame, roles, batches = along_time(job, frame, log.timeline, roles)
        roles, group = by_origin(job, frame, log, roles)
        if job.settings.get("one_class"):  # no target can show what a column gives away
            return TrainingRows.of(job, rows_by_role(frame, roles), roles, group, [])
        rows = vetted(job, frame, log.key, roles, batches or group)
        if joined := [name for name in rows.roles.inputs if name in log.joined]:
            second = name_of(job.files["join"], "the second table")
            text = f"{listing(joined)} of {second} will be needed to predict too."
            advice = remedy("{ignore} leaves a column out.", ignore=...)
            job.tell(Notice("joined inputs", text, advice, {"columns": joined}))
        return rows

    def with_target(self, name: str, values: pl.Expr, instead_of: str = "") -> Self:
        """Add a last column, for a job that has no target of its own."""
        frame = self.frame.with_columns(values.alias(name)).drop(instead_of, strict=False)
        return replace(self, reading=replace(self.reading, frame=frame))

    def remembered(self, schema: Schema, labels: Labels) -> Schema:
        """Add to a schema how this file was written, so that later ones are read alike."""
        dialect, types = replace(self.reading.log.dialect), self.frame.schema
        words = labels.task == "classification" and isinstance(labels.classes[0], str)
        dialect.other_kinds = dict.fromkeys(labels.names, "category" if words else "number")
        dialect.names_without_targets = tuple(
            one for one in dialect.names if one not in labels.names
        )
        dialect.limits = labels.limits | schema.raw.dialect.limits | dialect.limits
        exempt = tuple(name for name in types if types[name] in (pl.Boolean, pl.Duration))
        missing = Missing(dialect.missing, exempt) if dialect.missing else Missing()
        return schema.with_raw(replace(schema.raw, dialect=dialect, missing=missing))

    def remembered_by(self, model: Model) -> Model:
        """Do that for a new model, whose score then has its target's unit."""
        schema, score = self.remembered(model.schema, model.labels), model.record.score
        model = model.with_record(score=score and in_units(score, schema, model.labels.names))
        return replace(model, schema=schema)

    # For a model.

    def inputs(self, model: Model) -> Tabular:
        """Return the `X` that the model takes."""
        return _inputs(model, self.frame)

    def labelled(self, model: Model, targets: Sequence[str], group: str | None) -> RawRows:
        """Return the model's `X`, with the true values and the groups."""
        inputs = self.frame.drop(*targets, *([group] if group and not model.schema.named else []))
        groups = None if group is None else self.frame[group]
        return RawRows(_inputs(model, inputs), target_columns(self.frame, targets), groups=groups)

    def of_each_row(self, name: str, table: Table) -> pl.Series:
        """Return a column's value for each row that the model made of these samples."""
        return self.frame[name]

    def standards(self, model: Model, old: "Samples") -> tuple[Tabular, Tabular]:
        """Pair these with the same samples on another instrument: by name, or else in order."""
        for name in self.frame.select(pl.selectors.string()).columns:
            if name in model.schema.names or old.frame.schema.get(name) != pl.String:
                continue
            ours, theirs = self.frame[name].to_list(), old.frame[name].to_list()
            unique = len(set(ours)) == len(ours) and len(set(theirs)) == len(theirs)
            if not unique or set(ours).isdisjoint(theirs):
                continue
            if unpaired := sorted(map(str, set(ours) ^ set(theirs))):
                raise CeptronError(
                    f"The standards do not pair up: the {name} {listing(unpaired)} is on only one "
                    "of the instruments. Give the same samples on both.",
                    code="unpaired standards",
                    column=name,
                )
            return self.inputs(model), _inputs(model, old.frame[list(map(theirs.index, ours))])
        return self.inputs(model), old.inputs(model)

    # For a reader of the answers. `table` has the rows that the model made of these samples.

    def carried(self, model: Model, table: Table, verbatim: bool) -> pl.DataFrame:
        """Return the columns that go beside the answers, as the file spells them if `verbatim`."""
        spelled = self.reading.original
        typed = (self.frame.get_column(one.name, default=one) for one in spelled)
        return spelled if verbatim else pl.DataFrame(list(typed))

    def places(self, model: Model, table: Table, first: int, naming: str | None) -> pl.DataFrame:
        """Say which sample each row is. `first` rows came before, and `naming` is their column."""
        numbers = pl.Series("row", first + 1 + np.arange(table.n_rows))
        named = [self.frame[naming]] if naming else []
        return pl.DataFrame(named if naming == "row" else [numbers, *named])

    def naming(self, schema: Schema, labels: Labels) -> str | None:
        """Find the first column that the model does not use, with another name in each row."""
        frame = self.frame
        used = {*locate_names([*schema.raw.names, *labels.names], frame.columns)}
        for at, (name, dtype) in enumerate(frame.schema.items()):
            if at in used or not (dtype == pl.String or COUNTER_NAME.search(name)):
                continue
            if not frame[name].has_nulls() and frame[name].n_unique() == frame.height:
                return name
        return None

    def named(self, data: Dataset) -> Dataset:
        """Give the dataset of these samples their names, if the file has them."""
        name = self.naming(data.table.schema, data.labels)
        return data if name is None else replace(data, all_names=self.frame[name].to_list())

    def sketches(self) -> list[tuple[Draw, str]]:
        """Draw some of the samples if they are curves, and give each picture a caption."""
        frame = self.frame
        axis = find_axis([name if own.is_numeric() else "" for name, own in frame.schema.items()])
        if axis is None or not axis.measured or len(axis) < LEAST_CHANNELS:
            return []
        rows = evenly(np.arange(frame.height), MOST_SPECTRA)
        shown = axis.part(evenly(np.arange(len(axis)), 2 * MOST_POINTS))
        values = frame[rows, shown.columns.tolist()].to_numpy().astype(float)

        written = self.reading.log.dialect
        along = written.axis or heading_of(axis, frame.columns)

        def draw(ax: Axes) -> None:
            charts.spectra(ax, {"spectra": (shown.positions, values)})
            charts.name_axes(ax, along or charts.ALONG, written.ordinate)

        return [(draw, f"{len(rows)} of the {frame.height:,} spectra, with {axis}.")]


def by_position(model: Model, columns: list[str]) -> bool:
    """Tell whether a file has the inputs of a model of an array, and then its targets."""
    schema = model.schema.raw
    if schema.named or (schema.keys and set(schema.keys) <= set(columns)):
        return False
    return len(columns) == len(schema.columns) + len(model.labels.names)


def _inputs(model: Model, frame: pl.DataFrame) -> pl.DataFrame:
    return frame[:, : len(model.schema.raw.columns)] if by_position(model, frame.columns) else frame
