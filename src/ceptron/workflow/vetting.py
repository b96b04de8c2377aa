"""The roles that files and values show. Where one is in doubt and changes the score, it asks."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ceptron.base.caching import cached_property
from ceptron.base.errors import CeptronError, Notice, listing
from ceptron.base.remedies import remedy
from ceptron.data.categories import UNUSED, is_free_text
from ceptron.data.columns import describe
from ceptron.data.dataset import Dataset, RawRows, learn_dataset
from ceptron.data.recordings.given import Windowing
from ceptron.io.options import Log
from ceptron.leakage.leak import split_notice
from ceptron.leakage.sample_numbers import LEAST_ROWS, NUMBER_NAME, sample_numbers
from ceptron.leakage.specimens import SPECIMEN_NAME, specimen_column, specimen_statement
from ceptron.workflow.groups import Group, codes_of, key_is_input, seeks_groups, shown_group
from ceptron.workflow.job import Job
from ceptron.workflow.lab_values import lab_values
from ceptron.workflow.roles import Roles, columns_for, leave_out, rows_by_role

QUESTION = "role in doubt"  # the code of an error that only asks


@dataclass(frozen=True)
class TrainingRows:
    """The arguments of `fit`, with the roles of their columns and any group that was found."""

    raw: RawRows
    roles: Roles
    group: Group | None
    kept: frozenset[str]
    windowing: Windowing

    @classmethod
    def of(
        cls, job: Job, raw: RawRows, roles: Roles, group: Group | None, kept: list[str]
    ) -> "TrainingRows":
        if group:
            # A model remembers the column by this name.
            groups = pl.Series("" if group.by_part else group.column, group.codes)
            raw, roles = raw._replace(groups=groups), replace(roles, group=group.column)
        windowing = Windowing(job.settings.get("window"), job.settings.get("step"))
        return cls(raw, roles, group, frozenset(kept), windowing)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What a model of these rows should keep: why its groups were held out."""
        group = self.group
        return (split_notice(group.statement, column=group.column),) if group else ()

    @cached_property
    def dataset(self) -> Dataset:
        classify = self.roles.task == "classification"
        data = learn_dataset(self.raw, classify, windowing=self.windowing, kept=self.kept)
        grouped_by = repr(self.group.column) if self.group else ""
        return replace(data, grouped_by=grouped_by).with_notices(*self.notices)


def by_origin(job: Job, frame: pl.DataFrame, log: Log, roles: Roles) -> tuple[Roles, Group | None]:
    """Leave out the columns that name the samples or come from a laboratory. One may be a group."""
    kept = columns_for(job, "keep", frame.columns)
    naming = {*log.identifiers, *([] if key_is_input(log, frame, roles) else [log.key])}
    # A second file that has the target is the laboratory's, which a new sample is not in.
    from_lab = {*log.analytes, *(log.joined if set(log.joined) & set(roles.targets) else ())}
    free = [name for name in roles.inputs if name not in kept]
    names = [name for name in free if name in naming or only_names_rows(frame[name])]
    analytes = [name for name in free if name in from_lab and name not in names]
    inputs = [name for name in roles.inputs if name not in names and name not in analytes]
    group = None
    if inputs and seeks_groups(job, timed=roles.time is not None):
        group = shown_group(job, log, frame, replace(roles, inputs=inputs))
    inputs = [name for name in roles.inputs if not group or name != group.column]
    # `keep` cannot make an input of names that hardly repeat.
    usable = any(one.dtype.is_numeric() or 3 * one.n_unique() <= len(one) for one in frame[names])
    inputs = leave_out(job, inputs, names, "row numbers", usable)
    return replace(roles, inputs=leave_out(job, inputs, analytes, "analytes")), group


def only_names_rows(column: pl.Series) -> bool:
    """Tell whether a column has another name in every row, or by its name, another number."""
    if column.count() < LEAST_ROWS or not (column.dtype == pl.String or column.dtype.is_integer()):
        return False
    if NUMBER_NAME.fullmatch(column.name):  # even with a 13a among them, or too long for a float
        return column.drop_nulls().n_unique() >= 0.95 * column.count()
    if column.dtype != pl.String:
        return False
    first = column.head(1000)
    if first.n_unique() < len(first) or column.n_unique() < len(column):
        return False
    words = first.drop_nulls().to_list()
    if is_free_text(words, np.ones(len(words)), len(words)):
        return False
    # Not numbers or dates with a faulty cell, which deserve their error.
    return describe(column.name, column, []).kind == "category"


def vetted(
    job: Job, frame: pl.DataFrame, key: str | None, roles: Roles, group: Group | None
) -> TrainingRows:
    """Leave out the inputs that a new sample cannot use, so that nothing asks for them later."""
    kept = columns_for(job, "keep", frame.columns)
    # A join's key that is still an input is a site, whose properties only make its rows look alike.
    kept += [key] if key and key in roles.inputs and not SPECIMEN_NAME.fullmatch(key) else []
    rows = TrainingRows.of(job, rows_by_role(frame, roles), roles, group, kept)
    data, inputs = rows.dataset, roles.inputs
    if seeks_groups(job, timed=roles.time is not None):
        inputs, group = _without_specimens(job, frame, data, group)
    for notice in data.notices:
        if notice.code in UNUSED and set(inputs) & set(notice.facts["columns"]):
            job.tell(notice)
            inputs = [name for name in inputs if name not in notice.facts["columns"]]
    inputs = _without_sample_numbers(job, _among(data, inputs), inputs)
    inputs = _without_lab_values(job, _among(data, inputs), inputs)
    if inputs == roles.inputs:
        return rows
    roles = replace(roles, inputs=inputs)
    return TrainingRows.of(job, rows_by_role(frame, roles), roles, group, kept)


def _among(data: Dataset, inputs: list[str]) -> Dataset:
    """Blank the columns that have been left out, so that no later check counts on them."""
    names, wanted = data.table.schema.names, set(inputs)
    gone = [at for at, name in enumerate(names) if name not in wanted]
    return (
        replace(data.without_columns(gone), kept=data.kept | {names[at] for at in gone})
        if gone
        else data
    )


def _without_specimens(
    job: Job, frame: pl.DataFrame, data: Dataset, group: Group | None
) -> tuple[list[str], Group | None]:
    """Make the coarsest column that names specimens the group. Finer ones are no inputs either."""
    inputs = list(data.table.schema.names)
    while len(inputs) > 1 and (found := specimen_column(_among(data, inputs))):
        name, coarser = found.name, group is None or found.n_levels < group.n_levels
        if coarser and not found.certain:
            text = (
                f"Does {name!r} name specimens? The rows of each of its {found.n_levels:,} values "
                "belong together, so the score depends on whether new samples will have new values."
            )
            advice = (
                "If so, {group} holds each out whole. If they will have these same values, {keep} "
                "makes it an input."
            )
            choices = remedy(advice, group=name, keep=[name])
            raise CeptronError(text, choices, QUESTION, columns=[name])
        if not found.certain:
            break
        if coarser:
            group = Group(name, codes_of(frame[name]), specimen_statement(name, found.n_levels))
            inputs.remove(name)
        else:
            inputs = leave_out(job, inputs, [name], "row numbers")
    return inputs, group


def _without_sample_numbers(job: Job, data: Dataset, inputs: list[str]) -> list[str]:
    found = sample_numbers(data)
    if doubtful := [one.name for one in found if one.verdict in ("steps", "trend")]:
        text = (
            f"Does {listing(doubtful)} only number the samples? It rises from row to row and the "
            "target follows it, so as an input it would flatter the score."
        )
        advice = (
            "If so, {ignore} leaves it out. If it is a quantity such as a dose, {keep} uses it."
        )
        raise CeptronError(
            text, remedy(advice, ignore=doubtful, keep=doubtful), QUESTION, columns=doubtful
        )
    return leave_out(job, inputs, [one.name for one in found], "row numbers")


def _without_lab_values(job: Job, data: Dataset, inputs: list[str]) -> list[str]:
    analytes, doubtful = lab_values(data)
    if doubtful:
        text = (
            f"Will a new sample come with {listing(doubtful)}? The score is clearly better with "
            "that than with the spectrum alone."
        )
        advice = (
            "If it comes from the laboratory, {ignore} leaves it out. If it is known while the "
            "spectrum is measured, {keep} uses it."
        )
        raise CeptronError(
            text, remedy(advice, ignore=doubtful, keep=doubtful), QUESTION, columns=doubtful
        )
    return leave_out(job, inputs, analytes, "analytes")
