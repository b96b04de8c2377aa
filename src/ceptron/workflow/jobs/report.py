"""A verdict on a model, and one page on what it has learned."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ceptron.base.files import PathLike
from ceptron.base.outputs import REPORT
from ceptron.data.dataset import Dataset
from ceptron.model.model import Model
from ceptron.model.record import Score
from ceptron.plots.display import aligned, printable
from ceptron.workflow.authentication import Authenticated, authenticate, is_one_class
from ceptron.workflow.job import Data, Fitted, Job, with_own_keywords
from ceptron.workflow.labelled import judged_rows
from ceptron.workflow.provenance import checksums
from ceptron.workflow.results import Result, score_lines
from ceptron.workflow.settings import BATCHING, GENUINE, LABELLED, READING, WRITING

if TYPE_CHECKING:
    from ceptron.diagnostics.batches import Batches
    from ceptron.diagnostics.finding import Check, Finding


class Reported(Result):
    """What a report found.

    Attributes
    ----------
    verdict : list of notices
        The faults of the model, the gravest first, each with a `headline`. It is empty only if
        every check that applies has passed.
    checks : list of Check
        What was looked for, each with its `code`, `subject`, `outcome` and `reason`.
    score, training_score : Score
        On the rows that took no part in training; and on any that did, or else None.
    out : path or None
    batches : Batches or None
        The figures of each batch, if `by` named their column.
    """

    verdict: list["Finding"]
    checks: list["Check"]
    score: Score
    training_score: Score | None
    out: PathLike | None
    batches: "Batches | None"


@with_own_keywords
def report(
    model: Fitted, data: Data, *, out: PathLike | None = None, **settings: Any
) -> Reported | Authenticated:
    """Judge a `model` on `data` with true values, and write one offline HTML page to `out`."""
    job = Job(
        "report",
        LABELLED | GENUINE | BATCHING | READING | WRITING,
        settings,
        model=model,
        data=data,
    )
    job.will_write((out, REPORT))
    if is_one_class(job):
        return authenticate(job, out)
    rows, batches = judged_rows(job)
    return report_on(job, job.model, rows, out, checksums(job), batches)


def report_on(
    job: Job,
    model: Model,
    data: Dataset,
    out: PathLike | None,
    checksums: dict[str, str],
    batches: "Batches | None" = None,
) -> Reported:
    """Judge a model on a dataset. The `checksums` are those of the dataset's files."""
    from ceptron.diagnostics.evidence import gather  # `train` must not wait for these
    from ceptron.diagnostics.verdict import verdict_on
    from ceptron.report.page import write_report

    evidence = replace(gather(model, data), batches=batches)
    if out:
        write_report(evidence, out, checksums)
    job.tell(*evidence.lookup_notices)
    verdict, score, fitted = verdict_on(evidence), evidence.score, evidence.training_score
    lines = [f"{one.headline}.\n  {one.statement}\n  {one.remedy}" for one in verdict.findings]
    lines = [
        *(lines or ["No problem found."]),
        *map(printable, verdict.split),
        "It was checked for:",
    ]
    lines += aligned(verdict.outcomes)
    if fitted and not evidence.seen:
        lines += score_lines(score, "that took no part in training", 1)
        lines += score_lines(fitted, "that trained the model", 1)
    lines += [f"Wrote the report to {out}"] if out else []
    return Reported(
        job.notices, lines, verdict.findings, verdict.checks, score, fitted, out, batches
    )
