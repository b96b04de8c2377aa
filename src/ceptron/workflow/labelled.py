"""Rows whose true values are known, for a model that is trained already."""

from dataclasses import replace
from functools import partial

from ceptron.base.errors import CeptronError, Notice, about, listing
from ceptron.base.remedies import escaped, remedy
from ceptron.data.dataset import Dataset, RawRows
from ceptron.data.matching import locate_names
from ceptron.data.schema import UNSEEN
from ceptron.evaluation.judge import judging_dataset
from ceptron.leakage import without_leaks
from ceptron.workflow.job import Job
from ceptron.workflow.roles import columns_for
from ceptron.workflow.samples import Samples, read_samples
from ceptron.workflow.samples.rows import by_position


def labelled_rows(job: Job) -> tuple[RawRows, Samples]:
    """Read the job's data as the model's inputs, the true values and the groups."""
    samples = read_samples(job, check=partial(_roles, job))
    blanked = samples.reading.log.blanked
    with about(job.source):
        targets, group = _roles(job, samples.frame.columns)
        job.tell(*(blanked[name] for name in targets if name in blanked))
        return samples.labelled(job.model, targets, group), samples


def judged_rows(job: Job) -> Dataset:
    """Read the job's data to score its model on."""
    model, (raw, samples) = job.model, labelled_rows(job)
    with about(job.source):
        data = samples.named(model, judging_dataset(model, raw))
    notices = data.notices
    own_groups = model.record.score and model.record.score.nouns[1] == model.kind.sample_noun
    if model.record.grouped and raw.groups is None and not own_groups:
        text = (
            "The model was trained on groups, but here every row counts as independent, so the "
            "interval may be too narrow."
        )
        notices += (Notice("groups", text, remedy("Name the groups with {group}.", group=...)),)
    job.tell(*notices)
    return replace(without_leaks(data, split=False), notices=notices)  # duplicates count once


def _roles(job: Job, columns: list[str]) -> tuple[list[str], str | None]:
    """Find the columns of the true values, and that of the groups."""
    model, wanted = job.model, job.model.labels.names
    group = next(iter(columns_for(job, "group", columns)), None)
    if not model.schema.raw.named:  # its inputs are known by position
        columns = [name for name in columns if name != group]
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
