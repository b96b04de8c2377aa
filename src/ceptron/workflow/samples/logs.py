"""Samples that are the rows of one log, each of which is answered from the last few."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ceptron.base.errors import Notice
from ceptron.base.remedies import remedy
from ceptron.data.recordings.given import Recording
from ceptron.workflow.job import Job
from ceptron.workflow.roles import assign_roles, columns_for, leave_out, rows_by_role
from ceptron.workflow.samples.rows import Samples

if TYPE_CHECKING:
    from ceptron.workflow.vetting import TrainingRows

SPARSE = 0.5  # of the rows; a column with values in fewer is measured now and then


class LogSamples(Samples):
    def for_training(self, job: Job) -> "TrainingRows":
        from ceptron.workflow.vetting import TrainingRows  # `predict` must not wait for it

        frame, log, roles = self.frame, self.reading.log, assign_roles(job, self.reading)
        kept = columns_for(job, "keep", frame.columns)
        joined = log.joined if set(log.joined) & set(roles.targets) else ()
        from_lab = [*joined, *_beside_the_target(frame, roles.inputs, roles.targets)]
        from_lab = [name for name in dict.fromkeys(from_lab) if name not in kept]
        roles = replace(roles, inputs=leave_out(job, roles.inputs, from_lab, "analytes"))
        columns = [name for name in frame.columns if name in (*roles.inputs, roles.time)]
        X = Recording(frame[columns], "the log", roles.time, tuple(kept))
        raw = rows_by_role(frame, roles)._replace(X=X, times=None)
        if roles.task == "classification":
            job.tell(*_long_runs(frame[roles.targets[0]], job.settings["window"]))
        return TrainingRows.of(job, raw, roles, None, kept)


def _long_runs(labels: pl.Series, window: int) -> list[Notice]:
    """Offer the features of recordings, where a class lasts long enough to be a motion."""
    length = np.median(labels.rle().struct.field("len").to_numpy())
    if length < 2 * window or labels.null_count():
        return []
    text = f"The table is read as one log, though a class typically lasts for {length:,.0f} rows."
    advice = "If a rhythm or a shape tells the class, {step} reads each run as a recording."
    return [Notice("long runs", text, remedy(advice, step=max(window // 2, 2)))]


def _beside_the_target(frame: pl.DataFrame, inputs: list[str], targets: list[str]) -> list[str]:
    """Find the columns that are measured when a sparse target is, and so from the same sample."""
    measured = frame.select(
        pl.any_horizontal(frame[name].is_not_null() for name in targets)
    ).to_series()
    if measured.sum() > SPARSE * frame.height:
        return []
    counts = ((name, frame[name].count(), frame[name].filter(measured).count()) for name in inputs)
    return [name for name, whole, beside in counts if beside > 0.9 * whole > 0]
