"""Rows whose true values are known, for a model that is trained already."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from ceptron.base.errors import CeptronError, Notice, about, listing
from ceptron.base.remedies import escaped, remedy
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.matching import locate_names
from ceptron.data.schema import UNSEEN
from ceptron.data.units import Namesake, refuse_others, unit_in
from ceptron.evaluation.judge import judging_dataset
from ceptron.io.names import check_columns_units
from ceptron.io.read import Reading
from ceptron.leakage import without_leaks
from ceptron.leakage.replicates import with_replicates_held
from ceptron.workflow.groups import codes_of
from ceptron.workflow.job import Job
from ceptron.workflow.roles import columns_for
from ceptron.workflow.samples import Samples, read_samples
from ceptron.workflow.samples.rows import by_position

if TYPE_CHECKING:
    from ceptron.diagnostics.batches import Batches

LEAST_GROUPS = 5  # fewer, as in one new day, would leave no interval and no folds
UNGROUPED = Notice(
    "groups",
    "The model was trained on groups, but here every row counts as independent, so the interval "
    "may be too narrow.",
    remedy("Name the groups with {group}.", group=...),
)


def labelled_rows(job: Job) -> tuple[RawRows, Samples]:
    """Read the job's data as the model's inputs, the true values and the groups."""
    job.model.refuse_one_class("adapted")  # every other job has its own way with one
    samples = read_samples(job, check=partial(_roles, job))
    reading = samples.reading
    with about(job.source):
        _check_units(job, reading)
        targets, group = _roles(job, reading.frame.columns)
        job.tell(*(reading.log.blanked[name] for name in targets if name in reading.log.blanked))
        own, spare = samples, _spare(job, reading.frame.columns, group)
        if spare and spare not in (*targets, *reading.log.file_columns, job.options.recording):
            own = replace(samples, reading=replace(reading, frame=reading.frame.drop(spare)))
        raw = own.labelled(job.model, targets, group)
    if raw.groups is not None and "group" not in job.settings:
        raw = raw._replace(groups=_recalled(raw.groups))
    return raw, samples


def judged_rows(job: Job) -> tuple[Dataset, "Batches | None"]:
    """Read the job's data to score its model on, and judge any batches that the job names."""
    model, (raw, samples) = job.model, labelled_rows(job)
    with about(job.source):
        given = samples.named(judging_dataset(model, raw))
    data, notices = without_leaks(given, split=False), given.notices  # duplicates count once
    if not model.record.stated_independent:
        data = with_replicates_held(data)
    own_groups = model.record.score and model.record.score.nouns[1] == model.kind.sample_noun
    frame = samples.frame
    single = any(frame[name].is_unique().all() for name in _trained_group(job, frame.columns))
    counted = raw.groups is not None or data.grouped_by or single
    if model.record.grouped and not own_groups and not counted:
        notices += (UNGROUPED,)
    job.tell(*notices)
    data = replace(data, notices=notices)
    if "by" not in job.settings:
        return data, None
    from ceptron.workflow.batching import batches_of  # `train` must not wait for it

    return data, batches_of(job, samples, data)


def _check_units(job: Job, reading: Reading) -> None:
    """Refuse true values in another unit than the model's, under its name for them or another."""
    columns, trained = reading.frame.columns, job.model.labels.names
    if not (stated := columns_for(job, "target", columns)):
        check_columns_units(columns, trained, reading.log)
    for given, name in zip(stated, trained, strict=False):
        unit = reading.log.dialect.units.get(given) or unit_in(given).unit
        name = given if given in trained else name
        refuse_others([Namesake(name, given, job.model.schema.unit_of(name), unit)])


def _recalled(groups: pl.Series) -> pl.Series | None:
    """Number groups that nobody asked for: a blank stands alone. They must be several."""
    codes = codes_of(groups)
    return pl.Series(groups.name, codes) if LEAST_GROUPS <= codes.max() + 1 < len(codes) else None


def _trained_group(job: Job, columns: list[str]) -> list[str]:
    """Find the column that named the groups in training, if it is among these."""
    name = job.model.record.group_column
    positions = locate_names([name], columns, job.model.schema.raw.names) if name else []
    return [columns[at] for at in positions if at != UNSEEN]


def _spare(job: Job, columns: list[str], group: str | None) -> str | None:
    """Find the column of the batches, if a model that goes by position has no place for it."""
    schema, by = job.model.schema.raw, next(iter(columns_for(job, "by", columns)), None)
    needed = len(schema.columns) + len(job.model.labels.names) + (group is not None)
    return by if not schema.named and by != group and len(columns) > needed else None


def _roles(job: Job, columns: list[str]) -> tuple[list[str], str | None]:
    """Find the columns of the true values, and that of the groups."""
    model, wanted = job.model, job.model.labels.names
    group = next(iter(columns_for(job, "group", columns) or _trained_group(job, columns)), None)
    spare = _spare(job, columns, group)
    if not model.schema.raw.named:  # its inputs are known by position
        columns = [name for name in columns if name not in (group, spare)]
    if targets := columns_for(job, "target", columns):
        return targets, group
    if UNSEEN not in (positions := locate_names(wanted, columns, model.schema.raw.names)):
        return [columns[at] for at in positions], group
    if by_position(model, columns):
        return columns[-len(wanted) :], group
    advice = (
        f"The true values are missing: add the column {escaped(listing(wanted))}, name it with "
        "{target}, or take it from another file with {join}."
    )
    raise CeptronError(remedy(advice, target=..., join=...), code="no target", columns=wanted)
