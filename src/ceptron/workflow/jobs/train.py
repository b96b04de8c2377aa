"""From a table with its true values to a model with a score."""

import logging
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from ceptron.base.errors import about
from ceptron.base.files import PathLike
from ceptron.base.outputs import MODEL, REPORT
from ceptron.data.dataset import Dataset
from ceptron.io.options import conflict
from ceptron.model.model import Model
from ceptron.parallel.cluster import connected
from ceptron.training.arguments import make_settings
from ceptron.training.callbacks import Callbacks
from ceptron.training.checkpoints import Checkpoint
from ceptron.training.fit import fit_model
from ceptron.workflow.arguments import estimator_arguments
from ceptron.workflow.authentication import write_acceptance
from ceptron.workflow.job import Data, Job, with_own_keywords
from ceptron.workflow.jobs.report import Reported, report_on
from ceptron.workflow.loading import training_data
from ceptron.workflow.one_class import check_one_class, train_one_class
from ceptron.workflow.progress import Progress, observer_of
from ceptron.workflow.provenance import keep_model
from ceptron.workflow.results import ModelResult, model_lines, saved_lines
from ceptron.workflow.roles import Roles
from ceptron.workflow.samples.rows import Samples
from ceptron.workflow.settings import CHOOSING, FITTING, ONE_CLASS, STREAMING


class Trained(ModelResult):
    """A new model, with the `roles` of its columns, its path `out`, and any `report` on it."""

    roles: Roles
    out: PathLike | None
    report: Reported | None


@with_own_keywords
def train(
    data: Data,
    *,
    out: PathLike | None = None,
    report: PathLike | None = None,
    checkpoint: PathLike | bool = False,
    progress: Progress = None,
    **settings: Any,
) -> Trained:
    """Train a model, and score it on rows that it did not fit.

    Parameters
    ----------
    data : path, list of paths, or table
        A file or a folder; or a table of polars, pandas or Arrow.
    out, report : path, optional
        Where to save the model, and where to write a report on it.
    checkpoint : path or bool
        A folder from which the same call resumes if it is killed. True puts it beside `out`.
    progress : callable, optional
        It is called with the share of the work that is done, perhaps from another thread.
    **settings
        Any other flag of `ceptron train`, such as `target="yield"`, `missing=[-200]` or `seed=0`.
    """
    job = Job("train", FITTING | ONE_CLASS | CHOOSING | STREAMING, settings, data=data)
    if checkpoint and (quick := job.settings.keys() & {"one_class", "max_inputs"}):
        raise conflict(f"{{checkpoint}} cannot resume a fit with {{{min(quick)}}}. Leave it out.")
    if check_one_class(job):
        return _one_class(job, out, report)
    stream, scheduler = job.settings.get("stream"), job.settings.get("scheduler")
    if stream and scheduler:
        advice = "A cluster's workers hold the table in memory, so {stream} cannot go with "
        raise conflict(advice + "{scheduler}.")
    if checkpoint is True and not out:
        advice = "Name a folder for {checkpoint}, or give {out} for it to lie beside."
        raise conflict(advice, out=...)
    folder = f"{out}.checkpoint" if checkpoint is True else checkpoint or None
    job.will_write((out, MODEL), (report, REPORT), spare=folder)
    plan = make_settings(estimator_arguments(job.settings))

    if "max_inputs" in job.settings:
        from ceptron.workflow.few_inputs import train_on_few  # it loads scikit-learn

        found = train_on_few(job, plan.seed, observer_of(progress))
        return _kept(job, *found, plan.seed, out, report)
    with connected(scheduler):
        dataset, roles, samples = training_data(job, False if scheduler else stream)
        saved = Checkpoint.open(folder, dataset, plan.given, plan.seed) if folder else None
        if saved and saved.resumed:
            plan = replace(plan, seed=saved.seed)
            logging.getLogger("ceptron").info(f"Resuming from {saved.folder}.")
        with about(job.source), saved.giving_way() if saved else nullcontext():
            callbacks = Callbacks(observer_of(progress), checkpoint=saved)
            model = fit_model(dataset, plan, callbacks=callbacks, scored=True)
    return _kept(job, model, dataset, roles, samples, plan.seed, out, report, saved)


def _one_class(job: Job, out: PathLike | None, report: PathLike | None) -> Trained:
    job.will_write((out, MODEL), (report, REPORT))
    model, roles = train_one_class(job)
    job.tell(*model.record.notices)
    model = keep_model(job, model, out)
    lines = [*model_lines(model), *saved_lines(out), *write_acceptance(job, model, report)]
    return Trained(job.notices, lines, model, roles, out, None)


def _kept(
    job: Job,
    model: Model,
    dataset: Dataset,
    roles: Roles,
    samples: Samples,
    seed: int,
    out: PathLike | None,
    report: PathLike | None,
    saved: Checkpoint | None = None,
) -> Trained:
    """Save a new model, remove the checkpoint that it no longer needs, and report on it."""
    model = samples.remembered_by(model)
    job.tell(*model.record.notices)
    model = keep_model(job, model, out, seed)
    if saved:
        saved.remove()

    lines, reported = [*model_lines(model), *saved_lines(out)], None
    if report:
        rows = samples.named(replace(dataset, spill=None))
        reported = report_on(job, model, rows, report, model.record.origins[-1].checksums)
        lines.append(repr(reported))
    return Trained(job.notices, lines, model, roles, out, reported)
