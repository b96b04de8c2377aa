"""How well a model of one class tells genuine samples from fakes."""

import numpy as np
import polars as pl

from ceptron.base.errors import CeptronError, Notice, about, count, listing
from ceptron.base.files import PathLike
from ceptron.base.remedies import escaped, remedy
from ceptron.data.dataset import Dataset
from ceptron.data.spelling import locate
from ceptron.data.table import Table
from ceptron.evaluation.scoring import wilson_interval
from ceptron.io.options import conflict
from ceptron.leakage.training_rows import look_up_rows
from ceptron.model.model import Model
from ceptron.model.predict import detector_of
from ceptron.outliers.distances import Distances
from ceptron.plots.display import aligned
from ceptron.workflow.answers import table_of
from ceptron.workflow.job import Job
from ceptron.workflow.one_class import class_column, classes_in, genuine_among
from ceptron.workflow.results import Result
from ceptron.workflow.roles import columns_for
from ceptron.workflow.samples import read_samples
from ceptron.workflow.samples.rows import Samples
from ceptron.workflow.settings import BATCHING, COVERING


class Authenticated(Result):
    """How a model of one class did on some samples.

    Attributes
    ----------
    accepted : float
        The share of them all.
    sensitivity, specificity : float or None
        The share of the genuine ones that it accepted, and of the others that it rejected.
    by_class : dict of str to float
        The share of each class that it accepted.
    out : path or None
        Where the report is.
    """

    accepted: float
    sensitivity: float | None
    specificity: float | None
    by_class: dict[str, float]
    out: PathLike | None


def is_one_class(job: Job) -> bool:
    """Tell whether the job's model is of one class. No other has a genuine one."""
    if "genuine" in job.settings and not job.model.record.one_class:
        raise conflict("{genuine} is only for a model of one class. Leave it out.")
    return bool(job.model.record.one_class)


def authenticate(job: Job, report: PathLike | None) -> Authenticated:
    """Judge a model of one class on the job's data, by its classes if it has any."""
    for name in job.settings.keys() & (BATCHING | COVERING).keys():
        raise conflict(f"A model of one class has no figures for {{{name}}}. Leave it out.")
    model, samples = job.model, read_samples(job)
    whole = table_of(job, samples)
    rows = _new_rows(job, whole)
    with about(job.source):
        labels, genuine = _labels(job, samples, whole)
        labels, units = labels[rows], _specimens(job, samples, whole)[rows]
    distances = detector_of(model).distances_of(Table.of(whole.cells(rows), model.schema))
    accepted = ~distances.unusual

    def share(right: np.ndarray, among: np.ndarray) -> tuple[float | None, str]:
        if not among.any():
            return None, "none to judge by"
        value, extent = float(right[among].mean()), count(int(among.sum()), model.kind.row_noun)
        low, high = wilson_interval(value, len(np.unique(units[among])))
        return value, f"{value:.1%} of {extent} (95% interval {low:.1%} to {high:.1%})"

    known, names = labels != "", np.unique(labels[labels != ""]).tolist()
    sensitivity, in_words = share(accepted, known & (labels == genuine))
    figures = [(f"sensitivity: {genuine} accepted", in_words)]
    specificity, in_words = share(~accepted, known & (labels != genuine))
    figures.append(("specificity: others rejected", in_words))
    if not names:
        figures = [("accepted", share(accepted, ~known)[1])]
    elif len(names) > 2:
        figures += [(f"{name} accepted", share(accepted, labels == name)[1]) for name in names]
    lines = [f"On {job.source}:", *aligned(figures)]
    lines += write_acceptance(job, model, report, figures, distances, labels)
    by_class = {name: float(accepted[labels == name].mean()) for name in names}
    overall = float(accepted.mean())
    return Authenticated(job.notices, lines, overall, sensitivity, specificity, by_class, report)


def _new_rows(job: Job, table: Table) -> np.ndarray:
    """Find the rows that did not train the model, or else all, since it accepts its own."""
    parts = look_up_rows(job.model, Dataset.unlabelled(table, job.model.labels))
    if len(parts.old.rows):
        text = f"{count(len(parts.old.rows), job.model.kind.row_noun)} trained the model"
        outcome = "so the figures flatter it" if parts.seen else "and are left out"
        job.tell(Notice("training rows", f"{text}, {outcome}."))
    return parts.judged.rows


def _specimens(job: Job, samples: Samples, table: Table) -> np.ndarray:
    """Number the rows by their group, or else by their recording."""
    columns = samples.frame.columns
    for name in columns_for(job, "group", columns) or {job.model.record.group_column} & {*columns}:
        return samples.of_each_row(name, table).rank("dense").fill_null(0).to_numpy()
    return np.arange(table.n_rows) if table.origins is None else table.origins.samples


def _labels(job: Job, samples: Samples, table: Table) -> tuple[np.ndarray, str]:
    """Give each row's class, or "" if it has none, and the genuine class as they spell it."""
    own, frame = job.model.record.one_class, samples.frame
    assert own is not None
    remembered = own.column in frame.columns and "target" not in job.settings
    column = own.column if remembered else class_column(job, frame)
    if not column or column in job.model.schema.raw.names:
        advice = remedy("For the sensitivity and the specificity, name it with {target}.")
        job.tell(Notice("no classes", "No column tells which samples are genuine.", advice))
        return np.full(table.n_rows, ""), ""
    labels = samples.of_each_row(column, table).cast(pl.String)
    classes, genuine = classes_in(labels), job.settings.get("genuine") or own.genuine
    if not genuine:
        asking = f"Name the genuine one of {escaped(listing(classes))} with {{genuine}}."
        raise CeptronError(remedy(asking, genuine=...), code="which genuine")
    if "genuine" in job.settings or locate([genuine], classes)[0] >= 0:  # or all are fakes
        genuine = genuine_among(genuine, classes, column)
    return labels.fill_null("").to_numpy().astype(str), genuine


def write_acceptance(
    job: Job,
    model: Model,
    out: PathLike | None,
    figures: list[tuple[str, str]] | None = None,
    distances: Distances | None = None,
    labels: np.ndarray | None = None,
) -> list[str]:
    """Write any report on a model of one class, and give the line that says so."""
    if not out:
        return []
    from ceptron.report.acceptance import write_acceptance_report

    notices = [one.text for one in (*model.record.notices, *job.notices)]
    write_acceptance_report(model, out, notices, figures or [], distances, labels)
    return [f"Wrote the report to {out}"]
